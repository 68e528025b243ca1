/*
 * second_row.h - notice a header of two rows, such as group names above the columns' own.
 *
 * H1  A row is passed over only if the table's own names show that the next is the header.
 * H2  A header that names each column once is never refused for how the row below it looks.
 */
#ifndef GRANARY_INPUT_FILES_SECOND_ROW_H
#define GRANARY_INPUT_FILES_SECOND_ROW_H

#include "job/job.h"

enum second_row {
    SECOND_ROW_IS_DATA,
    SECOND_ROW_HAS_NO_FIGURE, /* data, unless it turns out to be a bad row */
    SECOND_ROW_MAY_BE_HEADER, /* words above figures, as units are, but as a row may be too */
    SECOND_ROW_ENDS_HEADER,   /* but only the user can say what the columns are to be called */
    SECOND_ROW_IS_HEADER,
};

/* `lines` start with what seems to be the header. */
enum second_row second_row_judge(struct job *job, const struct strings *lines,
                                 const char *delimiter);

#endif
