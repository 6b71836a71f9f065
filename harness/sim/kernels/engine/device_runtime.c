/* The part of CUDA's runtime that kernels can call. A kernel cannot wait for what it launches, so
 * the model runs that afterwards, in the order of the calls. That order suits any streams and
 * events, so their handles mean nothing. cudaMemsetAsync is left out, since an H200 does not
 * write the value that it is given. */
#include "system_calls.h"

enum { TAIL_STREAM = 3, ANY_HANDLE = 0x100, STEPS_FOR_A_CHILD = 8192 };
enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2 }; /* the runtime's errors */

static const vl_launch *launch_of(const caller *from) { return from->on->worker->grid->launch; }

static void store(const caller *from, uint64_t address, uint64_t bits, unsigned bytes) {
    memcpy(locate(from->on, from->in, from->lane, SPACE_GENERIC, address, bytes, ACCESS_WRITE),
           &bits, bytes);
}

static int queue(const caller *from, vl_child child, uint64_t stream) {
    child.is_last = stream == TAIL_STREAM;
    charge(from->on, STEPS_FOR_A_CHILD);
    return launch_of(from)->services->queue(launch_of(from)->state, &child);
}

unsigned char *parameter_buffer_at(const worker *self, uint64_t address) {
    const uint64_t index = (address - PARAMETER_WINDOW) / VL_CHILD_PARAMETER_BYTES;
    if (index >= self->buffers.count || !self->buffers.items[index]->is_taken) return NULL;
    return self->buffers.items[index]->bytes + address % VL_CHILD_PARAMETER_BYTES;
}

static vl_child child_described_by(const caller *from, size_t grid) {
    vl_child made = {VL_CHILD_KERNEL, .symbol = (argument(from, 0) - FUNCTION_ADDRESSES) / 16,
                     .shared_bytes = (uint32_t)argument(from, grid + 2)};
    read_argument(from, grid, made.grid, sizeof made.grid);
    read_argument(from, grid + 1, made.block, sizeof made.block);
    return made;
}

static uint64_t take_buffer(const caller *from) {
    worker *self = from->on->worker;
    size_t index = 0;
    while (index < self->buffers.count && self->buffers.items[index]->is_taken) index++;
    if (index == self->buffers.count) *APPEND(self->buffers) = zeroed(sizeof(parameter_buffer));
    *self->buffers.items[index] = (parameter_buffer){child_described_by(from, 1), .is_taken = true};
    charge(from->on, index + STEPS_FOR_A_CHILD / 8);
    return PARAMETER_WINDOW + index * VL_CHILD_PARAMETER_BYTES;
}

/* The newer call takes a buffer that knows its kernel. */
static int launch_child(const caller *from, bool is_newer) {
    const worker *self = from->on->worker;
    const uint64_t address = argument(from, !is_newer);
    if (!parameter_buffer_at(self, address)) return INVALID_VALUE;
    parameter_buffer *used =
        self->buffers.items[(address - PARAMETER_WINDOW) / VL_CHILD_PARAMETER_BYTES];
    vl_child child = is_newer ? used->child : child_described_by(from, 2);
    child.arguments = used->bytes;
    used->is_taken = false;
    return queue(from, child, argument(from, is_newer ? 1 : 5));
}

static int launch_newer(const caller *from) { return launch_child(from, true); }
static int launch_older(const caller *from) { return launch_child(from, false); }

static int copy(const caller *from) {
    return queue(from,
                 (vl_child){VL_CHILD_COPY, .to = argument(from, 0), .from = argument(from, 1),
                            .bytes = argument(from, 2)},
                 argument(from, 4));
}

static int allocate(const caller *from) {
    const uint64_t address =
        launch_of(from)->services->allocate(launch_of(from)->state, argument(from, 1));
    store(from, argument(from, 0), address, 8);
    return address ? 0 : OUT_OF_MEMORY;
}

static int release(const caller *from) { return release_on_heap(from), 0; }
static int make_handle(const caller *from) {
    return store(from, argument(from, 0), ANY_HANDLE, 8), 0;
}
static int keep_order(const caller *from) { return (void)from, 0; }

static int get_device(const caller *from) {
    store(from, argument(from, 0), launch_of(from)->device, 4);
    return 0;
}

static int get_attribute(const caller *from) {
    int found = 0;
    const int error = launch_of(from)->services->get_attribute(&found, (int)argument(from, 1),
                                                               (int)argument(from, 2));
    if (!error) store(from, argument(from, 0), (uint32_t)found, 4);
    return error;
}

static const struct {
    const char *names;
    int (*run)(const caller *from);
} functions[] = {
    {"LaunchDeviceV2", launch_newer},
    {"LaunchDevice", launch_older},
    {"MemcpyAsync", copy},
    {"Malloc", allocate},
    {"Free", release},
    {"StreamCreateWithFlags EventCreateWithFlags", make_handle},
    {"StreamDestroy StreamWaitEvent EventRecord EventRecordWithFlags EventDestroy", keep_order},
    {"GetDevice", get_device},
    {"DeviceGetAttribute", get_attribute}};

bool call_device_runtime(const caller *from, const char *name) {
    const text plain = runtime_function_named(name);
    uint16_t *last_error = &from->on->last_errors[from->lane];
    if (is_among(plain, "GetParameterBufferV2 GetParameterBuffer")) {
        give_result(from, take_buffer(from));
        return true;
    }
    if (is_among(plain, "GetLastError PeekAtLastError")) {
        give_result(from, *last_error);
        if (text_is(plain, "GetLastError")) *last_error = 0;
        return true;
    }
    for (size_t i = 0; i < VL_COUNT(functions); i++) {
        if (!is_among(plain, functions[i].names)) continue;
        const int error = functions[i].run(from);
        if (error) *last_error = (uint16_t)error;
        give_result(from, (uint64_t)error);
        return true;
    }
    return false;
}
