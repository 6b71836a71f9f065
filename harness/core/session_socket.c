#include "session_socket.h"

#include "base/util.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct answer {
    vl_interned entry;
    bool fits;
} answer;

static vl_intern_set answers;

int vl_question_open(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    /* The directory's own path may be longer than a socket's can be. */
    int directory = open(vl_the_session->directory, O_PATH | O_CLOEXEC);
    if (directory < 0) return -1;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", directory);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int failure = line < 0 ? errno : 0;
    if (!failure && TEMP_FAILURE_RETRY(connect(line, (void *)&address, sizeof address))) {
        failure = errno;
        close(line);
    }
    close(directory);
    errno = failure;
    return failure ? -1 : line;
}

static char *write_question(char letter, const char *detail, const vl_origin *origin,
                            size_t *length) {
    char *question = NULL;
    FILE *file = open_memstream(&question, length);
    if (!file) return NULL;
    fprintf(file, "%c%s%c", letter, detail, 0);
    vl_process_lock();
    for (size_t i = 0; i < origin->frame_count; i++) {
        const vl_frame *frame = &origin->tally->frames[i];
        fprintf(file, "%s%c%s%c%" PRIu64 "%c", vl_origin_text(frame->file), 0,
                vl_origin_text(frame->function), 0, frame->position, 0);
    }
    vl_process_unlock();
    fclose(file);
    return question;
}

/* Returns the length of the reply; 0 if there was none. */
static size_t ask(char letter, const char *detail, const vl_origin *origin, char *reply,
                  size_t capacity) {
    size_t length = 0, sent = 0;
    ssize_t moved = 0;
    char *question = write_question(letter, detail, origin, &length);
    int line = question ? vl_question_open() : -1;
    while (line >= 0 && sent < length && moved >= 0) {
        moved = TEMP_FAILURE_RETRY(send(line, question + sent, length - sent, MSG_NOSIGNAL));
        sent += (size_t)moved;
    }
    free(question);
    if (line < 0) return 0;
    shutdown(line, SHUT_WR);
    moved = TEMP_FAILURE_RETRY(recv(line, reply, capacity, MSG_WAITALL));
    close(line);
    return moved > 0 ? (size_t)moved : 0;
}

int vl_origin_fits(const vl_origin *origin, const char *glob) {
    const answer *known = vl_intern_find(&answers, vl_hash_text(origin->entry.key, glob));
    return known ? known->fits : -1;
}

void vl_ask_whether_fits(const vl_origin *origin, const char *glob) {
    char reply = '0';
    if (!ask('?', glob, origin, &reply, 1)) vl_session_fail(vl_the_session, ENOTCONN);
    answer *known = malloc(sizeof *known);
    if (!known) {
        vl_session_fail(vl_the_session, ENOMEM);
        return;
    }
    known->fits = reply == '1';
    vl_process_lock();
    vl_intern_add(&answers, &known->entry, vl_hash_text(origin->entry.key, glob));
    vl_process_unlock();
}

void vl_ask_for_site(const vl_origin *origin, char *site, size_t capacity) {
    const size_t length = origin ? ask('S', "", origin, site, capacity - 1) : 0;
    site[length] = '\0';
    if (!length) snprintf(site, capacity, "an unknown site");
}
