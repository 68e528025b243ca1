#include "compat/fields.h"

#include "base/quote.h"
#include "sql/expression.h"

/* A value as Hive and Spark parse it from text. */
static const char *
text_sql(struct arena *arena, const struct column *column)
{
    const char *name = quote_name(arena, column->name);

    switch (type_parse(column->type).kind) {
    case TYPE_OTHER:
        return arena_printf(arena, "to_json(%s)::VARCHAR", name);
    case TYPE_BYTES:
        return arena_printf(arena, "to_base64(%s)", name);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return arena_printf(arena, "if(isnan(%s), 'NaN', replace(%s::VARCHAR, 'inf', 'Infinity'))",
                            name, name);
    default:
        return arena_printf(arena, "%s::VARCHAR", name);
    }
}

bool
fields_are_marked(const struct form *form, const struct column *column)
{
    return form->marks_formulas && form->style.form == FORM_CSV &&
           type_parse(column->type).kind == TYPE_TEXT;
}

static const char *
csv_field_sql(struct arena *arena, const struct form *form, const struct column *column)
{
    const char *value = text_sql(arena, column);
    const char *complaint =
        arena_printf(arena,
                     "column %s holds a line break or a DEL, which Hive cannot read from CSV; "
                     "publish the table with `format: hive`",
                     column->name);

    if (fields_are_marked(form, column))
        return quote_sheet_value(arena, value);
    return form_is_for_spark(form)
               ? value
               : arena_printf(arena, "if(regexp_matches(%s, '[\\n\\r\\x7f]'), %s, %s)", value,
                              sql_error(arena, quote_string(arena, complaint)), value);
}

const char *
fields_list(struct arena *arena, const struct form *form)
{
    const struct file_style *style = &form->style;
    struct text list = { .arena = arena };

    FOR_EACH (column, &form->head->columns) {
        const char *name = quote_name(arena, column->name);

        if (style->form == FORM_HIVE)
            text_add_item(&list, ", ", "%s", text_sql(arena, column));
        else if (style->form == FORM_CSV)
            text_add_item(&list, ", ", "%s AS %s", csv_field_sql(arena, form, column),
                          form->marks_formulas ? quote_sheet_name(arena, column->name) : name);
        else
            text_add_item(&list, ", ", "%s AS %s",
                          form_spells_out(form, column) ? text_sql(arena, column) : name, name);
    }
    return style->form == FORM_HIVE
               ? arena_printf(arena, "granary_hive_line(%s, %s, %s)",
                              quote_string(arena, style->delimiter),
                              quote_string(arena, style->null_marker), text_get(&list))
               : text_get(&list);
}
