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

int
leftover_tell(const struct load *load, const char *rows, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    const struct strings *key = &job->state.head.key;
    const char *names = quote_names(arena, "", key);
    struct text shown = { .arena = arena };
    struct grid found;

    if (job_select(job, &found, err, "SELECT count(*) OVER (), %s FROM %s ORDER BY %s LIMIT %d",
                   names, rows, names, SHOWN_KEYS) < 0)
        return -1;
    if (!grid_rows(&found))
        return 0;
    for (size_t row = 0; row < grid_rows(&found); row++)
        for (size_t i = 0; i < key->count; i++)
            text_add_item(&shown, i ? " and " : ", ", "%s = %s", key->items[i],
                          grid_cell(&found, row, i + 1) ? grid_cell(&found, row, i + 1) : "NULL");
    job_log(job, LOG_WARNING,
            "after loading %s again it keeps %s that its dates no longer give (%s%s), as its input "
            "may only have purged or moved them; %s",
            day_ranges_format(arena, &load->revision.dates),
            display_counted(arena, grid_int(&found, 0, 0), "row"), text_get(&shown),
            grid_int(&found, 0, 0) > SHOWN_KEYS ? ", ..." : "", rebuild_hint(load));
    return 0;
}

void
leftover_tell_unknown(const struct load *load, const char *why)
{
    job_log(load->job, LOG_WARNING,
            "any row that %s gave before and no longer gives stays, since %s; %s",
            day_ranges_format(load->job->arena, &load->revision.dates), why, rebuild_hint(load));
}
