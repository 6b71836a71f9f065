/* Notes the paths that the program changes before it is copied. A cold start would change them
 * again for each trial, so vramlab puts them back, or sees that no copy has touched them. Of a
 * copy it notes only the paths that it makes. */
#include "copier.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All that a path holds comes from this run if it was MADE or EMPTIED. */
enum { UNTOUCHED = 0, MADE = 'M', EMPTIED = 'N', CHANGED = 'C' };

void add_note(char kind, const char *text) {
    char buffer[PATH_MAX + 16];
    const int earlier_errno = errno;
    snprintf(buffer, sizeof buffer, "%s/notes", session_directory);
    const int notes = (int)syscall(SYS_open, buffer, O_WRONLY | O_APPEND | O_CLOEXEC);
    const int length = snprintf(buffer, sizeof buffer, "%c%.*s", kind, PATH_MAX, text);
    if (notes >= 0) {
        syscall(SYS_write, notes, buffer, length + 1);
        close(notes);
    }
    errno = earlier_errno;
}

static void note_path(char kind, int folder, const char *path) {
    char whole[PATH_MAX];
    ssize_t length = 0;
    if (!kind || !*session_directory || !path || (is_copy && kind != MADE)) return;
    const int earlier_errno = errno;
    if (*path != '/') {
        char link[32] = "/proc/self/cwd";
        if (folder != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
        length = readlink(link, whole, sizeof whole - 2);
        if (length >= 0) whole[length++] = '/';
    }
    if (length >= 0) snprintf(whole + length, sizeof whole - (size_t)length, "%s", path);
    if (length >= 0 && strncmp(whole, session_directory, strlen(session_directory)) != 0)
        add_note(kind, whole);
    errno = earlier_errno;
}

/* What opening it so will make of a path. A log that is only added to is left as it is. */
static char effect_of(int folder, const char *path, int flags) {
    const bool writes = (flags & O_ACCMODE) != O_RDONLY;
    if ((flags & O_TMPFILE) == O_TMPFILE || !(writes || flags & O_CREAT)) return UNTOUCHED;
    const int earlier_errno = errno;
    const bool is_new = syscall(SYS_faccessat, folder, path, F_OK) != 0;
    errno = earlier_errno;
    if (is_new || flags & O_TRUNC) return is_new ? MADE : EMPTIED;
    return !writes || flags & O_APPEND ? UNTOUCHED : CHANGED;
}

static int flags_of(const char *mode) {
    return *mode == 'w'        ? O_WRONLY | O_CREAT | O_TRUNC
           : *mode == 'a'      ? O_WRONLY | O_CREAT | O_APPEND
           : strchr(mode, '+') ? O_RDWR
                               : O_RDONLY;
}

#define UNPACK(...) __VA_ARGS__
/* Notes `path` as `kind` if the call succeeds. */
#define CHANGES(type, name, parameters, arguments, kind, folder, path, succeeded)                  \
    WATCHED(type, name, parameters) {                                                              \
        const char effect = (kind);                                                                \
        type const result = NEXT(name) arguments;                                                  \
        if (succeeded) note_path(effect, folder, path);                                            \
        return result;                                                                             \
    }
#define OPENS(name, parameters, arguments, folder)                                                 \
    WATCHED(int, name, (UNPACK parameters, int flags, ...)) {                                      \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                  \
        const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                    \
        va_end(rest);                                                                              \
        const char effect = effect_of(folder, path, flags);                                        \
        const int file = NEXT(name)(UNPACK arguments, flags, mode);                                \
        if (file >= 0) note_path(effect, folder, path);                                            \
        return file;                                                                               \
    }
#define MAKES(name, parameters, arguments, folder)                                                 \
    CHANGES(int, name, parameters, arguments, MADE, folder, path, result >= 0)
/* A path that was not there to remove is one that a cold start would have cleared all the same. */
#define ALTERS(name, parameters, arguments, folder)                                                \
    CHANGES(int, name, parameters, arguments, CHANGED, folder, path, true)
#define MOVES(name, parameters, arguments, old_folder, folder)                                     \
    CHANGES(int, name, parameters, arguments, CHANGED, folder, path,                               \
            !result && (note_path(CHANGED, old_folder, old), true))
#define IN_BOTH_WIDTHS(SUFFIX)                                                                     \
    OPENS(open##SUFFIX, (const char *path), (path), AT_FDCWD)                                      \
    OPENS(openat##SUFFIX, (int folder, const char *path), (folder, path), folder)                  \
    CHANGES(int, __open##SUFFIX##_2, (const char *path, int flags), (path, flags),                 \
            effect_of(AT_FDCWD, path, flags), AT_FDCWD, path, result >= 0)                         \
    CHANGES(FILE *, fopen##SUFFIX, (const char *path, const char *mode), (path, mode),             \
            effect_of(AT_FDCWD, path, flags_of(mode)), AT_FDCWD, path, result)                     \
    CHANGES(FILE *, freopen##SUFFIX, (const char *path, const char *mode, FILE *file),             \
            (path, mode, file), effect_of(AT_FDCWD, path, flags_of(mode)), AT_FDCWD, path, result) \
    CHANGES(int, creat##SUFFIX, (const char *path, mode_t mode), (path, mode),                     \
            effect_of(AT_FDCWD, path, flags_of("w")), AT_FDCWD, path, result >= 0)                 \
    MAKES(mkstemp##SUFFIX, (char *path), (path), AT_FDCWD)                                         \
    MAKES(mkstemps##SUFFIX, (char *path, int suffix), (path, suffix), AT_FDCWD)                    \
    MAKES(mkostemp##SUFFIX, (char *path, int flags), (path, flags), AT_FDCWD)                      \
    MAKES(mkostemps##SUFFIX, (char *path, int suffix, int flags), (path, suffix, flags), AT_FDCWD) \
    ALTERS(truncate##SUFFIX, (const char *path, off_t length), (path, length), AT_FDCWD)

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
IN_BOTH_WIDTHS()
IN_BOTH_WIDTHS(64)
CHANGES(char *, mkdtemp, (char *path), (path), MADE, AT_FDCWD, path, result)
MAKES(mkdir, (const char *path, mode_t mode), (path, mode), AT_FDCWD)
MAKES(mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode), folder)
MAKES(mkfifo, (const char *path, mode_t mode), (path, mode), AT_FDCWD)
MAKES(symlink, (const char *target, const char *path), (target, path), AT_FDCWD)
MAKES(symlinkat, (const char *target, int folder, const char *path), (target, folder, path), folder)
ALTERS(link, (const char *old, const char *path), (old, path), AT_FDCWD)
ALTERS(unlink, (const char *path), (path), AT_FDCWD)
ALTERS(unlinkat, (int folder, const char *path, int flags), (folder, path, flags), folder)
ALTERS(remove, (const char *path), (path), AT_FDCWD)
ALTERS(rmdir, (const char *path), (path), AT_FDCWD)
MOVES(rename, (const char *old, const char *path), (old, path), AT_FDCWD, AT_FDCWD)
MOVES(renameat, (int old_folder, const char *old, int folder, const char *path),
      (old_folder, old, folder, path), old_folder, folder)
MOVES(renameat2, (int old_folder, const char *old, int folder, const char *path, unsigned flags),
      (old_folder, old, folder, path, flags), old_folder, folder)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
