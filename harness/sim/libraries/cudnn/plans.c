/* Finalizing the graph interface's descriptors, and running plans. An engine's index is its place
 * in the graph's ranking, and it has no knobs, so a program can make the same plan again from the
 * index alone. */
#include "engines.h"

#include "interfaces/model_host.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

enum { MOST_OPERANDS = 256 };

/* A tensor in device memory that a plan uses. */
typedef struct operand {
    int64_t id, bytes, mode;
} operand;

typedef struct operands {
    operand items[MOST_OPERANDS];
    size_t count;
} operands;

enum { OPERAND_FIELDS = sizeof(operand) / sizeof(int64_t) };

static vl_access_mode mode_of(const descriptor *operation, int name) {
    /* The attributes of cudnnBackendAttributeName_t that name what an operation writes. */
    static const int16_t outputs[] = {
        705,  710,  715,  753,  756,  773,  774,  788,  789,  790,  791,  792,  793,  1522, 1611,
        1626, 1627, 1628, 1629, 1630, 1711, 1712, 1720, 1803, 1904, 1951, 2011, 2012, 2013, 2107,
        2108, 2109, 2201, 2251, 2271, 2310, 2501, 2502, 2602, 2803, 2804, 2817, 2828, 2829, 2859,
        2860, 2861, 2864, 2875, 2905, 2953, 3006, 3101, 3102, 3103, 3104, 3201, 3301, 3401, 3411};
    enum { NORM_PHASE = 2001, NORM_MEAN = 2003, NORM_INVERSE_VARIANCE = 2004, LAST_KNOWN = 3414 };
    if (name == NORM_MEAN || name == NORM_INVERSE_VARIANCE)
        return integer_of(operation, NORM_PHASE) ? VL_WRITES : VL_READS;
    if (name > LAST_KNOWN) return VL_UPDATES;
    const bool blends = is_convolution(operation) &&
                        integer_of(operation, first_attribute((pass)operation->kind) + AT_BETA);
    for (size_t i = 0; i < VL_COUNT(outputs); i++) {
        if (outputs[i] == name) return blends ? VL_UPDATES : VL_WRITES;
    }
    return VL_READS;
}

static bool add_operand(operands *all, const descriptor *d, vl_access_mode mode) {
    tensor t;
    if (integer_of(d, CUDNN_ATTR_TENSOR_IS_VIRTUAL) ||
        integer_of(d, CUDNN_ATTR_TENSOR_IS_BY_VALUE) || !read_tensor(d, &t))
        return true;
    const int64_t id = integer_of(d, CUDNN_ATTR_TENSOR_UNIQUE_ID);
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].id != id) continue;
        if (mode != VL_READS) all->items[i].mode = mode; /* a later operation reads the result */
        return true;
    }
    if (all->count == MOST_OPERANDS) return false;
    const uint64_t lanes = vl_max((uint64_t)integer_of(d, CUDNN_ATTR_TENSOR_VECTOR_COUNT), 1);
    const bool is_ragged = child_of(d, CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC) != NULL;
    const uint64_t bytes = is_ragged ? 0 : vl_multiply(tensor_bytes(&t), lanes);
    all->items[all->count++] = (operand){id, (int64_t)bytes, mode};
    return true;
}

static bool collect_operands(const descriptor *d, operands *all) { // NOLINT(misc-no-recursion)
    for (const attribute *a = d->attributes; a; a = a->next) {
        for (size_t i = 0; i < child_count(a); i++) {
            const descriptor *child = child_at(a, i);
            const bool is_operand = child->kind == CUDNN_BACKEND_TENSOR_DESCRIPTOR;
            if (is_operand && !add_operand(all, child, mode_of(d, a->name))) return false;
            if (!collect_operands(child, all)) return false;
        }
    }
    return true;
}

/* Ranks the graph's engines at the first need. This is the one change to a finalized descriptor. */
static const ranking *ranking_of(descriptor *graph, bool fallback) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    ranking *ranked =
        (ranking *)find_attribute(graph, fallback ? OWN_FALLBACK_RANKING : OWN_RANKING)->values;
    pthread_mutex_lock(&lock);
    if (ranked->count > MOST_ENGINES)
        rank_engines(graph, (CUdevice)integer_of(graph, OWN_DEVICE), fallback, ranked);
    pthread_mutex_unlock(&lock);
    return ranked;
}

static int finalize_graph(descriptor *graph) {
    REQUIRE(child_of(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS), BAD_PARAM);
    const dnn_handle *h = (dnn_handle *)integer_of(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
    CUdevice device = 0;
    if (is_handle(h))
        device = h->device;
    else if (cuCtxGetDevice(&device))
        device = 0;
    const ranking unranked = {.count = UINT64_MAX};
    set_attribute(graph, OWN_RANKING, CUDNN_TYPE_CHAR, sizeof unranked, &unranked);
    set_attribute(graph, OWN_FALLBACK_RANKING, CUDNN_TYPE_CHAR, sizeof unranked, &unranked);
    set_integer(graph, OWN_DEVICE, CUDNN_TYPE_INT64, device);
    set_integer(graph, CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, CUDNN_TYPE_INT64,
                2L * MOST_ENGINES);
    return CUDNN_STATUS_SUCCESS;
}

static void set_notes(descriptor *d, int name, int type, unsigned bits) {
    int notes[16];
    size_t count = 0;
    for (int note = 0; note < (int)VL_COUNT(notes); note++) {
        if (bits >> note & 1) notes[count++] = note;
    }
    set_attribute(d, name, type, count, notes);
}

static int finalize_engine(descriptor *d) {
    descriptor *graph = child_of(d, CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
    const uint64_t index = (uint64_t)integer_of(d, CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
    REQUIRE(is_finalized(graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR), BAD_PARAM);
    REQUIRE(index / MOST_ENGINES < 2, BAD_PARAM);
    const ranking *ranked = ranking_of(graph, index >= MOST_ENGINES);
    REQUIRE(index % MOST_ENGINES < ranked->count, NOT_SUPPORTED);
    const engine *e = &ranked->engines[index % MOST_ENGINES];
    set_notes(d, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, e->notes);
    /* Programs then capture a plan's stream, and do not ask it to fill a CUDA graph. */
    set_notes(d, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
              e->behaviors & ~(1U << CUDNN_BEHAVIOR_NOTE_SUPPORTS_CUDA_GRAPH_NATIVE_API));
    set_integer(d, OWN_WORKSPACE, CUDNN_TYPE_INT64, (int64_t)e->workspace);
    return CUDNN_STATUS_SUCCESS;
}

static int finalize_config(descriptor *config) {
    const descriptor *chosen = child_of(config, CUDNN_ATTR_ENGINECFG_ENGINE);
    REQUIRE(is_finalized(chosen, CUDNN_BACKEND_ENGINE_DESCRIPTOR), BAD_PARAM);
    set_integer(config, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                integer_of(chosen, OWN_WORKSPACE));
    set_integer(config, CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED, CUDNN_TYPE_INT32, 0);
    return CUDNN_STATUS_SUCCESS;
}

/* Takes over the reference to `chosen`. */
static descriptor *config_for(descriptor *chosen, int64_t index) {
    descriptor *config = descriptor_new(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    set_integer(chosen, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, index);
    if (child_of(chosen, CUDNN_ATTR_ENGINE_OPERATION_GRAPH)) finalize_engine(chosen);
    adopt(config, CUDNN_ATTR_ENGINECFG_ENGINE, chosen);
    finalize_config(config);
    return config;
}

static int finalize_heuristic(descriptor *d) {
    descriptor *graph = child_of(d, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    REQUIRE(is_finalized(graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR), BAD_PARAM);
    const bool fallback = integer_of(d, CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
    const size_t count = ranking_of(graph, fallback)->count;
    descriptor *configs[MOST_ENGINES];
    for (size_t i = 0; i < count; i++) {
        descriptor *chosen = descriptor_new(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
        set_attribute(chosen, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                      (void *)&graph);
        configs[i] = config_for(chosen, (int64_t)i + (fallback ? MOST_ENGINES : 0));
    }
    set_attribute(d, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, count,
                  (void *)configs);
    for (size_t i = 0; i < count; i++) descriptor_release(configs[i]);
    return CUDNN_STATUS_SUCCESS;
}

/* A saved plan is one list of numbers: its engine's index, its workspace, and its operands. */
#define SAVED_PLAN "{\"simulated\":["

static void save_plan(descriptor *plan, const descriptor *chosen, const operands *all) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out) vl_model_out_of_memory();
    fprintf(out, SAVED_PLAN "%" PRId64 ",%" PRId64,
            integer_of(chosen, CUDNN_ATTR_ENGINE_GLOBAL_INDEX), integer_of(chosen, OWN_WORKSPACE));
    for (const operand *o = all->items; o < all->items + all->count; o++)
        fprintf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64, o->id, o->bytes, o->mode);
    fputs("]}", out);
    if (fclose(out) != 0) vl_model_out_of_memory();
    set_attribute(plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, bytes + 1,
                  text);
    free(text);
}

static int load_plan(descriptor *plan, const attribute *saved, operands *all) {
    REQUIRE(saved && saved->type == CUDNN_TYPE_CHAR, BAD_PARAM);
    char *text = strndup((const char *)saved->values, saved->count);
    if (!text) vl_model_out_of_memory();
    int64_t numbers[2 + (MOST_OPERANDS * OPERAND_FIELDS)];
    size_t count = 0;
    if (!strncmp(text, SAVED_PLAN, strlen(SAVED_PLAN))) {
        char *next = text + strlen(SAVED_PLAN) - 1;
        do numbers[count++] = strtoll(next + 1, &next, 10);
        while (*next == ',' && count < VL_COUNT(numbers));
    }
    free(text);
    if (count < 2) return vl_library_lacks("a cuDNN plan that was saved on a GPU");
    all->count = (count - 2) / OPERAND_FIELDS;
    memcpy(all->items, numbers + 2, all->count * sizeof(operand));
    descriptor *chosen = descriptor_new(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    set_integer(chosen, OWN_WORKSPACE, CUDNN_TYPE_INT64, numbers[1]);
    adopt(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config_for(chosen, numbers[0]));
    return CUDNN_STATUS_SUCCESS;
}

static const descriptor *engine_of(const descriptor *plan) {
    return child_of(child_of(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG),
                    CUDNN_ATTR_ENGINECFG_ENGINE);
}

static int finalize_plan(descriptor *plan) {
    operands all = {.count = 0};
    const descriptor *graph = child_of(engine_of(plan), CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
    if (graph) {
        if (!collect_operands(graph, &all))
            return vl_library_lacks("a cuDNN graph of more than 256 tensors");
        save_plan(plan, engine_of(plan), &all);
    } else {
        const int status = load_plan(
            plan, find_attribute(plan, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION), &all);
        if (status) return status;
    }
    set_attribute(plan, OWN_OPERANDS, CUDNN_TYPE_INT64, all.count * OPERAND_FIELDS, all.items);
    set_integer(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                integer_of(engine_of(plan), OWN_WORKSPACE));
    return CUDNN_STATUS_SUCCESS;
}

static int finalize(descriptor *d) {
    tensor t;
    convolution c;
    switch (d->kind) {
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: return finalize_graph(d);
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: return finalize_heuristic(d);
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR: return finalize_engine(d);
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR: return finalize_config(d);
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: return finalize_plan(d);
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: REQUIRE(read_tensor(d, &t), BAD_PARAM); break;
    default: REQUIRE(!is_convolution(d) || read_convolution(d, &c), BAD_PARAM);
    }
    return CUDNN_STATUS_SUCCESS;
}

int cudnnBackendFinalize(descriptor *d) {
    REQUIRE(is_descriptor(d), BAD_PARAM_NULL_POINTER);
    if (d->is_finalized) return CUDNN_STATUS_SUCCESS;
    const int status = finalize(d);
    d->is_finalized = !status;
    return status;
}

int cudnnGetExecutionPlanWorkspaceSize(dnn_handle *h, const descriptor *plan,
                                       const descriptor *pack, size_t *bytes) {
    ENTER(h);
    REQUIRE(is_finalized(plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) && bytes, BAD_PARAM);
    if (find_attribute(pack, CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS))
        return vl_library_lacks("cudnnGetExecutionPlanWorkspaceSize with other shapes");
    *bytes = (size_t)integer_of(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnBackendExecute(dnn_handle *h, const descriptor *plan, const descriptor *pack) {
    ENTER(h);
    REQUIRE(is_finalized(plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), BAD_PARAM);
    REQUIRE(is_finalized(pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR), BAD_PARAM);
    int64_t ids[MOST_OPERANDS], addresses[MOST_OPERANDS];
    const size_t given = integers_of(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids, MOST_OPERANDS);
    REQUIRE(given <= MOST_OPERANDS, NOT_SUPPORTED);
    REQUIRE(integers_of(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, addresses, given) == given,
            BAD_PARAM);
    const bool is_reshaped = find_attribute(pack, CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS);

    const attribute *stored = find_attribute(plan, OWN_OPERANDS);
    const operand *wanted = (const operand *)stored->values;
    const size_t count = stored->count / OPERAND_FIELDS;
    vl_access accesses[MOST_OPERANDS + 1];
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < given && ids[at] != wanted[i].id) at++;
        REQUIRE(at < given && addresses[at], BAD_PARAM_NULL_POINTER);
        accesses[i] = (vl_access)VL_ACCESS((vl_access_mode)wanted[i].mode, addresses[at],
                                           is_reshaped ? 0 : wanted[i].bytes);
    }
    const void *workspace = (void *)integer_of(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
    const int64_t bytes = integer_of(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    REQUIRE(workspace || !bytes, BAD_PARAM_NULL_POINTER);
    accesses[count] = (vl_access)SPACE(VL_WRITES, workspace, bytes);
    return submit(h, __func__, accesses, count + 1);
}
