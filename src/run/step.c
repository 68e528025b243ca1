#include "run/step.h"

#include "base/clock.h"
#include "base/display.h"
#include "input/cursor.h"
#include "input/derived.h"
#include "job/bounds.h"
#include "load/load.h"
#include "load/rekey.h"
#include "load/schema.h"
#include "project/traits.h"
#include "run/alert.h"
#include "run/retention.h"
#include "store/commit.h"
#include "store/publish.h"
#include "store/sizes.h"

/* A dry run loads for real up to about this many rows from a source, or ten times as many of its
 * own. */
enum {
    TRIED_ROWS = 250000
};

static int
open_input(struct execution *execution, struct job *job, day_t date, struct input **input,
           struct error *err)
{
    *input = execution->plan.input;
    return *input &&
                   ((*input)->is_reusable || (job == execution->planning && (*input)->date == date))
               ? 0
               : input_open(job, date, input, err);
}

static int64_t
rows_to_read(struct execution *execution, const struct input *input)
{
    const struct table_spec *spec = input->spec;
    int64_t rows = 0;

    FOR_EACH (step, &execution->plan.steps)
        rows += step->expected >= 0 && (input->has_time_index || step->slice.kind != SLICE_DAYS)
                    ? step->expected
                    : MAX_OF(input->rows, 0);
    if (spec->cursor && execution->planned_state.head.watermark &&
        !execution->runner->request->full && execution->plan.steps.items[0].slice.kind == SLICE_ALL)
        rows = input->rows / 20; /* an increment, and perhaps a scan of the keys */
    return execution->plan.shares_read ? MAX_OF(input->rows, 0) : rows;
}

static int
decide_trial(struct execution *execution, struct error *err)
{
    struct job *job = execution->planning;
    struct plan *plan = &execution->plan;
    struct windows windows;
    int64_t rows = 0;

    if (open_input(execution, job, plan->steps.items[0].date, &plan->input, err) < 0 ||
        derived_windows(job, plan->date, &windows, err) < 0)
        return -1;
    FOR_EACH (window, &windows) {
        struct data_files files =
            files_within(job->arena, &window->state.files, window->days, false);

        rows +=
            files_rows(&files) * (job->spec->input == INPUT_SQL ? (int64_t)plan->steps.count : 0);
    }
    rows = MAX_OF(rows, rows_to_read(execution, plan->input));
    execution->task->is_estimated |= job->spec->hadoop.engine == ENGINE_SPARK;
    execution->task->is_estimated |=
        rows > TRIED_ROWS * (job->spec->input == INPUT_DATABASE ? 1 : 4);
    return 0;
}

/* One pass over the input writes the files of every chunk, which each then takes and commits. */
static int
read_shared(struct execution *execution, struct error *err)
{
    struct job *job = execution->planning;
    const struct plan *plan = &execution->plan;
    struct load load = {
        .job = job,
        .date = plan->date,
        .slice = { .kind = SLICE_DAYS, .days = NO_DAYS, .shard = execution->runner->request->shard }
    };
    struct step_record *first = &execution->records[0];
    struct table_state before = job->state;
    struct reading *reading;
    int rc = -1;

    FOR_EACH (step, &plan->steps) {
        load.slice.days = (struct day_range){ MIN_OF(load.slice.days.first, step->slice.days.first),
                                              MAX_OF(load.slice.days.last, step->slice.days.last) };
        load.slice.undated |= step->slice.undated;
    }
    first->status = STATUS_RUNNING;
    first->started_ms = clock_now_ms();
    job->state = state_copy(job->arena, &before);
    atomic_store(&job->received, 0);
    atomic_store(&job->nulled, 0);
    runner_watch(execution->runner, job, first->id);
    if (journal_put_step(job->engine->store, first, err) == 0 &&
        input_open(job, plan->date, &load.input, err) == 0 && load_begin(&load, err) == 0 &&
        load_read(&load, &load.slice, &reading, err) == 0 &&
        write_files(job, reading, plan->date, &execution->shared, err) == 0)
        rc = bounds_measure(job, &execution->shared, plan->date, NULL, err);
    runner_watch(execution->runner, job, 0);
    execution->has_shared = true;
    execution->shared_query = job->query;
    execution->shared_nulled = load.slice.undated ? atomic_load(&job->nulled) : 0;
    execution->shared_rejected = job->tally.rejected;
    job->state = before;
    return rc;
}

int
step_prepare(struct execution *execution, struct error *err)
{
    if (!execution->plan.steps.count)
        return 0;
    if (runner_is_dry(execution->runner) && decide_trial(execution, err) < 0)
        return -1;
    return execution->plan.shares_read && !execution->task->is_estimated
               ? read_shared(execution, err)
               : 0;
}

static void
set_days(struct job *job, struct day_range days, enum span_kind kind, day_t today,
         const char *origin, int64_t seen)
{
    spans_set(job->arena, &job->state.spans,
              (struct span){ day_range_common(days, (struct day_range){ DAY_FIRST, today - 1 }),
                             kind, .seen = seen, .origin = origin });
    spans_set(job->arena, &job->state.spans,
              (struct span){ day_range_common(days, (struct day_range){ today, DAY_LAST }),
                             SPAN_PROVISIONAL, .seen = seen, .origin = origin });
}

/* A source leaves no origin, so only `seen` shows that earlier commits hold other rows for a date.
 */
static bool
is_read_again(const struct job *job, const struct step *step)
{
    const struct table_spec *spec = job->spec;

    return spec->input == INPUT_DATABASE && table_is_dated(spec) && job->state.head.key.count &&
           (spec->load == LOAD_APPEND || spec->load == LOAD_MERGE) &&
           SPANS_FINAL & 1U << spans_at(&job->state.spans, step->date)->kind;
}

/* A day that had not ended when the step began is provisional. */
static void
record_days(struct load *load, const struct step *step, day_t today)
{
    struct job *job = load->job;
    const struct table_spec *spec = job->spec;
    const char *origin =
        table_is_dated(spec) || spec->input == INPUT_FILES ? load->input->origin : NULL;
    int64_t seen = (table_is_derived(spec) ? origin != NULL : is_read_again(job, step))
                       ? job->snapshot.commit
                       : 0;

    if (spec->input == INPUT_FILES) /* the next delivery is measured against this one */
        spans_set(job->arena, &job->state.spans,
                  (struct span){ .days = UNDATED_DAYS, .origin = origin });
    if (spec->load != LOAD_DAILY && step->slice.kind == SLICE_DAYS)
        return;
    if (step->slice.shard) { /* the other shards' days stand as they were */
        FOR_EACH (range, &load->filled)
            if (spans_at(&job->state.spans, range->first)->kind == SPAN_EMPTY)
                set_days(job, day_range_common(*range, step->days), SPAN_FILLED, today, origin,
                         seen);
        return;
    }
    set_days(job, step->days, table_has_shares(spec) ? SPAN_EMPTY : SPAN_FILLED, today, origin,
             seen);
    FOR_EACH (range, &load->filled)
        set_days(job, day_range_common(*range, step->days), SPAN_FILLED, today, origin, seen);
    FOR_EACH (range, &step->replay)
        set_days(job, *range, SPAN_FILLED, today, origin, seen);
    FOR_EACH (left, &load->moved_from)
        set_days(job, left->days, SPAN_FILLED, today, left->origin, seen);
}

/* The marks go in before the step's own days, which take their place. */
static int
start_from_committed(struct execution *execution, struct job *job, struct table_state *base,
                     struct error *err)
{
    *base = execution->planned_state;
    if (execution->is_marked && state_read(job->engine->store, job->arena, job->spec->name,
                                           LATEST_COMMIT, STATE_ALL, base, err) < 0)
        return -1;
    job->state = state_copy(job->arena, base);
    for (size_t i = 0; !execution->is_marked && i < execution->plan.marks.count; i++)
        spans_set(job->arena, &job->state.spans, execution->plan.marks.items[i]);
    return 0;
}

static int
commit_job(struct execution *execution, struct job *job, const struct table_state *base,
           struct step_record *record, struct preview *preview, struct error *err)
{
    struct store *store = job->engine->store;
    struct commit commit = { .run = job->run, .step = record };

    record->status = STATUS_DONE; /* as the commit will record it */
    record->ended_ms = clock_now_ms();
    record->tally = job->tally;
    if (runner_is_dry(execution->runner) && !preview->is_estimate)
        preview_partitions(execution->runner->arena, base, &job->state, preview);
    if (!commit_is_needed(job->arena, base, &job->state))
        return journal_put_step(store, record, err);
    if (engine_check(job->engine, err) < 0 ||
        commit_apply(store, job->arena, base, &job->state, &commit, err) < 0) {
        record->status = STATUS_RUNNING;
        return -1;
    }
    execution->is_marked = true;
    if (publish_table(store, job->arena, &job->state, false, err) < 0)
        return error_add_context(err,
                                 "committed, but the public tree is behind until the next command");
    return 0;
}

static const char *
summary(struct arena *arena, const struct step_record *record, bool has_partitions)
{
    const struct tally *tally = &record->tally;
    const struct {
        int64_t count;
        const char *word;
    } others[] = { { tally->unchanged, "unchanged" },
                   { tally->filtered, "filtered" },
                   { tally->rejected, "rejected" },
                   { tally->removed, "removed" } };
    struct text out = { .arena = arena };

    text_addf(&out, "%s", record->action);
    if (!day_range_is_empty(record->days))
        text_addf(&out, " %s", day_range_format(arena, record->days));
    text_addf(&out, ": %s written", display_counted(arena, tally->written, "row"));
    if (has_partitions && tally->partitions)
        text_addf(&out, " in %s", display_counted(arena, tally->partitions, "partition"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].count)
            text_addf(&out, ", %s %s", display_count(arena, others[i].count), others[i].word);
    text_addf(&out, " (%s)", display_duration(arena, record->ended_ms - record->started_ms));
    return text_get(&out);
}

/* Stands in for the load in a dry run: the table's days move on, so that its dependants can be
 * planned. */
static int
estimate(struct load *load, const struct step *step, struct preview *preview, struct error *err)
{
    struct job *job = load->job;
    struct reading *reading;
    struct slice slice;

    if (load_open_cursor(load, step->whole, &slice, err) < 0 ||
        (!job->spec->lookups.count &&
         input_read_plain(job, load->input, &slice, &reading, err) < 0))
        return -1;
    if (slice.kind == SLICE_PAST &&
        input_estimate(job, load->input, &slice, &preview->step.expected, err) < 0)
        return -1;
    if (step->days.first != DAY_FIRST)
        day_ranges_add(job->arena, &load->filled, step->days);
    spans_touch(job->arena, &job->state.spans,
                day_range_is_empty(step->days) ? ALL_ROWS : step->days);
    return 0;
}

static int
apply_and_commit(struct execution *execution, struct load *load, const struct step *step,
                 day_t today, struct step_record *record, struct preview *preview,
                 struct error *err)
{
    struct job *job = load->job;
    struct head *head = &job->state.head;
    struct arena *kept = execution->runner->arena;
    bool moves_date = step->slice.kind != SLICE_DAYS || job->spec->load == LOAD_DAILY;
    struct table_state base;

    if (start_from_committed(execution, job, &base, err) < 0)
        return -1;
    job->schema_change = NULL;
    preview->watermark_before = watermark_display(kept, head->watermark);
    if (load_begin(load, err) < 0 || (preview->is_estimate ? estimate(load, step, preview, err)
                                                           : load_apply(load, &base, err)) < 0)
        return -1;
    record_days(load, step, today);
    head->date = moves_date && !step->repairs ? MAX_OF(head->date, load->date) : head->date;
    head->seen = execution->plan.seen ? execution->plan.seen : head->seen;
    preview->watermark_after = watermark_display(kept, head->watermark);
    preview->schema_change = arena_strdup(kept, job->schema_change);
    record->message =
        job->schema_change ? arena_printf(kept, SCHEMA_CHANGE "%s", job->schema_change) : NULL;
    return commit_job(execution, job, &base, record, preview, err);
}

static int
note_source_size(struct job *job, const struct input *input, const struct step *step,
                 struct error *err)
{
    const struct table_spec *spec = job->spec;
    bool is_counted = step->slice.kind == SLICE_ALL && !step->slice.shard && !step->repairs &&
                      !spec->where && !spec->cursor;

    if (spec->input != INPUT_DATABASE || spec->query || input->rows < 0)
        return 0;
    return sizes_record(job->engine->store, spec->source->name, spec->source_table,
                        is_counted ? job->tally.received : input->rows, input->bytes, is_counted,
                        err);
}

static int
load_step(struct execution *execution, struct job *job, const struct step *step,
          struct step_record *record, struct preview *preview, struct error *err)
{
    struct load load = { .job = job,
                         .date = step->date,
                         .slice = step->slice,
                         .whole = step->whole,
                         .skips_key_scan = step->skips_key_scan,
                         .replay = step->replay,
                         .revision = step->revision,
                         .repairs = step->repairs,
                         .shared = execution->has_shared ? &execution->shared : NULL };
    day_t today = clock_today();
    struct input *input;
    int rc;

    if (open_input(execution, job, step->date, &input, err) < 0)
        return -1;
    if (record->expected < 0 && !job->spec->cursor &&
        input_estimate(job, input, &step->slice, &record->expected, err) < 0)
        return -1;
    if (record->expected < 0 && job->spec->cursor && (step->whole || !job->state.head.watermark))
        record->expected = input->rows;
    preview->step.expected = record->expected;
    load.input = input;
    if (journal_put_step(job->engine->store, record, err) < 0)
        return -1;
    runner_watch(execution->runner, job, record->id);
    if (load.shared && step->slice.undated)
        atomic_store(&job->nulled, execution->shared_nulled);
    if (!preview->is_estimate && load_fetch(&load, err) < 0)
        return -1;
    if (load.shared && step == execution->plan.steps.items) { /* bad rows have no day */
        job->tally.rejected += execution->shared_rejected;
        atomic_fetch_add(&job->received, execution->shared_rejected);
    }
    pthread_mutex_lock(&execution->mutex);
    rc = apply_and_commit(execution, &load, step, today, record, preview, err);
    pthread_mutex_unlock(&execution->mutex);
    return rc < 0 ? -1 : note_source_size(job, input, step, err);
}

static void
report(struct execution *execution, struct job *job, struct step_record *record,
       struct preview *preview, const struct error *failure)
{
    struct runner *runner = execution->runner;
    struct error told;

    if (failure && record->status != STATUS_DONE) {
        record->status = atomic_load(&runner->engine->cancelled) ? STATUS_CANCELLED : STATUS_FAILED;
        record->ended_ms = clock_now_ms();
        record->tally = (struct tally){ 0 };
        record->message = arena_strdup(runner->arena, failure->message);
        journal_put_step(runner->engine->store, record, &told);
    }
    if (failure && record->status != STATUS_CANCELLED) {
        told = *failure;
        if (execution->plan.steps.count > 1 && !day_range_is_empty(record->days))
            error_add_context(&told, "%s", day_range_format(runner->arena, record->days));
        runner_log_error(runner, record->table, &told);
    }
    if (!failure && preview->schema_change) {
        runner_log(runner, LOG_WARNING, record->table, SCHEMA_CHANGE "%s", preview->schema_change);
        alert_schema_changed(runner, execution->task, preview->schema_change);
    }
    if (!failure)
        runner_log(
            runner,
            text_equal(record->action, "undated") && !record->tally.partitions ? LOG_DEBUG
                                                                               : LOG_INFO,
            record->table, "%s",
            summary(runner->arena, record, execution->task->spec->partition.grain != GRAIN_NONE));
    if (runner_is_dry(runner)) {
        int64_t expected = preview->step.expected;

        preview->step = *record;
        preview->step.expected = execution->task->is_estimated ? expected : record->tally.received;
        preview->query =
            arena_strdup(runner->arena, job && job->query ? job->query : execution->shared_query);
        runner_add_preview(runner, preview);
    }
}

int
step_execute(struct execution *execution, size_t at, struct error *err)
{
    const struct step *step = &execution->plan.steps.items[at];
    struct step_record *record = &execution->records[at];
    struct preview preview = { .is_estimate = execution->task->is_estimated };
    struct job *job = NULL;
    int rc;

    record->status = STATUS_RUNNING;
    record->started_ms = record->started_ms ? record->started_ms : clock_now_ms();
    rc = runner_open_job(execution->runner, execution->task->spec, STATE_HEAD, &job, err);
    if (rc == 0) {
        job->workers = MAX_OF(job->workers / execution->lanes, 1);
        if (preview.is_estimate)
            preview_estimated_partitions(execution->runner->arena, execution->task->spec,
                                         &execution->planned_state, step->days, &preview);
        rc = load_step(execution, job, step, record, &preview, err);
        runner_watch(execution->runner, job, 0);
    }
    report(execution, job, record, &preview, rc < 0 ? err : NULL);
    job_close(job);
    return rc;
}

int
step_finish(struct execution *execution, struct error *err)
{
    struct runner *runner = execution->runner;
    struct job *job = execution->planning;
    struct step_record record = { .run = runner->record.id,
                                  .table = job->spec->name,
                                  .action = "expire",
                                  .started_ms = clock_now_ms(),
                                  .days = NO_DAYS };
    bool loads = runner->request->action == RUN_LOAD || runner->request->action == RUN_DUE;
    struct preview preview = { 0 }, touched = { 0 };
    struct day_ranges expired = { 0 };
    struct table_state base;
    bool is_rekeyed;

    if (execution->is_marked && !period_seconds(job->spec->keep))
        return 0;
    if (start_from_committed(execution, job, &base, err) < 0)
        return -1;
    if (!base.head.definition)
        return 0;
    if (loads && !execution->plan.steps.count && rekey_facts(job, false, err) < 0)
        return -1;
    is_rekeyed = files_without(job->arena, &job->state.files, &base.files).count > 0;
    job->state.head.seen = execution->plan.seen ? execution->plan.seen : job->state.head.seen;
    job->tally = (struct tally){ 0 };
    if (loads &&
        (retention_find(job, &expired, err) < 0 || retention_apply(job, &expired, err) < 0))
        return -1;
    if (!commit_is_needed(job->arena, &base, &job->state))
        return 0;
    preview_partitions(job->arena, &base, &job->state, &touched);
    job->tally.partitions = (int64_t)(touched.replaced.count + touched.expired.count);
    record.action = expired.count ? "expire" : is_rekeyed ? "rekey" : "mark";
    record.days = expired.count ? (struct day_range){ expired.items[0].first,
                                                      expired.items[expired.count - 1].last }
                                : NO_DAYS;
    if (commit_job(execution, job, &base, &record, &preview, err) < 0)
        return -1;
    preview.step = record;
    if (expired.count)
        runner_log(runner, LOG_INFO, record.table, "expired %s: %s",
                   day_ranges_format(job->arena, &expired),
                   display_counted(job->arena, record.tally.removed, "row"));
    if ((expired.count || is_rekeyed) && runner_is_dry(runner))
        runner_add_preview(runner, &preview);
    return 0;
}
