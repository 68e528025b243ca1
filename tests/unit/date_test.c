#include <time.h>

#include "base/clock.h"
#include "base/partition.h"
#include "tests/unit/fixture.h"

static void
every_day_agrees_with_the_c_library(void **state)
{
    (void)state;
    for (day_t day = day_at("0001-01-01"); day <= DAY_LAST; day += 13) {
        time_t noon = (time_t)day * 86400 + 43200;
        struct civil civil = day_to_civil(day);
        struct tm expected;

        gmtime_r(&noon, &expected);
        assert_int_equal(civil.year, expected.tm_year + 1900);
        assert_int_equal(civil.month, expected.tm_mon + 1);
        assert_int_equal(civil.day, expected.tm_mday);
        assert_int_equal(day_of_week(day) % 7, expected.tm_wday);
        assert_int_equal(day_from_civil(civil.year, civil.month, civil.day), day);
    }
}

static void
dates_are_read_only_year_first(void **state)
{
    static const char *const good[] = { "2020-03-10", "2020-3-10", "2020/3/10", "20200310" };
    static const char *const bad[] = { "",           "10/03/2020", "2016-02-30",  "1900-02-29",
                                       "2020-13-01", "2020-03",    "2020-03-10x", "20-03-10" };
    struct error err;
    day_t day;

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_int_equal(day_parse(good[i], &day, &err), 0);
        assert_string_equal(day_format(*state, day), "2020-03-10");
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(day_parse(bad[i], &day, &err), -1);
}

static void
moments_keep_their_microseconds_before_1970_too(void **state)
{
    int64_t moment;

    assert_int_equal(moment_at("1969-12-31T23:59:59.999999"), -1);
    assert_int_equal(day_of_moment(-1), -1);
    assert_string_equal(moment_format(*state, -1), "1969-12-31 23:59:59.999999");
    assert_int_equal(moment_at("1970-01-01 00:00:00.5"), 500000);
    assert_false(moment_parse("2020-01-01 24:00:00", &moment));
    assert_false(moment_parse("2020-01-01 10:00:00+08:00", &moment));
}

static void
months_end_on_their_last_day(void **state)
{
    assert_string_equal(day_format(*state, day_add_months(day_at("2015-11-30"), 3)), "2016-02-29");
    assert_string_equal(day_format(*state, day_add_months(day_at("2023-03-31"), -13)),
                        "2022-02-28");
    assert_string_equal(day_range_format(*state, partition_days(GRAIN_MONTH, day_at("2024-02-10"))),
                        "2024-02-01..2024-02-29");
}

static void
periods_need_a_unit(void **state)
{
    struct period period;
    struct error err;

    (void)state;
    assert_int_equal(period_parse("15min", &period, &err), 0);
    assert_int_equal(period.seconds, 900);
    assert_int_equal(period_parse("1y", &period, &err), 0);
    assert_int_equal(period.months, 12);
    assert_int_equal(period_parse("7", &period, &err), -1);
    assert_int_equal(period_parse("99999999999999999999d", &period, &err), -1);
    assert_int_equal(period_parse_days("36h", &period, &err), -1);
}

static void
sets_of_days_agree_with_a_bitmap(void **state)
{
    struct day_ranges set = { 0 };
    uint32_t seed = 1;
    uint64_t bits = 0;

    for (int step = 0; step < 2000; step++) {
        day_t first = (day_t)(next_random(&seed) % 56);
        struct day_range range = { first, first + (day_t)(next_random(&seed) % 8) - 1 };
        uint64_t mask = ((UINT64_C(1) << (range.last - first + 1)) - 1) << first;
        bool adds = next_random(&seed) % 2;

        assert_int_equal(day_ranges_overlap(&set, range), (bits & mask) != 0);
        (adds ? day_ranges_add : day_ranges_remove)(*state, &set, range);
        bits = adds ? bits | mask : bits & ~mask;
        assert_int_equal(day_ranges_count(&set), __builtin_popcountll(bits));
        assert_int_equal(set.count, __builtin_popcountll(bits & ~(bits << 1)));
    }
}

static struct day_ranges
set_of_bits(struct arena *arena, uint32_t bits)
{
    struct day_ranges set = { 0 };

    for (day_t day = 0; day < 32; day++)
        if (bits >> day & 1)
            day_ranges_add(arena, &set, (struct day_range){ day, day });
    return set;
}

static void
assert_set_is(struct arena *arena, struct day_ranges set, uint32_t bits)
{
    struct day_ranges expected = set_of_bits(arena, bits);

    assert_int_equal(set.count, expected.count);
    for (size_t i = 0; i < set.count; i++)
        assert_memory_equal(&set.items[i], &expected.items[i], sizeof *set.items);
}

/* Any of the 32 days, or a sparser choice of them, or none. */
static uint32_t
random_bits(uint32_t *seed)
{
    uint32_t bits = next_random(seed) % 8 ? UINT32_MAX : 0;

    for (uint32_t draws = 1 + next_random(seed) % 3; draws; draws--) {
        uint32_t high = next_random(seed) << 16;

        bits &= high ^ next_random(seed);
    }
    return bits;
}

static void
union_difference_and_clipping_agree_with_a_bitmap(void **state)
{
    struct arena *arena = *state;
    uint32_t seed = 2;

    for (int round = 0; round < 500; round++) {
        uint32_t one = random_bits(&seed), other = random_bits(&seed);
        struct day_ranges set = set_of_bits(arena, one), second = set_of_bits(arena, other);
        day_t first = (day_t)(next_random(&seed) % 16), length = (day_t)(next_random(&seed) % 17);

        assert_set_is(arena, day_ranges_without(arena, set, second), one & ~other);
        assert_set_is(
            arena, day_ranges_within(arena, set, (struct day_range){ first, first + length - 1 }),
            one & ((1U << length) - 1) << first);
        assert_set_is(arena, set, one);
        day_ranges_add_all(arena, &set, second);
        assert_set_is(arena, set, one | other);
        day_ranges_remove_all(arena, &set, set_of_bits(arena, one));
        assert_set_is(arena, set, other & ~one);
        assert_set_is(arena, second, other);
    }
}

static int64_t
instant_at(const char *utc)
{
    return moment_at(utc) / MICROS_PER_SECOND;
}

static void
wall_clock_in_a_skipped_or_repeated_hour_takes_the_first_instant(void **state)
{
    struct error err;

    (void)state;
    assert_int_equal(zone_select("America/New_York", &err), 0);
    assert_true(zone_changes_offset());
    assert_int_equal(zone_instant_of(moment_at("2023-03-12 02:30")),
                     instant_at("2023-03-12 07:00"));
    assert_int_equal(zone_instant_of(moment_at("2023-11-05 01:30")),
                     instant_at("2023-11-05 05:30"));
    assert_true(zone_before_repeated_hour(moment_at("2023-11-05 01:30")) <=
                moment_at("2023-11-05 01:00"));
    assert_int_equal(zone_before_repeated_hour(moment_at("2023-11-06")), moment_at("2023-11-06"));
}

static void
zones_are_names_or_whole_hours(void **state)
{
    struct error err;

    (void)state;
    assert_int_equal(zone_select("+08:00", &err), 0);
    assert_int_equal(zone_offset_at(0), 8 * 3600);
    assert_false(zone_changes_offset());
    assert_int_equal(zone_select("Asia/Beijing", &err), -1);
    assert_int_equal(zone_select("../zoneinfo/UTC", &err), -1);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_day_agrees_with_the_c_library),
        ARENA_TEST(dates_are_read_only_year_first),
        ARENA_TEST(moments_keep_their_microseconds_before_1970_too),
        ARENA_TEST(months_end_on_their_last_day),
        ARENA_TEST(periods_need_a_unit),
        ARENA_TEST(sets_of_days_agree_with_a_bitmap),
        ARENA_TEST(union_difference_and_clipping_agree_with_a_bitmap),
        ARENA_TEST(wall_clock_in_a_skipped_or_repeated_hour_takes_the_first_instant),
        ARENA_TEST(zones_are_names_or_whole_hours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
