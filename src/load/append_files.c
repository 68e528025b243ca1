#include "load/append_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "input/files/files.h"
#include "input/files/receipts.h"

enum {
    SAMPLED_BYTES = 4096
};

static const char *
origin_of(struct arena *arena, struct receipt *receipt)
{
    return receipts_origin(arena, &(struct receipts){ .items = receipt, .count = 1 });
}

static int
compare_origins(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void
sort_origins(struct strings *origins)
{
    if (origins->count)
        qsort(origins->items, origins->count, sizeof *origins->items, compare_origins);
}

/* One for each input file, however many data files its rows are in. */
static struct receipts
recall_loaded(struct job *job)
{
    struct receipts loaded = { 0 };
    struct strings origins = { 0 };

    FOR_EACH (file, &job->state.files)
        if (file->origin)
            ARRAY_PUSH(job->arena, &origins, file->origin);
    sort_origins(&origins);
    FOR_EACH (origin, &origins)
        if (origin == origins.items || !text_equal(*origin, origin[-1]))
            receipts_recall(job->arena, *origin, &loaded);
    return loaded;
}

/* A receipt's sample for the first `length` bytes of a file; "" if it has fewer. */
static const char *
sample_of(struct arena *arena, const char *path, int64_t length)
{
    ssize_t size = MIN_OF(length, SAMPLED_BYTES);
    char ends[2 * SAMPLED_BYTES + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && pread(fd, ends, (size_t)size, 0) == size &&
                   pread(fd, ends + size, (size_t)size, length - size) == size;

    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < 2 * size; i++) /* text_hash would stop at a zero */
        if (!ends[i])
            ends[i] = ' ';
    return is_read ? arena_printf(arena, "%" PRId64 " %" PRIx64, length, text_hash(ends)) : "";
}

static bool
has_grown_into(struct arena *arena, const struct receipt *old, const struct receipt *now,
               const char *path)
{
    int64_t length = strtoll(old->sample, NULL, 10);

    return !now->partner && strtoll(now->sample, NULL, 10) > length &&
           text_equal(old->sample, sample_of(arena, path, length));
}

/* A file that was cleared before the last run is not taken for the start of a new one. */
static void
pair_grown(struct load *load, struct receipts *loaded, struct receipts *now, const char **paths)
{
    struct receipts latest = receipts_latest(load->job->arena, &load->job->state);

    receipts_pair(load->job->arena, &latest, loaded, SAME_NAME);
    FOR_EACH (seen, &latest) {
        struct receipt *old = seen->partner;
        struct receipt *grown = NULL;

        if (!old)
            continue;
        old->partner = NULL;
        for (size_t i = 0; i < now->count; i++)
            if ((!grown || text_equal(now->items[i].name, old->name)) &&
                has_grown_into(load->job->arena, old, &now->items[i], paths[i]))
                grown = &now->items[i];
        if (grown)
            receipts_join(old, grown, SAME_START);
    }
}

/* Rows keep the stamp that their file came with, though a later run has found it only touched. */
static void
bring_stamps_up_to_date(const struct job *job, struct receipts *loaded)
{
    struct receipts latest = receipts_latest(job->arena, &job->state);

    receipts_pair(job->arena, &latest, loaded, SAME_NAME_AND_STAMP); /* a name may be there twice */
    receipts_pair(job->arena, &latest, loaded, SAME_NAME);
    FOR_EACH (seen, &latest)
        if (seen->partner) {
            seen->partner->stamp = seen->stamp;
            seen->partner->partner = NULL;
        }
}

/* Surer matches are made first, for all files, as a log's old name may be in use again. */
static int
recognise(struct load *load, struct receipts *loaded, struct receipts *now, struct error *err)
{
    struct arena *arena = load->job->arena;
    const char **paths = arena_alloc(arena, now->count * sizeof *paths);

    bring_stamps_up_to_date(load->job, loaded);
    if (!load->whole)
        receipts_pair(arena, loaded, now, SAME_NAME_AND_STAMP);
    for (size_t i = 0; i < now->count; i++) {
        int64_t bytes, checksum;

        if (now->items[i].partner)
            continue;
        if (files_plain_path(load->job, load->input, i, &paths[i], err) < 0 ||
            fs_checksum(paths[i], &bytes, &checksum, err) < 0)
            return -1;
        now->items[i].checksum = arena_printf(arena, "%" PRIx64, (uint64_t)checksum);
        now->items[i].sample = sample_of(arena, paths[i], bytes);
    }
    for (enum likeness likeness = SAME_NAME_AND_CONTENT; likeness < SAME_START; likeness++)
        receipts_pair(arena, loaded, now, likeness);
    pair_grown(load, loaded, now, paths);
    receipts_pair(arena, loaded, now, SAME_NAME);
    return 0;
}

/* A file that has moved is read again too, so that its rows go by its new name. */
static bool
stays_as_loaded(const struct load *load, const struct receipt *receipt)
{
    return receipt->partner && receipt->likeness <= SAME_NAME_AND_CONTENT && !load->whole;
}

static void
drop_replaced_rows(struct load *load, const struct receipts *loaded)
{
    struct job *job = load->job;
    struct receipts stored = recall_loaded(job); /* the same, with the stamps of their origins */
    struct strings replaced = { 0 };
    struct data_files kept = { 0 };

    FOR_EACH (receipt, loaded)
        if (receipt->partner && !stays_as_loaded(load, receipt))
            ARRAY_PUSH(job->arena, &replaced,
                       origin_of(job->arena, &stored.items[receipt - loaded->items]));
    sort_origins(&replaced);
    FOR_EACH (file, &job->state.files)
        if (file->origin && replaced.count &&
            bsearch(&file->origin, replaced.items, replaced.count, sizeof *replaced.items,
                    compare_origins))
            job->tally.removed += file->rows;
        else
            ARRAY_PUSH(job->arena, &kept, *file);
    job->state.files = kept;
}

static int
take_file(struct load *load, size_t at, struct receipt *receipt, struct error *err)
{
    struct job *job = load->job;
    struct input *whole = load->input;
    struct reading *reading;
    int64_t rows;
    int rc;

    load->input = files_narrow(job, whole, at);
    rc = load_read(load, &(struct slice){ 0 }, &reading, err);
    load->input = whole;
    if (rc < 0 || load_add(load, reading, origin_of(job->arena, receipt), &rows, err) < 0)
        return -1;
    job->tally.written += rows;
    return 0;
}

bool
append_files_applies(const struct load *load)
{
    return load->job->spec->input == INPUT_FILES &&
           receipts_are_per_file(load->job->spec, files_delivery(load->input));
}

int
append_files(struct load *load, struct error *err)
{
    struct job *job = load->job;
    struct receipts loaded = recall_loaded(job);
    struct receipts now = receipts_of(job->arena, &job->spec->file, files_delivery(load->input));

    if (recognise(load, &loaded, &now, err) < 0 || receipts_guard_lengths(job, &now, err) < 0)
        return -1;
    drop_replaced_rows(load, &loaded);
    for (size_t i = 0; i < now.count; i++)
        if (!stays_as_loaded(load, &now.items[i]) && take_file(load, i, &now.items[i], err) < 0)
            return -1;
    return 0;
}
