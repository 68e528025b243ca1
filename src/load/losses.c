#include "load/losses.h"

#include "input/files/files.h"
#include "sql/expression.h"

/* A day that would lose rows. */
struct loss {
    day_t day;
    int64_t stored, offered, shared;
    bool is_of_earliest; /* all that it would lose is earlier than all that is offered */
};

struct losses {
    ARRAY_OF(struct loss);
};

struct guard {
    struct load *load;
    const struct offer *offer;
    struct grid **counts; /* of each delivered file's rows by day, found when first needed */
};

static const char *
rows_on(const struct load *load, struct compared_rows rows, struct day_range days)
{
    struct job *job = load->job;

    rows.files = files_within(job->arena, &rows.files, days, false);
    return compared_rows_sql(
        job->arena, &rows,
        compare_days_sql(job, load->input, &(struct slice){ .kind = SLICE_DAYS, .days = days }));
}

/* Unless `by_value`, any row passes for any other of its day, which is much cheaper. */
static int
find_losses(const struct guard *guard, struct day_range days, bool by_value, struct losses *losses,
            struct error *err)
{
    const struct load *load = guard->load;
    struct job *job = load->job;
    const struct head *head = &job->state.head;
    const char *list =
        arena_printf(job->arena, "%s - DATE '1970-01-01' AS d, %s AS t, %s AS h",
                     sql_day(job->arena, columns_find(&head->columns, head->day_column)),
                     quote_name(job->arena, head->day_column),
                     by_value ? sql_row_hash(job->arena, "", &load->input->columns) : "0");
    struct grid found;

    *losses = (struct losses){ 0 };
    if (job_select(job, &found, err,
                   "SELECT d, sum(o), sum(n), sum(least(o, n)), "
                   "       (max(t) FILTER (o > n) < min(t) FILTER (n > 0))::INTEGER "
                   "FROM (SELECT d, min(t) AS t, sum(o) AS o, sum(1 - o) AS n "
                   "      FROM (SELECT %s, 1 AS o FROM %s UNION ALL SELECT %s, 0 FROM %s) "
                   "      GROUP BY d, h) "
                   "GROUP BY d HAVING bool_or(o > n) AND sum(n) > 0 ORDER BY d",
                   list,
                   rows_on(load, (struct compared_rows){ head, .files = job->state.files }, days),
                   list, rows_on(load, guard->offer->rows, days)) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&found); row++) {
        day_t day = (day_t)grid_int(&found, row, 0);

        if (day_ranges_overlap(&guard->offer->days, (struct day_range){ day, day }))
            ARRAY_PUSH(job->arena, losses,
                       (struct loss){ day, grid_int(&found, row, 1), grid_int(&found, row, 2),
                                      grid_int(&found, row, 3), grid_int(&found, row, 4) != 0 });
    }
    return 0;
}

/* The rows for some days in the files that have come under a new name since those were loaded. */
static int
count_newcomers(struct guard *guard, const struct turnover *turnover, struct day_range days,
                int64_t *rows, struct error *err)
{
    struct job *job = guard->load->job;

    *rows = 0;
    for (size_t at = 0; turnover->has_news && at < turnover->now.count; at++) {
        const struct receipt *receipt = &turnover->now.items[at];
        struct grid **counts = &guard->counts[at];
        int64_t moment;

        if (receipt->partner || receipt->likeness == SAME_NAME)
            continue;
        if (!*counts) {
            *counts = arena_alloc(job->arena, sizeof **counts);
            if (input_count(job, files_narrow(job, guard->load->input, at), &(struct slice){ 0 },
                            job->spec->day_column, *counts, err) < 0)
                return -1;
        }
        for (size_t row = 0; row < grid_rows(*counts); row++)
            if (grid_cell(*counts, row, 0) && moment_parse(grid_cell(*counts, row, 0), &moment) &&
                day_range_has(days, day_of_moment(moment)))
                *rows += grid_int(*counts, row, 1);
    }
    return 0;
}

static int
find_suspects(struct guard *guard, struct day_range days, struct losses *losses, struct error *err)
{
    bool has_other_files = false, has_rewritten = false;

    *losses = (struct losses){ 0 };
    FOR_EACH (span, &guard->load->job->state.spans) {
        struct day_range common = day_range_common(span->days, days);
        struct turnover turnover;
        int64_t newcomers;

        if (span->kind == SPAN_EMPTY || day_range_is_empty(common))
            continue;
        turnover = files_turnover(guard->load->job, guard->load->input, span);
        if (count_newcomers(guard, &turnover, common, &newcomers, err) < 0)
            return -1;
        has_other_files |= turnover.gone || newcomers;
        has_rewritten |= turnover.has_rewritten;
    }
    if (has_other_files)
        return find_losses(guard, days, true, losses, err);
    if (has_rewritten && find_losses(guard, days, false, losses, err) < 0)
        return -1;
    if (!losses->count)
        return 0;
    days = (struct day_range){ losses->items[0].day, losses->items[losses->count - 1].day };
    return find_losses(guard, days, true, losses, err);
}

/* As an export of the last so many hours does. */
static bool
starts_within(const struct offer *offer, const struct loss *loss)
{
    return loss->is_of_earliest && loss->day == offer->days.items[0].first &&
           loss->day < offer->days.items[offer->days.count - 1].last;
}

static int
judge(struct guard *guard, const struct loss *loss, struct error *err)
{
    const struct load *load = guard->load;
    const char *day = day_format(load->job->arena, loss->day);
    struct turnover turnover =
        files_turnover(load->job, load->input, spans_at(&load->job->state.spans, loss->day));
    bool shrinks = loss->offered < loss->stored;
    int64_t newcomers;

    if (count_newcomers(guard, &turnover, (struct day_range){ loss->day, loss->day }, &newcomers,
                        err) < 0)
        return -1;
    if (turnover.gone && (shrinks || !turnover.has_rewritten))
        error_fail(err, "%s is gone, and loading %s from the other files would lose rows",
                   turnover.gone, day);
    else if (load_guard(load, loss->stored, MAX_OF(loss->stored - loss->offered, 0), loss->offered,
                        err) < 0)
        return error_add_context(err, "on %s", day);
    else if (newcomers == loss->offered || (shrinks && !loss->shared))
        error_fail(err, "%s seems to hold only late rows for %s, which would replace the others",
                   load->input->label, day);
    else if (shrinks && starts_within(guard->offer, loss))
        error_fail(err, "%s now starts within %s, and loading it would lose the earlier rows",
                   load->input->label, day);
    else
        return 0;
    return error_hint(err, "put back the files that hold that day, or take what is there "
                           "with --force; files that only ever add rows suit `load: append`, "
                           "with a `key` if they overlap");
}

int
losses_guard(struct load *load, const struct offer *offer, struct error *err)
{
    struct job *job = load->job;
    struct guard guard = { .load = load, .offer = offer };
    struct day_ranges shrunk = { 0 };
    struct day_range days;
    struct losses losses;

    if (job->force || !offer->days.count)
        return 0;
    guard.counts =
        arena_alloc(job->arena, files_delivery(load->input)->count * sizeof(struct grid *));
    days = (struct day_range){ offer->days.items[0].first,
                               offer->days.items[offer->days.count - 1].last };
    if (find_suspects(&guard, day_range_common(days, load->slice.days), &losses, err) < 0)
        return -1;
    FOR_EACH (loss, &losses) {
        if (judge(&guard, loss, err) < 0)
            return -1;
        if (loss->offered < loss->stored)
            day_ranges_add(job->arena, &shrunk, (struct day_range){ loss->day, loss->day });
    }
    if (shrunk.count)
        job_log(job, LOG_WARNING, "%s now has fewer rows for %s, and replaces those that it had",
                load->input->label, day_ranges_format(job->arena, &shrunk));
    return 0;
}
