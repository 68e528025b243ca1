#include "load/checks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/display.h"
#include "input/scope.h"
#include "job/parts.h"
#include "project/traits.h"
#include "sql/expression.h"
#include "sql/hive.h"
#include "sql/parse.h"
#include "store/rejects.h"

enum {
    SAMPLE_ROWS = 20
};

struct checking {
    struct load *load;
    struct job *job;
    const struct table_state *base;
    const char *written; /* the live rows of the files that the load wrote */
    const char *loaded;  /* the live rows that must be unique together: the share, or the table */
};

/* A check sets `complaint` if it fails, or gives a SELECT of the rows that break it. */
struct verdict {
    const char *complaint;
    const char *offenders;
};

static const char *
live_rows(struct job *job, const struct head *head, const struct data_files *files)
{
    const char *rows = relation_sql(job->arena, head, files, WITH_NOTHING);

    if (head->roles.end)
        return arena_printf(job->arena, "(FROM %s WHERE %s = DATE '%s')", rows,
                            quote_name(job->arena, head->roles.end), head->roles.open_end);
    return head->roles.deleted
               ? arena_printf(job->arena, "(FROM %s WHERE " DELETED_COLUMN " IS NULL)", rows)
               : rows;
}

/* The live rows of some days if the table keeps shares, else all of them. */
static const char *
rows_of_days(struct job *job, const struct table_state *state, struct day_range days)
{
    const struct head *head = &state->head;
    struct data_files files =
        head_has_shares(head) ? files_within(job->arena, &state->files, days, false) : state->files;
    const char *rows = live_rows(job, head, &files);

    return head_has_shares(head) && head->day_column
               ? arena_printf(
                     job->arena, "(FROM %s WHERE %s)", rows,
                     sql_in_days(job->arena, columns_find(&head->columns, head->day_column), days))
               : rows;
}

static const char *
first_column(const struct checking *checking, const struct check_spec *check)
{
    return quote_name(checking->job->arena, check->columns.items[0]);
}

static int
check_not_null(const struct checking *checking, const struct check_spec *check,
               struct verdict *verdict, struct error *err)
{
    (void)err;
    verdict->offenders = arena_printf(checking->job->arena, "FROM %s WHERE %s IS NULL",
                                      checking->written, first_column(checking, check));
    return 0;
}

static int
check_unique(const struct checking *checking, const struct check_spec *check,
             struct verdict *verdict, struct error *err)
{
    struct job *job = checking->job;
    struct staged rows = { .relation = checking->loaded };
    struct staged repeats;

    if (job_number(job, &rows.rows, err, "SELECT count(*) FROM %s", rows.relation) < 0 ||
        parts_find_repeats(job, &rows, &check->columns, &repeats, err) < 0)
        return -1;
    if (repeats.rows)
        verdict->offenders = arena_printf(
            job->arena, "SELECT t.* FROM %s t SEMI JOIN %s r USING (%s)", rows.relation,
            repeats.relation, quote_names(job->arena, "", &check->columns));
    return 0;
}

static int
check_accepted(const struct checking *checking, const struct check_spec *check,
               struct verdict *verdict, struct error *err)
{
    struct text values = { .arena = checking->job->arena };

    (void)err;
    FOR_EACH (value, &check->values)
        text_add_item(&values, ", ", "%s", quote_string(values.arena, *value));
    verdict->offenders =
        arena_printf(values.arena, "FROM %s WHERE %s NOT IN (%s)", checking->written,
                     first_column(checking, check), text_get(&values));
    return 0;
}

static int
check_references(const struct checking *checking, const struct check_spec *check,
                 struct verdict *verdict, struct error *err)
{
    struct job *job = checking->job;
    struct table_state other = job->state;
    struct data_files files;
    struct column *column;
    day_t newest;

    if (!name_equal(check->table, job->spec->name) &&
        (job_read_table(job, check->table, STATE_ALL, &other, err) < 0 ||
         scope_require_loaded(&other, err) < 0))
        return -1;
    if (columns_require(&other.head.columns, check->table, check->table_column, &column, err) < 0)
        return table_blame(job->spec, "checks", err);
    newest = spans_extent(&other.spans, SPANS_READ).last;
    newest = SPANS_READ & 1U << spans_at(&other.spans, checking->load->date)->kind ||
                     name_equal(check->table, job->spec->name)
                 ? checking->load->date
                 : newest;
    files =
        text_equal(other.head.load, "snapshot")
            ? files_within(job->arena, &other.files, (struct day_range){ newest, newest }, false)
            : other.files;
    verdict->offenders = arena_printf(
        job->arena, "SELECT t.* FROM %s t ANTI JOIN %s r ON t.%s = r.%s WHERE t.%s IS NOT NULL",
        checking->written, relation_sql(job->arena, &other.head, &files, WITH_NOTHING),
        first_column(checking, check), quote_name(job->arena, column->name),
        first_column(checking, check));
    return 0;
}

static int
count_at_source(const struct checking *checking, int64_t *rows, struct error *err)
{
    struct job *job = checking->job;
    int64_t received = atomic_load(&job->received);
    struct slice slice = table_has_shares(job->spec) ? checking->load->slice : (struct slice){ 0 };
    struct grid counts;

    slice.undated = false;
    slice.shard = NULL;
    if (input_count(job, checking->load->input, &slice, NULL, &counts, err) < 0)
        return -1;
    atomic_store(&job->received, received);
    *rows = 0;
    for (size_t row = 0; row < grid_rows(&counts); row++)
        *rows += grid_int(&counts, row, 1);
    return 0;
}

static int
count_days(struct job *job, const struct table_state *state, struct day_range days, int64_t *rows,
           struct error *err)
{
    return job_number(job, rows, err, "SELECT count(*) FROM %s", rows_of_days(job, state, days));
}

/* A day's share that is still growing can have too many rows, but not yet too few. */
static int
check_limits(const struct checking *checking, const struct row_limits *limits, day_t day,
             struct verdict *verdict, struct error *err)
{
    struct job *job = checking->job;
    struct arena *arena = job->arena;
    bool is_whole = job->spec->load != LOAD_DAILY || day < clock_today();
    const struct table_state *earlier = table_has_shares(job->spec) ? &job->state : checking->base;
    int64_t rows, before = 0;
    const char *found;

    if (count_days(job, &job->state, (struct day_range){ day, day }, &rows, err) < 0 ||
        (is_whole && limits->max_change_percent >= 0 && checking->base->head.definition &&
         count_days(job, earlier, (struct day_range){ day - 1, day - 1 }, &before, err) < 0))
        return -1;
    found = display_counted(arena, rows, "row");
    if (table_has_shares(job->spec))
        found = arena_printf(arena, "%s for %s", found, day_format(arena, day));
    if (is_whole && rows < limits->min)
        verdict->complaint = arena_printf(arena, "%s, fewer than %" PRId64, found, limits->min);
    else if (limits->max >= 0 && rows > limits->max)
        verdict->complaint = arena_printf(arena, "%s, more than %" PRId64, found, limits->max);
    else if (before && llabs(rows - before) * 100 > limits->max_change_percent * before)
        verdict->complaint =
            arena_printf(arena, "%s after %s, a change of more than %" PRId64 "%%", found,
                         display_count(arena, before), limits->max_change_percent);
    return 0;
}

/* Limits are for each new day. The history that a first load or a backfill's chunk brings is
 * spared. */
static struct day_range
limited_days(const struct checking *checking, struct day_range days)
{
    const struct table_state *base = checking->base;
    day_t date = checking->load->date;

    if (!table_has_shares(checking->job->spec))
        return (struct day_range){ date, date };
    if (days.first == days.last && base->head.definition)
        return days;
    return day_range_common(
        days, (struct day_range){ base->head.definition ? state_date(base) : date, DAY_LAST });
}

static int
check_rows(const struct checking *checking, const struct check_spec *check, struct verdict *verdict,
           struct error *err)
{
    struct job *job = checking->job;
    const struct load *load = checking->load;
    const struct row_limits *limits = &check->rows;
    struct day_range days = load->slice.kind == SLICE_DAYS
                                ? load->slice.days
                                : (struct day_range){ load->date, load->date };
    struct day_range limited = limited_days(checking, days);
    bool has_limits = limits->min >= 0 || limits->max >= 0 || limits->max_change_percent >= 0;
    int64_t rows, at_source;

    for (day_t day = limited.first; has_limits && day <= limited.last && !verdict->complaint; day++)
        if (check_limits(checking, limits, day, verdict, err) < 0)
            return -1;
    if (!limits->match_source || day_range_is_empty(days))
        return 0;
    if (count_days(job, &job->state, days, &rows, err) < 0 ||
        count_at_source(checking, &at_source, err) < 0)
        return -1;
    if (rows != at_source)
        verdict->complaint = arena_printf(job->arena, "%s, but the source has %s",
                                          display_counted(job->arena, rows, "row"),
                                          display_count(job->arena, at_source));
    return 0;
}

/* Measured from the end of the business date, or from now if that is still to come. */
static int
check_fresh(const struct checking *checking, const struct check_spec *check,
            struct verdict *verdict, struct error *err)
{
    struct job *job = checking->job;
    const struct load *load = checking->load;
    const struct column *column = columns_find(&job->state.head.columns, check->columns.items[0]);
    int64_t end = MIN_OF((load->date + 1) * MICROS_PER_DAY, clock_moment_of(clock_now_ms()));
    int64_t oldest = end - period_seconds(check->within) * MICROS_PER_SECOND;
    bool is_time = text_equal(column->type, "TIMESTAMP");
    struct grid newest;
    int64_t moment;

    if (load->slice.kind == SLICE_DAYS && load->slice.days.first != load->slice.days.last &&
        !day_range_has(load->slice.days, clock_today() - 1))
        return 0;
    if (job_select(job, &newest, err, "SELECT max(%s) FROM %s",
                   is_time ? first_column(checking, check) : sql_day(job->arena, column),
                   live_rows(job, &job->state.head, &job->state.files)) < 0)
        return -1;
    if (!grid_cell(&newest, 0, 0) || !moment_parse(grid_cell(&newest, 0, 0), &moment))
        verdict->complaint = "no row has a value";
    else if (moment + (is_time ? 0 : MICROS_PER_DAY) < oldest)
        verdict->complaint =
            arena_printf(job->arena, "the newest is %s, before %s", grid_cell(&newest, 0, 0),
                         moment_format(job->arena, oldest / MICROS_PER_SECOND * MICROS_PER_SECOND));
    return 0;
}

/* The table's own name stands for it as it would be after the commit. */
static int
check_sql(const struct checking *checking, const struct check_spec *check, struct verdict *verdict,
          struct error *err)
{
    struct job *job = checking->job;
    const struct project *project = job->engine->project;
    struct duck_conn *conn;
    struct strings names;
    struct scope scope;
    const char *sql;

    if (job_conn(job, &conn, err) < 0 ||
        project_expand(project, job->arena, check->sql, DIALECT_STANDARD, checking->load->date,
                       &sql, err) < 0 ||
        hive_prepare(conn, sql, err) < 0 || sql_tables_read(conn, job->arena, sql, &names, err) < 0)
        return -1;
    scope = scope_of(project, job->arena, &names);
    FOR_EACH (name, &scope.tables) {
        struct table_state state = job->state;

        if (!name_equal(*name, job->spec->name) &&
            (job_read_table(job, *name, STATE_FILES, &state, err) < 0 ||
             scope_require_loaded(&state, err) < 0))
            return -1;
        if (scope_define(conn, job->arena, *name, scope_relation(job->arena, &state, ALL_DAYS),
                         err) < 0)
            return -1;
    }
    verdict->offenders = arena_printf(job->arena, "FROM %s",
                                      quote_subquery(job->arena, hive_unfold(job->arena, sql)));
    return scope_define_views(project, conn, job->arena, &scope, err);
}

static int (*const checkers[])(const struct checking *, const struct check_spec *, struct verdict *,
                               struct error *) = {
    [CHECK_NOT_NULL] = check_not_null, [CHECK_UNIQUE] = check_unique,
    [CHECK_ACCEPTED] = check_accepted, [CHECK_REFERENCES] = check_references,
    [CHECK_ROWS] = check_rows,         [CHECK_FRESH] = check_fresh,
    [CHECK_SQL] = check_sql,
};

static int
keep_samples(const struct checking *checking, const struct check_spec *check,
             struct verdict *verdict, struct error *err)
{
    struct job *job = checking->job;
    struct rejects rejects = { 0 };
    struct grid sample;
    int64_t rows;

    if (job_number(job, &rows, err, "SELECT count(*) FROM (%s)", verdict->offenders) < 0)
        return -1;
    if (!rows)
        return 0;
    verdict->complaint = display_counted(job->arena, rows, "row");
    if (job_select(
            job, &sample, err,
            "SELECT to_json(t)::VARCHAR FROM (SELECT COLUMNS(*)::VARCHAR FROM (%s) LIMIT %d) t",
            verdict->offenders, SAMPLE_ROWS) < 0)
        return -1;
    FOR_EACH (row, &sample.cells)
        ARRAY_PUSH(job->arena, &rejects,
                   (struct reject){
                       .place = "check", .line = -1, .cause = check->label, .content = *row });
    return rejects_add(job->engine->store, job->run, job->spec->name, checking->load->date,
                       &rejects, err);
}

int
checks_run(struct load *load, const struct table_state *base, const struct data_files *added,
           struct error *err)
{
    struct job *job = load->job;
    const struct table_spec *spec = job->spec;
    struct checking checking = { .load = load, .job = job, .base = base };
    struct text failures = { .arena = job->arena };
    bool has_samples = false;
    struct column *column;

    if (!spec->checks.count ||
        (load->slice.kind == SLICE_DAYS && day_range_is_empty(load->slice.days) && !added->count))
        return 0;
    checking.written = live_rows(job, &job->state.head, added);
    checking.loaded =
        table_is_ranged(spec)
            ? live_rows(job, &job->state.head, &job->state.files)
            : rows_of_days(job, &job->state, (struct day_range){ load->date, load->date });
    FOR_EACH (check, &spec->checks) {
        struct verdict verdict = { 0 };

        FOR_EACH (name, &check->columns)
            if (columns_require(&job->state.head.columns, spec->name, *name, &column, err) < 0)
                return table_blame(spec, "checks", err);
        if (checkers[check->kind](&checking, check, &verdict, err) < 0 ||
            (verdict.offenders && keep_samples(&checking, check, &verdict, err) < 0))
            return error_add_context(err, "check %s", check->label);
        if (verdict.complaint)
            text_add_item(&failures, "; ", "%s: %s", check->label, verdict.complaint);
        has_samples |= verdict.complaint && verdict.offenders;
    }
    if (!failures.length)
        return 0;
    error_set(err, ERROR_CHECK, "check failed: %s", text_get(&failures));
    return error_hint(
        err,
        has_samples ? "the table keeps its old data; `granary rejects %s` shows some of the rows"
                    : "%s keeps its old data",
        spec->name);
}
