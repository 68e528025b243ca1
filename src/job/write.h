/*
 * write.h - turn a reading into Parquet files: the table's own, or a job's working files.
 *
 * Files are written by DuckDB's COPY, one statement each, on several workers at once.
 */
#ifndef GRANARY_JOB_WRITE_H
#define GRANARY_JOB_WRITE_H

#include "job/reading.h"

/*
 * Writes files of the job's table, partitioned as its head says. `share` is the business date,
 * which is the partition where no column gives one. The files are not yet in the job's state.
 */
int write_files(struct job *job, struct reading *reading, day_t share, struct data_files *files,
                struct error *err);

/* Rows set aside, to be read as often as needed on any connection. */
struct staged {
    const char *relation;
    int64_t rows;
    struct columns columns;
};

int write_staged(struct job *job, struct reading *reading, struct staged *staged,
                 struct error *err);
/* The same for a SELECT on the job's connection. Its order is kept; `columns` stays empty. */
int write_staged_select(struct job *job, const char *select, struct staged *staged,
                        struct error *err);

/* Its two halves, for workers. The job's working folder must be there before they start. */
int write_working_file(struct job *job, struct duck_conn *conn, const char *select,
                       struct data_file *file, struct error *err);
struct staged staged_of_files(struct arena *arena, const struct data_files *files);

#endif
