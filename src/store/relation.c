#include "store/relation.h"

#include "base/quote.h"

enum {
    COLUMN_CHUNK_KB = 400,
    SMALLEST_ROW_GROUP_KB = 6000,
    LARGEST_ROW_GROUP_KB = 20000
};

/*
 * Writing a row group takes three times its size, and reading it about once. So it is only as large
 * as it must be for each column's share of it to outweigh that column's metadata.
 */
const char *
relation_parquet_options(struct arena *arena, size_t width)
{
    return arena_printf(
        arena, "FORMAT parquet, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE_BYTES '%zuKB'",
        MIN_OF(MAX_OF(width * COLUMN_CHUNK_KB, SMALLEST_ROW_GROUP_KB), LARGEST_ROW_GROUP_KB));
}

const char *
relation_file_name(struct arena *arena, day_t partition_day, const char *stem)
{
    return arena_printf(arena, "%s_%s.parquet",
                        partition_day == DAY_NONE ? "part" : day_format(arena, partition_day),
                        stem);
}

const char *
relation_empty_sql(struct arena *arena, const struct columns *columns)
{
    struct text list = { .arena = arena };

    FOR_EACH (column, columns)
        text_add_item(&list, ", ", "NULL::%s AS %s", column->type, quote_name(arena, column->name));
    return arena_printf(arena, "(SELECT %s WHERE false)", list.length ? text_get(&list) : "NULL");
}

/* Files' columns are renamed by position, so that none can hide DuckDB's own file columns. */
static const char *
select_list(struct arena *arena, const struct head *head, const struct columns *stored)
{
    struct text list = { .arena = arena };

    FOR_EACH (column, &head->columns) {
        const struct column *found = columns_find(stored, column->name);
        const char *value = found ? arena_printf(arena, "c%td", found - stored->items) : "NULL";
        bool cast = !found || !text_equal(found->type, column->type);

        text_add_item(&list, ", ", "%s%s%s AS %s", value, cast ? "::" : "",
                      cast ? column->type : "", quote_name(arena, column->name));
    }
    return text_get(&list);
}

/* One SELECT over the files from `first` to `end`, which share a schema. */
static void
add_select(struct text *out, const struct head *head, const struct data_files *files, size_t first,
           size_t end, enum relation_extras extras)
{
    static const char day[] = "try_cast(left(parse_filename(filename), 10) AS DATE)";
    struct arena *arena = out->arena;
    const struct columns *stored = files->items[first].columns;
    size_t levels = extras & WITH_PARTITION ? head->partition.names.count : 0;

    text_add_item(out, " UNION ALL ", "SELECT %s", select_list(arena, head, stored));
    for (size_t level = 0; level < levels; level++)
        text_addf(out, ", %s AS %s", partition_value_sql(arena, head->partition.grain, level, day),
                  quote_name(arena, head->partition.names.items[level]));
    if (extras & WITH_FILE)
        text_addf(out, ", file_index::INTEGER + %zu AS " FILE_COLUMN, first);
    text_add(out, " FROM read_parquet([");
    for (size_t i = first; i < end; i++)
        text_addf(out, "%s%s", i > first ? ", " : "", quote_path(arena, files->items[i].path));
    text_addf(out, "], hive_partitioning = false%s) f(",
              levels && !columns_find(stored, "filename") ? ", filename = true" : "");
    for (size_t i = 0; i < stored->count; i++)
        text_addf(out, "%sc%zu", i ? ", " : "", i);
    text_add(out, ")");
}

static bool
same_schema(const struct columns *a, const struct columns *b)
{
    if (a == b)
        return true;
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!text_equal(a->items[i].name, b->items[i].name) ||
            !text_equal(a->items[i].type, b->items[i].type))
            return false;
    return a->count == b->count;
}

const char *
relation_sql(struct arena *arena, const struct head *head, const struct data_files *files,
             enum relation_extras extras)
{
    struct text out = { .arena = arena };
    struct columns columns;

    for (size_t first = 0, end; first < files->count; first = end) {
        for (end = first + 1; end < files->count &&
                              same_schema(files->items[end].columns, files->items[first].columns);)
            end++;
        add_select(&out, head, files, first, end, extras);
    }
    if (files->count)
        return arena_printf(arena, "(%s)", text_get(&out));
    columns = columns_copy(arena, &head->columns);
    for (size_t level = 0; (extras & WITH_PARTITION) && level < head->partition.names.count;
         level++)
        ARRAY_PUSH(arena, &columns, partition_column(&head->partition, level));
    if (extras & WITH_FILE)
        ARRAY_PUSH(arena, &columns, (struct column){ .name = FILE_COLUMN, .type = "INTEGER" });
    return relation_empty_sql(arena, &columns);
}
