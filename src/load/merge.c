/*
 * `merge`: the latest row for each key. Only a complete input, or a scan of all its keys, can
 * show that a key is gone.
 */
#include "input/lookup.h"
#include "job/bounds.h"
#include "load/keys.h"
#include "load/patch.h"
#include "load/stage.h"
#include "load/withdraw.h"

static void
add_columns(struct job *job, struct columns *columns, struct roles *roles)
{
    (void)roles;
    if (job->spec->deletes == DELETES_MARK)
        ARRAY_PUSH(
            job->arena, columns,
            (struct column){ DELETED_COLUMN, "DATE", "The day on which the row was found gone" });
}

/* Earlier milestones outlive a row that lacks them, and the row stays in its first partition. */
static int
carry_over(struct load *load, const struct data_files *files, struct staged *staged,
           struct error *err)
{
    struct job *job = load->job;
    const struct table_spec *spec = job->spec;
    const char *rows;

    if (!files->count || !(spec->milestones.count || load->input->absent.count))
        return 0;
    rows = arena_printf(job->arena, "(SELECT %s FROM %s n LEFT JOIN %s o ON %s)",
                        stage_carrying_list(load, &spec->milestones,
                                            spec->milestones.count ? spec->partition.by : NULL),
                        staged->relation,
                        relation_sql(job->arena, &job->state.head, files, WITH_NOTHING),
                        quote_same(job->arena, "n", "o", &job->state.head.key));
    if (lookups_renew(job, &rows, err) < 0) /* they may go by a milestone */
        return -1;
    return write_staged_select(job, arena_printf(job->arena, "FROM %s", rows), staged, err);
}

static int
apply(struct load *load, struct error *err)
{
    struct job *job = load->job;
    const struct head *head = &job->state.head;
    const char *unmarked = head->roles.deleted ? "NULL::DATE AS " DELETED_COLUMN : NULL;
    const char *mark =
        job->spec->deletes == DELETES_MARK
            ? arena_printf(job->arena, "%s AS " DELETED_COLUMN, quote_day(job->arena, load->date))
            : NULL;
    struct data_files files = job->state.files;
    struct staged staged;
    struct slice slice;
    struct delta delta;

    if (load_open_cursor(load, load->whole, &slice, err) < 0)
        return -1;
    if (!files.count && load->input->key_is_unique)
        return stage_skip(load, &slice, unmarked, NULL, err);
    if (stage_by_key(load, &slice, &staged, err) < 0 ||
        withdraw_outdated_input(load, &staged, err) < 0 ||
        bounds_by_key(job, &job->state.files, staged.relation, &files, err) < 0 ||
        carry_over(load, &files, &staged, err) < 0)
        return -1;
    files = state_copy(job->arena, &job->state).files;
    delta = (struct delta){ .present = staged.rows };
    if (files.count &&
        (keys_compare(load, &slice, &staged, head->roles.deleted ? DELETED_COLUMN " IS NULL" : NULL,
                      &files, &delta, err) < 0 ||
         patch_delta(job, &files, &delta, NULL, mark, err) < 0))
        return -1;
    job->tally.written += delta.present;
    job->tally.unchanged += staged.rows - delta.present;
    job->tally.removed += delta.gone;
    if (!delta.present)
        return 0;
    return load_add_select(load,
                           arena_printf(job->arena, "(SELECT *%s%s FROM %s)", unmarked ? ", " : "",
                                        unmarked ? unmarked : "", delta_rows(job, &delta, &staged)),
                           NULL, NULL, err);
}

const struct load_ops merge_load = { .needs_key = true,
                                     .add_columns = add_columns,
                                     .apply = apply };
