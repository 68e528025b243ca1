/*
 * duck_private.h - what the files of the DuckDB adapter share.
 */
#ifndef GRANARY_SQL_DUCK_PRIVATE_H
#define GRANARY_SQL_DUCK_PRIVATE_H

#include <duckdb.h>

#include "sql/duck.h"
#include "sql/feed.h"

struct shape {
    size_t width;
    const char **names;
    duckdb_logical_type *types;
};

struct duck_conn {
    struct duck *duck;
    struct duck_conn *next;
    duckdb_connection handle;
    enum duck_mode mode;
    bool keeps_order;
    unsigned scope;          /* the number of its private database, or 0 */
    struct feed *feed;       /* what feed_relation() reads */
    struct error feed_error; /* why the feed stopped: it says more than DuckDB's echo of it */
};

/* Turns DuckDB's message into an error. Returns -1. */
int duck_fail(struct duck_conn *conn, const char *message, struct error *err);
/* Between these two, a team connection's statements get helpers. */
void duck_borrow_helpers(struct duck_conn *conn);
void duck_return_helpers(struct duck_conn *conn);

/* As chunk_borrow, for the columns whose types are the very same in both lists; all if they are
 * NULL. */
void chunk_borrow_alike(struct chunk *chunk, struct chunk *from, const uint32_t *rows, size_t count,
                        const duckdb_logical_type *types, const duckdb_logical_type *from_types);
struct shape *shape_alloc(size_t width);
struct vector vector_of(duckdb_vector handle);
int feed_register(duckdb_connection handle);
/* The live connection whose address is `id`, or NULL. */
struct duck_conn *duck_conn_by_id(uint64_t id);

#endif
