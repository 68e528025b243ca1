/*
 * granary_hive_line(delimiter, null_marker, field, ...): a row as a line of Hive's text format.
 * DuckDB's CSV writer cannot escape without quoting, and its replace() compares at every byte.
 */
#include <stdlib.h>

#include "sql/duck_private.h"
#include "sql/row_bytes.h"
#include "sql/scalar.h"

enum {
    AT_DELIMITER,
    AT_MARKER,
    AT_FIELDS
};

struct style {
    char delimiter;
    const char *marker;
    size_t marker_length;
    char escapes[256]; /* what follows the backslash that a byte gets; 0 if it stays as it is */
};

static struct style
style_of(const struct vector *arguments)
{
    struct style style = { .escapes = { ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r' } };
    size_t length;

    style.delimiter = *vector_get_string(&arguments[AT_DELIMITER], 0, &length);
    style.marker = vector_get_string(&arguments[AT_MARKER], 0, &style.marker_length);
    style.escapes[(unsigned char)style.delimiter] = style.delimiter;
    return style;
}

/* Text that happens to be the NULL marker gets an escape that changes nothing when it is read. */
static char *
put_marker_as_text(char *out, const struct style *style)
{
    size_t plain = 0;

    while (plain < style->marker_length &&
           (style->marker[plain] == 'n' || style->marker[plain] == 'r'))
        plain++;
    out = mempcpy(out, style->marker, plain);
    *out++ = '\\';
    return mempcpy(out, style->marker + plain, style->marker_length - plain);
}

static char *
put_text(char *out, const struct style *style, const char *text, size_t length)
{
    if (length && length == style->marker_length && *text != '\\' &&
        memcmp(text, style->marker, length) == 0)
        return put_marker_as_text(out, style);
    for (size_t i = 0; i < length; i++) {
        char escape = style->escapes[(unsigned char)text[i]];

        if (escape) {
            *out++ = '\\';
            *out++ = escape;
        } else {
            *out++ = text[i];
        }
    }
    return out;
}

/* With the delimiter after it. */
static void
add_field(struct bytes *line, const struct style *style, const struct vector *field, size_t row)
{
    size_t length = 0;
    const char *text = vector_is_null(field, row) ? NULL : vector_get_string(field, row, &length);
    char *out = bytes_room(line, 2 * length + style->marker_length + 1);

    out = text ? put_text(out, style, text, length)
               : mempcpy(out, style->marker, style->marker_length);
    *out++ = style->delimiter;
    line->length = (size_t)(out - line->data);
}

static void
make_lines(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    struct chunk *chunk = (struct chunk *)input;
    size_t width = duckdb_data_chunk_get_column_count(input);
    struct vector *arguments = memory_alloc(width * sizeof *arguments);
    struct vector lines = vector_of(output);
    struct bytes line = { 0 };
    struct style style;

    for (size_t i = 0; i < width; i++)
        arguments[i] = chunk_vector(chunk, i);
    if (vector_is_null(&arguments[AT_DELIMITER], 0) || vector_is_null(&arguments[AT_MARKER], 0) ||
        width == AT_FIELDS) {
        duckdb_scalar_function_set_error(info, "granary_hive_line is for granary's own use");
        free(arguments);
        return;
    }
    style = style_of(arguments);
    for (size_t row = 0, rows = chunk_rows(chunk); row < rows; row++) {
        line.length = 0;
        for (size_t i = AT_FIELDS; i < width; i++)
            add_field(&line, &style, &arguments[i], row);
        vector_set_string(&lines, row, line.data, line.length - 1);
    }
    free(line.data);
    free(arguments);
}

const struct scalar hive_line_scalars[] = {
    { "granary_hive_line",
      make_lines,
      DUCKDB_TYPE_VARCHAR,
      { DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR },
      DUCKDB_TYPE_VARCHAR },
    { 0 },
};
