/*
 * withdrawal.h - what the tables upstream have lost and gained since a table last looked.
 */
#ifndef GRANARY_INPUT_WITHDRAWAL_H
#define GRANARY_INPUT_WITHDRAWAL_H

#include "input/input.h"

struct upstream_change {
    struct table_state before, now;
};

/* From one commit to a later one, with no expiry in between. */
struct stretch {
    int64_t from, to;
};

/* Rows that they have withdrawn, other than by expiry. It starts as zeros. */
struct withdrawal {
    bool is_found;
    int64_t commit; /* the last that took any; 0 if none did */
    bool is_exact;  /* upstream can still be read as it was */
    struct {
        ARRAY_OF(struct stretch);
    } stretches;                 /* if so, those up to `commit` */
    struct day_ranges forgotten; /* days that have changed, and whose earlier rows are not kept */
    bool has_expired_rows;
    bool has_hole; /* a day with rows comes before some of those */
    struct {
        ARRAY_OF(struct upstream_change);
    } tables;
};

/* Does nothing if it is found already. */
int withdrawal_find(struct job *job, day_t date, struct withdrawal *withdrawal, struct error *err);
/* Whether upstream has only gained later days since a commit, none of which has expired. */
int withdrawal_only_added_since(struct job *job, const struct withdrawal *withdrawal,
                                int64_t commit, bool *has_only_added, struct error *err);
/* Lowers the position's `reread` to take in the rows with old cursors that have come or gone. */
int withdrawal_reread(struct job *job, const struct input *input,
                      const struct withdrawal *withdrawal, struct cursor_position *position,
                      struct error *err);

#endif
