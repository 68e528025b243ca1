/*
 * What a `merge` or `append` of a source or of files by date must look at when it loads dates that
 * it has passed. A date's own files are its whole truth, so the table follows them. Any other input
 * may have purged a row, or moved it on to today, so the table keeps it and says so.
 */
#include "input/files/receipts.h"
#include "run/plan.h"

/* A name without the year, as in export_${day}.csv, comes round again for another date. */
static int
has_files_for_good(struct planner *planner, bool *has, struct error *err)
{
    struct delivery now, earlier;

    *has = false;
    if (planner->spec->input != INPUT_FILES)
        return 0;
    if (delivery_list(planner->job, planner->date, &now, err) < 0 ||
        delivery_list(planner->job, day_add_months(planner->date, -12), &earlier, err) < 0)
        return -1;
    *has = !text_equal(now.pattern, earlier.pattern);
    return 0;
}

/* `is_on_record` says whether the catalog knows which files the date was loaded from. */
static int
compare_files(struct planner *planner, day_t date, struct turnover *turnover, bool *is_on_record,
              struct error *err)
{
    const char *origin = spans_at(&planner->state->spans, date)->origin;
    struct receipts before = { 0 };
    struct delivery delivery;

    if (delivery_list(planner->job, date, &delivery, err) < 0)
        return -1;
    receipts_recall(planner->arena, origin, &before);
    *is_on_record = text_equal(before.pattern, delivery.pattern);
    *turnover = receipts_compare(planner->arena, origin, &delivery);
    return 0;
}

/* Files that only add to the newest date change nothing that loading them does not put right. */
static int
has_only_additions(struct planner *planner, const struct day_ranges *dates, bool *has,
                   struct error *err)
{
    day_t first = dates->items[0].first;
    struct turnover turnover;
    bool is_on_record;

    if (compare_files(planner, first, &turnover, &is_on_record, err) < 0)
        return -1;
    *has = first == planner->state->head.date && is_on_record && !turnover.has_rewritten &&
           !turnover.gone && planner->spec->load == LOAD_MERGE;
    return 0;
}

static int
find_lost_files(struct planner *planner, struct revision *revision, struct error *err)
{
    struct day_ranges others =
        day_ranges_without(planner->arena, revision->applied, revision->dates);

    FOR_EACH (range, &others)
        for (day_t date = range->first; date <= range->last; date++) {
            struct turnover turnover;
            bool is_on_record;

            if (compare_files(planner, date, &turnover, &is_on_record, err) < 0)
                return -1;
            if (turnover.gone || (!is_on_record && !turnover.now.count))
                day_ranges_add(planner->arena, &revision->lost, (struct day_range){ date, date });
            else if (!turnover.now.count) /* it had only a marker, which may be gone too */
                day_ranges_remove(planner->arena, &revision->applied,
                                  (struct day_range){ date, date });
        }
    return 0;
}

int
plan_revision(struct planner *planner, const struct day_ranges *dates, struct revision *revision,
              struct error *err)
{
    const struct request *request = planner->request;
    bool is_asked = request->reload || request->full || request->action == RUN_BACKFILL;
    bool follows, is_plain = false;

    *revision = (struct revision){ 0 };
    if (!dates->count || !planner->state->head.key.count || planner->spec->complete == SWITCH_ON ||
        request->shard)
        return 0;
    if (has_files_for_good(planner, &follows, err) < 0 ||
        (follows && !is_asked && has_only_additions(planner, dates, &is_plain, err) < 0))
        return -1;
    if (follows ? is_plain : !is_asked)
        return 0;
    revision->dates = *dates;
    revision->only_tells = !follows;
    revision->applied = spans_days(&planner->state->spans, planner->arena, SPANS_READ, ALL_DAYS);
    day_ranges_add_all(planner->arena, &revision->applied, *dates);
    return follows ? find_lost_files(planner, revision, err) : 0;
}
