#include "load/redelivery.h"

#include "input/files/files.h"
#include "load/losses.h"
#include "load/patch.h"
#include "project/traits.h"
#include "sql/expression.h"

bool
redelivery_applies(const struct table_spec *spec)
{
    return spec->input == INPUT_FILES && table_is_ranged(spec);
}

static const char *
condition_of(const struct load *load, const struct slice *slice)
{
    const struct job *job = load->job;

    return slice_condition(job->arena, job->spec, &job->state.head.columns, load->date, slice);
}

static const char *
rows_in(const struct load *load, const struct data_files *files, const struct slice *slice)
{
    struct job *job = load->job;
    struct data_files within = files_within(job->arena, files, slice->days, slice->undated);

    return arena_printf(job->arena, "(FROM %s WHERE %s)",
                        relation_sql(job->arena, &job->state.head, &within, WITH_NOTHING),
                        condition_of(load, slice));
}

static int
remove_slice(struct load *load, const struct slice *slice, struct error *err)
{
    struct job *job = load->job;
    struct data_files within =
        files_within(job->arena, &job->state.files, slice->days, slice->undated);

    return patch_remove_slice(job, &within, slice, condition_of(load, slice), err);
}

/* Those of `days` that the table has rows for. */
static int
find_stored_days(struct load *load, struct day_range days, struct day_ranges *stored,
                 struct error *err)
{
    struct job *job = load->job;
    struct compared_rows rows = { .head = &job->state.head, .files = job->state.files };
    struct day_ranges unfinished =
        spans_days(&job->state.spans, job->arena, SPANS_OF(PROVISIONAL), days);

    *stored = spans_days(&job->state.spans, job->arena, SPANS_OF(FILLED), days);
    FOR_EACH (range, &unfinished) {
        struct day_ranges filled;

        if (compared_rows_days(job, &rows, *range, &filled, err) < 0)
            return -1;
        day_ranges_add_all(job->arena, stored, filled);
    }
    return 0;
}

struct day_ranges
redelivery_cleared_days(const struct load *load, const struct day_ranges *days)
{
    struct job *job = load->job;
    struct day_ranges cleared = { 0 };

    FOR_EACH (span, &job->state.spans)
        if (day_ranges_overlap(days, span->days) && files_turnover(job, load->input, span).gone)
            day_ranges_add_all(job->arena, &cleared,
                               day_ranges_within(job->arena, *days, span->days));
    return cleared;
}

/* F3. A file that has none of the days that it had is another file, under the old one's name. */
int
redelivery_keeps_undated(struct load *load, struct day_range days, const struct day_ranges *offered,
                         bool *keeps, struct error *err)
{
    struct job *job = load->job;
    bool is_owed = false, is_rewritten = false, had_days = false, has_old_days = false;

    *keeps = true;
    FOR_EACH (span, &job->state.spans) {
        struct turnover turnover = files_turnover(job, load->input, span);
        struct day_ranges stored;

        if (turnover.gone && SPANS_READ & 1U << span->kind)
            return 0;
        if (!day_range_overlaps(span->days, days))
            continue;
        is_owed |= span->kind == SPAN_PENDING;
        if (!turnover.has_rewritten)
            continue;
        if (find_stored_days(load, day_range_common(span->days, days), &stored, err) < 0)
            return -1;
        is_rewritten = true;
        had_days |= stored.count > 0;
        FOR_EACH (range, &stored)
            has_old_days |= day_ranges_overlap(offered, *range);
    }
    *keeps = !is_owed && !(is_rewritten && (has_old_days || !had_days));
    return 0;
}

static int
make_room_for_undated(struct load *load, bool keeps, struct error *err)
{
    struct job *job = load->job;
    struct slice undated = { .kind = SLICE_DAYS, .days = NO_DAYS, .undated = true };
    struct staged kept = { 0 };

    if (!files_within(job->arena, &job->state.files, NO_DAYS, true).count)
        return 0;
    if (keeps && write_staged_select(job,
                                     sql_surplus(job->arena, &load->input->columns,
                                                 rows_in(load, &job->state.files, &undated),
                                                 rows_in(load, &load->fetched, &undated)),
                                     &kept, err) < 0)
        return -1;
    if (remove_slice(load, &undated, err) < 0)
        return -1;
    return kept.rows ? load_add_select(load, kept.relation, NULL, NULL, err) : 0;
}

static int
make_room_for_all(struct load *load, struct error *err)
{
    int64_t before = files_rows(&load->job->state.files);
    int64_t fetched = files_rows(&load->fetched);
    int64_t removed;

    if (remove_slice(load, &load->slice, err) < 0)
        return -1;
    removed = before - files_rows(&load->job->state.files);
    return load_guard(load, removed, MAX_OF(removed - fetched, 0), fetched, err);
}

int
redelivery_make_room(struct load *load, struct error *err)
{
    struct arena *arena = load->job->arena;
    struct offer offer = { { &load->job->state.head, .files = load->fetched }, load->filled };
    struct day_ranges stored, kept, replaced;
    bool keeps_undated;

    if (load->whole)
        return make_room_for_all(load, err);
    if (find_stored_days(load, load->slice.days, &stored, err) < 0 ||
        losses_guard(load, &offer, err) < 0 || /* F2 */
        redelivery_keeps_undated(load, load->slice.days, &offer.days, &keeps_undated, err) < 0)
        return -1;
    kept = day_ranges_without(arena, stored, load->filled); /* F1 */
    replaced = day_ranges_without(arena, (struct day_ranges){ &load->slice.days, 1, 0 }, kept);
    FOR_EACH (range, &replaced)
        if (remove_slice(load, &(struct slice){ .kind = SLICE_DAYS, .days = *range }, err) < 0)
            return -1;
    day_ranges_add_all(arena, &load->filled, kept);
    return load->slice.undated ? make_room_for_undated(load, keeps_undated, err) : 0;
}
