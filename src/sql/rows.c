#include "sql/rows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/display.h"
#include "base/fs.h"
#include "base/quote.h"
#include "sql/feed.h"

/* Stands for the type of a grid's column whose text spells numbers. */
#define SPELT_NUMBER "spelt number"

static bool
is_exact_number(const char *type)
{
    return type_parse(type).kind == TYPE_DECIMAL ||
           (text_ends_with(type, "INT") || text_ends_with(type, "INTEGER"));
}

/* Calls `take` for each cell of a SELECT whose columns are all text. */
typedef int cell_fn(void *context, const char *bytes, size_t length, struct error *err);

static int
each_cell(struct duck_conn *conn, const char *sql, cell_fn *take, void *context, struct error *err)
{
    struct feed *feed;
    struct chunk *chunk;
    int rc;

    if (feed_from_select(conn, sql, &feed, err) < 0)
        return -1;
    chunk = chunk_new(feed->shape);
    while ((rc = feed->fill(feed, chunk, err)) == 0 && chunk_rows(chunk)) {
        size_t width = shape_width(feed->shape);

        for (size_t cell = 0; rc == 0 && cell < chunk_rows(chunk) * width; cell++) {
            struct vector vector = chunk_vector(chunk, cell % width);
            size_t length = 0;
            const char *bytes = vector_is_null(&vector, cell / width)
                                    ? NULL
                                    : vector_get_string(&vector, cell / width, &length);

            rc = take(context, bytes, length, err);
        }
        if (rc < 0)
            break;
        chunk_reset(chunk);
    }
    chunk_free(chunk);
    feed_close(feed);
    return rc;
}

static int
add_cell(void *context, const char *bytes, size_t length, struct error *err)
{
    struct grid *grid = context;

    (void)err;
    ARRAY_PUSH(grid->arena, &grid->cells, bytes ? arena_strndup(grid->arena, bytes, length) : NULL);
    return 0;
}

int
rows_fetch(struct duck_conn *conn, struct arena *arena, const char *sql, int64_t limit,
           struct grid *rows, struct error *err)
{
    const char *inner = quote_subquery(arena, sql);
    struct text list = { .arena = arena };
    struct columns columns;

    if (duck_describe(conn, arena, inner, &columns, err) < 0)
        return -1;
    *rows = grid_new(arena, "");
    FOR_EACH (column, &columns) {
        grid_add_column(rows, column->name,
                        type_is_number(column->type) || is_exact_number(column->type) ? GRID_NUMBER
                                                                                      : GRID_TEXT);
        /* A C string cannot hold a NUL, so it is shown as its picture. */
        text_add_item(&list, ", ", "replace(#%zu::VARCHAR, chr(0), '␀')", rows->columns.count);
    }
    return each_cell(
        conn,
        arena_printf(arena, "SELECT %s FROM %s LIMIT %" PRId64, text_get(&list), inner, limit),
        add_cell, rows, err);
}

/* A terminal gets its control characters spelt out, so `text` must hold whole characters. */
static int
write_out(int fd, const char *text, size_t length, struct error *err)
{
    struct arena *arena = arena_new();
    struct text shown = { .arena = arena };
    bool is_terminal = isatty(fd);
    int rc;

    for (size_t at = 0; is_terminal && at < length; at += strlen(text + at) + 1)
        text_addf(&shown, "%s%s", at ? "\\x00" : "", display_fields(arena, text + at));
    rc = fs_write_all(fd, is_terminal ? text_get(&shown) : text,
                      is_terminal ? shown.length : length) < 0
             ? error_errno(err, "cannot write the result")
             : 0;
    arena_free(arena);
    return rc;
}

struct json_output {
    int fd;
    bool started;
    struct text pending;
};

static int
flush_json(struct json_output *out, struct error *err)
{
    size_t length = out->pending.length;

    out->pending.length = 0;
    return write_out(out->fd, text_get(&out->pending), length, err);
}

static int
add_json_object(void *context, const char *bytes, size_t length, struct error *err)
{
    struct json_output *out = context;

    text_add(&out->pending, out->started ? ",\n" : "[\n");
    text_add_bytes(&out->pending, bytes, length);
    out->started = true;
    return out->pending.length > 65536 ? flush_json(out, err) : 0;
}

/* DuckDB encodes each value. Decimals go as their digits, since it would make doubles of them. */
static const char *
json_value(struct arena *arena, const char *type, size_t position)
{
    enum type_kind kind = type_parse(type).kind;

    if (text_equal(type, SPELT_NUMBER))
        return arena_printf(
            arena,
            "if(regexp_matches(#%zu::VARCHAR, '^-?\\d'), #%zu::VARCHAR, to_json(#%zu)::VARCHAR)",
            position, position, position);
    if (is_exact_number(type))
        return arena_printf(arena, "regexp_replace(#%zu::VARCHAR, '^(-?)\\.', '\\10.')", position);
    if (kind == TYPE_FLOAT || kind == TYPE_DOUBLE)
        return arena_printf(arena,
                            "if(isfinite(#%zu), #%zu::VARCHAR, to_json(#%zu::VARCHAR)::VARCHAR)",
                            position, position, position);
    return arena_printf(arena, "to_json(#%zu)::VARCHAR", position);
}

static int
write_json(struct duck_conn *conn, struct arena *arena, const char *inner,
           const struct columns *columns, int fd, struct error *err)
{
    struct json_output out = { .fd = fd, .pending = { .arena = arena } };
    struct text members = { .arena = arena };

    for (size_t i = 0; i < columns->count; i++)
        text_add_item(&members, ", ',', ", "to_json(%s)::VARCHAR, ':', coalesce(%s, 'null')",
                      quote_string(arena, columns->items[i].name),
                      json_value(arena, columns->items[i].type, i + 1));
    if (each_cell(
            conn,
            arena_printf(arena, "SELECT concat('{', %s, '}') FROM %s", text_get(&members), inner),
            add_json_object, &out, err) < 0)
        return -1;
    text_add(&out.pending, out.started ? "\n]\n" : "[]\n");
    return flush_json(&out, err);
}

/* Copies in runs of whole lines, and closes `from`. */
static int
copy_out(int from, int fd, struct error *err)
{
    FILE *stream = fdopen(from, "r");
    struct arena *arena = arena_new();
    char *line = NULL;
    size_t capacity = 0;
    struct text lines = { .arena = arena };
    ssize_t length = 0;
    int rc = 0;

    while (rc == 0 && stream && length >= 0) {
        for (lines.length = 0;
             lines.length < 65536 && (length = getline(&line, &capacity, stream)) >= 0;)
            text_add_bytes(&lines, line, (size_t)length);
        rc = write_out(fd, text_get(&lines), lines.length, err);
    }
    if (rc == 0 && (!stream || ferror(stream)))
        rc = error_errno(err, "cannot read the result back");
    if (stream)
        fclose(stream);
    else
        close(from);
    free(line);
    arena_free(arena);
    return rc;
}

/* CSV is what spreadsheets open: see quote_sheet_value. */
static const char *
as_text(struct arena *arena, const char *inner, const struct columns *columns,
        enum row_format format)
{
    struct text list = { .arena = arena };

    for (size_t i = 0; i < columns->count; i++) {
        const char *type = columns->items[i].type;
        const char *value = arena_printf(arena, "#%zu::VARCHAR", i + 1);

        text_add_item(&list, ", ", "%s AS c%zu",
                      format != ROWS_CSV || type_is_number(type) || type_is_temporal(type)
                          ? value
                          : quote_sheet_value(arena, value),
                      i);
    }
    return arena_printf(arena, "SELECT %s FROM %s", text_get(&list), inner);
}

/*
 * The rows are streamed to a second connection. A COPY that keeps the order of several threads
 * would hold what they are ahead by, up to much of the memory.
 */
static int
copy_in_order(struct duck_conn *conn, struct arena *arena, const char *inner,
              const struct columns *columns, enum row_format format, int fd, struct error *err)
{
    struct text list = { .arena = arena };
    struct duck_conn *writer = NULL;
    struct feed *feed;
    int rc;

    FOR_EACH (column, columns)
        text_add_item(&list, ", ", "c%td AS %s", column - columns->items,
                      (format == ROWS_CSV ? quote_sheet_name : quote_name)(arena, column->name));
    if (feed_from_select(conn, as_text(arena, inner, columns, format), &feed, err) < 0)
        return -1;
    rc = duck_connect_beside(conn, &writer, err);
    if (rc == 0)
        rc = duck_exec(writer,
                       arena_printf(arena,
                                    "COPY (SELECT %s FROM %s) TO '/proc/self/fd/%d' "
                                    "(FORMAT csv, HEADER, DELIMITER '%s', USE_TMP_FILE false)",
                                    text_get(&list), feed_relation(writer, arena, feed), fd,
                                    format == ROWS_CSV ? "," : "\t"),
                       err);
    duck_disconnect(writer);
    feed_close(feed);
    return rc;
}

/* DuckDB writes only to paths, and would truncate a file that `fd` appends to. */
static int
write_delimited(struct duck_conn *conn, struct arena *arena, const char *inner,
                const struct columns *columns, enum row_format format, int fd, struct error *err)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char *path = arena_printf(arena, "%s/granary-XXXXXX", folder);
    int scratch = mkostemp(path, O_CLOEXEC);
    int rc;

    if (scratch < 0)
        return error_errno(err, "cannot make a file in %s", folder);
    unlink(path);
    rc = copy_in_order(conn, arena, inner, columns, format, scratch, err);
    if (rc == 0)
        return copy_out(scratch, fd, err);
    close(scratch);
    return rc;
}

int
rows_write(struct duck_conn *conn, const char *sql, enum row_format format, int fd,
           struct error *err)
{
    struct arena *arena = arena_new();
    const char *inner = quote_subquery(arena, sql);
    struct columns columns;
    int rc = duck_describe(conn, arena, arena_printf(arena, "FROM %s", inner), &columns, err);

    if (rc == 0)
        rc = format == ROWS_JSON ? write_json(conn, arena, inner, &columns, fd, err)
                                 : write_delimited(conn, arena, inner, &columns, format, fd, err);
    arena_free(arena);
    return rc;
}

struct grid_feed {
    struct feed feed;
    const struct grid *grid;
    size_t next_row;
};

static int
grid_fill(struct feed *feed, struct chunk *chunk, struct error *err)
{
    struct grid_feed *source = (struct grid_feed *)feed;
    size_t rows = MIN_OF(grid_rows(source->grid) - source->next_row, CHUNK_ROWS);

    (void)err;
    for (size_t column = 0; column < source->grid->columns.count; column++) {
        struct vector vector = chunk_vector(chunk, column);

        for (size_t row = 0; row < rows; row++) {
            const char *cell = text_as_utf8(
                source->grid->arena, grid_cell(source->grid, source->next_row + row, column));

            if (cell)
                vector_set_string(&vector, row, cell, strlen(cell));
            else
                vector_set_null(&vector, row);
        }
    }
    chunk_set_rows(chunk, rows);
    source->next_row += rows;
    return 0;
}

/* Makes the grid the connection's feed. The caller frees the shape. */
static const char *
select_grid(struct duck_conn *conn, struct arena *arena, struct grid_feed *source,
            struct shape **shape)
{
    struct text list = { .arena = arena };
    struct columns columns = { 0 };

    FOR_EACH (column, &source->grid->columns) {
        ARRAY_PUSH(arena, &columns,
                   (struct column){ .name = arena_printf(arena, "c%zu", columns.count),
                                    .type = "VARCHAR" });
        text_add_item(&list, ", ", "#%zu%s AS %s", columns.count,
                      column->kind == GRID_COUNT || column->kind == GRID_BYTES ? "::BIGINT" : "",
                      quote_name(arena, column->name));
    }
    source->feed = (struct feed){ .shape = *shape = shape_new(&columns), .fill = grid_fill };
    return arena_printf(arena, "(SELECT %s FROM %s)", text_get(&list),
                        feed_relation(conn, arena, &source->feed));
}

/* With a `table`, the grid is stored there; else it is written. Its numbers keep their digits. */
static int
use_grid(struct duck_conn *conn, const struct grid *grid, const char *table, enum row_format format,
         int fd, struct error *err)
{
    struct arena *arena = arena_new();
    struct grid_feed source = { .grid = grid };
    struct columns columns = { 0 };
    struct shape *shape;
    const char *select = select_grid(conn, arena, &source, &shape);
    int rc;

    FOR_EACH (column, &grid->columns)
        ARRAY_PUSH(arena, &columns,
                   (struct column){ .name = column->name,
                                    .type = column->kind == GRID_TEXT ? "VARCHAR" : SPELT_NUMBER });
    if (table)
        rc = duck_exec(conn,
                       arena_printf(arena, "CREATE TEMPORARY TABLE %s AS %s",
                                    quote_name(arena, table), select),
                       err);
    else
        rc = format == ROWS_JSON ? write_json(conn, arena, select, &columns, fd, err)
                                 : write_delimited(conn, arena, select, &columns, format, fd, err);
    feed_relation(conn, arena, NULL);
    shape_free(shape);
    arena_free(arena);
    return rc;
}

int
rows_write_grid(struct duck_conn *conn, const struct grid *grid, enum row_format format, int fd,
                struct error *err)
{
    return use_grid(conn, grid, NULL, format, fd, err);
}

int
rows_store_grid(struct duck_conn *conn, const struct grid *grid, const char *table,
                struct error *err)
{
    return use_grid(conn, grid, table, ROWS_CSV, -1, err);
}
