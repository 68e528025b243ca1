/*
 * leftover.h - warnings of rows that a `merge` or `append` keeps although a reloaded date no longer
 * gives them. Each names the commands that build the table anew.
 */
#ifndef GRANARY_LOAD_LEFTOVER_H
#define GRANARY_LOAD_LEFTOVER_H

#include "load/load.h"

/* `rows` is a relation of them, with the key. Says nothing if it is empty. */
int leftover_tell(const struct load *load, const char *rows, struct error *err);
/* For when it cannot be known which they are. */
void leftover_tell_unknown(const struct load *load, const char *why);

#endif
