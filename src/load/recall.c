#include "load/recall.h"

#include "input/derived.h"
#include "load/stage.h"
#include "project/traits.h"
#include "sql/expression.h"
#include "store/relation.h"

enum {
    MOST_BRANCHES = 4,
    MOST_EARLIER_DATES = 31 /* that a source is asked for, only to word a warning */
};

struct recall {
    const struct load *load;
    struct job *job;
    const struct recall_request *request;
    struct staged missing;
    struct strings found; /* a SELECT for each date */
};

static bool
goes_by_lookups(const struct table_spec *spec)
{
    FOR_EACH (lookup, &spec->lookups)
        if (strings_find(&spec->key, lookup->name) >= 0 ||
            strings_find(&spec->order_by, lookup->name) >= 0 ||
            strings_find(&spec->overwrite, lookup->name) >= 0)
            return true;
    return false;
}

struct columns
recall_columns(const struct load *load)
{
    struct columns compared = stage_compared(load);
    struct columns columns = { 0 };

    FOR_EACH (column, &compared)
        if (goes_by_lookups(load->job->spec) ||
            !columns_find(&load->input->looked_up, column->name))
            ARRAY_PUSH(load->job->arena, &columns, *column);
    return columns;
}

/* By halves, since DuckDB's parser limits how deep a chain may be. */
static const char *
union_sql(struct arena *arena, const char *const *selects, size_t count)
{
    if (count == 1)
        return arena_printf(arena, "(%s)", *selects);
    return arena_printf(arena, "(%s UNION ALL %s)", union_sql(arena, selects, count / 2),
                        union_sql(arena, selects + count / 2, count - count / 2));
}

/* A join or window over a long union takes memory for each branch, so that is set aside first. */
static int
unite(struct job *job, const struct strings *selects, const char **rows, struct error *err)
{
    struct staged staged = { .relation = union_sql(job->arena, selects->items, selects->count) };

    if (selects->count > MOST_BRANCHES &&
        write_staged_select(job, staged.relation, &staged, err) < 0)
        return -1;
    *rows = staged.relation;
    return 0;
}

static const char *
given_sql(struct arena *arena, const char *columns, day_t date, const char *rows)
{
    return arena_printf(arena, "SELECT %s, %d AS " GIVEN_ON " FROM %s", columns, date, rows);
}

static struct strings
no_rows(const struct load *load, const char *columns)
{
    struct arena *arena = load->job->arena;
    struct strings selects = { 0 };

    ARRAY_PUSH(
        arena, &selects,
        given_sql(arena, columns, 0, relation_empty_sql(arena, &load->job->state.head.columns)));
    return selects;
}

static int
stage_input(struct job *job, const struct input *present, day_t date, struct staged *staged,
            bool *lacks_columns, struct error *err)
{
    struct load past = { .job = job, .date = date };
    struct reading *reading;

    if (input_open(job, date, &past.input, err) < 0)
        return -1;
    past.input = input_conform(job, past.input, &present->columns);
    FOR_EACH (name, &past.input->absent)
        *lacks_columns |= strings_find(&present->absent, *name) < 0;
    past.input->key = present->key;
    past.input->key_is_unique &= present->key_is_unique;
    if (!goes_by_lookups(job->spec))
        past.input->looked_up.count = 0;
    if (present->key.count)
        return stage_by_key(&past, &past.slice, staged, err);
    return load_read(&past, &past.slice, &reading, err) < 0
               ? -1
               : write_staged(job, reading, staged, err);
}

/*
 * A date's input as the warehouse stood at a commit. Its rows were counted on their own date. It is
 * opened in an arena of its own, or each date would keep a copy of the lists of upstream's files.
 */
static int
read_noting_columns(const struct load *load, day_t date, int64_t commit, const char **rows,
                    bool *lacks_columns, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct tally tally = job->tally;
    int64_t received = atomic_load(&job->received), nulled = atomic_load(&job->nulled);
    int64_t present = job->snapshot.commit, run = job->run;
    const char *query = job->query;
    const char *folder;
    struct staged staged;
    int rc;

    if (job_work_folder(job, &folder, err) < 0) /* which must outlive that arena */
        return -1;
    job->arena = arena_new();
    job->snapshot.commit = commit;
    if (job->spec->input == INPUT_FILES) /* outside a run, bad rows are not recorded again */
        job->run = 0;
    rc = stage_input(job, load->input, date, &staged, lacks_columns, err);
    *rows = rc == 0 ? arena_strdup(arena, staged.relation) : NULL;
    arena_free(job->arena);
    job->arena = arena;
    job->snapshot.commit = present;
    job->run = run;
    job->query = query;
    job->tally = tally;
    atomic_store(&job->received, received);
    atomic_store(&job->nulled, nulled);
    return rc < 0 ? error_add_context(err, "reading the input of %s again", day_format(arena, date))
                  : 0;
}

static int
read_input(const struct load *load, day_t date, int64_t commit, const char **rows,
           struct error *err)
{
    return read_noting_columns(load, date, commit, rows, &(bool){ false }, err);
}

/* `rows` may hold a key several times, if with the same values. */
static int
take_from(struct recall *recall, day_t date, const char *rows, struct error *err)
{
    struct job *job = recall->job;
    struct arena *arena = job->arena;
    const char *columns = recall->request->columns;
    const char *same = quote_same(arena, "n", "k", &job->state.head.key);
    const char *missing = recall->missing.relation;
    struct staged found = { .relation = rows };

    if (missing &&
        write_staged_select(
            job,
            stage_first_sql(arena,
                            arena_printf(arena, "(SELECT %s FROM %s n SEMI JOIN %s k ON %s)",
                                         columns, rows, missing, same),
                            &job->state.head.key, NULL),
            &found, err) < 0)
        return -1;
    if (missing && !found.rows)
        return 0;
    ARRAY_PUSH(arena, &recall->found, given_sql(arena, columns, date, found.relation));
    if (!missing || !recall->request->latest_only)
        return 0;
    return write_staged_select(job,
                               arena_printf(arena, "SELECT k.* FROM %s k ANTI JOIN %s n ON %s",
                                            missing, found.relation, same),
                               &recall->missing, err);
}

static bool
is_built_alike(const struct table_spec *spec, const struct span *a, const struct span *b)
{
    return a->seen == b->seen &&
           (table_is_derived(spec) || (a->kind == b->kind && text_equal(a->origin, b->origin)));
}

/* Whether each day of `one`, up to `last`, was built from the same input in `other`. */
static bool
was_built_alike(const struct table_spec *spec, const struct spans *one, const struct spans *other,
                day_t last)
{
    FOR_EACH (span, one)
        if (span->days.first <= last && (table_is_derived(spec) || span->days.last >= DAY_FIRST) &&
            (!is_built_alike(spec, spans_at(other, span->days.first), span) ||
             !is_built_alike(spec, spans_at(other, MIN_OF(span->days.last, last)), span)))
            return false;
    return true;
}

/* The table's last commit from before the load's date that no later one has put right, if any. */
static int
find_base(const struct load *load, struct table_state *base, struct error *err)
{
    struct job *job = load->job;
    const struct table_state *now = &job->state;
    bool is_dated = table_is_dated(job->spec);
    struct table_state undated = { 0 }; /* such rows go with every commit, and with no date */

    *base = state_empty(now->name);
    if (is_dated &&
        (!load->revision.dates.count || goes_by_lookups(job->spec) ||
         (!table_is_derived(job->spec) && (load->whole || job->spec->load == LOAD_HISTORY))))
        return 0;
    if (table_reads_share(job->spec) && job->spec->load != LOAD_HISTORY &&
        job_read_table(job, job->spec->from_table->name, STATE_SPANS, &undated, err) < 0)
        return -1;
    for (int64_t commit = now->head.commit; commit;) {
        struct table_state past;

        if (state_read(job->engine->store, job->arena, now->name, commit - 1, STATE_SPANS, &past,
                       err) < 0)
            return -1;
        commit = past.head.commit;
        if (!commit || commit < past.oldest ||
            spans_changed_since(&undated.spans, UNDATED_DAYS, past.head.seen) ||
            (is_dated && !text_equal(past.head.definition, now->head.definition)))
            break;
        if (past.head.date < load->date &&
            was_built_alike(job->spec, &past.spans, &now->spans, past.head.date) &&
            was_built_alike(job->spec, &now->spans, &past.spans, past.head.date))
            return state_read(job->engine->store, job->arena, now->name, commit, STATE_FILES, base,
                              err);
    }
    return 0;
}

static bool
is_settled(const struct recall *recall, const struct recalled *recalled)
{
    /* A date that is lost may have held a later value than those before it. */
    return recall->request->latest_only && recall->missing.relation &&
           (!recall->missing.rows || recalled->is_partial);
}

static int
search_inputs(struct recall *recall, day_t after, struct recalled *recalled, struct error *err)
{
    struct job *job = recall->job;
    const struct revision *revision = &recall->load->revision;
    const char *rows;

    for (size_t at = revision->applied.count; at-- > 0;) {
        struct day_range dates = day_range_common(
            revision->applied.items[at], (struct day_range){ after + 1, recall->request->until });

        for (day_t date = dates.last; date >= dates.first && !is_settled(recall, recalled); date--)
            if (day_ranges_overlap(&revision->lost, (struct day_range){ date, date }))
                recalled->is_partial = true;
            else if (read_noting_columns(recall->load, date, job->snapshot.commit, &rows,
                                         &recalled->lacks_columns, err) < 0 ||
                     take_from(recall, date, rows, err) < 0)
                return -1;
    }
    return 0;
}

int
recall_rows(const struct load *load, const struct recall_request *request,
            struct recalled *recalled, struct error *err)
{
    struct job *job = load->job;
    struct recall recall = { .load = load,
                             .job = job,
                             .request = request,
                             .missing = request->keys ? *request->keys : (struct staged){ 0 },
                             .found = no_rows(load, request->columns) };
    struct table_state base;

    *recalled = (struct recalled){ 0 };
    if (find_base(load, &base, err) < 0 ||
        search_inputs(&recall, base.head.commit ? base.head.date : DAY_FIRST, recalled, err) < 0)
        return -1;
    if (base.files.count && !is_settled(&recall, recalled) &&
        take_from(&recall, base.head.date,
                  relation_sql(job->arena, &job->state.head, &base.files, WITH_NOTHING), err) < 0)
        return -1;
    recalled->missing = request->latest_only ? recall.missing.rows : 0;
    return unite(job, &recall.found, &recalled->rows, err);
}

/* Whether some commit that is still kept had another definition, as before a change of layout. */
static int
was_redefined(struct job *job, bool *was, struct error *err)
{
    struct table_state past = job->state;

    do {
        if (state_read(job->engine->store, job->arena, past.name, past.head.commit - 1, STATE_HEAD,
                       &past, err) < 0)
            return -1;
    } while (text_equal(past.head.definition, job->state.head.definition));
    *was = past.head.definition != NULL;
    return 0;
}

int
recall_touched_keys(const struct load *load, struct staged *keys, const char **doubt,
                    struct error *err)
{
    struct job *job = load->job;
    const struct revision *revision = &load->revision;
    const struct head *head = &job->state.head;
    struct day_ranges earlier =
        day_ranges_within(job->arena, revision->applied,
                          (struct day_range){ DAY_FIRST, revision->dates.items[0].first - 1 });
    struct table_state base;
    struct data_files files;
    bool is_redefined = false;

    *doubt = NULL;
    if (find_base(load, &base, err) < 0 ||
        (!base.head.commit && earlier.count && was_redefined(job, &is_redefined, err) < 0))
        return -1;
    if (is_redefined) {
        *doubt = "earlier dates were loaded under another definition";
        return 0;
    }
    if (revision->only_tells && !base.head.commit &&
        day_ranges_count(&earlier) > MOST_EARLIER_DATES) {
        *doubt = "the table as it was before that is no longer kept";
        return 0;
    }
    files = files_without(job->arena, &job->state.files, &base.files);
    return write_staged_select(job,
                               arena_printf(job->arena, "SELECT %s FROM %s",
                                            quote_names(job->arena, "", &head->key),
                                            relation_sql(job->arena, head, &files, WITH_NOTHING)),
                               keys, err);
}

/* Whether the warehouse of that commit is still kept, and gives the date what it gave at `seen`. */
static int
gives_the_same(struct job *job, const struct windows *windows, int64_t seen, int64_t commit,
               bool *same, struct error *err)
{
    *same = seen && commit >= seen;
    FOR_EACH (window, windows) {
        struct table_state state;

        if (state_read(job->engine->store, job->arena, window->state.name, commit, STATE_SPANS,
                       &state, err) < 0)
            return -1;
        *same &= state.head.definition && state.head.commit >= state.oldest &&
                 !spans_changed_since(&state.spans,
                                      head_has_shares(&state.head) ? window->days : ALL_ROWS, seen);
    }
    return 0;
}

/* gc lets the commit that an old date saw go long before the one that the last run saw. */
static int
read_as_applied(const struct load *load, day_t date, const char **rows, struct error *err)
{
    struct job *job = load->job;
    const int64_t commits[] = { spans_at(&job->state.spans, date)->seen, job->state.head.seen };
    struct windows windows;
    bool same;

    *rows = NULL;
    if (derived_windows(job, date, &windows, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(commits); i++) {
        if (gives_the_same(job, &windows, commits[0], commits[i], &same, err) < 0)
            return -1;
        if (same)
            return read_input(load, date, commits[i], rows, err);
    }
    return 0;
}

int
recall_revised(const struct load *load, struct revised_rows *revised, struct error *err)
{
    struct job *job = load->job;
    struct arena *arena = job->arena;
    struct columns columns = recall_columns(load);
    struct strings names = columns_names(arena, &columns);
    const char *list = quote_names(arena, "", &names);
    struct strings before = no_rows(load, list), now = no_rows(load, list);

    *revised = (struct revised_rows){ 0 };
    if (load->whole || !load->revision.dates.count || !table_is_derived(job->spec) ||
        goes_by_lookups(job->spec))
        return 0;
    FOR_EACH (range, &load->revision.dates)
        for (day_t date = range->first; date <= range->last; date++) {
            enum span_kind kind = spans_at(&job->state.spans, date)->kind;
            const char *rows;

            if (kind != SPAN_MISSING && kind != SPAN_GAP && kind != SPAN_EMPTY) {
                if (read_as_applied(load, date, &rows, err) < 0)
                    return -1;
                if (!rows)
                    return 0;
                ARRAY_PUSH(arena, &before, given_sql(arena, list, date, rows));
            }
            if (read_input(load, date, job->snapshot.commit, &rows, err) < 0)
                return -1;
            ARRAY_PUSH(arena, &now, given_sql(arena, list, date, rows));
        }
    return unite(job, &before, &revised->before, err) < 0 ? -1
                                                          : unite(job, &now, &revised->now, err);
}

/* An anti join on more than equalities would compare every row with every other. */
const char *
recall_unmatched_sql(struct arena *arena, const char *one, const char *other, const char *same_key,
                     const char *meets)
{
    return arena_printf(arena,
                        "(SELECT o.* FROM %s o LEFT JOIN %s n ON o." GIVEN_ON " = n." GIVEN_ON
                        " AND %s WHERE n." GIVEN_ON " IS NULL OR NOT (%s))",
                        one, other, same_key, meets);
}

int
recall_present(const struct load *load, const char **rows, struct error *err)
{
    return read_input(load, load->date, load->job->snapshot.commit, rows, err);
}

int
recall_withdrawn(const struct load *load, const struct columns *columns, bool wholly,
                 const char **rows, struct error *err)
{
    struct arena *arena = load->job->arena;
    struct strings names = columns_names(arena, columns);
    const char *list = quote_names(arena, "", &names);
    struct strings selects = { 0 };

    ARRAY_PUSH(arena, &selects, arena_printf(arena, "FROM %s", relation_empty_sql(arena, columns)));
    FOR_EACH (stretch, &load->withdrawal.stretches) {
        const char *before, *after;

        if (read_input(load, load->date, stretch->from, &before, err) < 0 ||
            read_input(load, load->date, stretch->to, &after, err) < 0)
            return -1;
        ARRAY_PUSH(arena, &selects,
                   wholly ? arena_printf(arena, "SELECT %s FROM %s ANTI JOIN %s USING (%s)", list,
                                         before, after, list)
                          : arena_printf(arena, "SELECT %s FROM (%s)", list,
                                         sql_surplus(arena, columns, before, after)));
    }
    return unite(load->job, &selects, rows, err);
}
