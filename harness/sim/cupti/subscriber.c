/* Callbacks, ids and the clock. */
#include "simulated.h"

#include <pthread.h>
#include <stdatomic.h>

enum { FIRST_MADE_UP_CONTEXT = 0x10000, MADE_UP_CONTEXTS = 0x10000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscriber;
static void *subscriber_data;
static _Atomic bool enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];

static _Atomic uint32_t version = 130001;
static _Atomic uint64_t stopped_clock, calls_to_failure;
static _Atomic bool has_failed;
static _Thread_local uint64_t own_clock;

void vl_cupti_set_clock(uint64_t ns) { stopped_clock = ns; }
void vl_cupti_set_version(uint32_t new_version) { version = new_version; }

bool vl_cupti_fail_setup(uint64_t nth) {
    calls_to_failure = nth;
    return atomic_exchange(&has_failed, false);
}

bool setup_fails(void) {
    if (!calls_to_failure || atomic_fetch_sub(&calls_to_failure, 1) != 1) return false;
    return has_failed = true;
}

uint64_t clock_now(void) {
    const uint64_t stopped = own_clock ? own_clock : stopped_clock;
    return stopped ? stopped : vl_now_ns();
}

#define ANSWER(place, value)                                                                       \
    ((place) ? (*(place) = (value), CUPTI_SUCCESS) : CUPTI_ERROR_INVALID_PARAMETER)

CUptiResult cuptiGetVersion(uint32_t *answer) { return ANSWER(answer, version); }
CUptiResult cuptiGetTimestamp(uint64_t *now) { return ANSWER(now, clock_now()); }
CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id) { return ANSWER(id, id_of_graph(graph)); }
CUptiResult cuptiGetGraphExecId(CUgraphExec graph, uint32_t *id) {
    return ANSWER(id, id_of_graph(graph));
}
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
    return ANSWER(id, (uintptr_t)node);
}

void *vl_cupti_context(uint32_t device) {
    return (void *)((uintptr_t)FIRST_MADE_UP_CONTEXT + device);
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
    const uintptr_t made_up = (uintptr_t)context - FIRST_MADE_UP_CONTEXT;
    const int found =
        made_up < MADE_UP_CONTEXTS ? (int)made_up : device_of_simulated_context(context);
    return found < 0 ? CUPTI_ERROR_INVALID_DEVICE : ANSWER(device, (uint32_t)found);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
#define NAMED(code)                                                                                \
    case code: return ANSWER(name, #code)
    switch ((int)result) {
        NAMED(CUPTI_SUCCESS);
        NAMED(CUPTI_ERROR_INVALID_PARAMETER);
        NAMED(CUPTI_ERROR_INVALID_DEVICE);
        NAMED(CUPTI_ERROR_INVALID_OPERATION);
        NAMED(CUPTI_ERROR_INVALID_KIND);
        NAMED(CUPTI_ERROR_MAX_LIMIT_REACHED);
        NAMED(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
        NAMED(CUPTI_ERROR_UNKNOWN);
    default: return CUPTI_ERROR_INVALID_PARAMETER;
    }
}

static CUptiResult change_subscriber(CUpti_CallbackFunc callback, void *data) {
    pthread_mutex_lock(&lock);
    const bool is_change = !subscriber != !callback;
    if (is_change) {
        subscriber = callback;
        subscriber_data = data;
    }
    pthread_mutex_unlock(&lock);
    return is_change  ? CUPTI_SUCCESS
           : callback ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                      : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data) {
    if (!handle || !callback) return CUPTI_ERROR_INVALID_PARAMETER;
    if (setup_fails()) return CUPTI_ERROR_UNKNOWN;
    const CUptiResult result = change_subscriber(callback, data);
    if (result == CUPTI_SUCCESS) *handle = (CUpti_SubscriberHandle)&subscriber;
    feed_from_simulator();
    return result;
}

static bool is_subscriber(CUpti_SubscriberHandle handle) {
    return handle == (CUpti_SubscriberHandle)&subscriber;
}

static void enable_domain(size_t domain, bool enable) {
    for (size_t id = 0; id < VL_COUNT(*enabled); id++) enabled[domain][id] = enable;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    if (!is_subscriber(handle)) return CUPTI_ERROR_INVALID_PARAMETER;
    for (size_t domain = 0; domain < VL_COUNT(enabled); domain++) enable_domain(domain, false);
    return change_subscriber(NULL, NULL);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (!is_subscriber(handle) || domain >= VL_COUNT(enabled) || id >= VL_COUNT(*enabled))
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (enable && setup_fails()) return CUPTI_ERROR_UNKNOWN;
    enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
    if (!is_subscriber(handle) || domain >= VL_COUNT(enabled)) return CUPTI_ERROR_INVALID_PARAMETER;
    if (enable && setup_fails()) return CUPTI_ERROR_UNKNOWN;
    enable_domain(domain, enable);
    return CUPTI_SUCCESS;
}

bool vl_cupti_is_idle(void) {
    pthread_mutex_lock(&lock);
    const bool is_free = !subscriber;
    pthread_mutex_unlock(&lock);
    return is_free && no_kind_is_enabled();
}

/* As with CUPTI, the callback may still run after its owner has unsubscribed. */
static void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (id >= VL_COUNT(*enabled) || !enabled[domain][id]) return;
    pthread_mutex_lock(&lock);
    const CUpti_CallbackFunc callback = subscriber;
    void *given = subscriber_data;
    pthread_mutex_unlock(&lock);
    if (callback) callback(given, domain, id, data);
}

void tell_of_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    tell(CUPTI_CB_DOMAIN_DRIVER_API, id, data);
}

void vl_cupti_make_call(const vl_cupti_call *call) {
    uint64_t scratch = 0;
    CUresult result = (CUresult)call->result;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionName = call->function,
                               .functionParams = call->parameters,
                               .symbolName = call->symbol,
                               .context = vl_cupti_context(call->device),
                               .contextUid = call->context_id,
                               .correlationData = &scratch,
                               .correlationId = call->correlation_id};
    own_clock = call->start_ns;
    tell_of_call(call->callback_id, &data);
    own_clock = 0;
    if (call->during) call->during(call->context);
    data.callbackSite = CUPTI_API_EXIT;
    data.functionReturnValue = &result;
    own_clock = call->end_ns;
    tell_of_call(call->callback_id, &data);
    own_clock = 0;
}

void vl_cupti_make_node(uint32_t graph, uint64_t node, uint32_t original_graph,
                        uint64_t original_node) {
    CUpti_GraphData made = {.graph = (CUgraph)(uintptr_t)graph,
                            .originalGraph = (CUgraph)(uintptr_t)original_graph,
                            .node = (CUgraphNode)(uintptr_t)node,
                            .originalNode = (CUgraphNode)(uintptr_t)original_node};
    tell(CUPTI_CB_DOMAIN_RESOURCE,
         original_node ? CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED
                       : CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
         &(CUpti_ResourceData){.resourceDescriptor = &made});
}
