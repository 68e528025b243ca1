/*
 * cells.h - the outline of a line near a file's top. DuckDB does the real parsing.
 */
#ifndef GRANARY_INPUT_FILES_CELLS_H
#define GRANARY_INPUT_FILES_CELLS_H

#include "base/text.h"

struct cells {
    size_t count, filled, padded;
    bool starts_filled, ends_quoted;
};

struct cells cells_count(const char *line, const char *delimiter, char quote);
/* What each holds, without quotes or the spaces around it. */
struct strings cells_split(struct arena *arena, const char *line, const char *delimiter,
                           char quote);

#endif
