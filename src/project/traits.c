#include "project/traits.h"

bool
table_has_shares(const struct table_spec *spec)
{
    return spec->load == LOAD_SNAPSHOT || spec->load == LOAD_DAILY;
}

bool
table_is_derived(const struct table_spec *spec)
{
    return spec->input == INPUT_TABLE || spec->input == INPUT_SQL;
}

bool
table_is_change_log(const struct table_spec *spec)
{
    return spec->time.count > 1;
}

bool
table_is_ranged(const struct table_spec *spec)
{
    return spec->load == LOAD_DAILY && spec->day_column && !spec->uses_date && !spec->reads_itself;
}

bool
table_reads_share(const struct table_spec *spec)
{
    bool selects_by_time =
        spec->time.count ||
        (spec->day_column && (spec->load == LOAD_FULL || spec->load == LOAD_DAILY));

    if (spec->input != INPUT_TABLE || !table_has_shares(spec->from_table))
        return false;
    return !selects_by_time && !(spec->cursor && spec->from_table->load == LOAD_DAILY);
}

bool
table_copies_rows(const struct table_spec *spec)
{
    FOR_EACH (column, &spec->columns)
        if (column->value)
            return false;
    return spec->input == INPUT_TABLE;
}

static bool
keeps_the_past(const struct table_spec *spec)
{
    return table_has_shares(spec) || spec->load == LOAD_HISTORY;
}

bool
table_is_dated(const struct table_spec *spec)
{
    /* A cursor catches up by itself, but not through files that only their own date names. */
    bool catches_up = spec->cursor && !(spec->input == INPUT_FILES && spec->uses_date);

    if (spec->load == LOAD_FULL || spec->load == LOAD_VIEW || catches_up || table_is_ranged(spec))
        return false;
    if (spec->uses_date || spec->reads_itself || table_reads_share(spec) ||
        table_is_change_log(spec))
        return true;
    FOR_EACH (other, &spec->upstream)
        if (spec->input == INPUT_SQL && keeps_the_past(spec) &&
            (keeps_the_past(*other) || (*other)->load == LOAD_VIEW))
            return true;
    return false;
}

bool
table_is_replayed(const struct table_spec *spec)
{
    return spec->load == LOAD_MERGE || spec->load == LOAD_HISTORY;
}

bool
table_looks_back(const struct table_spec *spec)
{
    return spec->uses_date || (keeps_the_past(spec) && !table_is_ranged(spec));
}

bool
table_can_backfill(const struct table_spec *spec)
{
    return table_is_dated(spec) || (spec->day_column && !spec->uses_date);
}
