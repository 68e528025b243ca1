#include "input/files/news.h"

#include "input/files/files.h"
#include "input/files/receipts.h"
#include "project/traits.h"

/* The days that each delivered file has rows for, found when first needed. */
struct contents {
    struct job *job;
    struct input *input;
    struct day_ranges **days; /* in the delivery's order */
};

static int
find_days(struct contents *contents, size_t at, struct error *err)
{
    struct job *job = contents->job;
    struct grid counts;

    if (contents->days[at])
        return 0;
    contents->days[at] = arena_alloc(job->arena, sizeof(struct day_ranges));
    if (input_count(job, files_narrow(job, contents->input, at), &(struct slice){ 0 },
                    job->spec->day_column, &counts, err) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&counts); row++) {
        int64_t moment;

        if (grid_cell(&counts, row, 0) && moment_parse(grid_cell(&counts, row, 0), &moment))
            day_ranges_add(job->arena, contents->days[at],
                           (struct day_range){ day_of_moment(moment), day_of_moment(moment) });
    }
    return 0;
}

/* Adds those of the span's days that its new and rewritten files have rows for. */
static int
add_days_with_news(struct contents *contents, const struct span *span, struct day_ranges *dates,
                   struct error *err)
{
    struct job *job = contents->job;
    struct receipts now;

    if (!contents->input && input_open(job, span->days.last, &contents->input, err) < 0)
        return -1;
    now = files_turnover(job, contents->input, span).now;
    if (!contents->days)
        contents->days = arena_alloc(job->arena, now.count * sizeof(struct day_ranges *));
    for (size_t i = 0; i < now.count; i++) {
        if (now.items[i].partner)
            continue;
        if (find_days(contents, i, err) < 0)
            return -1;
        day_ranges_add_all(job->arena, dates,
                           day_ranges_within(job->arena, *contents->days[i], span->days));
    }
    return 0;
}

/*
 * Any file may hold any day here. Days that have lost a file are not read again without need, as
 * the files that are left may hold only a part of their rows.
 */
static int
add_ranged(struct job *job, struct day_ranges *dates, struct error *err)
{
    struct contents contents = { .job = job };
    struct delivery delivery = { 0 };

    FOR_EACH (span, &job->state.spans) {
        struct turnover turnover;

        if (!span->origin || !(SPANS_READ & 1U << span->kind))
            continue;
        if (!delivery.pattern && delivery_list(job, span->days.last, &delivery, err) < 0)
            return -1;
        turnover = receipts_compare(job->arena, span->origin, &delivery);
        if (turnover.has_news && !turnover.gone)
            day_ranges_add(job->arena, dates, span->days);
        else if (turnover.has_news && add_days_with_news(&contents, span, dates, err) < 0)
            return -1;
    }
    return 0;
}

static int
add_dated(struct job *job, struct day_ranges *dates, struct error *err)
{
    FOR_EACH (span, &job->state.spans) {
        if (!span->origin || !(SPANS_READ & 1U << span->kind))
            continue;
        for (day_t date = span->days.first; date <= span->days.last; date++) {
            struct delivery delivery;

            if (delivery_list(job, date, &delivery, err) < 0)
                return -1;
            if (receipts_compare(job->arena, span->origin, &delivery).has_news)
                day_ranges_add(job->arena, dates, (struct day_range){ date, date });
        }
    }
    return 0;
}

int
news_changed_dates(struct job *job, struct day_ranges *dates, struct error *err)
{
    if (table_is_ranged(job->spec))
        return add_ranged(job, dates, err);
    return table_is_dated(job->spec) ? add_dated(job, dates, err) : 0;
}
