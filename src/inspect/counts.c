/*
 * diff --counts. The source counts for itself, and the catalog for every file that lies inside.
 */
#include <stdlib.h>

#include "inspect/sides.h"
#include "load/patch.h"
#include "project/traits.h"
#include "sql/expression.h"

enum side {
    SIDE_INPUT,
    SIDE_TABLE,
    SIDE_KEPT /* in the table too */
};

struct counting {
    struct job *job;
    struct arena *arena;
    bool keeps_gone;
    struct partition_counts counts; /* unsorted, a partition perhaps many times */
};

static void
add(struct counting *counting, day_t day, enum side side, int64_t rows)
{
    enum grain grain = counting->job->spec->partition.grain;

    ARRAY_PUSH(counting->job->arena, &counting->counts,
               (struct partition_count){
                   .days = grain && day != DAY_NONE ? partition_days(grain, day) : NO_DAYS,
                   .input = side == SIDE_INPUT ? rows : 0,
                   .table = side == SIDE_INPUT ? 0 : rows,
                   .kept = side == SIDE_KEPT ? rows : 0 });
}

/* Rows of (day or NULL, count). Where no column decides the partition, `share` does. */
static void
add_grid(struct counting *counting, const struct grid *grid, day_t share, enum side side)
{
    for (size_t row = 0; row < grid_rows(grid); row++) {
        int64_t moment;
        day_t day = !counting->job->spec->partition.by ? share
                    : grid_cell(grid, row, 0) && moment_parse(grid_cell(grid, row, 0), &moment)
                        ? day_of_moment(moment)
                        : DAY_NONE;

        add(counting, day, side, grid_int(grid, row, 1));
    }
}

static int
count_relation(struct counting *counting, const char *relation, day_t share, enum side side,
               struct error *err)
{
    struct job *job = counting->job;
    const struct column *by = job->spec->partition.by
                                  ? columns_find(&job->state.head.columns, job->spec->partition.by)
                                  : NULL;
    struct grid found;

    if (job_select(job, &found, err, "SELECT %s, count(*) FROM %s GROUP BY 1",
                   by ? sql_day(job->arena, by) : "NULL::DATE", relation) < 0)
        return -1;
    add_grid(counting, &found, share, side);
    return 0;
}

static int
count_input(struct counting *counting, const struct input_sides *sides, const struct staged *latest,
            day_t share, struct error *err)
{
    struct job *job = counting->job;
    struct compared_rows rows = { .relation = latest->relation };
    struct grid found;

    if (rows.relation)
        return count_relation(counting,
                              compared_rows_sql(job->arena, &rows,
                                                compare_days_sql(job, sides->input, &sides->slice)),
                              share, SIDE_INPUT, err);
    if (input_count(job, sides->input, &sides->slice, job->spec->partition.by, &found, err) < 0)
        return -1;
    add_grid(counting, &found, share, SIDE_INPUT);
    return 0;
}

static int
count_date(struct counting *counting, const struct diff_request *request, day_t date,
           struct error *err)
{
    struct job *job = counting->job;
    const struct table_spec *spec = job->spec;
    day_t share = table_has_shares(spec) ? date : DAY_NONE;
    struct data_files opened = { 0 };
    struct input_sides sides;
    struct staged latest;

    if (sides_with_input(job, request, date, &sides, err) < 0)
        return -1;
    if (spec->load >= LOAD_APPEND && !sides.input->is_complete)
        return error_usage(
            err,
            "its input is one day's changes, whose count says nothing of the table's; compare the rows instead");
    counting->keeps_gone = compare_keeps_gone(spec, sides.input);
    if (compare_latest_rows(job, sides.input, &sides.slice, &latest, err) < 0)
        return -1;
    compare_narrow(spec, request->days, &sides.slice);
    if (count_input(counting, &sides, &latest, share, err) < 0)
        return -1;
    if (sides.kept.count &&
        count_relation(counting,
                       compared_rows_sql(job->arena, &sides.kept.rows,
                                         compare_days_sql(job, sides.input, &sides.slice)),
                       share, SIDE_KEPT, err) < 0)
        return -1;
    FOR_EACH (file, &sides.rows.files) {
        if (!sides.rows.live && !sides.rows.relation &&
            (sides.slice.kind != SLICE_DAYS || patch_is_inside(file, &sides.slice)))
            add(counting, file->partition_day, SIDE_TABLE, file->rows);
        else if (sides.slice.kind != SLICE_DAYS ||
                 day_range_overlaps(file->days, sides.slice.days) ||
                 (file->has_undated && sides.slice.undated))
            ARRAY_PUSH(job->arena, &opened, *file);
    }
    sides.rows.files = opened;
    if (!opened.count)
        return 0;
    return count_relation(counting,
                          compared_rows_sql(job->arena, &sides.rows,
                                            compare_days_sql(job, sides.input, &sides.slice)),
                          share, SIDE_TABLE, err);
}

static int
count_all(struct counting *counting, const struct diff_request *request, struct error *err)
{
    struct day_ranges dates;

    if (sides_are_past(request))
        return error_usage(
            err,
            "--counts compares a table with its input; for two of its own states, compare the rows");
    if (sides_dates(counting->job, request, &dates, err) < 0)
        return -1;
    FOR_EACH (range, &dates)
        for (day_t date = range->first; date <= range->last; date++)
            if (count_date(counting, request, date, err) < 0)
                return -1;
    return 0;
}

static int
compare_counts(const void *a, const void *b)
{
    day_t one = ((const struct partition_count *)a)->days.first;
    day_t other = ((const struct partition_count *)b)->days.first;

    return (one > other) - (one < other);
}

static struct partition_counts
add_up(const struct counting *counting)
{
    const struct partition_counts *all = &counting->counts;
    struct partition_counts sums = { 0 };

    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, compare_counts);
    FOR_EACH (count, all) {
        if (!count->input && !count->table && counting->job->spec->partition.by)
            continue;
        if (!sums.count || sums.items[sums.count - 1].days.first != count->days.first)
            ARRAY_PUSH(
                counting->arena, &sums,
                (struct partition_count){
                    partition_path(counting->arena, &counting->job->spec->partition,
                                   day_range_is_empty(count->days) ? DAY_NONE : count->days.first),
                    .days = count->days });
        sums.items[sums.count - 1].input += count->input;
        sums.items[sums.count - 1].table += count->table;
        sums.items[sums.count - 1].kept += count->kept;
    }
    FOR_EACH (sum, &sums)
        sum->difference = counting->keeps_gone && sum->input < sum->table
                              ? 0
                              : sum->input - sum->table + sum->kept;
    return sums;
}

int
diff_counts(struct engine *engine, struct arena *arena, const struct diff_request *request,
            struct partition_counts *counts, struct error *err)
{
    struct counting counting = { .arena = arena };
    int rc;

    if (sides_open_job(engine, request, &counting.job, err) < 0)
        return -1;
    rc = count_all(&counting, request, err);
    *counts = add_up(&counting);
    job_close(counting.job);
    return rc;
}
