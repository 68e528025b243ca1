/*
 * date.h - calendar arithmetic. Nothing here depends on a time zone.
 *
 * A day is counted from 1970-01-01; a moment is microseconds of wall-clock time from its midnight.
 */
#ifndef GRANARY_BASE_DATE_H
#define GRANARY_BASE_DATE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef int32_t day_t;

enum {
    DAY_NONE = INT32_MIN, /* no date */
    DAY_FIRST = -800000,  /* before any real day: a range open to the past */
    DAY_LAST = 2932896,   /* 9999-12-31 */
};

#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_DAY (86400 * MICROS_PER_SECOND)

struct civil {
    int year, month, day;
};

/* Both ends are included; a range with first > last is empty. */
struct day_range {
    day_t first, last;
};

struct day_ranges {
    ARRAY_OF(struct day_range);
};

#define ALL_DAYS ((struct day_range){ DAY_FIRST, DAY_LAST })
#define NO_DAYS ((struct day_range){ DAY_LAST, DAY_FIRST })

/* A length of time as people write it: 90s, 15min, 2h, 7d, 2w, 3mo, 1y. One field is set. */
struct period {
    int64_t seconds;
    int months;
};

/* Inline because every date of every imported row passes through it. */
static inline day_t
day_from_civil(int year, int month, int day)
{
    unsigned shifted = (unsigned)(year + 4800 - (month <= 2)); /* years begin in March */
    unsigned in_year = (153U * (unsigned)(month > 2 ? month - 3 : month + 9) + 2) / 5;

    return (day_t)(shifted * 365 + shifted / 4 - shifted / 100 + shifted / 400 + in_year) + day -
           2472633;
}

static inline day_t
day_of_moment(int64_t moment)
{
    return (day_t)(moment / MICROS_PER_DAY - (moment % MICROS_PER_DAY < 0));
}

struct civil day_to_civil(day_t day);
bool civil_is_valid(int year, int month, int day);
/* Keeps the day of the month, or takes the month's last day. */
day_t day_add_months(day_t day, int months);
day_t day_month_start(day_t day);
/* 1 for Monday to 7 for Sunday. */
int day_of_week(day_t day);
/* Adds `times` periods of whole days or months. */
day_t day_add_period(day_t day, struct period period, int times);

/* A period in seconds, a month counting for 31 days: for limits, where a day more does no harm. */
int64_t period_seconds(struct period period);

/* Reads a date that starts with its year: 2020-03-10, 2020-3-10, 2020/3/10, 20200310. */
int day_parse(const char *text, day_t *day, struct error *err);
/* Reads YYYY-MM-DD, then optionally HH:MM[:SS[.ffffff]] after a space or T. */
bool moment_parse(const char *text, int64_t *moment);
int period_parse(const char *text, struct period *period, struct error *err);
/* The same, for a period that must be whole days or months. */
int period_parse_days(const char *text, struct period *period, struct error *err);

/* NULL for DAY_NONE. */
const char *day_format(struct arena *arena, day_t day);
const char *moment_format(struct arena *arena, int64_t moment);
/* "2020-03-10", "2020-03-10..2020-03-12" or "..2020-03-12". */
const char *day_range_format(struct arena *arena, struct day_range range);

static inline bool
day_range_is_empty(struct day_range range)
{
    return range.first > range.last;
}

static inline bool
day_range_has(struct day_range range, day_t day)
{
    return range.first <= day && day <= range.last;
}

static inline struct day_range
day_range_common(struct day_range a, struct day_range b)
{
    return (struct day_range){ MAX_OF(a.first, b.first), MIN_OF(a.last, b.last) };
}

static inline bool
day_range_overlaps(struct day_range a, struct day_range b)
{
    return !day_range_is_empty(day_range_common(a, b));
}

/* Sets of days: ranges kept in order, apart from each other. */
void day_ranges_add(struct arena *arena, struct day_ranges *set, struct day_range range);
void day_ranges_remove(struct arena *arena, struct day_ranges *set, struct day_range range);
/* Union and difference, in place. The second set must be another than the first. */
void day_ranges_add_all(struct arena *arena, struct day_ranges *set, struct day_ranges more);
void day_ranges_remove_all(struct arena *arena, struct day_ranges *set, struct day_ranges less);
/* These make a new set. */
struct day_ranges day_ranges_without(struct arena *arena, struct day_ranges set,
                                     struct day_ranges less);
struct day_ranges day_ranges_within(struct arena *arena, struct day_ranges set,
                                    struct day_range range);
int64_t day_ranges_count(const struct day_ranges *set);
bool day_ranges_overlap(const struct day_ranges *set, struct day_range range);
/* Lists the first few ranges and counts the rest. */
const char *day_ranges_format(struct arena *arena, const struct day_ranges *set);

#endif
