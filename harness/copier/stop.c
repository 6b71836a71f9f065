/* The program's end of trials/copies/original.py. */
#include "copier.h"

#include "core/fork_point.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FILES = 1024 };

char session_directory[PATH_MAX];
bool is_copy;

static int line;
static const char *obstacle;
static void (*enter_copy)(void);
static bool has_sanitizer;

/* A copy shares the offsets of open files with its original. */
static struct {
    int file;
    off_t offset;
} places[MOST_FILES];
static size_t place_count;

void for_each_number(const char *folder, void (*visit)(int number)) {
    _Alignas(struct dirent64) char rows[2048];
    const int listing = (int)syscall(SYS_open, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0) {
        obstacle = "it cannot read /proc";
        return;
    }
    for (long bytes = 0; (bytes = syscall(SYS_getdents64, listing, rows, sizeof rows)) > 0;) {
        for (const char *row = rows; row < rows + bytes;
             row += ((const struct dirent64 *)row)->d_reclen) {
            const char *digit = ((const struct dirent64 *)row)->d_name;
            int number = 0;
            if (*digit == '.') continue;
            while (*digit) number = 10 * number + (*digit++ - '0');
            visit(number);
        }
    }
    close(listing);
}

static void note_place(int file) {
    const off_t offset = lseek(file, 0, SEEK_CUR);
    if (offset < 0) return;
    if (place_count == MOST_FILES) {
        obstacle = "it has too many files open";
        return;
    }
    places[place_count].file = file;
    places[place_count++].offset = offset;
}

static void note_places(void) {
    size_t kept = 0;
    place_count = 0;
    for_each_number("/proc/self/fd", note_place);
    for (size_t i = 0; i < place_count; i++) { /* one was the listing's own */
        if (fcntl(places[i].file, F_GETFD) >= 0) places[kept++] = places[i];
    }
    place_count = kept;
}

static void announce_stop(void) {
    char message[256];
    siginfo_t child;
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
        obstacle = "it has a child process";
    if (has_sanitizer) obstacle = "it runs under a sanitizer, which knows its threads by their ids";
    const int length = snprintf(message, sizeof message, "F%d %s", line, obstacle ? obstacle : "");
    send(line, message, (size_t)length + 1, MSG_NOSIGNAL);
}

/* Not fork(): its handlers would turn CUDA off, and it changes the thread's id as libc knows it, so
 * that the recursive locks that the program holds could not be released. */
static pid_t make_copy(void) {
    return (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, 0L);
}

static bool serve(void) {
    struct itimerval timers[3];
    for (int i = 0; i < 3; i++) setitimer(i, &(struct itimerval){0}, &timers[i]);
    note_places();
    announce_stop();
    pid_t copy = -1;
    for (char order = 'f'; order == 'f' && copy;) {
        if (TEMP_FAILURE_RETRY(read(line, &order, 1)) != 1)
            syscall(SYS_exit_group, 1); /* no vramlab */
        for (size_t i = 0; i < place_count; i++) lseek(places[i].file, places[i].offset, SEEK_SET);
        if (order == 'f' && (copy = make_copy())) send(line, &copy, sizeof copy, MSG_NOSIGNAL);
    }
    if (!copy) {
        is_copy = true;
        setsid();
        excuse_sources(true);
        enter_copy();
        excuse_sources(false);
    }
    close(line);
    for (int i = 0; i < 3; i++) {
        if (timerisset(&timers[i].it_value)) setitimer(i, &timers[i], NULL);
    }
    return !copy;
}

static void freeze(void) {
    obstacle = NULL;
    const char *why = freeze_threads();
    if (why) obstacle = why;
}

static void stop(int connection, void (*in_copy)(void)) {
    line = connection;
    enter_copy = in_copy;
    hold_threads(serve);
}

__attribute__((constructor)) static void start(void) {
    static const vl_copier copier = {freeze, stop};
    Dl_info self;
    if (!dladdr(&copier, &self)) return;
    snprintf(session_directory, sizeof session_directory, "%.*s",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    has_sanitizer =
        dlsym(RTLD_DEFAULT, "__lsan_do_leak_check") || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror(); /* not the program's error to find */
    start_counting_sources();
    vl_set_copier(&copier);
}
