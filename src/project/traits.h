/*
 * traits.h - how a table relates to business dates. The planner and the inputs both go by these.
 */
#ifndef GRANARY_PROJECT_TRAITS_H
#define GRANARY_PROJECT_TRAITS_H

#include "project/table_spec.h"

/* Its rows are kept by business date: a snapshot or daily table. */
bool table_has_shares(const struct table_spec *spec);
/* It is made of other warehouse tables. */
bool table_is_derived(const struct table_spec *spec);
/* It is a daily table with several `time` columns: each share is that day's changes. */
bool table_is_change_log(const struct table_spec *spec);
/* Any range of its days can be loaded in one step, by its day column. */
bool table_is_ranged(const struct table_spec *spec);
/* It takes D's share of the table that it is `from`. */
bool table_reads_share(const struct table_spec *spec);
/* It takes rows of the table that it is `from`, and computes no column. */
bool table_copies_rows(const struct table_spec *spec);
/* Its input is another for each business date, and a past one can be had again. */
bool table_is_dated(const struct table_spec *spec);
/* Each date changes the rows that earlier ones left, so an earlier date takes all later ones again.
 */
bool table_is_replayed(const struct table_spec *spec);
/* Its SQL sees other tables as they stood on the business date, unless it asks for later days. */
bool table_looks_back(const struct table_spec *spec);

/* Past days of it can be loaded again: date by date, or by range of its day column. */
bool table_can_backfill(const struct table_spec *spec);

#endif
