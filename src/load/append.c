/*
 * `append`: each row exactly once. What is read again is dropped by key; without a key, the range
 * that is read again takes the place of the one that was.
 */
#include "job/bounds.h"
#include "load/append_files.h"
#include "load/patch.h"
#include "load/reuse.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"

static int
append_by_key(struct load *load, const struct slice *slice, struct error *err)
{
    struct job *job = load->job;
    struct data_files candidates;
    const char *stored;
    struct staged staged;
    int rc;

    if (stage_by_key(load, slice, &staged, err) < 0)
        return -1;
    if (!staged.rows)
        return 0;
    if (bounds_by_key(job, &job->state.files, staged.relation, &candidates, err) < 0)
        return -1;
    stored = relation_sql(job->arena, &job->state.head, &candidates, WITH_NOTHING);
    rc = candidates.count ? reuse_refuse(load, staged.relation, stored, err) : 0;
    if (rc == 0)
        rc = load_add_select(load,
                             arena_printf(job->arena, "%s n ANTI JOIN %s o ON %s", staged.relation,
                                          stored,
                                          quote_same(job->arena, "n", "o", &job->state.head.key)),
                             NULL, &job->tally.written, err);
    job->tally.unchanged = staged.rows - job->tally.written;
    return MIN_OF(rc, 0);
}

static struct data_files
files_in_slice(struct job *job, const struct slice *slice)
{
    struct data_files files = { 0 };
    __int128 lowest = INT64_MAX;

    if (slice->kind == SLICE_DAYS)
        return files_within(job->arena, &job->state.files, slice->days, slice->undated);
    FOR_EACH (floor, &slice->floors)
        lowest = MIN_OF(lowest, floor->value);
    FOR_EACH (file, &job->state.files)
        if (slice->kind != SLICE_PAST || *slice->floors.items[0].shard ||
            file->cursor_high >= lowest)
            ARRAY_PUSH(job->arena, &files, *file);
    return files;
}

/* Which stored rows the `fresh` ones stand for. A range of days spares those that were purged, and
 * any range those that have expired upstream. */
static const char *
reread_condition(const struct load *load, const struct slice *slice, const char *fresh)
{
    const struct job *job = load->job;
    const char *within =
        slice_condition(job->arena, job->spec, &job->state.head.columns, load->date, slice);
    const char *cursor = job->spec->cursor ? quote_name(job->arena, job->spec->cursor) : NULL;

    if (!cursor || (slice->kind != SLICE_DAYS && !load->withdrawal.has_expired_rows))
        return within;
    return arena_printf(job->arena, "(%s AND (%s IS NULL OR %s IN (SELECT %s FROM %s)))",
                        within ? within : "true", cursor, cursor, cursor, fresh);
}

/*
 * With --full, no cursor, or a source that has nothing at all, what was appended stays. So it does
 * where copied rows, which are withdrawn one by one, may lie among those of expired days.
 */
static bool
replaces_range(const struct load *load, const struct slice *slice, const struct staged *fresh)
{
    const struct table_spec *spec = load->job->spec;

    if (load->withdrawal.has_expired_rows && table_copies_rows(spec))
        return false;
    return slice->kind != SLICE_ALL && spec->cursor && fresh->rows;
}

static int
append_without_key(struct load *load, const struct slice *slice, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct columns compared = stage_compared(load);
    struct data_files files = files_in_slice(job, slice);
    const char *condition, *old;
    struct reading *reading;
    struct staged staged, extra;
    int64_t before;

    if (load_read(load, slice, &reading, err) < 0 || write_staged(job, reading, &staged, err) < 0)
        return -1;
    condition = reread_condition(load, slice, staged.relation);
    old = arena_printf(arena, "(FROM %s WHERE %s)",
                       relation_sql(arena, &job->state.head, &files, WITH_NOTHING),
                       condition ? condition : "true");
    if (job_number(job, &before, err, "SELECT count(*) FROM %s", old) < 0 ||
        write_staged_select(job, sql_surplus(arena, &compared, staged.relation, old), &extra, err) <
            0)
        return -1;
    job->tally.written = extra.rows;
    job->tally.unchanged = staged.rows - extra.rows;
    if (before > job->tally.unchanged && replaces_range(load, slice, &staged)) {

        int64_t lost = before - job->tally.unchanged;

        job->tally.removed += lost;
        if (load_guard(load, files_rows(&job->state.files), lost, 1, err) < 0 ||
            patch_remove_where(job, &files, condition, &before, err) < 0)
            return -1;
        return load_add_select(load, staged.relation, NULL, NULL, err);
    }
    return extra.rows
               ? load_add_select(load,
                                 arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)",
                                              extra.relation,
                                              relation_empty_sql(arena, &job->state.head.columns)),
                                 NULL, NULL, err)
               : 0;
}

/* With neither key nor cursor, a date's rows are known by the date, and a rerun replaces them. */
static int
append_by_date(struct load *load, struct error *err)
{
    struct job *job = load->job;
    const char *origin = day_format(job->arena, load->date);
    struct data_files kept = { 0 };

    FOR_EACH (file, &job->state.files)
        if (!text_equal(file->origin, origin))
            ARRAY_PUSH(job->arena, &kept, *file);
    job->state.files = kept;
    return stage_skip(load, &load->slice, NULL, origin, err);
}

static int
apply(struct load *load, struct error *err)
{
    struct job *job = load->job;
    struct slice slice;

    if (append_files_applies(load))
        return append_files(load, err);
    if (!job->state.head.key.count && table_is_dated(job->spec))
        return append_by_date(load, err);
    if (load_open_cursor(load, load->whole, &slice, err) < 0)
        return -1;
    if (!job->state.files.count && (load->input->key_is_unique || !job->state.head.key.count))
        return stage_skip(load, &slice, NULL, NULL, err);
    return job->state.head.key.count ? append_by_key(load, &slice, err)
                                     : append_without_key(load, &slice, err);
}

const struct load_ops append_load = { .apply = apply };
