/*
 * kept.h - the rows that a `daily` table keeps on purpose though its files have lost them
 * (redelivery.h). They are no difference, and a repair leaves them.
 */
#ifndef GRANARY_LOAD_KEPT_H
#define GRANARY_LOAD_KEPT_H

#include "load/losses.h"

struct kept_rows {
    struct compared_rows rows;
    int64_t count;
    struct offer offer; /* without the days that stay as they are */
};

/* Moves them out of `rows`, the table's side of a comparison of `days` within `all`. Other kinds
 * of table have none. */
int kept_set_apart(struct load *load, const struct slice *all, struct day_range days,
                   struct compared_rows *rows, struct kept_rows *kept, struct error *err);

#endif
