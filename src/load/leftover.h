/*
 * leftover.h - warnings that a `merge` or `append` could not follow a reloaded date all the way.
 * Each names the commands that build the table anew.
 */
#ifndef GRANARY_LOAD_LEFTOVER_H
#define GRANARY_LOAD_LEFTOVER_H

#include "load/load.h"

/* `rows` is a relation of them, with the key. Says nothing if it is empty. */
int leftover_tell(const struct load *load, const char *rows, struct error *err);
/* For when it cannot be known which they are. */
void leftover_tell_unknown(const struct load *load, const char *why);

/* For a table that reads all of upstream's days at once: the load's `withdrawal.forgotten`. */
void leftover_tell_of_forgotten(const struct load *load);
/* For the same: a relation of keys, perhaps empty, for which expired days may have had rows. */
int leftover_tell_of_expired(const struct load *load, const char *keys, struct error *err);

#endif
