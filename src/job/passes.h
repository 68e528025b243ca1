/*
 * passes.h - find, among any rows, those that a list names, even if memory cannot hold the list.
 *
 * DuckDB's hash tables spill only once they have taken nearly all of `memory`, and then fail
 * whenever reading or writing wide rows needs the rest. Passes that fit never come to that.
 */
#ifndef GRANARY_JOB_PASSES_H
#define GRANARY_JOB_PASSES_H

#include "job/parts.h"

/* The fewest passes in which so many narrow rows fit. */
int passes_count(struct job *job, int64_t rows, int64_t *passes, struct error *err);
/* `select->rows` are the list, and narrow. Each pass reads the other rows whole. */
int passes_stage(struct job *job, const struct divisible *select, struct staged *result,
                 struct error *err);

#endif
