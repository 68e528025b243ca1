#include "inspect/sides.h"

#include <inttypes.h>

#include "input/scope.h"
#include "load/definition.h"
#include "load/load.h"
#include "run/plan.h"
#include "sql/expression.h"

bool
sides_are_past(const struct diff_request *request)
{
    return request->run || request->snapshots[0] != DAY_NONE;
}

int
sides_open_job(struct engine *engine, const struct diff_request *request, struct job **job,
               struct error *err)
{
    if (request->spec->load == LOAD_VIEW)
        return error_usage(err, "a view stores no rows, so it has none to compare");
    return job_open(engine, request->spec, 0, STATE_ALL, job, err);
}

/* A changed filter is what a diff may well be asked about; another layout cannot be compared. */
int
sides_dates(struct job *job, const struct diff_request *request, struct day_ranges *dates,
            struct error *err)
{
    bool changed;

    if (definition_check(job, true, &changed, err) < 0)
        return -1;
    if (changed && (job->state.head.partition.grain != job->spec->partition.grain ||
                    !name_equal(job->state.head.day_column, job->spec->day_column) ||
                    !name_equal(job->state.head.partition.by, job->spec->partition.by))) {
        error_usage(err, "its partitioning has changed since its rows were loaded");
        return error_hint(err, "run `granary run %s --full` first", job->spec->name);
    }
    return plan_compared_dates(job, request->date, request->days, dates, err);
}

int
sides_with_input(struct job *job, const struct diff_request *request, day_t date,
                 struct input_sides *sides, struct error *err)
{
    struct load load = { .job = job, .date = date, .repairs = true };

    if (plan_compared_input(&load, err) < 0)
        return -1;
    sides->input = load.input;
    if (compare_scope(job, date, request->days, &sides->rows, &sides->slice, err) < 0)
        return -1;
    return kept_set_apart(&load, &sides->slice, request->days, &sides->rows, &sides->kept, err);
}

static int
read_around_run(struct job *job, int64_t run, struct table_state *before, struct table_state *after,
                struct error *err)
{
    struct store *store = job->engine->store;
    struct run_record record;
    struct records found;
    const struct value *row;

    snapshot_release(&job->snapshot);
    if (snapshot_take_with_past(store, &job->snapshot, err) < 0 ||
        journal_run(store, job->arena, run, &record, err) < 0 ||
        catalog_select(
            store->catalog, job->arena,
            "SELECT min(c.id), max(c.id), t.oldest, (SELECT sum(partitions) FROM steps WHERE run = ?2 AND table_name = t.name) FROM tables t LEFT JOIN commits c ON c.table_id = t.id AND c.run = ?2 WHERE t.id = ?1",
            BINDS(bind_int(job->state.id), bind_int(run)), &found, err) < 0)
        return -1;
    row = found.items[0];
    if (row[0].is_null ? row[3].number > 0 : row[0].number <= row[2].number)
        return error_fail(err, "what run %" PRId64 " replaced has been collected by gc", run);
    if (row[0].is_null) {
        *before = *after = job->state;
        return 0;
    }
    if (state_read(store, job->arena, job->spec->name, row[0].number - 1, STATE_FILES, before,
                   err) < 0)
        return -1;
    return state_read(store, job->arena, job->spec->name, row[1].number, STATE_FILES, after, err);
}

/* Across a whole table, a key is one row only within its share or its version. */
static int
sides_around_run(struct job *job, int64_t run, struct past_sides *sides, struct error *err)
{
    struct arena *arena = job->arena;
    struct table_state before, after;
    struct data_files removed, added;
    const struct head *head;

    if (read_around_run(job, run, &before, &after, err) < 0)
        return -1;
    head = after.head.definition ? &after.head : &before.head;
    removed = files_without(arena, &before.files, &after.files);
    added = files_without(arena, &after.files, &before.files);
    *sides = (struct past_sides){ relation_sql(arena, head, &removed, WITH_PARTITION),
                                  relation_sql(arena, head, &added, WITH_PARTITION),
                                  columns_copy(arena, &head->columns),
                                  { 0 } };
    if (head_has_shares(head) && !head->partition.by) {
        ARRAY_PUSH(arena, &sides->columns, partition_column(&head->partition, 0));
        if (head->key.count)
            ARRAY_PUSH(arena, &sides->key, head->partition.names.items[0]);
    }
    FOR_EACH (name, &head->key)
        ARRAY_PUSH(arena, &sides->key, *name);
    if (head->roles.version)
        ARRAY_PUSH(arena, &sides->key, head->roles.version);
    return 0;
}

static int
sides_as_of(struct job *job, const day_t dates[2], struct past_sides *sides, struct error *err)
{
    const struct head *head = &job->state.head;
    const struct roles *roles = &head->roles;

    *sides = (struct past_sides){ .key = head->key };
    FOR_EACH (column, &head->columns)
        if (!name_equal(column->name, roles->start) && !name_equal(column->name, roles->end) &&
            !name_equal(column->name, roles->version) &&
            !name_equal(column->name, roles->surrogate))
            ARRAY_PUSH(job->arena, &sides->columns, *column);
    return scope_as_of(job->arena, &job->state, dates[0], &sides->old, err) < 0
               ? -1
               : scope_as_of(job->arena, &job->state, dates[1], &sides->fresh, err);
}

int
sides_with_past(struct job *job, const struct diff_request *request, struct past_sides *sides,
                struct error *err)
{
    const struct column *day;
    const char *within;

    if (!job->state.head.commit)
        return scope_require_loaded(&job->state, err);
    if ((request->run ? sides_around_run(job, request->run, sides, err)
                      : sides_as_of(job, request->snapshots, sides, err)) < 0)
        return -1;
    if (request->days.first == DAY_FIRST && request->days.last == DAY_LAST)
        return 0;
    day = job->spec->day_column ? columns_find(&sides->columns, job->spec->day_column) : NULL;
    if (!day)
        return error_usage(err, "it has no column to take a range of days by");
    within = sql_in_days(job->arena, day, request->days);
    sides->old = arena_printf(job->arena, "(FROM %s WHERE %s)", sides->old, within);
    sides->fresh = arena_printf(job->arena, "(FROM %s WHERE %s)", sides->fresh, within);
    return 0;
}
