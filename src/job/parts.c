#include "job/parts.h"

#include <inttypes.h>

#include "base/quote.h"
#include "base/workers.h"
#include "job/spool.h"

#define BUCKET "_granary_bucket"

/* A part is several buckets, so that it weighs the same however wide the rows turn out to be. */
enum {
    PART_WEIGHT = 6 << 20,
    BUCKET_ROWS = 2000,
    MOST_BUCKETS = 2048,
    LARGE_BUCKET_ROWS = 100000
};

struct division {
    struct job *job;
    const struct divisible *select;
    struct spool *spool;
    pthread_mutex_t mutex; /* guards the files */
    struct data_files files;
};

static int
set_aside(const struct division *division, struct error *err)
{
    const struct divisible *select = division->select;
    int64_t buckets = MAX_OF(MIN_OF(select->rows.rows / BUCKET_ROWS, MOST_BUCKETS),
                             select->rows.rows / LARGE_BUCKET_ROWS);
    struct duck_conn *conn;
    struct feed *feed;
    int rc;

    /* Hashed twice, or a part's keys would crowd together in DuckDB's own hash tables. */
    if (job_conn(division->job, &conn, err) < 0 ||
        feed_from_select(conn,
                         arena_printf(division->job->arena,
                                      "SELECT *, (hash(hash(%s)) %% %" PRId64
                                      ")::INTEGER AS " BUCKET " FROM %s",
                                      select->by, buckets, select->rows.relation),
                         &feed, err) < 0)
        return -1;
    rc = spool_add(division->spool, feed, NULL, err);
    feed_close(feed);
    return rc;
}

static int
stage_part(struct division *division, struct duck_conn *conn, struct feed *feed, struct error *err)
{
    struct arena *arena = division->job->arena;
    const char *sql = arena_printf(arena, "%s (SELECT * EXCLUDE (" BUCKET ") FROM %s) %s",
                                   division->select->before, feed_relation(conn, arena, feed),
                                   division->select->after);
    struct data_file file;
    int rc = write_working_file(division->job, conn, sql, &file, err);

    feed_relation(conn, arena, NULL);
    feed_close(feed);
    pthread_mutex_lock(&division->mutex);
    if (rc == 0)
        ARRAY_PUSH(arena, &division->files, file);
    pthread_mutex_unlock(&division->mutex);
    return rc;
}

static int
work(void *context, size_t number, struct error *err)
{
    struct division *division = context;
    struct duck_conn *conn = NULL;
    struct piece piece;
    int rc = engine_connect(division->job->engine, DUCK_SOLO, &conn, err);

    (void)number;
    while (rc == 0 && (rc = job_check(division->job, err)) == 0 &&
           (rc = spool_next(division->spool, PART_WEIGHT, &piece, err)) > 0)
        rc = stage_part(division, conn, piece.feed, err);
    duck_disconnect(conn);
    return rc;
}

int
parts_stage(struct job *job, const struct divisible *select, struct staged *result,
            struct error *err)
{
    struct division division = { job, select, spool_new(job), .mutex = PTHREAD_MUTEX_INITIALIZER };
    int rc = select->rows.rows > PARTS_WHOLE_ROWS ? set_aside(&division, err) : 0;

    if (rc == 0 && spool_rows(division.spool))
        rc = workers_run(job->workers, work, &division, &job->failed, err);
    spool_free(division.spool);
    if (rc < 0)
        return -1;
    if (!division.files.count)
        return write_staged_select(job,
                                   arena_printf(job->arena, "%s %s %s", select->before,
                                                select->rows.relation, select->after),
                                   result, err);
    *result = staged_of_files(job->arena, &division.files);
    return 0;
}

int
parts_find_repeats(struct job *job, const struct staged *rows, const struct strings *key,
                   struct staged *repeats, struct error *err)
{
    struct arena *arena = job->arena;
    const char *names = quote_names(arena, "", key);
    struct divisible select = { "SELECT count(*) AS _granary_rows, * FROM",
                                { arena_printf(arena, "(SELECT %s FROM %s)", names, rows->relation),
                                  .rows = rows->rows },
                                "GROUP BY ALL HAVING count(*) > 1",
                                names };

    return parts_stage(job, &select, repeats, err);
}
