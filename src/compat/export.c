#include "compat/export.h"

#include <inttypes.h>

#include "base/fs.h"
#include "compat/ddl.h"
#include "compat/outbox.h"
#include "compat/render.h"
#include "input/scope.h"
#include "project/graph.h"

struct exported {
    struct table_state state;
    struct form form;
    struct shares shares;
    const char *path; /* layer/table */
    const char *ddl;
};

struct exports {
    ARRAY_OF(struct exported *);
};

static int
choose_shares(struct arena *arena, struct day_range days, struct exported *table, struct error *err)
{
    const struct head *head = &table->state.head;
    bool is_all = days.first == DAY_FIRST && days.last == DAY_LAST;
    struct data_files files = { 0 };

    if (!is_all && !head->partition.names.count)
        return error_usage(err, "%s has no partitions for --from and --to to choose",
                           table->state.name);
    FOR_EACH (file, &table->state.files)
        if (is_all ||
            day_range_overlaps(partition_days(head->partition.grain, file->partition_day), days))
            ARRAY_PUSH(arena, &files, *file);
    table->shares = shares_of(arena, head, &files);
    return 0;
}

/* Views and tables with nothing loaded are passed over, unless they are asked for by name. */
static int
choose_tables(struct engine *engine, struct arena *arena, const struct export_request *request,
              int64_t commit, struct exports *tables, struct error *err)
{
    struct table_list selected;

    *tables = (struct exports){ 0 };
    if (graph_select(engine->project, arena, &request->selectors, &selected, err) < 0)
        return -1;
    FOR_EACH (each, &selected) {
        const struct table_spec *spec = *each;
        struct exported *table = arena_alloc(arena, sizeof *table);
        bool is_named = strings_find(&request->selectors, spec->name) >= 0;

        if (spec->load == LOAD_VIEW && is_named)
            return error_usage(err, "%s is a view, and has no files", spec->name);
        if (state_read(engine->store, arena, spec->name, commit, STATE_FILES, &table->state, err) <
            0)
            return -1;
        if (scope_require_loaded(&table->state, err) < 0) {
            if (is_named)
                return -1;
            continue;
        }
        table->form = form_of(engine->project, arena, spec, &table->state);
        table->form.reader = request->reader;
        table->path = arena_printf(arena, "%s/%s", spec->layer, table->form.name);
        if (choose_shares(arena, request->days, table, err) < 0)
            return -1;
        ARRAY_PUSH(arena, tables, table);
    }
    if (tables->count)
        return 0;
    error_fail(err, "none of those tables has been loaded yet");
    return error_hint(err, "run `granary run`");
}

static const char *
local_url(struct arena *arena, const char *folder)
{
    return arena_printf(arena, "file://%s", folder);
}

int
export_ddl(struct engine *engine, struct arena *arena, const struct export_request *request,
           const char *url, const char **script, struct strings *timed, struct error *err)
{
    struct text out = { .arena = arena };
    struct exports tables;

    *timed = (struct strings){ 0 };
    url = url ? url : local_url(arena, engine->store->root);
    if (choose_tables(engine, arena, request, LATEST_COMMIT, &tables, err) < 0)
        return -1;
    FOR_EACH (each, &tables) {
        struct form *form = &(*each)->form;

        /* The files are what they are: Parquet, with timestamps as INT64. */
        form->style = (struct file_style){ 0 };
        form->reader = form->reader == READER_SPARK ? READER_SPARK : READER_HIVE4;
        text_add(&out, out.length ? "\n" : "");
        if (request->reader == READER_HIVE && form_has_timestamps(form))
            ARRAY_PUSH(arena, timed, form->table);
        if (form->reader != READER_SPARK && form_has_timestamps(form))
            text_add(&out,
                     "-- These timestamps need Hive 4. For Spark use: granary ddl --for spark\n");
        if (ddl_table(&out, form, &(*each)->shares,
                      arena_printf(arena, "%s/%s", url, (*each)->path), err) < 0)
            return -1;
    }
    *script = text_get(&out);
    return 0;
}

static int
prepare(struct renderer *renderer, const struct export_request *request, struct exported *table,
        struct grid *report, struct error *err)
{
    struct arena *arena = renderer->arena;
    const char *folder = path_join(arena, request->folder, table->path);
    struct text ddl = { .arena = arena };
    int64_t rows = 0;
    int64_t marked = 0;

    table->form.is_export = true;
    table->form.marks_formulas = !request->is_exact;
    if (request->style)
        table->form.style = *request->style;
    if (ddl_table(&ddl, &table->form, &table->shares, local_url(arena, folder), err) < 0)
        return -1;
    table->ddl = text_get(&ddl);
    FOR_EACH (share, &table->shares) {
        rows += files_rows(&share->files);
        if (render_count_marked(renderer, &table->form, share, &marked, err) < 0)
            return -1;
    }
    grid_add(report, table->state.name);
    grid_add(report, form_names[table->form.style.form]);
    grid_add_int(report, (int64_t)table->shares.count);
    grid_add_int(report, rows);
    grid_add_int(report, marked);
    grid_add(report, folder);
    return 0;
}

/* A table's DDL goes first, so that whoever finds its folder finds both. */
static struct outbox
plan_outbox(struct arena *arena, const char *folder, const struct exports *tables)
{
    struct strings *paths = arena_alloc(arena, sizeof *paths);
    struct text content = { .arena = arena };

    FOR_EACH (each, tables) {
        ARRAY_PUSH(arena, paths, arena_printf(arena, "%s.sql", (*each)->path));
        ARRAY_PUSH(arena, paths, (*each)->path);
        text_addf(&content, "%s %d", (*each)->ddl, (*each)->form.marks_formulas);
        FOR_EACH (share, &(*each)->shares)
            text_addf(&content, " %s", share_signature(arena, &(*each)->form, share));
    }
    return outbox_of(arena, folder, paths,
                     arena_printf(arena, "%" PRIx64, text_hash(text_get(&content))));
}

static int
write_drafts(struct renderer *renderer, const struct exports *tables, const char *drafts,
             struct error *err)
{
    struct arena *arena = renderer->arena;

    FOR_EACH (each, tables) {
        const char *draft = path_join(arena, drafts, (*each)->path);
        struct renderings renderings = { 0 };

        if (fs_make_folders(draft, err) < 0 ||
            fs_write(arena_printf(arena, "%s.sql", draft), (*each)->ddl, 0666, err) < 0)
            return -1;
        FOR_EACH (share, &(*each)->shares)
            ARRAY_PUSH(
                arena, &renderings,
                (struct rendering){ share, .folder = path_join(arena, draft, share->partition) });
        if (render_shares(renderer, &(*each)->form, &renderings, err) < 0)
            return -1;
    }
    return render_finish(renderer, err);
}

static int
write_tables(struct renderer *renderer, const struct exports *tables, struct outbox *outbox,
             struct error *err)
{
    if (outbox_open(outbox, &renderer->engine->cancelled, err) < 0 || outbox_check(outbox, err) < 0)
        return -1;
    if (!outbox_is_ready(outbox) && write_drafts(renderer, tables, outbox->drafts, err) < 0)
        return -1;
    return outbox_deliver(outbox, err);
}

int
export_files(struct engine *engine, struct arena *arena, const struct export_request *request,
             struct grid *report, struct error *err)
{
    struct site site = { engine->project->root, .cancelled = &engine->cancelled };
    struct renderer renderer = { engine, arena, .site = &site };
    struct snapshot snapshot = NO_SNAPSHOT;
    struct exports tables = { 0 };
    int rc;

    *report = grid_new(arena, "table,format,#partitions,#rows,#marked_as_text,folder");
    if (text_starts_with(arena_printf(arena, "%s/", request->folder),
                         arena_printf(arena, "%s/", engine->store->root)))
        return error_usage(err, "%s is in the warehouse, which holds only granary's own files",
                           request->folder);
    rc = snapshot_take(engine->store, &snapshot, err);
    if (rc == 0)
        rc = choose_tables(engine, arena, request, snapshot.commit, &tables, err);
    FOR_EACH (each, &tables)
        if (rc == 0)
            rc = prepare(&renderer, request, *each, report, err);
    if (rc == 0) {
        struct outbox outbox = plan_outbox(arena, request->folder, &tables);

        site.work_folder = outbox.work;
        rc = request->is_dry ? outbox_check(&outbox, err)
                             : write_tables(&renderer, &tables, &outbox, err);
        outbox_close(&outbox);
    }
    render_close(&renderer);
    snapshot_release(&snapshot);
    return rc;
}
