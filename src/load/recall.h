/*
 * recall.h - what earlier dates gave a table that each date adds to. The table itself cannot tell,
 * since later dates write over it.
 */
#ifndef GRANARY_LOAD_RECALL_H
#define GRANARY_LOAD_RECALL_H

#include "load/load.h"

#define GIVEN_ON "_granary_given_on"

struct recall_request {
    const struct staged *keys; /* NULL for all */
    const char *columns;       /* a list that has the key */
    day_t until;
    bool latest_only; /* a key that is found is looked for no further back */
};

struct recalled {
    const char *rows;   /* those columns, and GIVEN_ON */
    int64_t missing;    /* with `latest_only`, the keys that were not found */
    bool is_partial;    /* some date that may have given more can no longer be had */
    bool lacks_columns; /* some date gives NULL for a column that only other dates have */
};

/*
 * Reads the dates' inputs, newest first, back to a commit of the table that is still kept and
 * still right; its rows stand for all dates up to its own.
 */
int recall_rows(const struct load *load, const struct recall_request *request,
                struct recalled *recalled, struct error *err);

/*
 * The keys whose rows may have changed since that commit. Without one, a source is not asked for
 * a long past: `doubt` then says why they are not known, and is otherwise NULL.
 */
int recall_touched_keys(const struct load *load, struct staged *keys, const char **doubt,
                        struct error *err);

/* The inputs of the load's revised dates, each with GIVEN_ON. */
struct revised_rows {
    const char *before; /* as they were applied; NULL if that is no longer known */
    const char *now;
};

int recall_revised(const struct load *load, struct revised_rows *revised, struct error *err);
/* The rows `o` of `one` for which `other` has no row `n` of the same date and key that `meets`. */
const char *recall_unmatched_sql(struct arena *arena, const char *one, const char *other,
                                 const char *same_key, const char *meets);
/* The rows that an input which shows the present has lost by the load's exact `withdrawal`: those
 * columns of them. With `wholly`, only values of which no row is left. */
int recall_withdrawn(const struct load *load, const struct columns *columns, bool wholly,
                     const char **rows, struct error *err);
/* All that it gives now, without counting the rows. */
int recall_present(const struct load *load, const char **rows, struct error *err);
/* The columns that recalled inputs have. Lookups are left out, unless they decide between rows. */
struct columns recall_columns(const struct load *load);

#endif
