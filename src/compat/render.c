#include "compat/render.h"

#include <stdio.h>

#include "base/fs.h"
#include "base/quote.h"
#include "base/workers.h"
#include "compat/fields.h"
#include "store/hadoop_fs.h"
#include "store/relation.h"

#define ORDER_FOLDER "granary_order"

/* Snappy, since the Parquet library of an older Hive has no zstd. */
static const char *
copy_options(struct arena *arena, const struct form *form)
{
    const struct file_style *style = &form->style;
    const char *codec = style->codec == CODEC_GZIP ? "gzip" : "none";

    if (style->form == FORM_HIVE)
        return arena_printf(arena, "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION %s",
                            codec);
    if (style->form == FORM_CSV)
        return arena_printf(
            arena, "FORMAT csv, HEADER %s, DELIMITER %s, NULLSTR %s, COMPRESSION %s",
            form->is_export ? "true" : "false", quote_string(arena, style->delimiter),
            quote_string(arena, style->null_marker), codec);
    return arena_printf(arena, "%s, COMPRESSION snappy",
                        relation_parquet_options(arena, form->head->columns.count));
}

/* Whether a data file serves as it is. A column that it lacks is read as NULL. */
static bool
is_fit(const struct form *form, const struct data_file *file)
{
    bool is_orc = form->style.form == FORM_ORC;

    if (!is_orc &&
        (form->style.form != FORM_PARQUET || form->reader == READER_HIVE || form->is_export))
        return false;
    FOR_EACH (column, &form->head->columns) {
        const struct column *stored = columns_find(file->columns, column->name);

        if (stored ? !text_equal(stored->type, column->type) : is_orc)
            return false;
    }
    return true;
}

static int
pack_lzop(struct renderer *renderer, struct arena *arena, const char *path, struct error *err)
{
    const char *words[] = { "lzop", "--stdout", "--", path };
    struct process lzop = { .words = { words, COUNT_OF(words), COUNT_OF(words) },
                            .output_path = arena_printf(arena, "%s.lzo", path),
                            .cancelled = &renderer->engine->cancelled };

    return process_run(arena, &lzop, err) < 0 ? -1 : fs_remove(path, err);
}

static int
connect_once(struct engine *engine, enum duck_mode mode, struct duck_conn **conn, struct error *err)
{
    return *conn ? 0 : engine_connect(engine, mode, conn, err);
}

int
render_count_marked(struct renderer *renderer, const struct form *form, const struct share *share,
                    int64_t *marked, struct error *err)
{
    struct arena *arena = arena_new();
    struct text counts = { .arena = arena };
    int64_t found = 0;
    int rc = engine_check(renderer->engine, err);

    FOR_EACH (column, &form->head->columns)
        if (fields_are_marked(form, column))
            text_add_item(&counts, ", ", "count_if(%s)",
                          quote_is_formula(arena, quote_name(arena, column->name)));
    if (rc == 0 && counts.length &&
        (rc = connect_once(renderer->engine, DUCK_TEAM, &renderer->conn, err)) == 0)
        rc = duck_number(renderer->conn,
                         arena_printf(arena, "SELECT list_sum([%s]) FROM %s", text_get(&counts),
                                      relation_sql(arena, form->head, &share->files, WITH_NOTHING)),
                         &found, err);
    *marked += found;
    arena_free(arena);
    return rc;
}

/* One file for each of the table's, since Hive cannot split a compressed one. */
struct task {
    struct rendering *rendering;
    struct data_files files; /* that one, or none */
    const char *stem;
    bool is_done;
};

struct crew {
    struct renderer *renderer;
    const struct form *form;
    enum duck_mode mode;
    struct {
        ARRAY_OF(struct task);
    } tasks;
    atomic_size_t taken;
    atomic_bool failed;
};

static int
write_file(const struct crew *crew, struct arena *arena, const struct task *task,
           struct duck_conn **conn, struct error *err)
{
    static const char *const endings[] = { "parquet", "txt", "csv", "parquet" };
    struct engine *engine = crew->renderer->engine;
    const struct form *form = crew->form;
    const struct file_style *style = &form->style;
    const char *path = arena_printf(arena, "%s.%s%s", task->stem, endings[style->form],
                                    style->codec == CODEC_GZIP ? ".gz" : "");

    if (engine_check(engine, err) < 0)
        return -1;
    if (task->files.count && is_fit(form, task->files.items))
        return hadoop_fs_stage(arena, task->files.items->path, path, err);
    if (connect_once(engine, crew->mode, conn, err) < 0)
        return -1;
    if (duck_exec(*conn,
                  arena_printf(arena, "COPY (SELECT %s FROM %s) TO %s (%s, USE_TMP_FILE false)",
                               fields_list(arena, form),
                               relation_sql(arena, form->head, &task->files, WITH_NOTHING),
                               quote_string(arena, path), copy_options(arena, form)),
                  err) < 0)
        return error_add_context(err, "%s", form->table);
    return style->codec == CODEC_LZOP ? pack_lzop(crew->renderer, arena, path, err) : 0;
}

static int
work(void *context, size_t number, struct error *err)
{
    struct crew *crew = context;
    struct duck_conn *conn = NULL;
    int rc = 0;

    (void)number;
    for (size_t at; rc == 0 && !atomic_load(&crew->failed) &&
                    (at = atomic_fetch_add(&crew->taken, 1)) < crew->tasks.count;) {
        struct arena *arena = arena_new();

        rc = write_file(crew, arena, &crew->tasks.items[at], &conn, err);
        crew->tasks.items[at].is_done = rc == 0;
        arena_free(arena);
    }
    duck_disconnect(conn);
    return rc;
}

static const char *
batch_folder(const struct renderer *renderer, size_t batch, const char *side)
{
    return arena_printf(renderer->arena, "%s/orc/%zu/%s", renderer->site->work_folder, batch, side);
}

static const char *
order_folder(const struct renderer *renderer, const struct orc_order *order, const char *side)
{
    return arena_printf(renderer->arena, "%s/" ORDER_FOLDER "=%td",
                        batch_folder(renderer, order->batch, side), order - renderer->orders.items);
}

static int
add_tasks(struct crew *crew, struct rendering *rendering, struct error *err)
{
    struct renderer *renderer = crew->renderer;
    const struct form *form = crew->form;
    const struct data_files *files = &rendering->share->files;
    const char *folder = rendering->folder;
    size_t count = renderer->orders.count;

    if (fs_make_folders(folder, err) < 0)
        return -1;
    if (form->style.form == FORM_ORC) {
        bool goes_on = count && renderer->orders.items[count - 1].form == form;

        ARRAY_PUSH(renderer->arena, &renderer->orders,
                   (struct orc_order){ form, folder,
                                       goes_on ? renderer->orders.items[count - 1].batch : count });
        folder = order_folder(renderer, &renderer->orders.items[count], "in");
        if (fs_make_folders(folder, err) < 0)
            return -1;
    }
    /* An empty table has an empty file, as object stores keep no empty folder. */
    for (size_t at = 0; at < MAX_OF(files->count, 1); at++)
        ARRAY_PUSH(
            renderer->arena, &crew->tasks,
            (struct task){
                rendering,
                { .items = files->count ? files->items + at : NULL, .count = files->count > 0 },
                .stem = arena_printf(renderer->arena, "%s/part-%05zu", folder, at) });
    rendering->is_done = true;
    return 0;
}

int
render_shares(struct renderer *renderer, const struct form *form, struct renderings *renderings,
              struct error *err)
{
    struct crew crew = { .renderer = renderer, .form = form };
    size_t workers = (size_t)renderer->engine->project->workers;
    int rc = 0;

    FOR_EACH (rendering, renderings)
        rc = rc < 0 ? -1 : add_tasks(&crew, rendering, err);
    crew.mode = crew.tasks.count < workers ? DUCK_TEAM : DUCK_SOLO;
    if (rc == 0 && crew.tasks.count)
        rc = workers_run(MIN_OF(workers, crew.tasks.count), work, &crew, &crew.failed, err);
    FOR_EACH (task, &crew.tasks)
        task->rendering->is_done &= task->is_done;
    return rc;
}

/* The files are on this machine alone, so Spark runs here. zlib is what every Hive reads. */
static int
run_spark(struct renderer *renderer, struct error *err)
{
    struct arena *arena = renderer->arena;
    const struct strings *spark = &renderer->engine->project->hadoop.spark;
    struct text script = { .arena = arena };
    struct strings command = { 0 };

    FOR_EACH (word, spark)
        ARRAY_PUSH(arena, &command, *word);
    ARRAY_PUSH(arena, &command, "--master");
    ARRAY_PUSH(arena, &command, "local[*]");
    text_add(&script, "SET spark.sql.session.timeZone=UTC;\n");
    FOR_EACH (order, &renderer->orders) {
        struct text list = { .arena = arena };

        if (order->batch != (size_t)(order - renderer->orders.items))
            continue;
        FOR_EACH (column, &order->form->head->columns)
            text_addf(&list, "CAST(%s AS %s) AS %s, ", spark_name(arena, column->name),
                      spark_type(arena, column->type, "TIMESTAMP_LTZ"),
                      spark_name(arena, column->name));
        text_addf(&script,
                  "CREATE TABLE granary_orc_%zu USING orc OPTIONS (compression 'zlib')\n"
                  "PARTITIONED BY (" ORDER_FOLDER ") LOCATION %s AS\n"
                  "SELECT %s" ORDER_FOLDER " FROM parquet.%s;\n",
                  order->batch,
                  spark_string(arena, arena_printf(arena, "file:%s",
                                                   batch_folder(renderer, order->batch, "out"))),
                  text_get(&list),
                  spark_name(arena, arena_printf(arena, "file:%s",
                                                 batch_folder(renderer, order->batch, "in"))));
    }
    return spark_run_private(arena, renderer->site, &command, text_get(&script), err);
}

static int
collect_orc(struct renderer *renderer, const struct orc_order *order, struct error *err)
{
    struct arena *arena = renderer->arena;
    const char *written = order_folder(renderer, order, "out");
    struct strings names;
    size_t count = 0;

    if (!fs_is_folder(batch_folder(renderer, order->batch, "out")))
        return error_fail(err, "%s: Spark ended well, but wrote no ORC", order->form->table);
    if (fs_list(arena, written, &names, err) < 0)
        return -1;
    FOR_EACH (name, &names)
        if (text_ends_with(*name, ".orc") &&
            rename(path_join(arena, written, *name),
                   arena_printf(arena, "%s/part-%05zu.orc", order->folder, count++)) < 0)
            return error_errno(err, "cannot move ORC files to %s", order->folder);
    return 0;
}

int
render_finish(struct renderer *renderer, struct error *err)
{
    if (!renderer->orders.count)
        return 0;
    if (run_spark(renderer, err) < 0)
        return error_add_context(err, "writing ORC");
    FOR_EACH (order, &renderer->orders)
        if (collect_orc(renderer, order, err) < 0)
            return -1;
    renderer->orders.count = 0;
    return fs_remove_tree(path_join(renderer->arena, renderer->site->work_folder, "orc"), err);
}

void
render_close(struct renderer *renderer)
{
    duck_disconnect(renderer->conn);
    renderer->conn = NULL;
}
