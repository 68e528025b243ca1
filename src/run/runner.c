#include "run/runner.h"

#include "base/clock.h"

void
runner_log(struct runner *runner, enum log_level level, const char *table, const char *format, ...)
{
    struct log_record line = {
        .run = runner->record.id, .at_ms = clock_now_ms(), .level = level, .table = table
    };
    struct error ignored; /* a catalog that cannot take a line will fail the commit too */
    va_list args;

    va_start(args, format);
    line.message = arena_vprintf(runner->arena, format, args);
    va_end(args);
    journal_log(runner->engine->store, &line, &ignored);
    pthread_mutex_lock(&runner->mutex);
    if (runner->observer->logged)
        runner->observer->logged(runner->observer->context, &line);
    pthread_mutex_unlock(&runner->mutex);
}

void
runner_log_error(struct runner *runner, const char *table, const struct error *err)
{
    runner_log(runner, LOG_ERROR, table, "%s%s%s", err->message, *err->hint ? "\nhint: " : "",
               err->hint);
}

static void
log_for_job(void *context, enum log_level level, const char *table, const char *message)
{
    runner_log(context, level, table, "%s", message);
}

int
runner_open_job(struct runner *runner, const struct table_spec *spec, enum state_parts parts,
                struct job **job, struct error *err)
{
    if (job_open(runner->engine, spec, runner->record.id, parts, job, err) < 0)
        return -1;
    (*job)->listener = (struct job_listener){ log_for_job, runner };
    (*job)->force = runner->request->force;
    (*job)->full = runner->request->full;
    return 0;
}

void
runner_watch(struct runner *runner, struct job *job, int64_t step)
{
    size_t kept = 0;

    pthread_mutex_lock(&runner->mutex);
    FOR_EACH (each, &runner->watched)
        if (each->job != job)
            runner->watched.items[kept++] = *each;
    runner->watched.count = kept;
    if (step)
        ARRAY_PUSH(runner->arena, &runner->watched, (struct watched){ .job = job, .step = step });
    pthread_mutex_unlock(&runner->mutex);
}

void
runner_add_preview(struct runner *runner, const struct preview *preview)
{
    pthread_mutex_lock(&runner->mutex);
    ARRAY_PUSH(runner->arena, &runner->result->previews, *preview);
    pthread_mutex_unlock(&runner->mutex);
}

void
runner_note_step(struct runner *runner, const char *table, enum status status, const char *message)
{
    int64_t now_ms = clock_now_ms();
    struct step_record step = { .run = runner->record.id,
                                .table = table,
                                .action = "none",
                                .days = NO_DAYS,
                                .status = status,
                                .started_ms = now_ms,
                                .ended_ms = now_ms,
                                .message = arena_strdup(runner->arena, message) };
    struct error ignored; /* as for a line of the log */

    journal_put_step(runner->engine->store, &step, &ignored);
    if (runner_is_dry(runner))
        runner_add_preview(runner, &(struct preview){ .step = step });
}
