#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"

enum {
    TAIL_BYTES = 600,
    GRACE_MS = 3000
};

/* Its streams are files, not pipes, so that nothing it leaves running can keep us waiting. */
struct child {
    int streams[3];
    pid_t pid;
    struct text errors;
    size_t lines_told;
};

/* The environment is the process's, and so is the list of its secrets. */
static pthread_mutex_t withheld_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct arena *withheld_arena;
static struct strings withheld;

void
process_withhold(const char *variable)
{
    pthread_mutex_lock(&withheld_mutex);
    if (!withheld_arena)
        withheld_arena = arena_new();
    if (variable && !strings_have(&withheld, variable))
        ARRAY_PUSH(withheld_arena, &withheld, arena_strdup(withheld_arena, variable));
    pthread_mutex_unlock(&withheld_mutex);
}

static bool
is_inherited(struct arena *arena, const struct process *process, const char *setting)
{
    const char *name = arena_strndup(arena, setting, strcspn(setting, "="));
    bool is_secret;

    FOR_EACH (variable, &process->variables)
        if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return false;
    pthread_mutex_lock(&withheld_mutex);
    is_secret = strings_have(&withheld, name);
    pthread_mutex_unlock(&withheld_mutex);
    return !is_secret || process->needs_secrets ||
           text_has_word(strings_join(arena, &process->words, " "), name);
}

static char **
terminated(struct arena *arena, const struct strings *strings)
{
    char **all = arena_alloc(arena, (strings->count + 1) * sizeof *all);

    for (size_t at = 0; at < strings->count; at++)
        all[at] = arena_strdup(arena, strings->items[at]);
    return all;
}

static char **
environment_of(struct arena *arena, const struct process *process)
{
    struct strings settings = { 0 };

    FOR_EACH (variable, &process->variables)
        ARRAY_PUSH(arena, &settings, *variable);
    for (char **setting = environ; *setting; setting++)
        if (is_inherited(arena, process, *setting))
            ARRAY_PUSH(arena, &settings, *setting);
    return terminated(arena, &settings);
}

static int
spawn(struct arena *arena, const struct process *process, struct child *child, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, child->streams[stream], stream);
    if (process->folder)
        posix_spawn_file_actions_addchdir_np(&actions, process->folder);
    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    errno = posix_spawnp(&child->pid, process->words.items[0], &actions, &attributes,
                         terminated(arena, &process->words), environment_of(arena, process));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return errno ? error_errno(err, "cannot run %s", process->words.items[0]) : 0;
}

static void
read_more(int fd, struct text *text)
{
    char block[16384];
    ssize_t length;

    while ((length = pread(fd, block, sizeof block, (off_t)text->length)) > 0)
        text_add_bytes(text, block, (size_t)length);
}

static void
tell_lines(const struct process *process, struct child *child)
{
    const char *end;

    read_more(child->streams[2], &child->errors);
    while (process->on_line && (end = strchr(text_get(&child->errors) + child->lines_told, '\n'))) {
        const char *start = text_get(&child->errors) + child->lines_told;

        process->on_line(process->context,
                         arena_strndup(child->errors.arena, start, (size_t)(end - start)));
        child->lines_told += (size_t)(end - start) + 1;
    }
}

/* Returns why it had to be stopped, or NULL. */
static const char *
await(struct process *process, struct child *child)
{
    int64_t started_ms = clock_monotonic_ms();
    int64_t stopped_ms = 0;
    const char *why = NULL;
    int status = 0;
    pid_t ended;

    while ((ended = waitpid(child->pid, &status, WNOHANG)) == 0) {
        int64_t elapsed_ms = clock_monotonic_ms() - started_ms;

        if (!why && ((process->cancelled && atomic_load(process->cancelled)) ||
                     (process->timeout_ms && elapsed_ms > process->timeout_ms))) {
            why = process->timeout_ms && elapsed_ms > process->timeout_ms ? "took too long"
                                                                          : "was cancelled";
            stopped_ms = elapsed_ms;
            kill(-child->pid, SIGTERM);
        }
        if (why && elapsed_ms > stopped_ms + GRACE_MS)
            kill(-child->pid, SIGKILL);
        tell_lines(process, child);
        clock_sleep_ms(MIN_OF(elapsed_ms / 10 + 1, 50));
    }
    process->status = ended > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    tell_lines(process, child);
    return why;
}

static int
run_child(struct arena *arena, struct process *process, struct child *child, struct error *err)
{
    const char *program = path_name(process->words.items[0]);
    const char *input = process->input ? process->input : "";
    struct text output = { .arena = arena };
    const char *why;

    if (child->streams[0] < 0 || child->streams[1] < 0 || child->streams[2] < 0 ||
        fs_write_all(child->streams[0], input, strlen(input)) < 0 ||
        lseek(child->streams[0], 0, SEEK_SET) < 0)
        return error_errno(err, "cannot make the streams for %s", program);
    if (spawn(arena, process, child, err) < 0)
        return -1;
    why = await(process, child);
    if (!process->output_path)
        read_more(child->streams[1], &output);
    process->output = text_get(&output);
    process->errors = text_trim(arena, text_get(&child->errors));
    if (why)
        return error_fail(err, "%s %s, and was stopped", program, why);
    if (process->status == 0)
        return 0;
    return error_fail(
        err, "%s %s%s%s", program,
        process->status < 0 ? "was killed"
                            : arena_printf(arena, "failed with status %d", process->status),
        *process->errors ? ": " : "",
        process->errors +
            (strlen(process->errors) > TAIL_BYTES ? strlen(process->errors) - TAIL_BYTES : 0));
}

int
process_run(struct arena *arena, struct process *process, struct error *err)
{
    struct child child = { .errors.arena = arena };
    int rc;

    process->status = -1;
    process->output = process->errors = "";
    child.streams[0] = memfd_create("input", MFD_CLOEXEC);
    child.streams[1] = process->output_path ? open(process->output_path,
                                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                                            : memfd_create("output", MFD_CLOEXEC);
    child.streams[2] = memfd_create("errors", MFD_CLOEXEC);
    rc = run_child(arena, process, &child, err);
    for (int stream = 0; stream < 3; stream++)
        if (child.streams[stream] >= 0)
            close(child.streams[stream]);
    return rc;
}
