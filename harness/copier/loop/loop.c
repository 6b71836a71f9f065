/* vramlab's side of a run of trials that all go as one model did; trials/copies/loop.py sets it up.
 * Between two such trials there is no Python. The first that differs in any way, or is slow, is
 * handed back as it stands. */
#include "base/util.h"
#include "core/fork_point.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 20, LONGEST_PIECE = 1 << 16 };

/* Bytes of a file. To put back, they are written. To check, a read of `room` bytes must give them,
 * but for the bits that are clear in `mask`. */
typedef struct piece {
    int64_t file, offset, length, room;
    const unsigned char *bytes, *mask;
} piece;

typedef struct trial {
    uint64_t nth, nanoseconds;
    uint64_t output_ends[2]; /* in `outputs`; it began where the trial before it ended */
} trial;

typedef struct loop {
    __typeof__(&vl_session_restore) restore;
    vl_session *session;
    const vl_session *before, *model; /* as a copy finds it, and as the model left it */
    const piece *put_back, *checked;
    uint64_t put_back_count, checked_count;
    int64_t line, listener, pipes[2], model_status;
    char *outputs[2];
    uint64_t output_room;
    /* Of the trial that is handed back. Its pid is 0 if there is none. */
    int64_t pid, has_ended, status;
} loop;

static bool put_back(const loop *self, uint64_t nth) {
    self->restore(self->session, self->before);
    self->session->rules[0].rule.nth = nth;
    for (const piece *one = self->put_back; one < self->put_back + self->put_back_count; one++) {
        if (pwrite((int)one->file, one->bytes, (size_t)one->length, one->offset) != one->length)
            return false;
    }
    return true;
}

static bool holds(const piece *wanted) {
    static unsigned char found[LONGEST_PIECE];
    unsigned char difference = 0;
    if (wanted->room > LONGEST_PIECE ||
        pread((int)wanted->file, found, (size_t)wanted->room, wanted->offset) != wanted->length)
        return false;
    for (int64_t i = 0; i < wanted->length; i++)
        difference |= (found[i] ^ wanted->bytes[i]) & (wanted->mask ? wanted->mask[i] : 0xff);
    return !difference;
}

static bool is_like_the_model(const loop *self) {
    const vl_session *now = self->session, *model = self->model;
    bool is_alike = self->status == self->model_status && now->crashes == model->crashes &&
                    now->first_errno == model->first_errno && now->processes == model->processes &&
                    now->rules[0].fired == model->rules[0].fired &&
                    now->rules[0].absorbed == model->rules[0].absorbed;
    for (size_t i = 0; is_alike && i < self->checked_count; i++)
        is_alike = holds(&self->checked[i]);
    return is_alike;
}

/* Returns whether the copy has ended and all that it wrote has been read. */
static bool await_copy(loop *self, trial *current, int handle) {
    struct pollfd files[] = {{(int)self->pipes[0], POLLIN, 0},
                             {(int)self->pipes[1], POLLIN, 0},
                             {(int)self->listener, POLLIN, 0},
                             {handle, POLLIN, 0}};
    while (poll(files, VL_COUNT(files), PATIENCE_MS) > 0 && !files[2].revents) {
        for (size_t i = 0; i < 2; i++) {
            uint64_t *end = &current->output_ends[i];
            if (!files[i].revents) continue;
            const ssize_t got =
                read(files[i].fd, self->outputs[i] + *end, self->output_room - *end);
            if (got <= 0) return false;
            *end += (uint64_t)got;
        }
        if (!files[3].revents || files[0].revents || files[1].revents) continue;
        /* It may have written its last just after the pipes were polled. */
        if (poll(files, 2, 0) != 0) continue;
        int status = 0;
        if (waitpid((pid_t)self->pid, &status, 0) < 0) return false;
        self->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        self->has_ended = true;
        return true;
    }
    return false;
}

/* Returns how many trials went as the model did. */
VL_API uint64_t vl_run_repeats(loop *self, trial *trials, uint64_t count) {
    enum { PIDFD_OPEN = 434 };
    for (trial *current = trials; current < trials + count; current++) {
        const uint64_t start = vl_now_ns();
        pid_t pid = 0;
        if (current > trials)
            memcpy(current->output_ends, current[-1].output_ends, sizeof current->output_ends);
        self->pid = self->has_ended = 0;
        if (!put_back(self, current->nth) || send((int)self->line, "f", 1, MSG_NOSIGNAL) != 1)
            return (uint64_t)(current - trials);
        struct pollfd line = {(int)self->line, POLLIN, 0};
        TEMP_FAILURE_RETRY(poll(&line, 1, -1));
        if (recv(line.fd, &pid, sizeof pid, 0) != sizeof pid || pid <= 0)
            return (uint64_t)(current - trials);
        self->pid = pid;
        const int handle = (int)syscall(PIDFD_OPEN, pid, 0);
        const bool has_ended = handle >= 0 && await_copy(self, current, handle);
        if (handle >= 0) close(handle);
        current->nanoseconds = vl_now_ns() - start;
        if (!has_ended || !is_like_the_model(self)) return (uint64_t)(current - trials);
    }
    self->pid = 0;
    return count;
}
