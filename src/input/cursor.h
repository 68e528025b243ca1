/*
 * cursor.h - watermarks: where an incremental read starts, and what it may claim to have reached.
 *
 * U1  The new watermark is fixed before any row is read, and lies below every uncommitted row.
 * U2  A read starts a little before the old watermark, and takes NULL cursors too.
 */
#ifndef GRANARY_INPUT_CURSOR_H
#define GRANARY_INPUT_CURSOR_H

#include "input/withdrawal.h"

struct cursor_window {
    struct cursor_floors floors;
    const char *watermark; /* to commit with the rows */
};

/* With `whole`, there are no floors, but the watermark is fixed all the same. With a `shard`, only
 * its own moves. `withdrawal` is found if it is needed. */
int cursor_open_window(struct job *job, struct input *input, bool whole, const char *shard,
                       struct withdrawal *withdrawal, struct cursor_window *window,
                       struct error *err);
int cursor_lookback(const struct table_spec *spec, const struct column *cursor, __int128 *lookback,
                    struct error *err);
/* DuckDB SQL for the rows at or past the floors; NULL if that is all of them. */
const char *cursor_condition(struct arena *arena, const struct column *cursor,
                             const struct cursor_floors *floors);
const struct cursor_floor *cursor_floor_of(const struct cursor_floors *floors, const char *shard);

/* A cursor's value as text, and back. */
const char *cursor_format(struct arena *arena, const char *type, __int128 value);
bool cursor_parse(const char *type, const char *text, __int128 *value);
/* A stored watermark as people read it; NULL if there is none. */
const char *watermark_display(struct arena *arena, const char *watermark);

#endif
