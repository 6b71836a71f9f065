/* The ledger: what this process holds, and what that is charged. Safe from any thread, and no lock
 * is held between calls, so the driver is never called under one.
 *
 * To acquire: prepare, call the driver, then commit or cancel.
 * To give back: detach, call the driver, then retire or reattach. Detaching comes first because
 * another thread may be given the same address the moment the driver has it back. */
#ifndef VL_LEDGER_H
#define VL_LEDGER_H

#include "event.h"
#include "resource.h"

#include <stddef.h>

/* Asked to give up idle memory on a device before the limit refuses a request. */
void vl_ledger_set_reclaimer(void (*reclaim)(int device));

/* Takes kind, bytes and device from *resource. False if the limit refuses; *event says why. */
bool vl_ledger_prepare(vl_event *event, vl_resource *resource);
void vl_ledger_cancel(const vl_resource *resource);
/* Also takes key, parent and context. False if a small block turned out to need a new page and the
 * limit refuses that: the caller must then give the block back to the driver. Resources that
 * carry no charge need no prepare. */
bool vl_ledger_commit(vl_event *event, vl_resource *resource);

bool vl_ledger_detach(vl_kind kind, uint64_t key, vl_resource *resource);
void vl_ledger_reattach(const vl_resource *resource);
void vl_ledger_retire(vl_event *event, const vl_resource *resource);

/* Says in *event what was wrong with a free of event->handle that the driver has rejected. */
void vl_ledger_diagnose_free(vl_event *event, vl_kind kind);

/* Drops all that dies with a context. With `abandoned`, it still counts as held at exit; otherwise
 * the capture says what the program had not given back. */
void vl_ledger_drop_context(uint64_t context, bool abandoned);

/* Starts to bring an entry into the processor's cache. Returns false if that is not needed. */
bool vl_ledger_prefetch(vl_kind kind, uint64_t key);
bool vl_ledger_find(vl_kind kind, uint64_t key, vl_resource *resource);
typedef enum vl_block_state { VL_BLOCK_UNKNOWN, VL_BLOCK_LIVE, VL_BLOCK_FREED } vl_block_state;
/* The live block that holds `address`, or else the last freed one that did. It reads the whole
 * ledger, so it is for addresses that are under suspicion. */
vl_block_state vl_ledger_locate(uint64_t address, vl_resource *block);
/* Whether the address lies in a block that was freed lately, and whose page or pool is still there,
 * so that a GPU lets the program use it. */
bool vl_ledger_is_freed_but_mapped(uint64_t address);
/* Finds the mapping that holds `address`. */
bool vl_ledger_find_mapping(uint64_t address, vl_resource *resource);
void vl_ledger_set_writable(uint64_t mapping, bool writable);

/* Copies up to `capacity` resources, in no order, and returns how many there are. */
VL_API size_t vl_ledger_list(vl_resource *resources, size_t capacity);
/* Changes whenever the list does, or else whenever its resources that have addresses do. */
VL_API uint64_t vl_ledger_version(bool of_ranges);

#endif
