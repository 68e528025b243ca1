/*
 * load.h - bring a job's copy of its table in line with a slice of its input.
 *
 * A1  Rows received = written + unchanged + rejected + filtered, or the load fails.
 * A2  A load that would leave the same bytes leaves the same files, and changes nothing.
 */
#ifndef GRANARY_LOAD_LOAD_H
#define GRANARY_LOAD_LOAD_H

#include "input/withdrawal.h"
#include "job/write.h"

/* For a table that each date adds to, when dates that it has passed are applied again. */
struct revision {
    struct day_ranges dates;   /* those whose input may differ from what was applied */
    struct day_ranges applied; /* all that may give the table rows, those included */
    struct day_ranges lost;    /* of these, the ones whose input cannot be had again */
    bool only_tells;           /* rows that they no longer give stay, with a warning */
};

struct load {
    struct job *job;
    struct input *input; /* as opened; load_begin conforms it to the table */
    day_t date;
    struct slice slice;
    bool whole; /* --full: the cursor is ignored */
    bool skips_key_scan;
    struct day_ranges replay; /* later dates to apply again, in order, in the same commit */
    struct revision revision;
    const struct data_files
        *shared; /* files already written for many chunks, this one among them */
    bool repairs;

    /* Set along the way: */
    struct data_files fetched;
    struct day_ranges filled; /* the days that have rows */
    struct day_range scope;   /* no row of another day can have changed */
    bool may_filter;
    struct strings compared; /* the columns that come from the input */
    struct spans moved_from; /* each date that load_move_to has left, with its input's origin */
    struct withdrawal withdrawal; /* for its date, once that is needed */
};

struct load_ops {
    bool needs_key;
    /* Names the columns that the kind adds. May be NULL. */
    void (*add_columns)(struct job *job, struct columns *columns, struct roles *roles);
    /* Reads and writes without looking at the table's files, so chunks can do it at once. */
    int (*fetch)(struct load *load, struct error *err);
    int (*apply)(struct load *load, struct error *err);
};

extern const struct load_ops replace_load, append_load, merge_load, history_load, repair_load;

/* Sets the head from the definition and the input's columns, and tells of any schema change. */
int load_begin(struct load *load, struct error *err);
/* Comes first, and needs no more of the table than its head. */
int load_fetch(struct load *load, struct error *err);
/* `base` is the table as committed; the job's state must be a copy of it, after load_begin. */
int load_apply(struct load *load, const struct table_state *base, struct error *err);

/* For the load kinds. */
int load_read(struct load *load, const struct slice *slice, struct reading **reading,
              struct error *err);
/* Writes and measures files, and adds them to the table. */
int load_add(struct load *load, struct reading *reading, const char *origin, int64_t *rows,
             struct error *err);
int load_add_select(struct load *load, const char *select, const char *origin, int64_t *rows,
                    struct error *err);
/* The slice past the cursor, or the load's own; the watermark is set to match. */
int load_open_cursor(struct load *load, bool whole, struct slice *slice, struct error *err);
/* Stops, unless forced, a source that is empty or has lost over half of the live rows. */
int load_guard(const struct load *load, int64_t live, int64_t lost, int64_t present,
               struct error *err);

/* The same for a range of days: over half of ten or more must not be emptied. */
int load_guard_days(const struct job *job, int64_t filled, int64_t emptied, struct error *err);
/* Goes on to the input of another date, in the same commit. */
int load_move_to(struct load *load, day_t date, struct error *err);

#endif
