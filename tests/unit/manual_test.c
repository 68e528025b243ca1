/*
 * The man pages against the tables that drive the program, in both directions: nothing is left out,
 * and nothing is described that is not there. Run from the repository's root.
 */
#include <ctype.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/fs.h"
#include "cli/command.h"
#include "project/pipeline.h"
#include "run/health.h"
#include "sql/hive.h"
#include "ui/actions.h"

static struct arena *arena;

static const char *
page(const char *name)
{
    struct text content = { .arena = arena };
    struct error err;

    if (fs_read(path_join(arena, "man", name), 1 << 20, &content, &err) < 0)
        fail_msg("%s", err.message);
    return text_get(&content);
}

/* From a heading up to the next one of its rank or a higher one. */
static const char *
section(const char *text, const char *heading)
{
    const char *start = strstr(text, arena_printf(arena, "\n%s\n", heading));
    const char *end = start;

    assert_non_null(start);
    do
        end = strstr(end + 1, "\n.S");
    while (end && !text_starts_with(end, "\n.Sh ") &&
           strncmp(end + 1, heading, strlen(".Ss ")) != 0);
    return end ? arena_strndup(arena, start, (size_t)(end - start)) : start;
}

static bool
is_macro(const char *word)
{
    return strlen(word) == 2 && isupper((unsigned char)word[0]) && islower((unsigned char)word[1]);
}

/* The words that a macro marks up: those after it on its line, up to the next macro. */
static struct strings
marked(const char *text, const char *macro)
{
    struct strings lines = strings_split(arena, text, '\n');
    struct strings found = { 0 };

    FOR_EACH (line, &lines) {
        struct strings words = strings_split(arena, **line == '.' ? *line + 1 : "", ' ');
        const char *current = NULL;

        FOR_EACH (word, &words)
            if (is_macro(*word))
                current = *word;
            else if (text_equal(current, macro) && ((*word)[1] || !ispunct((unsigned char)**word)))
                ARRAY_PUSH(arena, &found, *word);
    }
    return found;
}

static int
count_absent(const struct strings *wanted, const struct strings *present, const char *complaint)
{
    int absent = 0;

    FOR_EACH (word, wanted)
        if (!strings_have(present, *word)) {
            print_error("%s \"%s\"\n", complaint, *word);
            absent++;
        }
    return absent;
}

static void
assert_same(const struct strings *in_program, const struct strings *on_page)
{
    assert_true(in_program->count > 0);
    assert_int_equal(count_absent(in_program, on_page, "the page lacks") +
                         count_absent(on_page, in_program, "the program lacks"),
                     0);
}

static void
add_words(struct strings *list, const char *words)
{
    struct strings split = strings_split(arena, words, ' ');

    FOR_EACH (word, &split)
        ARRAY_PUSH(arena, list, *word);
}

/* As Fl takes them: without the first dash. */
static void
add_options(struct strings *names, const struct option *const *options)
{
    for (; options && *options; options++) {
        ARRAY_PUSH(arena, names, (*options)->name + 1);
        if ((*options)->alias)
            ARRAY_PUSH(arena, names, (*options)->alias + 1);
    }
}

static void
add_keys(struct strings *words, const struct key *keys)
{
    for (const struct key *key = keys; key && key->name; key++) {
        ARRAY_PUSH(arena, words, key->name);
        add_keys(words, key->keys);
        for (const char *const *choice = key->choices; choice && *choice; choice++)
            ARRAY_PUSH(arena, words, *choice);
    }
}

/* The headings of a command's entries, each an .It line or all between its Xo and Xc. */
static const char *
usage_of(const struct command *command)
{
    struct text usage = { .arena = arena };

    for (const char *item = section(page("granary.1"), ".Sh COMMANDS");
         (item = strstr(item + 1, "\n.It "));) {
        const char *end = strstr(item + 1, text_starts_with(item, "\n.It Xo") ? "\n.Xc" : "\n");
        const char *heading = arena_strndup(arena, item, (size_t)(end - item));
        struct strings names = marked(heading, "Ic");

        if (strings_have(&names, command->name))
            text_add(&usage, heading);
    }
    return text_get(&usage);
}

static void
commands_match(void **state)
{
    struct strings named = marked(page("granary.1"), "Ic");
    struct strings with_entries = { 0 };
    struct strings names = { 0 };

    (void)state;
    for (const struct command *const *command = commands; *command; command++) {
        ARRAY_PUSH(arena, &names, (*command)->name);
        if (*usage_of(*command))
            ARRAY_PUSH(arena, &with_entries, (*command)->name);
    }
    assert_same(&names, &named);
    assert_same(&names, &with_entries);
}

static void
global_options_match(void **state)
{
    struct strings described =
        marked(section(page("granary.1"), ".Ss Options of every command"), "Fl");
    struct strings names = { 0 };

    (void)state;
    add_options(&names, global_options);
    assert_same(&names, &described);
}

static void
each_commands_options_match(void **state)
{
    const char *common = section(page("granary.1"), ".Ss Options of many commands");
    int absent = 0;

    (void)state;
    for (const struct command *const *each = commands; *each; each++) {
        const struct command *command = *each;
        struct strings shown = marked(usage_of(command), "Fl");
        struct strings described =
            marked(arena_printf(arena, "%s%s", usage_of(command), common), "Fl");
        struct strings taken = { 0 };

        add_options(&taken, command->options);
        absent += count_absent(&taken, &described,
                               arena_printf(arena, "the page's %s lacks", command->name));
        if (!command->takes_rest) /* those are another program's */
            absent += count_absent(&shown, &taken,
                                   arena_printf(arena, "the program's %s lacks", command->name));
    }
    assert_int_equal(absent, 0);
}

static void
no_page_names_an_unknown_option(void **state)
{
    struct strings named = marked(arena_printf(arena, "%s%s%s", page("granary.1"),
                                               page("granary.yaml.5"), page("granary-pipeline.5")),
                                  "Fl");
    struct strings known = { 0 };

    (void)state;
    add_options(&known, global_options);
    for (const struct command *const *command = commands; *command; command++)
        add_options(&known, (*command)->options);
    add_words(&known, "-create -exec -show -delete -list"); /* Sqoop's own */
    assert_same(&known, &named);
}

static void
console_keys_match(void **state)
{
    struct strings lines = strings_split(arena, section(page("granary.1"), ".Sh CONSOLE"), '\n');
    struct strings described = { 0 };
    struct strings bound = { 0 };

    (void)state;
    FOR_EACH (line, &lines)
        if (text_starts_with(*line, ".It "))
            ARRAY_PUSH(arena, &described, *line);
    for (enum action action = ACTION_NONE + 1; action < ACTION_END; action++) {
        struct strings keys = strings_split(arena, action_key_labels(arena, action), ' ');

        ARRAY_PUSH(arena, &bound,
                   arena_printf(arena, ".It Li \"\\&%s (:%s)\"", strings_join(arena, &keys, ", "),
                                actions[action].name));
    }
    assert_same(&bound, &described);
}

/* With no default, so that the compiler points here when a kind is added. */
static bool
is_exit_status(enum error_kind kind)
{
    switch (kind) {
    case ERROR_NONE:
    case ERROR_FAILED:
    case ERROR_USAGE:
    case ERROR_CHECK:
    case ERROR_BUSY:
        return true;
    }
    return false;
}

static void
exit_statuses_match(void **state)
{
    struct strings described = marked(section(page("granary.1"), ".Sh EXIT STATUS"), "It");
    struct strings statuses = { 0 };

    (void)state;
    for (int status = 0; status <= UCHAR_MAX; status++)
        if (is_exit_status((enum error_kind)status))
            ARRAY_PUSH(arena, &statuses, arena_printf(arena, "%d", status));
    assert_same(&statuses, &described);
}

static void
every_state_of_a_table_is_described(void **state)
{
    struct strings described = marked(page("granary.1"), "Cm");
    struct strings names = { 0 };

    (void)state;
    for (int condition = 0; condition <= CONDITION_UNDEFINED; condition++)
        ARRAY_PUSH(arena, &names, condition_names[condition]);
    assert_int_equal(count_absent(&names, &described, "the page lacks"), 0);
}

/* `others` are words that the page marks up and that no table of its keys holds. */
static void
assert_keys_match(const char *name, const struct key *keys, const char *others)
{
    struct strings described = marked(page(name), "Cm");
    struct strings words = { 0 };

    add_keys(&words, keys);
    add_words(&words, others);
    assert_same(&words, &described);
}

static void
settings_match(void **state)
{
    (void)state;
    assert_keys_match("granary.yaml.5", project_keys, "from");
}

static void
pipeline_keys_match(void **state)
{
    (void)state;
    assert_keys_match("granary-pipeline.5", pipeline_keys,
                      "vars except any redact null first last hash sha256");
}

static void
hive_functions_match(void **state)
{
    const char *text = section(page("granary-pipeline.5"), ".Ss Coming from Hive");
    const char *list_end = strstr(text, " .\n");
    struct strings names = hive_function_names(arena);
    struct strings described;

    (void)state;
    assert_non_null(list_end);
    described = marked(arena_strndup(arena, text, (size_t)(list_end - text)), "Li");
    assert_same(&names, &described);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_match),
        cmocka_unit_test(global_options_match),
        cmocka_unit_test(each_commands_options_match),
        cmocka_unit_test(no_page_names_an_unknown_option),
        cmocka_unit_test(console_keys_match),
        cmocka_unit_test(exit_statuses_match),
        cmocka_unit_test(every_state_of_a_table_is_described),
        cmocka_unit_test(settings_match),
        cmocka_unit_test(pipeline_keys_match),
        cmocka_unit_test(hive_functions_match),
    };
    int failed;

    arena = arena_new();
    failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(arena);
    return failed;
}
