/* Messages between ranks, as files in the session's directory. So threads and processes are alike,
 * and nothing outlasts the run. */
#ifndef VL_NCCL_MAILBOX_H
#define VL_NCCL_MAILBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum message_kind { INTRODUCTION, COLLECTIVE, POINT_TO_POINT } message_kind;

typedef struct message_name {
    uint64_t communicator;
    message_kind kind;
    uint64_t number;
    int from, to;
} message_name;

/* A message appears whole, or not at all. */
void post_message(message_name name, const void *data, size_t bytes);
bool message_is_there(message_name name);
/* NULL if it is not there. The caller frees it. */
void *read_message(message_name name);
void remove_message(message_name name);

/* Sleeps between two looks, for longer each time. Start with zero. */
void back_off(unsigned *looks);

#endif
