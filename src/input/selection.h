/*
 * selection.h - `columns`, `exclude` and `where` for the inputs that DuckDB itself reads.
 */
#ifndef GRANARY_INPUT_SELECTION_H
#define GRANARY_INPUT_SELECTION_H

#include "input/input.h"

struct selection {
    const char *list;
    const char *where; /* or NULL */
};

/* Over a relation whose columns are `available`. Also fills the input's raw columns. `*` stands for
 * the first `starred` of those available. */
int selection_plan(struct job *job, struct input *input, const char *relation,
                   const struct columns *available, size_t starred, struct selection *selection,
                   struct error *err);
const char *selection_sql(struct arena *arena, const struct selection *selection,
                          const char *relation);

#endif
