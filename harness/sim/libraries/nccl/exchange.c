/* Runs operations, on a host function's thread. Every rank of a collective writes to every rank, so
 * all of them see it if two disagree. Only small parts with known values carry their data. */
#include "mailbox.h"
#include "nccl.h"

#include "interfaces/model_host.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

#define MOST_CARRIED_BYTES (32 * VL_MIB)

typedef struct message {
    char name[32];
    unsigned pattern;
    int type, reduction, root;
    uint64_t bytes;
    vl_value_state state;
    char cause[300];
    char data[]; /* if the sender gives the receiver any, and it is not uncomputed */
} message;

static const char *lasting(const char *cause) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *causes;
    int (*const order)(const void *, const void *) = (__typeof__(order))strcmp;
    char *copy = strdup(cause);
    pthread_mutex_lock(&lock);
    char **node = copy ? (char **)tsearch(copy, &causes, order) : NULL;
    const char *kept = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    if (!kept) vl_model_out_of_memory();
    if (kept != copy) free(copy);
    return kept;
}

static void doubt(message *about, vl_value_state state, const char *cause) {
    if (state <= about->state) return;
    about->state = state;
    snprintf(about->cause, sizeof about->cause, "%s", cause ? cause : "");
}

static void doubt_as(message *about, uint64_t address, uint64_t bytes) {
    const vl_value_run worst = vl_model_worst_run(address, bytes);
    doubt(about, worst.state, worst.cause);
}

static void read_source(const operation *op, uint64_t source, message *into) {
    scaling factor = op->scaling;
    vl_model_peek(source, op->bytes, into->data);
    if (factor.address) vl_model_peek(factor.address, element_bytes(op->type), &factor.value);
    if (factor.exists) reduce(ncclProd, op->type, into->data, &factor.value, op->bytes, 0);
    if (op->reduction == ncclAvg)
        prepare_average(op->type, into->data, op->bytes, op->communicator->rank_count);
}

static void post(const operation *op, message_name name) {
    message head = {.pattern = op->pattern,
                    .type = op->type,
                    .reduction = op->reduction,
                    .root = op->pattern ? op->root : 0,
                    .bytes = op->bytes};
    const uint64_t source = op->source + (op->pattern & SPLITS ? name.to * op->bytes : 0);
    const bool has_part = !op->pattern || gives(op, name.from, name.to);
    snprintf(head.name, sizeof head.name, "%s", op->name);
    if (has_part) doubt_as(&head, source, op->bytes);
    if (op->scaling.address) doubt_as(&head, op->scaling.address, element_bytes(op->type));
    if (op->bytes > MOST_CARRIED_BYTES)
        doubt(&head, VL_UNCOMPUTED, "an NCCL operation on more than 32 MiB for each rank");
    if (op->pattern & REDUCES && op->type >= ncclFloat8e4m3)
        doubt(&head, VL_UNCOMPUTED, "an NCCL reduction of 8-bit floats");

    const size_t carried = has_part && head.state != VL_UNCOMPUTED ? op->bytes : 0;
    message *whole = malloc(sizeof head + carried);
    if (!whole) vl_model_out_of_memory();
    memcpy(whole, &head, sizeof head);
    if (carried) read_source(op, source, whole);
    post_message(name, whole, sizeof head + carried);
    free(whole);
}

/* Each rank would wait for data that the other never sends. */
static void hang(const operation *op, const message *other, int peer) {
    fprintf(stderr,
            "vramlab: rank %d hangs, as it may on a GPU: its %s of %" PRIu64
            " bytes does not match rank %d's %s of %" PRIu64 " bytes%s\n",
            op->communicator->rank, op->name, op->bytes, peer, other->name, other->bytes,
            op->pattern && op->root != other->root ? ", which has another root" : "");
    for (unsigned looks = 0; !op->communicator->is_aborted;) back_off(&looks);
}

/* NULL once the communicator is aborted. */
static message *take(const operation *op, message_name name) {
    message *got = op->communicator->is_aborted ? NULL : read_message(name);
    if (!got) return NULL;
    if (got->pattern != op->pattern || got->bytes != op->bytes ||
        (op->pattern && got->root != op->root)) {
        hang(op, got, name.from);
        free(got);
        return NULL;
    }
    remove_message(name);
    if (op->pattern & REDUCES && (got->type != op->type || got->reduction != op->reduction))
        doubt(got, VL_UNCOMPUTED, "an NCCL reduction whose ranks gave other types or operators");
    return got;
}

static void write_target(uint64_t target, uint64_t bytes, const message *from) {
    if (!from)
        vl_model_discard(target, bytes, VL_UNCOMPUTED, "an NCCL operation that was aborted");
    else if (from->state == VL_UNCOMPUTED)
        vl_model_discard(target, bytes, VL_UNCOMPUTED, lasting(from->cause));
    else
        vl_model_poke(target, bytes, from->data, from->state,
                      from->state ? lasting(from->cause) : NULL);
}

static void receive_parts(const operation *op, message_name name) {
    for (name.from = 0; name.from < op->communicator->rank_count; name.from++) {
        const uint64_t target = op->target + (op->pattern & GATHERS ? name.from * op->bytes : 0);
        const uint64_t own = op->source + (op->pattern & SPLITS ? name.to * op->bytes : 0);
        message *got = take(op, name);
        if (gives(op, name.from, name.to) && (name.from != name.to || target != own))
            write_target(target, op->bytes, got);
        free(got);
    }
}

static void receive_terms(const operation *op, message_name name) {
    const int rank_count = op->communicator->rank_count;
    const bool is_wanted = gives(op, 0, name.to);
    name.from = 0;
    message *sum = take(op, name);
    for (name.from = 1; sum && name.from < rank_count; name.from++) {
        message *term = take(op, name);
        doubt(sum, term ? term->state : VL_UNCOMPUTED,
              term ? term->cause : "an NCCL operation that was aborted");
        if (term && is_wanted && sum->state != VL_UNCOMPUTED)
            reduce(op->reduction, op->type, sum->data, term->data, op->bytes, 1);
        free(term);
    }
    if (is_wanted && sum && sum->state != VL_UNCOMPUTED && op->reduction == ncclAvg)
        finish_average(op->type, sum->data, op->bytes, rank_count);
    if (is_wanted) write_target(op->target, op->bytes, sum);
    free(sum);
}

/* Posts all that it sends, and returns the name of what it then waits for. */
static message_name begin(const operation *op) {
    communicator *comm = op->communicator;
    const int own = comm->rank, peer = op->root;
    if (!op->pattern && !op->is_send)
        return (message_name){comm->id, POINT_TO_POINT, comm->received[peer]++, peer, own};
    if (!op->pattern) {
        const message_name name = {comm->id, POINT_TO_POINT, comm->sent[peer]++, own, peer};
        post(op, name);
        return name;
    }
    message_name name = {comm->id, COLLECTIVE, comm->collectives++, own, 0};
    for (; name.to < comm->rank_count; name.to++) post(op, name);
    name.to = own;
    return name;
}

static void receive(const operation *op, message_name name) {
    if (op->pattern) {
        (op->pattern & REDUCES ? receive_terms : receive_parts)(op, name);
    } else if (!op->is_send) {
        message *got = take(op, name);
        write_target(op->target, op->bytes, got);
        free(got);
    }
}

/* A group's operations go on side by side, so each ends when its own messages are there. */
static bool try_to_end(const operation *op, message_name name) {
    const bool is_aborted = op->communicator->is_aborted;
    if (op->is_send) return is_aborted || !message_is_there(name);
    for (int from = 0; op->pattern && !is_aborted && from < op->communicator->rank_count; from++) {
        name.from = from;
        if (!message_is_there(name)) return false;
    }
    if (!is_aborted && !message_is_there(name)) return false;
    receive(op, name);
    return true;
}

void run_operations(const operation *operations, size_t length) {
    struct {
        message_name awaited;
        bool has_ended;
    } *states = calloc(length, sizeof *states);
    if (!states) vl_model_out_of_memory();
    for (size_t i = 0; i < length; i++) states[i].awaited = begin(&operations[i]);
    unsigned looks = 0;
    for (size_t left = length; left;) {
        for (size_t i = 0; i < length; i++) {
            if (states[i].has_ended || !try_to_end(&operations[i], states[i].awaited)) continue;
            states[i].has_ended = true;
            left--;
        }
        if (left) back_off(&looks);
    }
    free(states);
}
