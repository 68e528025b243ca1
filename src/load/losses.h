/*
 * losses.h - tell a day that its files correct from one of which they now hold only a part.
 */
#ifndef GRANARY_LOAD_LOSSES_H
#define GRANARY_LOAD_LOSSES_H

#include "load/compare.h"
#include "load/load.h"

/* What the files hold, and the days on which that is to replace the table's rows. */
struct offer {
    struct compared_rows rows;
    struct day_ranges days;
};

/* Stops, unless forced, an offer that may be only a part of one of the load's days. */
int losses_guard(struct load *load, const struct offer *offer, struct error *err);

#endif
