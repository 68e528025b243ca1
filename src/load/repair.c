/*
 * `diff --repair`: put right just the rows that differ from the input, whatever the load kind.
 * An appended row outlives its source's purge, though one with a key may be corrected.
 */
#include "base/clock.h"
#include "base/display.h"
#include "job/parts.h"
#include "load/kept.h"
#include "load/patch.h"
#include "load/redelivery.h"
#include "project/traits.h"
#include "sql/expression.h"

/* Of the days that a repair touches, those that have rows afterwards and those that do not. */
struct touched_days {
    struct day_ranges filled, emptied;
};

static int
find_touched_days(struct load *load, const struct comparison *comparison, const char *live,
                  struct touched_days *touched, struct error *err)
{
    struct job *job = load->job;
    const struct head *head = &job->state.head;
    struct compared_rows fresh = { head, .relation = comparison->fresh.relation };
    struct compared_rows old = { head, .relation = comparison->old.relation };
    struct compared_rows now = { head, job->state.files, .live = live };
    struct day_ranges *emptied = &touched->emptied;
    struct day_ranges left;

    if (compared_rows_days(job, &fresh, ALL_DAYS, &touched->filled, err) < 0 ||
        compared_rows_days(job, &old, ALL_DAYS, emptied, err) < 0)
        return -1;
    if (!emptied->count)
        return 0;
    if (compared_rows_days(
            job, &now,
            (struct day_range){ emptied->items[0].first, emptied->items[emptied->count - 1].last },
            &left, err) < 0)
        return -1;
    day_ranges_remove_all(job->arena, emptied, left);
    return 0;
}

/* A row followed out of the range may land on a day never read, which is not thereby loaded. */
static void
record_days(struct load *load, const struct day_ranges *days, enum span_kind kind)
{
    struct job *job = load->job;
    struct day_range read =
        day_range_common(load->slice.days, (struct day_range){ DAY_FIRST, load->date });
    /* Without it, no run would notice that the day's files have changed again. */
    const char *origin = redelivery_applies(job->spec) ? load->input->origin : NULL;

    FOR_EACH (range, days)
        for (day_t day = range->first; day <= range->last; day++)
            if (SPANS_FINAL & 1U << spans_at(&job->state.spans, day)->kind ||
                (kind == SPAN_FILLED && read.first <= day && day <= read.last))
                spans_set(job->arena, &job->state.spans,
                          (struct span){ .days = { day, day },
                                         .kind = day >= clock_today() ? SPAN_PROVISIONAL : kind,
                                         .origin = origin });
}

static int
settle_days(struct load *load, const struct comparison *comparison,
            const struct compared_rows *before, struct error *err)
{
    struct job *job = load->job;
    struct touched_days touched;
    struct day_ranges filled = { 0 };

    if (!job->state.head.day_column)
        return 0;
    if (find_touched_days(load, comparison, before->live, &touched, err) < 0 ||
        (touched.emptied.count &&
         compared_rows_days(job, before, load->slice.days, &filled, err) < 0))
        return -1;
    if (table_is_ranged(job->spec)) {
        record_days(load, &touched.filled, SPAN_FILLED);
        record_days(load, &touched.emptied, SPAN_EMPTY);
    }
    return load_guard_days(job, day_ranges_count(&filled), day_ranges_count(&touched.emptied), err);
}

/* Such a table knows its rows by their file or date, which rows added here would lack. */
static int
refuse_if_known_by_origin(const struct load *load, struct error *err)
{
    const struct table_spec *spec = load->job->spec;

    if (spec->load != LOAD_APPEND || load->input->key.count ||
        (spec->input != INPUT_FILES && !table_is_dated(spec)))
        return 0;
    error_usage(err, "it has no key, so its next run would add the repaired rows again");
    return error_hint(err, "read its input again with `granary run %s --full`", spec->name);
}

/* Without a key, an edit looks like one row purged and another added, at the same cursor. */
static int
guard_against_doubling(const struct load *load, const struct comparison *comparison,
                       const struct compared_rows *rows, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct strings cursor = { (const char *[]){ job->spec->cursor }, 1, 0 };
    int64_t gone;

    if (job_number(job, &gone, err,
                   "SELECT count(*) FROM (SELECT %s FROM %s o SEMI JOIN %s n ON %s "
                   "EXCEPT ALL SELECT " IDENTITY_COLUMN " FROM %s)",
                   sql_row_hash(arena, "o.", &comparison->columns),
                   compared_rows_sql(arena, rows, NULL), comparison->fresh.relation,
                   job->spec->cursor ? quote_same(arena, "o", "n", &cursor) : "true",
                   comparison->identities.relation) < 0)
        return -1;
    if (!gone)
        return 0;
    error_fail(err,
               "%s may have edited %s; without a key that cannot be told from a purge, and the "
               "table would hold both versions",
               load->input->label, display_counted(arena, gone, "row"));
    return error_hint(err, "nothing was changed; --force adds the new rows beside the old");
}

/* Most keys that both sides have hold other rows: a counter that has started again does that. */
static int
guard_against_reused_keys(const struct load *load, const struct comparison *comparison,
                          struct error *err)
{
    struct job *job = load->job;
    int64_t overwritten = comparison->old.rows;
    int64_t agreeing;

    if (job_number(job, &agreeing, err, "SELECT count(*) FROM %s i ANTI JOIN %s n ON %s",
                   comparison->identities.relation, comparison->fresh.relation,
                   quote_same(job->arena, "i", "n", &comparison->key)) < 0)
        return -1;
    if (overwritten <= agreeing)
        return 0;
    error_fail(err, "%s has other values for %s of the %s that it shares with the table",
               load->input->label, display_count(job->arena, overwritten),
               display_counted(job->arena, overwritten + agreeing, "key"));
    return error_hint(err, "nothing was changed; if these are edits and not reused keys, --force "
                           "overwrites the appended rows");
}

static int
guard_appended_rows(const struct load *load, const struct comparison *comparison,
                    const struct compared_rows *rows, struct error *err)
{
    const struct table_spec *spec = load->job->spec;

    if (spec->load != LOAD_APPEND || !compare_keeps_gone(spec, load->input) || load->job->force)
        return 0;
    return comparison->key.count ? guard_against_reused_keys(load, comparison, err)
                                 : guard_against_doubling(load, comparison, rows, err);
}

static int
find_delta(struct job *job, const struct comparison *comparison, const struct data_files *files,
           struct delta *delta, struct error *err)
{
    struct arena *arena = job->arena;
    const char *old = comparison->old.relation;
    const char *key = quote_names(arena, "", &comparison->key);
    struct divisible select = { arena_printf(arena,
                                             "SELECT *, bool_or(" FILE_COLUMN
                                             " IS NULL) OVER (PARTITION BY %s) "
                                             "AS " PRESENT_COLUMN " FROM",
                                             key),
                                .after = "QUALIFY " FILE_COLUMN " IS NOT NULL", .by = key };
    struct staged found;

    if (!comparison->key.count)
        return delta_of_select(job,
                               arena_printf(arena,
                                            "SELECT %s AS " IDENTITY_COLUMN ", " FILE_COLUMN
                                            ", false AS " PRESENT_COLUMN " FROM %s",
                                            sql_row_hash(arena, "", &comparison->columns), old),
                               delta, err);
    if (job->state.head.roles.deleted) /* a marked row whose key is back gives way too */
        old =
            arena_printf(arena,
                         "(FROM %s UNION ALL SELECT o.* FROM (FROM %s WHERE " DELETED_COLUMN
                         " IS NOT NULL) o SEMI JOIN %s n ON %s)",
                         old, relation_sql(arena, &job->state.head, files, WITH_FILE),
                         comparison->fresh.relation, quote_same(arena, "o", "n", &comparison->key));
    select.rows = (struct staged){ arena_printf(arena,
                                                "(SELECT %s, " FILE_COLUMN
                                                " FROM %s UNION ALL SELECT %s, NULL FROM %s)",
                                                key, old, key, comparison->fresh.relation),
                                   .rows = comparison->old.rows + comparison->fresh.rows };
    return parts_stage(job, &select, &found, err) < 0
               ? -1
               : delta_of_select(job, found.relation, delta, err);
}

static int
remove_old_rows(struct load *load, const struct comparison *comparison,
                const struct data_files *files, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    bool is_whole = load->slice.days.first == DAY_FIRST && load->slice.days.last == DAY_LAST;
    const char *mark =
        job->state.head.roles.deleted && job->spec->deletes == DELETES_MARK
            ? arena_printf(arena, "%s AS " DELETED_COLUMN,
                           quote_day(arena, MAX_OF(load->date, state_date(&job->state))))
            : NULL;
    struct delta delta;

    if (find_delta(job, comparison, files, &delta, err) < 0)
        return -1;
    job->tally.removed =
        comparison->key.count ? delta.gone : MAX_OF(delta.gone - comparison->fresh.rows, 0);
    if (!table_is_ranged(job->spec) &&
        load_guard(load, files_rows(files), job->tally.removed,
                   is_whole ? comparison->identities.rows : 1, err) < 0)
        return -1;
    return patch_delta(job, files, &delta, comparison_match(arena, comparison, "o", "d"), mark,
                       err);
}

static int
apply(struct load *load, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct comparison comparison;
    struct compared_rows rows;
    struct kept_rows kept;
    struct slice all;

    if (redelivery_applies(job->spec)) /* a day that stays may have the same key as another */
        load->input->key.count = 0;
    if (refuse_if_known_by_origin(load, err) < 0 ||
        compare_scope(job, load->date, load->slice.days, &rows, &all, err) < 0 ||
        kept_set_apart(load, &all, load->slice.days, &rows, &kept, err) < 0 ||
        compare_with_input(job, load->input, &rows, &all, load->slice.days, &comparison, err) < 0)
        return -1;
    rows.files = state_copy(arena, &(struct table_state){ .files = rows.files }).files;
    job->tally.written = comparison.fresh.rows;
    job->tally.unchanged = MAX_OF(comparison.identities.rows - comparison.fresh.rows, 0);
    /* Rows fetched a second time count once. */
    atomic_store(&job->received, job->tally.written + job->tally.unchanged + job->tally.filtered +
                                     job->tally.rejected);
    if (!comparison.fresh.rows && !comparison.old.rows)
        return 0;
    if (guard_appended_rows(load, &comparison, &rows, err) < 0 ||
        losses_guard(load, &kept.offer, err) < 0 ||
        remove_old_rows(load, &comparison, &rows.files, err) < 0)
        return -1;
    if (comparison.fresh.rows &&
        load_add_select(load,
                        arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)",
                                     comparison.fresh.relation,
                                     relation_empty_sql(arena, &job->state.head.columns)),
                        NULL, NULL, err) < 0)
        return -1;
    return settle_days(load, &comparison, &rows, err);
}

const struct load_ops repair_load = { .apply = apply };
