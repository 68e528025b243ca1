/*
 * fields.h - a table's values as the files of its form hold them.
 */
#ifndef GRANARY_COMPAT_FIELDS_H
#define GRANARY_COMPAT_FIELDS_H

#include "compat/form.h"

/* A SELECT list over the table's columns. For Hive's text it makes one value: the whole line. */
const char *fields_list(struct arena *arena, const struct form *form);
/* Whether the column's values get a mark if a spreadsheet would take them for formulas. */
bool fields_are_marked(const struct form *form, const struct column *column);

#endif
