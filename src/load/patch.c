#include "load/patch.h"

#include "job/bounds.h"
#include "job/parts.h"
#include "sql/expression.h"

#define HASH "_granary_hash"

/* Such a file has several row groups, so all threads can share it and none is left waiting. */
enum {
    LARGE_ROWS = 500000
};

/* Files to replace, and a piece for each that has rows left. */
struct rewrite {
    struct data_files old;
    struct pieces pieces; /* each for one worker */
    struct pieces large;  /* each for all threads */
};

static const char *
rows_of(struct job *job, const struct data_file *first, size_t count)
{
    return relation_sql(job->arena, &job->state.head,
                        &(struct data_files){ .items = (struct data_file *)first, .count = count },
                        WITH_NOTHING);
}

static void
add_piece(struct job *job, struct rewrite *rewrite, const struct data_file *file,
          const char *select)
{
    bool is_large = file->rows >= LARGE_ROWS && job->state.head.partition.grain == GRAIN_NONE;
    struct pieces *pieces = is_large ? &rewrite->large : &rewrite->pieces;

    ARRAY_PUSH(job->arena, &rewrite->old, *file);
    if (select)
        ARRAY_PUSH(job->arena, pieces,
                   (struct piece){ .relation = select,
                                   .in_one_partition = true,
                                   .day = file->partition_day,
                                   .origin = file->origin,
                                   .days = file->days });
}

static int
finish(struct job *job, const struct rewrite *rewrite, struct error *err)
{
    const struct columns *columns = &job->state.head.columns;
    struct data_files files = { 0 };

    if (!rewrite->old.count)
        return 0;
    if (rewrite->pieces.count && write_files(job, reading_of_pieces(job, columns, &rewrite->pieces),
                                             DAY_NONE, &files, err) < 0)
        return -1;
    FOR_EACH (piece, &rewrite->large) {
        struct data_files written;

        if (write_files(job, reading_of_relation(job, columns, piece->relation), DAY_NONE, &written,
                        err) < 0)
            return -1;
        FOR_EACH (file, &written)
            file->origin = piece->origin;
        files_add(job->arena, &files, &written);
    }
    if (bounds_measure(job, &files, DAY_NONE, NULL, err) < 0)
        return -1;
    job->state.files = files_without(job->arena, &job->state.files, &rewrite->old);
    files_add(job->arena, &job->state.files, &files);
    return 0;
}

int
delta_of_select(struct job *job, const char *select, struct delta *delta, struct error *err)
{
    struct staged staged;
    struct grid counts;

    if (write_staged_select(job,
                            arena_printf(job->arena, "FROM (%s) ORDER BY " FILE_COLUMN, select),
                            &staged, err) < 0)
        return -1;
    *delta = (struct delta){ .relation = staged.relation };
    if (!staged.rows)
        return 0;
    if (job_select(job, &counts, err,
                   "SELECT count(*) FILTER (" PRESENT_COLUMN "), count(" FILE_COLUMN
                   ") FILTER (" PRESENT_COLUMN ") FROM %s",
                   staged.relation) < 0)
        return -1;
    delta->present = grid_int(&counts, 0, 0);
    delta->present_before = grid_int(&counts, 0, 1);
    delta->gone = staged.rows - delta->present;
    return 0;
}

static const char *
join_sides_sql(struct job *job, const char *fresh, const char *old, bool with_gone)
{
    struct arena *arena = job->arena;
    const struct strings *key = &job->state.head.key;
    struct text list = { .arena = arena };

    FOR_EACH (name, key)
        text_addf(&list, "coalesce(n.%s, o.%s) AS %s, ", quote_name(arena, *name),
                  quote_name(arena, *name), quote_name(arena, *name));
    return arena_printf(arena,
                        "SELECT %so." FILE_COLUMN ", n." HASH " IS NOT NULL AS " PRESENT_COLUMN
                        " FROM %s n %s JOIN %s o ON %s WHERE n." HASH " IS DISTINCT FROM o." HASH,
                        text_get(&list), fresh, with_gone ? "FULL" : "LEFT", old,
                        quote_same(arena, "n", "o", key));
}

/* Both sides are set aside together, and told apart again within each part. */
static int
join_in_parts(struct job *job, const char *fresh, const char *old, int64_t rows, bool with_gone,
              struct staged *joined, struct error *err)
{
    struct arena *arena = job->arena;
    struct divisible select = {
        .before = "(WITH part AS MATERIALIZED (FROM",
        .rows = { arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)", old, fresh),
                  .rows = rows },
        .after = arena_printf(arena, ") %s)",
                              join_sides_sql(job, "(FROM part WHERE " FILE_COLUMN " IS NULL)",
                                             "(FROM part WHERE " FILE_COLUMN " IS NOT NULL)",
                                             with_gone)),
        .by = quote_names(arena, "", &job->state.head.key),
    };

    return parts_stage(job, &select, joined, err);
}

/* Only keys and hashes meet in the join, so its memory does not grow with the table's width. */
int
delta_find(struct job *job, const struct delta_request *request, struct delta *delta,
           struct error *err)
{
    struct arena *arena = job->arena;
    const char *hash = sql_row_hash(arena, "", request->compared);
    const char *key = quote_names(arena, "", &job->state.head.key);
    const char *fresh = arena_printf(arena, "(SELECT %s, %s AS " HASH " FROM %s)", key, hash,
                                     request->fresh->relation);
    const char *old = arena_printf(
        arena, "(SELECT %s, CASE WHEN %s THEN %s END AS " HASH ", " FILE_COLUMN " FROM %s)", key,
        request->live ? request->live : "true", hash,
        relation_sql(arena, &job->state.head, request->files, WITH_FILE));
    struct staged joined = { .relation = join_sides_sql(job, fresh, old, request->with_gone) };
    int64_t old_rows = files_rows(request->files);

    /* The smaller side is the one that memory would hold. */
    if (MIN_OF(request->fresh->rows, old_rows) > PARTS_WHOLE_ROWS &&
        join_in_parts(job, fresh, old, request->fresh->rows + old_rows, request->with_gone, &joined,
                      err) < 0)
        return -1;
    return delta_of_select(job, joined.relation, delta, err);
}

const char *
delta_rows(struct job *job, const struct delta *delta, const struct staged *fresh)
{
    if (delta->present == fresh->rows)
        return fresh->relation;
    return arena_printf(
        job->arena, "(SELECT n.* FROM %s n SEMI JOIN (FROM %s WHERE " PRESENT_COLUMN ") d ON %s)",
        fresh->relation, delta->relation, quote_same(job->arena, "n", "d", &job->state.head.key));
}

int
patch_delta(struct job *job, const struct data_files *files, const struct delta *delta,
            const char *identity, const char *mark, struct error *err)
{
    struct arena *arena = job->arena;
    const char *same = identity ? identity : quote_same(arena, "o", "d", &job->state.head.key);
    struct rewrite rewrite = { 0 };
    struct grid hit;

    if (!delta->present_before && !delta->gone)
        return 0;
    if (job_select(job, &hit, err,
                   "SELECT " FILE_COLUMN ", count(*), bool_and(" PRESENT_COLUMN
                   ") FROM %s WHERE " FILE_COLUMN " IS NOT NULL GROUP BY 1 ORDER BY 1",
                   delta->relation) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&hit); row++) {
        const struct data_file *file = &files->items[grid_int(&hit, row, 0)];
        const char *old = rows_of(job, file, 1);
        const char *named = arena_printf(arena, "(FROM %s WHERE " FILE_COLUMN " = %s)",
                                         delta->relation, grid_cell(&hit, row, 0));
        const char *rest =
            arena_printf(arena, "SELECT o.* FROM %s o ANTI JOIN %s d ON %s", old, named, same);

        if (mark && !text_equal(grid_cell(&hit, row, 2), "true"))
            add_piece(
                job, &rewrite, file,
                arena_printf(
                    arena,
                    "(%s UNION ALL SELECT o.* REPLACE (%s) FROM %s o SEMI JOIN (FROM %s WHERE NOT " PRESENT_COLUMN
                    ") d ON %s)",
                    rest, mark, old, named, same));
        else
            add_piece(job, &rewrite, file,
                      grid_int(&hit, row, 1) == file->rows ? NULL
                                                           : arena_printf(arena, "(%s)", rest));
    }
    return finish(job, &rewrite, err);
}

static int
count_by_file(struct job *job, const struct data_files *files, const char *filter, struct grid *hit,
              struct error *err)
{
    *hit = grid_new(job->arena, "file,rows");
    return files->count
               ? job_select(job, hit, err,
                            "SELECT " FILE_COLUMN ", count(*) FROM %s o %s GROUP BY 1 ORDER BY 1",
                            relation_sql(job->arena, &job->state.head, files, WITH_FILE), filter)
               : 0;
}

int
patch_find(struct job *job, const struct data_files *files, const char *filter,
           struct data_files *found, struct error *err)
{
    struct grid hit;
    struct data_files holding = { 0 };

    if (count_by_file(job, files, filter, &hit, err) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&hit); row++)
        ARRAY_PUSH(job->arena, &holding, files->items[grid_int(&hit, row, 0)]);
    *found = holding;
    return 0;
}

/* `taken` and `left` follow the rows `o`, and part them in two. */
static int
remove_rows(struct job *job, const struct data_files *files, const char *taken, const char *left,
            int64_t *removed, struct error *err)
{
    struct rewrite rewrite = { 0 };
    struct grid hit;

    *removed = 0;
    if (count_by_file(job, files, taken, &hit, err) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&hit); row++) {
        const struct data_file *file = &files->items[grid_int(&hit, row, 0)];

        *removed += grid_int(&hit, row, 1);
        add_piece(job, &rewrite, file,
                  grid_int(&hit, row, 1) == file->rows
                      ? NULL
                      : arena_printf(job->arena, "(FROM %s o %s)", rows_of(job, file, 1), left));
    }
    return finish(job, &rewrite, err);
}

int
patch_remove_where(struct job *job, const struct data_files *files, const char *condition,
                   int64_t *removed, struct error *err)
{
    return remove_rows(job, files, arena_printf(job->arena, "WHERE %s", condition),
                       arena_printf(job->arena, "WHERE (%s) IS NOT TRUE", condition), removed, err);
}

int
patch_remove_matching(struct job *job, const struct data_files *files, const char *rows,
                      const char *matches, int64_t *removed, struct error *err)
{
    return remove_rows(job, files, arena_printf(job->arena, "SEMI JOIN %s n ON %s", rows, matches),
                       arena_printf(job->arena, "ANTI JOIN %s n ON %s", rows, matches), removed,
                       err);
}

bool
patch_is_inside(const struct data_file *file, const struct slice *slice)
{
    bool days_inside = day_range_is_empty(file->days) || (slice->days.first <= file->days.first &&
                                                          file->days.last <= slice->days.last);

    return !slice->shard && days_inside && (slice->undated || !file->has_undated);
}

int
patch_remove_slice(struct job *job, const struct data_files *files, const struct slice *slice,
                   const char *condition, struct error *err)
{
    struct data_files inside = { 0 };
    struct data_files astride;
    int64_t removed;

    FOR_EACH (file, files)
        if (patch_is_inside(file, slice))
            ARRAY_PUSH(job->arena, &inside, *file);
    astride = files_without(job->arena, files, &inside);
    job->state.files = files_without(job->arena, &job->state.files, &inside);
    return patch_remove_where(job, &astride, condition, &removed, err);
}

int
patch_each(struct job *job, const struct data_files *files, const char *before, const char *after,
           struct error *err)
{
    struct rewrite rewrite = { 0 };

    FOR_EACH (file, files)
        add_piece(job, &rewrite, file,
                  arena_printf(job->arena, "(%s%s%s)", before, rows_of(job, file, 1), after));
    return finish(job, &rewrite, err);
}

int
patch_copy(struct job *job, const struct data_files *files, bool joined, struct error *err)
{
    struct rewrite rewrite = { 0 };

    if (!joined)
        return patch_each(job, files, "FROM ", "", err);
    FOR_EACH (file, files)
        add_piece(job, &rewrite, file,
                  file == files->items ? rows_of(job, file, files->count) : NULL);
    return finish(job, &rewrite, err);
}
