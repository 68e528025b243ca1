/*
 * derived.h - what the inputs that DuckDB itself reads have in common.
 */
#ifndef GRANARY_INPUT_DERIVED_H
#define GRANARY_INPUT_DERIVED_H

#include "input/selection.h"
#include "input/window.h"

/* What the input's last read was over, for an engine that reads the files itself. */
struct taken {
    struct windows windows; /* for a table, one, which holds just the files to read */
    const struct selection *selection;
    const struct columns *columns; /* of a model's SELECT */
    const char *condition;         /* on a table's rows, or NULL */
};

struct taken model_taken(const struct input *input);
struct taken table_taken(struct job *job, const struct input *input, const struct slice *slice);

/* A cursor's position in an input that DuckDB reads: its lowest and highest value. */
int derived_locate(struct job *job, struct input *input, const struct cursor_floors *floors,
                   struct cursor_positions *positions, struct error *err);

/* The stored tables that the job's table reads for a date, and which days of each. */
int derived_windows(struct job *job, day_t date, struct windows *windows, struct error *err);
int table_windows(struct job *job, day_t date, struct windows *windows, struct error *err);
int model_windows(struct job *job, day_t date, struct windows *windows, struct error *err);
/* Finds those windows for another date. The job must not have opened its input in between. */
int model_move_windows(struct job *job, day_t date, struct windows *windows, struct error *err);
/* The days, by the day column, whose rows differ from what they were at an earlier commit. */
int table_changed_days(struct job *job, struct input *input, int64_t commit,
                       struct day_ranges *days, struct error *err);

/* Whether it reads only daily tables, and rows have left one of them by expiry. */
int derived_has_expired(struct job *job, bool *has_expired, struct error *err);

#endif
