#include "load/fold.h"

#include "base/display.h"
#include "input/lookup.h"
#include "job/bounds.h"
#include "load/leftover.h"
#include "load/patch.h"
#include "load/recall.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"

struct fold {
    struct load *load;
    struct job *job;
    struct arena *arena;
    const struct table_spec *spec;
    const struct strings *key;
    struct columns columns;
    const char *list;     /* of those columns */
    const char *first_by; /* the column that keeps its first value, or NULL */
};

bool
fold_applies(const struct load *load)
{
    const struct table_spec *spec = load->job->spec;

    return spec->load >= LOAD_APPEND && table_is_dated(spec) && table_is_derived(spec) &&
           !load->input->is_complete;
}

static struct fold
fold_of(struct load *load)
{
    struct job *job = load->job;
    struct columns columns = recall_columns(load);
    struct strings names = columns_names(job->arena, &columns);

    return (struct fold){ .load = load,
                          .job = job,
                          .arena = job->arena,
                          .spec = job->spec,
                          .key = &job->state.head.key,
                          .columns = columns,
                          .list = quote_names(job->arena, "", &names),
                          .first_by =
                              job->spec->milestones.count ? job->spec->partition.by : NULL };
}

static bool
keeps_only_the_latest(const struct fold *fold)
{
    return fold->spec->load != LOAD_APPEND && !fold->spec->milestones.count;
}

static const char *
same_key(const struct fold *fold)
{
    return quote_same(fold->arena, "o", "n", fold->key);
}

static const char *
same_values(struct arena *arena, const struct columns *columns)
{
    return arena_printf(arena, "%s = %s", sql_row_hash(arena, "o.", columns),
                        sql_row_hash(arena, "n.", columns));
}

static const char *
lacking_sql(struct arena *arena, const char *rows, const char *others, const char *matches)
{
    return arena_printf(arena, "(SELECT o.* FROM %s o ANTI JOIN %s n ON %s)", rows, others,
                        matches);
}

/* One row for each key, as the load kind makes it of the key's rows in the order of their dates. */
static const char *
folded_sql(const struct fold *fold, const char *rows)
{
    return fold->key->count ? stage_folded_sql(fold->job, rows, fold->key, &fold->columns,
                                               fold->spec->load == LOAD_APPEND ? GIVEN_ON " ASC"
                                                                               : GIVEN_ON " DESC")
                            : rows;
}

/* F2: rows of the table that no input accounts for stand for the dates that are lost. */
static const char *
with_unexplained(const struct fold *fold, const char *given, const char *stored)
{
    return arena_printf(
        fold->arena, "(FROM %s UNION ALL SELECT %s, %d FROM %s)", given, fold->list, DAY_FIRST,
        lacking_sql(fold->arena, stored, given, same_values(fold->arena, &fold->columns)));
}

/* When applying the row `n` leaves no trace of the row `o` that the same date gave before. */
static const char *
supersedes(const struct fold *fold)
{
    struct text tests = { .arena = fold->arena };

    if (fold->spec->load == LOAD_APPEND)
        return same_values(fold->arena, &fold->columns);
    text_add(&tests, "true");
    FOR_EACH (name, &fold->spec->milestones)
        if (columns_find(&fold->columns, *name))
            text_addf(&tests, " AND (o.%s IS NULL OR n.%s IS NOT NULL)",
                      quote_name(fold->arena, *name), quote_name(fold->arena, *name));
    if (fold->first_by)
        text_addf(&tests, " AND o.%s IS NOT DISTINCT FROM n.%s",
                  quote_name(fold->arena, fold->first_by), quote_name(fold->arena, fold->first_by));
    return text_get(&tests);
}

/* Keys of rows that were withdrawn, and of new rows that a later date's row has kept out. */
static int
find_doubtful_keys(const struct fold *fold, const struct revised_rows *revised, struct staged *keys,
                   struct error *err)
{
    struct arena *arena = fold->arena;
    const struct table_state *state = &fold->job->state;
    const char *key = quote_names(arena, "o.", fold->key);
    const char *same = same_key(fold);
    const char *matches = supersedes(fold);
    struct text select = { .arena = arena };

    text_addf(&select, "SELECT %s FROM %s o", key,
              recall_unmatched_sql(arena, revised->before, revised->now, same, matches));
    if ((fold->spec->load == LOAD_APPEND || fold->first_by) && fold->load->date < state->head.date)
        text_addf(&select, " UNION ALL SELECT %s FROM %s o JOIN %s n ON %s WHERE NOT (%s)", key,
                  recall_unmatched_sql(arena, revised->now, revised->before, same, matches),
                  relation_sql(arena, &state->head, &state->files, WITH_NOTHING), same, matches);
    return write_staged_select(
        fold->job,
        stage_first_sql(arena, arena_printf(arena, "(%s)", text_get(&select)), fold->key, NULL),
        keys, err);
}

static int
refuse_lost(const struct fold *fold, int64_t keys, struct error *err)
{
    error_fail(err, "%s cannot be applied again: it changes %s, and what %s gave is no longer kept",
               day_ranges_format(fold->arena, &fold->load->revision.dates),
               display_counted(fold->arena, keys, "key"),
               day_ranges_format(fold->arena, &fold->load->revision.lost));
    return error_hint(err, "run with --force to build those keys from the days that are left");
}

/* Makes the rows `old`, which are in `files`, into `fresh`. Those that are the same stay put. */
static int
replace_rows(const struct fold *fold, const struct data_files *files, const char *old,
             const char *fresh, struct error *err)
{
    struct job *job = fold->job;
    struct arena *arena = fold->arena;
    const char *same = same_values(arena, &fold->columns);
    const char *rows = arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)",
                                    lacking_sql(arena, fresh, old, same),
                                    relation_empty_sql(arena, &job->state.head.columns));
    int64_t before = files_rows(&job->state.files), written;
    struct delta delta;

    if (delta_of_select(
            job,
            arena_printf(arena, "SELECT %s, " FILE_COLUMN ", false AS " PRESENT_COLUMN " FROM %s",
                         quote_names(arena, "", fold->key), lacking_sql(arena, old, fresh, same)),
            &delta, err) < 0 ||
        patch_delta(job, files, &delta, NULL, NULL, err) < 0)
        return -1;
    rows = arena_printf(arena, "(SELECT %s%s FROM %s n LEFT JOIN %s o ON %s)",
                        stage_carrying_list(fold->load, &(struct strings){ 0 }, NULL),
                        job->state.head.roles.deleted ? ", n." DELETED_COLUMN : "", rows, old,
                        same_key(fold));
    if (lookups_renew(job, &rows, err) < 0 ||
        load_add_select(fold->load, rows, NULL, &written, err) < 0)
        return -1;
    atomic_fetch_add(&job->received, written);
    job->tally.written += written;
    job->tally.removed += MAX_OF(before - files_rows(&job->state.files), 0);
    return 0;
}

/* The table's rows for some keys, or with NULL all, and the files that may hold them. */
static int
find_stored(const struct fold *fold, const struct staged *keys, struct data_files *files,
            const char **rows, struct error *err)
{
    struct job *job = fold->job;

    *files = state_copy(job->arena, &job->state).files;
    if (keys && bounds_by_key(job, files, keys->relation, files, err) < 0)
        return -1;
    *rows = relation_sql(job->arena, &job->state.head, files, WITH_FILE);
    if (keys)
        *rows = arena_printf(job->arena, "(SELECT o.* FROM %s o SEMI JOIN %s n ON %s)", *rows,
                             keys->relation, same_key(fold));
    return 0;
}

static int
stage_folded(const struct fold *fold, const char *rows, struct staged *folded, struct error *err)
{
    return write_staged_select(
        fold->job, arena_printf(fold->arena, "FROM %s", folded_sql(fold, rows)), folded, err);
}

/* Builds some keys anew, or with NULL all. `withdrawn` has the rows that the dates gave before. */
static int
rebuild_keys(const struct fold *fold, const struct staged *keys, const char *withdrawn,
             struct error *err)
{
    struct job *job = fold->job;
    struct arena *arena = fold->arena;
    struct recall_request request = { keys, fold->list, DAY_LAST, keeps_only_the_latest(fold) };
    struct data_files files;
    struct recalled recalled;
    struct staged fresh;
    const char *old;

    if (recall_rows(fold->load, &request, &recalled, err) < 0 ||
        find_stored(fold, keys, &files, &old, err) < 0)
        return -1;
    if (recalled.is_partial && !keys)
        recalled.rows = with_unexplained(fold, recalled.rows, old);
    else if (recalled.is_partial && fold->spec->load == LOAD_APPEND)
        recalled.rows = with_unexplained(
            fold, recalled.rows,
            lacking_sql(arena, old, withdrawn, same_values(arena, &fold->columns)));
    else if (recalled.is_partial && !job->force)
        return refuse_lost(fold, request.latest_only ? recalled.missing : keys->rows, err);
    if (stage_folded(fold, recalled.rows, &fresh, err) < 0)
        return -1;
    return replace_rows(fold, &files, old, fresh.relation, err);
}

int
fold_revise(struct load *load, struct error *err) /* F1 */
{
    struct fold fold = fold_of(load);
    struct revised_rows revised;
    struct staged keys;

    /* Without a key, a date's rows have files of their own, which the load has replaced. */
    if (!load->revision.dates.count || !fold.key->count)
        return 0;
    if (recall_revised(load, &revised, err) < 0)
        return -1;
    if (!revised.before)
        return rebuild_keys(&fold, NULL, NULL, err);
    if (find_doubtful_keys(&fold, &revised, &keys, err) < 0)
        return -1;
    return keys.rows ? rebuild_keys(&fold, &keys, revised.before, err) : 0;
}

static int
follow_files(const struct fold *fold, const struct data_files *files, const char *old,
             const struct staged *fresh, struct error *err)
{
    struct job *job = fold->job;
    int64_t live = files_rows(&job->state.files), gone;

    if (job_number(job, &gone, err, "SELECT count(*) FROM %s",
                   lacking_sql(fold->arena, old, fresh->relation, same_key(fold))) < 0 ||
        load_guard(fold->load, live, gone, live - gone, err) < 0)
        return -1;
    return replace_rows(fold, files, old, fresh->relation, err);
}

/* An old date that cannot be read, as after a change of layout, must not hold up a correction. */
static int
recall_or_doubt(const struct load *load, const struct recall_request *request,
                struct recalled *recalled, const char **doubt, struct error *err)
{
    struct job *job = load->job;

    if (recall_rows(load, request, recalled, err) < 0) {
        *doubt =
            arena_printf(job->arena, "the other dates could not be checked (%s)", err->message);
        atomic_store(&job->failed, false);
        return job_check(job, err);
    }
    if (recalled->is_partial)
        *doubt = arena_printf(job->arena, "files of %s are gone",
                              day_ranges_format(job->arena, &load->revision.lost));
    else if (recalled->lacks_columns)
        *doubt = "some dates lack columns that others have";
    return 0;
}

/* What the dates gave before is not kept, so every key that they may have touched is built anew. */
int
fold_revise_delivered(struct load *load, struct error *err) /* F1 */
{
    struct fold fold = fold_of(load);
    struct staged keys, fresh;
    struct recall_request request = { &keys, fold.list, DAY_LAST, keeps_only_the_latest(&fold) };
    struct recalled recalled = { 0 };
    struct data_files files;
    const char *old, *doubt;

    if (!load->revision.dates.count)
        return 0;
    if (recall_touched_keys(load, &keys, &doubt, err) < 0)
        return -1;
    if (!doubt && !keys.rows)
        return 0;
    if (!doubt && recall_or_doubt(load, &request, &recalled, &doubt, err) < 0)
        return -1;

    if (doubt) { /* F2 */
        leftover_tell_unknown(load, doubt);
        return 0;
    }
    if (find_stored(&fold, &keys, &files, &old, err) < 0 ||
        stage_folded(&fold, recalled.rows, &fresh, err) < 0)
        return -1;
    if (!load->revision.only_tells)
        return follow_files(&fold, &files, old, &fresh, err);
    return leftover_tell(
        load, lacking_sql(fold.arena, old, fresh.relation, same_values(fold.arena, &fold.columns)),
        err); /* F3 */
}

int
fold_restore(struct load *load, const struct staged *keys, const struct data_files *past,
             struct error *err)
{
    struct fold fold = fold_of(load);
    const struct head *head = &load->job->state.head;
    struct data_files files;
    struct staged fresh;
    const char *old;

    if (find_stored(&fold, keys, &files, &old, err) < 0 ||
        write_staged_select(
            load->job,
            arena_printf(fold.arena, "SELECT %s FROM %s o SEMI JOIN %s n ON %s%s", fold.list,
                         relation_sql(fold.arena, head, past, WITH_NOTHING), keys->relation,
                         same_key(&fold),
                         head->roles.deleted ? " WHERE " DELETED_COLUMN " IS NULL" : ""),
            &fresh, err) < 0)
        return -1;
    return replace_rows(&fold, &files, old, fresh.relation, err);
}

static int
read_folded(struct job *job, struct input *input, const struct slice *slice,
            struct reading **reading, bool *exact, struct error *err)
{
    (void)err;
    *reading = reading_of_relation(job, &input->raw, input->own);
    (*reading)->description = "what all of its dates give";
    *exact = slice->kind == SLICE_ALL;
    return 0;
}

static const struct input_ops folded_input = { .read = read_folded };

bool
fold_made(const struct input *input)
{
    return input->ops == &folded_input;
}

/* The table's rows that may have come from a lost date. */
static const char *
stored_sql(const struct fold *fold)
{
    struct arena *arena = fold->arena;
    const struct table_state *state = &fold->job->state;
    const struct roles *roles = &state->head.roles;
    struct data_files files = { 0 };
    struct error ignored;
    const char *rows;

    FOR_EACH (file, &state->files) {
        day_t date;

        if (fold->key->count || !file->origin || day_parse(file->origin, &date, &ignored) < 0 ||
            day_ranges_overlap(&fold->load->revision.lost, (struct day_range){ date, date }))
            ARRAY_PUSH(arena, &files, *file);
    }
    rows = relation_sql(arena, &state->head, &files, WITH_NOTHING);
    return roles->end ? arena_printf(arena, "(FROM %s WHERE %s BETWEEN %s AND %s)", rows,
                                     quote_day(arena, fold->load->date),
                                     quote_name(arena, roles->start), quote_name(arena, roles->end))
                      : rows;
}

int
fold_input(struct load *load, struct error *err)
{
    struct fold fold = fold_of(load);
    struct arena *arena = fold.arena;
    struct recall_request request = { NULL, fold.list,
                                      fold.spec->load == LOAD_HISTORY ? load->date : DAY_LAST,
                                      false };
    struct input *input = arena_copy(arena, load->input, sizeof *input);
    struct recalled recalled;
    struct staged folded;

    if (recall_rows(load, &request, &recalled, err) < 0)
        return -1;
    if (recalled.is_partial && fold.key->count)
        recalled.rows = with_unexplained(&fold, recalled.rows, stored_sql(&fold));
    else if (recalled.is_partial)
        recalled.rows = arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)", recalled.rows,
                                     stored_sql(&fold));
    if (write_staged_select(
            fold.job,
            arena_printf(arena, "SELECT %s FROM %s", fold.list, folded_sql(&fold, recalled.rows)),
            &folded, err) < 0)
        return -1;
    input->ops = &folded_input;
    input->own = arena_strdup(arena, folded.relation);
    input->raw = fold.columns;
    input->expressions = (struct strings){ 0 };
    FOR_EACH (column, &input->columns)
        ARRAY_PUSH(arena, &input->expressions,
                   columns_find(&input->raw, column->name)
                       ? NULL
                       : arena_printf(arena, "NULL::%s", column->type));
    input->is_complete = true;
    input->key_is_unique = input->key.count > 0;
    input->rows = folded.rows;
    load->input = input;
    return 0;
}
