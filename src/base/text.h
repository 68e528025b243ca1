/*
 * text.h - building, comparing and listing strings. Results live in the arena passed in.
 */
#ifndef GRANARY_BASE_TEXT_H
#define GRANARY_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* A string under construction: struct text out = { .arena = arena }. */
struct text {
    struct arena *arena;
    char *data;
    size_t length, capacity;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_addf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* Adds one item of a list: the separator first, unless the text is still empty. */
void text_add_item(struct text *text, const char *separator, const char *format, ...)
    PRINTF_LIKE(3);
const char *text_get(const struct text *text) __attribute__((returns_nonnull));

/* These two take NULL, which equals only NULL. Names compare without regard to ASCII case. */
bool text_equal(const char *a, const char *b);
bool name_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` occurs in `text` with no letter, digit or underscore beside it, in any case. */
bool text_has_word(const char *text, const char *word);
/* Whether a name that needs no quotes may have it: a letter of any script, a digit or _. */
bool text_is_name_byte(char byte);
char *text_lower(struct arena *arena, const char *text);
const char *text_replace(struct arena *arena, const char *text, const char *before,
                         const char *after);
char *text_trim(struct arena *arena, const char *text);
/* A whole decimal integer and nothing else. */
bool text_to_int(const char *text, int64_t *value);
bool text_is_utf8(const char *bytes, size_t length);
/* The text itself if it is UTF-8, else a copy with ? for every byte beyond ASCII. */
const char *text_as_utf8(struct arena *arena, const char *text);
uint64_t text_hash(const char *text);

struct strings {
    ARRAY_OF(const char *);
};

/* The position of a name, in any case, or -1. */
int strings_find(const struct strings *strings, const char *name);
/* Whether they have exactly this one. */
bool strings_have(const struct strings *strings, const char *text);
void strings_add_once(struct arena *arena, struct strings *strings, const char *name);
void strings_sort(struct strings *strings);
/* Whether strings that strings_sort has put in order have exactly this one. */
bool strings_search(const struct strings *sorted, const char *text);
const char *strings_join(struct arena *arena, const struct strings *strings, const char *separator);
/* Splits at a character, trims the parts and leaves out empty ones. */
struct strings strings_split(struct arena *arena, const char *text, char separator);
/* Any strings as one, and back: each is written as its length, a colon, itself and a comma. */
const char *strings_pack(struct arena *arena, const struct strings *strings);
struct strings strings_unpack(struct arena *arena, const char *packed);

/* Hints at the choice nearest to a misspelt word, or lists the choices. Returns -1. */
int error_suggest(struct error *err, const char *word, const struct strings *choices);

#endif
