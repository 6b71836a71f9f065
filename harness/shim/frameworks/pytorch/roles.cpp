// Tells the core what PyTorch's tensors are for. Autograd is seen through calls that PyTorch's
// libraries make, and models through frameworks/census/, which is called when it has news to find.
// The program gets no hook of PyTorch's own, since those change what it compiles and fuses.
#include "hooks.h"
#include "library.h"

extern "C" {
#include "core/labels.h"

// CPython's stable interface. The process has it already.
// NOLINTBEGIN(readability-identifier-naming)
int Py_IsInitialized();
int PyGILState_Ensure();
void PyGILState_Release(int state);
int PyGILState_Check();
void *PyEval_SaveThread();
void PyEval_RestoreThread(void *thread);
void *PyObject_CallFunctionObjArgs(const void *callable, ...);
void *PyLong_FromVoidPtr(const void *pointer);
void Py_DecRef(void *object);
void PyErr_Fetch(void **type, void **value, void **traceback);
void PyErr_Restore(void *type, void *value, void *traceback);
int Py_AddPendingCall(int (*function)(void *), void *argument);
// NOLINTEND(readability-identifier-naming)
}

#include <atomic>
#include <ctime>

namespace {

// The starts of c10's classes of the same names.
struct StorageImpl {
    void *table;
    uint64_t references;
    void *data;
};
struct TensorImpl {
    void *table;
    uint64_t references;
    const StorageImpl *storage;
};
using Tensor = const TensorImpl *;
using Word = uintptr_t;

constexpr int MOST_NAPS = 5000; // of a millisecond

struct {
    bool (*records_gradients)();
    uint64_t (*next_node)();
    const Tensor *(*gradient_of)(Tensor self);
    void (*save)(void *self, const Tensor *tensor, bool is_output, bool is_in_place);
    // Its arguments differ between releases, and each fits a word.
    void *(*execute)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
} torch;

struct {
    const void *on_module, *on_backward, *on_growth;
} census;

std::atomic<int> running_passes;
std::atomic<bool> is_census_taken;
thread_local bool takes_census;

struct Error {
    void *type, *value, *traceback;
};

int raise_again(void *kept) {
    const Error *error = static_cast<Error *>(kept);
    PyErr_Restore(error->type, error->value, error->traceback);
    delete error;
    return -1;
}

// An object is passed by its address, since torch.compile would trace a frame that has a module.
// A signal's handler may run meanwhile, and what it raises is the program's.
void call_python(const void *callable, const void *object) {
    if (!Py_IsInitialized()) return;
    const int state = PyGILState_Ensure();
    Error earlier{}, raised{};
    PyErr_Fetch(&earlier.type, &earlier.value, &earlier.traceback);
    void *address = object ? PyLong_FromVoidPtr(object) : nullptr;
    Py_DecRef(PyObject_CallFunctionObjArgs(callable, address, nullptr));
    Py_DecRef(address);
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
    if (raised.type) Py_AddPendingCall(raise_again, new Error(raised));
    PyErr_Restore(earlier.type, earlier.value, earlier.traceback);
    PyGILState_Release(state);
}

// A census holds on to tensors that other threads drop, so they must not allocate meanwhile.
void wait_for_census() {
    const timespec nap = {0, 1000000};
    void *thread = PyGILState_Check() ? PyEval_SaveThread() : nullptr;
    for (int naps = 0; is_census_taken && naps < MOST_NAPS; naps++) nanosleep(&nap, nullptr);
    if (thread) PyEval_RestoreThread(thread);
}

uint64_t address_of(Tensor tensor) {
    return tensor && tensor->storage ? reinterpret_cast<uintptr_t>(tensor->storage->data) : 0;
}

void save(void *self, const Tensor *tensor, bool is_output, bool is_in_place) {
    if (census.on_module) vl_labels_note_saved(address_of(*tensor), torch.next_node());
    torch.save(self, tensor, is_output, is_in_place);
}

class BackwardPass {
  public:
    BackwardPass() {
        running_passes++;
        vl_labels_note_backward(true);
    }
    ~BackwardPass() {
        vl_labels_note_backward(false);
        running_passes--;
    }
    BackwardPass(const BackwardPass &) = delete;
    BackwardPass &operator=(const BackwardPass &) = delete;
};

void *execute(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) {
    const BackwardPass pass;
    void *result = torch.execute(a, b, c, d, e, f, g, h, i, j);
    if (census.on_backward && running_passes == 1) call_python(census.on_backward, nullptr);
    return result;
}

} // namespace

// Whether or not a census is taken, so that a sweep's stacks are those of a run.
void follow_autograd() {
    const Library cpu("libtorch_cpu.so"), python("libtorch_python.so");
    const char *constructor = "_ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb";
    cpu.find("_ZN3c108GradMode10is_enabledEv", &torch.records_gradients);
    cpu.find("_ZNK3c1010TensorImpl4gradEv", &torch.gradient_of);
    if (!cpu.find("_ZN2at15sequence_number4peekEv", &torch.next_node)) return;
    cpu.divert(constructor, &torch.save, save);
    python.divert(constructor, &torch.save, save);
    python.divert("_ZN5torch8autograd6Engine7executeE", &torch.execute, execute, true);
}

void before_request() {
    if (!census.on_module || takes_census) return;
    if (is_census_taken) wait_for_census();
    if (!running_passes && vl_trends_want_keepers()) call_python(census.on_growth, nullptr);
    const bool is_training = torch.records_gradients();
    if (const void *module = vl_labels_look(is_training)) {
        call_python(census.on_module, module);
        vl_labels_look(is_training);
    }
}

// The caller keeps the callables alive. Returns whether this release's autograd can be followed.
extern "C" VL_API bool vl_torch_call_census(const void *on_module, const void *on_backward,
                                            const void *on_growth) {
    if (!torch.records_gradients || !torch.gradient_of || !torch.save || !torch.execute)
        return false;
    census = {on_module, on_backward, on_growth};
    return true;
}

extern "C" VL_API void vl_torch_note_census(bool begins) {
    is_census_taken = takes_census = begins;
}

extern "C" VL_API uint64_t vl_torch_address(Tensor tensor) { return address_of(tensor); }

// Python would have to make an object for the gradient, and PyTorch would keep that.
extern "C" VL_API void vl_torch_label(Tensor tensor, vl_memory_role role, uint32_t module) {
    if (role != VL_ROLE_OTHER) vl_label_tensor(address_of(tensor), role, module);
    if (torch.gradient_of)
        vl_label_tensor(address_of(*torch.gradient_of(tensor)), VL_ROLE_GRADIENTS, module);
}
