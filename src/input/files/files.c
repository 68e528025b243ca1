/*
 * A load reads its files once, at DuckDB's full speed. Only if that fails are they screened, to
 * name the bad line or to set it aside. Both ways define one view, so the load just starts over.
 */
#include "input/files/files.h"

#include <inttypes.h>

#include "base/display.h"
#include "input/files/fields.h"
#include "input/files/news.h"
#include "input/files/reader.h"
#include "input/files/screen.h"
#include "job/write.h"
#include "project/traits.h"
#include "store/relation.h"

enum {
    BUNDLED_SELECTS = 32
};

struct file_source {
    struct delivery delivery;
    struct sheets sheets;
    struct columns fields;
    struct selection selection;
    bool was_counted; /* a repair reads it twice */
};

struct file_reading {
    struct reading reading;
    struct screening screening;
    struct sheets sheets; /* those with rows */
    const char *view;
    bool is_counted; /* its rows are the load's, and so are its rejects */
    bool is_screened;
};

/* A table starts at the first date that is run, which should not pass for all that there is. */
static int
tell_of_earlier_files(struct job *job, const struct input *input, struct error *err)
{
    struct delivery earlier;

    if (!job->run || job->state.head.definition || !input->is_for_one_date ||
        job->spec->load == LOAD_SNAPSHOT || !table_is_dated(job->spec))
        return 0;
    if (delivery_list(job, input->date - 1, &earlier, err) < 0)
        return -1;
    if (earlier.count)
        job_log(job, LOG_WARNING,
                "it starts at %s, and leaves out earlier files such as %s; `granary backfill %s` "
                "loads them",
                day_format(job->arena, input->date), earlier.items[0].name, job->spec->name);
    return 0;
}

static int
plan_columns(struct job *job, struct input *input, const struct sheets *sheets, struct error *err)
{
    struct file_source *source = input->own;

    source->fields = input->raw = (struct columns){ 0 };
    if (fields_gather(job, sheets, sheets->count < source->sheets.count, &source->fields, err) < 0)
        return -1;
    if (!source->fields.count)
        return fields_of_blank(job, input, err);
    return selection_plan(job, input, relation_empty_sql(job->arena, &source->fields),
                          &source->fields, source->fields.count, &source->selection, err);
}

/*
 * A table that goes by file reads only the new ones, so the others stay packed: unless the new
 * ones alone do not give its columns. `suffices` says whether they do.
 */
static int
open_new_sheets(struct job *job, struct input *input, struct receipts *receipts, bool *suffices,
                struct error *err)
{
    struct file_source *source = input->own;
    const struct receipt *model = NULL;
    struct sheets fresh = { 0 };
    struct table_state state;
    struct receipts latest;
    struct error lacking;

    *suffices = false;
    if (!job->run || job->force || job->full || job->spec->file.format == FILES_PARQUET ||
        !receipts_are_per_file(job->spec, &source->delivery))
        return 0;
    if (job_read_table(job, job->spec->name, STATE_SPANS, &state, err) < 0)
        return -1;
    latest = receipts_latest(job->arena, &state);
    receipts_pair(job->arena, &latest, receipts, SAME_NAME_AND_STAMP);
    FOR_EACH (receipt, receipts) /* behind `columns`, only a file can say what the fields are */
        if (job->spec->columns.count && !job->spec->file.fields.count && receipt->partner)
            model = receipt;
    FOR_EACH (receipt, receipts)
        if (!receipt->partner || receipt == model)
            ARRAY_PUSH(job->arena, &fresh, source->sheets.items[receipt - receipts->items]);
    if (fresh.count == source->sheets.count)
        return 0;
    if (sheets_open(job, &fresh, err) < 0)
        return -1;
    FOR_EACH (sheet, &fresh)
        source->sheets.items[sheet->file - source->delivery.items] = *sheet;
    *suffices = plan_columns(job, input, &fresh, &lacking) == 0 && source->fields.count &&
                fields_fill_table(job, input);
    return 0;
}

static int
open_files(struct job *job, struct input *input, struct error *err)
{
    struct file_source *source = input->own = arena_alloc(job->arena, sizeof *source);
    struct receipts receipts;
    bool is_planned;

    if (delivery_find(job, input->date, &source->delivery, err) < 0)
        return -1;
    receipts = receipts_of(job->arena, &job->spec->file, &source->delivery);
    input->label = source->delivery.pattern;
    input->origin = receipts_origin(job->arena, &receipts);
    input->is_for_one_date = source->delivery.days.first == source->delivery.days.last;
    input->bytes = 0;
    FOR_EACH (file, &source->delivery) {
        input->bytes += file->bytes;
        ARRAY_PUSH(job->arena, &source->sheets, (struct sheet){ .file = file });
    }
    if (receipts_guard_date(job, input->date, &source->delivery, &receipts, err) < 0 ||
        open_new_sheets(job, input, &receipts, &is_planned, err) < 0)
        return -1;
    if (!is_planned && (sheets_open(job, &source->sheets, err) < 0 ||
                        plan_columns(job, input, &source->sheets, err) < 0))
        return -1;
    return tell_of_earlier_files(job, input, err);
}

static const char *
union_sql(const struct file_reading *own, const struct strings *selects)
{
    struct arena *arena = own->screening.job->arena;
    struct text list = { .arena = arena };
    struct text all = { .arena = arena };

    FOR_EACH (field, own->screening.fields)
        text_add_item(&list, ", ", "%s::%s AS %s", quote_name(arena, field->name), field->type,
                      quote_name(arena, field->name));
    FOR_EACH (select, selects)
        text_addf(&all, " UNION ALL BY NAME (%s)", *select);
    return arena_printf(arena,
                        "SELECT %s, " NOTATION_COLUMN
                        " FROM (SELECT *, []::INTEGER[] AS " NOTATION_COLUMN " FROM %s%s)",
                        text_get(&list), relation_empty_sql(arena, own->screening.fields),
                        text_get(&all));
}

static int
define_view(struct file_reading *own, const struct strings *selects, struct error *err)
{
    struct job *job = own->screening.job;

    return duck_exec(job->conn,
                     arena_printf(job->arena, "CREATE OR REPLACE TEMP VIEW %s AS %s", own->view,
                                  union_sql(own, selects)),
                     err);
}

/* Makes one of the last few, as DuckDB limits how many SELECTs a statement can join. */
static int
bundle(struct file_reading *own, struct strings *selects, struct error *err)
{
    struct job *job = own->screening.job;
    struct staged staged;

    selects->count -= BUNDLED_SELECTS;
    if (write_staged_select(job,
                            union_sql(own, &(struct strings){ selects->items + selects->count,
                                                              BUNDLED_SELECTS, 0 }),
                            &staged, err) < 0)
        return -1;
    ARRAY_PUSH(job->arena, selects, arena_printf(job->arena, "FROM %s", staged.relation));
    return 0;
}

static int
count_rejects(struct file_reading *own, struct error *err)
{
    struct job *job = own->screening.job;
    const struct rejects *rejects = &own->screening.rejects;

    if (!own->is_counted || !rejects->count)
        return 0;
    job->tally.rejected += (int64_t)rejects->count;
    atomic_fetch_add(&job->received, (int64_t)rejects->count);
    job_log(job, LOG_WARNING, "%s set aside, the first at %s:%" PRId64 ": %s",
            display_counted(job->arena, (int64_t)rejects->count, "bad row"),
            rejects->items[0].place, rejects->items[0].line, rejects->items[0].cause);
    return rejects_add(job->engine->store, job->run, job->spec->name, own->screening.input->date,
                       rejects, err);
}

static int
screen_all(struct file_reading *own, struct error *err)
{
    struct job *job = own->screening.job;
    struct strings selects = { 0 };
    int64_t rows = 0;

    own->is_screened = true;
    FOR_EACH (sheet, &own->sheets) {
        const char *good;
        int64_t more = 0;

        if (job_check(job, err) < 0 || screen_sheet(&own->screening, sheet, &good, err) < 0 ||
            (own->screening.limit &&
             job_number(job, &more, err, "SELECT count(*) FROM (%s)", good) < 0))
            return -1;
        ARRAY_PUSH(job->arena, &selects, good);
        if ((sheet - own->sheets.items + 1) % BUNDLED_SELECTS == 0 &&
            bundle(own, &selects, err) < 0)
            return -1;
        rows += more;
        if (own->screening.limit && rows >= own->screening.limit)
            break;
    }
    return count_rejects(own, err) < 0 ? -1 : define_view(own, &selects, err);
}

static int
read_again(struct reading *reading, struct piece *piece, struct error *err)
{
    struct file_reading *own = (struct file_reading *)reading;

    (void)piece;
    return own->is_screened ? -1 : screen_all(own, err);
}

/* The sheets as they lie. A value that needs the others of its sheet to settle it fails too. */
static int
define_strict_view(struct file_reading *own, struct error *err)
{
    struct job *job = own->screening.job;
    struct strings selects = reader_strict(job->arena, &job->spec->file, &own->sheets);
    const char *notations = respell_presume(job, &own->screening.respelling, &own->sheets);

    FOR_EACH (select, &selects)
        *select = arena_printf(job->arena, "SELECT *, %s AS " NOTATION_COLUMN " FROM (%s)",
                               notations, *select);
    return define_view(own, &selects, err);
}

/*
 * The rows of a date's files that the slice leaves out are received too, and the load counts them
 * as filtered. One that lies in no file of its own day would never be loaded, and is refused.
 */
static int
count_other_days(struct file_reading *own, const struct slice *slice, struct error *err)
{
    struct job *job = own->screening.job;
    struct arena *arena = job->arena;
    const struct input *input = own->screening.input;
    struct slice served = { .kind = SLICE_DAYS, .days = files_delivery(input)->days };
    bool may_stray = slice->kind == SLICE_DAYS && served.days.first != DAY_FIRST;
    const char *taken = slice_condition(arena, job->spec, &input->columns, input->date, slice);
    struct grid counts;

    /* Every value is counted so that a bad one is met now, whichever day it belongs to. */
    while (job_select(job, &counts, err,
                      "SELECT count(*) FILTER (%s IS NOT TRUE), count(*) FILTER (%s IS NOT TRUE), "
                      "count(COLUMNS(*)) FROM %s",
                      taken ? taken : "true",
                      may_stray
                          ? slice_condition(arena, job->spec, &input->columns, input->date, &served)
                          : "true",
                      input_shape_sql(arena, input, own->reading.relation)) < 0)
        if (read_again(&own->reading, NULL, err) < 0)
            return -1;
    atomic_fetch_add(&job->received, grid_int(&counts, 0, 0));
    if (!grid_int(&counts, 0, 1))
        return 0;
    error_fail(err, "%s has %s whose %s is not in %s, the days that read it", input->label,
               display_counted(arena, grid_int(&counts, 0, 1), "row"), job->spec->day_column,
               day_range_format(arena, served.days));
    return error_hint(err, "write * for the date in `files`, and every row goes to its own day; or "
                           "leave those out with `where`");
}

static int
read_files(struct job *job, struct input *input, const struct slice *slice,
           struct reading **reading, bool *exact, struct error *err)
{
    struct arena *arena = job->arena;
    struct file_source *source = input->own;
    struct file_reading *own = arena_alloc(arena, sizeof *own);
    struct strings places = { 0 };
    /* Other readers use the relation by themselves, and would not start over. */
    bool is_direct =
        job->run && !slice->only.count && !slice->keys && !slice->limit && !source->was_counted;

    if (sheets_open(job, &source->sheets, err) < 0)
        return -1;
    *own = (struct file_reading){
        .reading = { .columns = input->raw,
                     .relation = relation_empty_sql(arena, &input->raw),
                     .is_input = true,
                     .again = read_again,
                     .description =
                         arena_printf(arena, "%s of %s",
                                      display_counted(arena, (int64_t)source->sheets.count, "file"),
                                      input->label) },
        .screening = { .job = job,
                       .input = input,
                       .fields = &source->fields,
                       .selection = &source->selection,
                       .respelling = respell_plan(arena, input, &source->fields),
                       .limit = slice->limit },
        .view = arena_printf(arena, "granary_files_%" PRIx64, text_hash(job_file_stem(job))),
        .is_counted = is_direct
    };
    source->was_counted |= is_direct;
    *reading = &own->reading;
    *exact = slice->kind == SLICE_ALL && !slice->shard;
    FOR_EACH (sheet, &source->sheets) {
        ARRAY_PUSH(arena, &places, sheet->file->name);
        is_direct &= !sheet->is_irregular;
        if (!sheet->is_blank)
            ARRAY_PUSH(arena, &own->sheets, *sheet);
    }
    if (own->is_counted &&
        rejects_forget(job->engine->store, job->run, job->spec->name, &places, err) < 0)
        return -1;
    own->is_screened = !source->fields.count;
    if (own->is_screened)
        return 0;
    own->reading.relation =
        respell_selection_sql(arena, &own->screening.respelling, &source->selection, own->view);
    own->reading.is_cheap = !is_direct;
    if (!(is_direct && define_strict_view(own, err) == 0) && screen_all(own, err) < 0)
        return -1;
    return own->is_counted && !*exact && table_is_dated(job->spec)
               ? count_other_days(own, slice, err)
               : 0;
}

/* The files are read whole in any case, and a late one may hold rows far behind the watermark. */
static int
locate(struct job *job, struct input *input, const struct cursor_floors *floors,
       struct cursor_positions *positions, struct error *err)
{
    if (derived_locate(job, input, floors, positions, err) < 0)
        return -1;
    FOR_EACH (position, positions)
        if (position->has_rows)
            position->reread = position->lowest;
    return 0;
}

const struct delivery *
files_delivery(const struct input *input)
{
    return &((const struct file_source *)input->own)->delivery;
}

struct turnover
files_turnover(struct job *job, const struct input *input, const struct span *span)
{
    return receipts_compare(job->arena, span->origin, files_delivery(input));
}

int
files_plain_path(struct job *job, const struct input *input, size_t at, const char **path,
                 struct error *err)
{
    struct sheet *sheet = &((struct file_source *)input->own)->sheets.items[at];

    if (sheets_open(job, &(struct sheets){ .items = sheet, .count = 1 }, err) < 0)
        return -1;
    *path = sheet->path;
    return 0;
}

struct input *
files_narrow(struct job *job, const struct input *input, size_t at)
{
    struct input *copy = arena_copy(job->arena, input, sizeof *copy);
    struct file_source *source = copy->own = arena_copy(job->arena, input->own, sizeof *source);

    source->sheets = (struct sheets){ .items = &source->sheets.items[at], .count = 1 };
    return copy;
}

const struct input_ops files_input = {
    .open = open_files,
    .read = read_files,
    .changed_dates = news_changed_dates,
    .locate = locate,
};
