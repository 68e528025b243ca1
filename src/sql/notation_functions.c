/*
 * A verdict's parts (notation.h) as DuckDB functions of a value, its kind and a notation.
 */
#include "sql/notation.h"
#include "sql/scalar.h"

enum answer {
    ANSWER_PLAIN,
    ANSWER_DOUBT,
    ANSWER_SHOWS
};

static void
answer_chunk(duckdb_data_chunk input, duckdb_vector output, enum answer answer)
{
    duckdb_vector vector = duckdb_data_chunk_get_vector(input, 0);
    duckdb_string_t *values = duckdb_vector_get_data(vector);
    const uint64_t *given = duckdb_vector_get_validity(vector);
    const int32_t *kinds = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 1));
    const int32_t *notations = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 2));
    idx_t rows = duckdb_data_chunk_get_size(input);
    uint64_t *answered;

    duckdb_vector_ensure_validity_writable(output);
    answered = duckdb_vector_get_validity(output);
    for (idx_t row = 0; row < rows; row++) {
        uint64_t bit = (uint64_t)1 << row % 64;
        struct verdict verdict;
        const char *text;

        answered[row / 64] &= ~bit;
        if (given && !(given[row / 64] & bit))
            continue;
        notation_read(duckdb_string_t_data(&values[row]), values[row].value.inlined.length,
                      (enum value_kind)kinds[row], (unsigned)notations[row], &verdict);
        if (answer == ANSWER_SHOWS) {
            answered[row / 64] |= bit;
            ((int32_t *)duckdb_vector_get_data(output))[row] = (int32_t)verdict.shows;
            continue;
        }
        /* A value in doubt becomes a word, which no cast takes. */
        text = answer == ANSWER_DOUBT ? verdict.doubt : verdict.doubt ? "unclear" : verdict.plain;
        if (text && *text) {
            answered[row / 64] |= bit;
            duckdb_vector_assign_string_element(output, row, text);
        }
    }
}

static void
answer_plain(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    (void)info;
    answer_chunk(input, output, ANSWER_PLAIN);
}

static void
answer_doubt(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    (void)info;
    answer_chunk(input, output, ANSWER_DOUBT);
}

static void
answer_shows(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    (void)info;
    answer_chunk(input, output, ANSWER_SHOWS);
}

#define VALUE_KIND_NOTATION                                                                        \
    {                                                                                              \
        DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_INTEGER, DUCKDB_TYPE_INTEGER                              \
    }

const struct scalar notation_scalars[] = {
    { "granary_plain", answer_plain, DUCKDB_TYPE_VARCHAR, .parameters = VALUE_KIND_NOTATION },
    { "granary_doubt", answer_doubt, DUCKDB_TYPE_VARCHAR, .parameters = VALUE_KIND_NOTATION },
    { "granary_shows", answer_shows, DUCKDB_TYPE_INTEGER, .parameters = VALUE_KIND_NOTATION },
    { 0 },
};
