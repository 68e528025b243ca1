/*
 * files.h - `files:`, the input of daily deliveries and logs.
 */
#ifndef GRANARY_INPUT_FILES_FILES_H
#define GRANARY_INPUT_FILES_FILES_H

#include "input/files/receipts.h"
#include "input/input.h"

extern const struct input_ops files_input;

/* The files that an opened input reads. */
const struct delivery *files_delivery(const struct input *input);
/* How they differ from those that a span's days were loaded from. */
struct turnover files_turnover(struct job *job, const struct input *input, const struct span *span);
/* A copy of the input that reads only the delivery's file number `at`. */
struct input *files_narrow(struct job *job, const struct input *input, size_t at);
/* Where that file's content lies, unpacked and decoded. */
int files_plain_path(struct job *job, const struct input *input, size_t at, const char **path,
                     struct error *err);

#endif
