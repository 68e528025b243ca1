#include "load/compare.h"

#include "input/scope.h"
#include "job/passes.h"
#include "load/fold.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"

#define BUCKET "(" IDENTITY_COLUMN " & 16383::UBIGINT)"

enum {
    MOST_KEYS_ASKED_FOR = 20000
};

bool
compare_keeps_gone(const struct table_spec *spec, const struct input *input)
{
    if (spec->load == LOAD_MERGE || spec->load == LOAD_HISTORY)
        return !input->is_complete || spec->deletes == DELETES_IGNORE;
    return spec->load == LOAD_APPEND && !fold_made(input);
}

const char *
compared_rows_sql(struct arena *arena, const struct compared_rows *rows, const char *condition)
{
    return arena_printf(arena, "(FROM %s WHERE %s AND %s)",
                        rows->relation ? rows->relation
                                       : relation_sql(arena, rows->head, &rows->files, WITH_FILE),
                        rows->live ? rows->live : "true", condition ? condition : "true");
}

int
compared_rows_days(struct job *job, const struct compared_rows *rows, struct day_range days,
                   struct day_ranges *filled, struct error *err)
{
    struct arena *arena = job->arena;
    const struct column *column = columns_find(&rows->head->columns, rows->head->day_column);
    struct compared_rows opened = *rows;
    struct grid found;

    *filled = (struct day_ranges){ 0 };
    opened.files = files_within(arena, &rows->files, days, false);
    if (job_select(job, &found, err, "SELECT DISTINCT %s - DATE '1970-01-01' FROM %s ORDER BY 1",
                   sql_day(arena, column),
                   compared_rows_sql(arena, &opened, sql_in_days(arena, column, days))) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&found); row++) {
        day_t day = (day_t)grid_int(&found, row, 0);

        day_ranges_add(arena, filled, (struct day_range){ day, day });
    }
    return 0;
}

int
compare_scope(struct job *job, day_t date, struct day_range days, struct compared_rows *rows,
              struct slice *slice, struct error *err)
{
    struct arena *arena = job->arena;
    const struct table_spec *spec = job->spec;
    const struct table_state *state = &job->state;
    const struct head *head = &state->head;
    struct day_range expired = spans_extent(&state->spans, SPANS_OF(EXPIRED));

    *rows = (struct compared_rows){ .head = head, .files = state->files };
    *slice = (struct slice){ 0 };
    if (!head->definition)
        return 0;
    if (table_is_ranged(spec)) {
        /* Days still to come, and those let go on purpose, are no difference. */
        *slice = (struct slice){
            .kind = SLICE_DAYS,
            .undated = true,
            .days = { day_range_is_empty(expired) ? DAY_FIRST : expired.last + 1,
                      MAX_OF(MAX_OF(date, head->date), days.last == DAY_LAST ? date : days.last) }
        };
    } else if (table_is_change_log(spec)) {
        slice->kind = SLICE_BASELINE;
        return scope_as_of(arena, state, date, &rows->relation, err);
    } else if (table_has_shares(spec)) {
        rows->files = files_within(arena, &state->files, (struct day_range){ date, date }, false);
        *slice = spec->day_column ? (struct slice){ .kind = SLICE_DAYS, .days = { date, date } }
                                  : *slice;
    } else if (head->roles.end) {
        rows->files =
            files_within(arena, &state->files, (struct day_range){ date, DAY_LAST }, false);
        rows->live =
            arena_printf(arena, "%s BETWEEN %s AND %s", quote_day(arena, date),
                         quote_name(arena, head->roles.start), quote_name(arena, head->roles.end));
    } else if (head->roles.deleted) {
        rows->live = DELETED_COLUMN " IS NULL";
    }
    return 0;
}

bool
compare_narrow(const struct table_spec *spec, struct day_range days, struct slice *slice)
{
    if (!spec->day_column || (days.first == DAY_FIRST && days.last == DAY_LAST))
        return false;
    *slice = (struct slice){ .kind = SLICE_DAYS,
                             .days = slice->kind == SLICE_DAYS ? day_range_common(days, slice->days)
                                                               : days };
    return true;
}

static const char *
identity_list(struct arena *arena, const struct comparison *comparison)
{
    return arena_printf(arena, "%s%s%s AS " IDENTITY_COLUMN,
                        quote_names(arena, "", &comparison->key), comparison->key.count ? ", " : "",
                        sql_row_hash(arena, "", &comparison->columns));
}

const char *
comparison_match(struct arena *arena, const struct comparison *comparison, const char *left,
                 const char *right)
{
    if (comparison->key.count)
        return quote_same(arena, left, right, &comparison->key);
    return arena_printf(arena, "%s = %s." IDENTITY_COLUMN,
                        sql_row_hash(arena, arena_printf(arena, "%s.", left), &comparison->columns),
                        right);
}

/* Sums by a hash's low bits take little memory, and nearly all agree when few rows differ. */
static int
find_unequal_buckets(struct job *job, const char *both, struct staged *buckets, struct error *err)
{
    return write_staged_select(
        job,
        arena_printf(job->arena,
                     "SELECT " BUCKET
                     " AS bucket, count(*) AS size FROM %s GROUP BY 1 HAVING sum(" SIGN_COLUMN
                     ") <> 0 "
                     "OR sum(" SIGN_COLUMN " * (" IDENTITY_COLUMN " >> 16)::BIGINT) <> 0",
                     both),
        buckets, err);
}

/*
 * The keys, or hashes, whose rows are not the same on both sides. Without `with_gone`, only those
 * with a row that the old side lacks. If there are none, there may be no relation.
 */
static int
find_differing(struct job *job, const struct comparison *comparison, const char *old,
               const char *fresh_identities, bool with_gone, struct staged *differing,
               struct error *err)
{
    struct arena *arena = job->arena;
    const char *key = quote_names(arena, "", &comparison->key);
    const char *both = arena_printf(
        arena, "(SELECT *, 1 AS " SIGN_COLUMN " FROM %s UNION ALL SELECT %s, -1 FROM %s)",
        fresh_identities, identity_list(arena, comparison), old);
    struct divisible select = {
        arena_printf(arena, "SELECT DISTINCT %s FROM", *key ? key : IDENTITY_COLUMN),
        .after =
            arena_printf(arena, "GROUP BY %s%s" IDENTITY_COLUMN " HAVING sum(" SIGN_COLUMN ") %s 0",
                         key, *key ? ", " : "", with_gone ? "<>" : ">"),
        .by = *key ? key : IDENTITY_COLUMN
    };
    struct staged buckets;

    *differing = (struct staged){ 0 };
    if (find_unequal_buckets(job, both, &buckets, err) < 0)
        return -1;
    if (!buckets.rows)
        return 0;
    select.rows.relation = arena_printf(
        arena, "(FROM %s WHERE " BUCKET " IN (SELECT bucket FROM %s))", both, buckets.relation);
    if (job_number(job, &select.rows.rows, err, "SELECT sum(size)::BIGINT FROM %s",
                   buckets.relation) < 0)
        return -1;
    return parts_stage(job, &select, differing, err);
}

static int
stage_rows_among(struct job *job, const struct comparison *comparison, const char *rows,
                 const struct staged *differing, struct staged *found, struct error *err)
{
    struct arena *arena = job->arena;
    struct divisible join = {
        arena_printf(arena, "SELECT r.* FROM %s r SEMI JOIN", rows), *differing,
        arena_printf(arena, "d ON %s", comparison_match(arena, comparison, "r", "d")),
        comparison->key.count ? quote_names(arena, "", &comparison->key) : IDENTITY_COLUMN
    };

    return passes_stage(job, &join, found, err);
}

int
compare_relations(struct job *job, const char *old, const char *fresh,
                  const struct columns *columns, const struct strings *key,
                  struct comparison *comparison, struct error *err)
{
    struct staged differing;

    *comparison = (struct comparison){ .columns = *columns, .key = *key };
    if (find_differing(job, comparison, old,
                       arena_printf(job->arena, "(SELECT %s FROM %s)",
                                    identity_list(job->arena, comparison), fresh),
                       true, &differing, err) < 0)
        return -1;
    if (!differing.rows)
        return 0;
    if (stage_rows_among(job, comparison, fresh, &differing, &comparison->fresh, err) < 0)
        return -1;
    return stage_rows_among(job, comparison, old, &differing, &comparison->old, err);
}

/* Makes a reading yield only each row's key and hash. */
static void
reduce_to_identity(struct arena *arena, const struct comparison *comparison,
                   struct reading *reading)
{
    struct columns columns = { 0 };

    FOR_EACH (name, &comparison->key)
        ARRAY_PUSH(arena, &columns, *columns_find(&reading->columns, *name));
    ARRAY_PUSH(arena, &columns, (struct column){ .name = IDENTITY_COLUMN, .type = "UBIGINT" });
    reading->then = identity_list(arena, comparison);
    reading->relation = reading->relation ? arena_printf(arena, "(SELECT %s FROM %s)",
                                                         reading->then, reading->relation)
                                          : NULL;
    reading->columns = columns;
}

/* The new side of a comparison with an input. */
struct fresh_rows {
    struct input *input;
    struct staged latest; /* if it has a relation, read in the input's place */
};

int
compare_latest_rows(struct job *job, struct input *input, const struct slice *slice,
                    struct staged *latest, struct error *err)
{
    *latest = (struct staged){ 0 };
    if (job->spec->load < LOAD_APPEND || !input->key.count || input->key_is_unique)
        return 0;
    return stage_by_key(&(struct load){ .job = job, .input = input, .date = input->date }, slice,
                        latest, err);
}

const char *
compare_days_sql(struct job *job, const struct input *input, const struct slice *slice)
{
    struct columns columns = input_columns(job->arena, input);

    return slice->kind == SLICE_DAYS
               ? slice_condition(job->arena, job->spec, &columns, input->date, slice)
               : NULL;
}

static int
read_fresh(struct job *job, const struct fresh_rows *fresh, const struct slice *slice,
           struct reading **reading, struct error *err)
{
    struct compared_rows rows = { .relation = fresh->latest.relation };

    if (!rows.relation)
        return input_read(job, fresh->input, slice, reading, err);
    *reading = reading_of_relation(
        job, &fresh->latest.columns,
        compared_rows_sql(job->arena, &rows, compare_days_sql(job, fresh->input, slice)));
    return 0;
}

static int
fetch_differing(struct job *job, const struct fresh_rows *fresh, const struct slice *slice,
                const struct staged *differing, struct comparison *comparison, struct error *err)
{
    struct slice asked = *slice;
    struct reading *reading;
    struct staged all;
    struct grid keys;
    int64_t passes;

    if (comparison->key.count && differing->rows <= MOST_KEYS_ASKED_FOR) {
        if (job_select(job, &keys, err, "FROM %s", differing->relation) < 0)
            return -1;
        asked.keys = &keys;
    }
    if (read_fresh(job, fresh, &asked, &reading, err) < 0 ||
        passes_count(job, differing->rows * (int64_t)job->workers, &passes, err) < 0)
        return -1;
    all.relation = reading->relation;
    /* Each worker would hold the whole list, so a long one is joined afterwards. */
    if (passes > 1 && write_staged(job, reading, &all, err) < 0)
        return -1;
    if (all.relation)
        return stage_rows_among(job, comparison, all.relation, differing, &comparison->fresh, err);
    reading->joined = arena_printf(job->arena, "r SEMI JOIN %s d ON %s", differing->relation,
                                   comparison_match(job->arena, comparison, "r", "d"));
    return write_staged(job, reading, &comparison->fresh, err);
}

/* Without a key, a table that keeps what is gone differs only in the copies that it lacks. */
static int
reduce_to_additions(struct job *job, const char *old, struct comparison *comparison,
                    struct error *err)
{
    struct arena *arena = job->arena;
    const char *hash = sql_row_hash(arena, "", &comparison->columns);

    return write_staged_select(
        job,
        arena_printf(arena,
                     "SELECT * EXCLUDE (" IDENTITY_COLUMN ", " SIGN_COLUMN ") FROM ("
                     "  FROM (SELECT *, %s AS " IDENTITY_COLUMN ", 1 AS " SIGN_COLUMN " FROM %s "
                     "        UNION ALL BY NAME "
                     "        SELECT %s AS " IDENTITY_COLUMN ", -1 AS " SIGN_COLUMN
                     " FROM %s) " WITHOUT_TWINS ") WHERE " SIGN_COLUMN " > 0",
                     hash, comparison->fresh.relation, hash, old),
        &comparison->fresh, err);
}

int
compare_with_input(struct job *job, struct input *input, const struct compared_rows *rows,
                   const struct slice *all, struct day_range days, struct comparison *comparison,
                   struct error *err)
{
    struct arena *arena = job->arena;
    const struct table_spec *spec = job->spec;
    struct columns columns = input_columns(arena, input);
    struct slice narrow = *all;
    bool is_narrowed = compare_narrow(spec, days, &narrow);
    const struct slice *followed = input->key.count ? all : &narrow;
    bool keeps_gone = compare_keeps_gone(spec, input);
    /* A key that is gone from some days may have moved to others. */
    bool seeks_gone = !keeps_gone || (is_narrowed && input->key.count);
    struct compared_rows searched = *rows;
    struct staged none = { .relation = relation_sql(arena, rows->head, &(struct data_files){ 0 },
                                                    WITH_FILE) };
    struct staged identities, differing;
    struct fresh_rows fresh = { .input = input };
    struct reading *reading;
    const char *old;

    *comparison = (struct comparison){ .key = input->key };
    FOR_EACH (column, &columns)
        if (strings_find(&input->absent, column->name) < 0 &&
            !name_equal(column->name, spec->load == LOAD_HISTORY ? spec->changed_at : NULL))
            ARRAY_PUSH(arena, &comparison->columns, *column);
    if (is_narrowed)
        searched.files = files_within(arena, &rows->files, narrow.days, false);
    if (compare_latest_rows(job, input, all, &fresh.latest, err) < 0 ||
        read_fresh(job, &fresh, &narrow, &reading, err) < 0)
        return -1;
    reduce_to_identity(arena, comparison, reading);
    if (write_staged(job, reading, &identities, err) < 0 ||
        find_differing(job, comparison,
                       compared_rows_sql(arena, &searched, compare_days_sql(job, input, &narrow)),
                       identities.relation, seeks_gone, &differing, err) < 0)
        return -1;
    comparison->identities = identities;
    comparison->fresh = comparison->old = none;
    if (!differing.rows)
        return 0;
    if (fetch_differing(job, &fresh, followed, &differing, comparison, err) < 0)
        return -1;
    old = compared_rows_sql(arena, rows, compare_days_sql(job, input, followed));
    if (keeps_gone && input->key.count)
        differing = comparison->fresh;
    if (stage_rows_among(job, comparison, old, &differing, &comparison->old, err) < 0)
        return -1;
    if (!keeps_gone || input->key.count || !comparison->old.rows)
        return 0;
    old = comparison->old.relation;
    comparison->old = none;
    return reduce_to_additions(job, old, comparison, err);
}
