#include "target.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 5 };

const char *as_file(const void *bytes, size_t size) {
    static char path[32];
    static int file = -1;
    if (file < 0) snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
    HOLDS(ftruncate(file, (off_t)size) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    return path;
}

static void give_up(int number) {
    (void)number;
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Of CPU time, since a busy machine would make any input look slow. */
    static const struct itimerval patience = {.it_value.tv_sec = PATIENCE_SECONDS}, none;
    char *text = malloc(size + 1);
    HOLDS(text);
    if (size) memcpy(text, data, size);
    text[size] = '\0';
    signal(SIGPROF, give_up);
    setitimer(ITIMER_PROF, &patience, NULL);
    fuzz(text, size);
    setitimer(ITIMER_PROF, &none, NULL);
    free(text);
    return 0;
}
