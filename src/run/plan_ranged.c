/*
 * Tables whose days can be loaded by range: `daily` with one time column, and any backfill by one.
 */
#include "input/derived.h"
#include "load/compare.h"
#include "load/load.h"
#include "project/traits.h"
#include "run/plan.h"
#include "run/upstream.h"

enum {
    ONE_STEP_ROWS = 50000,           /* an input this small has nothing worth resuming */
    LONGEST_HISTORY_DAYS = 30 * 366, /* older rows, mostly junk dates, go with the first chunk */
    MOST_SEPARATE_RANGES = 24,
};

static int
add_range_step(struct planner *planner, const char *action, struct day_range days,
               struct error *err)
{
    struct step *step = planner_add_step(
        planner, action, day_range_is_empty(days) ? planner->date : days.last, days);

    step->slice.kind = SLICE_DAYS;
    step->slice.days = days;
    step->slice.undated = day_range_is_empty(days);
    step->skips_key_scan = true;
    return input_estimate(planner->job, planner->plan->input, &step->slice, &step->expected, err);
}

/* Without an index, rows are taken to be spread evenly over the days that seem to have any. */
static int
spread_estimates(struct planner *planner, struct error *err)
{
    struct input *input = planner->plan->input;
    struct day_range extent;

    if (input->has_time_index || input->rows < 0)
        return 0;
    if (input_extent(planner->job, input, &extent, err) < 0)
        return -1;
    extent.last = MIN_OF(extent.last, planner->today);
    FOR_EACH (step, &planner->plan->steps) {
        struct day_range common = day_range_common(step->days, extent);

        if (!day_range_is_empty(extent))
            step->expected = day_range_is_empty(common)
                                 ? 0
                                 : input->rows * (common.last - common.first + 1) /
                                       (extent.last - extent.first + 1);
    }
    return 0;
}

static int
finish_steps(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    bool replaces = planner->spec->load == LOAD_DAILY || planner->spec->load == LOAD_FULL;

    plan->goes_on = true;
    plan->shares_read = replaces && plan->steps.count > 1 && !plan->input->has_time_index;
    plan->is_parallel = replaces && plan->steps.count > 1 && !planner->spec->consistent;
    return spread_estimates(planner, err);
}

/* Chunks over the days that have rows, the first and last stretched to the range's own ends. */
static int
add_chunked(struct planner *planner, struct day_range days, struct error *err)
{
    struct input *input = planner->plan->input;
    struct day_ranges chunks = { 0 };
    struct day_range extent;

    if (days.last - days.first > 92 && input->rows >= ONE_STEP_ROWS) {
        if (input_extent(planner->job, input, &extent, err) < 0)
            return -1;
        extent.first = MAX_OF(extent.first, days.last - LONGEST_HISTORY_DAYS);
        if (day_range_overlaps(extent, days))
            chunks = chunks_of(planner->arena, day_range_common(extent, days), DEFAULT_CHUNKING);
    }
    if (!chunks.count)
        return add_range_step(planner, "daily", days, err);
    chunks.items[0].first = days.first;
    chunks.items[chunks.count - 1].last = days.last;
    FOR_EACH (chunk, &chunks)
        if (add_range_step(planner, "daily", *chunk, err) < 0)
            return -1;
    return 0;
}

static int
find_stale(struct planner *planner, const struct upstream *upstream, struct day_ranges *stale,
           struct error *err) /* R4 */
{
    const struct table_state *state = planner->state;

    *stale = (struct day_ranges){ 0 };
    if (!state->head.definition || !upstream_has_changed(upstream, state->head.seen))
        return 0;
    if (planner->spec->input == INPUT_TABLE &&
        (planner_open_input(planner, err) < 0 ||
         table_changed_days(planner->job, planner->plan->input, state->head.seen, stale, err) < 0))
        return -1;
    if (planner->spec->input != INPUT_TABLE)
        upstream_add_changed_days(upstream, state->head.seen, stale);
    return 0;
}

/* Adds the stale days, and takes out those that upstream does not have, or no longer has. */
static int
follow_upstream(struct planner *planner, struct day_range known, struct day_ranges *wanted,
                bool *has_changed, struct error *err)
{
    struct arena *arena = planner->arena;
    struct day_ranges stale, pending;
    struct upstream upstream;

    if (upstream_open(planner->job, planner->date, &upstream, err) < 0 ||
        upstream_readiness(&upstream, planner->date, NULL, err) != UPSTREAM_READY ||
        find_stale(planner, &upstream, &stale, err) < 0)
        return -1;
    *has_changed = upstream_has_changed(&upstream, planner->state->head.seen);
    planner->plan->seen = upstream.latest;
    day_ranges_remove_all(arena, &stale,
                          spans_days(&planner->state->spans, arena, SPANS_OF(EXPIRED), ALL_DAYS));
    day_ranges_remove_all(arena, &stale, upstream_days(&upstream, SPANS_OF(EXPIRED)));
    pending = day_ranges_within(arena, stale, known);
    planner_mark(planner, &pending, SPAN_PENDING);
    day_ranges_add_all(arena, wanted, pending);
    day_ranges_remove_all(arena, wanted, upstream_days(&upstream, SPANS_OF(EXPIRED)));
    day_ranges_remove_all(arena, wanted, upstream_holes(&upstream));
    return 0;
}

static struct day_ranges
days_owed(struct planner *planner, struct day_range known)
{
    const struct spans *spans = &planner->state->spans;
    struct arena *arena = planner->arena;
    struct day_range so_far = { DAY_FIRST, planner->date };
    struct day_ranges wanted = spans_days(spans, arena, SPANS_OF(PENDING), known);
    bool is_first = spans_at(spans, DAY_FIRST)->kind == SPAN_MISSING;

    if (is_first || planner->request->full) {
        struct day_ranges all = spans_days(
            spans, arena, planner->request->full ? ~SPANS_OF(EXPIRED) : SPANS_OF(MISSING),
            planner->request->full ? known : so_far);

        if (!planner->request->shard)
            planner_mark(planner, &all, SPAN_PENDING);
        day_ranges_add_all(arena, &wanted, all);
    }
    if (planner->catches_up)
        day_ranges_add_all(
            arena, &wanted,
            spans_days(spans, arena, SPANS_OF(MISSING) | SPANS_OF(PROVISIONAL), so_far));
    if (planner->request->reload || planner->request->shard ||
        !((SPANS_FINAL | SPANS_OF(EXPIRED)) & 1U << spans_at(spans, planner->date)->kind)) /* R1 */
        day_ranges_add(arena, &wanted, (struct day_range){ planner->date, planner->date });
    return wanted;
}

int
plan_ranged(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    struct day_range known = {
        DAY_FIRST, MAX_OF(planner->date,
                          spans_extent(&planner->state->spans, SPANS_READ | SPANS_OF(PENDING)).last)
    };
    struct day_ranges wanted = days_owed(planner, known);
    struct day_ranges redelivered = { 0 };
    bool is_derived = table_is_derived(planner->spec);
    bool has_changed = false;

    if (is_derived && follow_upstream(planner, known, &wanted, &has_changed, err) < 0)
        return -1;
    if (!is_derived && input_changed_dates(planner->job, &redelivered, err) < 0) /* R4 */
        return -1;
    day_ranges_add_all(planner->arena, &wanted, redelivered);
    if (!wanted.count)
        plan->note = is_derived ? "up to date"
                                : arena_printf(planner->arena,
                                               "the extract of %s is kept; --reload reads it again",
                                               day_format(planner->arena, planner->date));
    if (!wanted.count && is_derived && !has_changed)
        return 0;
    if (planner_open_input(planner, err) < 0)
        return -1;
    FOR_EACH (range, &wanted)
        if (add_chunked(planner, *range, err) < 0)
            return -1;
    /* Rows without a day are a share of their own, replaced on every run. */
    if (plan->steps.count && (plan->steps.count == 1 || !plan->input->has_time_index))
        plan->steps.items[plan->steps.count - 1].slice.undated = true;
    else if ((plan->steps.count || plan->input->may_be_undated) &&
             add_range_step(planner, "undated", NO_DAYS, err) < 0)
        return -1;
    if (finish_steps(planner, err) < 0)
        return -1;
    plan->shares_read |= is_derived && wanted.count > MOST_SEPARATE_RANGES;
    return 0;
}

/* Judged over the whole range before any chunk is committed. */
static int
guard_filled_days(struct planner *planner, const struct day_ranges *done, struct error *err)
{
    struct arena *arena = planner->arena;
    struct slice slice = { .kind = SLICE_DAYS, .days = planner->request->days };
    struct day_ranges filled =
        spans_days(&planner->state->spans, arena, SPANS_OF(FILLED), slice.days);
    int64_t before;
    struct grid counts;

    if (planner->spec->load == LOAD_FULL &&
        compared_rows_days(planner->job,
                           &(struct compared_rows){ .head = &planner->state->head,
                                                    .files = planner->state->files },
                           slice.days, &filled, err) < 0)
        return -1;
    day_ranges_remove_all(arena, &filled, *done);
    before = day_ranges_count(&filled);
    if (load_guard_days(planner->job, before, before, err) == 0 || planner->request->shard)
        return 0; /* not even losing them all would stop it */
    if (input_count(planner->job, planner->plan->input, &slice, planner->spec->day_column, &counts,
                    err) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&counts); row++) {
        int64_t moment;

        if (grid_cell(&counts, row, 0) && moment_parse(grid_cell(&counts, row, 0), &moment))
            day_ranges_remove(arena, &filled,
                              (struct day_range){ day_of_moment(moment), day_of_moment(moment) });
    }
    return load_guard_days(planner->job, before, day_ranges_count(&filled), err);
}

static int
require_upstream_days(struct planner *planner, struct error *err)
{
    struct upstream upstream;
    struct day_ranges absent, lacking;

    if (upstream_open(planner->job, planner->request->days.last, &upstream, err) < 0)
        return -1;
    absent = upstream_holes(&upstream);
    day_ranges_add_all(planner->arena, &absent, upstream_days(&upstream, SPANS_OF(EXPIRED)));
    lacking = day_ranges_within(planner->arena, absent, planner->request->days);
    if (!planner->state->head.definition)
        planner->plan->seen = upstream.latest;
    if (!lacking.count || planner->request->force)
        return 0;
    error_fail(err, "what it reads lacks %s", day_ranges_format(planner->arena, &lacking));
    return error_hint(err, "backfill that too, with `granary backfill +%s ...`",
                      planner->spec->name);
}

int
plan_ranged_backfill(struct planner *planner, struct error *err)
{
    struct day_ranges chunks =
        chunks_of(planner->arena, planner->request->days, planner->request->chunking);
    struct plan *plan = planner->plan;
    struct day_ranges done;

    if (planner->spec->load != LOAD_DAILY && !planner->state->head.definition) {
        error_usage(err, "a `%s` table is loaded whole before any range of it",
                    load_names[planner->spec->load]);
        return error_hint(err, "run `granary run %s` first, or make it `load: daily`",
                          planner->spec->name);
    }
    if ((table_is_derived(planner->spec) && require_upstream_days(planner, err) < 0) ||
        planner_open_input(planner, err) < 0 || planner_resume(planner, &done, err) < 0 ||
        guard_filled_days(planner, &done, err) < 0)
        return -1;
    FOR_EACH (chunk, &chunks) {
        struct day_ranges left = { 0 };

        day_ranges_add(planner->arena, &left, *chunk);
        day_ranges_remove_all(planner->arena, &left, done);
        if (left.count && add_range_step(planner, "backfill", *chunk, err) < 0)
            return -1;
    }
    if (plan->steps.count)
        plan->steps.items[plan->steps.count - 1].skips_key_scan = false;
    return finish_steps(planner, err);
}
