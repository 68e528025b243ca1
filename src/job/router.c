#include "job/router.h"

#include <stdlib.h>

enum {
    WINDOW_CHUNKS = 64,
    WINDOW_BYTES = 32 << 20,
    QUIET_ROWS = 512,  /* a partition not seen for this many rows is taken to be over */
    SMALL_ROWS = 8192, /* a batch that has passed this, or SMALL_BYTES, is not read further ahead */
    SMALL_BYTES = 6 << 20,
    FILE_ROWS = 1 << 20,
    /* Signs of scatter: many partitions in one chunk, or many batches of a few rows. */
    MOST_PARTITIONS_IN_CHUNK = 64,
    TINY_ROWS = 128,
    MOST_TINY_BATCHES = 8,
    TAKEN = INT32_MAX,
};

struct slot {
    struct chunk *chunk;
    size_t rows, left, bytes;
    bool uniform; /* every row has partitions[0] */
    day_t partitions[CHUNK_ROWS];
};

struct router {
    struct feed feed;
    struct feed *source;
    struct routing routing;
    struct slot *slots[WINDOW_CHUNKS]; /* the window, oldest first, then spare ones */
    size_t used;
    bool ended, scattered;
    size_t tiny_batches;

    struct batch batch;
    size_t position; /* the next slot to look in */
    size_t batch_rows;
};

static bool
has_many_partitions(const struct slot *slot)
{
    day_t seen[MOST_PARTITIONS_IN_CHUNK];
    size_t count = 0;

    for (size_t row = 0; row < slot->rows; row++) {
        size_t at = count;

        while (at && seen[at - 1] != slot->partitions[row])
            at--;
        if (!at && count == COUNT_OF(seen))
            return true;
        if (!at)
            seen[count++] = slot->partitions[row];
    }
    return false;
}

static void
find_partitions(struct router *router, struct slot *slot)
{
    const struct routing *routing = &router->routing;
    struct vector days = chunk_vector(slot->chunk, routing->day_column);
    struct day_range current = NO_DAYS;

    for (size_t row = 0; row < slot->rows; row++) {
        day_t day = DAY_NONE;

        if (!vector_is_null(&days, row))
            day = routing->is_timestamp ? day_of_moment(((const int64_t *)days.data)[row])
                                        : ((const day_t *)days.data)[row];
        if (!day_range_has(current, day))
            current =
                partition_days(routing->grain, day < DAY_FIRST || day > DAY_LAST ? DAY_NONE : day);
        slot->partitions[row] = current.first;
        slot->uniform &= current.first == slot->partitions[0];
    }
    router->scattered |= !slot->uniform && !routing->is_grouped && has_many_partitions(slot);
}

static int
pull(struct router *router, struct error *err)
{
    struct slot *slot = router->slots[router->used];

    if (!slot) {
        slot = router->slots[router->used] = memory_alloc(sizeof *slot);
        slot->chunk = chunk_new(router->source->shape);
    }
    chunk_reset(slot->chunk);
    if (router->source->fill(router->source, slot->chunk, err) < 0)
        return -1;
    slot->rows = slot->left = chunk_rows(slot->chunk);
    slot->bytes = router->source->chunk_bytes;
    slot->uniform = true;
    slot->partitions[0] = DAY_NONE;
    if (router->routing.grain != GRAIN_NONE && !router->batch.scattered)
        find_partitions(router, slot);
    router->ended = !slot->rows;
    router->used += !router->ended;
    return 0;
}

/* Moves used-up slots out of the window. DuckDB is done with a chunk when it asks for the next. */
static void
shrink(struct router *router)
{
    size_t kept = 0;
    size_t position = router->position;

    for (size_t at = 0; at < router->used; at++) {
        struct slot *slot = router->slots[at];

        if (!slot->left) {
            router->position -= at < position;
            continue;
        }
        router->slots[at] = router->slots[kept];
        router->slots[kept++] = slot;
    }
    router->used = kept;
}

static size_t
window_bytes(const struct router *router)
{
    size_t bytes = 0;

    for (size_t at = 0; at < router->used; at++)
        bytes += router->slots[at]->bytes;
    return bytes;
}

static bool
window_is_full(const struct router *router)
{
    return router->used == WINDOW_CHUNKS || window_bytes(router) > WINDOW_BYTES;
}

/* Whether the newest rows read have none of the batch's, taken or not. */
static bool
has_gone_quiet(const struct router *router)
{
    const struct slot *newest = router->used ? router->slots[router->used - 1] : NULL;
    size_t looked = router->routing.is_grouped ? 1 : QUIET_ROWS;

    if (!newest || router->batch.scattered)
        return false;
    if (newest->uniform)
        return newest->partitions[0] != router->batch.partition_day;
    for (size_t row = newest->rows - MIN_OF(looked, newest->rows); row < newest->rows; row++)
        if (newest->partitions[row] == router->batch.partition_day ||
            newest->partitions[row] == TAKEN)
            return false;
    return true;
}

/* The slot's rows of the batch. `rows` becomes NULL if they are simply its first ones. */
static size_t
find_rows(const struct router *router, const struct slot *slot, uint32_t **rows)
{
    const struct batch *batch = &router->batch;
    size_t count = 0;

    if (slot->uniform)
        count = batch->scattered || slot->partitions[0] == batch->partition_day ? slot->left : 0;
    for (size_t row = 0; !slot->uniform && row < slot->rows; row++)
        if (batch->scattered ? slot->partitions[row] != TAKEN
                             : slot->partitions[row] == batch->partition_day)
            (*rows)[count++] = (uint32_t)row;
    if (!count || slot->uniform || (*rows)[count - 1] == count - 1)
        *rows = NULL;
    return count;
}

/* Lends the slot's rows of the batch to `out`. False if they must wait for the next batch. */
static bool
take_rows(struct router *router, struct slot *slot, struct chunk *out)
{
    uint32_t found[CHUNK_ROWS];
    uint32_t *rows = found;
    size_t count = find_rows(router, slot, &rows);

    if (!count)
        return true;
    if (router->feed.shape == router->source->shape)
        chunk_borrow(out, slot->chunk, rows, count);
    else if (!dictionaries_lend(router->routing.dictionaries, out, slot->chunk, rows, count))
        return false;
    for (size_t i = 0; !slot->uniform && i < count; i++)
        slot->partitions[found[i]] = TAKEN;
    slot->left -= count;
    router->batch_rows += count;
    return true;
}

/* The window has the batch's first rows, and all those of a small one. */
static const struct shape *
encode_batch(struct router *router)
{
    struct dictionaries *dictionaries = router->routing.dictionaries;

    if (!dictionaries || router->batch.scattered ||
        router->used * CHUNK_ROWS > DICTIONARY_BATCH_ROWS)
        return router->source->shape;
    dictionaries_begin(dictionaries, router->source->shape);
    for (size_t at = 0; at < router->used; at++) {
        uint32_t found[CHUNK_ROWS];
        uint32_t *rows = found;
        size_t count = find_rows(router, router->slots[at], &rows);

        dictionaries_add(dictionaries, router->slots[at]->chunk, rows, count);
    }
    return dictionaries_end(dictionaries, router->batch.is_small);
}

static int
fill(struct feed *feed, struct chunk *out, struct error *err)
{
    struct router *router = (struct router *)feed;

    while (router->batch_rows < FILE_ROWS || router->batch.scattered) {
        bool quiet;

        while (router->position < router->used)
            if (!take_rows(router, router->slots[router->position++], out) || chunk_rows(out))
                return 0;
        quiet = router->batch.is_small || has_gone_quiet(router);
        shrink(router);
        if (quiet || router->ended)
            break;
        router->scattered |= window_is_full(router);
        if (window_is_full(router) || router->scattered != router->batch.scattered)
            break;
        if (pull(router, err) < 0)
            return -1;
    }
    return 0;
}

static day_t
first_partition(const struct slot *slot)
{
    size_t row = 0;

    while (slot->partitions[row] == TAKEN)
        row++;
    return slot->partitions[row];
}

int
router_next(struct router *router, struct batch *batch, struct error *err)
{
    size_t rows_ahead = 0;

    router->tiny_batches += router->batch_rows && router->batch_rows < TINY_ROWS &&
                            !router->routing.is_grouped && !router->ended;
    router->scattered |= router->tiny_batches > MOST_TINY_BATCHES;
    router->batch = (struct batch){ .scattered = router->scattered };
    shrink(router);
    router->position = router->batch_rows = 0;
    if (!router->used && !router->ended && pull(router, err) < 0)
        return -1;
    if (!router->used)
        return 0;
    router->batch.partition_day = first_partition(router->slots[0]);
    for (; !router->ended && !router->scattered && !has_gone_quiet(router) &&
           rows_ahead < SMALL_ROWS && router->used < WINDOW_CHUNKS &&
           window_bytes(router) < SMALL_BYTES;
         rows_ahead += CHUNK_ROWS)
        if (pull(router, err) < 0)
            return -1;
    router->batch.scattered = router->scattered;
    router->batch.is_small = router->ended || has_gone_quiet(router);
    router->feed.shape = encode_batch(router);
    *batch = router->batch;
    return 1;
}

struct router *
router_new(struct feed *source, const struct routing *routing)
{
    struct router *router = memory_alloc(sizeof *router);

    router->feed = (struct feed){ .shape = source->shape, .fill = fill };
    router->source = source;
    router->routing = *routing;
    return router;
}

void
router_free(struct router *router)
{
    for (size_t at = 0; at < WINDOW_CHUNKS && router->slots[at]; at++) {
        chunk_free(router->slots[at]->chunk);
        free(router->slots[at]);
    }
    free(router);
}

struct feed *
router_feed(struct router *router)
{
    return &router->feed;
}
