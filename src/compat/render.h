/*
 * render.h - write a table's partitions as files of its form, in local folders.
 */
#ifndef GRANARY_COMPAT_RENDER_H
#define GRANARY_COMPAT_RENDER_H

#include "compat/form.h"
#include "job/engine.h"
#include "sql/spark.h"

/* A partition that waits for Spark, as Parquet. */
struct orc_order {
    const struct form *form;
    const char *folder;
    size_t batch; /* the same for a run of orders of one table */
};

/* Zero but for the first three members. */
struct renderer {
    struct engine *engine;
    struct arena *arena;
    const struct site *site;
    struct duck_conn *conn;
    struct {
        ARRAY_OF(struct orc_order);
    } orders;
};

/* A share, and the folder for its files. */
struct rendering {
    const struct share *share;
    const char *folder;
    bool is_done; /* after a failure, some are */
};

struct renderings {
    ARRAY_OF(struct rendering);
};

/* On all workers. The folders are complete only after render_finish, until which the form must
 * stay. */
int render_shares(struct renderer *renderer, const struct form *form, struct renderings *renderings,
                  struct error *err);
/* Adds to `marked` the share's values that the form would mark as text. */
int render_count_marked(struct renderer *renderer, const struct form *form,
                        const struct share *share, int64_t *marked, struct error *err);
/* Writes all the ORC that is waiting, in one start of Spark. */
int render_finish(struct renderer *renderer, struct error *err);
void render_close(struct renderer *renderer);

#endif
