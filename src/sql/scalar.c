#include "sql/scalar.h"

#include "base/arena.h"

static void
declare(duckdb_scalar_function function, duckdb_type id,
        void (*role)(duckdb_scalar_function, duckdb_logical_type))
{
    duckdb_logical_type type;

    if (id == DUCKDB_TYPE_INVALID)
        return;
    type = duckdb_create_logical_type(id);
    role(function, type);
    duckdb_destroy_logical_type(&type);
}

static int
add(duckdb_connection handle, const struct scalar *scalar)
{
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_state state;

    duckdb_scalar_function_set_name(function, scalar->name);
    for (size_t i = 0; i < COUNT_OF(scalar->parameters); i++)
        declare(function, scalar->parameters[i], duckdb_scalar_function_add_parameter);
    declare(function, scalar->further, duckdb_scalar_function_set_varargs);
    declare(function, scalar->result, duckdb_scalar_function_set_return_type);
    duckdb_scalar_function_set_special_handling(function);
    duckdb_scalar_function_set_function(function, scalar->compute);
    state = duckdb_register_scalar_function(handle, function);
    duckdb_destroy_scalar_function(&function);
    return state == DuckDBSuccess ? 0 : -1;
}

int
scalars_register(duckdb_connection handle)
{
    const struct scalar *const lists[] = { text_hash_scalars, notation_scalars, hive_line_scalars };

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct scalar *scalar = lists[i]; scalar->name; scalar++)
            if (add(handle, scalar) < 0)
                return -1;
    return 0;
}
