#include "job/write.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/quote.h"
#include "base/workers.h"
#include "job/router.h"
#include "job/spool.h"
#include "sql/expression.h"
#include "sql/hive.h"
#include "store/relation.h"

#define DAY_COLUMN "_granary_day"

/* zstd pays for its tables on every page, which is most of the work in a small file. */
#define LARGE_FILE                                                                                 \
    "COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1024, STRING_DICTIONARY_PAGE_SIZE_LIMIT 65536"
#define SMALL_FILE                                                                                 \
    "COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 0, STRING_DICTIONARY_PAGE_SIZE_LIMIT 1"

enum {
    FEW_ROWS = 5000 /* not worth a second worker */
};

struct writer {
    struct job *job;
    struct reading *reading;
    const struct columns *columns;
    const struct partitioning *partition; /* NULL when staging */
    const struct column *by;              /* NULL if no column decides the partition */
    enum grain grain;                     /* of `partition` */
    day_t share;
    const char *folder, *work_folder;
    struct spool *spool; /* scattered rows, which a second pass writes */
    bool is_second_pass;
    pthread_mutex_t mutex;
    struct data_files files;
};

struct worker {
    struct writer *writer;
    struct duck_conn *conn, *stream_conn;
    struct dictionaries *dictionaries;
    struct data_files files; /* of the piece at hand */
};

static const char *
parquet_options(struct arena *arena, size_t width, bool is_large)
{
    return arena_printf(arena, "%s, %s", relation_parquet_options(arena, width),
                        is_large ? LARGE_FILE : SMALL_FILE);
}

/* Starts the file on its way to disk now, so that the commit has little left to wait for. */
static int
seal(struct data_file *file, struct error *err)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    int rc = 0;

    if (fd < 0 || fstat(fd, &status) < 0 || fchmod(fd, status.st_mode & 0444) < 0 ||
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE) < 0)
        rc = error_errno(err, "cannot finish %s", file->path);
    if (fd >= 0)
        close(fd);
    return rc < 0 ? -1 : fs_checksum(file->path, &file->bytes, &file->checksum, err);
}

static struct data_file
new_file(const struct writer *writer, day_t day, const char *origin)
{
    struct arena *arena = writer->job->arena;
    const struct partitioning *partition = writer->partition;
    day_t start = partition ? partition_days(writer->grain, day).first : DAY_NONE;

    return (struct data_file){
        .path = path_join(arena, partition ? writer->folder : writer->work_folder,
                          relation_file_name(arena, start, job_file_stem(writer->job))),
        .partition = partition ? partition_path(arena, partition, start) : "",
        .partition_day = start,
        .columns = writer->columns,
        .days = ALL_DAYS,
        .has_undated = true,
        .key_low = INT64_MIN,
        .key_high = INT64_MAX,
        .cursor_high = INT64_MAX,
        .origin = origin,
    };
}

static int
keep_file(struct worker *worker, struct data_file *file, struct error *err)
{
    struct writer *writer = worker->writer;

    if (!file->rows)
        return fs_remove(file->path, err);
    if (writer->reading->is_input)
        atomic_fetch_add(&writer->job->received, file->rows);
    if (writer->partition && seal(file, err) < 0)
        return -1;
    ARRAY_PUSH(writer->job->arena, &worker->files, *file);
    return 0;
}

static int
copy_batch(struct worker *worker, const char *select, const struct batch *batch,
           const struct piece *piece, struct error *err)
{
    struct writer *writer = worker->writer;
    day_t day = piece->in_one_partition ? piece->day
                : writer->by            ? batch->partition_day
                                        : writer->share;
    struct data_file file = new_file(writer, day, piece->origin);
    struct arena *arena = arena_new();
    int rc = duck_number(worker->conn,
                         arena_printf(arena, "COPY %s TO %s (%s, USE_TMP_FILE false)", select,
                                      quote_string(arena, file.path),
                                      parquet_options(arena, writer->columns->count,
                                                      writer->partition && !batch->is_small)),
                         &file.rows, err);

    arena_free(arena);
    if (piece->in_one_partition)
        file.days = piece->days;
    return rc < 0 ? -1 : keep_file(worker, &file, err);
}

/* The rows of a SELECT, in the reading's types, and last the day that their partition starts on. */
static int
open_dated(const struct writer *writer, struct duck_conn *conn, const char *select,
           struct feed **feed, struct error *err)
{
    struct arena *arena = writer->job->arena;
    struct text list = { .arena = arena };

    FOR_EACH (column, writer->columns)
        text_addf(&list, "%s::%s AS %s, ", quote_name(arena, column->name), column->type,
                  quote_name(arena, column->name));
    return feed_from_select(
        conn,
        arena_printf(arena, "SELECT %s%s AS " DAY_COLUMN " FROM %s", text_get(&list),
                     partition_start_sql(arena, writer->grain, sql_day(arena, writer->by)), select),
        feed, err);
}

static int
set_aside(const struct writer *writer, struct duck_conn *conn, const char *select,
          const char *origin, struct error *err)
{
    struct feed *feed;
    int rc;

    if (open_dated(writer, conn, select, &feed, err) < 0)
        return -1;
    rc = spool_add(writer->spool, feed, origin, err);
    feed_close(feed);
    return rc;
}

/* `shaping` says how the feed's rows become the reading's. */
static int
route(struct worker *worker, struct feed *feed, const struct routing *routing,
      const struct reading *shaping, const struct piece *piece, struct error *err)
{
    struct writer *writer = worker->writer;
    struct router *router = router_new(feed, routing);
    const char *select =
        reading_select(writer->job->arena, shaping,
                       feed_relation(worker->conn, writer->job->arena, router_feed(router)));
    /* With a statement for each partition and nothing to optimise, planning is much of the cost. */
    bool is_plain = routing->grain != GRAIN_NONE && !shaping->joined;
    struct batch batch;
    int rc = is_plain ? duck_use_optimizer(worker->conn, false, err) : 0;

    while (rc == 0 && (rc = job_check(writer->job, err)) == 0 &&
           (rc = router_next(router, &batch, err)) > 0)
        rc = batch.scattered ? set_aside(writer, worker->conn, select, piece->origin, err)
                             : copy_batch(worker, select, &batch, piece, err);
    if (rc == 0 && is_plain)
        rc = duck_use_optimizer(worker->conn, true, err);
    feed_relation(worker->conn, writer->job->arena, NULL);
    router_free(router);
    return rc;
}

/* For a feed such as open_dated gives. */
static int
route_dated(struct worker *worker, struct feed *feed, const struct piece *piece, struct error *err)
{
    const struct writer *writer = worker->writer;
    struct routing routing = { .grain = writer->grain,
                               .day_column = writer->columns->count,
                               .is_grouped = writer->is_second_pass,
                               .dictionaries = worker->dictionaries };

    return route(worker, feed, &routing, &(struct reading){ .list = "* EXCLUDE (" DAY_COLUMN ")" },
                 piece, err);
}

static bool
leaves_text_alone(const struct reading *reading)
{
    FOR_EACH (column, &reading->columns)
        if (reading->filter && type_parse(column->type).kind == TYPE_TEXT &&
            text_has_word(reading->filter, column->name))
            return false;
    return !reading->list && !reading->joined && !reading->then;
}

static int
connect_worker(const struct writer *writer, struct duck_conn **conn, struct error *err)
{
    if (engine_connect(writer->job->engine, DUCK_SOLO, conn, err) < 0)
        return -1;
    return writer->reading->user_sql ? hive_prepare(*conn, writer->reading->user_sql, err) : 0;
}

/* Rows whose partition only SQL can tell pass through a second connection on their way. */
static int
write_streamed(struct worker *worker, const struct piece *piece, struct error *err)
{
    struct writer *writer = worker->writer;
    struct arena *arena = writer->job->arena;
    const char *raw = piece->relation;
    struct feed *feed;
    int rc;

    if (!worker->stream_conn && (connect_worker(writer, &worker->stream_conn, err) < 0 ||
                                 duck_keep_order(worker->stream_conn, err) < 0))
        return -1;
    if (piece->feed)
        raw = feed_relation(worker->stream_conn, arena, piece->feed);
    rc = open_dated(writer, worker->stream_conn, reading_select(arena, writer->reading, raw), &feed,
                    err);
    if (rc == 0) {
        rc = route_dated(worker, feed, piece, err);
        feed_close(feed);
    }
    feed_relation(worker->stream_conn, arena, NULL);
    return rc;
}

static int
write_rows(struct worker *worker, const struct piece *piece, struct error *err)
{
    const struct writer *writer = worker->writer;
    const struct reading *reading = writer->reading;
    struct routing routing = { .dictionaries =
                                   leaves_text_alone(reading) ? worker->dictionaries : NULL };

    if (writer->is_second_pass)
        return route_dated(worker, piece->feed, piece, err);
    if (writer->by && !piece->in_one_partition) {
        int position = strings_find(&reading->untouched, writer->by->name);

        if (!piece->feed || position < 0 || !type_is_temporal(writer->by->type))
            return write_streamed(worker, piece, err);
        routing.grain = writer->grain;
        routing.day_column = (size_t)position;
        routing.is_timestamp = type_parse(writer->by->type).kind == TYPE_TIMESTAMP;
    }
    if (piece->feed)
        return route(worker, piece->feed, &routing, reading, piece, err);
    return copy_batch(worker, reading_select(writer->job->arena, reading, piece->relation),
                      &(struct batch){ 0 }, piece, err);
}

static int
discard(struct data_files *files, struct error *err)
{
    FOR_EACH (file, files)
        if (fs_remove(file->path, err) < 0)
            return -1;
    files->count = 0;
    return 0;
}

static int
write_piece(struct worker *worker, struct piece *piece, struct error *err)
{
    struct writer *writer = worker->writer;
    struct reading *reading = writer->reading;
    int rc;

    while ((rc = write_rows(worker, piece, err)) < 0)
        if (writer->is_second_pass || !reading->again || reading->again(reading, piece, err) < 0 ||
            discard(&worker->files, err) < 0)
            break;
    feed_close(piece->feed);
    pthread_mutex_lock(&writer->mutex);
    files_add(writer->job->arena, &writer->files, &worker->files);
    pthread_mutex_unlock(&writer->mutex);
    worker->files.count = 0;
    return rc;
}

static int
next_piece(struct writer *writer, struct piece *piece, struct error *err)
{
    return writer->is_second_pass ? spool_next(writer->spool, SIZE_MAX, piece, err)
                                  : writer->reading->next(writer->reading, piece, err);
}

static int
work(void *context, size_t number, struct error *err)
{
    struct worker worker = { .writer = context, .dictionaries = dictionaries_new() };
    struct job *job = worker.writer->job;
    struct piece piece;
    int rc = connect_worker(worker.writer, &worker.conn, err);

    (void)number;
    while (rc == 0 && (rc = job_check(job, err)) == 0 &&
           (rc = next_piece(worker.writer, &piece, err)) > 0)
        rc = write_piece(&worker, &piece, err);
    duck_disconnect(worker.stream_conn);
    duck_disconnect(worker.conn);
    dictionaries_free(worker.dictionaries);
    return rc;
}

/* One statement on all threads. DuckDB starts a new file now and then, in a folder of its own. */
static int
copy_whole(struct writer *writer, struct error *err)
{
    struct job *job = writer->job;
    struct arena *arena = job->arena;
    const char *folder = path_join(arena, writer->work_folder, job_file_stem(job));
    struct worker worker = { .writer = writer };
    struct strings names;
    int64_t rows;

    if (job_number(job, &rows, err, "COPY %s TO %s (%s, FILE_SIZE_BYTES '32MB')",
                   writer->reading->relation, quote_string(arena, folder),
                   parquet_options(arena, writer->columns->count, writer->partition != NULL)) < 0 ||
        fs_list(arena, folder, &names, err) < 0)
        return -1;
    FOR_EACH (name, &names) {
        struct data_file file = new_file(writer, writer->share, NULL);

        file.rows = rows;
        if (rename(path_join(arena, folder, *name), file.path) < 0)
            return error_errno(err, "cannot move a file to %s", file.path);
        if (names.count > 1 &&
            job_number(job, &file.rows, err, "SELECT num_rows FROM parquet_file_metadata(%s)",
                       quote_path(arena, file.path)) < 0)
            return -1;
        if (keep_file(&worker, &file, err) < 0)
            return -1;
    }
    writer->files = worker.files;
    return 0;
}

static int
write_whole(struct writer *writer, struct error *err)
{
    struct duck_conn *conn;

    if (!writer->by)
        return copy_whole(writer, err);
    return job_conn(writer->job, &conn, err) < 0
               ? -1
               : set_aside(writer, conn, writer->reading->relation, NULL, err);
}

/* Files that another engine wrote become the table's as they are. */
static int
adopt_files(struct writer *writer, struct error *err)
{
    struct worker worker = { .writer = writer };

    FOR_EACH (given, writer->reading->files) {
        struct data_file file =
            new_file(writer, writer->by ? given->partition_day : writer->share, NULL);

        file.rows = given->rows;
        if (link(given->path, file.path) < 0)
            return error_errno(err, "cannot adopt %s", given->path);
        if (keep_file(&worker, &file, err) < 0)
            return -1;
    }
    writer->files = worker.files;
    return 0;
}

static int
write_all(struct writer *writer, struct error *err)
{
    struct job *job = writer->job;
    int rc;

    writer->columns = arena_copy(job->arena, &writer->reading->columns, sizeof(struct columns));
    if (job_work_folder(job, &writer->work_folder, err) < 0)
        return -1;
    pthread_mutex_init(&writer->mutex, NULL);
    writer->spool = spool_new(job);
    if (writer->partition && writer->reading->files && !writer->reading->list &&
        !writer->reading->filter)
        rc = adopt_files(writer, err);
    else if (writer->reading->relation && !(writer->by && writer->reading->next))
        do
            rc = write_whole(writer, err);
        while (rc < 0 && writer->reading->again &&
               writer->reading->again(writer->reading, NULL, err) == 0);
    else
        rc = workers_run(writer->reading->workers, work, writer, &job->failed, err);
    writer->is_second_pass = true;
    if (rc == 0 && spool_rows(writer->spool))
        rc = workers_run(spool_rows(writer->spool) < FEW_ROWS ? 1 : job->workers, work, writer,
                         &job->failed, err);
    spool_free(writer->spool);
    pthread_mutex_destroy(&writer->mutex);
    return rc;
}

int
write_files(struct job *job, struct reading *reading, day_t share, struct data_files *files,
            struct error *err)
{
    const struct partitioning *partition = &job->state.head.partition;
    struct writer writer = {
        .job = job,
        .reading = reading,
        .partition = partition,
        .by = partition->by ? columns_find(&reading->columns, partition->by) : NULL,
        .grain = partition->grain,
        .share = share,
        .folder = store_data_folder(job->engine->store, job->arena, job->spec->name, job->run),
    };

    if (fs_make_folders(writer.folder, err) < 0 || write_all(&writer, err) < 0)
        return -1;
    files_sort(&writer.files);
    *files = writer.files;
    return 0;
}

int
write_staged(struct job *job, struct reading *reading, struct staged *staged, struct error *err)
{
    struct writer writer = { .job = job, .reading = reading };

    *staged = (struct staged){ .relation = reading->relation, .columns = reading->columns };
    if (reading->relation && reading->is_cheap) {
        if (job_number(job, &staged->rows, err, "SELECT count(*) FROM %s", reading->relation) < 0)
            return -1;
        atomic_fetch_add(&job->received, reading->is_input ? staged->rows : 0);
        return 0;
    }
    if (write_all(&writer, err) < 0)
        return -1;
    staged->relation = relation_sql(job->arena, &(struct head){ .columns = *writer.columns },
                                    &writer.files, WITH_NOTHING);
    staged->rows = files_rows(&writer.files);
    return 0;
}

int
write_working_file(struct job *job, struct duck_conn *conn, const char *select,
                   struct data_file *file, struct error *err)
{
    const char *folder;

    if (job_work_folder(job, &folder, err) < 0)
        return -1;
    *file = (struct data_file){ .path = path_join(job->arena, folder, job_file_stem(job)) };
    return duck_number(
        conn,
        arena_printf(job->arena, "COPY (%s) TO %s (%s, ROW_GROUP_SIZE 16384, USE_TMP_FILE false)",
                     select, quote_string(job->arena, file->path),
                     parquet_options(job->arena, job->state.head.columns.count, false)),
        &file->rows, err);
}

struct staged
staged_of_files(struct arena *arena, const struct data_files *files)
{
    struct text paths = { .arena = arena };

    FOR_EACH (file, files)
        if (file->rows || file == files->items)
            text_add_item(&paths, ", ", "%s", quote_path(arena, file->path));
    return (struct staged){ arena_printf(arena,
                                         "(FROM read_parquet([%s], hive_partitioning = false))",
                                         text_get(&paths)),
                            .rows = files_rows(files) };
}

int
write_staged_select(struct job *job, const char *select, struct staged *staged, struct error *err)
{
    struct duck_conn *conn;
    struct data_file file;

    *staged = (struct staged){ 0 };
    if (job_conn(job, &conn, err) < 0 || write_working_file(job, conn, select, &file, err) < 0)
        return -1;
    *staged = staged_of_files(job->arena, &(struct data_files){ .items = &file, .count = 1 });
    return 0;
}
