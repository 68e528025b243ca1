#include "input/selection.h"

#include "sql/expression.h"
#include "sql/hive.h"

static int
expand(struct job *job, const struct input *input, const char *sql, const char **expanded,
       struct error *err)
{
    struct duck_conn *conn;

    if (project_expand(job->engine->project, job->arena, sql, DIALECT_STANDARD, input->date,
                       expanded, err) < 0 ||
        job_conn(job, &conn, err) < 0 || hive_prepare(conn, *expanded, err) < 0)
        return -1;
    *expanded = quote_subquery(job->arena, *expanded);
    return 0;
}

const char *
selection_sql(struct arena *arena, const struct selection *selection, const char *relation)
{
    return arena_printf(arena, "(SELECT %s FROM %s%s%s)", selection->list, relation,
                        selection->where ? " WHERE " : "",
                        selection->where ? selection->where : "");
}

static void
select_column(struct arena *arena, struct input *input, struct text *list,
              const struct column *column)
{
    if (strings_find(&input->spec->exclude, column->name) >= 0)
        return;
    text_add_item(list, ", ", "%s", quote_name(arena, column->name));
    ARRAY_PUSH(arena, &input->raw, *column);
}

static int
plan_list(struct job *job, struct input *input, const struct columns *available, size_t starred,
          struct text *list, struct error *err)
{
    static const struct pair everything = { .name = "*" };
    const struct table_spec *spec = input->spec;
    struct column *column;
    const char *sql;

    for (size_t i = 0; i < MAX_OF(spec->columns.count, 1); i++) {
        const struct pair *pair = spec->columns.count ? &spec->columns.items[i] : &everything;

        if (pair->value) {
            if (expand(job, input, pair->value, &sql, err) < 0)
                return -1;
            text_add_item(list, ", ", "%s AS %s", sql, quote_name(job->arena, pair->name));
            ARRAY_PUSH(job->arena, &input->raw, (struct column){ .name = pair->name });
        } else if (text_equal(pair->name, "*")) {
            for (size_t at = 0; at < starred; at++)
                if (!pairs_get(&spec->columns, available->items[at].name))
                    select_column(job->arena, input, list, &available->items[at]);
        } else if (columns_require(available, input->label, pair->name, &column, err) < 0) {
            return table_blame(spec, "columns", err);
        } else {
            select_column(job->arena, input, list, column);
        }
    }
    return 0;
}

int
selection_plan(struct job *job, struct input *input, const char *relation,
               const struct columns *available, size_t starred, struct selection *selection,
               struct error *err)
{
    const struct table_spec *spec = input->spec;
    struct text list = { .arena = job->arena };
    struct columns described;
    struct column *column;
    bool has_sql = spec->where != NULL;

    *selection = (struct selection){ 0 };
    FOR_EACH (name, &spec->exclude)
        if (node_get(spec->own, "exclude") &&
            columns_require(available, input->label, *name, &column, err) < 0)
            return table_blame(spec, "exclude", err);
    if (plan_list(job, input, available, starred, &list, err) < 0 ||
        (spec->where && expand(job, input, spec->where, &selection->where, err) < 0))
        return -1;
    selection->list = text_get(&list);
    FOR_EACH (raw, &input->raw)
        has_sql |= !raw->type;
    if (!has_sql)
        return 0;
    if (duck_describe(job->conn, job->arena, selection_sql(job->arena, selection, relation),
                      &described, err) < 0)
        return table_blame(spec, spec->where && !spec->columns.count ? "where" : "columns", err);
    for (size_t i = 0; i < input->raw.count; i++)
        input->raw.items[i].type = described.items[i].type;
    return 0;
}
