#include "load/load.h"

#include <inttypes.h>

#include "base/display.h"
#include "input/cursor.h"
#include "job/bounds.h"
#include "load/checks.h"
#include "load/compact.h"
#include "load/definition.h"
#include "load/fold.h"
#include "load/rekey.h"
#include "load/reuse.h"
#include "load/schema.h"
#include "load/unchanged.h"
#include "load/withdraw.h"
#include "project/traits.h"

enum {
    GUARDED_ROWS = 100,
    GUARDED_DAYS = 10
};

#define FORCE_HINT "nothing was changed; if that is right, run again with --force"

static const struct load_ops *const kinds[] = {
    [LOAD_FULL] = &replace_load,  [LOAD_SNAPSHOT] = &replace_load, [LOAD_DAILY] = &replace_load,
    [LOAD_APPEND] = &append_load, [LOAD_MERGE] = &merge_load,      [LOAD_HISTORY] = &history_load,
};

static const struct load_ops *
ops_of(const struct load *load)
{
    return load->repairs ? &repair_load : kinds[load->job->spec->load];
}

static int
settle_key(struct load *load, struct error *err)
{
    const struct table_spec *spec = load->job->spec;
    struct head *head = &load->job->state.head;
    const char *before = strings_join(load->job->arena, &head->key, ", ");
    const char *now = strings_join(load->job->arena, &load->input->key, ", ");
    bool is_longer =
        spec->load == LOAD_APPEND && reuse_key_is_longer(&head->key, &load->input->key);

    if (!load->input->key.count && kinds[spec->load]->needs_key)
        return table_fail(spec, "load", err, "`load: %s` needs a `key`, and %s has none to take",
                          load_names[spec->load], load->input->label);
    if (spec->load == LOAD_APPEND && !load->input->key.count && !spec->cursor &&
        !table_is_dated(spec) && spec->input != INPUT_FILES && spec->complete != SWITCH_OFF)
        return table_fail(spec, "load", err,
                          "`load: append` needs a `cursor` or a `key`, to know which rows are new");
    if (spec->load >= LOAD_APPEND && head->definition && !name_equal(before, now) &&
        !(is_longer && load->whole))
        return definition_refuse(spec, "key", before, now, is_longer, err);
    head->roles.has_unique_key = load->input->key.count &&
                                 (load->input->key_is_unique || kinds[spec->load]->needs_key) &&
                                 (!head->definition || spec->load == LOAD_FULL ||
                                  (head->roles.has_unique_key && name_equal(before, now)));
    head->key = load->input->key;
    return 0;
}

int
load_begin(struct load *load, struct error *err)
{
    struct job *job = load->job;
    const struct table_spec *spec = job->spec;
    struct head *head = &job->state.head;
    struct columns given = input_columns(job->arena, load->input);
    struct columns own = { 0 };
    struct columns conformed = { 0 };
    struct roles roles = { .time = table_is_change_log(spec) ? strings_pack(job->arena, &spec->time)
                                                             : NULL };

    if (kinds[spec->load]->add_columns)
        kinds[spec->load]->add_columns(job, &own, &roles);
    FOR_EACH (column, &own)
        if (columns_find(&given, column->name))
            return table_fail(
                spec, "load", err,
                "`load: %s` adds the column \"%s\", which %s has already; rename or exclude one",
                load_names[spec->load], column->name, load->input->label);
    if (settle_key(load, err) < 0 ||
        schema_evolve(job, &given, &own,
                      spec->load == LOAD_FULL && load->slice.kind == SLICE_ALL &&
                          !load->slice.shard && !load->repairs,
                      err) < 0 ||
        definition_text(job, &head->definition, err) < 0)
        return -1;
    roles.has_unique_key = head->roles.has_unique_key;
    roles.deleted = columns_find(&head->columns, DELETED_COLUMN) && spec->load == LOAD_MERGE
                        ? DELETED_COLUMN
                        : NULL;
    head->roles = roles;
    head->load = load_names[spec->load];
    head->partition = spec->partition;
    head->day_column = spec->day_column;
    FOR_EACH (column, &head->columns)
        if (!columns_find(&own, column->name) && !name_equal(column->name, roles.deleted))
            ARRAY_PUSH(job->arena, &conformed, *column);
    load->compared = columns_names(job->arena, &given);
    load->input = input_conform(job, load->input, &conformed);
    return 0;
}

int
load_read(struct load *load, const struct slice *slice, struct reading **reading, struct error *err)
{
    if (input_read(load->job, load->input, slice, reading, err) < 0)
        return -1;
    load->may_filter |= (*reading)->filter != NULL;
    return 0;
}

int
load_add(struct load *load, struct reading *reading, const char *origin, int64_t *rows,
         struct error *err)
{
    struct job *job = load->job;
    struct data_files files;

    if (write_files(job, reading, load->date, &files, err) < 0 ||
        bounds_measure(job, &files, load->date, NULL, err) < 0)
        return -1;
    FOR_EACH (file, &files)
        file->origin = origin ? origin : file->origin;
    files_add(job->arena, &job->state.files, &files);
    if (rows)
        *rows = files_rows(&files);
    return 0;
}

int
load_add_select(struct load *load, const char *select, const char *origin, int64_t *rows,
                struct error *err)
{
    struct job *job = load->job;
    struct strings names = columns_names(job->arena, &job->state.head.columns);

    return load_add(load,
                    reading_of_relation(job, &job->state.head.columns,
                                        arena_printf(job->arena, "(SELECT %s FROM %s)",
                                                     quote_names(job->arena, "", &names), select)),
                    origin, rows, err);
}

int
load_open_cursor(struct load *load, bool whole, struct slice *slice, struct error *err)
{
    struct job *job = load->job;
    struct cursor_window window;

    *slice = load->slice;
    if (!job->spec->cursor || slice->kind != SLICE_ALL)
        return 0;
    if (cursor_open_window(job, load->input, whole, slice->shard, &load->withdrawal, &window, err) <
        0)
        return -1;
    slice->kind = window.floors.count ? SLICE_PAST : SLICE_ALL;
    slice->floors = window.floors;
    if (!text_equal(job->state.head.watermark, window.watermark))
        job_log(job, LOG_DEBUG, "watermark: %s, after %s",
                window.watermark ? watermark_display(job->arena, window.watermark) : "none",
                job->state.head.watermark ? watermark_display(job->arena, job->state.head.watermark)
                                          : "none");
    job->state.head.watermark = window.watermark;
    return 0;
}

int
load_guard(const struct load *load, int64_t live, int64_t lost, int64_t present, struct error *err)
{
    struct job *job = load->job;

    if (job->force || table_is_derived(job->spec) || !live || !lost)
        return 0;
    if (!present)
        error_fail(err, "%s is empty, while the table has %s", load->input->label,
                   display_counted(job->arena, live, "row"));
    else if (live >= GUARDED_ROWS && lost * 2 > live)
        error_fail(err, "%s has lost %s of the table's %s", load->input->label,
                   display_count(job->arena, lost), display_counted(job->arena, live, "row"));
    else
        return 0;
    return error_hint(err, FORCE_HINT);
}

int
load_guard_days(const struct job *job, int64_t filled, int64_t emptied, struct error *err)
{
    if (job->force || filled < GUARDED_DAYS || emptied * 2 <= filled)
        return 0;
    error_fail(err, "%" PRId64 " of the %" PRId64 " days that have rows would be left empty",
               emptied, filled);
    return error_hint(err, FORCE_HINT);
}

int
load_move_to(struct load *load, day_t date, struct error *err)
{
    ARRAY_PUSH(load->job->arena, &load->moved_from,
               (struct span){ .days = { load->date, load->date }, .origin = load->input->origin });
    load->date = date;
    load->withdrawal = (struct withdrawal){ 0 };
    return input_open(load->job, date, &load->input, err) < 0 ? -1 : load_begin(load, err);
}

int
load_fetch(struct load *load, struct error *err)
{
    struct input *opened = load->input;

    if (!ops_of(load)->fetch)
        return 0;
    if (load_begin(load, err) < 0 || ops_of(load)->fetch(load, err) < 0)
        return -1;
    /* The table may have moved on by the time it is applied, so the input is conformed again then.
     */
    opened = arena_copy(load->job->arena, opened, sizeof *opened);
    opened->origin = load->input->origin;
    load->input = opened;
    return 0;
}

/* Marks the days whose rows changed, for what derives from them, and counts their partitions. */
static void
record_changes(struct load *load, const struct table_state *base)
{
    struct job *job = load->job;
    struct data_files changed = files_without(job->arena, &job->state.files, &base->files);
    struct data_files removed = files_without(job->arena, &base->files, &job->state.files);
    struct day_ranges days = { 0 };

    files_add(job->arena, &changed, &removed);
    files_sort(&changed);
    FOR_EACH (file, &changed) {
        job->tally.partitions +=
            file == changed.items || !text_equal(file->partition, file[-1].partition);
        day_ranges_add(job->arena, &days,
                       job->state.head.roles.end ? load->scope
                                                 : day_range_common(file->days, load->scope));
        if (file->has_undated)
            day_ranges_add(job->arena, &days, UNDATED_DAYS);
    }
    if (!changed.count && !base->head.definition)
        day_ranges_add(job->arena, &days, UNDATED_DAYS);
    FOR_EACH (range, &days)
        spans_touch(job->arena, &job->state.spans, *range);
    if (days.count)
        job->state.head.changed_date = MAX_OF(load->date, state_date(base));
}

static int
balance(struct load *load, struct error *err) /* A1 */
{
    struct job *job = load->job;
    struct tally *tally = &job->tally;
    int64_t rest;

    tally->received = atomic_load(&job->received);
    tally->nulled = atomic_load(&job->nulled);
    rest = tally->received - tally->written - tally->unchanged - tally->rejected - tally->filtered;
    if (rest < 0 || (rest > 0 && !load->may_filter))
        return error_fail(err,
                          "the rows do not add up: %" PRId64 " received, but %" PRId64
                          " accounted for; nothing was changed",
                          tally->received, tally->received - rest);
    tally->filtered += rest;
    if (tally->nulled)
        job_log(job, LOG_WARNING, "%s stored as NULL",
                display_counted(job->arena, tally->nulled, "zero or impossible date"));
    return 0;
}

/* A history plays its later dates itself, to keep their surrogate keys. */
static int
apply_dates(struct load *load, struct error *err)
{
    struct job *job = load->job;
    struct load first = *load;

    if (withdraw_rows(load, err) < 0 || ops_of(load)->apply(load, err) < 0)
        return -1;
    if (job->spec->load == LOAD_HISTORY)
        return 0;
    FOR_EACH (range, &load->replay)
        for (day_t date = range->first; date <= range->last; date++) {
            struct tally before = job->tally;

            job->tally.written = job->tally.unchanged = 0;
            if (load_move_to(load, date, err) < 0 || ops_of(load)->apply(load, err) < 0)
                return -1;
            job->tally.written += before.written;
            job->tally.unchanged += before.unchanged;
        }
    first.input = load->input;
    first.compared = load->compared;
    if (!table_is_derived(job->spec))
        return fold_revise_delivered(&first, err);
    return fold_applies(&first) ? fold_revise(&first, err) : 0;
}

int
load_apply(struct load *load, const struct table_state *base, struct error *err)
{
    struct job *job = load->job;
    bool is_redefined = !text_equal(base->head.definition, job->state.head.definition);
    /* Rows that will be compared need their keys first; rows that will be replaced need none. */
    bool replaces = ops_of(load) == &replace_load;
    struct data_files added;

    load->scope = ALL_DAYS;
    if ((!replaces && rekey_facts(job, is_redefined, err) < 0) || apply_dates(load, err) < 0 ||
        (replaces && rekey_facts(job, is_redefined, err) < 0))
        return -1;
    added = files_without(job->arena, &job->state.files, &base->files);
    if (checks_run(load, base, &added, err) < 0 || unchanged_restore(load, base, err) < 0 ||
        balance(load, err) < 0)
        return -1;
    record_changes(load, base);
    return schema_widen_files(job, err) < 0 ? -1 : compact_files(job, base, err);
}
