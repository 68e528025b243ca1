/*
 * fold.h - a `merge` or `append` of each day's changes is what its dates give, taken in order.
 *
 * F1  That stays true when a date's input changes: what the date no longer gives is taken back.
 * F2  Rows that came from dates which can no longer be had stay as they are.
 * F3  So do rows that a source no longer gives for a date, and the run says so.
 */
#ifndef GRANARY_LOAD_FOLD_H
#define GRANARY_LOAD_FOLD_H

#include "load/load.h"

/* Whether the load's table is made so. A `history` counts, for its open versions. */
bool fold_applies(const struct load *load);
/* Call it once the revised dates have been applied again. */
int fold_revise(struct load *load, struct error *err);
/* The same for a table of a source or of files, which goes by the plan's `revision`. */
int fold_revise_delivered(struct load *load, struct error *err);
/* Gives some keys the rows that they had in earlier files of the table, or none. */
int fold_restore(struct load *load, const struct staged *keys, const struct data_files *past,
                 struct error *err);
/* Puts in the place of the load's input a complete one: what the dates up to its own give now. */
int fold_input(struct load *load, struct error *err);
/* Whether it is such an input. A row that it lacks does not belong even in an `append`. */
bool fold_made(const struct input *input);

#endif
