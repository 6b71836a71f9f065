#include "fixture.h"

#include <cuda.h>
#include <pthread.h>

enum { SHELF_BYTES = 32 << 20, PINNED_BYTES = 64 << 10, MOST_LOTS = 16384, GAP = 512 };
enum { FRESH_BYTE = 0xAA, PINNED = 2, MOST_LENT = 32, LENT_AT_FIRST = 3 };

typedef struct shelf {
    char *next, *end, *mark;
} shelf;

typedef struct loan {
    void *stream;
    bool is_out;
} loan;

fault_settings fake_faults;
loans lent;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shelf shelves[PINNED + 1]; /* each device's, and then the pinned one */
static fake_block fake_blocks[MOST_LOTS];
static size_t fake_block_count, first_of_run, end_of_run, request_count;
static bool has_failed_a_free;
static void *main_streams[2], *own_streams[2];
static loan spares[2][MOST_LENT];

void *make_stream_on(int device) {
    CUstream made = NULL;
    void *before = use_device(device);
    MUST_WORK(cuStreamCreate(&made, CU_STREAM_NON_BLOCKING));
    use_context(before);
    return made;
}

void *main_stream(int device) { return main_streams[device]; }

/* A GPU has few queues, and streams that share one would share its holds, so there are few. */
void open_fake_allocator(int device) {
    char *base = (char *)occupy(SHELF_BYTES);
    shelves[device] = (shelf){base, base + SHELF_BYTES, base};
    main_streams[device] = make_stream_on(device);
    own_streams[device] = make_stream_on(device);
    for (int i = 0; i < LENT_AT_FIRST; i++) spares[device][i].stream = make_stream_on(device);
    if (device) return;
    MUST_WORK(cuMemHostAlloc((void **)&base, PINNED_BYTES, CU_MEMHOSTALLOC_PORTABLE));
    shelves[PINNED] = (shelf){base, base + PINNED_BYTES, base};
}

/* The request's own device may be a logical one. */
static int device_of(void *stream) {
    CUcontext context = NULL;
    MUST_WORK(cuStreamGetCtx(stream, &context));
    void *before = use_device(0);
    const int device = current_context() != context;
    use_context(before);
    return device;
}

/* A block too large for the shelves is only an address, and is never filled. */
static bool is_huge(const vl_request *request) { return request->bytes > SHELF_BYTES; }

static void fill(const fake_block *filled, int value, bool in_stream_order) {
    const int device = device_of(filled->request.stream);
    void *stream = in_stream_order ? filled->request.stream : own_streams[device];
    if (is_huge(&filled->request)) return;
    void *before = use_device(device);
    MUST_WORK(cuMemsetD8Async((uintptr_t)filled->pointer, value, filled->request.bytes, stream));
    if (!in_stream_order) MUST_WORK(cuStreamSynchronize(stream));
    use_context(before);
}

static fake_block *add_fake_block(const vl_request *request, size_t skew) {
    shelf *from = &shelves[request->kind == VL_MEMORY_PINNED ? PINNED : device_of(request->stream)];
    CUdeviceptr address = (uintptr_t)from->next + skew;
    if (is_huge(request))
        MUST_WORK(
            cuMemAddressReserve(&address, vl_round_up(request->bytes, VL_PAGE_BYTES), 0, 0, 0));
    else
        from->next += vl_round_up(request->bytes, GAP) + GAP;
    if (from->next > from->end || fake_block_count == MOST_LOTS)
        UNEXERCISED("the subject asked for more than the suite's allocator has");
    fake_blocks[fake_block_count] = (fake_block){.request = *request, .pointer = (char *)address};
    return &fake_blocks[fake_block_count++];
}

static vl_status refuse(vl_error *error, vl_status status, const char *text) {
    *error = (vl_error){0};
    strncpy(error->message, text, sizeof error->message - 1);
    return status;
}

static vl_status allocate(void *is_ordered, const vl_request *request, vl_block *block,
                          vl_error *error) {
    pthread_mutex_lock(&lock);
    const size_t number = ++request_count;
    vl_status status = number == fake_faults.refused ? fake_faults.refusal : VL_OK;
    if (fault_is_due("the allocator")) status = VL_ERR_OOM;
    const fake_block *made =
        status ? NULL
               : add_fake_block(request, number == fake_faults.skewed ? fake_faults.skew : 0);
    end_of_run = fake_block_count;
    pthread_mutex_unlock(&lock);
    if (!made) return refuse(error, status, REFUSAL_TEXT);
    if (is_ordered) fill(made, FRESH_BYTE, true); /* as its last user's pending work might */
    *block = (vl_block){made->pointer, request->bytes, (uintptr_t)(made - fake_blocks)};
    return VL_OK;
}

static fake_block *find_fake_block(const void *pointer) {
    for (size_t i = fake_block_count; i-- > 0;) {
        if (fake_blocks[i].pointer == pointer) return &fake_blocks[i];
    }
    return NULL;
}

static void check_free(const fake_block *freed, const vl_request *request, const vl_block *block) {
    EXPECT(freed, "it freed %p, which did not come from the allocator", block->pointer);
    EXPECT(!freed->is_borrowed, "it freed a borrowed buffer");
    EXPECT(!freed->is_freed, "it freed a block twice");
    const vl_request *made = &freed->request;
    EXPECT(request->bytes == made->bytes && request->stream == made->stream &&
               request->device == made->device && request->kind == made->kind &&
               block->cookie == (uintptr_t)(freed - fake_blocks),
           "it freed a block with another request or cookie than the allocator made it with");
}

static vl_status deallocate(void *is_ordered, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    vl_status status = VL_OK;
    if (!block->pointer) return VL_OK;
    EXPECT(is_ordered || !fake_faults.guard || !is_held(fake_faults.guard),
           "it freed a block while its work was pending, to an allocator that knows no streams");
    pthread_mutex_lock(&lock);
    fake_block *freed = find_fake_block(block->pointer);
    check_free(freed, request, block);
    freed->is_freed = true;
    if (fake_faults.failed_frees) {
        fake_faults.failed_frees--;
        status = has_failed_a_free ? VL_ERR_BACKEND : VL_ERR_STATE;
        has_failed_a_free = true;
    }
    pthread_mutex_unlock(&lock);
    fill(freed, FREED_BYTE, is_ordered);
    return status ? refuse(error, status, FREE_FAILURE_TEXT) : VL_OK;
}

vl_allocator fake_allocator(bool frees_in_stream_order) {
    static vl_allocator_ops tables[2];
    vl_allocator_ops *table = &tables[frees_in_stream_order];
    *table =
        (vl_allocator_ops){.struct_size = sizeof *table,
                           .abi_version = VL_ALLOCATOR_ABI_VERSION,
                           .name = "stock",
                           .allocate = allocate,
                           .deallocate = deallocate,
                           .capabilities = VL_CAP_THREADS | VL_CAP_MULTI_DEVICE | VL_CAP_PINNED |
                                           (frees_in_stream_order ? VL_CAP_STREAMS : 0)};
    return (vl_allocator){table, frees_in_stream_order ? table : NULL};
}

void begin_request_log(void) {
    first_of_run = end_of_run = fake_block_count;
    request_count = 0;
    has_failed_a_free = false;
}

size_t requests_made(void) { return request_count; }

const fake_block *block_of_run(size_t position) {
    EXPECT(first_of_run + position < end_of_run, "the run made only %zu requests of the allocator",
           end_of_run - first_of_run);
    return &fake_blocks[first_of_run + position];
}

size_t blocks_still_held(void) {
    size_t count = 0;
    for (size_t i = first_of_run; i < end_of_run; i++) count += !fake_blocks[i].is_freed;
    return count;
}

bool is_freed(const void *pointer) {
    const fake_block *found = find_fake_block(pointer);
    EXPECT(found, "%p is not a block of the allocator's", pointer);
    return found->is_freed;
}

void mark_addresses(void) {
    for (size_t i = 0; i < VL_COUNT(shelves); i++) shelves[i].mark = shelves[i].next;
}

void rewind_addresses(void) {
    for (size_t i = 0; i < VL_COUNT(shelves); i++) shelves[i].next = shelves[i].mark;
}

vl_argument donated_from(void *stream, int32_t parameter, size_t bytes, int value) {
    const vl_request request = {
        .bytes = bytes, .alignment = 256, .stream = stream, .device = device_of(stream)};
    pthread_mutex_lock(&lock);
    const fake_block *made = add_fake_block(&request, 0);
    pthread_mutex_unlock(&lock);
    fill(made, value, false);
    return (vl_argument){.parameter = parameter,
                         .block = {made->pointer, bytes, (uintptr_t)(made - fake_blocks)},
                         .donated = true,
                         .request = request};
}

vl_argument donated(int32_t parameter, size_t bytes, int value) {
    return donated_from(main_stream(0), parameter, bytes, value);
}

vl_argument borrowed(int32_t parameter, size_t bytes, int value) {
    vl_argument made = donated(parameter, bytes, value);
    fake_blocks[made.block.cookie].is_borrowed = true;
    made.donated = false;
    return made;
}

void take_back(const vl_argument *argument) {
    vl_error error;
    options.allocator.ops->deallocate(options.allocator.self, &argument->request, &argument->block,
                                      &error);
}

static vl_status lend(void *unused, int device, void **stream, vl_error *error) {
    (void)unused;
    EXPECT(device >= 0 && device < devices_in_use, "it asked for a stream of device %d", device);
    if (fault_is_due("the lender")) return refuse(error, VL_ERR_OOM, "the lender has no stream");
    pthread_mutex_lock(&lock);
    loan *spare = spares[device];
    while (spare->is_out)
        EXPECT(++spare < spares[device] + MOST_LENT, "it keeps borrowing streams");
    if (!spare->stream) spare->stream = make_stream_on(device);
    spare->is_out = true;
    lent.made++;
    lent.out++;
    *stream = spare->stream;
    pthread_mutex_unlock(&lock);
    return VL_OK;
}

static loan *find_loan(const void *stream) {
    for (size_t i = 0; stream && i < 2 * (size_t)MOST_LENT; i++) {
        if (spares[i % 2][i / 2].stream == stream) return &spares[i % 2][i / 2];
    }
    return NULL;
}

static void end_loan(void *unused, void *stream) {
    (void)unused;
    pthread_mutex_lock(&lock);
    loan *ended = find_loan(stream);
    EXPECT(ended && ended->is_out, "it gave back a stream that it had not borrowed, or twice");
    ended->is_out = false;
    lent.out--;
    pthread_mutex_unlock(&lock);
}

vl_stream_lender the_lender(void) { return (vl_stream_lender){lend, end_loan, NULL}; }
bool is_lenders(const void *stream) { return find_loan(stream); }
