/*
 * fields.h - the fields of a whole delivery, whose files need not all have the same.
 */
#ifndef GRANARY_INPUT_FILES_FIELDS_H
#define GRANARY_INPUT_FILES_FIELDS_H

#include "input/files/sheet.h"
#include "input/input.h"

/* Those of any sheet, by name. There are none if all are blank and the table declares none.
 * If these `are_some` of the delivery's sheets, the table's columns stand in for the others'. */
int fields_gather(struct job *job, const struct sheets *sheets, bool are_some,
                  struct columns *fields, struct error *err);
/* For that case: the input's raw columns are those that the table has. */
int fields_of_blank(struct job *job, struct input *input, struct error *err);
/* Whether the input's raw columns include all that the table has taken from it. */
bool fields_fill_table(const struct job *job, const struct input *input);

#endif
