/*
 * Tables whose input is another for each business date: one step for each date that is owed.
 */
#include "project/traits.h"
#include "run/plan.h"
#include "run/upstream.h"

/* Dates that cannot be built, and the reason for the first. */
struct left_out {
    struct day_ranges days;
    struct error why;
};

struct dating {
    struct planner *planner;
    struct upstream upstream; /* if the table is derived */
    bool is_derived;
    struct day_range read;                /* from its first date to its newest */
    struct day_ranges wanted, insisted;   /* the second: those that were asked for by name */
    struct day_ranges revised;            /* wanted for their own sake, and not new */
    struct left_out gaps, stale, waiting; /* never to be built; built before; may be later */
};

static bool
is_in(const struct day_ranges *set, day_t day)
{
    return day_ranges_overlap(set, (struct day_range){ day, day });
}

static void
want_kinds(struct dating *dating, unsigned kinds, struct day_range within)
{
    day_ranges_add_all(
        dating->planner->arena, &dating->wanted,
        spans_days(&dating->planner->state->spans, dating->planner->arena, kinds, within));
}

static enum readiness
readiness_of(struct dating *dating, day_t date, const struct day_ranges *ready, struct error *why)
{
    struct planner *planner = dating->planner;

    if (table_is_change_log(planner->spec) && date < dating->read.first &&
        !day_range_is_empty(dating->read)) {
        error_fail(why, "%s is before its baseline of %s, which holds all earlier rows",
                   day_format(planner->arena, date),
                   day_format(planner->arena, dating->read.first));
        return UPSTREAM_NEVER;
    }
    return dating->is_derived ? upstream_readiness(&dating->upstream, date, ready, why)
                              : UPSTREAM_READY;
}

/* On a first run, days on which upstream had no rows count as empty, without a step for each. */
static void
mark_idle_days(struct dating *dating)
{
    struct planner *planner = dating->planner;
    struct day_ranges idle = upstream_idle_days(&dating->upstream, planner->date - 1);

    day_ranges_remove_all(planner->arena, &idle, dating->wanted);
    FOR_EACH (range, &idle)
        ARRAY_PUSH(planner->arena, &planner->plan->marks,
                   (struct span){ .days = *range,
                                  .kind = SPAN_EMPTY,
                                  .seen = dating->upstream.latest,
                                  .origin = dating->upstream.origin });
}

/* Every share that upstream has gained. Its gaps and empty days count too: dependants wait for
 * them. */
static void
want_new_shares(struct dating *dating)
{
    struct planner *planner = dating->planner;
    const struct table_spec *spec = planner->spec;
    const struct upstream *upstream = &dating->upstream;
    struct day_ranges fed =
        upstream_fed_days(upstream, spec->reads_itself || upstream->reach_varies);
    struct day_ranges gaps = upstream_days(upstream, SPANS_OF(GAP));
    struct day_ranges empty = upstream_days(upstream, SPANS_OF(EMPTY));
    struct day_range kept = { DAY_FIRST, planner->date };
    struct day_range since_first = { dating->read.first, planner->date };

    if (spec->load == LOAD_SNAPSHOT && !spec->reads_itself && period_seconds(spec->keep))
        kept.first = day_add_period(planner->date, spec->keep, -1) + 1;
    FOR_EACH (range, &fed)
        want_kinds(dating, SPANS_OF(MISSING) | SPANS_OF(GAP), day_range_common(*range, kept));
    FOR_EACH (range, &gaps)
        want_kinds(dating, SPANS_OF(MISSING), day_range_common(*range, kept));
    FOR_EACH (range, &empty)
        want_kinds(dating, SPANS_OF(MISSING),
                   day_range_common(*range, day_range_common(kept, since_first)));
    if (day_range_is_empty(dating->read) && !spec->reads_itself && spec->load != LOAD_SNAPSHOT)
        mark_idle_days(dating);
}

/* A run of the whole project does not add a weekly report for a Wednesday. */
static bool
is_off_schedule(const struct dating *dating)
{
    const struct planner *planner = dating->planner;
    const struct schedule *schedule = &planner->spec->schedule;

    return dating->is_derived && !planner->request->selectors.count &&
           (schedule->cadence == CADENCE_WEEKLY || schedule->cadence == CADENCE_MONTHLY) &&
           !schedule_has_date(schedule, planner->date);
}

/* --full: every date that was read and can be again. A replay cannot leave one out in between. */
static void
want_all_again(struct dating *dating)
{
    struct planner *planner = dating->planner;
    const struct table_spec *spec = planner->spec;
    unsigned kinds = SPANS_READ & (dating->read.first == DAY_FIRST ? ~SPANS_OF(EMPTY) : ~0U);
    struct day_ranges read = spans_days(&planner->state->spans, planner->arena, kinds, ALL_DAYS);
    struct day_ranges again = { 0 };
    struct error why, last = { 0 };

    FOR_EACH (range, &read)
        for (day_t date = range->first; date <= range->last; date++) {
            if (readiness_of(dating, date, &read, &why) == UPSTREAM_READY || spec->reads_itself) {
                day_ranges_add(planner->arena, &again, (struct day_range){ date, date });
            } else {
                again.count = table_is_replayed(spec) ? 0 : again.count;
                last = why;
            }
        }
    if (last.kind)
        job_log(planner->job, LOG_WARNING, "dates that cannot be built again stay as they are: %s",
                last.message);
    day_ranges_add_all(planner->arena, &dating->wanted, again);
    if (planner->is_redefined)
        planner_mark(planner, &again, SPAN_PENDING);
}

static int
want_owed(struct dating *dating, struct error *err)
{
    struct planner *planner = dating->planner;
    const struct request *request = planner->request;
    struct day_range date = { planner->date, planner->date };
    struct day_ranges stale = { 0 };

    if (request->reload || request->full || request->shard || planner->is_redefined ||
        !((SPANS_FINAL | SPANS_OF(EXPIRED)) &
          1U << spans_at(&planner->state->spans, planner->date)->kind)) { /* R1 */
        day_ranges_add(planner->arena, &dating->wanted, date);
        if (!is_off_schedule(dating))
            day_ranges_add(planner->arena, &dating->insisted, date);
    }
    if (request->full &&
        (dating->is_derived || planner->spec->input == INPUT_FILES || planner->spec->uses_date))
        want_all_again(dating);
    want_kinds(dating, SPANS_OF(PENDING), ALL_DAYS);
    if (planner->catches_up)
        want_kinds(dating, SPANS_OF(MISSING) | SPANS_OF(PROVISIONAL),
                   (struct day_range){ dating->read.first, planner->date });
    if (dating->is_derived)
        want_new_shares(dating);
    if (dating->is_derived && !day_range_is_empty(dating->read) &&
        upstream_has_other_undated(&dating->upstream, dating->read.last, planner->date))
        want_kinds(dating, SPANS_READ, (struct day_range){ dating->read.last, dating->read.last });
    if (stale_dates(planner->job, &stale, err) < 0) /* R4 */
        return -1;
    day_ranges_add_all(planner->arena, &dating->wanted, stale);
    return 0;
}

static int
want_backfilled(struct dating *dating, struct error *err)
{
    struct planner *planner = dating->planner;
    struct day_ranges done;

    if (planner_resume(planner, &done, err) < 0)
        return -1;
    day_ranges_add(planner->arena, &dating->wanted, planner->request->days);
    day_ranges_remove_all(planner->arena, &dating->wanted, done);
    day_ranges_add_all(planner->arena, &dating->insisted, dating->wanted);
    return 0;
}

/*
 * A cumulative table's expired dates live on in its totals. When one of them has changed upstream,
 * or a date is wanted whose eve has expired, they are all built again and then expire again.
 */
static void
want_expired_totals(struct dating *dating)
{
    struct planner *planner = dating->planner;
    struct arena *arena = planner->arena;
    struct day_ranges expired =
        spans_days(&planner->state->spans, arena, SPANS_OF(EXPIRED), ALL_DAYS);
    struct day_ranges changed = { 0 };
    bool is_needed = false;
    struct error why;

    upstream_add_changed_shares(&dating->upstream, planner->state->head.seen, &changed);
    FOR_EACH (range, &expired)
        is_needed |= day_ranges_overlap(&changed, (struct day_range){ DAY_FIRST, range->last }) ||
                     day_ranges_overlap(&dating->wanted,
                                        (struct day_range){ range->first, range->last + 1 });
    if (!is_needed)
        return;
    FOR_EACH (range, &expired)
        for (day_t date = range->first; date <= range->last; date++)
            if (upstream_readiness(&dating->upstream, date, &expired, &why) != UPSTREAM_READY) {
                job_log(planner->job, LOG_WARNING,
                        "its totals up to %s stay as they are, and miss what has changed: %s",
                        day_format(arena, expired.items[expired.count - 1].last + 1), why.message);
                return;
            }
    day_ranges_add_all(planner->arena, &dating->wanted, expired);
    planner_mark(planner, &expired, SPAN_PENDING);
}

static void
leave_out(struct dating *dating, struct left_out *group, day_t date, const struct error *why)
{
    if (!group->days.count)
        group->why = *why;
    day_ranges_add(dating->planner->arena, &group->days, (struct day_range){ date, date });
}

static void
tell(struct dating *dating, enum log_level level, const char *fate, const struct left_out *group)
{
    if (group->days.count)
        job_log(dating->planner->job, level, "%s %s: %s%s%s",
                day_ranges_format(dating->planner->arena, &group->days), fate, group->why.message,
                *group->why.hint ? "; " : "", group->why.hint);
}

/* Keeps the dates that can be built. One that was asked for by name and cannot be is a refusal. */
static struct day_ranges
sift(struct dating *dating)
{
    struct planner *planner = dating->planner;
    const struct table_spec *spec = planner->spec;
    struct day_ranges ready = { 0 };

    dating->gaps = dating->stale = dating->waiting = (struct left_out){ 0 };
    FOR_EACH (range, &dating->wanted)
        for (day_t date = range->first; date <= range->last; date++) {
            enum span_kind kind = spans_at(&planner->state->spans, date)->kind;
            bool is_insisted = is_in(&dating->insisted, date);
            bool was_read = SPANS_READ & 1U << kind;
            enum readiness readiness;
            struct error why;

            if (!schedule_has_date(&spec->schedule, date) && kind == SPAN_MISSING &&
                !(is_insisted && planner->request->action != RUN_BACKFILL))
                continue;
            readiness = readiness_of(dating, date, &ready, &why);
            is_insisted &= readiness != UPSTREAM_NEVER || !planner_is_late(planner);
            if (readiness == UPSTREAM_READY)
                day_ranges_add(planner->arena, &ready, (struct day_range){ date, date });
            else if (is_insisted && !planner->plan->refusal.kind)
                planner->plan->refusal = why;
            if (readiness != UPSTREAM_READY && was_read)
                leave_out(dating, &dating->stale, date, &why);
            else if (readiness == UPSTREAM_NEVER && kind == SPAN_MISSING && !is_insisted)
                leave_out(dating, &dating->gaps, date, &why); /* R2 */
            else if (readiness != UPSTREAM_READY && kind != SPAN_GAP && !is_insisted)
                leave_out(dating, &dating->waiting, date, &why);
        }
    return ready;
}

/* What came after an earlier date was built on it, and is done again. */
static void
want_later_dates(struct dating *dating, day_t first)
{
    unsigned kinds = SPANS_OF(FILLED) | SPANS_OF(PROVISIONAL) |
                     (dating->planner->spec->reads_itself ? SPANS_OF(EMPTY) : 0);

    want_kinds(dating, kinds, (struct day_range){ first, dating->read.last });
}

/* With --force, a table whose past cannot be played again keeps it, and goes on from there. */
static int
give_up_replay(struct dating *dating, struct day_ranges *ready, struct error *err)
{
    struct planner *planner = dating->planner;
    struct day_range past = { dating->wanted.items[0].first, dating->read.last };

    if (!planner->request->force || planner->request->action == RUN_BACKFILL) {
        *err = dating->stale.why;
        error_hint(err, "%s%srun with --force to keep those days as they are",
                   dating->stale.why.hint, *dating->stale.why.hint ? "; or " : "");
        return error_add_context(err, "the days from %s on cannot be played again",
                                 day_format(planner->arena, past.first));
    }
    FOR_EACH (span, &planner->state->spans)
        ARRAY_PUSH(planner->arena, &planner->plan->marks,
                   (struct span){ .days = day_range_common(span->days, past),
                                  .kind = span->kind,
                                  .seen = dating->upstream.latest,
                                  .origin = span->origin });
    day_ranges_remove(planner->arena, ready, past);
    dating->revised.count = 0;
    return 0;
}

static int
choose_dates(struct dating *dating, struct day_ranges *ready, struct error *err)
{
    struct planner *planner = dating->planner;
    const struct table_spec *spec = planner->spec;

    if ((planner->request->action == RUN_BACKFILL ? want_backfilled(dating, err)
                                                  : want_owed(dating, err)) < 0)
        return -1;
    if (spec->reads_itself)
        want_expired_totals(dating);
    *ready = sift(dating);
    dating->revised = day_ranges_within(planner->arena, *ready,
                                        (struct day_range){ DAY_FIRST, dating->read.last });
    if ((table_is_replayed(spec) || spec->reads_itself) && ready->count &&
        ready->items[0].first < dating->read.last) {
        want_later_dates(dating, ready->items[0].first);
        *ready = sift(dating);
    }
    if (table_is_replayed(spec) && dating->stale.days.count &&
        give_up_replay(dating, ready, err) < 0)
        return -1;
    planner_mark(planner, &dating->gaps.days, SPAN_GAP);
    tell(dating, day_range_is_empty(dating->read) ? LOG_INFO : LOG_WARNING, "recorded as a gap",
         &dating->gaps);
    tell(dating, LOG_WARNING, "left out of date", &dating->stale);
    tell(dating, LOG_INFO, "passed over", &dating->waiting);
    return 0;
}

static void
add_date_step(struct dating *dating, day_t date)
{
    struct planner *planner = dating->planner;
    const struct table_spec *spec = planner->spec;
    struct step *step = planner_add_step(
        planner, planner->request->action == RUN_BACKFILL ? "backfill" : load_names[spec->load],
        date, (struct day_range){ date, date });

    if (table_is_change_log(spec)) {
        bool is_baseline = day_range_is_empty(dating->read) ? planner->plan->steps.count == 1
                                                            : date == dating->read.first;

        step->slice.kind = is_baseline ? SLICE_BASELINE : SLICE_CHANGES;
        step->action = is_baseline ? "baseline" : step->action;
    } else if (spec->load == LOAD_DAILY && spec->day_column) {
        step->slice.kind = SLICE_DAYS;
        step->slice.days = step->days;
    }
}

static int
find_revision(struct dating *dating, struct revision *revision, struct error *err)
{
    struct planner *planner = dating->planner;

    *revision = (struct revision){ 0 };
    if (planner->spec->load < LOAD_APPEND || !dating->revised.count)
        return 0;
    if (!dating->is_derived && planner->spec->load != LOAD_HISTORY)
        return plan_revision(planner, &dating->revised, revision, err);
    *revision = upstream_revision(&dating->upstream, &(struct day_ranges){ 0 });
    revision->dates = dating->revised;
    day_ranges_add_all(planner->arena, &revision->applied, dating->revised);
    return 0;
}

/*
 * Dates that the table has passed go in one commit, which also takes back what they withdraw. An
 * `append` that takes nothing back commits them one by one, and the last tells what has stayed.
 */
static int
add_steps(struct dating *dating, const struct day_ranges *ready, struct error *err)
{
    struct planner *planner = dating->planner;
    struct plan *plan = planner->plan;
    struct revision revision;
    size_t passed = 0;
    bool in_one;

    if (find_revision(dating, &revision, err) < 0)
        return -1;
    in_one = table_is_replayed(planner->spec) || (revision.dates.count && !revision.only_tells);
    FOR_EACH (range, ready)
        for (day_t date = range->first; date <= range->last; date++) {
            if (in_one && plan->steps.count && date <= dating->read.last)
                day_ranges_add(planner->arena, &plan->steps.items[0].replay,
                               (struct day_range){ date, date });
            else
                add_date_step(dating, date);
            passed = date <= dating->read.last ? plan->steps.count : passed;
        }
    if (passed)
        plan->steps.items[passed - 1].revision = revision;
    return 0;
}

int
plan_dated(struct planner *planner, struct error *err)
{
    const struct table_spec *spec = planner->spec;
    struct plan *plan = planner->plan;
    struct dating dating = {
        planner, .upstream.job = planner->job, .is_derived = table_is_derived(spec),
        .read = spans_extent(&planner->state->spans, SPANS_READ | SPANS_OF(PENDING))
    };
    struct day_ranges ready;

    if (dating.is_derived &&
        upstream_open(planner->job,
                      planner->request->action == RUN_BACKFILL ? planner->request->days.last
                                                               : planner->date,
                      &dating.upstream, err) < 0)
        return -1;
    if (choose_dates(&dating, &ready, err) < 0 || add_steps(&dating, &ready, err) < 0)
        return -1;
    plan->goes_on = !table_is_replayed(spec) && !spec->reads_itself && !table_is_change_log(spec);
    if (plan->steps.count || (spec->lookups.count && planner->request->action != RUN_BACKFILL &&
                              !dating.stale.days.count && !plan->refusal.kind))
        plan->seen = dating.upstream.latest;
    if (!plan->steps.count && !plan->refusal.kind)
        plan->note =
            dating.is_derived || spec->input == INPUT_FILES
                ? "up to date"
                : arena_printf(planner->arena, "the extract of %s is kept; --reload reads it again",
                               day_format(planner->arena, planner->date));
    return 0;
}
