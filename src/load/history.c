/*
 * `history`: a zipper table. Each change closes a version and opens the next.
 *
 * Z1  A key has at most one open version, and at most one version for a day.
 * Z2  Open versions, closed ones and those closed because their key went each have files of their
 *     own. So a day reads the open rows and rewrites no closed one, unless it overwrites a column.
 * Z3  To apply a date again, the table is first wound back to the day before. Versions that come
 *     back keep their surrogate keys, and overwrites are taken back.
 * Z4  A change stamped after the business date waits for that day's run.
 */
#include <inttypes.h>

#include "input/cursor.h"
#include "job/bounds.h"
#include "load/keys.h"
#include "load/overwrite.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"

#define OPEN "open"
#define CLOSED "closed"
#define GONE "gone"

/* What a day's row does to its key, and the number of the version that it found open. */
#define OPENS "_granary_opens"
#define OVERWRITES "_granary_overwrites"
#define WAITS "_granary_waits"
#define OLD_VERSION "_granary_version"

/* The kind's own columns, quoted. */
struct zipper {
    struct load *load;
    struct job *job;
    struct arena *arena;
    const char *start, *end, *version, *surrogate, *open_end;
    const char *earlier; /* the versions that winding back took away, or NULL */
};

/* One day's work. Both relations are small: they hold only keys that may have changed. */
struct changes {
    struct data_files open; /* the files that may hold those keys' open versions */
    const char *old;        /* those versions, each with FILE_COLUMN; NULL without such files */
    const char *fresh;      /* the input's rows, with the four columns above */
    int64_t opening, written, waiting, gone;
};

static void
add_columns(struct job *job, struct columns *columns, struct roles *roles)
{
    const struct table_spec *spec = job->spec;

    roles->start = spec->history.start;
    roles->end = spec->history.end;
    roles->version = spec->history.version;
    roles->surrogate = spec->surrogate_key;
    roles->open_end = day_format(job->arena, spec->history.open_end);
    if (roles->surrogate)
        ARRAY_PUSH(job->arena, columns,
                   (struct column){ roles->surrogate, "BIGINT", "Identifies this version" });
    ARRAY_PUSH(job->arena, columns,
               (struct column){ roles->start, "DATE", "The version's first day" });
    ARRAY_PUSH(job->arena, columns,
               (struct column){ roles->end, "DATE", "The version's last day" });
    ARRAY_PUSH(job->arena, columns,
               (struct column){ roles->version, "INTEGER", "Counts a key's versions from 1" });
}

static struct data_files
files_of(const struct zipper *zipper, const char *origin)
{
    struct data_files files = { 0 };

    FOR_EACH (file, &zipper->job->state.files)
        if (text_equal(file->origin, origin))
            ARRAY_PUSH(zipper->arena, &files, *file);
    return files;
}

static const char *
rows_of(const struct zipper *zipper, const struct data_files *files)
{
    return relation_sql(zipper->arena, &zipper->job->state.head, files, WITH_NOTHING);
}

static const char *
same_key(const struct zipper *zipper, const char *left, const char *right)
{
    return quote_same(zipper->arena, left, right, &zipper->job->state.head.key);
}

/* Whether a second read of a date replaces the first, rather than adding to it. */
static bool
replaces_date(const struct zipper *zipper)
{
    const struct table_spec *spec = zipper->job->spec;

    return (zipper->load->input->is_complete && spec->deletes != DELETES_IGNORE) ||
           table_is_dated(spec);
}

/*
 * An input that shows neither every key nor the same changes again cannot bring back what was
 * loaded from it earlier in the day, so then only the keys that it has now are wound back.
 */
static int
wind_back(struct zipper *zipper, const struct staged *staged, struct error *err) /* Z3 */
{
    struct job *job = zipper->job;
    struct arena *arena = zipper->arena;
    day_t date = zipper->load->date;
    const char *affected = arena_printf(arena, "(o.%s >= %s OR (o.%s >= %s AND o.%s <> %s))",
                                        zipper->start, quote_day(arena, date), zipper->end,
                                        quote_day(arena, date - 1), zipper->end, zipper->open_end);
    const char *same = same_key(zipper, "o", "n");
    const char *narrowed =
        replaces_date(zipper) ? ""
                              : arena_printf(arena, "SEMI JOIN %s n ON %s", staged->relation, same);
    struct data_files open = files_of(zipper, OPEN);
    struct data_files files;
    struct staged taken;
    int64_t removed;

    if (replaces_date(zipper) && overwrite_take_back(zipper->load, staged, err) < 0)
        return -1;
    files = files_within(arena, &job->state.files, (struct day_range){ date - 1, DAY_LAST }, false);
    /* The usual guard comes too late for rows that began on this very date. */
    if (zipper->load->input->is_complete && job->spec->deletes != DELETES_IGNORE &&
        load_guard(zipper->load, files_rows(&open), MAX_OF(files_rows(&open) - staged->rows, 0),
                   staged->rows, err) < 0)
        return -1;
    if (write_staged_select(job,
                            arena_printf(arena, "FROM %s o %s WHERE %s", rows_of(zipper, &files),
                                         narrowed, affected),
                            &taken, err) < 0)
        return -1;
    zipper->earlier = taken.relation;
    if (!taken.rows)
        return 0;
    if ((*narrowed ? patch_remove_matching(job, &files, taken.relation,
                                           arena_printf(arena, "%s AND o.%s = n.%s", same,
                                                        zipper->start, zipper->start),
                                           &removed, err)
                   : patch_remove_where(job, &files, affected, &removed, err)) < 0)
        return -1;
    return load_add_select(
        zipper->load,
        arena_printf(arena, "(SELECT * REPLACE (%s AS %s) FROM %s WHERE %s < %s)", zipper->open_end,
                     zipper->end, taken.relation, zipper->start, quote_day(arena, date)),
        OPEN, NULL, err);
}

/*
 * Fills `old`, `fresh` (as yet without its four columns) and `gone`; `fresh` is NULL if nothing
 * differs. A day's changes are few already, so they are spared the comparison of hashes.
 */
static int
find_candidates(struct zipper *zipper, const struct slice *slice, const struct staged *staged,
                struct changes *changes, struct error *err)
{
    struct job *job = zipper->job;
    const char *keys = staged->relation;
    struct staged old;
    struct delta delta;

    *changes = (struct changes){ .open = files_of(zipper, OPEN) };
    if (zipper->load->input->is_complete && changes->open.count) {
        if (keys_compare(zipper->load, slice, staged, NULL, &changes->open, &delta, err) < 0)
            return -1;
        keys = delta.relation;
        changes->gone = delta.gone;
        changes->fresh = delta.present || delta.gone ? delta_rows(job, &delta, staged) : NULL;
    } else if (staged->rows) {
        if (bounds_by_key(job, &changes->open, keys, &changes->open, err) < 0)
            return -1;
        changes->fresh = staged->relation;
    }
    if (!changes->fresh || !changes->open.count)
        return 0;
    if (write_staged_select(
            job,
            arena_printf(zipper->arena, "SELECT o.* FROM %s o SEMI JOIN %s k ON %s",
                         relation_sql(zipper->arena, &job->state.head, &changes->open, WITH_FILE),
                         keys, same_key(zipper, "o", "k")),
            &old, err) < 0)
        return -1;
    changes->old = old.relation;
    return 0;
}

/* A first load has the whole table to classify, and is spared a copy of it. */
static void
classify_as_new(struct zipper *zipper, const struct staged *staged, struct changes *changes)
{
    changes->fresh = arena_printf(zipper->arena,
                                  "(SELECT *, NULL::INTEGER AS " OLD_VERSION ", false AS " WAITS
                                  ", true AS " OPENS ", false AS " OVERWRITES " FROM %s)",
                                  staged->relation);
    changes->opening = changes->written = staged->rows;
}

static int
classify(struct zipper *zipper, struct changes *changes, struct error *err)
{
    struct job *job = zipper->job;
    struct arena *arena = zipper->arena;
    const struct table_spec *spec = job->spec;
    const struct column *changed_at =
        spec->changed_at ? columns_find(&job->state.head.columns, spec->changed_at) : NULL;
    const char *is_early =
        changed_at ? arena_printf(arena, "coalesce(%s > %s, false)", sql_day(arena, changed_at),
                                  quote_day(arena, zipper->load->date))
                   : "false";
    struct strings tracked = { 0 };
    struct staged classified;
    struct grid counts;

    FOR_EACH (name, &zipper->load->compared)
        if (strings_find(&spec->overwrite, *name) < 0 && !name_equal(*name, spec->changed_at))
            ARRAY_PUSH(arena, &tracked, *name);
    if (write_staged_select(
            job,
            arena_printf(arena,
                         "SELECT %s, o.%s AS " OLD_VERSION ", " OLD_VERSION
                         " IS NOT NULL AND _granary_early AND NOT %s AS " WAITS ", " /* Z4 */
                         OLD_VERSION " IS NULL OR NOT (_granary_early OR %s) AS " OPENS
                         ", " OLD_VERSION " IS NOT NULL AND NOT %s AS " OVERWRITES " "
                         "FROM (SELECT *, %s AS _granary_early FROM %s) n LEFT JOIN %s o ON %s",
                         stage_carrying_list(zipper->load, &(struct strings){ 0 }, NULL),
                         zipper->version, quote_same(arena, "n", "o", &tracked),
                         quote_same(arena, "n", "o", &tracked),
                         quote_same(arena, "n", "o", &spec->overwrite), is_early, changes->fresh,
                         changes->old, same_key(zipper, "n", "o")),
            &classified, err) < 0 ||
        job_select(job, &counts, err,
                   "SELECT count(*) FILTER (" OPENS "), count(*) FILTER (" OPENS " OR " OVERWRITES
                   "), count(*) FILTER (" WAITS ") FROM %s",
                   classified.relation) < 0)
        return -1;
    changes->fresh = classified.relation;
    changes->opening = grid_int(&counts, 0, 0);
    changes->written = grid_int(&counts, 0, 1);
    changes->waiting = grid_int(&counts, 0, 2);
    return 0;
}

/* Keeps the watermark at or below the changes that wait, so that the next run reads them again. */
static int
hold_watermark(struct zipper *zipper, const struct changes *changes, struct error *err) /* Z4 */
{
    struct job *job = zipper->job;
    struct head *head = &job->state.head;
    struct strings fields = strings_unpack(zipper->arena, head->watermark);
    const struct column *cursor;
    __int128 lowest, mark;
    struct grid found;

    if (!changes->waiting || !job->spec->cursor || !fields.count)
        return 0;
    cursor = columns_find(&head->columns, job->spec->cursor);
    if (job_select(job, &found, err, "SELECT min(%s) FROM %s WHERE " WAITS,
                   quote_name(zipper->arena, cursor->name), changes->fresh) < 0)
        return -1;
    if (!cursor_parse(cursor->type, grid_cell(&found, 0, 0), &lowest))
        return 0;
    for (size_t at = 1; at < fields.count; at += 2) /* each follows its shard's name */
        if (cursor_parse(cursor->type, fields.items[at], &mark) && mark > lowest)
            fields.items[at] = cursor_format(zipper->arena, cursor->type, lowest);
    head->watermark = strings_pack(zipper->arena, &fields);
    return 0;
}

static int
close_versions(struct zipper *zipper, const struct changes *changes, struct error *err)
{
    struct job *job = zipper->job;
    struct arena *arena = zipper->arena;
    const char *closing =
        arena_printf(arena,
                     "(SELECT o.* REPLACE (%s AS %s), " OPENS " IS NOT NULL AS " PRESENT_COLUMN " "
                     "FROM %s o LEFT JOIN %s n ON %s WHERE " OPENS " IS NOT FALSE)",
                     quote_day(arena, zipper->load->date - 1), zipper->end, changes->old,
                     changes->fresh, same_key(zipper, "o", "n"));
    struct delta delta;

    if (delta_of_select(job, closing, &delta, err) < 0 ||
        patch_delta(job, &changes->open, &delta, NULL, NULL, err) < 0)
        return -1;
    if (delta.present &&
        load_add_select(zipper->load,
                        arena_printf(arena, "%s WHERE " PRESENT_COLUMN, delta.relation), CLOSED,
                        NULL, err) < 0)
        return -1;
    if (!delta.gone)
        return 0;
    return load_add_select(zipper->load,
                           arena_printf(arena, "%s WHERE NOT " PRESENT_COLUMN, delta.relation),
                           GONE, NULL, err);
}

/* The last versions of keys that went, from the files that may hold one that is back. */
static int
find_gone_versions(struct zipper *zipper, const struct changes *changes, const char **rows,
                   struct error *err)
{
    struct data_files gone = files_of(zipper, GONE);

    if (bounds_by_key(
            zipper->job, &gone,
            arena_printf(zipper->arena, "(FROM %s WHERE " OLD_VERSION " IS NULL)", changes->fresh),
            &gone, err) < 0)
        return -1;
    *rows = rows_of(zipper, &gone);
    return 0;
}

/* Corrects the `overwrite` columns in every version of the keys that changed them, or are back. */
static int
overwrite_versions(struct zipper *zipper, const struct changes *changes, struct error *err)
{
    struct job *job = zipper->job;
    struct arena *arena = zipper->arena;
    const struct strings *columns = &job->spec->overwrite;
    const char *list = arena_printf(arena, "%s, %s", quote_names(arena, "", &job->state.head.key),
                                    quote_names(arena, "", columns));
    struct staged values;
    const char *gone;

    if (!columns->count || !job->state.files.count)
        return 0;
    if (find_gone_versions(zipper, changes, &gone, err) < 0 ||
        write_staged_select(job,
                            arena_printf(arena,
                                         "SELECT %s FROM %s WHERE " OVERWRITES " UNION ALL "
                                         "SELECT %s FROM (FROM %s WHERE " OLD_VERSION
                                         " IS NULL) n SEMI JOIN %s g ON %s",
                                         list, changes->fresh, list, changes->fresh, gone,
                                         same_key(zipper, "n", "g")),
                            &values, err) < 0)
        return -1;
    return values.rows ? overwrite_set(zipper->load, values.relation, err) : 0;
}

/* New versions are numbered in the order of their keys, after the highest number ever given. */
static int
add_surrogates(struct zipper *zipper, const char **rows, struct error *err)
{
    struct job *job = zipper->job;
    struct arena *arena = zipper->arena;
    struct head *head = &job->state.head;
    const char *surrogate = zipper->surrogate;
    struct staged numbered;
    int64_t highest;

    if (write_staged_select(
            job,
            arena_printf(
                arena,
                "SELECT n.*, coalesce(e.%s, %" PRId64 " + "
                "row_number() OVER (PARTITION BY e.%s IS NULL ORDER BY %s))::BIGINT AS %s "
                "FROM %s n LEFT JOIN (FROM %s WHERE %s = %s) e ON %s", /* Z3 */
                surrogate, head->last_surrogate, surrogate, quote_names(arena, "n.", &head->key),
                surrogate, *rows,
                zipper->earlier ? zipper->earlier : relation_empty_sql(arena, &head->columns),
                zipper->start, quote_day(arena, zipper->load->date), same_key(zipper, "n", "e")),
            &numbered, err) < 0 ||
        job_number(job, &highest, err, "SELECT max(%s) FROM %s", surrogate, numbered.relation) < 0)
        return -1;
    head->last_surrogate = MAX_OF(head->last_surrogate, highest);
    *rows = numbered.relation;
    return 0;
}

static int
open_versions(struct zipper *zipper, const struct changes *changes, struct error *err)
{
    struct arena *arena = zipper->arena;
    const struct strings *key = &zipper->job->state.head.key;
    const char *gone, *rows;

    if (!changes->opening)
        return 0;
    if (find_gone_versions(zipper, changes, &gone, err) < 0)
        return -1;
    gone = arena_printf(arena, "(SELECT %s, %s AS _granary_last FROM %s)",
                        quote_names(arena, "", key), zipper->version, gone);
    rows = arena_printf(arena,
                        "(SELECT n.*, %s AS %s, %s AS %s, "
                        "(coalesce(" OLD_VERSION ", _granary_last, 0) + 1)::INTEGER AS %s "
                        "FROM %s n LEFT JOIN %s g ON %s WHERE " OPENS ")",
                        quote_day(arena, zipper->load->date), zipper->start, zipper->open_end,
                        zipper->end, zipper->version, changes->fresh,
                        stage_first_sql(arena, gone, key, "_granary_last DESC"),
                        same_key(zipper, "n", "g"));
    if (zipper->surrogate && add_surrogates(zipper, &rows, err) < 0)
        return -1;
    return load_add_select(zipper->load, rows, OPEN, NULL, err);
}

/* With `again`, the table has reached the load's date already. */
static int
apply_date(struct zipper *zipper, bool whole, bool again, struct error *err)
{
    struct load *load = zipper->load;
    struct job *job = zipper->job;
    struct changes changes;
    struct staged staged;
    struct slice slice;

    if (load->date >= job->spec->history.open_end)
        return error_usage(err, "the business date is not before %s, which marks open versions",
                           job->state.head.roles.open_end);
    if (load_open_cursor(load, whole, &slice, err) < 0 ||
        stage_by_key(load, &slice, &staged, err) < 0 ||
        (again && (wind_back(zipper, &staged, err) < 0)) ||
        find_candidates(zipper, &slice, &staged, &changes, err) < 0)
        return -1;
    if (changes.fresh && !changes.open.count)
        classify_as_new(zipper, &staged, &changes);
    else if (changes.fresh &&
             (classify(zipper, &changes, err) < 0 || hold_watermark(zipper, &changes, err) < 0 ||
              close_versions(zipper, &changes, err) < 0))
        return -1;
    if (changes.fresh &&
        (overwrite_versions(zipper, &changes, err) < 0 || open_versions(zipper, &changes, err) < 0))
        return -1;
    job->tally.written += changes.written;
    job->tally.unchanged += staged.rows - changes.written;
    job->tally.removed += changes.gone;
    return 0;
}

static int
apply(struct load *load, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    const struct roles *roles = &job->state.head.roles;
    struct zipper zipper = {
        .load = load,
        .job = job,
        .arena = arena,
        .start = quote_name(arena, roles->start),
        .end = quote_name(arena, roles->end),
        .version = quote_name(arena, roles->version),
        .surrogate = roles->surrogate ? quote_name(arena, roles->surrogate) : NULL,
        .open_end = quote_day(arena, job->spec->history.open_end),
    };
    bool again = job->state.files.count && load->date <= job->state.head.date;
    day_t first = load->date;

    if (load->slice.shard)
        return error_usage(err, "a history table takes a date from all of its shards at once");
    load->scope = (struct day_range){ first, MAX_OF(first, job->state.head.date) };
    if (apply_date(&zipper, load->whole || again, again, err) < 0)
        return -1;
    FOR_EACH (range, &load->replay)
        for (day_t date = range->first; date <= range->last; date++)
            if (load_move_to(load, date, err) < 0 || apply_date(&zipper, true, false, err) < 0)
                return -1;
    return 0;
}

const struct load_ops history_load = { .needs_key = true,
                                       .add_columns = add_columns,
                                       .apply = apply };
