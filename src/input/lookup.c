#include "input/lookup.h"

#include "base/display.h"
#include "input/scope.h"
#include "job/passes.h"
#include "sql/expression.h"

/* Without `on`, the dimension's key under the same names. */
static struct pairs
matched_columns(struct arena *arena, const struct lookup_spec *lookup, const struct head *dimension)
{
    struct pairs on = { 0 };

    FOR_EACH (pair, &lookup->on)
        ARRAY_PUSH(arena, &on,
                   (struct pair){ pair->name, pair->value                 ? pair->value
                                              : dimension->key.count == 1 ? dimension->key.items[0]
                                                                          : pair->name });
    FOR_EACH (name, &dimension->key)
        if (!lookup->on.count)
            ARRAY_PUSH(arena, &on, (struct pair){ *name, *name });
    return on;
}

static int
check_lookup(struct job *job, const struct input *input, const struct lookup_spec *lookup,
             const struct head *dimension, struct error *err)
{
    struct pairs on = matched_columns(job->arena, lookup, dimension);
    struct strings matched = { 0 };
    struct column *column;

    if (!dimension->roles.surrogate)
        return error_usage(err, "%s is not a `history` table with a `surrogate_key`",
                           lookup->dimension);
    if (columns_find(&input->columns, lookup->name))
        return error_usage(err, "%s has a column \"%s\" already", input->label, lookup->name);
    FOR_EACH (pair, &on) {
        if (columns_require(&input->columns, input->label, pair->name, &column, err) < 0)
            return -1;
        if (strings_find(&dimension->key, pair->value) >= 0)
            strings_add_once(job->arena, &matched, pair->value);
    }
    if (matched.count != dimension->key.count || on.count != matched.count)
        return error_usage(err, "`on` must match the key of %s, which is %s", lookup->dimension,
                           strings_join(job->arena, &dimension->key, ", "));
    if (!lookup->at)
        return error_usage(err, "`at` must name the column that holds the fact's time");
    if (columns_require(&input->columns, input->label, lookup->at, &column, err) < 0)
        return -1;
    return sql_gives_day(column->type)
               ? 0
               : error_usage(err, "\"%s\" is %s, which holds no date", column->name, column->type);
}

int
lookups_plan(struct job *job, struct input *input, struct error *err)
{
    FOR_EACH (lookup, &input->spec->lookups) {
        struct table_state dimension;

        if (job_read_table(job, lookup->dimension, STATE_HEAD, &dimension, err) < 0 ||
            scope_require_loaded(&dimension, err) < 0)
            return -1;
        if (check_lookup(job, input, lookup, &dimension.head, err) < 0) {
            error_add_context(err, "%s", lookup->name);
            return table_blame(input->spec, "lookups", err);
        }
        ARRAY_PUSH(job->arena, &input->looked_up,
                   (struct column){ lookup->name, "BIGINT",
                                    arena_printf(job->arena, "The version of %s at %s",
                                                 lookup->dimension, lookup->at) });
    }
    return 0;
}

/* A version serves until the next one starts. An ASOF join would say so too, but cannot spill. */
static int
stage_versions(struct job *job, const struct table_state *dimension, const char *members,
               struct staged *versions, struct error *err)
{
    struct arena *arena = job->arena;
    const struct roles *roles = &dimension->head.roles;
    const char *start = quote_name(arena, roles->start);

    return write_staged_select(
        job,
        arena_printf(
            arena,
            "SELECT %s%s AS _granary_surrogate, if(%s = 1, DATE '-infinity', %s) AS _granary_from,"
            "  lead(%s, 1, DATE 'infinity') OVER (PARTITION BY %s ORDER BY %s) AS _granary_until "
            "FROM %s",
            members, quote_name(arena, roles->surrogate), quote_name(arena, roles->version), start,
            start, quote_names(arena, "", &dimension->head.key), start,
            scope_relation(arena, dimension, ALL_DAYS)),
        versions, err);
}

/* A fact's value in the type of the dimension's key. One that no member could have is NULL. */
static const char *
member_sql(struct arena *arena, const struct column *own, const struct column *key)
{
    const char *name = quote_name(arena, own->name);

    if (text_equal(own->type, key->type))
        return name;
    return arena_printf(arena, "if(%s, NULL, TRY_CAST(%s AS %s))",
                        sql_cast_fails(arena, own, key->type), name, key->type);
}

/* Facts and versions, both with the columns `members`, in parts if neither would fit in memory. */
static int
join_versions(struct job *job, const struct lookup_spec *lookup, const struct strings *members,
              const char *day, const struct staged *versions, const char **facts, struct error *err)
{
    struct arena *arena = job->arena;
    struct divisible select = { .before = "(WITH part AS MATERIALIZED (FROM" };
    const char *names = quote_names(arena, "", members);
    struct text join = { .arena = arena };
    struct staged joined;
    int64_t passes, rows = 0;

    if (passes_count(job, versions->rows, &passes, err) < 0 ||
        (passes > 1 && job_number(job, &rows, err, "SELECT count(*) FROM %s", *facts) < 0) ||
        passes_count(job, rows, &passes, err) < 0)
        return -1;
    text_addf(&join,
              "SELECT f.* EXCLUDE (%s%s), coalesce(v._granary_surrogate, %d)::BIGINT AS %s "
              "FROM %s f LEFT JOIN %s v ON %s >= v._granary_from AND %s < v._granary_until",
              names, passes > 1 ? ", _granary_surrogate, _granary_from, _granary_until" : "",
              UNKNOWN_MEMBER, quote_name(arena, lookup->name),
              passes > 1 ? "(FROM part WHERE _granary_surrogate IS NULL)" : *facts,
              passes > 1
                  ? "(SELECT COLUMNS('^_granary_') FROM part WHERE _granary_surrogate IS NOT NULL)"
                  : versions->relation,
              day, day);
    FOR_EACH (member, members)
        text_addf(&join, " AND f.%s = v.%s", *member, *member);
    joined.relation = arena_printf(arena, "(%s)", text_get(&join));
    select.after = arena_printf(arena, ") %s)", text_get(&join));
    /* A fact without a member matches nothing, so those need not crowd one part. */
    select.by = arena_printf(arena, "%s, if(%s IS NULL, random(), 0)", names,
                             strings_join(arena, members, " IS NULL OR "));
    select.rows = (struct staged){ arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)",
                                                *facts, versions->relation),
                                   .rows = rows + versions->rows };
    if (passes > 1 && parts_stage(job, &select, &joined, err) < 0)
        return -1;
    *facts = joined.relation;
    return 0;
}

/* Makes `facts`, which have `columns`, into a relation that has the lookup's column too. */
static int
look_up(struct job *job, const struct lookup_spec *lookup, const struct columns *columns,
        const char **facts, struct error *err) /* O1 */
{
    struct arena *arena = job->arena;
    const char *day = arena_printf(arena, "least(%s, DATE '9999-12-31')", /* which NULL gives */
                                   sql_day(arena, columns_find(columns, lookup->at)));
    struct text own = { .arena = arena }, theirs = { .arena = arena };
    struct strings members = { 0 };
    struct table_state dimension;
    struct staged versions;
    struct pairs on;

    if (job_read_table(job, lookup->dimension, STATE_FILES, &dimension, err) < 0)
        return -1;
    on = matched_columns(arena, lookup, &dimension.head);
    FOR_EACH (pair, &on) {
        const char *member = arena_printf(arena, "_granary_on%zu", members.count);

        ARRAY_PUSH(arena, &members, member);
        text_addf(&theirs, "%s AS %s, ", quote_name(arena, pair->value), member);
        text_addf(&own, ", %s AS %s",
                  member_sql(arena, columns_find(columns, pair->name),
                             columns_find(&dimension.head.columns, pair->value)),
                  member);
    }
    *facts = arena_printf(arena, "(SELECT *%s FROM %s)", text_get(&own), *facts);
    if (stage_versions(job, &dimension, text_get(&theirs), &versions, err) < 0)
        return -1;
    return join_versions(job, lookup, &members, day, &versions, facts, err);
}

int
lookups_apply(struct job *job, const struct input *input, struct reading **reading,
              struct error *err)
{
    struct columns columns = input_columns(job->arena, input);
    bool is_filtered = (*reading)->filter != NULL;
    struct staged staged;
    const char *sql;

    if (!input->looked_up.count)
        return 0;
    if (write_staged(job, *reading, &staged, err) < 0)
        return -1;
    sql = staged.relation;
    FOR_EACH (lookup, &input->spec->lookups)
        if (look_up(job, lookup, &input->columns, &sql, err) < 0)
            return -1;
    if (write_staged_select(job, sql, &staged, err) < 0)
        return -1;
    FOR_EACH (lookup, &input->spec->lookups) {
        int64_t unknown;

        if (job_number(job, &unknown, err, "SELECT count(*) FROM %s WHERE %s = %d", staged.relation,
                       quote_name(job->arena, lookup->name), UNKNOWN_MEMBER) < 0)
            return -1;
        if (unknown)
            job_log(job, LOG_WARNING, "%s has no member for %s; %s is %d there", lookup->dimension,
                    display_counted(job->arena, unknown, "row"), lookup->name, UNKNOWN_MEMBER);
    }
    *reading = reading_of_relation(job, &columns, staged.relation);
    (*reading)->is_cheap = true;
    (*reading)->filter = is_filtered ? "true" : NULL;
    return 0;
}

int
lookups_renew(struct job *job, const char **rows, struct error *err)
{
    FOR_EACH (lookup, &job->spec->lookups) {
        *rows = arena_printf(job->arena, "(SELECT * EXCLUDE (%s) FROM %s)",
                             quote_name(job->arena, lookup->name), *rows);
        if (look_up(job, lookup, &job->state.head.columns, rows, err) < 0)
            return -1;
    }
    return 0;
}

/* False if the table was loaded before this lookup, or its dimension, was defined as it is now. */
static bool
was_looked_up(struct arena *arena, const struct head *facts, const struct lookup_spec *lookup,
              const struct head *dimension)
{
    struct pairs on = matched_columns(arena, lookup, dimension);

    FOR_EACH (pair, &on)
        if (!columns_find(&facts->columns, pair->name))
            return false;
    return dimension->roles.surrogate && columns_find(&facts->columns, lookup->name) &&
           lookup->at && columns_find(&facts->columns, lookup->at);
}

/* A dimension that has only gained later days can change just unknown members and later facts. */
static int
find_doubtful(struct job *job, const struct lookup_spec *lookup,
              const struct table_state *dimension, int64_t seen, const char **condition,
              struct error *err)
{
    struct table_state before;

    *condition = "true";
    if (state_read(job->engine->store, job->arena, dimension->name, seen, STATE_HEAD, &before,
                   err) < 0)
        return -1;
    if (before.head.definition &&
        !spans_changed_since(&dimension->spans,
                             (struct day_range){ ALL_ROWS.first, before.head.date }, seen))
        *condition = arena_printf(
            job->arena, "%s = %d OR coalesce(%s > %s, true)", quote_name(job->arena, lookup->name),
            UNKNOWN_MEMBER, sql_day(job->arena, columns_find(&job->state.head.columns, lookup->at)),
            quote_day(job->arena, before.head.date));
    return 0;
}

int
lookups_outdated(struct job *job, const struct lookup_spec *lookup, const struct data_files *files,
                 int64_t seen, struct outdated *outdated, struct error *err) /* O2 */
{
    struct arena *arena = job->arena;
    const struct head *head = &job->state.head;
    const char *name = quote_name(arena, lookup->name);
    struct table_state dimension;
    const char *doubtful, *facts;
    int64_t any;
    struct pairs on;

    if (job_read_table(job, lookup->dimension, STATE_ALL, &dimension, err) < 0)
        return -1;
    *outdated = (struct outdated){ .commit = dimension.head.commit };
    if (!files->count || !spans_changed_since(&dimension.spans, ALL_ROWS, seen) ||
        !was_looked_up(arena, head, lookup, &dimension.head))
        return 0;
    if (find_doubtful(job, lookup, &dimension, seen, &doubtful, err) < 0)
        return -1;
    on = matched_columns(arena, lookup, &dimension.head);
    FOR_EACH (pair, &on)
        strings_add_once(arena, &outdated->deciding, pair->name);
    strings_add_once(arena, &outdated->deciding, lookup->at);
    facts = arena_printf(arena, "(SELECT * RENAME (%s AS _granary_stored) FROM %s WHERE %s)", name,
                         relation_sql(arena, head, files, WITH_FILE), doubtful);
    if (job_number(job, &any, err, "SELECT count(*) FROM (FROM %s LIMIT 1)", facts) < 0 ||
        (any && look_up(job, lookup, &head->columns, &facts, err) < 0))
        return -1;
    if (any)
        outdated->rows =
            arena_printf(arena, "(FROM %s WHERE %s IS DISTINCT FROM _granary_stored)", facts, name);
    return 0;
}
