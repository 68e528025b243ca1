#include "input/files/second_row.h"

#include <string.h>

#include "input/files/cells.h"

struct rows {
    ARRAY_OF(struct strings);
};

static const char *
cell_at(const struct strings *row, size_t at)
{
    return at < row->count ? row->items[at] : "";
}

/* A number, a date or a time. */
static bool
is_figure(const char *cell)
{
    return strpbrk(cell, "0123456789") && !cell[strspn(cell, "0123456789 +-.,:/'()%$T")];
}

static bool
is_word(const struct file_spec *file, const char *cell)
{
    static const char *const nothings[] = { "",     "-",    "?",   "n/a", "#n/a",
                                            "null", "none", "nan", "na",  "\\N" };

    for (size_t i = 0; i < COUNT_OF(nothings); i++)
        if (name_equal(cell, nothings[i]))
            return false;
    return !is_figure(cell) && !text_equal(cell, file->null_marker);
}

/* Whether the table has a field of this name, or its definition speaks of one. */
static bool
is_known(const struct job *job, const char *name)
{
    const struct table_spec *spec = job->spec;

    if (pairs_get(&spec->columns, name))
        return false;
    FOR_EACH (column, &spec->columns)
        if (column->value ? name_equal(column->value, name) : name_equal(column->name, name))
            return true;
    return columns_find(&job->state.head.columns, name) || pairs_get(&spec->types, name) ||
           name_equal(spec->partition.by, name) || name_equal(spec->cursor, name) ||
           strings_find(&spec->file.fields, name) >= 0 || strings_find(&spec->key, name) >= 0 ||
           strings_find(&spec->time, name) >= 0;
}

/* How many known names `row` has and `other` lacks. */
static size_t
count_known(const struct job *job, const struct strings *row, const struct strings *other)
{
    size_t count = 0;

    FOR_EACH (cell, row)
        count += **cell && is_known(job, *cell) && strings_find(other, *cell) < 0;
    return count;
}

/* A merged cell is saved as its text and then empty cells, or as its text repeated. A column that
 * has no name and comes first is an index. */
static bool
is_merged(const struct strings *first, size_t at)
{
    const char *cell = cell_at(first, at);

    return at && (!*cell || name_equal(cell, cell_at(first, at - 1)));
}

static bool
has_only_figures_below(const struct rows *rows, size_t at)
{
    size_t figures = 0;

    for (size_t row = 2; row < rows->count; row++) {
        const char *cell = cell_at(&rows->items[row], at);

        if (*cell && !is_figure(cell))
            return false;
        figures += *cell != '\0';
    }
    return figures > 0;
}

static bool
names_each_column(const struct strings *first, const struct strings *second)
{
    for (size_t at = 0; at < MAX_OF(first->count, second->count); at++) {
        const char *name = cell_at(second, at);

        if (*name ? strings_find(second, name) != (int)at : *cell_at(first, at) != '\0')
            return false;
    }
    return true;
}

static enum second_row
judge(const struct job *job, const struct rows *rows)
{
    const struct strings *first = &rows->items[0], *second = &rows->items[1];
    bool brings_names = count_known(job, second, first) > 0;
    bool fills_gap = false, heads_figures = false;

    for (size_t at = 0; at < second->count; at++) {
        if (is_figure(second->items[at]))
            return SECOND_ROW_IS_DATA;
        if (is_word(&job->spec->file, second->items[at])) {
            fills_gap |= is_merged(first, at);
            heads_figures |= has_only_figures_below(rows, at);
        }
    }
    if (brings_names && !count_known(job, first, second) && names_each_column(first, second))
        return SECOND_ROW_IS_HEADER; /* H1 */
    if (!brings_names && count_known(job, first, &(struct strings){ 0 }))
        return SECOND_ROW_HAS_NO_FIGURE;
    if (fills_gap && (heads_figures || brings_names)) /* H2 */
        return SECOND_ROW_ENDS_HEADER;
    return heads_figures ? SECOND_ROW_MAY_BE_HEADER : SECOND_ROW_HAS_NO_FIGURE;
}

enum second_row
second_row_judge(struct job *job, const struct strings *lines, const char *delimiter)
{
    struct arena *scratch = arena_new();
    char quote = *job->spec->file.quote;
    struct rows rows = { 0 };
    enum second_row verdict;

    FOR_EACH (line, lines) {
        if (cells_count(*line, delimiter, quote).ends_quoted)
            break;
        ARRAY_PUSH(scratch, &rows, cells_split(scratch, *line, delimiter, quote));
    }
    verdict = rows.count > 1 ? judge(job, &rows) : SECOND_ROW_IS_DATA;
    arena_free(scratch);
    return verdict;
}
