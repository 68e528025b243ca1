#include "base/date.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct civil
day_to_civil(day_t day)
{
    struct civil civil = { .year = 1970 + day / 366, .month = 1 };

    while (day_from_civil(civil.year, 1, 1) > day)
        civil.year--;
    while (day_from_civil(civil.year + 1, 1, 1) <= day)
        civil.year++;
    while (civil.month < 12 && day_from_civil(civil.year, civil.month + 1, 1) <= day)
        civil.month++;
    civil.day = day - day_from_civil(civil.year, civil.month, 1) + 1;
    return civil;
}

static int
days_in_month(int year, int month)
{
    static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

bool
civil_is_valid(int year, int month, int day)
{
    return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 &&
           day <= days_in_month(year, month);
}

day_t
day_add_months(day_t day, int months)
{
    struct civil from = day_to_civil(day);
    int total = MAX_OF(from.year * 12 + from.month - 1 + months, 0);
    int year = total / 12;
    int month = total % 12 + 1;

    return day_from_civil(year, month, MIN_OF(from.day, days_in_month(year, month)));
}

day_t
day_month_start(day_t day)
{
    return day - day_to_civil(day).day + 1;
}

int
day_of_week(day_t day)
{
    return (day % 7 + 10) % 7 + 1;
}

day_t
day_add_period(day_t day, struct period period, int times)
{
    int64_t moved = period.months ? day_add_months(day, period.months * times)
                                  : day + period.seconds / 86400 * times;

    return (day_t)MAX_OF(MIN_OF(moved, DAY_LAST), DAY_FIRST);
}

int64_t
period_seconds(struct period period)
{
    return period.seconds + period.months * INT64_C(31) * 86400;
}

/* Reads `fewest` to `most` digits and moves past them; -1 if there are too few. */
static int
take_digits(const char **text, int fewest, int most)
{
    int value = 0;
    int count = 0;

    for (; count < most && **text >= '0' && **text <= '9'; count++)
        value = value * 10 + *(*text)++ - '0';
    return count >= fewest ? value : -1;
}

static bool
take(const char **text, const char *expected)
{
    if (!text_starts_with(*text, expected))
        return false;
    *text += strlen(expected);
    return true;
}

int
day_parse(const char *text, day_t *day, struct error *err)
{
    static const char *const marks[][3] = {
        { "-", "-", "" }, { "/", "/", "" }, { ".", ".", "" }, { "年", "月", "日" }, { "", "", "" }
    };

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *at = text;
        int fewest = *marks[i][0] ? 1 : 2;
        int year = take_digits(&at, 4, 4);
        int month = take(&at, marks[i][0]) ? take_digits(&at, fewest, 2) : -1;
        int in_month = take(&at, marks[i][1]) ? take_digits(&at, fewest, 2) : -1;

        if (year < 0 || month < 0 || in_month < 0 || !take(&at, marks[i][2]) || *at)
            continue;
        if (!civil_is_valid(year, month, in_month))
            return error_usage(err, "the calendar has no day %s", text);
        *day = day_from_civil(year, month, in_month);
        return 0;
    }
    error_usage(err, "\"%s\" is not a date that starts with its year", text);
    return error_hint(err, "write it as YYYY-MM-DD");
}

static bool
clock_parse(const char *at, int64_t *micros)
{
    int64_t hour = take_digits(&at, 2, 2);
    int64_t minute = take(&at, ":") ? take_digits(&at, 2, 2) : -1;
    int64_t second = take(&at, ":") ? take_digits(&at, 2, 2) : 0;

    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
        return false;
    *micros = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND;
    if (take(&at, "."))
        for (int64_t unit = 100000; unit && *at >= '0' && *at <= '9'; unit /= 10)
            *micros += unit * (*at++ - '0');
    return !*at;
}

bool
moment_parse(const char *text, int64_t *moment)
{
    int year = take_digits(&text, 4, 4);
    int month = take(&text, "-") ? take_digits(&text, 2, 2) : -1;
    int day = take(&text, "-") ? take_digits(&text, 2, 2) : -1;
    int64_t micros = 0;

    if (!civil_is_valid(year, month, day))
        return false;
    if (*text && !((take(&text, " ") || take(&text, "T")) && clock_parse(text, &micros)))
        return false;
    *moment = day_from_civil(year, month, day) * MICROS_PER_DAY + micros;
    return true;
}

int
period_parse(const char *text, struct period *period, struct error *err)
{
    static const struct {
        const char *symbol, *word, *plural;
        struct period unit;
    } units[] = {
        { "s", "second", "seconds", { .seconds = 1 } },
        { "min", "minute", "minutes", { .seconds = 60 } },
        { "h", "hour", "hours", { .seconds = 3600 } },
        { "d", "day", "days", { .seconds = 86400 } },
        { "w", "week", "weeks", { .seconds = 604800 } },
        { "mo", "month", "months", { .months = 1 } },
        { "y", "year", "years", { .months = 12 } },
    };
    const char *unit = text;
    int count = take_digits(&unit, 1, 5);

    take(&unit, " ");
    for (size_t i = 0; count >= 0 && i < COUNT_OF(units); i++)
        if (name_equal(unit, units[i].symbol) || name_equal(unit, units[i].word) ||
            name_equal(unit, units[i].plural)) {
            *period =
                (struct period){ units[i].unit.seconds * count, units[i].unit.months * count };
            return 0;
        }
    error_usage(err, "\"%s\" is not a length of time", text);
    return error_hint(err, "write a number and one of s, min, h, d, w, mo or y, such as 7d");
}

int
period_parse_days(const char *text, struct period *period, struct error *err)
{
    if (period_parse(text, period, err) < 0)
        return -1;
    if (period->seconds % 86400 || !(period->seconds || period->months))
        return error_usage(err, "\"%s\" must be one or more whole days, weeks, months or years",
                           text);
    return 0;
}

const char *
day_format(struct arena *arena, day_t day)
{
    struct civil civil;

    if (day == DAY_NONE)
        return NULL;
    civil = day_to_civil(day);
    return arena_printf(arena, "%04d-%02d-%02d", civil.year, civil.month, civil.day);
}

const char *
moment_format(struct arena *arena, int64_t moment)
{
    day_t day = day_of_moment(moment);
    int64_t micros = moment - day * MICROS_PER_DAY;
    int second = (int)(micros / MICROS_PER_SECOND);
    int fraction = (int)(micros % MICROS_PER_SECOND);
    const char *whole = arena_printf(arena, "%s %02d:%02d:%02d", day_format(arena, day),
                                     second / 3600, second / 60 % 60, second % 60);

    return fraction ? arena_printf(arena, "%s.%06d", whole, fraction) : whole;
}

const char *
day_range_format(struct arena *arena, struct day_range range)
{
    if (range.first == range.last)
        return day_format(arena, range.first);
    return arena_printf(arena, "%s..%s",
                        range.first == DAY_FIRST ? "" : day_format(arena, range.first),
                        range.last == DAY_LAST ? "" : day_format(arena, range.last));
}

void
day_ranges_add(struct arena *arena, struct day_ranges *set, struct day_range range)
{
    size_t first = set->count;
    size_t end;

    if (day_range_is_empty(range))
        return;
    while (first && set->items[first - 1].last + 1 >= range.first)
        first--;
    for (end = first; end < set->count && set->items[end].first <= range.last + 1; end++) {
        range.first = MIN_OF(range.first, set->items[end].first);
        range.last = MAX_OF(range.last, set->items[end].last);
    }
    set->items = arena_grow(arena, set->items, set->count, &set->capacity, sizeof range);
    memmove(set->items + first + 1, set->items + end, (set->count - end) * sizeof range);
    set->items[first] = range;
    set->count += first + 1 - end;
}

void
day_ranges_remove(struct arena *arena, struct day_ranges *set, struct day_range range)
{
    struct day_ranges rest = { 0 };

    if (!day_ranges_overlap(set, range))
        return;
    FOR_EACH (each, set) {
        day_ranges_add(arena, &rest,
                       (struct day_range){ each->first, MIN_OF(each->last, range.first - 1) });
        day_ranges_add(arena, &rest,
                       (struct day_range){ MAX_OF(each->first, range.last + 1), each->last });
    }
    *set = rest;
}

void
day_ranges_add_all(struct arena *arena, struct day_ranges *set, struct day_ranges more)
{
    FOR_EACH (range, &more)
        day_ranges_add(arena, set, *range);
}

void
day_ranges_remove_all(struct arena *arena, struct day_ranges *set, struct day_ranges less)
{
    FOR_EACH (range, &less)
        day_ranges_remove(arena, set, *range);
}

struct day_ranges
day_ranges_without(struct arena *arena, struct day_ranges set, struct day_ranges less)
{
    struct day_ranges rest = { 0 };

    day_ranges_add_all(arena, &rest, set);
    day_ranges_remove_all(arena, &rest, less);
    return rest;
}

struct day_ranges
day_ranges_within(struct arena *arena, struct day_ranges set, struct day_range range)
{
    struct day_ranges common = { 0 };

    FOR_EACH (each, &set)
        day_ranges_add(arena, &common, day_range_common(*each, range));
    return common;
}

int64_t
day_ranges_count(const struct day_ranges *set)
{
    int64_t days = 0;

    FOR_EACH (each, set)
        days += each->last - each->first + 1;
    return days;
}

bool
day_ranges_overlap(const struct day_ranges *set, struct day_range range)
{
    FOR_EACH (each, set)
        if (day_range_overlaps(*each, range))
            return true;
    return false;
}

const char *
day_ranges_format(struct arena *arena, const struct day_ranges *set)
{
    enum {
        SHOWN = 6
    };
    struct text out = { .arena = arena };

    for (size_t i = 0; i < set->count && i < SHOWN; i++)
        text_add_item(&out, ", ", "%s", day_range_format(arena, set->items[i]));
    if (set->count > SHOWN)
        text_addf(&out, " and %zu more", set->count - SHOWN);
    return text_get(&out);
}
