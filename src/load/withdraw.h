/*
 * withdraw.h - a `merge` or `append` that reads all of upstream's days at once gives up the rows
 * that a reloaded day no longer has, and keeps those of days that have expired.
 *
 * What cannot be known any more is never guessed in silence: a warning says what may be wrong.
 */
#ifndef GRANARY_LOAD_WITHDRAW_H
#define GRANARY_LOAD_WITHDRAW_H

#include "load/load.h"

/* Call it before the load, which then reads again whatever is left for those keys. */
int withdraw_rows(struct load *load, struct error *err);
/* An expired day that is loaded again must not beat the later days that are still expired. */
int withdraw_outdated_input(struct load *load, struct staged *staged, struct error *err);

#endif
