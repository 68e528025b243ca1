/*
 * sheet.h - one delivered file, ready to read: where its rows start and what their fields are.
 *
 * Every field of a text file is text. Only `types` makes it anything else, so no sample of the
 * rows can cost a leading zero, or give a column another type tomorrow.
 */
#ifndef GRANARY_INPUT_FILES_SHEET_H
#define GRANARY_INPUT_FILES_SHEET_H

#include <stdio.h>

#include "input/files/delivery.h"

/* How a sheet's last line starts. */
enum last_label {
    LABEL_NONE,
    LABEL_STARTS_AS_TOTAL, /* as Total sales does, but also Total Energies */
    LABEL_TOTAL,
};

struct sheet {
    const struct delivered_file *file;
    const char *path;      /* of its plain form; NULL, like all below, until it is opened */
    bool is_blank;         /* it has no row, and no header either */
    struct columns fields; /* in the file's order; one that the header leaves unnamed is "" */
    const char *header;    /* as written, or NULL */
    const char *delimiter;
    char line_end; /* the byte that ends its lines */

    bool is_padded;           /* a space follows each delimiter */
    int64_t lead_lines;       /* before its first row */
    bool may_have_second_row; /* of its header: its first row has no figure */
    enum last_label last_label;
    bool is_irregular; /* DuckDB would not read it rightly as it lies */
};

struct sheets {
    ARRAY_OF(struct sheet);
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Unpacks and looks over those that are not open yet. */
int sheets_open(struct job *job, struct sheets *sheets, struct error *err);

/* A sheet, line by line. */
struct lines {
    const struct sheet *sheet;
    FILE *stream;
    char *buffer;
    size_t capacity;
    /* The line at hand, without its ending or a byte order mark: */
    const char *text;
    size_t length;
    int64_t number;
    bool has_crlf;
};

int lines_open(const struct sheet *sheet, struct lines *lines, struct error *err);
bool lines_next(struct lines *lines);
/* Returns `rc`, or fails if reading did. */
int lines_close(struct lines *lines, int rc, struct error *err);
bool line_is_blank(const char *text);

#endif
