#include "compat/hadoop.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/display.h"
#include "base/fs.h"
#include "compat/delivery.h"
#include "compat/render.h"
#include "project/graph.h"
#include "store/hadoop_fs.h"

/* Of data files, in one upload: bounds the local copies, and what an interruption wastes. */
#define ROUND_BYTES (INT64_C(2) << 30)

enum {
    PUBLISHER_LOCK = 1, /* among the chores' */
    LOCK_WAIT_MS = 200
};

struct publisher {
    struct engine *engine;
    struct arena *arena;
    const struct publication *request;
    const struct hadoop_spec *hadoop;
    struct site site;
    struct hadoop_fs fs;
    const char *version; /* the name of the folders that it makes */
    struct {
        ARRAY_OF(struct delivery *);
    } deliveries;
    struct strings failed; /* tables that were left out */
    enum error_kind failed_kind;
};

static void
tell(const struct publisher *publisher, enum log_level level, const char *table, const char *text)
{
    const struct job_listener *listener = &publisher->request->listener;

    listener->log(listener->context, level, table, text);
}

/* One table's trouble does not hold back the others. */
static void
leave_out(struct publisher *publisher, const char *table, const struct error *why)
{
    tell(publisher, LOG_ERROR, NULL,
         arena_printf(publisher->arena, "%s%s%s", why->message, *why->hint ? "\nhint: " : "",
                      why->hint));
    strings_add_once(publisher->arena, &publisher->failed, table);
    publisher->failed_kind = why->kind;
}

static bool
is_left_out(const struct publisher *publisher, const struct delivery *delivery)
{
    return strings_find(&publisher->failed, delivery->state.name) >= 0;
}

static bool
is_under_way(const struct publisher *publisher, const struct delivery *delivery)
{
    return delivery_has_work(delivery) && !is_left_out(publisher, delivery);
}

static bool
is_chosen(const struct publisher *publisher, const struct table_list *selected,
          const struct table_state *state)
{
    const struct table_spec *spec = project_table(publisher->engine->project, state->name);

    /* Without a usable definition its form is unknown, and it stays as it was published. */
    if (state->head.load && (!spec || spec->problem))
        return false;
    FOR_EACH (each, selected)
        if (*each == spec)
            return true;
    return !publisher->request->selectors.count;
}

static int
plan(struct publisher *publisher, int64_t commit, struct error *err)
{
    struct engine *engine = publisher->engine;
    struct arena *arena = publisher->arena;
    struct table_list selected;
    struct table_states states;

    if (graph_select(engine->project, arena, &publisher->request->selectors, &selected, err) < 0 ||
        state_read_all(engine->store, arena, STATE_HEAD, &states, err) < 0)
        return -1;
    FOR_EACH (state, &states) {
        struct delivery *delivery = arena_alloc(arena, sizeof *delivery);

        if (state_read(engine->store, arena, state->name, commit, STATE_FILES, &delivery->state,
                       err) < 0)
            return -1;
        if (!is_chosen(publisher, &selected, &delivery->state))
            continue;
        if (delivery_plan(engine->project, engine->store, arena, publisher->version,
                          publisher->request->full, delivery, err) < 0)
            leave_out(publisher, state->name, err);
        else
            ARRAY_PUSH(arena, &publisher->deliveries, delivery);
    }
    return 0;
}

static int
write_ledgers(struct publisher *publisher, struct error *err)
{
    struct store *store = publisher->engine->store;
    int rc = 0;

    if (catalog_begin(store->catalog, TXN_DURABLE, err) < 0)
        return -1;
    FOR_EACH (each, &publisher->deliveries)
        if (rc == 0)
            rc = ledger_write(store, (*each)->state.name, &(*each)->ledger, err);
    return catalog_end(store->catalog, rc, err);
}

static int
run_statements(struct publisher *publisher, const struct text *script, const char **output,
               struct error *err)
{
    return spark_run_script(publisher->arena, &publisher->site, &publisher->hadoop->metastore,
                            text_get(script), output, err) < 0
               ? error_add_context(err, "the metastore")
               : 0;
}

static int
ask_owners(struct publisher *publisher, struct error *err) /* H3 */
{
    struct text script = { .arena = publisher->arena };
    const char *output;

    for (size_t at = 0; at < publisher->deliveries.count; at++)
        if (publisher->deliveries.items[at]->redefines)
            delivery_ask(&script, publisher->deliveries.items[at], at);
    if (!script.length)
        return 0;
    if (run_statements(publisher, &script, &output, err) < 0)
        return -1;
    for (size_t at = 0; at < publisher->deliveries.count; at++) {
        struct delivery *delivery = publisher->deliveries.items[at];

        if (delivery->redefines && delivery_hear(publisher->arena, delivery, at, output, err) < 0) {
            leave_out(publisher, delivery->state.name, err);
            delivery->ledger.copies.count -= delivery->unsent.count;
        }
    }
    return 0;
}

/* Partitions that have been written to the outbox, and go up together. */
struct round {
    struct renderer renderer;
    const char *outbox;
    int64_t bytes;
    bool has_location;
    struct {
        ARRAY_OF(struct copy *);
    } copies;
};

static int
send_round(struct publisher *publisher, struct round *round, struct error *err)
{
    struct arena *arena = publisher->arena;
    const char *location = publisher->hadoop->location;

    if (!round->copies.count)
        return 0;
    if (render_finish(&round->renderer, err) < 0 || write_ledgers(publisher, err) < 0 ||
        (!round->has_location && hadoop_fs_make_folder(arena, &publisher->fs, location, err) < 0) ||
        hadoop_fs_put(arena, &publisher->fs, round->outbox, location, err) < 0)
        return -1;
    FOR_EACH (copy, &round->copies)
        (*copy)->state = COPY_WHOLE;
    round->has_location = true;
    round->copies.count = 0;
    round->bytes = 0;
    return write_ledgers(publisher, err) < 0 ? -1 : fs_remove_tree(round->outbox, err); /* H2 */
}

static int64_t
share_bytes(const struct share *share)
{
    int64_t bytes = 0;

    FOR_EACH (file, &share->files)
        bytes += file->bytes;
    return bytes;
}

/* The table's unsent shares from `*next` on, until they fill the round. */
static struct renderings
fill_round(struct publisher *publisher, struct round *round, struct delivery *delivery,
           size_t *next)
{
    struct arena *arena = publisher->arena;
    size_t location_length = strlen(publisher->hadoop->location);
    struct renderings renderings = { 0 };

    do {
        const struct share *share = &delivery->unsent.items[(*next)++];
        const char *url = copy_url(arena, delivery_copy_of(delivery, share));

        ARRAY_PUSH(arena, &renderings,
                   (struct rendering){ share, .folder = arena_printf(arena, "%s%s", round->outbox,
                                                                     url + location_length) });
        round->bytes += share_bytes(share);
    } while (*next < delivery->unsent.count && round->bytes < ROUND_BYTES);
    return renderings;
}

static int
send_table(struct publisher *publisher, struct round *round, struct delivery *delivery,
           struct error *err)
{
    bool is_good = true;

    for (size_t next = 0; is_good && next < delivery->unsent.count;) {
        struct renderings renderings = fill_round(publisher, round, delivery, &next);

        if (render_shares(&round->renderer, &delivery->form, &renderings, err) < 0) {
            if (atomic_load(&publisher->engine->cancelled) || delivery->form.style.form == FORM_ORC)
                return -1;
            leave_out(publisher, delivery->state.name, err);
        }
        FOR_EACH (rendering, &renderings) { /* those before a failure still go */
            is_good &= rendering->is_done;
            if (is_good)
                ARRAY_PUSH(publisher->arena, &round->copies,
                           delivery_copy_of(delivery, rendering->share));
            else if (fs_remove_tree(rendering->folder, err) < 0)
                return -1;
        }
        if (is_good && round->bytes >= ROUND_BYTES && send_round(publisher, round, err) < 0)
            return -1;
    }
    return 0;
}

static int
send_all(struct publisher *publisher, struct error *err)
{
    struct round round = {
        .renderer = { publisher->engine, publisher->arena, .site = &publisher->site },
        .outbox = path_join(publisher->arena, publisher->site.work_folder, "outbox")
    };
    int rc = 0;

    FOR_EACH (each, &publisher->deliveries)
        round.has_location |=
            !publisher->request->full && text_equal((*each)->ledger.home, (*each)->home);
    FOR_EACH (each, &publisher->deliveries)
        if (rc == 0 && is_under_way(publisher, *each))
            rc = send_table(publisher, &round, *each, err);
    if (rc == 0)
        rc = send_round(publisher, &round, err);
    render_close(&round.renderer);
    return rc;
}

static int
switch_metastore(struct publisher *publisher, struct error *err) /* H1 */
{
    struct text script = { .arena = publisher->arena };

    FOR_EACH (each, &publisher->deliveries)
        if (is_under_way(publisher, *each) && delivery_switch(&script, *each, err) < 0)
            return -1;
    if (!script.length)
        return 0;
    if (write_ledgers(publisher, err) < 0)
        return -1;
    if (run_statements(publisher, &script, NULL, err) < 0)
        return error_hint(err, "`granary publish` goes on from here; "
                               "if a table was changed there by hand, add --full");
    FOR_EACH (each, &publisher->deliveries)
        if (is_under_way(publisher, *each))
            delivery_settle(*each, clock_now_ms());
    return write_ledgers(publisher, err);
}

/* A version's whole folder goes once nothing in it is needed. */
static void
list_litter(struct arena *arena, const struct ledger *ledger, struct strings *urls)
{
    struct strings needed = { 0 };
    struct strings roots = { 0 };

    FOR_EACH (copy, &ledger->copies)
        if (copy->state != COPY_PARTIAL)
            strings_add_once(arena, &needed, copy->root);
    FOR_EACH (copy, &ledger->copies)
        if (copy->state == COPY_PARTIAL && strings_find(&needed, copy->root) >= 0)
            ARRAY_PUSH(arena, urls, copy_url(arena, copy));
        else if (copy->state == COPY_PARTIAL)
            strings_add_once(arena, &roots, copy->root);
    FOR_EACH (root, &roots)
        ARRAY_PUSH(arena, urls, *root);
}

static int
sweep(struct publisher *publisher, struct error *err) /* H3 */
{
    int64_t before_ms = clock_now_ms() - period_seconds(publisher->hadoop->keep_replaced) * 1000;
    struct strings urls = { 0 };

    FOR_EACH (each, &publisher->deliveries) {
        FOR_EACH (copy, &(*each)->ledger.copies)
            if (copy->state == COPY_RETIRED && copy->retired_ms <= before_ms)
                copy->state = COPY_PARTIAL;
        list_litter(publisher->arena, &(*each)->ledger, &urls);
    }
    if (!urls.count)
        return 0;
    if (write_ledgers(publisher, err) < 0 ||
        hadoop_fs_remove(publisher->arena, &publisher->fs, &urls, err) < 0)
        return -1;
    FOR_EACH (each, &publisher->deliveries) {
        struct ledger *ledger = &(*each)->ledger;
        size_t kept = 0;

        FOR_EACH (copy, &ledger->copies)
            if (copy->state != COPY_PARTIAL)
                ledger->copies.items[kept++] = *copy;
        ledger->copies.count = kept;
    }
    return write_ledgers(publisher, err);
}

static void
add_to_report(struct grid *report, const struct delivery *delivery, bool is_new)
{
    int64_t rows = 0;

    FOR_EACH (share, &delivery->unsent)
        rows += files_rows(&share->files);
    grid_add(report, delivery->state.name);
    grid_add(report, !*delivery->definition ? "withdraw"
                     : is_new               ? "create"
                     : delivery->redefines  ? "redefine"
                                            : "update");
    grid_add(report, form_names[delivery->form.style.form]);
    grid_add_int(report, (int64_t)delivery->unsent.count);
    grid_add_int(report, (int64_t)delivery->dropped.count);
    grid_add_int(report, rows);
}

static int
carry_out(struct publisher *publisher, int64_t commit, struct grid *report, struct error *err)
{
    bool is_dry = publisher->engine->store->mode == STORE_SANDBOX;
    struct strings known = { 0 };

    if (plan(publisher, commit, err) < 0)
        return -1;
    FOR_EACH (each, &publisher->deliveries)
        if (*(*each)->ledger.database)
            ARRAY_PUSH(publisher->arena, &known, (*each)->state.name);
    if (!is_dry && (ask_owners(publisher, err) < 0 || send_all(publisher, err) < 0 ||
                    switch_metastore(publisher, err) < 0 || sweep(publisher, err) < 0))
        return -1;
    FOR_EACH (each, &publisher->deliveries)
        if (is_under_way(publisher, *each))
            add_to_report(report, *each, strings_find(&known, (*each)->state.name) < 0);
    return publisher->failed.count
               ? error_set(err, publisher->failed_kind, "%s could not be published",
                           strings_join(publisher->arena, &publisher->failed, ", "))
               : 0;
}

static int
take_lock(const struct publisher *publisher, lock_t *lock, struct error *err)
{
    while (engine_check(publisher->engine, err) == 0 &&
           lock_try(publisher->engine->store, LOCK_CHORES, PUBLISHER_LOCK, lock, err) == 0) {
        if (*lock != NO_LOCK) {
            lock_share(*lock); /* H5 */
            return 0;
        }
        if (!publisher->request->waits)
            return error_set(err, ERROR_BUSY, "another command is publishing");
        clock_sleep_ms(LOCK_WAIT_MS);
    }
    return -1;
}

int
hadoop_publish(struct engine *engine, struct arena *arena, const struct publication *request,
               struct grid *report, struct error *err)
{
    static atomic_uint calls;
    const struct project *project = engine->project;
    struct publisher publisher = {
        .engine = engine,
        .arena = arena,
        .request = request,
        .hadoop = &project->hadoop,
        .site = { project->root, store_publisher_folder(engine->store, arena),
                  .cancelled = &engine->cancelled },
        .fs = { &publisher.site, &project->hadoop.fs },
        .version = arena_printf(arena, OWN_FOLDER "%" PRIx64 "-%d-%u", clock_now_ms(),
                                (int)getpid(), atomic_fetch_add(&calls, 1)),
    };
    struct snapshot snapshot = NO_SNAPSHOT;
    struct error ignored; /* the next publisher clears what is left */
    lock_t lock = NO_LOCK;
    int rc = -1;

    *report =
        grid_new(arena, "table,action,format,#partitions_sent,#partitions_dropped,#rows_sent");
    if (!project->hadoop.location) {
        error_usage(err, "there is nowhere to publish to");
        return error_hint(err, "set `hadoop: {location: hdfs://HOST/PATH}` in " PROJECT_CONF);
    }
    if (!engine->store->exists)
        return 0;
    if (take_lock(&publisher, &lock, err) < 0)
        return -1;
    if (fs_remove_tree(publisher.site.work_folder, err) == 0 &&
        snapshot_take(engine->store, &snapshot, err) == 0)
        rc = carry_out(&publisher, snapshot.commit, report, err);
    fs_remove_tree(publisher.site.work_folder, &ignored);
    snapshot_release(&snapshot);
    lock_revoke(lock);
    return rc;
}

int
hadoop_follow(struct engine *engine, int64_t run, const struct job_listener *listener,
              struct error *err)
{
    struct publication request = { .waits = true, .listener = *listener };
    struct arena *arena = arena_new();
    struct grid report;
    int rc = hadoop_publish(engine, arena, &request, &report, err);

    (void)run;
    for (size_t row = 0; row < grid_rows(&report); row++)
        listener->log(listener->context, LOG_INFO, grid_cell(&report, row, 0),
                      arena_printf(arena, "published (%s): %s sent, %s dropped",
                                   grid_cell(&report, row, 1),
                                   display_counted(arena, grid_int(&report, row, 3), "partition"),
                                   grid_cell(&report, row, 4)));
    arena_free(arena);
    return rc < 0 ? error_add_context(err, "the commits stand, but Hadoop is behind") : 0;
}
