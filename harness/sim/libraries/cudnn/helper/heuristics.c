/* heuristics LIBRARY: ranks engines with the real cuDNN at that path, for the stand-in that started
 * it. It serves requests on descriptor 3 until the stand-in's process has ended. */
#include "../backend.h"
#include "../protocol.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHANNEL = 3, MOST_NOTES = 16 };

static struct {
    int (*create)(int kind, void **made);
    int (*destroy)(void *descriptor);
    int (*set)(void *descriptor, int name, int type, int64_t count, const void *values);
    int (*get)(void *descriptor, int name, int type, int64_t most, int64_t *count, void *values);
    int (*finalize)(void *descriptor);
} cudnn;

static FILE *requests;

/* Everything made for one request. The graph's descriptors come first. */
static void *made[MOST_DESCRIPTORS + 2 * MOST_ENGINES + MOST_KNOBS + 2];
static size_t made_count;

static void *create(int kind) {
    void **slot = &made[made_count++];
    if (cudnn.create(kind, slot)) *slot = NULL;
    return *slot;
}

static void receive(void *data, size_t bytes) {
    if (fread(data, 1, bytes, requests) != bytes) exit(0);
}

static void *receive_new(size_t bytes) {
    void *data = malloc(bytes + 1);
    if (!data) _exit(1);
    receive(data, bytes);
    return data;
}

/* Reads a whole descriptor even if cuDNN refuses it. */
static bool receive_descriptor(void) {
    descriptor_header header;
    receive(&header, sizeof header);
    void *descriptor = create(header.kind);
    bool accepted = descriptor != NULL;
    for (uint32_t i = 0; i < header.attribute_count; i++) {
        attribute_header a;
        receive(&a, sizeof a);
        uintptr_t *values = receive_new(a.count * element_bytes(a.type));
        for (uint64_t j = 0; a.type == CUDNN_TYPE_BACKEND_DESCRIPTOR && j < a.count; j++)
            values[j] = (uintptr_t)made[values[j]];
        accepted = accepted && !cudnn.set(descriptor, a.name, a.type, (int64_t)a.count, values);
        free(values);
    }
    return accepted && !cudnn.finalize(descriptor);
}

/* Returns how many values there are, and zero after an error. */
static int64_t get(void *descriptor, int name, int type, int64_t most, void *values) {
    int64_t count = 0;
    if (cudnn.get(descriptor, name, type, most, &count, values)) return 0;
    return count < most ? count : most;
}

static uint16_t note_bits(void *real_engine, int name, int type) {
    int notes[MOST_NOTES];
    unsigned bits = 0;
    for (int64_t i = get(real_engine, name, type, MOST_NOTES, notes); i-- > 0;)
        bits |= 1U << (unsigned)notes[i] % MOST_NOTES;
    return (uint16_t)bits;
}

static bool describe(void *config, void **choices, engine *e) {
    void *real_engine = create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    int64_t number = 0;
    if (!get(config, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &e->workspace) ||
        !get(config, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
             (void *)&real_engine))
        return false;
    get(real_engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &number);
    e->number = (int32_t)number;
    e->notes = note_bits(real_engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE);
    e->behaviors =
        note_bits(real_engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE);
    memset(e->knobs, -1, sizeof e->knobs);
    const int64_t knobs = get(config, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
                              CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_KNOBS, (void *)choices);
    for (int64_t i = 0; i < knobs; i++) {
        unsigned type = MOST_KNOBS;
        int64_t value = 0;
        get(choices[i], CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1, &type);
        get(choices[i], CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, CUDNN_TYPE_INT64, 1, &value);
        if (type < MOST_KNOBS) e->knobs[type] = (int16_t)value;
    }
    return true;
}

static void rank(void *graph, const char *properties, int mode, ranking *ranked) {
    void *device = create(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
    void *heuristic = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    ranked->refused_device =
        cudnn.set(device, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                  (int64_t)strlen(properties) + 1, properties) ||
        cudnn.finalize(device);
    if (ranked->refused_device ||
        cudnn.set(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                  1, (void *)&graph) ||
        cudnn.set(heuristic, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                  (void *)&device) ||
        cudnn.set(heuristic, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode) ||
        cudnn.finalize(heuristic))
        return;
    void *configs[MOST_ENGINES], *choices[MOST_KNOBS];
    for (int i = 0; i < MOST_ENGINES; i++) configs[i] = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    for (int i = 0; i < MOST_KNOBS; i++) choices[i] = create(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
    const int64_t count = get(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                              CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_ENGINES, (void *)configs);
    for (int64_t i = 0; i < count; i++)
        ranked->count += describe(configs[i], choices, &ranked->engines[ranked->count]);
}

static void serve_request(FILE *replies) {
    request_header header;
    receive(&header, sizeof header);
    if (!header.descriptor_count || header.descriptor_count > MOST_DESCRIPTORS) _exit(1);
    char *properties = receive_new(header.device_bytes);
    bool accepted = true;
    for (uint32_t i = 0; i < header.descriptor_count; i++) accepted &= receive_descriptor();
    ranking ranked = {0};
    if (accepted) rank(made[made_count - 1], properties, header.heuristic_mode, &ranked);
    if (fwrite(&ranked, sizeof ranked, 1, replies) != 1 || fflush(replies) != 0) exit(0);
    free(properties);
    while (made_count) {
        if (made[--made_count]) cudnn.destroy(made[made_count]);
    }
}

static bool load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (library && dlsym(library, "vl_library_request")) return false; /* it would start another */
#define FIND(field, name) (*(void **)&cudnn.field = dlsym(library, "cudnnBackend" name))
    return library && FIND(create, "CreateDescriptor") && FIND(destroy, "DestroyDescriptor") &&
           FIND(set, "SetAttribute") && FIND(get, "GetAttribute") && FIND(finalize, "Finalize");
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    if (fork() != 0) _exit(0);
    /* A pipe of the program's must close when the program closes it. */
    for (long other = sysconf(_SC_OPEN_MAX) < 4096 ? 1024 : 4096; --other > CHANNEL;)
        close((int)other);
    requests = fdopen(CHANNEL, "r");
    FILE *replies = fdopen(dup(CHANNEL), "w");
    if (!requests || !replies || !load(argv[1])) _exit(1);
    for (;;) serve_request(replies);
}
