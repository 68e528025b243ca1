#include "input/files/sheet.h"

#include <stdlib.h>
#include <string.h>

#include "base/workers.h"
#include "input/files/header.h"
#include "input/files/json.h"
#include "input/files/json_array.h"
#include "input/files/totals.h"
#include "input/files/unpack.h"

enum {
    SAMPLE_BYTES = 1 << 15
};

int
lines_open(const struct sheet *sheet, struct lines *lines, struct error *err)
{
    *lines = (struct lines){ .sheet = sheet, .stream = fopen(sheet->path, "re") };
    return lines->stream ? 0 : error_errno(err, "cannot read %s", sheet->file->name);
}

bool
lines_next(struct lines *lines)
{
    ssize_t length =
        getdelim(&lines->buffer, &lines->capacity, lines->sheet->line_end, lines->stream);
    char *text = lines->buffer;

    if (length <= 0)
        return false;
    length -= text[length - 1] == lines->sheet->line_end;
    lines->has_crlf = length && text[length - 1] == '\r';
    length -= lines->has_crlf;
    text[length] = '\0';
    lines->text = text + (!lines->number && text_starts_with(text, BYTE_ORDER_MARK)
                              ? sizeof BYTE_ORDER_MARK - 1
                              : 0);
    lines->length = (size_t)(text + length - lines->text);
    lines->number++;
    return true;
}

int
lines_close(struct lines *lines, int rc, struct error *err)
{
    if (rc == 0 && ferror(lines->stream))
        rc = error_errno(err, "cannot read %s", lines->sheet->file->name);
    fclose(lines->stream);
    free(lines->buffer);
    return rc;
}

bool
line_is_blank(const char *text)
{
    return !text[strspn(text, " \t\x1a")];
}

/* What the first bytes tell: how lines end, and whether it is text at all. */
static int
sample(struct job *job, struct sheet *sheet, struct error *err)
{
    char start[SAMPLE_BYTES + 1];
    struct lines lines;
    const char *newline, *carriage;
    size_t length, lead;

    if (lines_open(sheet, &lines, err) < 0)
        return -1;
    length = fread(start, 1, SAMPLE_BYTES, lines.stream);
    start[length] = '\0';
    if (lines_close(&lines, 0, err) < 0)
        return -1;
    if (text_starts_with(start, "PK\3\4") || text_starts_with(start, "\xd0\xcf\x11\xe0")) {
        error_fail(err, "%s is a workbook or an archive, not text", sheet->file->name);
        return error_hint(err, "save it as CSV, or unpack it");
    }
    if (text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff")) {
        error_fail(err, "%s is not UTF-8 text", sheet->file->name);
        return error_hint(err, "declare its `encoding`, such as UTF-16");
    }
    newline = memchr(start, '\n', length);
    carriage = memchr(start, '\r', length);
    sheet->line_end = !newline && carriage ? '\r' : '\n';
    /* DuckDB expects every line to end as the first one seems to. */
    sheet->is_irregular = job->spec->file.skip ||
                          (carriage && carriage + 1 != newline && (!newline || carriage < newline));
    lead = text_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    sheet->is_blank = length < SAMPLE_BYTES && lead + strspn(start + lead, " \r\n") == length;
    return 0;
}

struct opening {
    struct job *job;
    struct {
        ARRAY_OF(struct sheet *);
    } closed;
    const char *work_folder;
    atomic_size_t taken;
};

/* The part that needs no connection, and so can go on for several files at once. */
static int
prepare(void *context, size_t worker, struct error *err)
{
    struct opening *opening = context;
    struct job *job = opening->job;
    enum file_format format = job->spec->file.format;
    size_t at;

    (void)worker;
    while ((at = atomic_fetch_add(&opening->taken, 1)) < opening->closed.count) {
        struct sheet *sheet = opening->closed.items[at];

        if (job_check(job, err) < 0 ||
            unpack_file(job, opening->work_folder, sheet->file, &sheet->path, err) < 0 ||
            (format == FILES_JSONL &&
             json_array_unwrap(job, opening->work_folder, sheet, err) < 0) ||
            (format != FILES_PARQUET && sample(job, sheet, err) < 0) ||
            ((format == FILES_CSV || format == FILES_TSV) && totals_look_over(sheet, err) < 0) ||
            (format == FILES_JSONL && json_look_over(sheet, err) < 0))
            return -1;
    }
    return 0;
}

static int
find_fields(struct job *job, struct sheet *sheet, const struct sheet *previous, struct error *err)
{
    const struct file_spec *file = &job->spec->file;

    sheet->lead_lines = file->skip;
    if (file->format == FILES_PARQUET)
        return duck_describe(job->conn, job->arena,
                             arena_printf(job->arena,
                                          "FROM read_parquet(%s, hive_partitioning = false)",
                                          quote_path(job->arena, sheet->path)),
                             &sheet->fields, err) < 0
                   ? error_add_context(err, "%s is not Parquet, or is cut short", sheet->file->name)
                   : 0;
    if (sheet->is_blank)
        return 0;
    if (file->header == SWITCH_ON)
        return header_read(job, sheet, previous, err);
    if (!file->fields.count)
        return json_find_keys(job, sheet, err);
    FOR_EACH (name, &file->fields)
        ARRAY_PUSH(job->arena, &sheet->fields, (struct column){ .name = *name, .type = "VARCHAR" });
    sheet->delimiter = file->format == FILES_LINES || file->format == FILES_JSONL ? NULL
                       : file->delimiter                                          ? file->delimiter
                       : file->format == FILES_TSV                                ? "\t"
                                                                                  : ",";
    sheet->is_irregular |= sheet->delimiter && strlen(sheet->delimiter) > 1 && !*file->quote;
    return file->format == FILES_JSONL ? json_match_case(job, sheet, err) : 0;
}

int
sheets_open(struct job *job, struct sheets *sheets, struct error *err)
{
    struct opening opening = { .job = job };
    const struct sheet *previous = NULL;
    struct duck_conn *conn;

    FOR_EACH (sheet, sheets)
        if (!sheet->path)
            ARRAY_PUSH(job->arena, &opening.closed, sheet);
    if (job_conn(job, &conn, err) < 0 || job_work_folder(job, &opening.work_folder, err) < 0 ||
        workers_run(MAX_OF(MIN_OF(job->workers, opening.closed.count), 1), prepare, &opening,
                    &job->failed, err) < 0)
        return -1;
    FOR_EACH (sheet, &opening.closed) {
        if (find_fields(job, *sheet, previous, err) < 0)
            return -1;
        previous = *sheet;
    }
    return 0;
}
