#include "load/reuse.h"

#include "load/stage.h"
#include "sql/expression.h"

enum {
    SAMPLE_ROWS = 200,
    FEWEST_VALUES = 3
};

/* The key, if it is a counter that the table follows; else NULL. A shard has its own counter. */
static const char *
counter_of(const struct job *job)
{
    const struct head *head = &job->state.head;
    const struct column *cursor =
        job->spec->cursor ? columns_find(&head->columns, job->spec->cursor) : NULL;

    if (!cursor || type_is_temporal(cursor->type) || job->spec->input != INPUT_DATABASE)
        return NULL;
    FOR_EACH (name, &head->key)
        if (!name_equal(*name, cursor->name) && !text_equal(*name, SHARD_COLUMN))
            return NULL;
    return cursor->name;
}

/* Columns beside the key that tell the newest stored rows apart. */
struct telling {
    struct strings names;
    bool is_sure; /* several, in each of which most rows have a value of their own */
};

static int
find_telling(struct job *job, const struct columns *columns, const char *stored,
             const char *counter, struct telling *telling, struct error *err)
{
    struct text counts = { .arena = job->arena };
    struct strings varied = { 0 };
    struct grid found;

    FOR_EACH (column, columns)
        text_addf(&counts, ", list_unique(list(%s))", quote_name(job->arena, column->name));
    if (job_select(job, &found, err, "SELECT count(*)%s FROM (FROM %s ORDER BY %s DESC LIMIT %d)",
                   text_get(&counts), stored, quote_name(job->arena, counter), SAMPLE_ROWS) < 0)
        return -1;
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        int64_t rows = grid_int(&found, 0, 0), values = grid_int(&found, 0, i + 1);

        if (strings_find(&job->state.head.key, name) >= 0)
            continue;
        if (values >= FEWEST_VALUES)
            ARRAY_PUSH(job->arena, &varied, name);
        if (values >= FEWEST_VALUES ? 2 * values > rows : values == rows && rows > 1)
            ARRAY_PUSH(job->arena, &telling->names, name);
    }
    telling->is_sure = telling->names.count > 1;
    if (!telling->names.count || !(telling->is_sure || varied.count))
        telling->names = varied;
    return 0;
}

/*
 * The lowest id that has another row now, in each shard where such rows come after the last one
 * that is as it was; or, where an edit could pass for another row, are most of its rows.
 */
static int
find_reused(struct job *job, const char *pairs, const char *counter, const struct telling *telling,
            struct grid *found, struct error *err)
{
    struct arena *arena = job->arena;
    bool is_sharded = job->state.head.key.count > 1;
    struct text differs = { .arena = arena };

    FOR_EACH (name, &telling->names)
        text_add_item(&differs, ", ", "n.%s IS DISTINCT FROM o.%s", quote_name(arena, *name),
                      quote_name(arena, *name));
    return job_select(
        job, found, err,
        "SELECT min(id) FILTER (other) "
        "FROM (SELECT *, false NOT IN differs AS other, true NOT IN differs AS same "
        "      FROM (SELECT n.%s AS id, %s AS shard, [%s] AS differs FROM %s)) "
        "GROUP BY shard "
        "HAVING %s",
        quote_name(arena, counter), is_sharded ? "n." SHARD_COLUMN : "NULL", text_get(&differs),
        pairs,
        telling->is_sure
            ? "coalesce(max(id) FILTER (other) > max(id) FILTER (same), bool_or(other))"
            : "2 * count_if(other) > count(*)");
}

static int
refuse_if_reused(struct load *load, const char *pairs, const char *stored, const char *counter,
                 struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct columns columns = stage_compared(load);
    struct telling telling = { 0 };
    struct grid found;

    if (find_telling(job, &columns, stored, counter, &telling, err) < 0)
        return -1;
    if (!telling.names.count)
        return 0;
    if (find_reused(job, pairs, counter, &telling, &found, err) < 0)
        return -1;
    if (!grid_rows(&found))
        return 0;
    error_fail(err,
               "%s has another row under %s %s than was appended, with a different %s: its counter "
               "seems to have started again, and new rows would be dropped as repeats",
               load->input->label, counter, grid_cell(&found, 0, 0),
               strings_join(arena, &telling.names, " and "));
    return error_hint(
        err,
        "to keep old and new rows, set `key: [%s, %s]` and run with --full; if rows were only "
        "corrected, take them in with `granary diff %s --repair`",
        counter,
        telling.is_sure ? telling.names.items[0] : strings_join(arena, &telling.names, ", "),
        job->spec->name);
}

int
reuse_refuse(struct load *load, const char *fresh, const char *stored, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    const char *counter = counter_of(job);
    const char *same_key = quote_same(arena, "n", "o", &job->state.head.key);
    struct columns columns = stage_compared(load);
    struct grid counts;

    if (!counter || job->force)
        return 0;
    if (job_select(job, &counts, err,
                   "SELECT count_if(o._granary_hash IS NULL), count_if(o._granary_hash <> %s) "
                   "FROM %s n LEFT JOIN (SELECT %s, %s AS _granary_hash FROM %s) o ON %s",
                   sql_row_hash(arena, "n.", &columns), fresh,
                   quote_names(arena, "", &job->state.head.key), sql_row_hash(arena, "", &columns),
                   stored, same_key) < 0 ||
        (grid_int(&counts, 0, 1) &&
         refuse_if_reused(load,
                          arena_printf(arena, "%s n JOIN %s o ON %s", fresh, stored, same_key),
                          stored, counter, err) < 0))
        return -1;
    return !grid_int(&counts, 0, 0);
}

bool
reuse_key_is_longer(const struct strings *before, const struct strings *now)
{
    FOR_EACH (name, before)
        if (strings_find(now, *name) < 0 ||
            (strings_find(now, *name) != name - before->items && !text_equal(*name, SHARD_COLUMN)))
            return false;
    return before->count && now->count > before->count;
}
