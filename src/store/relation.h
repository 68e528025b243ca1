/*
 * relation.h - data files as a DuckDB relation.
 */
#ifndef GRANARY_STORE_RELATION_H
#define GRANARY_STORE_RELATION_H

#include "store/state.h"

#define FILE_COLUMN "_granary_file"

enum relation_extras {
    WITH_NOTHING = 0,
    WITH_PARTITION = 1, /* dt, or year and month; a filter on them opens only those files */
    WITH_FILE = 2,      /* FILE_COLUMN: the position of the row's file in the list */
};

/* A parenthesised SELECT of the head's columns. Those that an older file lacks are NULL. */
const char *relation_sql(struct arena *arena, const struct head *head,
                         const struct data_files *files, enum relation_extras extras);
/* A data file's name, from which WITH_PARTITION reads its partition. `stem` makes it unique. */
const char *relation_file_name(struct arena *arena, day_t partition_day, const char *stem);
/* Options for a COPY that writes such a file of so many columns, apart from its compression. */
const char *relation_parquet_options(struct arena *arena, size_t width);
/* A parenthesised SELECT of no rows. */
const char *relation_empty_sql(struct arena *arena, const struct columns *columns);

#endif
