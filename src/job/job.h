/*
 * job.h - one piece of work on one table: a step of a run, a plan, a diff or a preview.
 *
 * A job changes only its own copy of the table's state. The files that it writes are nobody's
 * until that state is committed.
 */
#ifndef GRANARY_JOB_JOB_H
#define GRANARY_JOB_JOB_H

#include "job/engine.h"
#include "store/journal.h"
#include "store/state.h"

struct job_listener {
    void (*log)(void *context, enum log_level level, const char *table, const char *message);
    void *context;
};

struct job {
    struct engine *engine;
    struct arena *arena;
    const struct table_spec *spec;
    int64_t run; /* 0 outside a run */
    struct job_listener listener;
    struct snapshot snapshot; /* other tables are read as of this */
    struct table_state state;
    size_t workers;
    bool force, full; /* as its run was asked */

    struct tally tally;
    const char *query;                /* the first that it asked its input */
    const char *schema_change;        /* how the load changes the columns, or NULL */
    _Atomic int64_t received, nulled; /* as they grow; other threads watch them */
    atomic_bool failed;               /* tells the job's other workers to stop */

    struct duck_conn *conn;
    const char *token; /* makes its files' names unique */
    const char *work_folder;
    atomic_uint files_named;
};

/* Reads the table's latest state. `parts` are those that the job needs. */
int job_open(struct engine *engine, const struct table_spec *spec, int64_t run,
             enum state_parts parts, struct job **job, struct error *err);
/* Removes its working files. Takes NULL. */
void job_close(struct job *job);

void job_log(struct job *job, enum log_level level, const char *format, ...) PRINTF_LIKE(3);
/* Fails if the job should stop. */
int job_check(struct job *job, struct error *err);
/* Another table as of the job's snapshot. */
int job_read_table(struct job *job, const char *name, enum state_parts parts,
                   struct table_state *state, struct error *err);

/* The job's own connection, which has helpers; and statements on it. */
int job_conn(struct job *job, struct duck_conn **conn, struct error *err);
int job_number(struct job *job, int64_t *number, struct error *err, const char *format, ...)
    PRINTF_LIKE(4);
int job_select(struct job *job, struct grid *result, struct error *err, const char *format, ...)
    PRINTF_LIKE(4);

/* A name that no other file of the warehouse has. */
const char *job_file_stem(struct job *job);
/* Where its working files go. The folder is made. */
int job_work_folder(struct job *job, const char **folder, struct error *err);
/* Waits before another try after a transient failure; false if there should be none. */
bool job_may_retry(struct job *job, const struct source_spec *source, int *attempts,
                   const struct error *err);

#endif
