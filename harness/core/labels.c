#include "labels.h"

#include "accounts.h"
#include "base/util.h"
#include "process.h"
#include "python_stack.h"
#include "tensors.h"
#include "trends.h"

#include <stdlib.h>

enum { MOST_WEIGHT_CHANGES = 200 };

typedef struct known_module {
    vl_interned entry;
    _Atomic uint32_t name; /* 0 once it has died, since another may get its address */
} known_module;

static vl_intern_set modules; /* keys include the process's number, for a forked child's sake */
static const void *_Atomic module_code;

/* These are under the process's lock. The serials are of the latest such moment. */
static unsigned running_passes;
static uint64_t backward_serial, model_serial, weight_changes;
static _Atomic bool has_new_weights;

static VL_THREAD_LOCAL uint32_t running_module;
static VL_THREAD_LOCAL bool is_training;

static uint64_t key_of(const void *module) {
    return vl_hash_step(vl_mix((uintptr_t)module), vl_self.writer.process);
}

static uint32_t name_of(const void *module) {
    const known_module *known = module ? vl_intern_find(&modules, key_of(module)) : NULL;
    return known ? known->name : 0;
}

void vl_watch_modules(const void *code) { module_code = code; }

uint32_t vl_name_module(const void *module, const char *name) {
    vl_process_lock();
    known_module *known = vl_intern_find(&modules, key_of(module));
    if (!known && (known = calloc(1, sizeof *known)))
        vl_intern_add(&modules, &known->entry, key_of(module));
    const uint32_t number = vl_origin_number_text(name);
    if (known) known->name = number;
    vl_process_unlock();
    return number;
}

void vl_forget_module(const void *module, const void *unused) {
    (void)unused;
    known_module *known = vl_intern_find(&modules, key_of(module));
    if (known) known->name = 0;
}

const void *vl_labels_look(bool records_gradients) {
    const void *running[VL_MOST_PYTHON_FRAMES];
    const size_t count = module_code ? vl_python_receivers(module_code, running) : 0;
    is_training = records_gradients;
    running_module = 0;
    for (size_t i = 0; i < count && !running_module; i++) running_module = name_of(running[i]);
    if (!count) return NULL;
    const bool is_stale = has_new_weights && atomic_exchange(&has_new_weights, false);
    return is_stale || !name_of(running[count - 1]) ? running[count - 1] : NULL;
}

void vl_labels_note_backward(bool begins) {
    if (!vl_self.joined) return;
    vl_process_lock();
    if (begins && !running_passes && vl_the_session->follows_growth) vl_trends_note_backward();
    if (begins || running_passes) running_passes += begins ? 1 : -1U;
    if (!running_passes) backward_serial = vl_self.serial;
    vl_process_unlock();
}

void vl_label_at_birth(vl_resource *tensor) {
    const vl_memory_role role = running_module && !is_training     ? VL_ROLE_ACTIVATIONS
                                : running_module || running_passes ? VL_ROLE_TEMPORARIES
                                                                   : VL_ROLE_OTHER;
    tensor->label = (vl_label){running_module, running_module, 0, (uint8_t)role};
    if (role != VL_ROLE_OTHER) model_serial = tensor->serial;
    running_module = 0;
}

/* An input lasts while the model runs. What came and went between two runs of it was scratch. */
void vl_label_at_death(vl_resource *tensor) {
    /* The model may have been moved or cast. One that does so in every step is soon left alone. */
    if (tensor->label.role == VL_ROLE_WEIGHTS && !has_new_weights &&
        weight_changes++ < MOST_WEIGHT_CHANGES)
        has_new_weights = true;
    if (tensor->label.role == VL_ROLE_OTHER && tensor->serial > model_serial)
        vl_accounts_relabel(tensor, VL_ROLE_TEMPORARIES, 0);
}

static vl_resource *find(uint64_t address) {
    return vl_table_find(vl_tensor_table(), VL_KIND_TENSOR, address);
}

void vl_labels_note_saved(uint64_t address, uint64_t node) {
    if (!vl_self.joined) return;
    vl_process_lock();
    vl_resource *tensor = find(address);
    if (tensor && !vl_is_model_state(tensor->label.role)) {
        /* What the program made itself, and saves again in a later step, is its data. */
        const bool is_data = !tensor->label.birth_module && tensor->serial <= backward_serial;
        tensor->label.node = (uint32_t)node;
        vl_accounts_relabel(tensor, is_data ? VL_ROLE_OTHER : VL_ROLE_ACTIVATIONS,
                            tensor->label.module);
    }
    vl_process_unlock();
}

void vl_label_tensor(uint64_t address, vl_memory_role role, uint32_t module) {
    if (!vl_self.joined) return;
    vl_process_lock();
    vl_resource *tensor = find(address);
    /* An optimizer may keep a reference to a weight, and two modules may share one. */
    if (tensor && (!vl_is_model_state(tensor->label.role) || role < tensor->label.role ||
                   (role == tensor->label.role && !tensor->label.module)))
        vl_accounts_relabel(tensor, role, module);
    vl_process_unlock();
}

uint32_t vl_module_of_tensor(uint64_t address) {
    if (!vl_self.joined) return 0;
    vl_process_lock();
    const vl_resource *tensor = find(address);
    const uint32_t module = tensor ? tensor->label.module : 0;
    vl_process_unlock();
    return module;
}

size_t vl_list_tensors(vl_listed_tensor *rows, size_t capacity) {
    size_t count = 0;
    if (!vl_self.joined) return 0;
    vl_process_lock();
    for (const vl_resource *one = NULL; (one = vl_table_next(vl_tensor_table(), one)); count++) {
        if (count >= capacity) continue;
        rows[count] = (vl_listed_tensor){one->key,
                                         one->bytes,
                                         one->serial,
                                         one->origin ? one->origin->tally->number : 0,
                                         one->label.birth_module,
                                         one->label.node,
                                         one->device,
                                         one->label.role};
    }
    vl_process_unlock();
    return count;
}
