#include "input/cursor.h"

#include <string.h>

#include "base/clock.h"
#include "project/traits.h"

enum {
    DEFAULT_LOOKBACK_IDS = 1000,
    DEFAULT_LOOKBACK_S = 600
};

const char *
cursor_format(struct arena *arena, const char *type, __int128 value)
{
    char digits[48];
    char *at = digits + sizeof digits - 1;

    if (type_is_temporal(type)) {
        int64_t moment = (int64_t)MAX_OF(value, day_from_civil(1, 1, 1) * MICROS_PER_DAY);

        return text_equal(type, "DATE") ? day_format(arena, day_of_moment(moment))
                                        : moment_format(arena, moment);
    }
    *at = '\0';
    for (__int128 rest = value < 0 ? -value : value; !*at || rest; rest /= 10)
        *--at = (char)('0' + rest % 10);
    return arena_printf(arena, "%s%s", value < 0 ? "-" : "", at);
}

bool
cursor_parse(const char *type, const char *text, __int128 *value)
{
    const char *digits = text ? text + (*text == '-') : "";
    int64_t moment;

    *value = 0;
    if (text && type_is_temporal(type) && moment_parse(text, &moment))
        *value = moment;
    else if (type_is_temporal(type) || !*digits || strlen(digits) > 38 ||
             digits[strspn(digits, "0123456789")])
        return false;
    else
        for (const char *at = digits; *at; at++)
            *value = *value * 10 + (digits == text ? *at - '0' : '0' - *at);
    return true;
}

int
cursor_lookback(const struct table_spec *spec, const struct column *cursor, __int128 *lookback,
                struct error *err)
{
    struct period period = { .seconds = DEFAULT_LOOKBACK_S };
    int64_t ids = DEFAULT_LOOKBACK_IDS;

    if (!type_is_temporal(cursor->type)) {
        if (spec->lookback && (!text_to_int(spec->lookback, &ids) || ids < 0))
            return error_usage(err, "\"%s\" is an integer, so `lookback` is a number, such as 1000",
                               cursor->name);
        *lookback = ids;
        return 0;
    }
    if (text_equal(spec->lookback, "0"))
        period.seconds = 0;
    else if (spec->lookback && period_parse(spec->lookback, &period, err) < 0)
        return -1;
    *lookback = (__int128)period_seconds(period) * MICROS_PER_SECOND;
    return 0;
}

const struct cursor_floor *
cursor_floor_of(const struct cursor_floors *floors, const char *shard)
{
    FOR_EACH (floor, floors)
        if (text_equal(floor->shard, shard ? shard : ""))
            return floor;
    return NULL;
}

const char *
cursor_condition(struct arena *arena, const struct column *cursor,
                 const struct cursor_floors *floors)
{
    const char *name = quote_name(arena, cursor->name);
    struct text tests = { .arena = arena };

    FOR_EACH (floor, floors) {
        const char *value = cursor_format(arena, cursor->type, floor->value);
        const char *past = type_is_temporal(cursor->type)
                               ? arena_printf(arena, "%s >= %s '%s'", name, cursor->type, value)
                               : arena_printf(arena, "%s >= %s", name, value);

        if (*floor->shard)
            text_add_item(&tests, " AND ", "(" SHARD_COLUMN " <> %s OR %s)",
                          quote_string(arena, floor->shard), past);
        else
            text_add(&tests, past);
    }
    return floors->count ? arena_printf(arena, "(%s) OR %s IS NULL", text_get(&tests), name) : NULL;
}

const char *
watermark_display(struct arena *arena, const char *watermark)
{
    struct strings fields = strings_unpack(arena, watermark);
    struct text out = { .arena = arena };

    for (size_t at = 0; at + 1 < fields.count; at += 2)
        text_add_item(&out, ", ", "%s%s%s", fields.items[at], *fields.items[at] ? ": " : "",
                      fields.items[at + 1]);
    return out.data;
}

static struct cursor_floors
read_watermark(struct arena *arena, const struct column *cursor, const char *watermark)
{
    struct strings fields = strings_unpack(arena, watermark);
    struct cursor_floors marks = { 0 };
    __int128 value;

    for (size_t at = 0; at + 1 < fields.count; at += 2)
        if (cursor_parse(cursor->type, fields.items[at + 1], &value))
            ARRAY_PUSH(arena, &marks, (struct cursor_floor){ fields.items[at], value });
    return marks;
}

static __int128
floor_below(const struct column *cursor, __int128 mark, __int128 lookback) /* U2 */
{
    if (!type_is_temporal(cursor->type))
        return mark - lookback;
    if (text_equal(cursor->type, "DATE"))
        return (__int128)day_of_moment((int64_t)(mark - lookback)) * MICROS_PER_DAY;
    return zone_before_repeated_hour((int64_t)(mark - lookback));
}

static int
went_back(struct job *job, const struct column *cursor, const struct cursor_position *position,
          __int128 mark, struct error *err)
{
    error_fail(
        err,
        "the highest %s%s%s is now %s, well below the watermark %s: the source was emptied or replaced, and its new rows would be missed",
        cursor->name, *position->shard ? " of " : "", position->shard,
        cursor_format(job->arena, cursor->type, position->highest),
        cursor_format(job->arena, cursor->type, mark));
    return error_hint(err, "read it whole with `granary run %s --full`", job->spec->name);
}

static int
locate(struct job *job, struct input *input, const struct cursor_floors *floors,
       struct withdrawal *withdrawal, struct cursor_positions *positions, struct error *err)
{
    bool follows_upstream = floors->count && table_is_derived(job->spec);

    if ((follows_upstream && withdrawal_find(job, input->date, withdrawal, err) < 0) ||
        input->ops->locate(job, input, floors, positions, err) < 0)
        return -1;
    return follows_upstream ? withdrawal_reread(job, input, withdrawal, positions->items, err) : 0;
}

int
cursor_open_window(struct job *job, struct input *input, bool whole, const char *shard,
                   struct withdrawal *withdrawal, struct cursor_window *window, struct error *err)
{
    struct arena *arena = job->arena;
    const struct column *cursor = columns_find(&input->columns, job->spec->cursor);
    struct cursor_floors marks = read_watermark(arena, cursor, job->state.head.watermark);
    struct cursor_floors floors = { 0 };
    struct cursor_positions positions;
    struct strings fields = { 0 };
    __int128 lookback;

    *window = (struct cursor_window){ 0 };
    if (cursor_lookback(job->spec, cursor, &lookback, err) < 0)
        return -1;
    FOR_EACH (mark, &marks)
        if (!whole || (shard && !text_equal(mark->shard, shard)))
            ARRAY_PUSH(
                arena, &floors,
                (struct cursor_floor){ mark->shard, floor_below(cursor, mark->value, lookback) });
    if (locate(job, input, &floors, withdrawal, &positions, err) < 0) /* U1 */
        return -1;
    FOR_EACH (position, &positions) {
        const struct cursor_floor *floor = cursor_floor_of(&floors, position->shard);
        const struct cursor_floor *mark = floor ? cursor_floor_of(&marks, position->shard) : NULL;
        bool is_read = !shard || text_equal(position->shard, shard);
        bool is_held = position->has_rows && position->reach < position->highest;
        __int128 next =
            mark && (!is_read || !position->has_rows || (!is_held && position->reach < mark->value))
                ? mark->value
                : position->reach;

        /* Times keep rising after the newest rows are deleted; a counter may start again. */
        if (floor && mark && is_read && position->has_rows && position->highest < floor->value &&
            !type_is_temporal(cursor->type) && job->spec->input == INPUT_DATABASE)
            return went_back(job, cursor, position, mark->value, err);
        if (floor) { /* rows that the source has purged from the bottom are not read again, so they
                        stay */
            __int128 from = MIN_OF(floor->value, position->reread);

            ARRAY_PUSH(arena, &window->floors,
                       (struct cursor_floor){ position->shard, position->has_rows
                                                                   ? MAX_OF(from, position->lowest)
                                                                   : from });
        }
        if (mark || (is_read && position->has_rows)) {
            ARRAY_PUSH(arena, &fields, position->shard);
            ARRAY_PUSH(arena, &fields, cursor_format(arena, cursor->type, next));
        }
    }
    window->watermark = fields.count ? strings_pack(arena, &fields) : NULL;
    return 0;
}
