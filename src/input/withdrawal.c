#include "input/withdrawal.h"

#include "input/cursor.h"
#include "input/derived.h"
#include "project/traits.h"
#include "sql/expression.h"
#include "store/relation.h"

/* A daily table loses rows when a day is reloaded, and so does an `append` that follows one. */
static bool
may_withdraw(const struct job *job, const struct table_state *state)
{
    const struct table_spec *spec = project_table(job->engine->project, state->name);

    return spec &&
           (spec->load == LOAD_DAILY || (spec->load == LOAD_APPEND && table_is_derived(spec)));
}

/* Of some earlier files of a table, those that did not go by expiry. */
static struct data_files
kept_files(struct arena *arena, const struct data_files *files, const struct table_state *now)
{
    struct data_files kept = { 0 };

    FOR_EACH (file, files)
        if (file->has_undated ||
            spans_days(&now->spans, arena, ~SPANS_OF(EXPIRED), file->days).count)
            ARRAY_PUSH(arena, &kept, *file);
    return kept;
}

static int
has_lost_rows(struct job *job, const struct table_state *before, const struct table_state *now,
              bool *has_lost, struct error *err)
{
    struct arena *arena = job->arena;
    const struct head *head = &now->head;
    struct data_files added = files_without(arena, &now->files, &before->files);
    struct data_files removed = files_without(arena, &before->files, &now->files);
    int64_t lost = 0;

    removed = kept_files(arena, &removed, now);
    if (removed.count &&
        job_number(job, &lost, err, "SELECT count(*) FROM %s o ANTI JOIN %s n ON %s = %s",
                   relation_sql(arena, head, &removed, WITH_NOTHING),
                   relation_sql(arena, head, &added, WITH_NOTHING),
                   sql_row_hash(arena, "o.", &head->columns),
                   sql_row_hash(arena, "n.", &head->columns)) < 0)
        return -1;
    *has_lost = lost > 0;
    return 0;
}

/* The last commit that changed a day which the table had at an earlier one, and still has. */
static int64_t
last_revision(struct arena *arena, const struct table_state *before, const struct table_state *now)
{
    int64_t last = 0;

    if (!head_has_shares(&now->head))
        return now->head.commit;
    FOR_EACH (span, &now->spans)
        if (span->kind != SPAN_EXPIRED && span->changed > MAX_OF(last, before->head.commit) &&
            (span->days.first < DAY_FIRST ||
             spans_days(&before->spans, arena, SPANS_READ, span->days).count))
            last = span->changed;
    return last;
}

static bool
is_kept(const struct table_state *state)
{
    return state->head.commit >= state->oldest;
}

/* An expired day keeps the commit that last changed its rows, so one that never had any has none.
 */
static struct day_ranges
expired_with_rows(struct arena *arena, const struct table_state *state)
{
    struct day_ranges days = { 0 };

    FOR_EACH (span, &state->spans)
        if (span->kind == SPAN_EXPIRED && span->changed && text_equal(state->head.load, "daily"))
            day_ranges_add(arena, &days, span->days);
    return days;
}

static void
note_expiry(struct job *job, const struct upstream_change *table, struct withdrawal *withdrawal)
{
    struct arena *arena = job->arena;
    struct day_ranges expired = expired_with_rows(arena, &table->now);

    withdrawal->has_expired_rows |= expired.count > 0;

    withdrawal->has_hole |=
        expired.count && spans_extent(&table->now.spans, SPANS_OF(FILLED)).first <
                             expired.items[expired.count - 1].last;
}

/* Days that the table has passed and that have changed: all, or those that had expired. */
static void
note_forgotten(struct job *job, const struct upstream_change *table, bool is_exact,
               struct withdrawal *withdrawal)
{
    struct arena *arena = job->arena;
    struct day_ranges expired = expired_with_rows(arena, &table->before);

    FOR_EACH (span, &table->now.spans) {
        struct day_range days =
            day_range_common(span->days, (struct day_range){ DAY_FIRST, job->state.head.date });

        if (span->changed <= job->state.head.seen)
            continue;
        if (!is_exact)
            day_ranges_add(arena, &withdrawal->forgotten, days);
        else if (span->kind != SPAN_EXPIRED)
            day_ranges_add_all(arena, &withdrawal->forgotten,
                               day_ranges_within(arena, expired, days));
    }
}

static int
note_table(struct job *job, const struct upstream_change *table, struct withdrawal *withdrawal,
           struct error *err)
{
    const struct table_state *before = &table->before, *now = &table->now;
    bool is_exact = is_kept(before) && now->head.definition &&
                    text_equal(before->head.definition, now->head.definition);
    bool has_lost = true; /* it may have */

    withdrawal->is_exact &= is_exact;
    if (!may_withdraw(job, now))
        return 0;
    note_expiry(job, table, withdrawal);
    note_forgotten(job, table, is_exact, withdrawal);
    if (is_kept(before) && has_lost_rows(job, before, now, &has_lost, err) < 0)
        return -1;
    if (has_lost)
        withdrawal->commit =
            MAX_OF(withdrawal->commit,
                   is_kept(before) ? last_revision(job->arena, before, now) : now->head.commit);
    return 0;
}

/* The last commit up to `commit` of any table upstream, and whether it let days expire. */
static int
find_last_commit(struct job *job, const struct withdrawal *withdrawal, int64_t commit,
                 int64_t *last, bool *expires, struct error *err)
{
    struct store *store = job->engine->store;
    struct arena *arena = job->arena;

    *last = 0;
    *expires = false;
    FOR_EACH (table, &withdrawal->tables) {
        struct table_state after, before;

        if (state_read(store, arena, table->now.name, commit, STATE_SPANS, &after, err) < 0)
            return -1;
        if (after.head.commit <= MAX_OF(*last, job->state.head.seen))
            continue;
        if (state_read(store, arena, after.name, after.head.commit - 1, STATE_SPANS, &before, err) <
            0)
            return -1;
        *last = after.head.commit;
        *expires =
            day_ranges_without(arena, spans_days(&after.spans, arena, SPANS_OF(EXPIRED), ALL_DAYS),
                               spans_days(&before.spans, arena, SPANS_OF(EXPIRED), ALL_DAYS))
                .count > 0;
    }
    return 0;
}

/* A table that was reset at either end cannot be read there. */
static int
add_stretch(struct job *job, struct withdrawal *withdrawal, struct stretch stretch,
            struct error *err)
{
    struct store *store = job->engine->store;

    FOR_EACH (table, &withdrawal->tables) {
        struct table_state from, to;

        if (state_read(store, job->arena, table->now.name, stretch.from, STATE_HEAD, &from, err) <
                0 ||
            state_read(store, job->arena, table->now.name, stretch.to, STATE_HEAD, &to, err) < 0)
            return -1;
        withdrawal->is_exact &= from.head.definition && to.head.definition;
    }
    ARRAY_PUSH(job->arena, &withdrawal->stretches, stretch);
    return 0;
}

/* Expiry is a commit of its own, so what goes between two such commits was withdrawn. */
static int
find_stretches(struct job *job, struct withdrawal *withdrawal, struct error *err)
{
    int64_t to = 0; /* the newest commit of the stretch, once it has one */

    for (int64_t commit = withdrawal->commit, last = commit; last; commit = last - 1) {
        bool expires;

        if (find_last_commit(job, withdrawal, commit, &last, &expires, err) < 0)
            return -1;
        if (last && !expires) {
            to = MAX_OF(to, last);
        } else if (to) {
            if (add_stretch(job, withdrawal,
                            (struct stretch){ MAX_OF(last, job->state.head.seen), to }, err) < 0)
                return -1;
            to = 0;
        }
    }
    return 0;
}

int
withdrawal_find(struct job *job, day_t date, struct withdrawal *withdrawal, struct error *err)
{
    struct windows windows;

    if (withdrawal->is_found)
        return 0;
    *withdrawal = (struct withdrawal){ .is_found = true, .is_exact = true };
    if (derived_windows(job, date, &windows, err) < 0)
        return -1;
    FOR_EACH (window, &windows) {
        struct upstream_change table = { .now = window->state };

        if (state_read(job->engine->store, job->arena, table.now.name, job->state.head.seen,
                       STATE_ALL, &table.before, err) < 0 ||
            note_table(job, &table, withdrawal, err) < 0)
            return -1;
        ARRAY_PUSH(job->arena, &withdrawal->tables, table);
    }
    return withdrawal->is_exact ? find_stretches(job, withdrawal, err) : 0;
}

int
withdrawal_only_added_since(struct job *job, const struct withdrawal *withdrawal, int64_t commit,
                            bool *has_only_added, struct error *err)
{
    *has_only_added = true;
    FOR_EACH (table, &withdrawal->tables) {
        const struct table_state *now = &table->now;
        struct day_range settled = ALL_ROWS;
        struct table_state then;

        if (state_read(job->engine->store, job->arena, now->name, commit, STATE_SPANS, &then, err) <
            0)
            return -1;
        if (head_has_shares(&now->head))
            settled.last = MAX_OF(spans_extent(&then.spans, SPANS_READ).last,
                                  spans_extent(&now->spans, SPANS_OF(EXPIRED)).last);
        *has_only_added &= is_kept(&then) && !spans_changed_since(&now->spans, settled, commit);
    }
    return 0;
}

/* The lowest cursor in the files that an upstream table has gained, or lost, since this one last
 * looked. */
static int
lowest_news(struct job *job, const struct upstream_change *table, const char *type, bool with_lost,
            __int128 *lowest, struct error *err)
{
    const struct table_state *before = &table->before, *now = &table->now;
    const struct column *cursor = columns_find(&now->head.columns, job->spec->cursor);
    struct data_files added;
    struct grid found;
    __int128 value;

    if (!cursor || now->head.commit <= job->state.head.seen)
        return 0;
    added = files_without(job->arena, &now->files, &before->files);
    if (with_lost && is_kept(before)) {
        struct data_files removed = files_without(job->arena, &before->files, &now->files);

        removed = kept_files(job->arena, &removed, now);
        files_add(job->arena, &added, &removed);
    }
    if (job_select(job, &found, err, "SELECT min(%s) FROM %s", quote_name(job->arena, cursor->name),
                   relation_sql(job->arena, &now->head, &added, WITH_NOTHING)) < 0)
        return -1;
    if (cursor_parse(type, grid_cell(&found, 0, 0), &value))
        *lowest = MIN_OF(*lowest, value);
    return 0;
}

int
withdrawal_reread(struct job *job, const struct input *input, const struct withdrawal *withdrawal,
                  struct cursor_position *position, struct error *err)
{
    const struct column *cursor = columns_find(&input->columns, job->spec->cursor);

    if (withdrawal->commit && input->key.count) { /* a key's row may be an older one again */
        position->reread = position->lowest;
        return 0;
    }
    FOR_EACH (table, &withdrawal->tables)
        if (lowest_news(job, table, cursor->type, withdrawal->commit > 0, &position->reread, err) <
            0)
            return -1;

    return 0;
}
