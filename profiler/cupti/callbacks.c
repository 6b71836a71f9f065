#include "callbacks.h"

#include "call_clock.h"
#include "calls.h"

/* A callback can still be running after CUPTI has been told to stop them. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static struct {
    const cupti_library *cupti;
    threads *threads;
    CUpti_SubscriberHandle subscriber;
    uint64_t start_ns;
    bool recording;
} active;
/* A call's entry needs only this, and so takes no lock. CUPTI is never unloaded. */
static __typeof__(cuptiGetTimestamp) *_Atomic read_clock;

static _Thread_local struct {
    uint64_t made_node; /* by the call that is under way */
    uint32_t made_in_graph;
    CUcontext context; /* the last one, to save asking for its device */
    uint32_t context_id, device;
    call_clock clock;
    bool ignored;
} here;

void vl_profiler_ignore_this_thread(void) { here.ignored = true; }

static vl_profile_event new_call_event(uint64_t start_ns) {
    vl_profile_event event;
    vl_profile_event_init(&event);
    event.source = VL_SOURCE_CALLBACK;
    event.start_ns = start_ns;
    event.end_ns = call_clock_read(&here.clock, read_clock);
    event.thread = this_thread_id();
    return event;
}

static void record_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    vl_profile_event event = new_call_event(*data->correlationData);
    if (data->context != here.context || data->contextUid != here.context_id) {
        here.device = device_of(active.cupti, data->context);
        here.context = data->context;
        here.context_id = data->contextUid;
    }
    event.name = data->functionName ? data->functionName : "";
    event.nvtx_range = current_nvtx_range();
    event.device = here.device;
    if (data->context) event.context = data->contextUid;
    event.correlation_id = data->correlationId;
    if (data->functionReturnValue) event.failed = *(const CUresult *)data->functionReturnValue;
    event.graph_id = here.made_in_graph;
    event.graph_node_id = here.made_node;
    describe_call(&(ended_call){active.cupti, id, data, &event});
    threads_record(active.threads, &event);
}

static void on_node(CUpti_CallbackId id, const CUpti_GraphData *data) {
    const cupti_library *cupti = active.cupti;
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
        cupti->cuptiGetGraphNodeId(data->node, &here.made_node);
        if (data->graph) cupti->cuptiGetGraphId(data->graph, &here.made_in_graph);
        return;
    }
    vl_profile_event event = new_call_event(active.start_ns);
    event.type = VL_PROFILE_GRAPH_NODE_MAP;
    cupti->cuptiGetGraphNodeId(data->node, &event.graph_node_id);
    cupti->cuptiGetGraphNodeId(data->originalNode, &event.details.graph.original_node_id);
    threads_record(active.threads, &event);
    here.made_node = here.made_in_graph = 0; /* a clone takes its original's annotation */
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)unused;
    if (here.ignored) return;
    const CUpti_CallbackData *call = domain == CUPTI_CB_DOMAIN_DRIVER_API ? data : NULL;
    if (call && call->callbackSite == CUPTI_API_ENTER) {
        here.made_node = here.made_in_graph = 0;
        *call->correlationData = call_clock_read(&here.clock, read_clock);
        return;
    }
    pthread_rwlock_rdlock(&lock);
    /* A call that began outside the trace is not part of it. */
    if (active.recording && call && *call->correlationData >= active.start_ns)
        record_call(id, call);
    if (active.recording && domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_node(id, ((const CUpti_ResourceData *)data)->resourceDescriptor);
    pthread_rwlock_unlock(&lock);
}

vl_status callbacks_subscribe(const cupti_library *cupti, threads *into, vl_error *error) {
    pthread_rwlock_wrlock(&lock);
    const vl_status status =
        active.cupti
            ? cupti_status(cupti, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, "", error)
            : CUPTI_CALL(cupti, error, cuptiSubscribe, &active.subscriber, on_callback, NULL);
    if (status == VL_OK) {
        active.cupti = cupti;
        active.threads = into;
    }
    pthread_rwlock_unlock(&lock);
    return status;
}

static vl_status enable(CUpti_CallbackDomain domain, CUpti_CallbackId id, vl_error *error) {
    const CUptiResult result = active.cupti->cuptiEnableCallback(1, active.subscriber, domain, id);
    if (result == CUPTI_ERROR_INVALID_PARAMETER) return VL_OK; /* it is older than the call */
    return cupti_status(active.cupti, result, "cuptiEnableCallback", error);
}

vl_status callbacks_enable(uint64_t start_ns, vl_error *error) {
    pthread_rwlock_wrlock(&lock);
    read_clock = active.cupti->cuptiGetTimestamp;
    active.start_ns = start_ns;
    active.recording = true;
    pthread_rwlock_unlock(&lock);
    for (CUpti_CallbackId id = 0; (id = next_traced_call(id));)
        TRY(enable(CUPTI_CB_DOMAIN_DRIVER_API, id, error));
    TRY(enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, error));
    return enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, error);
}

void callbacks_disable(void) {
    pthread_rwlock_wrlock(&lock);
    active.recording = false;
    pthread_rwlock_unlock(&lock);
}

void callbacks_unsubscribe(void) {
    active.cupti->cuptiUnsubscribe(active.subscriber);
    pthread_rwlock_wrlock(&lock);
    active.cupti = NULL;
    pthread_rwlock_unlock(&lock);
}

/* A forked child cannot use CUDA, but may mark ranges, and the locks may be held. */
static void in_forked_child(void) {
    lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    active.recording = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, in_forked_child);
}

uint64_t callbacks_now(void) {
    pthread_rwlock_rdlock(&lock);
    const uint64_t now = active.recording ? cupti_now(active.cupti) : 0;
    pthread_rwlock_unlock(&lock);
    return now;
}

void callbacks_record_range(const char *domain, const char *name, uint64_t thread,
                            uint64_t start_ns) {
    pthread_rwlock_rdlock(&lock);
    if (active.recording) {
        vl_profile_event event = new_call_event(profiler_max(start_ns, active.start_ns));
        event.type = VL_PROFILE_MARKER_RANGE;
        event.name = name;
        event.nvtx_range = domain;
        event.thread = thread;
        event.details.marker.payload = "";
        threads_record(active.threads, &event);
    }
    pthread_rwlock_unlock(&lock);
}
