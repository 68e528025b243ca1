#include "job/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fs.h"
#include "sql/row_bytes.h"

enum {
    RUN_BYTES = 12 << 20,
    RUN_ROWS = 1 << 19,
    WRITE_BYTES = 256 << 10,
    CHUNK_BYTES = 4 << 20, /* a chunk ends early here, so that blobs keep memory bounded */
    RADIX_BITS = 11,
};

/* On disk, before the rows of one partition in a run. */
struct stretch_head {
    int64_t partition, bytes;
};

struct run {
    const char *origin;
    off_t at, end; /* what has not been claimed, from the head of a stretch */
    struct stretch_head head;
};

struct runs {
    ARRAY_OF(struct run);
};

struct spool {
    struct job *job;
    pthread_mutex_t mutex; /* guards the rest */
    int fd;
    off_t length;
    struct shape *shape;
    struct runs runs;
    int64_t rows;
    bool is_ordered;   /* by origin, as reading needs */
    size_t first, end; /* the runs of the origin that is being read */
};

struct spool *
spool_new(struct job *job)
{
    struct spool *spool = arena_alloc(job->arena, sizeof *spool);

    *spool = (struct spool){ .job = job, .mutex = PTHREAD_MUTEX_INITIALIZER, .fd = -1 };
    return spool;
}

void
spool_free(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    shape_free(spool->shape);
}

int64_t
spool_rows(const struct spool *spool)
{
    return spool->rows;
}

/* Writing. */

struct entry {
    day_t partition;
    uint32_t start, length;
};

struct filler {
    struct spool *spool;
    struct bytes rows, out;
    struct entry *entries, *spare;
    size_t count;
    struct runs runs;
    int64_t total;
};

static int
open_file(struct spool *spool, const struct shape *shape, struct error *err)
{
    const char *folder;
    const char *path;

    if (job_work_folder(spool->job, &folder, err) < 0)
        return -1;
    path = path_join(spool->job->arena, folder, job_file_stem(spool->job));
    spool->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool->fd < 0)
        return error_errno(err, "cannot create %s", path);
    spool->shape = shape_copy(spool->job->arena, shape);
    return fs_remove(path, err); /* P2 */
}

static size_t
digit_of(const struct entry *entry, unsigned shift)
{
    return ((uint32_t)entry->partition ^ UINT32_C(0x80000000)) >> shift & ((1 << RADIX_BITS) - 1);
}

/* A radix sort, which keeps a partition's rows in the order that they came in. */
static void
sort_entries(struct filler *filler)
{
    for (unsigned shift = 0; shift < 32; shift += RADIX_BITS) {
        uint32_t starts[(1 << RADIX_BITS) + 1] = { 0 };
        struct entry *from = filler->entries;

        for (size_t i = 0; i < filler->count; i++)
            starts[digit_of(&from[i], shift) + 1]++;
        if (starts[digit_of(from, shift) + 1] == filler->count)
            continue;
        for (size_t digit = 1; digit < COUNT_OF(starts); digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < filler->count; i++)
            filler->spare[starts[digit_of(&from[i], shift)]++] = from[i];
        filler->entries = filler->spare;
        filler->spare = from;
    }
}

static bool
starts_stretch(const struct filler *filler, size_t i)
{
    return !i || filler->entries[i].partition != filler->entries[i - 1].partition;
}

static struct stretch_head
head_at(const struct filler *filler, size_t first)
{
    struct stretch_head head = { filler->entries[first].partition, 0 };

    for (size_t i = first; i < filler->count && filler->entries[i].partition == head.partition; i++)
        head.bytes += filler->entries[i].length;
    return head;
}

static void
put(struct bytes *out, const void *data, size_t length)
{
    memcpy(bytes_room(out, length), data, length);
    out->length += length;
}

static int
flush(struct filler *filler, off_t *at, struct error *err)
{
    for (size_t done = 0; done < filler->out.length;) {
        ssize_t written =
            pwrite(filler->spool->fd, filler->out.data + done, filler->out.length - done, *at);

        if (written < 0 && errno != EINTR)
            return error_errno(err, "cannot set rows aside in %s", filler->spool->job->work_folder);
        done += (size_t)MAX_OF(written, 0);
        *at += MAX_OF(written, 0);
    }
    filler->out.length = 0;
    return 0;
}

static struct run
reserve_run(struct filler *filler, const char *origin)
{
    struct spool *spool = filler->spool;
    struct run run = { .origin = origin, .head = head_at(filler, 0) };
    size_t bytes = filler->rows.length;

    for (size_t i = 0; i < filler->count; i++)
        bytes += starts_stretch(filler, i) ? sizeof run.head : 0;
    pthread_mutex_lock(&spool->mutex);
    run.at = spool->length;
    run.end = spool->length += (off_t)bytes;
    pthread_mutex_unlock(&spool->mutex);
    return run;
}

static int
write_run(struct filler *filler, const char *origin, struct error *err)
{
    struct run run;
    off_t at;

    if (!filler->count)
        return 0;
    sort_entries(filler);
    run = reserve_run(filler, origin);
    at = run.at;
    for (size_t i = 0; i < filler->count; i++) {
        if (starts_stretch(filler, i)) {
            struct stretch_head head = head_at(filler, i);

            put(&filler->out, &head, sizeof head);
        }
        put(&filler->out, filler->rows.data + filler->entries[i].start, filler->entries[i].length);
        if ((filler->out.length >= WRITE_BYTES || i + 1 == filler->count) &&
            flush(filler, &at, err) < 0)
            return -1;
    }
    ARRAY_PUSH(filler->spool->job->arena, &filler->runs, run);
    filler->total += (int64_t)filler->count;
    filler->count = filler->rows.length = 0;
    return 0;
}

static int
take_chunk(struct filler *filler, struct row_codec *codec, struct chunk *chunk, const char *origin,
           struct error *err)
{
    struct vector days = chunk_vector(chunk, shape_width(filler->spool->shape) - 1);
    size_t rows = chunk_rows(chunk);

    row_codec_use(codec, chunk);
    for (size_t row = 0; row < rows; row++) {
        size_t start = filler->rows.length;

        row_encode(codec, row, &filler->rows);
        if (filler->rows.length > UINT32_MAX)
            return error_fail(err, "a row is larger than 4 GB");
        filler->entries[filler->count++] =
            (struct entry){ vector_is_null(&days, row) ? DAY_NONE : ((const day_t *)days.data)[row],
                            (uint32_t)start, (uint32_t)(filler->rows.length - start) };
        if ((filler->count == RUN_ROWS || filler->rows.length >= RUN_BYTES) &&
            write_run(filler, origin, err) < 0)
            return -1;
    }
    return 0;
}

static int
take_feed(struct filler *filler, struct feed *feed, const char *origin, struct error *err)
{
    struct chunk *chunk = chunk_new(feed->shape);
    struct row_codec *codec = NULL;
    int rc = row_codec_new(feed->shape, &codec, err);

    while (rc == 0 && (rc = job_check(filler->spool->job, err)) == 0 &&
           (rc = feed->fill(feed, chunk, err)) == 0 && chunk_rows(chunk)) {
        rc = take_chunk(filler, codec, chunk, origin, err);
        chunk_reset(chunk);
    }
    row_codec_free(codec);
    chunk_free(chunk);
    return rc < 0 ? -1 : write_run(filler, origin, err);
}

int
spool_add(struct spool *spool, struct feed *feed, const char *origin, struct error *err)
{
    struct filler filler = { .spool = spool,
                             .entries = memory_alloc(RUN_ROWS * sizeof(struct entry)),
                             .spare = memory_alloc(RUN_ROWS * sizeof(struct entry)) };
    int rc;

    pthread_mutex_lock(&spool->mutex);
    rc = spool->fd < 0 ? open_file(spool, feed->shape, err) : 0;
    pthread_mutex_unlock(&spool->mutex);
    if (rc == 0 && (rc = take_feed(&filler, feed, origin, err)) == 0) { /* P1 */
        pthread_mutex_lock(&spool->mutex);
        FOR_EACH (run, &filler.runs)
            ARRAY_PUSH(spool->job->arena, &spool->runs, *run);
        spool->rows += filler.total;
        pthread_mutex_unlock(&spool->mutex);
    }
    free(filler.entries);
    free(filler.spare);
    free(filler.rows.data);
    free(filler.out.data);
    return rc;
}

/* Reading. */

struct stretch {
    off_t at;
    size_t bytes;
};

struct emptier {
    struct feed feed;
    struct spool *spool;
    size_t first, end; /* its origin's runs */
    struct row_codec *codec;
    struct stretch *stretches; /* of the partition that it has claimed */
    size_t claimed, loaded;
    struct bytes rows; /* the last stretch loaded */
    size_t decoded;
    size_t weight, most_weight; /* of the rows that it has given, and where it claims no more */
};

static int
read_exactly(const struct spool *spool, void *data, size_t length, off_t at, struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(spool->fd, (char *)data + done, length - done, at + (off_t)done);

        if (!got)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return error_errno(err, "cannot read back the rows set aside in %s",
                               spool->job->work_folder);
        done += (size_t)MAX_OF(got, 0);
    }
    return 0;
}

/* The run with the earliest partition that is left, or NULL. */
static const struct run *
earliest_run(const struct spool *spool, size_t first, size_t end)
{
    const struct run *earliest = NULL;

    for (size_t i = first; i < end; i++) {
        const struct run *run = &spool->runs.items[i];

        if (run->at < run->end && (!earliest || run->head.partition < earliest->head.partition))
            earliest = run;
    }
    return earliest;
}

static int
claim_partition(struct emptier *emptier, struct error *err)
{
    struct spool *spool = emptier->spool;
    const struct run *earliest;
    int64_t partition;
    int rc = 0;

    emptier->claimed = emptier->loaded = 0;
    pthread_mutex_lock(&spool->mutex);
    earliest = earliest_run(spool, emptier->first, emptier->end);
    partition = earliest ? earliest->head.partition : 0;
    for (size_t i = emptier->first; rc == 0 && i < emptier->end; i++) {
        struct run *run = &spool->runs.items[i];

        if (run->at == run->end || run->head.partition != partition)
            continue;
        run->at += (off_t)sizeof run->head;
        emptier->stretches[emptier->claimed++] =
            (struct stretch){ run->at, (size_t)run->head.bytes };
        run->at += run->head.bytes;
        if (run->at < run->end &&
            (rc = read_exactly(spool, &run->head, sizeof run->head, run->at, err)) < 0)
            run->at = run->end; /* so that no other worker trusts its head */
    }
    pthread_mutex_unlock(&spool->mutex);
    return rc;
}

static int
load_stretch(struct emptier *emptier, struct error *err)
{
    struct stretch stretch = emptier->stretches[emptier->loaded++];
    char *room;

    emptier->rows.length = emptier->decoded = 0;
    room = bytes_room(&emptier->rows, stretch.bytes);
    emptier->rows.length = stretch.bytes;
    return read_exactly(emptier->spool, room, stretch.bytes, stretch.at, err);
}

static bool
has_rows_left(const struct emptier *emptier)
{
    return emptier->decoded < emptier->rows.length || emptier->loaded < emptier->claimed;
}

/* A chunk has the rows of one partition. */
static int
fill(struct feed *feed, struct chunk *chunk, struct error *err)
{
    struct emptier *emptier = (struct emptier *)feed;
    size_t rows = 0;
    size_t bytes = 0;

    if (!has_rows_left(emptier) && emptier->weight < emptier->most_weight &&
        claim_partition(emptier, err) < 0)
        return -1;
    row_codec_use(emptier->codec, chunk);
    for (; rows < CHUNK_ROWS && bytes < CHUNK_BYTES && has_rows_left(emptier); rows++) {
        const char *start;
        size_t length;

        if (emptier->decoded == emptier->rows.length && load_stretch(emptier, err) < 0)
            return -1;
        start = emptier->rows.data + emptier->decoded;
        length = (size_t)(row_decode(emptier->codec, rows, start) - start);
        emptier->decoded += length;
        bytes += length;
    }
    feed->chunk_bytes = bytes + shape_width(feed->shape) * CHUNK_ROWS * sizeof(int64_t);
    emptier->weight += bytes + rows * SPOOL_ROW_WEIGHT;
    chunk_set_rows(chunk, rows);
    return 0;
}

static void
close_emptier(struct feed *feed)
{
    struct emptier *emptier = (struct emptier *)feed;

    row_codec_free(emptier->codec);
    free(emptier->stretches);
    free(emptier->rows.data);
    free(emptier);
}

static int
compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    int order = a->origin && b->origin ? strcmp(a->origin, b->origin) : !b->origin - !a->origin;

    return order ? order : (a->at > b->at) - (a->at < b->at);
}

/* Moves on to the first origin that has partitions left. False if there is none. */
static bool
find_origin(struct spool *spool)
{
    const struct runs *runs = &spool->runs;

    if (!spool->is_ordered && runs->count)
        qsort(runs->items, runs->count, sizeof *runs->items, compare_runs);
    spool->is_ordered = true;
    while (!earliest_run(spool, spool->first, spool->end)) {
        if (spool->end == runs->count)
            return false;
        for (spool->first = spool->end++;
             spool->end < runs->count &&
             text_equal(runs->items[spool->end].origin, runs->items[spool->first].origin);)
            spool->end++;
    }
    return true;
}

int
spool_next(struct spool *spool, size_t most_weight, struct piece *piece, struct error *err)
{
    struct emptier emptier = {
        .feed = { .shape = spool->shape, .fill = fill, .close = close_emptier },
        .spool = spool,
        .most_weight = most_weight,
    };
    bool is_found;

    pthread_mutex_lock(&spool->mutex);
    is_found = find_origin(spool);
    emptier.first = spool->first;
    emptier.end = spool->end;
    pthread_mutex_unlock(&spool->mutex);
    if (!is_found)
        return 0;
    if (row_codec_new(spool->shape, &emptier.codec, err) < 0)
        return -1;
    emptier.stretches = memory_alloc((emptier.end - emptier.first) * sizeof *emptier.stretches);
    *piece = (struct piece){ .feed = memcpy(memory_alloc(sizeof emptier), &emptier, sizeof emptier),
                             .origin = spool->runs.items[emptier.first].origin };
    return 1;
}
