#include "load/leftover.h"

#include "base/display.h"
#include "base/quote.h"

enum {
    SHOWN_KEYS = 5
};

static const char *
rebuild_hint(const struct load *load)
{
    struct arena *arena = load->job->arena;
    const struct day_ranges *applied = &load->revision.applied;
    const char *name = load->job->spec->name;

    return arena_printf(arena,
                        "to hold only what its input gives now, run `granary reset %s` and "
                        "`granary backfill %s --from %s --to %s`",
                        name, name, day_format(arena, applied->items[0].first),
                        day_format(arena, applied->items[applied->count - 1].last));
}

static const char *
upstream_rebuild_hint(const struct load *load)
{
    const char *name = load->job->spec->name;

    return arena_printf(
        load->job->arena, "to build it anew, %srun `granary reset %s` and `granary run %s`",
        load->withdrawal.has_expired_rows ? "backfill the days that have expired upstream, then "
                                          : "",
        name, name);
}

/* Counts the rows, and lists the first few keys. In one statement, count(*) OVER () would meet a
 * race in DuckDB 1.4. */
static int
list_keys(struct job *job, const char *rows, int64_t *count, const char **list, struct error *err)
{
    struct arena *arena = job->arena;
    const struct strings *key = &job->state.head.key;
    const char *names = quote_names(arena, "", key);
    struct text shown = { .arena = arena };
    struct grid found;

    if (job_number(job, count, err, "SELECT count(*) FROM %s", rows) < 0 ||
        job_select(job, &found, err, "SELECT %s FROM %s ORDER BY %s LIMIT %d", names, rows, names,
                   SHOWN_KEYS) < 0)
        return -1;

    for (size_t row = 0; row < grid_rows(&found); row++)
        for (size_t i = 0; i < key->count; i++)
            text_add_item(&shown, i ? " and " : ", ", "%s = %s", key->items[i],
                          grid_cell(&found, row, i) ? grid_cell(&found, row, i) : "NULL");
    *list = arena_printf(arena, "%s%s", text_get(&shown), *count > SHOWN_KEYS ? ", ..." : "");
    return 0;
}

int
leftover_tell(const struct load *load, const char *rows, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    const char *list;
    int64_t count;

    if (list_keys(job, rows, &count, &list, err) < 0)
        return -1;
    if (count)
        job_log(
            job, LOG_WARNING,
            "after loading %s again it keeps %s that its dates no longer give (%s), as its input "
            "may only have purged or moved them; %s",
            day_ranges_format(arena, &load->revision.dates), display_counted(arena, count, "row"),
            list, rebuild_hint(load));
    return 0;
}

void
leftover_tell_unknown(const struct load *load, const char *why)
{
    job_log(load->job, LOG_WARNING,
            "any row that %s gave before and no longer gives stays, since %s; %s",
            day_ranges_format(load->job->arena, &load->revision.dates), why, rebuild_hint(load));
}

void
leftover_tell_of_forgotten(const struct load *load)
{
    job_log(
        load->job, LOG_WARNING,
        "%s changed upstream, where the earlier rows are no longer kept, so any that have gone may stay here; %s",
        day_ranges_format(load->job->arena, &load->withdrawal.forgotten),
        upstream_rebuild_hint(load));
}

int
leftover_tell_of_expired(const struct load *load, const char *keys, struct error *err)
{
    const char *list;
    int64_t count;

    if (list_keys(load->job, keys, &count, &list, err) < 0)
        return -1;
    if (count)
        job_log(
            load->job, LOG_WARNING,
            "upstream has withdrawn rows of %s (%s), and what expired days gave for them, if anything, is no longer kept; %s",
            display_counted(load->job->arena, count, "key"), list, upstream_rebuild_hint(load));
    return 0;
}
