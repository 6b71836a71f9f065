#include "fork_point.h"

#include "crashes.h"
#include "session_socket.h"

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

typedef struct place {
    int file;
    off_t offset;
} place;

/* A copy shares the offsets of open files with its original. */
static size_t note_places(place **places) {
    size_t count = 0;
    DIR *files = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; files && (entry = readdir(files));) {
        const int file = *entry->d_name == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        const off_t offset = file < 0 || file == dirfd(files) ? -1 : lseek(file, 0, SEEK_CUR);
        place *grown = offset < 0 ? NULL : reallocarray(*places, count + 1, sizeof **places);
        if (grown) (*places = grown)[count++] = (place){file, offset};
    }
    if (files) closedir(files);
    return count;
}

static void say(int line, char letter, long number) {
    char message[32];
    int length = snprintf(message, sizeof message, "%c%ld%c", letter, number, 0);
    send(line, message, (size_t)length, MSG_NOSIGNAL);
}

void vl_stop_for_trials(void) {
    place *places = NULL;
    const size_t count = note_places(&places);
    struct itimerval timer = {0};
    setitimer(ITIMER_REAL, &(struct itimerval){0}, &timer); /* no time passes for the program */
    const int line = vl_question_open();
    say(line, 'F', line);
    for (char order = 'f'; order == 'f';) {
        if (TEMP_FAILURE_RETRY(read(line, &order, 1)) != 1) _exit(1); /* vramlab is gone */
        for (size_t i = 0; i < count; i++) lseek(places[i].file, places[i].offset, SEEK_SET);
        if (order != 'f') break;
        /* Not fork(): its handlers would turn CUDA off, and it changes the thread's id as libc
         * knows it, so that the recursive locks that the caller holds could not be released. */
        const long copy = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, 0L);
        if (!copy) {
            setsid();
            vl_crashes_note_fork();
            break;
        }
        say(line, 'P', copy);
    }
    close(line);
    free(places);
    setitimer(ITIMER_REAL, &timer, NULL);
}
