#include "load/withdraw.h"

#include "load/fold.h"
#include "load/leftover.h"
#include "load/patch.h"
#include "load/recall.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"

/* Whether a withdrawn row, or its milestones, would stay when the input is read again. */
static bool
outlives_withdrawal(const struct load *load)
{
    const struct table_spec *spec = load->job->spec;

    if (spec->load == LOAD_APPEND)
        return load->job->state.head.key.count || spec->cursor;
    return spec->load == LOAD_MERGE && spec->deletes != DELETES_IGNORE &&
           (!load->input->is_complete || spec->milestones.count);
}

/* Without a key, computed rows may differ each time they are read, so they go by their cursor. */
static bool
goes_by_cursor(const struct job *job)
{
    return !job->state.head.key.count && !table_copies_rows(job->spec);
}

static struct columns
identifying_columns(const struct load *load)
{
    const struct job *job = load->job;

    return goes_by_cursor(job)
               ? (struct columns){ columns_find(&job->state.head.columns, job->spec->cursor), 1, 0 }
               : recall_columns(load);
}

static int
remove_rows(struct load *load, const struct staged *withdrawn, struct error *err)
{
    struct job *job = load->job;
    struct columns columns = identifying_columns(load);
    struct data_files files = state_copy(job->arena, &job->state).files;
    int64_t removed;

    if (patch_remove_matching(job, &files, withdrawn->relation,
                              arena_printf(job->arena, "%s = %s",
                                           sql_row_hash(job->arena, "o.", &columns),
                                           sql_row_hash(job->arena, "n.", &columns)),
                              &removed, err) < 0)
        return -1;
    job->tally.removed += removed;
    return 0;
}

/* The table's last commit that holds all expired days, and no day that has changed since; if any.
 */
static int
find_sound_commit(struct load *load, struct table_state *past, bool *is_found, struct error *err)
{
    struct job *job = load->job;
    const struct head *now = &job->state.head;

    *is_found = false;
    for (int64_t commit = now->commit; !*is_found; commit = past->head.commit) {
        if (state_read(job->engine->store, job->arena, job->state.name, commit - 1, STATE_HEAD,
                       past, err) < 0)
            return -1;
        if (past->head.commit < past->oldest || !text_equal(past->head.definition, now->definition))
            return 0;
        if (withdrawal_only_added_since(job, &load->withdrawal, past->head.seen, is_found, err) < 0)
            return -1;
    }
    return state_read(job->engine->store, job->arena, job->state.name, past->head.commit,
                      STATE_FILES, past, err);
}

/* A key that the input still has needs nothing from expired days, unless it is a milestone. */
static int
tell_of_doubtful_keys(struct load *load, const struct staged *withdrawn, struct error *err)
{
    struct job *job = load->job;
    const char *keys = withdrawn->relation, *present;

    if (!job->spec->milestones.count) {
        if (recall_present(load, &present, err) < 0)
            return -1;
        keys = arena_printf(job->arena, "(SELECT o.* FROM %s o ANTI JOIN %s n ON %s)", keys,
                            present, quote_same(job->arena, "o", "n", &job->state.head.key));
    }
    return leftover_tell_of_expired(
        load, stage_first_sql(job->arena, keys, &job->state.head.key, NULL), err);
}

/* Only the table's own past still has what expired days gave those keys. */
static int
take_keys_back(struct load *load, const struct staged *withdrawn, struct error *err)
{
    struct table_state past;
    bool is_found;

    if (find_sound_commit(load, &past, &is_found, err) < 0)
        return -1;
    if (is_found)
        return fold_restore(load, withdrawn, &past.files, err);
    return tell_of_doubtful_keys(load, withdrawn, err) < 0 ? -1 : remove_rows(load, withdrawn, err);
}

int
withdraw_rows(struct load *load, struct error *err)
{
    struct job *job = load->job;
    const struct withdrawal *withdrawal = &load->withdrawal;
    struct columns columns;
    struct staged withdrawn;
    const char *rows;

    if (!outlives_withdrawal(load) || table_is_dated(job->spec) || !table_is_derived(job->spec) ||
        !job->state.files.count || load->slice.kind != SLICE_ALL || load->repairs)
        return 0;
    if (withdrawal_find(job, load->date, &load->withdrawal, err) < 0)
        return -1;
    if (withdrawal->forgotten.count)
        leftover_tell_of_forgotten(load);
    if (!withdrawal->commit || !withdrawal->is_exact)
        return 0;
    columns = identifying_columns(load);
    if (recall_withdrawn(load, &columns, goes_by_cursor(job), &rows, err) < 0 ||
        write_staged_select(job, rows, &withdrawn, err) < 0)
        return -1;
    if (!withdrawn.rows)
        return 0;
    return job->spec->load == LOAD_MERGE && withdrawal->has_expired_rows
               ? take_keys_back(load, &withdrawn, err)
               : remove_rows(load, &withdrawn, err);
}

int
withdraw_outdated_input(struct load *load, struct staged *staged, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct strings order = { 0 };
    int64_t given = staged->rows;

    FOR_EACH (name, &job->spec->order_by)
        ARRAY_PUSH(arena, &order, *name);
    if (job->spec->cursor)
        ARRAY_PUSH(arena, &order, job->spec->cursor);
    if (!load->withdrawal.has_hole || !order.count)
        return 0;
    if (write_staged_select(
            job,
            arena_printf(
                arena,
                "SELECT n.* FROM %s n LEFT JOIN %s o ON %s WHERE o.%s IS NULL OR row(%s) >= row(%s)",
                staged->relation,
                relation_sql(arena, &job->state.head, &job->state.files, WITH_NOTHING),
                quote_same(arena, "n", "o", &job->state.head.key),
                quote_name(arena, order.items[0]), quote_names(arena, "n.", &order),
                quote_names(arena, "o.", &order)),
            staged, err) < 0)
        return -1;
    job->tally.filtered += given - staged->rows;
    return 0;
}
