#include "inspect/diff.h"

#include "base/display.h"
#include "inspect/pairing.h"
#include "inspect/sides.h"

const char *const change_names[] = { "added", "changed", "removed" };

struct diff_request
diff_request_new(const struct table_spec *spec)
{
    return (struct diff_request){ .spec = spec,
                                  .date = DAY_NONE,
                                  .days = ALL_DAYS,
                                  .snapshots = { DAY_NONE, DAY_NONE },
                                  .limit = INT64_MAX >> 1 };
}

int64_t
diff_total(const struct diff_totals *totals)
{
    return totals->changes[CHANGE_ADDED] + totals->changes[CHANGE_CHANGED] +
           totals->changes[CHANGE_REMOVED];
}

const char *
diff_summary(struct arena *arena, const struct diff_totals *totals)
{
    struct text summary = { .arena = arena };

    for (size_t change = 0; diff_total(totals) && change < COUNT_OF(totals->changes); change++)
        text_add_item(&summary, ", ", "%s %s", display_count(arena, totals->changes[change]),
                      change_names[change]);
    if (!summary.length)
        text_add(&summary, "no difference");
    if (totals->kept)
        text_addf(&summary, "; it keeps %s that its input no longer has",
                  display_counted(arena, totals->kept, "row"));
    return text_get(&summary);
}

static int
count_kept(struct job *job, const struct input_sides *sides, const struct comparison *comparison,
           int64_t added, int64_t *kept, struct error *err)
{
    int64_t held;

    if (job_number(job, &held, err, "SELECT count(*) FROM %s",
                   compared_rows_sql(job->arena, &sides->rows, NULL)) < 0)
        return -1;
    *kept = MAX_OF(held + added - comparison->identities.rows, 0);
    return 0;
}

static int
diff_date(struct job *job, const struct diff_request *request, day_t date,
          const struct diff_reader *reader, struct diff_totals *totals, struct error *err)
{
    bool is_whole = request->days.first == DAY_FIRST && request->days.last == DAY_LAST;
    struct comparison comparison;
    struct input_sides sides;

    if (sides_with_input(job, request, date, &sides, err) < 0 ||
        compare_with_input(job, sides.input, &sides.rows, &sides.slice, request->days, &comparison,
                           err) < 0 ||
        pairing_read(job, &comparison, request->limit - diff_total(totals), reader, totals, err) <
            0)
        return -1;
    totals->kept += sides.kept.count;
    if (!is_whole || !sides.input->is_complete || !compare_keeps_gone(job->spec, sides.input))
        return 0;
    return count_kept(job, &sides, &comparison, totals->changes[CHANGE_ADDED], &totals->kept, err);
}

static int
diff_with_input(struct job *job, const struct diff_request *request,
                const struct diff_reader *reader, struct diff_totals *totals, struct error *err)
{
    struct day_ranges dates;

    if (sides_dates(job, request, &dates, err) < 0)
        return -1;
    FOR_EACH (range, &dates)
        for (day_t date = range->first; date <= range->last; date++)
            if (diff_date(job, request, date, reader, totals, err) < 0)
                return -1;
    return 0;
}

static int
diff_with_past(struct job *job, const struct diff_request *request,
               const struct diff_reader *reader, struct diff_totals *totals, struct error *err)
{
    struct comparison comparison;
    struct past_sides sides;

    if (sides_with_past(job, request, &sides, err) < 0 ||
        compare_relations(job, sides.old, sides.fresh, &sides.columns, &sides.key, &comparison,
                          err) < 0)
        return -1;
    return pairing_read(job, &comparison, request->limit, reader, totals, err);
}

int
diff_rows(struct engine *engine, const struct diff_request *request,
          const struct diff_reader *reader, struct diff_totals *totals, struct error *err)
{
    struct job *job;
    int rc;

    *totals = (struct diff_totals){ 0 };
    if (sides_open_job(engine, request, &job, err) < 0)
        return -1;
    rc = sides_are_past(request) ? diff_with_past(job, request, reader, totals, err)
                                 : diff_with_input(job, request, reader, totals, err);
    job_close(job);
    return rc;
}

static const char *
row_text(struct arena *arena, const struct grid *rows, size_t row, const struct strings *only)
{
    struct text out = { .arena = arena };

    for (size_t column = 0; column < rows->columns.count; column++) {
        const char *cell = grid_cell(rows, row, column);
        bool is_plain = !cell || only || rows->columns.items[column].kind != GRID_TEXT;

        if (!only || strings_find(only, rows->columns.items[column].name) >= 0)
            text_add_item(&out, ", ", "%s=%s", rows->columns.items[column].name,
                          is_plain && cell ? cell : quote_string(arena, cell));
    }
    return out.data;
}

static void
add_line(struct grid *list, const char *const cells[6])
{
    for (size_t i = 0; i < 6; i++)
        grid_add(list, cells[i]);
}

void
diff_list(const char *table, const struct row_diff *diff, struct grid *list)
{
    for (size_t row = 0; row < diff->changes.count; row++) {
        enum change change = diff->changes.items[row];
        const struct grid *side = change == CHANGE_REMOVED ? &diff->old : &diff->fresh;
        const char *key = row_text(list->arena, side, row, &diff->key);
        const char *whole =
            change == CHANGE_CHANGED ? NULL : row_text(list->arena, side, row, NULL);

        if (whole)
            add_line(list, (const char *const[]){ table, change_names[change], key, NULL,
                                                  change == CHANGE_REMOVED ? whole : NULL,
                                                  change == CHANGE_ADDED ? whole : NULL });
        for (size_t column = 0; !whole && column < side->columns.count; column++)
            if (!text_equal(grid_cell(&diff->old, row, column),
                            grid_cell(&diff->fresh, row, column)))
                add_line(list, (const char *const[]){ table, change_names[change], key,
                                                      side->columns.items[column].name,
                                                      grid_cell(&diff->old, row, column),
                                                      grid_cell(&diff->fresh, row, column) });
    }
}
