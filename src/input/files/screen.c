#include "input/files/screen.h"

#include <inttypes.h>
#include <string.h>

#include "base/display.h"
#include "input/files/numbered.h"
#include "input/files/reader.h"
#include "input/files/totals.h"
#include "input/transform.h"
#include "job/write.h"
#include "sql/expression.h"
#include "store/relation.h"

enum {
    LONGEST_KEPT_LINE = 4000
};

static bool
has_secrets(const struct table_spec *spec) /* S1 */
{
    return spec->mask.count || spec->exclude.count || spec->columns.count;
}

#define AWAITS_KEY "; declare `" /* S2: in the cause */
#define TOTALS_CAUSE "the row holds the totals of the others"

/* `complaint` is SQL. */
static void
add_value_test(struct screening *screening, struct text *cases, const struct column *raw,
               const char *fails, const char *complaint)
{
    struct arena *arena = screening->job->arena;
    const char *value = has_secrets(screening->job->spec)
                            ? "'a value that '"
                            : arena_printf(arena, "'\"' || left(%s::VARCHAR, 60) || '\", which '",
                                           quote_name(arena, raw->name));

    text_addf(cases, " WHEN %s THEN %s || %s || %s", fails,
              quote_string(arena, arena_printf(arena, "column %s holds ", raw->name)), value,
              complaint);
}

/* LINE_COLUMN of the selected rows, and why their values cannot be stored, or NULL. */
static const char *
value_faults_sql(struct screening *screening, const char *selected, const char *notations,
                 int64_t totals_line)
{
    const struct table_spec *spec = screening->job->spec;
    struct arena *arena = screening->job->arena;
    struct text cases = { .arena = arena };
    struct text respelt_list = { .arena = arena };

    FOR_EACH (raw, &screening->input->raw) {
        const struct column *stored = columns_find(&screening->input->columns, raw->name);
        const struct respelt_column *respelt = respell_find(&screening->respelling, raw->name);
        struct column plain = *raw;

        if (!stored || transform_is_masked(spec, raw->name))
            continue;
        if (respelt) {
            const char *doubt = respell_doubt_sql(arena, respelt);

            plain.name = arena_printf(arena, "_granary_plain_%s", raw->name);
            text_addf(&respelt_list, ", %s AS %s", respell_plain_sql(arena, respelt),
                      quote_name(arena, plain.name));
            add_value_test(screening, &cases, raw, arena_printf(arena, "%s IS NOT NULL", doubt),
                           doubt);
        }
        if (pairs_get(&spec->types, raw->name))
            add_value_test(
                screening, &cases, raw, sql_cast_fails(arena, &plain, stored->type),
                quote_string(arena, arena_printf(arena, "%s cannot hold exactly", stored->type)));
        if (!type_is_temporal(stored->type) && (name_equal(raw->name, spec->partition.by) ||
                                                strings_find(&spec->time, raw->name) >= 0))
            add_value_test(screening, &cases, raw, sql_day_fails(arena, &plain), "'is not a date'");
    }
    return arena_printf(arena,
                        "SELECT " LINE_COLUMN ", CASE WHEN " LINE_COLUMN " = %" PRId64
                        " THEN '" TOTALS_CAUSE "'%s END FROM (SELECT *%s "
                        "FROM (SELECT *, %s AS " NOTATION_COLUMN " FROM %s))",
                        totals_line, text_get(&cases), text_get(&respelt_list), notations,
                        selected);
}

/* DuckDB cannot try an expression that is volatile; such a one fails the load by itself. */
static bool
add_trial(struct screening *screening, struct text *cases, const char *sql, const char *what)
{
    struct job *job = screening->job;
    const char *fails = arena_printf(job->arena, "try([%s]) IS NULL", sql);
    struct error cannot;
    struct columns result;

    if (duck_describe(job->conn, job->arena,
                      arena_printf(job->arena, "SELECT %s FROM %s", fails,
                                   relation_empty_sql(job->arena, screening->fields)),
                      &result, &cannot) < 0)
        return false;
    text_addf(cases, " WHEN %s THEN %s", fails,
              quote_string(job->arena,
                           arena_printf(job->arena, "%s cannot be worked out from the row", what)));
    return true;
}

/* Gives FAULT_COLUMN to the rows on which the table's `where` or `columns` would fail. */
static int
try_expressions(struct screening *screening, const char **rows, struct error *err)
{
    struct job *job = screening->job;
    struct text cases = { .arena = job->arena };
    const char *where = screening->selection->where;
    const char *sql;

    if (where) {
        bool is_tried = add_trial(screening, &cases, where, "`where`");

        text_addf(&cases, " WHEN %s(%s) IS NOT TRUE THEN NULL", is_tried ? "try" : "", where);
    }
    FOR_EACH (column, &job->spec->columns) {
        if (!column->value)
            continue;
        if (project_expand(job->engine->project, job->arena, column->value, DIALECT_STANDARD,
                           screening->input->date, &sql, err) < 0)
            return -1;
        add_trial(screening, &cases, quote_subquery(job->arena, sql),
                  arena_printf(job->arena, "column %s", column->name));
    }
    if (cases.length)
        *rows = arena_printf(job->arena,
                             "(SELECT * REPLACE (coalesce(" FAULT_COLUMN
                             ", CASE%s END) AS " FAULT_COLUMN ") FROM %s)",
                             text_get(&cases), *rows);
    return 0;
}

/* `rows` gets the sheet's fields, LINE_COLUMN and FAULT_COLUMN; `faults`, the lines beside them. */
static int
parse(struct screening *screening, const struct sheet *sheet, const char **rows,
      const char **faults, struct error *err)
{
    struct job *job = screening->job;
    struct numbered numbered;
    struct staged staged;

    if (job->spec->file.format == FILES_PARQUET) {
        *rows = arena_printf(job->arena,
                             "(SELECT *, file_row_number + 1 AS " LINE_COLUMN
                             ", NULL::VARCHAR AS " FAULT_COLUMN
                             " FROM read_parquet(%s, hive_partitioning = false))",
                             quote_path(job->arena, sheet->path));
        *faults = "(SELECT 0, '' LIMIT 0)";
        return 0;
    }
    if (numbered_read(job, sheet, screening->limit, &numbered, err) < 0)
        return -1;
    *faults = numbered.faults;
    *rows = reader_careful(job->arena, &job->spec->file, sheet, numbered.rows);
    if (job->spec->file.format != FILES_JSONL)
        return 0;
    if (write_staged_select(job, arena_printf(job->arena, "FROM %s", *rows), &staged, err) < 0)
        return -1;
    *rows = staged.relation;
    return 0;
}

static int
add_contents(struct screening *screening, const struct sheet *sheet, size_t first,
             struct error *err)
{
    struct arena *arena = screening->job->arena;
    struct rejects *rejects = &screening->rejects;
    struct lines lines;

    if (first == rejects->count || has_secrets(screening->job->spec) ||
        screening->job->spec->file.format == FILES_PARQUET)
        return 0;
    if (lines_open(sheet, &lines, err) < 0)
        return -1;
    while (first < rejects->count && lines_next(&lines))
        while (first < rejects->count && rejects->items[first].line <= lines.number) {
            size_t length = MIN_OF(lines.length, (size_t)LONGEST_KEPT_LINE);

            while (length && length < lines.length && (lines.text[length] & 0xc0) == 0x80)
                length--;
            rejects->items[first++].content =
                text_as_utf8(arena, arena_strndup(arena, lines.text, length));
        }
    return lines_close(&lines, 0, err);
}

static int
refuse(struct screening *screening, const struct sheet *sheet, const struct reject *shown,
       int64_t total, struct error *err)
{
    struct arena *arena = screening->job->arena;
    int64_t allowed = screening->job->spec->file.max_rejects;
    const char *advice = "";

    error_fail(err, "%s:%" PRId64 ": %s", shown->place, shown->line, shown->cause);
    if (strstr(shown->cause, AWAITS_KEY))
        return error_hint(err, "the file's other values do not settle it");
    if (strstr(shown->cause, "UTF-8"))
        advice = ENCODING_HINT "; or ";
    else if (sheet->header && shown->line == sheet->lead_lines + 1 &&
             text_starts_with(shown->cause, "expected"))
        advice = "if lines come before the header, `skip` them; or ";
    else if (sheet->header && shown->line == sheet->lead_lines + 1 && sheet->may_have_second_row)
        advice =
            "if the header has two rows, name the columns with `header: false`, `skip` and `fields`; or ";
    else if (text_equal(shown->cause, TOTALS_CAUSE))
        advice = "leave it out with `where`; or ";
    else if (text_starts_with(shown->cause, "column"))
        advice = "convert other spellings under `columns`, or name a `null_marker`; or ";
    return error_hint(
        err, "%s%s; %s%s", display_counted(arena, total, "bad row"),
        allowed ? arena_printf(arena, ", and `max_rejects` is %" PRId64, allowed) : "", advice,
        allowed ? "correct the file"
                : "correct the file, or keep such rows aside with `max_rejects`");
}

/* Settles the sheet's notation, and stages LINE_COLUMN and FAULT_COLUMN of every bad line. */
static int
find_bad(struct screening *screening, const struct sheet *sheet, const char *rows,
         const char *faults, const char **notations, struct staged *bad, struct error *err)
{
    struct job *job = screening->job;
    struct arena *arena = job->arena;
    const struct selection *selection = screening->selection;
    struct selection sound = { arena_printf(arena, LINE_COLUMN ", %s", selection->list),
                               arena_printf(arena, "CASE WHEN " FAULT_COLUMN " IS NULL THEN %s END",
                                            selection->where ? selection->where : "true") };
    const char *selected;
    int64_t totals_line;
    struct error ignored;
    int rc;

    if (totals_find(job, sheet, rows, &totals_line, err) < 0)
        return -1;
    /* The optimizer would move expressions out from under the tests that guard them. */
    if (try_expressions(screening, &rows, err) < 0 || duck_use_optimizer(job->conn, false, err) < 0)
        return -1;
    selected = selection_sql(arena, &sound, rows);
    rc = respell_survey(job, &screening->respelling, sheet, selected, notations, err);
    if (rc == 0)
        rc = write_staged_select(
            job,
            arena_printf(arena,
                         "FROM (SELECT " LINE_COLUMN ", " FAULT_COLUMN " FROM %s UNION ALL FROM %s "
                         "UNION ALL %s) WHERE " FAULT_COLUMN " IS NOT NULL",
                         rows, faults,
                         value_faults_sql(screening, selected, *notations, totals_line)),
            bad, err);
    if (duck_use_optimizer(job->conn, true, rc < 0 ? &ignored : err) == 0 && rc == 0)
        return 0;
    if (job->spec->mask.count || job->spec->exclude.count) /* S1: values come in quotes */
        err->message[strcspn(err->message, "'\"")] = *err->hint = '\0';
    return -1;
}

/* Adds the bad lines to the rejects, or fails if they cannot be set aside. */
static int
set_aside(struct screening *screening, const struct sheet *sheet, const struct staged *bad,
          struct error *err)
{
    struct job *job = screening->job;
    struct rejects *rejects = &screening->rejects;
    size_t before = rejects->count;
    int64_t total = (int64_t)before + bad->rows;
    bool are_too_many = total > job->spec->file.max_rejects;
    struct grid found;

    if (job_select(job, &found, err,
                   "FROM %s ORDER BY NOT contains(" FAULT_COLUMN ", '" AWAITS_KEY
                   "'), 1 LIMIT %" PRId64,
                   bad->relation, are_too_many ? 1 : bad->rows) < 0)
        return -1;
    for (size_t row = 0; row < grid_rows(&found); row++)
        ARRAY_PUSH(job->arena, rejects,
                   (struct reject){ .place = text_as_utf8(job->arena, sheet->file->name),
                                    .line = grid_int(&found, row, 0),
                                    .cause = grid_cell(&found, row, 1) });
    if (strstr(rejects->items[before].cause, AWAITS_KEY))
        return refuse(screening, sheet, &rejects->items[before], total, err);
    return are_too_many ? refuse(screening, sheet, rejects->items, total, err)
                        : add_contents(screening, sheet, before, err);
}

int
screen_sheet(struct screening *screening, const struct sheet *sheet, const char **good,
             struct error *err)
{
    struct job *job = screening->job;
    struct arena *arena = job->arena;
    struct strings names = columns_names(arena, screening->fields);
    const char *rows, *faults, *notations;
    struct staged bad, rest;

    if (parse(screening, sheet, &rows, &faults, err) < 0)
        return -1;
    rows = arena_printf(arena, "(FROM %s UNION ALL BY NAME FROM %s)", rows,
                        relation_empty_sql(arena, screening->fields));
    if (find_bad(screening, sheet, rows, faults, &notations, &bad, err) < 0)
        return error_add_context(err, "%s", sheet->file->name);
    *good = arena_printf(arena, "SELECT %s, %s AS " NOTATION_COLUMN " FROM %s",
                         quote_names(arena, "", &names), notations, rows);
    if (!bad.rows)
        return 0;
    /* Staged, or DuckDB might apply the table's filters to the bad rows before dropping them. */
    if (set_aside(screening, sheet, &bad, err) < 0 ||
        write_staged_select(
            job,
            arena_printf(arena, "%s ANTI JOIN %s USING (" LINE_COLUMN ")", *good, bad.relation),
            &rest, err) < 0)
        return -1;
    *good = arena_printf(arena, "FROM %s", rest.relation);
    return 0;
}
