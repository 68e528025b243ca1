/*
 * granary_hash(BLOB). DuckDB's own hash of a string lets a change in the last byte of one 8-byte
 * word cancel one in the next, once in 256 times: too often for telling whether a row has changed.
 *
 * granary_digest(BLOB) has 128 bits, enough to stand for one value among any number of others.
 */
#include <xxhash.h>

#include "sql/duck_private.h"

static void
hash_chunk(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    duckdb_vector vector = duckdb_data_chunk_get_vector(input, 0);
    duckdb_string_t *values = duckdb_vector_get_data(vector);
    uint64_t *validity = duckdb_vector_get_validity(vector);
    uint64_t *hashes = duckdb_vector_get_data(output);
    idx_t rows = duckdb_data_chunk_get_size(input);

    (void)info;
    for (idx_t row = 0; row < rows; row++)
        hashes[row] =
            !validity || duckdb_validity_row_is_valid(validity, row)
                ? XXH3_64bits(duckdb_string_t_data(&values[row]), values[row].value.inlined.length)
                : 0;
}

static void
digest_chunk(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    struct vector values = chunk_vector((struct chunk *)input, 0);
    struct vector digests = vector_of(output);
    idx_t rows = duckdb_data_chunk_get_size(input);

    (void)info;
    for (idx_t row = 0; row < rows; row++) {
        size_t length;
        const char *bytes;

        if (vector_is_null(&values, row)) {
            vector_set_null(&digests, row);
            continue;
        }
        bytes = vector_get_string(&values, row, &length);
        ((XXH128_hash_t *)digests.data)[row] = XXH3_128bits(bytes, length);
    }
}

static int
add_function(duckdb_connection handle, const char *name, duckdb_type result,
             duckdb_scalar_function_t compute)
{
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type bytes = duckdb_create_logical_type(DUCKDB_TYPE_BLOB);
    duckdb_logical_type hash = duckdb_create_logical_type(result);
    duckdb_state state;

    duckdb_scalar_function_set_name(function, name);
    duckdb_scalar_function_add_parameter(function, bytes);
    duckdb_scalar_function_set_return_type(function, hash);
    duckdb_scalar_function_set_special_handling(function); /* each decides what NULL gives */
    duckdb_scalar_function_set_function(function, compute);
    state = duckdb_register_scalar_function(handle, function);
    duckdb_destroy_logical_type(&hash);
    duckdb_destroy_logical_type(&bytes);
    duckdb_destroy_scalar_function(&function);
    return state == DuckDBSuccess ? 0 : -1;
}

int
text_hash_register(duckdb_connection handle)
{
    return add_function(handle, "granary_hash", DUCKDB_TYPE_UBIGINT, hash_chunk) < 0
               ? -1
               : add_function(handle, "granary_digest", DUCKDB_TYPE_UHUGEINT, digest_chunk);
}
