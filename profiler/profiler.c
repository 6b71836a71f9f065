/* A profiler's life: its traces, and where their events go. */
#include "cupti/callbacks.h"
#include "cupti/delivery.h"
#include "cupti/kinds.h"
#include "journal.h"

#include <time.h>
#include <unistd.h>

#define LARGEST_BUFFER ((uint64_t)1 << 30)

struct vl_profiler {
    pthread_mutex_t lock; /* over starts, flushes and stops */
    vl_host_allocator host;
    char *cupti_path;
    trace_facts facts;
    bool knows_devices, tracing, has_profile;
    cupti_library cupti;
    threads threads;
    delivery delivery;
    journal *journal;
    vl_profile profile; /* with a journal, only its counts are used */
};

static vl_status check_config(const vl_profiler_config *config, vl_error *error) {
    if (!config || config->struct_size < sizeof *config)
        return FAILURE(VL_ERR_INVALID, error, "begin the config with vl_profiler_defaults()");
    if (config->kinds & ~(uint32_t)VL_RECORD_EVERY_KIND)
        return FAILURE(VL_ERR_INVALID, error, "kinds has a bit that is no vl_record_kinds");
    if (config->buffer_bytes > LARGEST_BUFFER)
        return FAILURE(VL_ERR_INVALID, error, "a buffer can be at most 1 GiB");
    if (config->devices && config->device_count > MOST_DEVICES)
        return FAILURE(VL_ERR_INVALID, error, "there can be at most %d devices", MOST_DEVICES);
    if (!config->host.allocate != !config->host.deallocate)
        return FAILURE(VL_ERR_INVALID, error, "the host allocator needs both its functions");
    return VL_OK;
}

vl_status vl_profiler_create(const vl_profiler_config *config, vl_profiler **made,
                             vl_error *error) {
    TRY(check_config(config, error));
    vl_profiler *self = host_allocate(&config->host, sizeof *self);
    if (!self) return NO_MEMORY(error);
    *self = (vl_profiler){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .host = config->host,
                          .facts = {.max_annotations = config->max_annotations,
                                    .records_only = config->records_only,
                                    .kinds = config->kinds},
                          .knows_devices = config->devices,
                          .profile.host = config->host};
    if (config->devices) {
        self->facts.device_count = config->device_count;
        memcpy(self->facts.devices, config->devices,
               config->device_count * sizeof *config->devices);
    }
    threads_init(&self->threads, config);
    delivery_init(&self->delivery, config);
    if (config->cupti_library) {
        self->cupti_path = host_copy_text(&self->host, config->cupti_library);
        if (!self->cupti_path) {
            vl_profiler_destroy(self);
            return NO_MEMORY(error);
        }
    }
    *made = self;
    return VL_OK;
}

void vl_profiler_destroy(vl_profiler *self) {
    if (!self) return;
    const vl_host_allocator host = self->host;
    vl_profiler_stop(self, NULL);
    delivery_destroy(&self->delivery);
    threads_destroy(&self->threads);
    profile_clear(&self->profile);
    journal_destroy(self->journal);
    host_free(&host, self->cupti_path);
    host_free(&host, self);
}

static vl_status use_journal(vl_profiler *self, const char *path, vl_error *error) {
    if (self->tracing) return FAILURE(VL_ERR_STATE, error, "stop the trace first");
    journal *made = path ? journal_create(&self->host, path) : NULL;
    if (path && !made) return NO_MEMORY(error);
    journal_destroy(self->journal);
    self->journal = made;
    return VL_OK;
}

static void keep_event(vl_profiler *self, journal_kind kind, const vl_profile_event *event) {
    if (!self->journal)
        profile_add_record(&self->profile, event);
    else if (!journal_add_event(self->journal, kind, event))
        self->profile.dropped[VL_DROP_NO_MEMORY]++;
}

static void keep_record(void *self, const vl_profile_event *event) {
    keep_event(self, JOURNAL_RECORD, event);
}

static void keep_calls(void *context, queue_contents *contents) {
    vl_profiler *self = context;
    self->profile.dropped[VL_DROP_CALL_LIMIT] += contents->over_limit;
    self->profile.dropped[VL_DROP_NO_MEMORY] += contents->no_memory;
    if (!self->journal) {
        profile_adopt(&self->profile, contents);
        return;
    }
    EACH_EVENT(call, &contents->events) keep_event(self, JOURNAL_CALL, call);
    for (size_t i = 0; i < contents->scope_parents.capacity; i++) {
        const map_slot *link = &contents->scope_parents.slots[i];
        if (link->value) journal_add(self->journal, JOURNAL_SCOPE, link, sizeof *link);
    }
}

static vl_status collect(vl_profiler *self, vl_error *error) {
    vl_profile *profile = &self->profile;
    if (self->journal) journal_open(self->journal);
    /* Without a journal the calls may as well stay where they are, in full blocks. */
    if (self->journal || !self->tracing) threads_drain(&self->threads, keep_calls, self);
    delivery_convert(&self->delivery, &(event_sink){keep_record, self}, profile->dropped);
    if (!self->journal) return VL_OK;
    if (memcmp(profile->dropped, (uint64_t[VL_DROP_REASONS]){0}, sizeof profile->dropped) != 0)
        journal_add(self->journal, JOURNAL_DROPPED, profile->dropped, sizeof profile->dropped);
    if (!self->tracing)
        journal_add(self->journal, JOURNAL_END, &profile->end_ns, sizeof profile->end_ns);
    return journal_close(self->journal, error);
}

static vl_status stop(vl_profiler *self, vl_error *error) {
    if (!self->tracing) return FAILURE(VL_ERR_STATE, error, "the profiler is not tracing");
    const cupti_library *cupti = &self->cupti;
    callbacks_disable();
    disable_kinds(cupti, self->facts.kinds);
    const vl_status flushed =
        CUPTI_CALL(cupti, error, cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    self->profile.end_ns = cupti_now(cupti);
    delivery_end(&self->delivery);
    self->tracing = false;
    const vl_status collected = collect(self, error);
    callbacks_unsubscribe();
    profile_finish(&self->profile);
    self->has_profile = !self->journal;
    return collected != VL_OK ? collected : flushed;
}

static void note_start(trace_facts *facts, const cupti_library *cupti) {
    struct timespec now;
    cupti_now(cupti); /* the first reading may be slow, and the two clocks must agree */
    facts->start_ns = cupti_now(cupti);
    clock_gettime(CLOCK_MONOTONIC, &now);
    facts->monotonic_start_ns = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
    facts->process = (uint32_t)getpid();
    facts->cupti_version = cupti->version;
    facts->simulated = cupti->simulated;
}

static vl_status begin_trace(vl_profiler *self, vl_error *error) {
    profile_clear(&self->profile);
    self->has_profile = false;
    threads_begin_trace(&self->threads);
    note_start(&self->facts, &self->cupti);
    self->profile.facts = self->facts;
    if (self->journal) TRY(journal_begin(self->journal, &self->facts, error));
    return delivery_begin(&self->delivery, &self->cupti, self->facts.start_ns, error);
}

static vl_status start(vl_profiler *self, vl_error *error) {
    if (self->tracing) return FAILURE(VL_ERR_STATE, error, "the profiler is already tracing");
    TRY(open_cupti(self->cupti_path, &self->cupti, error));
    if (!self->knows_devices) TRY(ask_for_devices(&self->facts, error));
    self->knows_devices = true;
    TRY(callbacks_subscribe(&self->cupti, &self->threads, error));
    vl_status status = begin_trace(self, error);
    if (status != VL_OK) {
        callbacks_unsubscribe();
        return status;
    }
    self->tracing = true;
    status = callbacks_enable(self->facts.start_ns, error);
    if (status == VL_OK) status = enable_kinds(&self->cupti, self->facts.kinds, error);
    if (status != VL_OK) stop(self, NULL);
    return status;
}

static vl_status flush(vl_profiler *self, vl_error *error) {
    if (!self->tracing) return FAILURE(VL_ERR_STATE, error, "the profiler is not tracing");
    const vl_status flushed = CUPTI_CALL(&self->cupti, error, cuptiActivityFlushAll, 0);
    TRY(collect(self, error));
    return flushed;
}

#define LOCKED(call) (pthread_mutex_lock(&self->lock), unlocked(self, call))

static vl_status unlocked(vl_profiler *self, vl_status status) {
    pthread_mutex_unlock(&self->lock);
    return status;
}

vl_status vl_profiler_use_journal(vl_profiler *self, const char *path, vl_error *error) {
    return LOCKED(use_journal(self, path, error));
}

vl_status vl_profiler_start(vl_profiler *self, vl_error *error) {
    return LOCKED(start(self, error));
}

vl_status vl_profiler_flush(vl_profiler *self, vl_error *error) {
    return LOCKED(flush(self, error));
}

vl_status vl_profiler_stop(vl_profiler *self, vl_error *error) { return LOCKED(stop(self, error)); }

const vl_profile *vl_profiler_profile(const vl_profiler *self) {
    return self->has_profile ? &self->profile : NULL;
}

int64_t vl_profiler_push(vl_profiler *self, const char *name) {
    return threads_push(&self->threads, name ? name : "");
}

void vl_profiler_pop(vl_profiler *self) { threads_pop(&self->threads); }
