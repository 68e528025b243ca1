#include "input/files/fields.h"

#include <inttypes.h>

static bool
share_a_name(const struct columns *one, const struct columns *other)
{
    FOR_EACH (column, one)
        if (*column->name && columns_find(other, column->name))
            return true;
    return false;
}

/* A file that comes without its header would lose a row, and fill new columns with the rest. */
static int
refuse_strange_headers(struct job *job, const struct sheets *sheets, struct error *err)
{
    const struct table_spec *spec = job->spec;
    bool keeps_names = !spec->columns.count && !spec->file.fields.count && job->run && !job->force;
    const struct columns *known = keeps_names ? &job->state.head.columns : &(struct columns){ 0 };
    const char *owner = "the table";

    FOR_EACH (sheet, sheets) {
        if (!sheet->header)
            continue;
        if (!known->count) {
            known = &sheet->fields;
            owner = sheet->file->name;
        }
        if (!share_a_name(&sheet->fields, known)) {
            error_fail(err, "%s:%" PRId64 ": the header names no column that %s has",
                       sheet->file->name, sheet->lead_lines, owner);
            return error_hint(err, "add the header if it is missing%s",
                              known == &job->state.head.columns
                                  ? "; if every column is new, run with --force"
                                  : ", or narrow `files`");
        }
    }
    return 0;
}

static int
gather(struct job *job, const struct sheets *sheets, struct columns *fields, struct error *err)
{
    FOR_EACH (name, &job->spec->file.fields)
        ARRAY_PUSH(job->arena, fields, (struct column){ .name = *name, .type = "VARCHAR" });
    if (fields->count)
        return 0;
    FOR_EACH (sheet, sheets)
        FOR_EACH (field, &sheet->fields) {
            struct column *known = columns_find(fields, field->name);
            const char *type = known && !text_equal(known->type, field->type)
                                   ? type_common(job->arena, known->type, field->type)
                                   : field->type;

            if (known && !type)
                return error_fail(err, "%s: column %s is %s, but %s in an earlier file",
                                  sheet->file->name, field->name, field->type, known->type);
            if (known)
                known->type = type;
            else if (*field->name)
                ARRAY_PUSH(job->arena, fields, *field);
        }
    return 0;
}

/* Whether a column of the table comes from its input, and is not one that a load adds. */
static bool
is_from_input(const struct table_spec *spec, const struct roles *roles, const char *name)
{
    const char *const added[] = { roles->deleted, roles->start, roles->end, roles->version,
                                  roles->surrogate };

    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (name_equal(added[i], name))
            return false;
    FOR_EACH (lookup, &spec->lookups)
        if (name_equal(lookup->name, name))
            return false;
    return true;
}

/* No line of JSON need have a given key, and a file that is not read may have any column. */
static void
keep_known_keys(struct job *job, struct columns *fields)
{
    const struct head *head = &job->state.head;

    FOR_EACH (column, &head->columns)
        if (is_from_input(job->spec, &head->roles, column->name) &&
            !columns_find(fields, column->name) && !pairs_get(&job->spec->columns, column->name))
            ARRAY_PUSH(job->arena, fields,
                       (struct column){ .name = column->name, .type = "VARCHAR" });
    FOR_EACH (name, &job->spec->exclude)
        if (head->definition && !columns_find(fields, *name))
            ARRAY_PUSH(job->arena, fields, (struct column){ .name = *name, .type = "VARCHAR" });
}

/* Its rows get NULL there, which would pass unseen if the column was only renamed. */
static void
tell_of_missing_column(struct job *job, const struct sheets *sheets, const struct columns *fields)
{
    FOR_EACH (sheet, sheets)
        FOR_EACH (field, fields)
            if (!sheet->is_blank && !columns_find(&sheet->fields, field->name)) {
                job_log(job, LOG_WARNING, "%s has no column %s, which another file has",
                        sheet->file->name, field->name);
                return;
            }
}

int
fields_gather(struct job *job, const struct sheets *sheets, bool are_some, struct columns *fields,
              struct error *err)
{
    const struct file_spec *file = &job->spec->file;

    if (refuse_strange_headers(job, sheets, err) < 0 || gather(job, sheets, fields, err) < 0)
        return -1;
    if (!file->fields.count &&
        ((file->format == FILES_JSONL && fields->count) || (are_some && !job->spec->columns.count)))
        keep_known_keys(job, fields);
    if (file->format != FILES_JSONL)
        tell_of_missing_column(job, sheets, fields);
    return 0;
}

bool
fields_fill_table(const struct job *job, const struct input *input)
{
    const struct head *head = &job->state.head;

    FOR_EACH (column, &head->columns)
        if (is_from_input(job->spec, &head->roles, column->name) &&
            !columns_find(&input->raw, column->name))
            return false;
    return true;
}

int
fields_of_blank(struct job *job, struct input *input, struct error *err)
{
    const struct head *head = &job->state.head;

    FOR_EACH (column, &head->columns)
        if (is_from_input(job->spec, &head->roles, column->name))
            ARRAY_PUSH(job->arena, &input->raw, *column);
    if (input->raw.count)
        return 0;
    error_fail(err, "%s is empty, so it does not tell a new table's columns", input->label);
    return error_hint(err, "name them under `fields`, or load a day that has rows first");
}
