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
    day_t expired = spans_extent(&now->spans, SPANS_OF(EXPIRED)).last;

    return files_within(arena, files, (struct day_range){ expired + 1, DAY_LAST }, true);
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

int
withdrawal_find(struct job *job, day_t date, struct withdrawal *withdrawal, struct error *err)
{
    struct store *store = job->engine->store;
    struct table_state state;
    struct windows windows;

    if (withdrawal->is_found)
        return 0;
    *withdrawal = (struct withdrawal){ .is_found = true, .is_exact = true };
    if (derived_windows(job, date, &windows, err) < 0)
        return -1;
    FOR_EACH (window, &windows) {
        const struct table_state *now = &window->state;
        bool has_lost = may_withdraw(job, now);

        if (state_read(store, job->arena, now->name, job->state.head.seen, STATE_ALL, &state, err) <
            0)
            return -1;
        ARRAY_PUSH(job->arena, &withdrawal->tables, (struct upstream_change){ state, *now });
        withdrawal->is_exact &= state.head.commit >= state.oldest && now->head.definition &&
                                text_equal(state.head.definition, now->head.definition);
        if (has_lost && state.head.commit < state.oldest) /* it may have */
            withdrawal->commit = MAX_OF(withdrawal->commit, now->head.commit);
        else if (has_lost && has_lost_rows(job, &state, now, &has_lost, err) < 0)
            return -1;
        else if (has_lost)
            withdrawal->commit = MAX_OF(withdrawal->commit, last_revision(job->arena, &state, now));
    }
    FOR_EACH (table, &withdrawal->tables) {
        const struct table_state *before = &table->before;

        if (state_read(store, job->arena, before->name, withdrawal->commit, STATE_SPANS, &state,
                       err) < 0)
            return -1;
        withdrawal->is_exact &=
            state.head.definition && spans_extent(&state.spans, SPANS_OF(EXPIRED)).last ==
                                         spans_extent(&before->spans, SPANS_OF(EXPIRED)).last;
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
    if (with_lost && before->head.commit >= before->oldest) {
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
