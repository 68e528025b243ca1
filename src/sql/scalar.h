/*
 * scalar.h - granary's own functions of SQL values. Part of the DuckDB adapter.
 */
#ifndef GRANARY_SQL_SCALAR_H
#define GRANARY_SQL_SCALAR_H

#include <duckdb.h>

/* It is given flat vectors, NULLs included, and decides itself what those give. */
struct scalar {
    const char *name;
    duckdb_scalar_function_t compute;
    duckdb_type result;
    duckdb_type parameters[3];
    duckdb_type further; /* the type of any number of further arguments, if it takes them */
};

/* Each list ends with a zero. */
extern const struct scalar text_hash_scalars[], notation_scalars[], hive_line_scalars[];

int scalars_register(duckdb_connection handle);

#endif
