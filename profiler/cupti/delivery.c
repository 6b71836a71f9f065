#include "delivery.h"

/* CUPTI's callbacks have no argument of ours, and may come after a profiler is gone. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static delivery *current;
static buffer *lent;
static uint64_t traces;

static void CUPTIAPI lend_buffer(uint8_t **data, size_t *bytes, size_t *most_records) {
    pthread_mutex_lock(&lock);
    buffer *given = current ? pool_get(&current->pool) : NULL;
    *data = given ? given->data : NULL;
    *bytes = given ? current->pool.buffer_bytes : 0;
    *most_records = 0;
    if (given) {
        given->trace = current->trace;
        given->next = lent;
        lent = given;
    }
    pthread_mutex_unlock(&lock);
}

/* NULL for one that an earlier client of CUPTI lent. */
static buffer *end_loan(const uint8_t *data) {
    buffer **link = &lent;
    while (*link && (*link)->data != data) link = &(*link)->next;
    buffer *found = *link;
    if (found) *link = found->next;
    return found;
}

static void keep_or_drop(delivery *self, buffer *filled) {
    record_walk walk = {.data = filled->data, .valid_bytes = filled->valid_bytes};
    uint64_t count = 0;
    while (walk.valid_bytes && next_record(&self->cupti, &walk)) count++;
    self->dropped[VL_DROP_CORRUPT] += walk.corrupt;
    const uint64_t room = self->record_limit - self->records_kept;
    filled->records = profiler_min(count, room);
    self->records_kept += filled->records;
    self->dropped[room ? VL_DROP_RECORD_LIMIT : VL_DROP_BUFFER] += count - filled->records;
    if (filled->records)
        pool_keep(filled);
    else
        pool_reclaim(filled);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes,
                                 size_t valid_bytes) {
    (void)context, (void)stream, (void)bytes;
    pthread_mutex_lock(&lock);
    buffer *returned = end_loan(data);
    if (returned && !returned->pool) {
        pool_free(returned);
    } else if (returned && current && returned->pool == &current->pool) {
        returned->valid_bytes = profiler_min(valid_bytes, current->pool.buffer_bytes);
        keep_or_drop(current, returned);
    } else if (returned) {
        pool_reclaim(returned);
    }
    pthread_mutex_unlock(&lock);
}

void delivery_init(delivery *self, const vl_profiler_config *config) {
    *self = (delivery){.record_limit = or_unlimited(config->max_records)};
    pool_init(&self->pool, config);
}

void delivery_destroy(delivery *self) {
    pthread_mutex_lock(&lock);
    for (buffer *next = lent; next; next = next->next) {
        if (next->pool == &self->pool) next->pool = NULL;
    }
    pool_empty(&self->pool);
    pthread_mutex_unlock(&lock);
}

/* Asking resets CUPTI's count. */
static uint64_t lost_by_cupti(const cupti_library *cupti) {
    size_t count = 0;
    return cupti->cuptiActivityGetNumDroppedRecords(NULL, 0, &count) == CUPTI_SUCCESS ? count : 0;
}

vl_status delivery_begin(delivery *self, const cupti_library *cupti, uint64_t start_ns,
                         vl_error *error) {
    TRY(CUPTI_CALL(cupti, error, cuptiActivityRegisterCallbacks, lend_buffer, take_buffer));
    lost_by_cupti(cupti);
    pthread_mutex_lock(&lock);
    self->cupti = *cupti;
    self->trace = ++traces;
    self->start_ns = start_ns;
    self->records_kept = 0;
    current = self;
    pthread_mutex_unlock(&lock);
    return VL_OK;
}

void delivery_end(delivery *self) {
    pthread_mutex_lock(&lock);
    if (current == self) current = NULL;
    pthread_mutex_unlock(&lock);
}

typedef struct since {
    uint64_t start_ns;
    const event_sink *sink;
} since;

static void take_if_new(void *context, const vl_profile_event *event) {
    const since *filter = context;
    if (event->start_ns >= filter->start_ns) filter->sink->take(filter->sink->context, event);
}

static void convert(const delivery *self, buffer *filled, const event_sink *sink) {
    /* One that was lent in an earlier trace may hold that trace's records before ours. */
    const event_sink only_new = {take_if_new, &(since){self->start_ns, sink}};
    record_walk walk = {.data = filled->data, .valid_bytes = filled->valid_bytes};
    for (uint64_t i = 0; i < filled->records && next_record(&self->cupti, &walk); i++)
        decode_record(walk.record, filled->trace == self->trace ? sink : &only_new);
}

void delivery_convert(delivery *self, const event_sink *sink, uint64_t *dropped) {
    dropped[VL_DROP_DRIVER] += lost_by_cupti(&self->cupti);
    pthread_mutex_lock(&lock);
    const bool has_ended = current != self;
    buffer *filled = pool_take(&self->pool);
    for (int reason = 0; reason < VL_DROP_REASONS; reason++)
        dropped[reason] += self->dropped[reason];
    memset(self->dropped, 0, sizeof self->dropped);
    pthread_mutex_unlock(&lock);
    for (buffer *next = NULL; filled; filled = next) {
        next = filled->next;
        convert(self, filled, sink);
        pthread_mutex_lock(&lock);
        (has_ended ? pool_free : pool_reclaim)(filled);
        pthread_mutex_unlock(&lock);
    }
}
