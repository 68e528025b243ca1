/*
 * redelivery.h - a `daily` table whose files may hold any day, and come and go.
 *
 * F1  A day that the files no longer have any row for stays as it is. Only --full drops it.
 * F2  A file that was cleared away costs no row, and nor does a part of a day that comes alone: a
 *     day that would lose one so stops the load.
 * F3  Rows without a day are replaced only along with days that a rewritten file corrects.
 */
#ifndef GRANARY_LOAD_REDELIVERY_H
#define GRANARY_LOAD_REDELIVERY_H

#include "load/load.h"

bool redelivery_applies(const struct table_spec *spec);
/* Takes out the stored rows that `fetched` stands for, and adds the days that stay to `filled`. */
int redelivery_make_room(struct load *load, struct error *err);
/* Those of `days` that were loaded from a file that is gone. */
struct day_ranges redelivery_cleared_days(const struct load *load, const struct day_ranges *days);
/* Whether rows without a day stay, when `days` are read and the files have rows for `offered`. */
int redelivery_keeps_undated(struct load *load, struct day_range days,
                             const struct day_ranges *offered, bool *keeps, struct error *err);

#endif
