#include "mailbox.h"

#include "base/util.h"
#include "interfaces/model_host.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct path {
    char text[PATH_MAX + 96];
} path;

static path path_of(message_name name, const char *suffix) {
    path made;
    snprintf(made.text, sizeof made.text, "%s/nccl-%" PRIx64 "-%d-%" PRIu64 "-%d-%d%s",
             vl_shim_session()->directory, name.communicator, (int)name.kind, name.number,
             name.from, name.to, suffix);
    return made;
}

void post_message(message_name name, const void *data, size_t bytes) {
    const path draft = path_of(name, ".draft"), whole = path_of(name, "");
    FILE *file = fopen(draft.text, "we");
    if (!file) vl_model_out_of_memory();
    const bool written = fwrite(data, bytes, 1, file) == 1;
    if (fclose(file) || !written || rename(draft.text, whole.text)) vl_model_out_of_memory();
}

bool message_is_there(message_name name) {
    const path whole = path_of(name, "");
    return access(whole.text, F_OK) == 0;
}

void *read_message(message_name name) {
    const path whole = path_of(name, "");
    struct stat about;
    FILE *file = fopen(whole.text, "re");
    if (!file) return NULL;
    void *data = fstat(fileno(file), &about) ? NULL : malloc((size_t)about.st_size);
    if (!data || fread(data, (size_t)about.st_size, 1, file) != 1) vl_model_out_of_memory();
    fclose(file);
    return data;
}

void remove_message(message_name name) {
    const path whole = path_of(name, "");
    unlink(whole.text);
}

void back_off(unsigned *looks) {
    *looks = (unsigned)vl_min(*looks + 1, 100);
    nanosleep(&(struct timespec){.tv_nsec = 50000L * *looks}, NULL);
}
