#include "inspect/pairing.h"

#include <inttypes.h>

#include "job/passes.h"
#include "sql/expression.h"
#include "sql/rows.h"

#define ROW "_granary_row"
#define OLD_ROW "if(" SIGN_COLUMN " < 0, " ROW ", NULL)"
#define FRESH_ROW "if(" SIGN_COLUMN " > 0, " ROW ", NULL)"
#define PLACE "_granary_place"

enum {
    PAGE_BYTES = 8 << 20,
    CELL_BYTES = 32,
    FEWEST_ON_A_PAGE = 100,
    MOST_ON_A_PAGE = 4096,
    KEYLESS_SORT_COLUMNS = 4,
    KEYLESS_SORT_CHARACTERS = 40
};

enum side {
    OLD = 0,
    FRESH = 1
};

/* The columns of a page, before the row's own. */
enum {
    AT_PLACE,
    AT_CHANGE,
    AT_SIDE,
    AT_VALUES
};

struct pairing {
    struct job *job;
    const struct comparison *comparison;
    const char *names;      /* of the compared columns */
    struct staged sides[2]; /* with ROW and IDENTITY_COLUMN */
    struct staged pairs;    /* PLACE, change, and as row0 and row1 each side's ROW or NULL */
    int64_t page_changes;
};

static int
number_rows(struct pairing *pairing, enum side side, const struct staged *rows, struct error *err)
{
    struct arena *arena = pairing->job->arena;

    return write_staged_select(
        pairing->job,
        arena_printf(
            arena, "SELECT row_number() OVER () AS " ROW ", %s AS " IDENTITY_COLUMN ", %s FROM %s",
            sql_row_hash(arena, "", &pairing->comparison->columns), pairing->names, rows->relation),
        &pairing->sides[side], err);
}

/* The key; without one, the beginnings of the first columns. */
static struct strings
sort_terms(struct arena *arena, const struct comparison *comparison)
{
    struct strings terms = { 0 };

    FOR_EACH (name, &comparison->key)
        ARRAY_PUSH(arena, &terms, quote_name(arena, *name));
    FOR_EACH (column, &comparison->columns) {
        const char *name = quote_name(arena, column->name);

        if (comparison->key.count || terms.count == KEYLESS_SORT_COLUMNS)
            break;
        ARRAY_PUSH(
            arena, &terms,
            type_is_number(column->type) || type_is_temporal(column->type)
                ? name
                : arena_printf(arena, "left(%s::VARCHAR, %d)", name, KEYLESS_SORT_CHARACTERS));
    }
    return terms;
}

/* The rows of both sides, with no values but those that they sort by. */
static const char *
narrow_sql(const struct pairing *pairing, const char **sorted)
{
    struct arena *arena = pairing->job->arena;
    struct strings terms = sort_terms(arena, pairing->comparison);
    struct text named = { .arena = arena }, names = { .arena = arena }, both = { .arena = arena };

    for (size_t i = 0; i < terms.count; i++) {
        text_addf(&named, ", %s AS _granary_sort%zu", terms.items[i], i);
        text_add_item(&names, ", ", "_granary_sort%zu", i);
    }
    for (int side = OLD; side <= FRESH; side++)
        text_add_item(&both, " UNION ALL ",
                      "SELECT %d AS " SIGN_COLUMN ", " ROW ", " IDENTITY_COLUMN "%s FROM %s",
                      side == OLD ? -1 : 1, text_get(&named), pairing->sides[side].relation);
    *sorted = text_get(&names);
    return text_get(&both);
}

/* The nth old row of a key meets its nth new one. */
static int
pair_by_key(struct job *job, struct staged *rows, const char *key, struct error *err)
{
    struct divisible select = {
        arena_printf(job->arena,
                     "SELECT %s, nth, max(" OLD_ROW ") AS row0, max(" FRESH_ROW ") AS row1 "
                     "FROM (SELECT *, row_number() OVER (PARTITION BY %s, " SIGN_COLUMN
                     "                                   ORDER BY " IDENTITY_COLUMN ") AS nth FROM",
                     key, key),
        *rows, ") GROUP BY ALL", .by = key
    };

    return parts_stage(job, &select, rows, err);
}

static int
find_pairs(struct pairing *pairing, struct error *err)
{
    struct job *job = pairing->job;
    struct divisible unequal = { "FROM", .after = WITHOUT_TWINS, .by = IDENTITY_COLUMN };
    struct staged rows;
    const char *sorted;

    if (write_staged_select(job, narrow_sql(pairing, &sorted), &unequal.rows, err) < 0 ||
        parts_stage(job, &unequal, &rows, err) < 0)
        return -1;
    if (!pairing->comparison->key.count)
        rows.relation = arena_printf(job->arena,
                                     "(SELECT *, " IDENTITY_COLUMN " AS nth, " OLD_ROW
                                     " AS row0, " FRESH_ROW " AS row1 FROM %s)",
                                     rows.relation);
    else if (pair_by_key(job, &rows, sorted, err) < 0)
        return -1;
    return write_staged_select(
        job,
        arena_printf(job->arena,
                     "SELECT row_number() OVER () AS " PLACE ", row0, row1, "
                     "CASE WHEN row0 IS NULL THEN %d WHEN row1 IS NULL THEN %d ELSE %d END "
                     "AS change FROM (FROM %s ORDER BY %s, nth)",
                     CHANGE_ADDED, CHANGE_REMOVED, CHANGE_CHANGED, rows.relation, sorted),
        &pairing->pairs, err);
}

static int
count_changes(const struct pairing *pairing, struct diff_totals *totals, struct error *err)
{
    struct grid counts;

    if (job_select(pairing->job, &counts, err, "SELECT change, count(*) FROM %s GROUP BY 1",
                   pairing->pairs.relation) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&counts); row++)
        totals->changes[grid_int(&counts, row, 0)] += grid_int(&counts, row, 1);
    return 0;
}

static int
choose_page_size(struct pairing *pairing, int64_t count, struct error *err)
{
    struct arena *arena = pairing->job->arena;
    const struct columns *columns = &pairing->comparison->columns;
    struct text lengths = { .arena = arena };
    int64_t row_bytes;

    pairing->page_changes = FEWEST_ON_A_PAGE;
    if (count <= FEWEST_ON_A_PAGE)
        return 0;
    FOR_EACH (column, columns) {
        enum type_kind kind = type_parse(column->type).kind;

        if (kind == TYPE_TEXT || kind == TYPE_BYTES)
            text_add_item(&lengths, ", ", "avg(%s(%s))",
                          kind == TYPE_TEXT ? "strlen" : "octet_length",
                          quote_name(arena, column->name));
    }
    if (job_number(pairing->job, &row_bytes, err,
                   "SELECT list_sum([%s]::DOUBLE[])::BIGINT "
                   "FROM (FROM (%s UNION ALL %s) LIMIT %d) LIMIT 1",
                   text_get(&lengths), pairing->sides[OLD].relation, pairing->sides[FRESH].relation,
                   MOST_ON_A_PAGE) < 0)
        return -1;
    row_bytes += (int64_t)columns->count * CELL_BYTES;
    pairing->page_changes =
        MIN_OF(MAX_OF(PAGE_BYTES / row_bytes, FEWEST_ON_A_PAGE), MOST_ON_A_PAGE);
    return 0;
}

/* A line for each side of each of the first `count` changes. */
static int
stage_lines(const struct pairing *pairing, int64_t count, struct staged *lines, struct error *err)
{
    struct arena *arena = pairing->job->arena;
    struct staged sides[2];

    for (int side = OLD; side <= FRESH; side++) {
        struct divisible join = {
            arena_printf(arena,
                         "SELECT " PLACE ", d.change AS _granary_change, %d AS _granary_side, "
                         "r.* EXCLUDE (" ROW ", " IDENTITY_COLUMN ") FROM %s r JOIN",
                         side, pairing->sides[side].relation),
            { arena_printf(arena, "(FROM %s WHERE " PLACE " <= %" PRId64 ")",
                           pairing->pairs.relation, count),
              .rows = count },
            arena_printf(arena, "d ON d.row%d = " ROW, side),
            PLACE,
        };

        if (passes_stage(pairing->job, &join, &sides[side], err) < 0)
            return -1;
    }
    lines->relation =
        arena_printf(arena, "(%s UNION ALL %s)", sides[OLD].relation, sides[FRESH].relation);
    if (count <= pairing->page_changes)
        return 0;
    /* In order, so that a page opens only its own row groups. A sort shares out its memory among
     * the branches of a union badly, so they are made one file first. */
    if (write_staged_select(pairing->job, lines->relation, lines, err) < 0)
        return -1;
    return write_staged_select(
        pairing->job, arena_printf(arena, "FROM %s ORDER BY " PLACE, lines->relation), lines, err);
}

/* `lines` may come in any order, and hold the changes from place `first` on. */
static struct row_diff
page_of(const struct comparison *comparison, const struct grid *lines, int64_t first, size_t count)
{
    struct arena *arena = lines->arena;
    size_t width = comparison->columns.count;
    struct row_diff page = { .key = comparison->key, .old = grid_new(arena, "") };
    struct grid *sides[] = { [OLD] = &page.old, [FRESH] = &page.fresh };

    FOR_EACH (column, &comparison->columns)
        grid_add_column(&page.old, column->name,
                        type_is_number(column->type) ? GRID_NUMBER : GRID_TEXT);
    page.fresh = page.old;
    for (size_t change = 0; change < count; change++)
        ARRAY_PUSH(arena, &page.changes, CHANGE_CHANGED);
    for (size_t cell = 0; cell < count * width; cell++) {
        grid_add(&page.old, NULL);
        grid_add(&page.fresh, NULL);
    }
    for (size_t line = 0; line < grid_rows(lines); line++) {
        size_t at = (size_t)(grid_int(lines, line, AT_PLACE) - first);
        struct grid *side = sides[grid_int(lines, line, AT_SIDE)];

        page.changes.items[at] = (enum change)grid_int(lines, line, AT_CHANGE);
        for (size_t column = 0; column < width; column++)
            side->cells.items[at * width + column] = grid_cell(lines, line, AT_VALUES + column);
    }
    return page;
}

static int
read_page(const struct pairing *pairing, const char *lines, int64_t first, int64_t count,
          const struct diff_reader *reader, struct error *err)
{
    struct arena *arena = arena_new();
    struct row_diff page;
    struct grid found;
    int rc =
        rows_fetch(pairing->job->conn, arena,
                   arena_printf(arena, "FROM %s WHERE " PLACE " BETWEEN %" PRId64 " AND %" PRId64,
                                lines, first, first + count - 1),
                   2 * count, &found, err);

    if (rc == 0) {
        page = page_of(pairing->comparison, &found, first, (size_t)count);
        rc = reader->take(reader->context, &page, err);
    }
    arena_free(arena);
    return rc;
}

static int
read_pages(struct pairing *pairing, int64_t count, const struct diff_reader *reader,
           struct error *err)
{
    struct job *job = pairing->job;
    struct staged lines;

    if (count <= 0)
        return 0;
    if (choose_page_size(pairing, count, err) < 0 || stage_lines(pairing, count, &lines, err) < 0)
        return -1;
    for (int64_t done = 0; done < count; done += pairing->page_changes)
        if (job_check(job, err) < 0 ||
            read_page(pairing, lines.relation, done + 1,
                      MIN_OF(count - done, pairing->page_changes), reader, err) < 0)
            return -1;
    return 0;
}

int
pairing_read(struct job *job, const struct comparison *comparison, int64_t limit,
             const struct diff_reader *reader, struct diff_totals *totals, struct error *err)
{
    struct strings names = columns_names(job->arena, &comparison->columns);
    struct pairing pairing = { job, comparison, .names = quote_names(job->arena, "", &names) };

    if (!comparison->old.rows && !comparison->fresh.rows)
        return 0;
    if (number_rows(&pairing, OLD, &comparison->old, err) < 0 ||
        number_rows(&pairing, FRESH, &comparison->fresh, err) < 0 ||
        find_pairs(&pairing, err) < 0 || count_changes(&pairing, totals, err) < 0)
        return -1;
    return read_pages(&pairing, MIN_OF(limit, pairing.pairs.rows), reader, err);
}
