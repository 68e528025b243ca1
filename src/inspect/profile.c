#include "inspect/profile.h"

#include "base/quote.h"
#include "job/parts.h"
#include "sql/rows.h"

enum {
    MOST_PROFILED_AT_ONCE = 20
};

enum figure {
    NULLS,
    DISTINCT,
    LOWEST,
    HIGHEST,
    FIGURES
};

/* Some columns of the rows, and their figures in one line. DISTINCT starts as an estimate. */
struct batch {
    struct job *job;
    const struct staged *rows;
    const struct column *columns;
    size_t count;
    struct grid figures;
};

/* Equal just when the column's values are, and short however long they are. */
static const char *
identity_sql(struct arena *arena, const struct column *column)
{
    enum type_kind kind = type_parse(column->type).kind;
    const char *name = quote_name(arena, column->name);

    if (kind == TYPE_TEXT)
        return arena_printf(arena, "granary_digest(encode(%s))", name);
    return kind == TYPE_BYTES ? arena_printf(arena, "granary_digest(%s)", name) : name;
}

static int
survey(struct batch *batch, struct error *err)
{
    struct arena *arena = batch->job->arena;
    bool are_few = batch->rows->rows * (int64_t)batch->count <= PARTS_WHOLE_ROWS;
    struct text list = { .arena = arena };

    for (size_t i = 0; i < batch->count; i++) {
        const char *name = quote_name(arena, batch->columns[i].name);

        text_add_item(&list, ", ",
                      "count(*) - count(%s), %s(%s), "
                      "left(min(%s)::VARCHAR, 80), left(max(%s)::VARCHAR, 80)",
                      name, are_few ? "count" : "approx_count_distinct", name, name, name);
    }
    return rows_fetch(
        batch->job->conn, arena,
        arena_printf(arena, "SELECT %s FROM %s", text_get(&list), batch->rows->relation), 1,
        &batch->figures, err);
}

static int64_t
estimate(const struct batch *batch, size_t column)
{
    return grid_int(&batch->figures, 0, column * FIGURES + DISTINCT);
}

static int
count_together(struct batch *batch, size_t first, size_t end, struct error *err)
{
    struct text list = { .arena = batch->job->arena };
    struct grid counts;

    for (size_t i = first; i < end; i++)
        text_add_item(&list, ", ", "count(DISTINCT %s)",
                      identity_sql(list.arena, &batch->columns[i]));
    if (job_select(batch->job, &counts, err, "SELECT %s FROM %s", text_get(&list),
                   batch->rows->relation) < 0)
        return -1;
    for (size_t i = first; i < end; i++)
        batch->figures.cells.items[i * FIGURES + DISTINCT] = grid_cell(&counts, 0, i - first);
    return 0;
}

static int
count_in_parts(struct batch *batch, size_t column, struct error *err)
{
    struct arena *arena = batch->job->arena;
    struct divisible select = { "SELECT count(DISTINCT v) AS n FROM",
                                { arena_printf(arena, "(SELECT %s AS v FROM %s)",
                                               identity_sql(arena, &batch->columns[column]),
                                               batch->rows->relation),
                                  .rows = batch->rows->rows },
                                "",
                                "v" };
    struct staged counts;
    struct grid sum;

    if (parts_stage(batch->job, &select, &counts, err) < 0 ||
        job_select(batch->job, &sum, err, "SELECT sum(n)::BIGINT FROM %s", counts.relation) < 0)
        return -1;
    batch->figures.cells.items[column * FIGURES + DISTINCT] = grid_cell(&sum, 0, 0);
    return 0;
}

/* As many columns at once as have few values between them. */
static int
count_exactly(struct batch *batch, struct error *err)
{
    for (size_t first = 0, end; first < batch->count; first = end) {
        int64_t values = estimate(batch, first);

        for (end = first + 1;
             end < batch->count && values + estimate(batch, end) <= PARTS_WHOLE_ROWS; end++)
            values += estimate(batch, end);
        if ((values > PARTS_WHOLE_ROWS ? count_in_parts(batch, first, err)
                                       : count_together(batch, first, end, err)) < 0)
            return -1;
    }
    return 0;
}

int
profile_add(struct job *job, const char *relation, struct grid *profile, struct error *err)
{
    struct staged rows = { .relation = relation };

    if (duck_describe(job->conn, job->arena, relation, &rows.columns, err) < 0 ||
        job_number(job, &rows.rows, err, "SELECT count(*) FROM %s", relation) < 0)
        return -1;
    for (size_t first = 0; first < rows.columns.count; first += MOST_PROFILED_AT_ONCE) {
        struct batch batch = { job, &rows, rows.columns.items + first,
                               .count = MIN_OF(MOST_PROFILED_AT_ONCE, rows.columns.count - first) };

        if (job_check(job, err) < 0 || survey(&batch, err) < 0 || count_exactly(&batch, err) < 0)
            return -1;
        for (size_t i = 0; i < batch.count; i++) {
            grid_add(profile, batch.columns[i].name);
            grid_add(profile, batch.columns[i].type);
            grid_add_int(profile, rows.rows);
            for (size_t figure = 0; figure < FIGURES; figure++)
                grid_add(profile, grid_cell(&batch.figures, 0, i * FIGURES + figure));
        }
    }
    return 0;
}
