/*
 * spool.h - bring scattered rows together by partition, in bounded memory.
 *
 * Rows are grouped a buffer at a time, and each buffer goes to disk as a run. Reading a partition
 * back takes its stretch of every run. A row is so written once and read once, and never compared.
 *
 * P1  A feed is taken whole or not at all, so one that fails can be started over.
 * P2  The file has no name, so nothing of it outlives the process.
 */
#ifndef GRANARY_JOB_SPOOL_H
#define GRANARY_JOB_SPOOL_H

#include "job/reading.h"

enum {
    SPOOL_ROW_WEIGHT = 64 /* a row weighs this and its bytes: about its cost in a hash table */
};

struct spool;

struct spool *spool_new(struct job *job);
void spool_free(struct spool *spool);

/*
 * Takes all the feed's rows. Its last column, a DATE or an INTEGER, names the partition, and every
 * feed has the same columns. Workers may call it at the same time.
 */
int spool_add(struct spool *spool, struct feed *feed, const char *origin, struct error *err);
int64_t spool_rows(const struct spool *spool);
/*
 * After the last spool_add: 1 with a piece whose feed gives whole partitions of one origin, one
 * after the other, until they weigh `most_weight`; 0 when none is left. Workers may call it at the
 * same time.
 */
int spool_next(struct spool *spool, size_t most_weight, struct piece *piece, struct error *err);

#endif
