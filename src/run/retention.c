#include "run/retention.h"

#include "input/input.h"
#include "input/window.h"
#include "load/patch.h"
#include "project/graph.h"
#include "project/traits.h"

static day_t
first_kept_by(const struct table_spec *spec, day_t newest)
{
    return day_add_period(newest, spec->keep, -1) + 1;
}

/* How many days before its date a dependant reads of the table; an open reach counts for none. */
static int
days_reached_back(struct arena *arena, const struct table_state *dependant, const char *table)
{
    day_t newest = spans_extent(&dependant->spans, SPANS_READ).last;
    struct strings fields = strings_unpack(arena, spans_at(&dependant->spans, newest)->origin);
    struct reach reach;

    for (size_t at = 0; at + 1 < fields.count; at += 2)
        if (text_equal(fields.items[at], table) && reach_parse(fields.items[at + 1], &reach) &&
            reach.before != REACH_OPEN)
            return MAX_OF(reach.before, 0);
    return 0;
}

/* A day that has been emptied has as much to tell a dependant as one with rows. */
static bool
may_have_news(const struct span *span, const struct table_state *dependant)
{
    return span->kind == SPAN_FILLED ||
           (span->kind == SPAN_EMPTY && span->changed > dependant->head.seen &&
            span->days.first > DAY_FIRST);
}

/* The first of the table's days that a dependant still has to read. */
static day_t
first_unread(struct job *job, const struct table_spec *spec, const struct table_state *dependant)
{
    const unsigned settled = SPANS_FINAL | SPANS_OF(GAP) | SPANS_OF(EXPIRED);
    bool is_dated = table_is_dated(spec);
    day_t first = is_dated ? state_date(dependant) + 1 : DAY_LAST;
    day_t oldest = DAY_FIRST;

    if (!dependant->head.definition)
        return DAY_FIRST;
    if (is_dated && period_seconds(spec->keep)) /* it will never build what it would not keep */
        oldest = first_kept_by(spec, state_date(dependant));
    FOR_EACH (span, &job->state.spans)
        for (day_t day = MAX_OF(span->days.first, oldest);
             may_have_news(span, dependant) && day <= MIN_OF(span->days.last, first); day++) {
            const struct span *built = spans_at(&dependant->spans, day);

            if (is_dated ? schedule_has_date(&spec->schedule, day) &&
                               (!(settled & 1U << built->kind) ||
                                (SPANS_FINAL & 1U << built->kind && built->seen < span->changed))
                         : job->spec->load == LOAD_DAILY && dependant->head.seen < span->changed)
                first = day;
        }
    return first - days_reached_back(job->arena, dependant, job->spec->name);
}

static int
spare_unread(struct job *job, day_t *first_kept, struct error *err)
{
    struct table_list readers = graph_dependants(job->engine->project, job->arena, job->spec);

    for (size_t at = 0; at < readers.count; at++) {
        const struct table_spec *spec = readers.items[at];
        struct table_list further = spec->load == LOAD_VIEW
                                        ? graph_dependants(job->engine->project, job->arena, spec)
                                        : (struct table_list){ 0 };
        struct table_state state;

        FOR_EACH (other, &further)
            ARRAY_PUSH(job->arena, &readers, *other);
        if (spec->load == LOAD_VIEW || spec->schedule.cadence == CADENCE_MANUAL)
            continue;
        if (job_read_table(job, spec->name, STATE_SPANS, &state, err) < 0)
            return -1;
        *first_kept = MIN_OF(*first_kept, first_unread(job, spec, &state));
    }
    return 0;
}

int
retention_find(struct job *job, struct day_ranges *expired, struct error *err)
{
    const struct table_spec *spec = job->spec;
    const struct spans *spans = &job->state.spans;
    struct day_range read = spans_extent(spans, SPANS_READ);
    day_t newest = spans_extent(spans, SPANS_OF(FILLED)).last;
    struct day_range old = { table_is_change_log(spec) ? read.first + 1 : DAY_FIRST, 0 };
    day_t first_kept;

    *expired = (struct day_ranges){ 0 };
    if (!period_seconds(spec->keep) || day_range_is_empty(read) || newest == DAY_FIRST)
        return 0;
    first_kept = MIN_OF(first_kept_by(spec, read.last), newest);
    old.last = first_kept - 1;
    if (!spans_days(spans, job->arena, SPANS_READ, old).count)
        return 0;
    if (spare_unread(job, &first_kept, err) < 0)
        return -1;
    old.last = first_kept - 1;
    *expired = spans_days(spans, job->arena, SPANS_READ, old);
    return 0;
}

int
retention_apply(struct job *job, const struct day_ranges *expired, struct error *err)
{
    FOR_EACH (range, expired) {
        struct slice slice = { .kind = SLICE_DAYS, .days = *range };
        struct data_files files = files_within(job->arena, &job->state.files, *range, false);
        int64_t before = files_rows(&job->state.files);

        if (patch_remove_slice(
                job, &files, &slice,
                slice_condition(job->arena, job->spec, &job->state.head.columns, DAY_NONE, &slice),
                err) < 0)
            return -1;
        job->tally.removed += before - files_rows(&job->state.files);
        spans_set(job->arena, &job->state.spans,
                  (struct span){ .days = *range, .kind = SPAN_EXPIRED });
    }
    return 0;
}
