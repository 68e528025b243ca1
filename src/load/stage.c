#include "load/stage.h"

#include "input/lookup.h"
#include "job/parts.h"
#include "sql/expression.h"

struct columns
stage_compared(const struct load *load)
{
    struct columns columns = { 0 };

    FOR_EACH (column, &load->job->state.head.columns)
        if (strings_find(&load->compared, column->name) >= 0)
            ARRAY_PUSH(load->job->arena, &columns, *column);
    return columns;
}

const char *
stage_carrying_list(const struct load *load, const struct strings *kept_unless_given,
                    const char *kept_always)
{
    struct arena *arena = load->job->arena;
    struct columns columns = input_columns(arena, load->input);
    struct text list = { .arena = arena };

    FOR_EACH (column, &columns) {
        const char *name = quote_name(arena, column->name);

        if (strings_find(&load->input->absent, column->name) >= 0 ||
            name_equal(column->name, kept_always))
            text_add_item(&list, ", ", "coalesce(o.%s, n.%s) AS %s", name, name, name);
        else if (strings_find(kept_unless_given, column->name) >= 0)
            text_add_item(&list, ", ", "coalesce(n.%s, o.%s) AS %s", name, name, name);
        else
            text_add_item(&list, ", ", "n.%s", name);
    }
    return text_get(&list);
}

const char *
stage_first_sql(struct arena *arena, const char *rows, const struct strings *key, const char *order)
{
    return arena_printf(arena, "(FROM %s QUALIFY row_number() OVER (PARTITION BY %s%s%s) = 1)",
                        rows, quote_names(arena, "", key), order ? " ORDER BY " : "",
                        order ? order : "");
}

const char *
stage_folded_sql(const struct job *job, const char *rows, const struct strings *key,
                 const struct columns *columns, const char *order)
{
    struct arena *arena = job->arena;
    const struct table_spec *spec = job->spec;
    struct text list = { .arena = arena };

    FOR_EACH (column, columns) {
        const char *name = quote_name(arena, column->name);
        bool is_first = spec->milestones.count && name_equal(column->name, spec->partition.by);

        if (is_first || strings_find(&spec->milestones, column->name) >= 0)
            text_add_item(&list, ", ", "%s_value(r.%s IGNORE NULLS) OVER ranks AS %s",
                          is_first ? "last" : "first", name, name);
        else
            text_add_item(&list, ", ", "%s", name);
    }
    return arena_printf(arena,
                        "(SELECT %s FROM %s r WINDOW ranks AS (PARTITION BY %s ORDER BY %s "
                        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) "
                        "QUALIFY row_number() OVER ranks = 1)",
                        text_get(&list), rows, quote_names(arena, "r.", key), order);
}

/* A row of the count and the values of a key that repeats, if any does. */
static int
find_repeat(struct load *load, const struct staged *rows, struct grid *repeat, struct error *err)
{
    struct job *job = load->job;
    struct staged repeats;

    *repeat = grid_new(job->arena, "rows");
    if (parts_find_repeats(job, rows, &load->input->key, &repeats, err) < 0)
        return -1;
    return repeats.rows
               ? job_select(job, repeat, err, "FROM %s ORDER BY %s LIMIT 1", repeats.relation,
                            quote_names(job->arena, "", &load->input->key))
               : 0;
}

static int
refuse_repeats(struct load *load, const struct grid *repeat, struct error *err)
{
    const struct strings *key = &load->input->key;
    struct text values = { .arena = load->job->arena };

    for (size_t i = 0; i < key->count; i++)
        text_add_item(&values, ", ", "%s = %s", key->items[i],
                      grid_cell(repeat, 0, i + 1) ? grid_cell(repeat, 0, i + 1) : "NULL");
    error_fail(err, "%s has %s rows for the key %s", load->input->label, grid_cell(repeat, 0, 0),
               text_get(&values));
    return error_hint(err, "add to `key`, or say which row is the latest with `order_by`");
}

static int
keep_latest(struct load *load, const struct staged *all, const char *order, struct staged *latest,
            struct error *err)
{
    struct job *job = load->job;
    const struct strings *key = &load->input->key;
    struct divisible select = { "WITH part AS NOT MATERIALIZED (FROM", *all,
                                arena_printf(
                                    job->arena, ") FROM %s",
                                    stage_folded_sql(job, "part", key, &all->columns, order)),
                                quote_names(job->arena, "", key) };
    const char *rows;

    if (parts_stage(job, &select, latest, err) < 0)
        return -1;
    if (!job->spec->milestones.count || !load->input->looked_up.count)
        return 0;
    rows = latest->relation; /* lookups may go by a milestone */
    return lookups_renew(job, &rows, err) < 0 ? -1 : write_staged_select(job, rows, latest, err);
}

int
stage_by_key(struct load *load, const struct slice *slice, struct staged *staged, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct text order = { .arena = arena };
    struct reading *reading;
    struct staged all;
    struct grid repeat;

    if (load_read(load, slice, &reading, err) < 0 || write_staged(job, reading, &all, err) < 0)
        return -1;
    *staged = all;
    if (load->input->key_is_unique || all.rows < 2)
        return 0;
    if (find_repeat(load, &all, &repeat, err) < 0)
        return -1;
    if (!grid_rows(&repeat))
        return 0;
    FOR_EACH (name, &job->spec->order_by)
        text_addf(&order, "r.%s DESC NULLS LAST, ", quote_name(arena, *name));
    if (job->spec->cursor)
        text_addf(&order, "r.%s DESC NULLS LAST, ", quote_name(arena, job->spec->cursor));
    if (!order.length)
        return refuse_repeats(load, &repeat, err);
    /* The hash settles ties, so that the same row wins every time. */
    text_add(&order, sql_row_hash(arena, "r.", &all.columns));
    if (keep_latest(load, &all, text_get(&order), staged, err) < 0)
        return -1;
    staged->columns = all.columns;
    job->tally.filtered += all.rows - staged->rows;
    return 0;
}

int
stage_skip(struct load *load, const struct slice *slice, const char *own_columns,
           const char *origin, struct error *err)
{
    struct job *job = load->job;
    struct reading *reading;

    if (load_read(load, slice, &reading, err) < 0)
        return -1;
    if (own_columns) {
        reading->list =
            arena_printf(job->arena, "%s, %s", reading->list ? reading->list : "*", own_columns);
        reading->relation = reading->relation ? arena_printf(job->arena, "(SELECT *, %s FROM %s)",
                                                             own_columns, reading->relation)
                                              : NULL;
        reading->columns = columns_copy(job->arena, &reading->columns);
        FOR_EACH (column, &job->state.head.columns)
            if (!columns_find(&reading->columns, column->name))
                ARRAY_PUSH(job->arena, &reading->columns, *column);
    }
    return load_add(load, reading, origin, &job->tally.written, err);
}
