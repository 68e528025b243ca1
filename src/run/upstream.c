#include "run/upstream.h"

#include "base/clock.h"
#include "input/derived.h"
#include "input/scope.h"
#include "project/traits.h"

static bool
is_own(const struct upstream *upstream, const struct supply *supply)
{
    return supply->spec == upstream->job->spec;
}

static struct supply *
find_supply(const struct upstream *upstream, const char *name)
{
    FOR_EACH (supply, &upstream->supplies)
        if (name_equal(supply->state.name, name))
            return supply;
    return NULL;
}

static int
add_named(struct upstream *upstream, const char *name, struct error *err)
{
    struct job *job = upstream->job;
    struct strings names = { &name, 1, 1 };
    struct scope scope = scope_of(job->engine->project, job->arena, &names);

    FOR_EACH (table, &scope.tables) {
        struct supply supply = { .spec = project_table(job->engine->project, *table),
                                 .reach = { REACH_OPEN, 0 },
                                 .is_lookup = true };

        if (find_supply(upstream, *table))
            continue;
        if (job_read_table(job, *table, STATE_SPANS, &supply.state, err) < 0)
            return -1;
        ARRAY_PUSH(job->arena, &upstream->supplies, supply);
    }
    return 0;
}

static int
apply_need(struct upstream *upstream, const struct pair *need, day_t date, struct error *err)
{
    struct supply *supply;
    struct period period = { .seconds = 86400 };

    if (add_named(upstream, need->name, err) < 0)
        return -1;
    supply = find_supply(upstream, need->name);
    if (!supply)
        return table_fail(upstream->job->spec, "needs", err,
                          "%s is a view; name the tables that it reads", need->name);
    supply->any_will_do = name_equal(need->value, "any");
    if (need->value && !supply->any_will_do && period_parse_days(need->value, &period, err) < 0) {
        error_hint(err, "write a number of days, such as 7d, or `any`");
        return table_blame(upstream->job->spec, "needs", err);
    }
    supply->needed_days = supply->any_will_do ? 0 : date + 1 - day_add_period(date + 1, period, -1);
    return 0;
}

static int
compare_with_eve(struct upstream *upstream, day_t date, struct error *err)
{
    struct job *job = upstream->job;

    if (job->spec->input != INPUT_SQL || !job->spec->uses_date || !table_is_dated(job->spec))
        return 0;
    if (model_move_windows(job, date - 1, &upstream->windows, err) < 0)
        return -1;
    upstream->reach_varies =
        !text_equal(upstream->origin, windows_origin(job->arena, &upstream->windows, date - 1));
    return 0;
}

int
upstream_open(struct job *job, day_t date, struct upstream *upstream, struct error *err)
{
    const struct table_spec *spec = job->spec;
    struct windows *windows = &upstream->windows;

    *upstream = (struct upstream){ .job = job };
    if (derived_windows(job, date, windows, err) < 0)
        return -1;
    upstream->origin = windows_origin(job->arena, windows, date);
    FOR_EACH (window, windows) {
        if (!name_equal(window->state.name, spec->name) &&
            scope_require_loaded(&window->state, err) < 0)
            return -1;
        ARRAY_PUSH(job->arena, &upstream->supplies,
                   (struct supply){ .state = window->state,
                                    .spec = project_table(job->engine->project, window->state.name),
                                    .reach = reach_of(window->days, date) });
    }
    if (compare_with_eve(upstream, date, err) < 0)
        return -1;
    FOR_EACH (lookup, &spec->lookups)
        if (add_named(upstream, lookup->dimension, err) < 0)
            return -1;
    FOR_EACH (need, &spec->needs)
        if (apply_need(upstream, need, date, err) < 0)
            return -1;
    FOR_EACH (supply, &upstream->supplies)
        if (!is_own(upstream, supply))
            upstream->latest = MAX_OF(upstream->latest, supply->state.head.commit);
    return 0;
}

static struct day_ranges
unsettled_days(const struct upstream *upstream, const struct supply *supply, unsigned kinds,
               struct day_range within)
{
    struct arena *arena = upstream->job->arena;
    struct day_ranges days = spans_days(&supply->state.spans, arena,
                                        kinds | SPANS_OF(MISSING) | SPANS_OF(PENDING), within);
    struct day_ranges early =
        spans_days(&supply->state.spans, arena, SPANS_OF(PROVISIONAL),
                   day_range_common(within, (struct day_range){ DAY_FIRST, clock_today() - 1 }));

    day_ranges_add_all(arena, &days, early);
    return days;
}

/* A table's own gaps before its first share are not days that it lacks. */
static day_t
first_day(const struct upstream *upstream, const struct supply *supply)
{
    unsigned before = SPANS_OF(MISSING) | (is_own(upstream, supply) ? SPANS_OF(GAP) : 0);

    return spans_extent(&supply->state.spans, ~before).first;
}

static enum readiness
lacks(const struct upstream *upstream, const struct supply *supply, const struct day_ranges *days,
      day_t date, struct error *why)
{
    struct arena *arena = upstream->job->arena;
    day_t first = days->items[0].first;
    enum span_kind kind = spans_at(&supply->state.spans, first)->kind;
    bool is_lost = kind == SPAN_GAP || kind == SPAN_EXPIRED;
    bool may_force = !is_own(upstream, supply) && !table_reads_share(upstream->job->spec);

    error_fail(why, "%s needs %s of %s, which is %s", day_format(arena, date),
               day_ranges_format(arena, days), supply->state.name,
               kind == SPAN_GAP ? "a gap" : span_kind_names[kind]);
    if (table_can_backfill(supply->spec))
        error_hint(why, "load it with `granary backfill %s --from %s --to %s`%s",
                   supply->state.name, day_format(arena, first),
                   day_format(arena, days->items[days->count - 1].last),
                   is_lost && may_force ? ", or go on without it with --force" : "");
    else if (!is_lost && first > state_date(&supply->state))
        error_hint(why, "run `granary run +%s`", upstream->job->spec->name);
    else if (is_lost && may_force)
        error_hint(why, "go on without it with --force");
    return is_lost || first < first_day(upstream, supply) ? UPSTREAM_NEVER : UPSTREAM_NOT_YET;
}

/*
 * The days that `needs` names must all be there, and so must the last day read. Those before it are
 * waited for back to the table's first, but may be gaps.
 */
static struct day_ranges
absent_days(const struct upstream *upstream, const struct supply *supply, day_t date)
{
    const unsigned lost = SPANS_OF(GAP) | SPANS_OF(EXPIRED);
    struct day_range read = reach_days(supply->reach, (struct day_range){ date, date });
    day_t last = MIN_OF(read.last, date);
    day_t start = first_day(upstream, supply);
    bool is_daily = supply->spec->schedule.cadence <= CADENCE_HOURLY;
    bool is_one_day = read.first == read.last;
    /* A day that the SQL spells out, or the newest snapshot, does not move with the date. */
    bool is_fixed = is_one_day && supply->reach.before != 0 && !upstream->job->spec->uses_date;
    struct day_ranges absent = unsettled_days(
        upstream, supply, lost, (struct day_range){ date - supply->needed_days + 1, date });

    if (absent.count || supply->is_lookup || is_fixed || (is_own(upstream, supply) && last < start))
        return absent;
    if (is_daily || is_one_day)
        absent = unsettled_days(upstream, supply, lost, (struct day_range){ last, last });
    if (absent.count || !is_daily)
        return absent;
    return unsettled_days(upstream, supply, read.first == DAY_FIRST ? 0 : SPANS_OF(EXPIRED),
                          (struct day_range){ MAX_OF(read.first, start), last });
}

static enum readiness
shares_readiness(const struct upstream *upstream, const struct supply *supply, day_t date,
                 const struct day_ranges *planned, struct error *why)
{
    struct supply expected = *supply;
    struct day_ranges absent;

    if (is_own(upstream, supply) && planned) {
        expected.state =
            state_copy(upstream->job->arena, &(struct table_state){ .name = supply->state.name,
                                                                    .spans = supply->state.spans });
        FOR_EACH (range, planned)
            spans_set(upstream->job->arena, &expected.state.spans,
                      (struct span){ .days = *range, .kind = SPAN_FILLED });
    }
    absent = absent_days(upstream, &expected, date);
    return absent.count ? lacks(upstream, &expected, &absent, date, why) : UPSTREAM_READY;
}

/* --force builds a date from what there is, but never at the cost of rows that earlier dates gave.
 */
static bool
is_forced(const struct upstream *upstream, const struct supply *supply, day_t date)
{
    const struct job *job = upstream->job;
    bool is_replay =
        job->spec->load >= LOAD_APPEND && table_is_dated(job->spec) &&
        (table_is_replayed(job->spec) ? date <= job->state.head.date
                                      : SPANS_READ & 1U << spans_at(&job->state.spans, date)->kind);

    return job->force && !table_reads_share(job->spec) && !is_own(upstream, supply) && !is_replay;
}

static enum readiness
supply_readiness(const struct upstream *upstream, const struct supply *supply, day_t date,
                 const struct day_ranges *planned, struct error *why)
{
    struct arena *arena = upstream->job->arena;
    const struct table_spec *spec = upstream->job->spec;
    const struct head *head = &supply->state.head;
    bool by_date = !table_is_ranged(spec) &&
                   (table_has_shares(spec) || spec->load == LOAD_HISTORY || spec->uses_date);

    if (supply->any_will_do || supply->spec->timeless || is_forced(upstream, supply, date))
        return UPSTREAM_READY;
    if (table_has_shares(supply->spec))
        return shares_readiness(upstream, supply, date, planned, why);
    if (supply->is_lookup || !by_date)
        return UPSTREAM_READY;
    if (head->roles.end && date > state_date(&supply->state) &&
        supply->spec->schedule.cadence <= CADENCE_HOURLY) {
        error_fail(why, "%s needs %s as of that day, and it has reached only %s",
                   day_format(arena, date), supply->state.name,
                   day_format(arena, state_date(&supply->state)));
        error_hint(why, "run `granary run +%s`", spec->name);
        return UPSTREAM_NOT_YET;
    }
    if (head->roles.end ? date >= spans_extent(&supply->state.spans, SPANS_READ).first
                        : supply->reach.after != REACH_OPEN || head->changed_date <= date)
        return UPSTREAM_READY;
    if (head->roles.end)
        error_fail(why, "%s cannot answer as of %s: its history begins later", supply->state.name,
                   day_format(arena, date));
    else
        error_fail(why, "%s cannot answer as of %s: it is a %s table, last changed for %s",
                   supply->state.name, day_format(arena, date), head->load,
                   day_format(arena, head->changed_date));
    error_hint(
        why,
        "keep it as a snapshot or history; or, if its present rows will do, add `needs: {%s: any}` or run with --force",
        supply->state.name);
    return UPSTREAM_NEVER;
}

enum readiness
upstream_readiness(const struct upstream *upstream, day_t date, const struct day_ranges *planned,
                   struct error *why)
{
    enum readiness worst = UPSTREAM_READY;
    struct windows windows = upstream->windows;

    if (upstream->reach_varies && model_move_windows(upstream->job, date, &windows, why) < 0)
        return UPSTREAM_NOT_YET;
    for (size_t at = 0; at < upstream->supplies.count; at++) {
        struct supply supply = upstream->supplies.items[at];
        enum readiness readiness;
        struct error own;

        if (upstream->reach_varies && at < windows.count)
            supply.reach = reach_of(windows.items[at].days, date);
        readiness = supply_readiness(upstream, &supply, date, planned, &own);
        if (readiness > worst) {
            worst = readiness;
            *why = own;
        }
    }
    return worst;
}

bool
upstream_has_changed(const struct upstream *upstream, int64_t seen)
{
    FOR_EACH (supply, &upstream->supplies)
        if (!is_own(upstream, supply) && spans_changed_since(&supply->state.spans, ALL_ROWS, seen))
            return true;
    return false;
}

bool
upstream_has_other_undated(const struct upstream *upstream, day_t newest, day_t date)
{
    const struct job *job = upstream->job;
    const struct table_state *read;

    if (!table_reads_share(job->spec) ||
        (job->spec->load != LOAD_APPEND && job->spec->load != LOAD_MERGE))
        return false;
    read = &upstream->supplies.items[0].state;
    /* Without a key, the next date would add them a second time. */
    if (!job->state.head.key.count && date > newest &&
        files_within(job->arena, &read->files, NO_DAYS, true).count)
        return true;
    return spans_changed_since(&read->spans, UNDATED_DAYS,
                               spans_at(&job->state.spans, newest)->seen);
}

struct revision
upstream_revision(const struct upstream *upstream, const struct day_ranges *more)
{
    struct job *job = upstream->job;
    struct revision revision = {
        .applied = spans_days(&job->state.spans, job->arena,
                              SPANS_OF(FILLED) | SPANS_OF(PROVISIONAL), ALL_DAYS),
    };
    struct error why;

    FOR_EACH (range, &revision.applied)
        for (day_t date = range->first; upstream->supplies.count && date <= range->last; date++)
            if (upstream_readiness(upstream, date, NULL, &why) != UPSTREAM_READY)
                day_ranges_add(job->arena, &revision.lost, (struct day_range){ date, date });
    FOR_EACH (range, more)
        for (day_t date = range->first; date <= range->last; date++)
            if (!day_ranges_overlap(&revision.applied, (struct day_range){ date, date }) &&
                schedule_has_date(&job->spec->schedule, date) &&
                upstream_readiness(upstream, date, NULL, &why) == UPSTREAM_READY)
                day_ranges_add(job->arena, &revision.applied, (struct day_range){ date, date });
    return revision;
}

void
upstream_add_changed_days(const struct upstream *upstream, int64_t seen, struct day_ranges *days)
{
    FOR_EACH (supply, &upstream->supplies) {
        if (supply->is_lookup || is_own(upstream, supply))
            continue;
        FOR_EACH (span, &supply->state.spans) {
            /* Rows without a day count as the very first, which only an open reach takes in. */
            struct day_range changed = { MAX_OF(span->days.first, DAY_FIRST),
                                         MAX_OF(span->days.last, DAY_FIRST) };

            if (span->changed > seen &&
                (span->days.last >= DAY_FIRST || supply->reach.after == REACH_OPEN))
                day_ranges_add(upstream->job->arena, days, reach_readers(supply->reach, changed));
        }
    }
}

void
upstream_add_changed_shares(const struct upstream *upstream, int64_t seen, struct day_ranges *days)
{
    FOR_EACH (supply, &upstream->supplies)
        FOR_EACH (span, &supply->state.spans)
            if (span->changed > seen && span->days.last >= DAY_FIRST && !supply->is_lookup &&
                !is_own(upstream, supply) && supply->reach.after != REACH_OPEN)
                day_ranges_add(upstream->job->arena, days,
                               reach_readers(supply->reach, span->days));
}

static bool
is_read_day_for_day(const struct upstream *upstream, const struct supply *supply)
{
    const struct table_spec *spec = upstream->job->spec;

    if (supply->spec->load != LOAD_DAILY || supply->is_lookup || supply->any_will_do)
        return false;
    return spec->input == INPUT_TABLE ? name_equal(supply->spec->day_column, spec->day_column)
                                      : !supply->reach.before && !supply->reach.after;
}

struct day_ranges
upstream_days(const struct upstream *upstream, unsigned kinds)
{
    struct day_ranges days = { 0 };

    FOR_EACH (supply, &upstream->supplies)
        FOR_EACH (span, &supply->state.spans)
            if (kinds & 1U << span->kind && supply->spec->load == LOAD_DAILY && !supply->is_lookup)
                day_ranges_add(upstream->job->arena, &days, span->days);
    return days;
}

struct day_ranges
upstream_holes(const struct upstream *upstream)
{
    struct day_ranges days = { 0 };

    FOR_EACH (supply, &upstream->supplies) {
        /* Before a table's first day there is nothing to wait for. */
        day_t start = spans_extent(&supply->state.spans, ~SPANS_OF(MISSING)).first;
        struct day_ranges holes = unsettled_days(
            upstream, supply, 0,
            is_read_day_for_day(upstream, supply)
                ? (struct day_range){ supply->spec->day_column ? DAY_FIRST : start, DAY_LAST }
                : NO_DAYS);

        day_ranges_add_all(upstream->job->arena, &days, holes);
    }
    return days;
}

struct day_ranges
upstream_fed_days(const struct upstream *upstream, bool unbroken)
{
    struct day_ranges days = { 0 };

    FOR_EACH (supply, &upstream->supplies)
        FOR_EACH (span, &supply->state.spans) {
            /* A day that was loaded by itself is a share even if it had no rows. */
            bool is_share = span->kind == SPAN_FILLED || span->kind == SPAN_PROVISIONAL ||
                            (span->kind == SPAN_EMPTY && (!table_is_ranged(supply->spec) &&
                                                          span->days.first == span->days.last));
            struct day_range fed = reach_readers(supply->reach, span->days);

            if (is_share && !supply->is_lookup && !is_own(upstream, supply) &&
                (table_has_shares(supply->spec) || supply->state.head.roles.end))
                day_ranges_add(upstream->job->arena, &days,
                               (struct day_range){ MAX_OF(fed.first, span->days.first),
                                                   unbroken ? DAY_LAST : fed.last });
        }
    return days;
}

struct day_ranges
upstream_idle_days(const struct upstream *upstream, day_t last)
{
    struct arena *arena = upstream->job->arena;
    struct day_ranges days = { 0 };
    bool any = false;

    day_ranges_add(arena, &days, (struct day_range){ DAY_FIRST, last });
    FOR_EACH (supply, &upstream->supplies) {
        bool counts = supply->spec->load == LOAD_DAILY && !supply->is_lookup;
        struct day_ranges busy =
            spans_days(&supply->state.spans, arena, counts ? ~SPANS_OF(EMPTY) : 0, ALL_DAYS);

        any |= counts;
        day_ranges_remove_all(arena, &days, busy);
    }
    return any ? days : (struct day_ranges){ 0 };
}
