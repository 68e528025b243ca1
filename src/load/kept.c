#include "load/kept.h"

#include "load/redelivery.h"
#include "sql/expression.h"

/* Stages what the files hold. Asked for by name, their rows are not counted as the load's. */
static int
read_offer(struct load *load, const struct slice *all, struct offer *offer, struct error *err)
{
    struct job *job = load->job;
    struct slice asked = *all;
    struct reading *reading;
    struct staged staged;

    asked.only = columns_names(job->arena, &load->input->columns);
    if (input_read_plain(job, load->input, &asked, &reading, err) < 0 ||
        write_staged(job, reading, &staged, err) < 0)
        return -1;
    *offer = (struct offer){ .rows = { &job->state.head, .relation = staged.relation } };
    return compared_rows_days(job, &offer->rows, all->days, &offer->days, err);
}

static const char *
day_sql(const struct job *job)
{
    const struct head *head = &job->state.head;

    return sql_day(job->arena, columns_find(&head->columns, head->day_column));
}

/* Never NULL, and a list since there may be thousands of ranges. */
static const char *
on_days_sql(const struct job *job, const struct day_ranges *days, bool undated)
{
    struct text list = { .arena = job->arena };

    FOR_EACH (range, days)
        for (day_t day = range->first; day <= range->last; day++)
            text_add_item(&list, ", ", "%d", (int)day);
    return arena_printf(job->arena,
                        "if(%s IS NULL, %s, %s - DATE '1970-01-01' IN "
                        "(SELECT unnest([%s]::INTEGER[])))",
                        day_sql(job), undated ? "true" : "false", day_sql(job), text_get(&list));
}

static const char *
surplus_sql(const struct load *load, const struct compared_rows *rows,
            const struct compared_rows *others, const char *condition)
{
    struct arena *arena = load->job->arena;

    return arena_printf(arena, "(%s)",
                        sql_surplus(arena, &load->input->columns,
                                    compared_rows_sql(arena, rows, condition),
                                    compared_rows_sql(arena, others, condition)));
}

/* F2: the days that have lost a file, and to which the other files add nothing. */
static int
find_thinned_days(struct load *load, const struct compared_rows *rows, const struct offer *offer,
                  struct day_ranges *thinned, struct error *err)
{
    struct job *job = load->job;
    struct day_ranges cleared = redelivery_cleared_days(load, &offer->days);
    struct compared_rows added = { .head = rows->head };
    struct day_ranges grown = { 0 };

    added.relation = surplus_sql(load, &offer->rows, rows, on_days_sql(job, &cleared, false));
    if (cleared.count && compared_rows_days(job, &added, ALL_DAYS, &grown, err) < 0)
        return -1;
    *thinned = day_ranges_without(job->arena, cleared, grown);
    return 0;
}

int
kept_set_apart(struct load *load, const struct slice *all, struct day_range days,
               struct compared_rows *rows, struct kept_rows *kept, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct compared_rows stored = *rows;
    struct day_ranges offered, thinned;
    struct staged surplus;
    struct slice narrow = *all;
    const char *in_part, *is_offered;
    bool keeps_undated;

    *kept = (struct kept_rows){ 0 };
    if (!redelivery_applies(job->spec) || all->kind != SLICE_DAYS)
        return 0;
    if (read_offer(load, all, &kept->offer, err) < 0 ||
        find_thinned_days(load, &stored, &kept->offer, &thinned, err) < 0 ||
        redelivery_keeps_undated(load, all->days, &kept->offer.days, &keeps_undated, err) < 0)
        return -1;
    offered = kept->offer.days;
    kept->offer.days = day_ranges_without(arena, offered, thinned);
    is_offered = on_days_sql(job, &offered, true);
    in_part = on_days_sql(job, &thinned, keeps_undated);
    if (write_staged_select(
            job,
            arena_printf(arena, "FROM %s", surplus_sql(load, &stored, &kept->offer.rows, in_part)),
            &surplus, err) < 0)
        return -1;
    kept->rows.relation = arena_printf(
        arena, "(FROM %s UNION ALL FROM %s)", surplus.relation,
        compared_rows_sql(arena, &stored, arena_printf(arena, "NOT %s", is_offered))); /* F1 */
    rows->relation =
        arena_printf(arena, "(FROM %s UNION ALL FROM %s)",
                     compared_rows_sql(arena, &stored,
                                       arena_printf(arena, "%s AND NOT %s", is_offered, in_part)),
                     surplus_sql(load, &stored,
                                 &(struct compared_rows){ .relation = surplus.relation }, in_part));
    compare_narrow(job->spec, days, &narrow);
    return job_number(
        job, &kept->count, err, "SELECT count(*) FROM %s",
        compared_rows_sql(arena, &kept->rows, compare_days_sql(job, load->input, &narrow)));
}
