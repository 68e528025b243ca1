/*
 * duck.h - DuckDB: one in-memory database per process, and connections to it.
 *
 * The database has no threads of its own. A solo connection runs its statements on the calling
 * thread alone, which suits workers that each handle a piece; a team connection borrows helpers.
 */
#ifndef GRANARY_SQL_DUCK_H
#define GRANARY_SQL_DUCK_H

#include "base/column.h"
#include "base/grid.h"

struct duck;
struct duck_conn;

struct duck_options {
    size_t threads;
    const char *memory_limit; /* "1GB"; larger work spills */
    const char *spill_folder;
};

enum duck_mode {
    DUCK_SOLO,
    DUCK_TEAM
};

int duck_open(const struct duck_options *options, struct duck **duck, struct error *err);
void duck_close(struct duck *duck);
/* Stops the statements that are running now. Any thread may call it. */
void duck_interrupt(struct duck *duck);

/* A connection serves one thread at a time, and has temporary tables of its own. */
int duck_connect(struct duck *duck, enum duck_mode mode, struct duck_conn **conn,
                 struct error *err);
/* A solo connection to the same database. */
int duck_connect_beside(struct duck_conn *other, struct duck_conn **conn, struct error *err);
void duck_disconnect(struct duck_conn *conn);

/* Makes its results come in the order of the files, at some cost in memory. */
int duck_keep_order(struct duck_conn *conn, struct error *err);
int duck_use_optimizer(struct duck_conn *conn, bool wanted, struct error *err);

int duck_exec(struct duck_conn *conn, const char *sql, struct error *err);
/* The first value of the result as a number, 0 for NULL: a count, or the rows a COPY wrote. */
int duck_number(struct duck_conn *conn, const char *sql, int64_t *number, struct error *err);
/* A small result of plain types, as text. For users' queries see rows.h. */
int duck_select(struct duck_conn *conn, struct arena *arena, const char *sql, struct grid *result,
                struct error *err);
/* The columns that a SELECT yields. */
int duck_describe(struct duck_conn *conn, struct arena *arena, const char *sql,
                  struct columns *columns, struct error *err);

/* Gives the connection schemas that no other connection sees, unless it has them already. */
int duck_enter_scope(struct duck_conn *conn, struct error *err);

#endif
