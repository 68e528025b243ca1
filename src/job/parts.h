/*
 * parts.h - group or match any number of rows in the same small memory, and in linear time.
 *
 * The rows go to disk once, by the hash of their key. Workers then take them back a part at a time.
 */
#ifndef GRANARY_JOB_PARTS_H
#define GRANARY_JOB_PARTS_H

#include "job/write.h"

enum {
    PARTS_WHOLE_ROWS = 200000 /* so few take no more memory whole than in parts */
};

/* A SELECT that gives the same rows whether it sees `rows` whole, or split by `by`. */
struct divisible {
    const char *before;
    struct staged rows; /* their count may be an estimate */
    const char *after;
    const char *by; /* a list of their columns */
};

/* The SELECT reads nothing but `rows`, and those once. The result is in no order. */
int parts_stage(struct job *job, const struct divisible *select, struct staged *result,
                struct error *err);
/* The values of the columns `key` that several rows have, each after the number of those rows. */
int parts_find_repeats(struct job *job, const struct staged *rows, const struct strings *key,
                       struct staged *repeats, struct error *err);

#endif
