#include "sql/feed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sql/duck_private.h"

/* The table function granary_feed(connection). */

static void
feed_bind(duckdb_bind_info info)
{
    duckdb_value argument = duckdb_bind_get_parameter(info, 0);
    struct duck_conn *conn = duck_conn_by_id(duckdb_get_uint64(argument));

    duckdb_destroy_value(&argument);
    if (!conn || !conn->feed) {
        duckdb_bind_set_error(info, "granary_feed is for granary's own use");
        return;
    }
    for (size_t i = 0; i < conn->feed->shape->width; i++)
        duckdb_bind_add_result_column(info, conn->feed->shape->names[i],
                                      conn->feed->shape->types[i]);
    duckdb_bind_set_cardinality(info, INT32_MAX, false); /* so that joins stream it */
    duckdb_bind_set_bind_data(info, conn, NULL);
}

static void
feed_init(duckdb_init_info info)
{
    duckdb_init_set_max_threads(info, 1);
}

static void
feed_produce(duckdb_function_info info, duckdb_data_chunk output)
{
    struct duck_conn *conn = duckdb_function_get_bind_data(info);

    if (conn->feed->fill(conn->feed, (struct chunk *)output, &conn->feed_error) < 0)
        duckdb_function_set_error(info, conn->feed_error.message);
}

int
feed_register(duckdb_connection handle)
{
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type id = duckdb_create_logical_type(DUCKDB_TYPE_UBIGINT);
    duckdb_state state;

    duckdb_table_function_set_name(function, "granary_feed");
    duckdb_table_function_add_parameter(function, id);
    duckdb_table_function_set_bind(function, feed_bind);
    duckdb_table_function_set_init(function, feed_init);
    duckdb_table_function_set_function(function, feed_produce);
    state = duckdb_register_table_function(handle, function);
    duckdb_destroy_logical_type(&id);
    duckdb_destroy_table_function(&function);
    return state == DuckDBSuccess ? 0 : -1;
}

const char *
feed_relation(struct duck_conn *conn, struct arena *arena, struct feed *feed)
{
    conn->feed = feed;
    conn->feed_error.kind = ERROR_NONE;
    return arena_printf(arena, "granary_feed(%" PRIuPTR "::UBIGINT)", (uintptr_t)conn);
}

void
feed_close(struct feed *feed)
{
    if (feed)
        feed->close(feed);
}

/* A SELECT as a feed. */

struct select_feed {
    struct feed feed;
    struct duck_conn *conn;
    struct shape *shape;
    duckdb_prepared_statement statement;
    duckdb_result result;
    bool ended;
};

/* Sizes a chunk from a sample of its rows. */
static size_t
measure(struct chunk *chunk, const struct shape *shape)
{
    enum {
        STRIDE = 64
    };
    size_t rows = chunk_rows(chunk);
    size_t bytes = shape->width * CHUNK_ROWS * sizeof(duckdb_string_t);

    for (size_t column = 0; column < shape->width; column++) {
        duckdb_type type = duckdb_get_type_id(shape->types[column]);
        struct vector vector = chunk_vector(chunk, column);

        for (size_t row = 0;
             (type == DUCKDB_TYPE_VARCHAR || type == DUCKDB_TYPE_BLOB) && row < rows;
             row += STRIDE) {
            size_t length =
                vector_is_null(&vector, row) ? 0 : ((struct short_string *)vector.data)[row].length;

            bytes += length > SHORT_STRING_BYTES ? length * STRIDE : 0;
        }
    }
    return bytes;
}

static int
select_fill(struct feed *feed, struct chunk *chunk, struct error *err)
{
    struct select_feed *select = (struct select_feed *)feed;
    struct chunk *fetched =
        select->ended ? NULL : (struct chunk *)duckdb_fetch_chunk(select->result);

    if (!fetched) {
        /* As with MySQL, no chunk means either the end or a failure. */
        const char *message = duckdb_result_error(&select->result);

        select->ended = true;
        return message ? duck_fail(select->conn, message, err) : 0;
    }
    feed->chunk_bytes = measure(fetched, feed->shape);
    chunk_borrow(chunk, fetched, NULL, chunk_rows(fetched));
    chunk_free(fetched);
    return 0;
}

static void
select_close(struct feed *feed)
{
    struct select_feed *select = (struct select_feed *)feed;

    shape_free(select->shape);
    duckdb_destroy_result(&select->result);
    duckdb_destroy_prepare(&select->statement);
    duck_return_helpers(select->conn);
    free(select);
}

int
feed_from_select(struct duck_conn *conn, const char *sql, struct feed **feed, struct error *err)
{
    struct select_feed *select;
    int rc = 0;

    /*
     * DuckDB reads ahead by a size that leaves out long strings, so it must be small. Only helpers
     * that need not wait their turn gain by it. (With under two bytes it would spin for ever.)
     */
    if (duck_exec(conn,
                  conn->mode == DUCK_SOLO || conn->keeps_order
                      ? "SET streaming_buffer_size = '1KB'"
                      : "SET streaming_buffer_size = '128KB'",
                  err) < 0)
        return -1;
    select = memory_alloc(sizeof *select);
    select->conn = conn;
    select->feed = (struct feed){ .fill = select_fill, .close = select_close };
    duck_borrow_helpers(conn);
    if (duckdb_prepare(conn->handle, sql, &select->statement) != DuckDBSuccess)
        rc = duck_fail(conn, duckdb_prepare_error(select->statement), err);
    else if (duckdb_execute_prepared_streaming(select->statement, &select->result) != DuckDBSuccess)
        rc = duck_fail(conn, duckdb_result_error(&select->result), err);
    if (rc < 0) {
        select_close(&select->feed);
        return -1;
    }
    select->shape = shape_alloc(duckdb_column_count(&select->result));
    for (size_t i = 0; i < select->shape->width; i++) {
        select->shape->names[i] = duckdb_column_name(&select->result, i);
        select->shape->types[i] = duckdb_column_logical_type(&select->result, i);
    }
    select->feed.shape = select->shape;
    *feed = &select->feed;
    return 0;
}
