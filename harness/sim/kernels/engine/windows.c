/* Finds the host memory behind an address, and checks the access. */
#include "engine.h"

#include <search.h>

/* Hardware gives out shared memory in large units, so a small overrun goes unnoticed there. */
enum { SHARED_SLACK = 1024 };

static int by_address(const void *left, const void *right) {
    const vl_window *a = left, *b = right;
    return a->address >= b->address ? a->address - b->address >= b->bytes
                                    : -(b->address - a->address >= a->bytes);
}

static window *known_window(const worker *self, uint64_t address) {
    const vl_window key = {.address = address, .bytes = 1};
    window *const *node = (window *const *)tfind(&key, &self->window_tree, by_address);
    return node ? *node : NULL;
}

static vl_lookup look_up(worker *self, uint64_t address, window **found) {
    const vl_launch *launch = self->grid->launch;
    window **recent = &self->recent[address / VL_WINDOW_BYTES % RECENT_WINDOWS];
    if (!*recent || address - (*recent)->given.address >= (*recent)->given.bytes)
        *recent = known_window(self, address);
    if ((*found = *recent)) return VL_LOOKUP_FOUND;
    vl_window given = {0};
    pthread_mutex_lock(&self->grid->lock);
    const vl_lookup result = launch->services->open_window(launch->state, address, &given);
    pthread_mutex_unlock(&self->grid->lock);
    if (result != VL_LOOKUP_FOUND) return result;
    window *made = *APPEND(self->windows) = zeroed(sizeof *made);
    *made = (window){given, given.address & ~(uint64_t)63, .low = given.address % 64};
    made->high = made->low + (uint32_t)given.bytes;
    must_have(tsearch(made, &self->window_tree, by_address));
    *found = *recent = made;
    return result;
}

/* An address has a home if just one of the arguments behind it looks like a pointer. */
static void find_home(worker *self, site *of, uint64_t origin) {
    const vl_launch *launch = self->grid->launch;
    unsigned pointers = 0;
    uint64_t word = 0;
    of->knows_home = true;
    for (; origin < (uint64_t)1 << VL_TRACED_WORDS && origin; origin &= origin - 1) {
        memcpy(&word, launch->arguments + (size_t)8 * __builtin_ctzll(origin), sizeof word);
        if (word < VL_GIB || word >> 47) continue;
        pointers++;
        of->origin = word;
    }
    if (pointers != 1) {
        of->origin = 0;
        return;
    }
    pthread_mutex_lock(&self->grid->lock);
    if (!launch->services->find_allocation(launch->state, of->origin, &of->home, &of->home_bytes))
        of->home = 0;
    pthread_mutex_unlock(&self->grid->lock);
}

static vl_misuse describe(const warp *on, const instruction *in, unsigned lane, vl_misuse_kind kind,
                          uint64_t address, unsigned bytes, access_mode mode) {
    vl_misuse made = misuse_at(on, in, lane, kind);
    made.address = address;
    made.bytes = bytes;
    made.writes = mode != ACCESS_READ;
    made.origin = on->worker->sites[in->target].origin;
    return made;
}

static unsigned char *refuse(warp *on, vl_misuse misuse, int error) {
    note_misuse(on, misuse, error);
    return memset(on->worker->nowhere, 0, sizeof on->worker->nowhere);
}

vl_lookup aim_site(warp *on, const instruction *in, unsigned lane, uint64_t address, unsigned bytes,
                   access_mode mode) {
    site *own = &on->worker->sites[in->target];
    if (!own->knows_home) find_home(on->worker, own, in->origin);
    if (address >= SHARED_WINDOW) return VL_LOOKUP_FAULT;
    const vl_lookup result = look_up(on->worker, address, &own->window);
    if (result != VL_LOOKUP_FOUND || !own->home) return result;
    own->has_touched_home |= own->window->given.allocation == own->home;
    if (own->window->given.allocation != own->home && !own->stray.kind) {
        own->stray = describe(on, in, lane, VL_MISUSE_NEIGHBOUR, address, bytes, mode);
        own->stray_block = on->block->index;
    }
    return result;
}

static void check_known(warp *on, window *in, uint32_t offset, unsigned bytes) {
    const uint8_t *written = marks_of(in, true);
    for (uint32_t at = offset; at < offset + bytes; at++) {
        if (!((in->given.unknown[at / 8] & ~written[at / 8]) >> at % 8 & 1)) continue;
        on->worker->outcome.unknown_address = in->base + at;
        stop(on->worker, VL_KERNEL_READ_UNKNOWN, 0, "");
    }
}

static unsigned char *locate_global(warp *on, const instruction *in, unsigned lane,
                                    uint64_t address, unsigned bytes, access_mode mode) {
    grid *all = on->worker->grid;
    site *own = &on->worker->sites[in->target];
    vl_lookup result = VL_LOOKUP_FOUND;
    if (all->launch->cooperative &&
        address - (uintptr_t)all->workspace <= sizeof all->workspace - vl_min(bytes, 16))
        return bytes <= 8 ? (unsigned char *)(uintptr_t)address : on->worker->nowhere;
    if (!own->window || address - own->window->given.address >= own->window->given.bytes)
        result = aim_site(on, in, lane, address, bytes, mode);
    window *found = own->window;
    if (found && mode != ACCESS_READ && !found->given.writable) result = VL_LOOKUP_FAULT;
    if (!found || result != VL_LOOKUP_FOUND || address - found->base + bytes > found->high)
        return refuse(on, describe(on, in, lane, VL_MISUSE_GLOBAL, address, bytes, mode),
                      result == VL_LOOKUP_FAULT ? ERROR_ADDRESS : 0);
    const uint32_t offset = (uint32_t)(address - found->base);
    if (found->given.unknown && mode != ACCESS_WRITE) check_known(on, found, offset, bytes);
    found->has_atomics |= mode == ACCESS_ATOMIC;
    mark(marks_of(found, mode == ACCESS_WRITE), offset, bytes);
    return found->given.host + (offset - found->low);
}

static unsigned char *locate_on_chip(warp *on, const instruction *in, unsigned lane, bool is_shared,
                                     uint32_t offset, unsigned bytes, access_mode mode) {
    const grid *all = on->worker->grid;
    const thread_block *owner = on->block;
    if (is_shared && all->launch->cluster[0] && offset >> RANK_SHIFT && (int32_t)offset > 0) {
        owner = block_of_rank(on, (offset >> RANK_SHIFT) - 1);
        offset = (uint32_t)low_bits(offset, RANK_SHIFT);
    }
    if (!owner)
        return refuse(on, describe(on, in, lane, VL_MISUSE_PEER, offset, bytes, mode),
                      ERROR_LAUNCH);
    const uint64_t end = (uint64_t)offset + bytes;
    if (!is_shared && end <= on->local_bytes)
        return on->local + (size_t)lane * on->local_bytes + offset;
    if (is_shared && offset >= all->shared_start && end <= all->shared_end)
        return owner->shared + offset;
    const vl_misuse misuse = describe(
        on, in, lane, is_shared ? VL_MISUSE_SHARED : VL_MISUSE_LOCAL,
        (uint64_t)(int32_t)(offset - (is_shared ? RESERVED_SHARED_BYTES : 0)), bytes, mode);
    return refuse(on, misuse,
                  is_shared && end <= vl_round_up(all->shared_end, SHARED_SLACK) ? 0
                                                                                 : ERROR_ADDRESS);
}

unsigned char *locate(warp *on, const instruction *in, unsigned lane, space within,
                      uint64_t address, unsigned bytes, access_mode mode) {
    const grid *all = on->worker->grid;
    if (address & (bytes - 1))
        return refuse(on, describe(on, in, lane, VL_MISUSE_MISALIGNED, address, bytes, mode),
                      ERROR_MISALIGNED);
    if (within == SPACE_GENERIC && address >> 32 == SHARED_WINDOW >> 32) within = SPACE_SHARED;
    if (within == SPACE_GENERIC && address >> 32 == LOCAL_WINDOW >> 32) within = SPACE_LOCAL;
    if (within > SPACE_GLOBAL)
        return locate_on_chip(on, in, lane, within == SPACE_SHARED, (uint32_t)address, bytes, mode);
    const uint64_t offset = address - ARGUMENT_WINDOW;
    if (mode == ACCESS_READ &&
        vl_add(offset, bytes) <= all->program->functions.items[0].symbol->public.bytes)
        return (unsigned char *)all->launch->arguments + offset;
    unsigned char *parameter = parameter_buffer_at(on->worker, address);
    return parameter ? parameter : locate_global(on, in, lane, address, bytes, mode);
}

/* For memory that the device's heap has taken back. */
void forget_window_at(worker *self, uint64_t address) {
    for (window *found = NULL; (found = known_window(self, address));) {
        if (address != found->given.address) return;
        tdelete(found, &self->window_tree, by_address);
        address += found->given.bytes;
        for (int written = 0; written < 2; written++) report_marks(self->grid, found, written);
        free_marks(found);
        found->given.bytes = found->high = found->low = 0;
        if (address % VL_WINDOW_BYTES) return;
    }
}

void merge_windows(worker *self, worker *other) {
    EACH(each, other->windows) {
        window *theirs = *each, *own = known_window(self, theirs->given.address);
        if (own) {
            add_marks(own, theirs);
        } else {
            must_have(tsearch(*APPEND(self->windows) = theirs, &self->window_tree, by_address));
            *each = NULL;
        }
    }
}

static int by_start(const void *left, const void *right) {
    const window *a = *(window *const *)left, *b = *(window *const *)right;
    return (a->given.address > b->given.address) - (a->given.address < b->given.address);
}

void report_windows(worker *self) {
    if (self->windows.count)
        qsort((void *)self->windows.items, self->windows.count, sizeof(window *), by_start);
    for (int written = 0; written < 2; written++) {
        EACH(each, self->windows) report_marks(self->grid, *each, written);
    }
}

static void keep(void *unused) { (void)unused; }

void free_windows(worker *self) {
    tdestroy(self->window_tree, keep);
    EACH(each, self->windows) {
        if (!*each) continue;
        free_marks(*each);
        free((*each)->given.unknown);
        free(*each);
    }
    FREE_LIST(self->windows);
}
