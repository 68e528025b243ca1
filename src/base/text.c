#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

void
text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        char *larger;

        text->capacity = 2 * (text->length + length) + 64;
        larger = arena_alloc(text->arena, text->capacity);
        text->data = text->data ? memcpy(larger, text->data, text->length) : larger;
    }
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void
text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static void
add_formatted(struct text *text, const char *format, va_list args)
{
    char *formatted;

    if (vasprintf(&formatted, format, args) < 0)
        abort();
    text_add(text, formatted);
    free(formatted);
}

void
text_addf(struct text *text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_formatted(text, format, args);
    va_end(args);
}

void
text_add_item(struct text *text, const char *separator, const char *format, ...)
{
    va_list args;

    if (text->length)
        text_add(text, separator);
    va_start(args, format);
    add_formatted(text, format, args);
    va_end(args);
}

const char *
text_get(const struct text *text)
{
    return text->data ? text->data : "";
}

bool
text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static char
lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

bool
name_equal(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return lower(*a) == lower(*b);
}

bool
text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool
text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);

    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool
is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool
text_is_name_byte(char byte)
{
    return is_word_byte(byte) || byte & 0x80;
}

bool
text_has_word(const char *text, const char *word)
{
    if (!*word)
        return false;
    for (const char *at = strcasestr(text, word); at; at = strcasestr(at + 1, word))
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
            return true;
    return false;
}

char *
text_lower(struct arena *arena, const char *text)
{
    char *copy = arena_strndup(arena, text, strlen(text));

    for (char *at = copy; *at; at++)
        *at = lower(*at);
    return copy;
}

const char *
text_replace(struct arena *arena, const char *text, const char *before, const char *after)
{
    struct text out = { .arena = arena };

    while (*text) {
        bool is_found = *before && text_starts_with(text, before);

        text_add_bytes(&out, is_found ? after : text, is_found ? strlen(after) : 1);
        text += is_found ? strlen(before) : 1;
    }
    return text_get(&out);
}

char *
text_trim(struct arena *arena, const char *text)
{
    static const char blanks[] = " \t\r\n";
    size_t length;

    text += strspn(text, blanks);
    length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

bool
text_to_int(const char *text, int64_t *value)
{
    char *end;

    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

bool
text_is_utf8(const char *bytes, size_t length)
{
    static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
    const unsigned char *at = (const unsigned char *)bytes;
    const unsigned char *end = at + length;

    while (at < end) {
        uint32_t code = *at++;
        int more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;

        if (code < 0x80)
            continue;
        if (code < 0xc0 || code > 0xf4 || end - at < more)
            return false;
        code &= 0x3fU >> more;
        for (int i = 0; i < more; i++, at++) {
            if ((*at & 0xc0) != 0x80)
                return false;
            code = code << 6 | (*at & 0x3fU);
        }
        if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return false;
    }
    return true;
}

const char *
text_as_utf8(struct arena *arena, const char *text)
{
    char *plain;

    if (!text || text_is_utf8(text, strlen(text)))
        return text;
    plain = arena_strdup(arena, text);
    for (char *at = plain; *at; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    return plain;
}

uint64_t
text_hash(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

int
strings_find(const struct strings *strings, const char *name)
{
    for (size_t i = 0; i < strings->count; i++)
        if (name_equal(strings->items[i], name))
            return (int)i;
    return -1;
}

bool
strings_have(const struct strings *strings, const char *text)
{
    FOR_EACH (each, strings)
        if (text_equal(*each, text))
            return true;
    return false;
}

void
strings_add_once(struct arena *arena, struct strings *strings, const char *name)
{
    if (strings_find(strings, name) < 0)
        ARRAY_PUSH(arena, strings, name);
}

static int
compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void
strings_sort(struct strings *strings)
{
    if (strings->count)
        qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
}

bool
strings_search(const struct strings *sorted, const char *text)
{
    return sorted->count &&
           bsearch(&text, sorted->items, sorted->count, sizeof text, compare_strings);
}

const char *
strings_join(struct arena *arena, const struct strings *strings, const char *separator)
{
    struct text out = { .arena = arena };

    for (size_t i = 0; i < strings->count; i++)
        text_addf(&out, "%s%s", i ? separator : "", strings->items[i]);
    return text_get(&out);
}

struct strings
strings_split(struct arena *arena, const char *text, char separator)
{
    struct strings parts = { 0 };

    while (*text) {
        const char *end = strchrnul(text, separator);
        const char *part = text_trim(arena, arena_strndup(arena, text, (size_t)(end - text)));

        if (*part)
            ARRAY_PUSH(arena, &parts, part);
        text = *end ? end + 1 : end;
    }
    return parts;
}

const char *
strings_pack(struct arena *arena, const struct strings *strings)
{
    struct text out = { .arena = arena };

    FOR_EACH (string, strings)
        text_addf(&out, "%zu:%s,", *string ? strlen(*string) : 0, *string ? *string : "");
    return text_get(&out);
}

struct strings
strings_unpack(struct arena *arena, const char *packed)
{
    struct strings strings = { 0 };

    while (packed && *packed) {
        char *colon;
        size_t length = strtoul(packed, &colon, 10);

        if (*colon != ':' || strnlen(colon + 1, length + 1) <= length)
            break;
        ARRAY_PUSH(arena, &strings, arena_strndup(arena, colon + 1, length));
        packed = colon + length + 2;
    }
    return strings;
}

enum {
    LONGEST_WORD = 96
};

static size_t
edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_WORD + 1];
    size_t width = strnlen(b, LONGEST_WORD);

    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_WORD; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= width; j++) {
            size_t changed = diagonal + (lower(a[i]) != lower(b[j - 1]));
            size_t moved = MIN_OF(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = MIN_OF(changed, moved);
        }
    }
    return row[width];
}

int
error_suggest(struct error *err, const char *word, const struct strings *choices)
{
    const char *nearest = NULL;
    size_t least = MAX_OF(strlen(word) / 3, 2) + 1;
    struct arena *arena;

    FOR_EACH (choice, choices) {
        size_t distance = edit_distance(word, *choice);

        if (distance < least) {
            least = distance;
            nearest = *choice;
        }
    }
    if (nearest)
        return error_hint(err, "did you mean \"%s\"?", nearest);
    if (!choices->count)
        return -1;
    arena = arena_new();
    error_hint(err, "the choices are: %s", strings_join(arena, choices, ", "));
    arena_free(arena);
    return -1;
}
