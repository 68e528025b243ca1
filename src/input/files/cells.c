#include "input/files/cells.h"

#include <string.h>

/* Where the cell that starts at `at` ends: at a delimiter, or at the end of the line. */
static const char *
pass_cell(const char *at, const char *delimiter, char quote, struct cells *cells)
{
    bool is_filled = false;
    bool is_quoted = false;

    for (; *at; at++)
        if (*at == quote && (is_quoted || !is_filled)) {
            is_quoted = !cells->ends_quoted || at[1] == quote;
            cells->ends_quoted = !cells->ends_quoted;
        } else if (!cells->ends_quoted && text_starts_with(at, delimiter)) {
            break;
        } else if (*at != ' ') {
            is_filled = true;
        }
    cells->starts_filled |= is_filled && !cells->count;
    cells->filled += is_filled;
    cells->count++;
    return at;
}

struct cells
cells_count(const char *line, const char *delimiter, char quote)
{
    struct cells cells = { 0 };

    while (*(line = pass_cell(line, delimiter, quote, &cells))) {
        line += strlen(delimiter);
        cells.padded += *line == ' ';
    }
    return cells;
}

struct strings
cells_split(struct arena *arena, const char *line, const char *delimiter, char quote)
{
    struct strings texts = { 0 };
    struct cells cells = { 0 };

    for (const char *end;; line = end + strlen(delimiter)) {
        const char *text;

        end = pass_cell(line, delimiter, quote, &cells);
        text = arena_strndup(arena, line, (size_t)(end - line));
        if (quote)
            text = text_replace(arena, text, (const char[]){ quote, '\0' }, "");
        ARRAY_PUSH(arena, &texts, text_trim(arena, text));
        if (!*end)
            return texts;
    }
}
