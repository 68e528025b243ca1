/*
 * diff.h - where a table differs from its input, or from what it was. Nothing here writes.
 */
#ifndef GRANARY_INSPECT_DIFF_H
#define GRANARY_INSPECT_DIFF_H

#include "base/grid.h"
#include "job/job.h"

struct diff_request {
    const struct table_spec *spec;
    day_t date;            /* the business date to compare for; DAY_NONE for the table's newest */
    struct day_range days; /* ALL_DAYS, or only these */
    day_t snapshots[2];    /* if not DAY_NONE: the table as of one date against the other */
    int64_t run;           /* if not 0: the table before that run against after it */
    int64_t limit;         /* of the rows returned; the totals count them all */
};

struct diff_request diff_request_new(const struct table_spec *spec);

struct partition_count {
    const char *path;      /* "" for a table without partitions */
    struct day_range days; /* empty for the default partition, and without partitions */
    int64_t input, table;
    int64_t kept;       /* of `table`, those known to be kept on purpose */
    int64_t difference; /* input - table, but rows that the table keeps on purpose are none */
};

struct partition_counts {
    ARRAY_OF(struct partition_count);
};

/* In order. */
int diff_counts(struct engine *engine, struct arena *arena, const struct diff_request *request,
                struct partition_counts *counts, struct error *err);

enum change {
    CHANGE_ADDED,
    CHANGE_CHANGED,
    CHANGE_REMOVED
};

extern const char *const change_names[];

/* Row i of `old` and of `fresh` belong together; a side that lacks the row is all NULL. */
struct row_diff {
    struct strings key;     /* none: rows were compared whole, as multisets */
    struct grid old, fresh; /* the table's rows and the input's; or before and after */
    struct {
        ARRAY_OF(enum change);
    } changes;
};

struct diff_totals {
    int64_t changes[3]; /* by enum change */
    int64_t kept;       /* rows that the table keeps on purpose though the input has lost them. Only
                           a `daily` table's are counted where not all of both are compared */
};

/* Takes the changes in order, some at a time. A page lasts only for the call. */
struct diff_reader {
    int (*take)(void *context, const struct row_diff *page, struct error *err);
    void *context;
};

int diff_rows(struct engine *engine, const struct diff_request *request,
              const struct diff_reader *reader, struct diff_totals *totals, struct error *err);
int64_t diff_total(const struct diff_totals *totals);
/* "1 added, 0 changed, 2 removed", and what is kept. */
const char *diff_summary(struct arena *arena, const struct diff_totals *totals);
/* Adds to a grid of DIFF_COLUMNS: a line for each changed value, and one for each row added or
 * removed. */
#define DIFF_COLUMNS "table,change,key,column,old,new"
void diff_list(const char *table, const struct row_diff *diff, struct grid *list);

#endif
