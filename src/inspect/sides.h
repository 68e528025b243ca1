/*
 * sides.h - the two things that a diff compares, for counts and for rows alike.
 */
#ifndef GRANARY_INSPECT_SIDES_H
#define GRANARY_INSPECT_SIDES_H

#include "inspect/diff.h"
#include "load/kept.h"

struct input_sides {
    struct input *input; /* conformed to the table */
    struct slice slice;
    struct compared_rows rows;
    struct kept_rows kept; /* not among `rows` */
};

struct past_sides {
    const char *old, *fresh; /* relations, with their partition columns */
    struct columns columns;
    struct strings key;
};

bool sides_are_past(const struct diff_request *request);
int sides_open_job(struct engine *engine, const struct diff_request *request, struct job **job,
                   struct error *err);
int sides_dates(struct job *job, const struct diff_request *request, struct day_ranges *dates,
                struct error *err);
int sides_with_input(struct job *job, const struct diff_request *request, day_t date,
                     struct input_sides *sides, struct error *err);
int sides_with_past(struct job *job, const struct diff_request *request, struct past_sides *sides,
                    struct error *err);

#endif
