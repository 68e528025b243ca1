/*
 * granary_hash(BLOB). DuckDB's own hash of a string lets a change in the last byte of one 8-byte
 * word cancel one in the next, once in 256 times: too often for telling whether a row has changed.
 *
 * granary_digest(BLOB) has 128 bits, enough to stand for one value among any number of others.
 */
#include <xxhash.h>

#include "sql/duck_private.h"
#include "sql/scalar.h"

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

const struct scalar text_hash_scalars[] = {
    { "granary_hash", hash_chunk, DUCKDB_TYPE_UBIGINT, .parameters = { DUCKDB_TYPE_BLOB } },
    { "granary_digest", digest_chunk, DUCKDB_TYPE_UHUGEINT, .parameters = { DUCKDB_TYPE_BLOB } },
    { 0 },
};
