#include "job/passes.h"

#include <inttypes.h>

enum {
    MEMORY_FOR_A_ROW = 4 * 128, /* a pass takes a quarter of the memory */
    ROWS_THAT_ALWAYS_FIT = 50000,
    MOST_WAYS = 8
};

int
passes_count(struct job *job, int64_t rows, int64_t *passes, struct error *err)
{
    int64_t bytes;

    *passes = 1;
    if (rows <= ROWS_THAT_ALWAYS_FIT)
        return 0;
    /* DuckDB gives its limit as "953.6 MiB". */
    if (job_number(job, &bytes, err,
                   "SELECT (part[1]::DOUBLE * 1024 ** instr('KMGTP', part[2][1]))::BIGINT "
                   "FROM (SELECT split(current_setting('memory_limit'), ' ') AS part)") < 0)
        return -1;
    *passes += rows / MAX_OF(bytes / MEMORY_FOR_A_ROW, ROWS_THAT_ALWAYS_FIT);
    return 0;
}

/* A part that needs several passes is set aside first, so no row is read more than a few times. */
static int
stage_parts(struct job *job, const struct divisible *select, int64_t passes, int64_t ways_so_far,
            struct strings *parts, struct error *err)
{
    struct arena *arena = job->arena;
    int64_t ways = MIN_OF(passes, MOST_WAYS);

    for (int64_t way = 0; way < ways; way++) {
        const char *part = arena_printf(
            arena, "(FROM %s WHERE hash(%s) // %" PRId64 " %% %" PRId64 " = %" PRId64 ")",
            select->rows.relation, select->by, ways_so_far, ways, way);
        struct divisible smaller = *select;
        struct staged done;

        if (passes > ways) {
            if (write_staged_select(job, part, &smaller.rows, err) < 0 ||
                stage_parts(job, &smaller, (passes + ways - 1) / ways, ways_so_far * ways, parts,
                            err) < 0)
                return -1;
            continue;
        }
        if (write_staged_select(
                job, arena_printf(arena, "%s %s %s", select->before, part, select->after), &done,
                err) < 0)
            return -1;
        ARRAY_PUSH(arena, parts, done.relation);
    }
    return 0;
}

int
passes_stage(struct job *job, const struct divisible *select, struct staged *result,
             struct error *err)
{
    struct strings parts = { 0 };
    int64_t passes;

    if (passes_count(job, select->rows.rows, &passes, err) < 0)
        return -1;
    if (passes > 1 && stage_parts(job, select, passes, 1, &parts, err) < 0)
        return -1;
    return write_staged_select(job,
                               passes > 1 ? strings_join(job->arena, &parts, " UNION ALL ")
                                          : arena_printf(job->arena, "%s %s %s", select->before,
                                                         select->rows.relation, select->after),
                               result, err);
}
