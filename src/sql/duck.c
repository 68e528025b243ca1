#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sql/duck_private.h"
#include "sql/scalar.h"

struct duck {
    duckdb_database handle;
    duckdb_task_state tasks;
    pthread_cond_t wanted;
    size_t borrowers;
    bool closing;
    size_t helpers_wanted, helpers_started;
    pthread_t *helpers;
};

/* Guards the list of connections and each database's helpers. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct duck_conn *connections;

static void *
helper_main(void *argument)
{
    struct duck *duck = argument;

    pthread_mutex_lock(&mutex);
    while (!duck->closing) {
        if (!duck->borrowers) {
            pthread_cond_wait(&duck->wanted, &mutex);
            continue;
        }
        pthread_mutex_unlock(&mutex);
        if (!duckdb_execute_n_tasks_state(duck->tasks, 1))
            nanosleep(&(struct timespec){ .tv_nsec = 500000 }, NULL);
        pthread_mutex_lock(&mutex);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void
duck_borrow_helpers(struct duck_conn *conn)
{
    struct duck *duck = conn->duck;

    if (conn->mode != DUCK_TEAM)
        return;
    pthread_mutex_lock(&mutex);
    while (duck->helpers_started < duck->helpers_wanted &&
           pthread_create(&duck->helpers[duck->helpers_started], NULL, helper_main, duck) == 0)
        duck->helpers_started++;
    duck->borrowers++;
    pthread_cond_broadcast(&duck->wanted);
    pthread_mutex_unlock(&mutex);
}

void
duck_return_helpers(struct duck_conn *conn)
{
    if (conn->mode != DUCK_TEAM)
        return;
    pthread_mutex_lock(&mutex);
    conn->duck->borrowers--;
    pthread_mutex_unlock(&mutex);
}

static int
open_database(const struct duck_options *options, duckdb_database *handle, struct error *err)
{
    char threads[24];
    const char *const settings[][2] = {
        { "threads", threads },
        { "external_threads", threads },
        { "memory_limit", options->memory_limit },
        { "temp_directory", options->spill_folder },
        { "preserve_insertion_order", "false" },
        { "enable_external_file_cache", "false" },
        { "autoinstall_known_extensions", "false" },
        { "autoload_known_extensions", "false" },
    };
    duckdb_config config;
    char *message = NULL;
    int rc = 0;

    if (duckdb_vector_size() != CHUNK_ROWS)
        return error_fail(err, "this DuckDB was built with another vector size than %d",
                          CHUNK_ROWS);
    snprintf(threads, sizeof threads, "%zu", options->threads);
    duckdb_create_config(&config);
    for (size_t i = 0; rc == 0 && i < COUNT_OF(settings); i++)
        if (duckdb_set_config(config, settings[i][0], settings[i][1]) != DuckDBSuccess)
            rc =
                error_usage(err, "DuckDB refuses \"%s\" as its %s", settings[i][1], settings[i][0]);
    if (rc == 0 && duckdb_open_ext(NULL, handle, config, &message) != DuckDBSuccess)
        rc = error_fail(err, "cannot start DuckDB: %s", message);
    duckdb_free(message);
    duckdb_destroy_config(&config);
    return rc;
}

int
duck_open(const struct duck_options *options, struct duck **duck, struct error *err)
{
    struct duck *opened = memory_alloc(sizeof *opened);
    struct duck_conn *conn = NULL;
    int rc = -1;

    pthread_cond_init(&opened->wanted, NULL);
    opened->helpers_wanted = options->threads - 1;
    opened->helpers = memory_alloc(options->threads * sizeof *opened->helpers);
    if (open_database(options, &opened->handle, err) < 0 ||
        duck_connect(opened, DUCK_SOLO, &conn, err) < 0)
        goto out;
    opened->tasks = duckdb_create_task_state(opened->handle);
    rc = feed_register(conn->handle) < 0 || scalars_register(conn->handle) < 0
             ? error_fail(err, "cannot add granary's functions to DuckDB")
             : 0;
out:
    duck_disconnect(conn);
    if (rc < 0)
        duck_close(opened);
    else
        *duck = opened;
    return rc;
}

void
duck_close(struct duck *duck)
{
    if (!duck)
        return;
    pthread_mutex_lock(&mutex);
    duck->closing = true;
    pthread_cond_broadcast(&duck->wanted);
    pthread_mutex_unlock(&mutex);
    for (size_t i = 0; i < duck->helpers_started; i++)
        pthread_join(duck->helpers[i], NULL);
    duckdb_destroy_task_state(duck->tasks);
    duckdb_close(&duck->handle);
    pthread_cond_destroy(&duck->wanted);
    free(duck->helpers);
    free(duck);
}

void
duck_interrupt(struct duck *duck)
{
    pthread_mutex_lock(&mutex);
    for (struct duck_conn *conn = connections; conn; conn = conn->next)
        if (conn->duck == duck)
            duckdb_interrupt(conn->handle);
    pthread_mutex_unlock(&mutex);
}

int
duck_connect(struct duck *duck, enum duck_mode mode, struct duck_conn **conn, struct error *err)
{
    duckdb_connection handle;

    if (duckdb_connect(duck->handle, &handle) != DuckDBSuccess)
        return error_fail(err, "cannot connect to DuckDB");
    *conn = memory_alloc(sizeof **conn);
    pthread_mutex_lock(&mutex);
    **conn =
        (struct duck_conn){ .duck = duck, .handle = handle, .mode = mode, .next = connections };
    connections = *conn;
    pthread_mutex_unlock(&mutex);
    return 0;
}

int
duck_connect_beside(struct duck_conn *other, struct duck_conn **conn, struct error *err)
{
    return duck_connect(other->duck, DUCK_SOLO, conn, err);
}

struct duck_conn *
duck_conn_by_id(uint64_t id)
{
    struct duck_conn *conn;

    pthread_mutex_lock(&mutex);
    for (conn = connections; conn && (uintptr_t)conn != id;)
        conn = conn->next;
    pthread_mutex_unlock(&mutex);
    return conn;
}

static void
leave_scope(struct duck_conn *conn)
{
    char sql[64];
    struct error ignored; /* what cannot be detached goes with the database */

    if (!conn->scope)
        return;
    snprintf(sql, sizeof sql, "USE memory; DETACH granary_%u", conn->scope);
    duck_exec(conn, sql, &ignored);
    conn->scope = 0;
}

int
duck_enter_scope(struct duck_conn *conn, struct error *err)
{
    static atomic_uint scopes;
    char sql[160];

    if (conn->scope)
        return 0;
    conn->scope = atomic_fetch_add(&scopes, 1) + 1;
    snprintf(sql, sizeof sql,
             "ATTACH ':memory:' AS granary_%u; SET search_path = 'granary_%u.main,memory.main'",
             conn->scope, conn->scope);
    return duck_exec(conn, sql, err);
}

void
duck_disconnect(struct duck_conn *conn)
{
    if (!conn)
        return;
    leave_scope(conn);
    pthread_mutex_lock(&mutex);
    for (struct duck_conn **link = &connections; *link; link = &(*link)->next)
        if (*link == conn) {
            *link = conn->next;
            break;
        }
    pthread_mutex_unlock(&mutex);
    duckdb_disconnect(&conn->handle);
    free(conn);
}

int
duck_fail(struct duck_conn *conn, const char *message, struct error *err)
{
    static const char own[] = "Invalid Input Error: granary: ";
    const char *quoted_sql;
    char *rest;

    if (conn->feed_error.kind) {
        *err = conn->feed_error;
        conn->feed_error.kind = ERROR_NONE;
        return -1;
    }
    if (!message)
        message = "DuckDB failed and gave no reason";
    if (text_starts_with(message, own))
        message += strlen(own);
    /* What follows LINE is our generated statement, which would only confuse. */
    quoted_sql = strstr(message, "\n\nLINE ");
    error_fail(err, "%.*s", (int)(quoted_sql ? (size_t)(quoted_sql - message) : strlen(message)),
               message);
    rest = strchrnul(err->message, '\n');
    for (char *at = rest; *at; at++) /* further lines, such as candidates, make the hint */
        *at = (char)(*at == '\n' || *at == '\t' ? ' ' : *at);
    error_hint(err, "%s",
               text_starts_with(message, "Out of Memory") ? "raise `memory` in conf/granary.yaml"
                                                          : rest + strspn(rest, " "));
    *rest = '\0';
    return -1;
}

static int
run(struct duck_conn *conn, const char *sql, duckdb_result *result, struct error *err)
{
    duckdb_state state;

    duck_borrow_helpers(conn);
    state = duckdb_query(conn->handle, sql, result);
    duck_return_helpers(conn);
    if (state == DuckDBSuccess)
        return 0;
    duck_fail(conn, duckdb_result_error(result), err);
    duckdb_destroy_result(result);
    return -1;
}

int
duck_exec(struct duck_conn *conn, const char *sql, struct error *err)
{
    duckdb_result result;

    if (run(conn, sql, &result, err) < 0)
        return -1;
    duckdb_destroy_result(&result);
    return 0;
}

int
duck_keep_order(struct duck_conn *conn, struct error *err)
{
    conn->keeps_order = true;
    return duck_exec(conn, "SET SESSION preserve_insertion_order = true", err);
}

int
duck_number(struct duck_conn *conn, const char *sql, int64_t *number, struct error *err)
{
    duckdb_result result;

    if (run(conn, sql, &result, err) < 0)
        return -1;
    *number = duckdb_value_int64(&result, 0, 0);
    duckdb_destroy_result(&result);
    return 0;
}

int
duck_select(struct duck_conn *conn, struct arena *arena, const char *sql, struct grid *result,
            struct error *err)
{
    duckdb_result raw;
    idx_t rows;

    if (run(conn, sql, &raw, err) < 0)
        return -1;
    *result = grid_new(arena, "");
    for (idx_t column = 0; column < duckdb_column_count(&raw); column++)
        grid_add_column(result, duckdb_column_name(&raw, column), GRID_TEXT);
    rows = duckdb_row_count(&raw);
    for (idx_t row = 0; row < rows; row++)
        for (idx_t column = 0; column < result->columns.count; column++) {
            char *value = duckdb_value_varchar(&raw, column, row);

            grid_add(result, value);
            duckdb_free(value);
        }
    duckdb_destroy_result(&raw);
    return 0;
}

int
duck_describe(struct duck_conn *conn, struct arena *arena, const char *sql, struct columns *columns,
              struct error *err)
{
    struct grid described;

    if (duck_select(conn, arena, arena_printf(arena, "DESCRIBE %s", sql), &described, err) < 0)
        return -1;
    *columns = (struct columns){ 0 };
    for (size_t row = 0; row < grid_rows(&described); row++)
        ARRAY_PUSH(arena, columns,
                   (struct column){ .name = grid_cell(&described, row, 0),
                                    .type = grid_cell(&described, row, 1) });
    return 0;
}

int
duck_use_optimizer(struct duck_conn *conn, bool wanted, struct error *err)
{
    return duck_exec(conn, wanted ? "PRAGMA enable_optimizer" : "PRAGMA disable_optimizer", err);
}
