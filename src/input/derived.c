#include "input/derived.h"

#include "input/cursor.h"
#include "input/scope.h"
#include "input/spark/spark.h"

int
derived_windows(struct job *job, day_t date, struct windows *windows, struct error *err)
{
    const struct table_spec *spec = job->spec;

    *windows = (struct windows){ 0 };
    if (spec->input == INPUT_TABLE)
        return table_windows(job, date, windows, err);
    if (spec->hadoop.engine == ENGINE_SPARK)
        return spark_windows(job, date, windows, err);
    return spec->input == INPUT_SQL ? model_windows(job, date, windows, err) : 0;
}

int
derived_has_expired(struct job *job, bool *has_expired, struct error *err)
{
    const struct table_spec *spec = job->spec;
    struct strings names = scope_of(job->engine->project, job->arena, &spec->sql_reads).tables;
    bool are_daily = true;

    *has_expired = false;
    if (spec->input == INPUT_TABLE)
        ARRAY_PUSH(job->arena, &names, spec->from_table->name);
    FOR_EACH (name, &names) {
        struct table_state state;

        if (job_read_table(job, *name, STATE_SPANS, &state, err) < 0)
            return -1;
        are_daily &= text_equal(state.head.load, "daily");
        *has_expired |= !day_range_is_empty(spans_extent(&state.spans, SPANS_OF(EXPIRED)));
    }
    *has_expired &= are_daily;
    return 0;
}

int
derived_locate(struct job *job, struct input *input, const struct cursor_floors *floors,
               struct cursor_positions *positions, struct error *err)
{
    const struct column *cursor = columns_find(&input->columns, job->spec->cursor);
    const char *name = quote_name(job->arena, cursor->name);
    struct cursor_position position = { .shard = "", .reread = NO_REREAD };
    struct slice slice = { 0 };
    struct reading *reading;
    struct grid found;

    (void)floors;
    ARRAY_PUSH(job->arena, &slice.only, cursor->name);
    if (input_read_plain(job, input, &slice, &reading, err) < 0 ||
        job_select(job, &found, err, "SELECT min(%s), max(%s) FROM %s", name, name,
                   reading->relation) < 0)
        return -1;
    position.has_rows = cursor_parse(cursor->type, grid_cell(&found, 0, 0), &position.lowest) &&
                        cursor_parse(cursor->type, grid_cell(&found, 0, 1), &position.highest);
    position.reach = position.highest;
    *positions = (struct cursor_positions){ 0 };
    ARRAY_PUSH(job->arena, positions, position);
    return 0;
}
