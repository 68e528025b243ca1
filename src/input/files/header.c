#include "input/files/header.h"

#include <inttypes.h>
#include <string.h>

#include "base/fs.h"
#include "input/files/cells.h"
#include "input/files/reader.h"
#include "input/files/second_row.h"

enum {
    SAMPLE_LINES = 24,
    MOST_TITLE_LINES = 12
};

/* Spreadsheets write CSV with semicolons wherever the decimal mark is a comma. */
static const char *
delimiter_of(const struct file_spec *file, const struct sheet *sheet, const char *line)
{
    static const char *const others[] = { "\t", ";", ",", "|" };
    const char *best = file->format == FILES_TSV ? "\t" : ",";

    if (sheet->delimiter)
        return sheet->delimiter;
    if (file->format == FILES_TSV && strchr(line, '\t'))
        return best;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (cells_count(line, others[i], *file->quote).count >
            cells_count(line, best, *file->quote).count)
            best = others[i];
    return best;
}

/*
 * A title has one cell. Since a table may have one column too, it must also be set off: padded to
 * the table's width, marked with #, or followed by a blank line.
 */
static size_t
skip_titles(const struct file_spec *file, const struct sheet *sheet, const struct strings *lines,
            size_t first)
{
    bool is_set_off = false;

    for (size_t at = first; at + 1 < lines->count && at <= first + MOST_TITLE_LINES; at++) {
        const char *line = lines->items[at];
        const char *delimiter = delimiter_of(file, sheet, line);
        struct cells cells = cells_count(line, delimiter, *file->quote);

        if (cells.ends_quoted && at == first)
            break;
        if (text_starts_with(line, "# ") &&
            cells.count != cells_count(lines->items[at + 1], delimiter, *file->quote).count) {
            is_set_off = true;
        } else if (cells.filled > 1) {
            struct cells next = cells_count(lines->items[at + 1], delimiter, *file->quote);

            return is_set_off && (next.count == cells.count || next.ends_quoted) ? at : first;
        } else if (cells.filled && !cells.starts_filled) {
            break;
        } else {
            is_set_off |= !cells.filled || cells.count > 2;
        }
    }
    return first;
}

static int
read_sample(struct job *job, const struct sheet *sheet, struct strings *sample, struct error *err)
{
    struct lines lines;

    if (lines_open(sheet, &lines, err) < 0)
        return -1;
    while (sample->count < SAMPLE_LINES && lines_next(&lines))
        if (lines.number > sheet->lead_lines)
            ARRAY_PUSH(job->arena, sample, arena_strdup(job->arena, lines.text));
    return lines_close(&lines, 0, err);
}

/* Moves `at` on from a row of group names to the header below it. */
static int
look_below(struct job *job, struct sheet *sheet, const struct strings *lines, size_t *at,
           struct error *err)
{
    struct strings rest = { lines->items + *at, lines->count - *at, 0 };
    int64_t line = sheet->lead_lines + (int64_t)*at + 1;

    switch (second_row_judge(job, &rest, delimiter_of(&job->spec->file, sheet, rest.items[0]))) {
    case SECOND_ROW_IS_HEADER:
        ++*at;
        return 0;
    case SECOND_ROW_ENDS_HEADER:
        error_fail(err, "%s:%" PRId64 ": the header seems to have two rows", sheet->file->name,
                   line);
        return error_hint(err,
                          "if the second names every column, set `skip: %" PRId64
                          "`; or name them yourself, "
                          "with `header: false`, `skip: %" PRId64 "` and `fields`",
                          line, line + 1);
    case SECOND_ROW_MAY_BE_HEADER:
        job_log(job, LOG_WARNING,
                "%s:%" PRId64 ": words stand above figures, and are loaded as a row; "
                "if the header has two rows, use `skip`",
                sheet->file->name, line + 1);
        sheet->may_have_second_row = true;
        return 0;
    case SECOND_ROW_HAS_NO_FIGURE:
        sheet->may_have_second_row = true;
        return 0;
    default:
        return 0;
    }
}

static int
find_header(struct job *job, struct sheet *sheet, struct error *err)
{
    const struct file_spec *file = &job->spec->file;
    struct strings lines = { 0 };
    size_t first = 0;
    size_t at;

    if (read_sample(job, sheet, &lines, err) < 0)
        return -1;
    sheet->delimiter = file->delimiter;
    if (lines.count && text_starts_with(lines.items[0], "sep=") && strlen(lines.items[0]) == 5)
        sheet->delimiter = lines.items[first++] + 4; /* Excel's own note */
    while (first < lines.count && line_is_blank(lines.items[first]))
        first++;
    sheet->is_blank = first == lines.count;
    if (sheet->is_blank && lines.count == SAMPLE_LINES)
        return error_fail(err, "%s starts with over %d blank lines; `skip` them", sheet->file->name,
                          SAMPLE_LINES - 1);
    if (sheet->is_blank)
        return 0;
    at = skip_titles(file, sheet, &lines, first);
    if (look_below(job, sheet, &lines, &at, err) < 0)
        return -1;
    if (at > first)
        job_log(job, LOG_INFO, "%s: taking line %" PRId64 " as the header, below a title",
                sheet->file->name, sheet->lead_lines + (int64_t)at + 1);
    sheet->header = lines.items[at];
    sheet->delimiter = delimiter_of(file, sheet, sheet->header);
    while (cells_count(sheet->header, sheet->delimiter, *file->quote).ends_quoted &&
           at + 1 < lines.count)
        sheet->header = arena_printf(job->arena, "%s %s", sheet->header, lines.items[++at]);
    sheet->lead_lines += (int64_t)at + 1;
    sheet->is_irregular |= at > 0;
    return 0;
}

static int
header_fail(const struct sheet *sheet, struct error *err)
{
    return error_add_context(err, "%s:%" PRId64, sheet->file->name, sheet->lead_lines);
}

static int
parse_names(struct job *job, struct sheet *sheet, size_t width, struct error *err)
{
    struct arena *arena = job->arena;
    const char *folder;
    const char *path;
    struct grid names;

    if (job_work_folder(job, &folder, err) < 0)
        return -1;
    path = path_join(arena, folder, job_file_stem(job));
    if (fs_write(path, arena_printf(arena, "%s\n", sheet->header), 0600, err) < 0)
        return -1;
    if (job_select(job, &names, err, "FROM read_csv(%s, %s)", quote_path(arena, path),
                   reader_csv_options(arena, sheet->delimiter, job->spec->file.quote, width)) < 0 ||
        grid_rows(&names) != 1) {
        error_fail(err, "the header has a stray quote");
        return header_fail(sheet, err);
    }
    for (size_t i = 0; i < width; i++) {
        const char *cell = grid_cell(&names, 0, i);
        const char *name = text_trim(arena, cell ? cell : "");

        if (*name && columns_find(&sheet->fields, name)) {
            error_fail(err, "the header has \"%s\" twice", name);
            error_hint(err,
                       "name the columns yourself, with `header: false`, `skip: 1` and `fields`");
            return header_fail(sheet, err);
        }
        ARRAY_PUSH(arena, &sheet->fields, (struct column){ .name = name, .type = "VARCHAR" });
    }
    /* Unnamed columns at the end are a spreadsheet's padding; one before them, an index. */
    for (size_t i = width, named = 0; i-- > 0;) {
        struct column *field = &sheet->fields.items[i];

        named += *field->name != '\0';
        if (named && !*field->name)
            field->name = arena_printf(arena, "column%zu", i + 1);
    }
    return 0;
}

int
header_read(struct job *job, struct sheet *sheet, const struct sheet *previous, struct error *err)
{
    struct cells cells;
    struct column *found;

    if (find_header(job, sheet, err) < 0)
        return -1;
    if (sheet->is_blank)
        return 0;
    if (!text_is_utf8(sheet->header, strlen(sheet->header))) {
        error_fail(err, "the header is not UTF-8 text");
        error_hint(err, ENCODING_HINT);
        return header_fail(sheet, err);
    }
    cells = cells_count(sheet->header, sheet->delimiter, *job->spec->file.quote);
    sheet->is_padded = cells.count > 1 && cells.padded == cells.count - 1;
    if (!cells.filled) {
        error_fail(err, "the header has no names");
        return header_fail(sheet, err);
    }
    if (previous && text_equal(previous->header, sheet->header) &&
        text_equal(previous->delimiter, sheet->delimiter))
        sheet->fields = previous->fields;
    else if (parse_names(job, sheet, cells.count, err) < 0)
        return -1;
    FOR_EACH (name, &job->spec->file.fields)
        if (columns_require(&sheet->fields, "the header", *name, &found, err) < 0) {
            err->kind = ERROR_FAILED;
            return header_fail(sheet, err);
        }
    return 0;
}
