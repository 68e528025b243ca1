/*
 * S1  Ranges are (b0, b1], (b1, b2] and so on, open at both far ends, and the server compares each
 *     bound in the key's own collation. So they cover every row once, as long as the bounds rise.
 */
#include <inttypes.h>

#include "input/cursor.h"
#include "input/database/part.h"

enum {
    PIECE_CELLS = 8000000,
    FEWEST_PIECE_ROWS = 25000, /* unless fewer hold LEAST_PIECE_BYTES */
    LEAST_PIECE_BYTES = 16 << 20,
    FEWEST_HEAVY_ROWS = 2500,
    MOST_PIECE_ROWS = 1000000,
    MOST_SPARSENESS = 8, /* ids to a row, beyond which even steps would mostly find nothing */
};

struct splitter {
    struct arena *arena;
    const struct part *part;
    struct source_columns key; /* its leading columns that can be split on */
    struct strings names;      /* of those, quoted */
    int64_t piece_rows;
    enum {
        SPLIT_NONE,
        SPLIT_EVENLY,
        SPLIT_BY_WALKING
    } way;
    __int128 next, highest, step; /* evenly */
    struct strings last;          /* the previous bound, as literals */
    bool done;
};

static const char *
compare(const struct splitter *splitter, const struct strings *bound, const char *strictly,
        const char *finally)
{
    struct text any = { .arena = splitter->arena };
    struct text equal = { .arena = splitter->arena };

    for (size_t i = 0; i < bound->count; i++) {
        text_add_item(&any, " OR ", "(%s%s %s %s)", text_get(&equal), splitter->names.items[i],
                      i + 1 < bound->count ? strictly : finally, bound->items[i]);
        text_addf(&equal, "%s = %s AND ", splitter->names.items[i], bound->items[i]);
    }
    return text_get(&any);
}

/*
 * A value may not survive the trip to the client and back, and a bound that fell behind the last
 * would repeat rows. So one that names no later row is given up, and the rest is one piece.
 */
static int
confirm(const struct splitter *splitter, struct link *link, const char *after,
        struct strings *bound, struct error *err)
{
    struct text sql = { .arena = splitter->arena };
    struct grid found;

    text_addf(&sql, "SELECT 1 FROM %s WHERE (%s)", splitter->part->from, after);
    for (size_t i = 0; i < bound->count; i++)
        text_addf(&sql, " AND %s = %s", splitter->names.items[i], bound->items[i]);
    text_add(&sql, quote_limit(splitter->arena, link->endpoint->source->dialect, NULL, 0, 1));
    if (link_select(link, splitter->arena, text_get(&sql), &found, err) < 0)
        return -1;
    if (!grid_rows(&found))
        bound->count = 0;
    return 0;
}

/* Finds the key that lies one piece further on, by walking the index. */
static int
walk(struct splitter *splitter, struct link *link, struct strings *bound, struct error *err)
{
    struct arena *arena = splitter->arena;
    const char *names = strings_join(arena, &splitter->names, ", ");
    const char *after = splitter->last.count
                            ? compare(splitter, &splitter->last, ">", ">")
                            : arena_printf(arena, "%s IS NOT NULL", splitter->names.items[0]);
    struct source_row row;
    size_t width;
    int rc;

    if (link->driver->scan_open(link,
                                arena_printf(arena, "SELECT %s FROM %s WHERE %s%s", names,
                                             splitter->part->from, after,
                                             quote_limit(arena, link->endpoint->source->dialect,
                                                         names, splitter->piece_rows - 1, 1)),
                                &width, err) < 0)
        return -1;
    while ((rc = link->driver->scan_next(link, &row, err)) > 0)
        for (size_t i = 0; i < width; i++)
            ARRAY_PUSH(
                arena, bound,
                link_literal(link, arena, &splitter->key.items[i], row.values[i], row.lengths[i]));
    link->driver->scan_close(link);
    return rc < 0 || !bound->count ? rc : confirm(splitter, link, after, bound, err);
}

/* From the last bound to this one; NULL if there is neither. */
static const char *
range_to(const struct splitter *splitter, const struct strings *bound) /* S1 */
{
    struct text tests = { .arena = splitter->arena };

    /* MySQL tests every row against the range, and one test costs it less than two. */
    if (splitter->way == SPLIT_EVENLY && splitter->last.count && bound->count &&
        splitter->highest <= INT64_MAX &&
        splitter->part->endpoint->source->dialect == DIALECT_MYSQL)
        return arena_printf(
            splitter->arena, "%s BETWEEN %s AND %s", splitter->names.items[0],
            cursor_format(splitter->arena, "BIGINT", splitter->next - splitter->step + 1),
            bound->items[0]);
    if (splitter->last.count)
        text_addf(&tests, "(%s)", compare(splitter, &splitter->last, ">", ">"));
    if (bound->count)
        text_add_item(&tests, " AND ", "(%s)", compare(splitter, bound, "<", "<="));
    if (bound->count && !splitter->last.count && splitter->key.items[0].nullable)
        text_addf(&tests, " OR %s IS NULL", splitter->names.items[0]);
    return tests.data;
}

int
splitter_next(struct splitter *splitter, struct link *link, const char **range, struct error *err)
{
    struct strings bound = { 0 };

    if (splitter->done)
        return 0;
    if (splitter->way == SPLIT_EVENLY && (splitter->next += splitter->step) < splitter->highest)
        ARRAY_PUSH(splitter->arena, &bound,
                   cursor_format(splitter->arena, "BIGINT", splitter->next));
    if (splitter->way == SPLIT_BY_WALKING && walk(splitter, link, &bound, err) < 0)
        return -1;
    *range = range_to(splitter, &bound);
    splitter->last = bound;
    splitter->done = !bound.count;
    return 1;
}

bool
splitter_is_done(const struct splitter *splitter)
{
    return splitter->done;
}

static void
choose_key(struct splitter *splitter)
{
    const struct part *part = splitter->part;

    FOR_EACH (name, &part->table.key) {
        const struct source_column *column = source_columns_find(&part->table.columns, *name);

        /* A TIMESTAMP shown in a zone with summer time is ambiguous for an hour. */
        if (!column->ordered || (splitter->key.count && column->nullable) ||
            (column->quirk == FETCH_INSTANT && part->needs_zone))
            break;
        ARRAY_PUSH(splitter->arena, &splitter->key, *column);
        ARRAY_PUSH(splitter->arena, &splitter->names,
                   quote_name_in(splitter->arena, part->endpoint->source->dialect, *name));
    }
}

/* Integers that are dense enough are split by arithmetic, which costs the server nothing. */
static int
try_even_steps(struct splitter *splitter, struct link *link, const struct cursor_floor *floor,
               struct error *err)
{
    const char *name = splitter->names.items[0];
    int64_t rows = MAX_OF(splitter->part->table.rows, 1);
    struct grid found;
    __int128 lowest, span;

    if (link_select(link, splitter->arena,
                    arena_printf(splitter->arena,
                                 "SELECT (SELECT MIN(%s) FROM %s), (SELECT MAX(%s) FROM %s)", name,
                                 splitter->part->from, name, splitter->part->from),
                    &found, err) < 0)
        return -1;
    if (!cursor_parse("BIGINT", grid_cell(&found, 0, 0), &lowest) ||
        !cursor_parse("BIGINT", grid_cell(&found, 0, 1), &splitter->highest)) {
        splitter->way = SPLIT_NONE;
        return 0;
    }
    span = splitter->highest - lowest + 1;
    if (span > (__int128)MOST_SPARSENESS * rows && span > splitter->piece_rows) {
        splitter->way = floor ? SPLIT_NONE : SPLIT_BY_WALKING;
    } else if (splitter->key.count == 1 ||
               span >= (__int128)64 * (rows / splitter->piece_rows + 1)) {
        splitter->way = SPLIT_EVENLY;
        splitter->step = splitter->key.count == 1 ? splitter->piece_rows
                                                  : MAX_OF(span * splitter->piece_rows / rows, 1);
        splitter->next = (floor ? MAX_OF(floor->value, lowest) : lowest) - 1;
    }
    return 0;
}

/* A few pieces for each worker, but none so small that its query and its file would weigh much. */
static int64_t
choose_piece_rows(const struct part *part, size_t workers)
{
    const struct source_table *table = &part->table;
    int64_t most = MIN_OF(MAX_OF(PIECE_CELLS / (int64_t)part->fields.count, FEWEST_PIECE_ROWS),
                          MOST_PIECE_ROWS);
    int64_t row_bytes = MAX_OF(table->bytes / MAX_OF(table->rows, 1), 1);
    int64_t fewest =
        MIN_OF(MAX_OF(LEAST_PIECE_BYTES / row_bytes, FEWEST_HEAVY_ROWS), FEWEST_PIECE_ROWS);

    return table->rows > fewest ? MIN_OF(MAX_OF(table->rows / (int64_t)(4 * workers), fewest), most)
                                : most;
}

int
splitter_open(struct job *job, const struct input *input, const struct part *part,
              struct link *link, const struct slice *slice, struct splitter **opened,
              struct error *err)
{
    const struct table_spec *spec = job->spec;
    struct splitter *splitter = *opened = arena_alloc(job->arena, sizeof *splitter);
    const struct cursor_floor *floor = NULL;

    *splitter =
        (struct splitter){ .arena = job->arena, .part = part, .piece_rows = spec->split_rows };
    if (!splitter->piece_rows)
        splitter->piece_rows = choose_piece_rows(part, job->workers);
    choose_key(splitter);
    if (!splitter->key.count || spec->consistent || slice->limit || slice->keys)
        return 0;
    if (slice->kind == SLICE_PAST &&
        text_equal(part_field(part, spec->cursor)->expression, splitter->names.items[0]))
        floor = cursor_floor_of(&slice->floors, part->shard);
    if (select_is_indexed(input, part, slice) && !floor)
        return 0;
    splitter->way = floor ? SPLIT_NONE : SPLIT_BY_WALKING;
    return type_is_whole(splitter->key.items[0].column.type)
               ? try_even_steps(splitter, link, floor, err)
               : 0;
}
