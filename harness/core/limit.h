/* The limit: charges per device, shared by the process tree. Devices are this process's ordinals.
 * All of these are safe from any thread, with or without the process's lock once it has joined. */
#ifndef VL_LIMIT_H
#define VL_LIMIT_H

#include "event.h"
#include "origin.h"
#include "session.h"

/* Introduces a device; until then it has no limit and takes no charge. */
void vl_limit_add_device(int device, const uint8_t *uuid, uint64_t total);
uint64_t vl_limit_device_total(int device);
/* The whole tree's charge on a device. */
VL_API uint64_t vl_limit_charged(int device);

/* Sets `bytes` aside on event->device, or says in *event why not. Settle or cancel it later. */
bool vl_limit_reserve(vl_event *event, uint64_t bytes);
/* These two return the tree's charge afterwards. */
uint64_t vl_limit_settle(int device, uint64_t bytes);
uint64_t vl_limit_refund(int device, uint64_t bytes);
void vl_limit_cancel(int device, uint64_t bytes);

/* Replaces a part of this process's overhead on a simulated card. False if the card lacks room. */
bool vl_limit_change_overhead(int device, vl_overhead before, vl_overhead after);

/* Fills in the charge and the limit for a call that something else refused. */
void vl_limit_describe(vl_event *event);
/* The other processes that have a charge on a device; returns how many. */
size_t vl_limit_other_holders(int device, vl_holder *holders, size_t capacity);

/* Turns the driver's figures into those of a card that is as large as the limit. */
void vl_limit_apply(int device, uint64_t *free_bytes, uint64_t *total);
/* The same for NVML, which also sees devices that CUDA hides from this process. */
VL_API void vl_limit_apply_by_uuid(const uint8_t *uuid, uint64_t *free_bytes, uint64_t *total);

typedef struct vl_card_user {
    int pid;
    uint64_t bytes;
} vl_card_user;

/* Up to VL_MAX_SHARES processes, whose bytes add up to what vl_limit_apply_by_uuid() shows in use.
 * False for a real card with no limit, whose driver knows better. */
VL_API bool vl_limit_list_users(const uint8_t *uuid, vl_card_user *users, size_t *count);

#endif
