/* Keeps a child under interception when its parent starts it with another environment, as `env -i`
 * and subprocess.run(env={}) do. The loader's variables are put back at each exec. */
#include "shim.h"

#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VARIABLE_COUNT = 4, LONGEST_VALUE = 16384 };

typedef struct variable {
    const char *name;
    const char *sign; /* in each entry that a session adds, and so in those of a nested one */
    char ours[LONGEST_VALUE];
} variable;

static const char *const signs[VARIABLE_COUNT][2] = {
    {"LD_PRELOAD", "/vramlab-scratch-"},
    {"LD_AUDIT", "/vramlab-scratch-"},
    {"ASAN_OPTIONS", "verify_asan_link_order="},
    {"GLIBC_TUNABLES", "glibc.rtld.optional_static_tls="},
};
static variable variables[VARIABLE_COUNT];

#define NEXT_FUNCTIONS(X)                                                                          \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)
#define DECLARE(function) __typeof__(&function) function; // NOLINT(bugprone-macro-parentheses)
static struct {
    NEXT_FUNCTIONS(DECLARE)
} next;

static void remember(variable *kept, const char *value) {
    for (size_t used = 0, length; value && *value; value += length + (value[length] != '\0')) {
        length = strcspn(value, ": ");
        if (memmem(value, length, kept->sign, strlen(kept->sign)) &&
            used + length + 2 < LONGEST_VALUE)
            used +=
                (size_t)sprintf(kept->ours + used, "%s%.*s", used ? ":" : "", (int)length, value);
    }
}

/* Another library's constructor may start a child before this one has run. */
__attribute__((constructor)) static void start(void) {
    if (next.popen) return;
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        variables[i].name = signs[i][0];
        variables[i].sign = signs[i][1];
        remember(&variables[i], getenv(signs[i][0]));
    }
#define FIND(function) next.function = (__typeof__(&function))dlsym(RTLD_NEXT, #function);
    NEXT_FUNCTIONS(FIND)
}

static bool is_entry_of(const variable *wanted, const char *entry) {
    const size_t length = strlen(wanted->name);
    return !strncmp(entry, wanted->name, length) && entry[length] == '=';
}

static const char *value_in(char *const *environment, const variable *wanted) {
    for (; environment && *environment; environment++) {
        if (is_entry_of(wanted, *environment)) return *environment + strlen(wanted->name) + 1;
    }
    return "";
}

/* The size of the entry that `environment` needs; 0 if its own will do. */
static size_t entry_bytes(char *const *environment, const variable *wanted) {
    const char *theirs = value_in(environment, wanted);
    if (!wanted->ours[0] || strstr(theirs, wanted->sign)) return 0;
    return strlen(wanted->name) + strlen(theirs) + strlen(wanted->ours) + sizeof "=:";
}

static size_t count_entries(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count]) count++;
    return count;
}

static size_t table_bytes(char *const *environment) {
    return (count_entries(environment) + VARIABLE_COUNT + 1) * sizeof(char *);
}

/* The room that restore() needs; 0 if nothing is missing. */
static size_t room_to_restore(char *const *environment) {
    size_t bytes = 0;
    start();
    for (size_t i = 0; i < VARIABLE_COUNT; i++) bytes += entry_bytes(environment, &variables[i]);
    return bytes ? bytes + table_bytes(environment) : 0;
}

/* The program's own entries stay first, so that its preloaded libraries sit above ours. */
static char *const *restore(char *const *environment, void *room) {
    char **entries = room, *text = (char *)room + table_bytes(environment);
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count; i++) entries[i] = environment[i];
    for (const variable *one = variables; one < variables + VARIABLE_COUNT; one++) {
        if (!entry_bytes(environment, one)) continue;
        const char *theirs = value_in(environment, one);
        size_t place = 0;
        while (place < count && !is_entry_of(one, entries[place])) place++;
        if (place == count) count++;
        entries[place] = text;
        text = stpcpy(stpcpy(stpcpy(text, one->name), "="), theirs);
        text = stpcpy(stpcpy(text, *theirs ? ":" : ""), one->ours) + 1;
    }
    entries[count] = NULL;
    return entries;
}

/* On the stack, since a child of vfork() shares its parent's heap. */
#define RESTORE(environment)                                                                       \
    const size_t room = room_to_restore(environment);                                              \
    if (room) (environment) = restore(environment, alloca(room))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names.
int execve(const char *path, char *const *words, char *const *environment) {
    RESTORE(environment);
    return next.execve(path, words, environment);
}

int execvpe(const char *file, char *const *words, char *const *environment) {
    RESTORE(environment);
    return next.execvpe(file, words, environment);
}

int fexecve(int file, char *const *words, char *const *environment) {
    RESTORE(environment);
    return next.fexecve(file, words, environment);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
    RESTORE(environment);
    return next.posix_spawn(pid, path, actions, attributes, words, environment);
}

int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *words,
                 char *const *environment) {
    RESTORE(environment);
    return next.posix_spawnp(pid, file, actions, attributes, words, environment);
}

/* glibc's own versions of the rest would call its execve() directly. */
int execv(const char *path, char *const *words) { return execve(path, words, environ); }
int execvp(const char *file, char *const *words) { return execvpe(file, words, environ); }

static int exec_listed(__typeof__(&execve) exec, const char *file, const char *first, va_list rest,
                       bool lists_environment) {
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *)) count++;
    va_end(counting);
    const char **words = (const char **)alloca((count + 1) * sizeof *words);
    words[0] = first;
    for (size_t i = 1; i <= count; i++) words[i] = va_arg(rest, const char *);
    return exec(file, (char *const *)words, lists_environment ? va_arg(rest, char **) : environ);
}

#define LISTED(function, exec, lists_environment)                                                  \
    int function(const char *file, const char *first, ...) {                                       \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = exec_listed(exec, file, first, rest, lists_environment);                \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
LISTED(execl, execve, false)
LISTED(execlp, execvpe, false)
LISTED(execle, execve, true)

/* system() and popen() take no environment, so the process's own is mended. */
static void restore_own_environment(void) {
    char *const *environment = environ;
    RESTORE(environment);
    for (size_t i = 0; room && i < VARIABLE_COUNT; i++) {
        if (entry_bytes(environ, &variables[i]))
            setenv(variables[i].name, value_in(environment, &variables[i]), true);
    }
}

int system(const char *command) {
    restore_own_environment();
    return next.system(command);
}

FILE *popen(const char *command, const char *mode) {
    restore_own_environment();
    return next.popen(command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
