#include "parts.h"

#include <stdio.h>
#include <string.h>

vl_error part_error;
counting_source source;
vl_facade *facade;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char source_calls[512], cuda_calls[512];
static vl_point_set traced;

void expect_status(vl_status found, vl_status expected, const char *of_what) {
    EXPECT(found == expected, "%s should be %s, but gave %s%s%.300s", of_what,
           vl_status_name(expected), vl_status_name(found), found ? ": " : "",
           found ? part_error.message : "");
}

void expect_mention(const vl_error *error, const char *text) {
    EXPECT(strstr(error->message, text), "the message lacks '%s': %.400s", text, error->message);
}

void expect_bytes(uint64_t found, uint64_t expected, const char *of_what) {
    EXPECT(found == expected, "%s should be %s, but is %s", of_what, size_text(expected),
           size_text(found));
}

void use_instance(vl_allocator instance) {
    subject.ops = *instance.ops;
    if (!subject.ops.base_alignment) subject.ops.base_alignment = 256;
    fixture.self = instance.self;
    fixture.created = true;
}

void start_part(const vl_allocator_ops *ops, const char *const *options) {
    destroy();
    source_calls[0] = '\0';
    use_instance((vl_allocator){ops, NULL});
    subject.options = options;
    create();
}

static void append(char *list, const char *item) {
    pthread_mutex_lock(&lock);
    const size_t length = strlen(list);
    snprintf(list + length, sizeof source_calls - length, "%s%s", length ? " " : "", item);
    pthread_mutex_unlock(&lock);
}

static void expect_list(char *list, const char *expected, const char *of_what, const char *whom) {
    EXPECT(!strcmp(list, expected), "%s should call %s as [%s], but called it as [%s]", of_what,
           whom, expected, list);
    list[0] = '\0';
}

static vl_status source_allocate(void *self, const vl_request *request, vl_block *given,
                                 vl_error *error) {
    (void)self;
    pthread_mutex_lock(&lock);
    const bool fits = request->bytes <= vl_subtract(source.capacity, source.held);
    source.last_bytes = request->bytes;
    if (fits) {
        *given = (vl_block){(void *)source.next_address, request->bytes, ~source.next_address};
        source.next_address += request->bytes;
        source.held += request->bytes;
    }
    pthread_mutex_unlock(&lock);
    append(source_calls, text_of("%c%zu", fits ? '+' : '!', request->bytes));
    if (fits) return VL_OK;
    source.refusals++;
    *error = (vl_error){0, "the source refused"};
    void (*hook)(void) = source.after_refusal;
    if (hook) hook();
    return source.refusal;
}

static vl_status source_deallocate(void *self, const vl_request *request, const vl_block *given,
                                   vl_error *error) {
    (void)self, (void)error;
    EXPECT(given->cookie == ~(uintptr_t)given->pointer && given->bytes == request->bytes,
           "the source was given back %p, which is not a block as it gave one", given->pointer);
    source.held -= given->bytes;
    append(source_calls, text_of("-%zu", given->bytes));
    return VL_OK;
}

vl_allocator use_counting_source(void) {
    destroy();
    source = (counting_source){.ops = {.struct_size = sizeof source.ops,
                                       .abi_version = VL_ALLOCATOR_ABI_VERSION,
                                       .allocate = source_allocate,
                                       .deallocate = source_deallocate,
                                       .capabilities = VL_CAP_THREADS},
                               .next_address = SOURCE_BASE,
                               .capacity = VL_GIB << 10,
                               .refusal = VL_ERR_OOM};
    source_calls[0] = '\0';
    fixture.unchecked = true;
    return fixture.source = (vl_allocator){&source.ops, NULL};
}

void expect_source_calls(const char *expected, const char *of_what) {
    expect_list(source_calls, expected, of_what, "its source");
}

static void trace_call(const vl_event *event) {
    if (vl_point_in(event->point, traced)) append(cuda_calls, vl_point_name(event->point));
}

void trace_cuda_calls(vl_point_set points) {
    static const vl_watcher watcher = {.after = trace_call};
    traced = points;
    cuda_calls[0] = '\0';
    add_watcher(&watcher);
}

void expect_cuda_calls(const char *expected, const char *of_what) {
    expect_list(cuda_calls, expected, of_what, "CUDA");
}

vl_status try_start_facade(vl_facade_config config) {
    LIBRARY(vl_facade_destroy)(facade);
    facade = NULL;
    config.struct_size = sizeof config;
    config.host = watched_heap();
    set_operation(ALLOCATE);
    reset_calls();
    return LIBRARY(vl_facade_create)(&config, &facade, &part_error);
}

void start_facade(const char *const *options) {
    start_cuda();
    expect_status(try_start_facade((vl_facade_config){.options = options}), VL_OK,
                  "creating the facade");
}

vl_status try_allocate(vl_place place, size_t bytes, void *stream, vl_allocation **made) {
    vl_allocation *unwanted = NULL;
    reset_calls();
    const vl_status status = LIBRARY(vl_facade_allocate)(facade, place, bytes, stream,
                                                         made ? made : &unwanted, &part_error);
    if (unwanted) free_allocation(unwanted);
    return status;
}

vl_allocation *allocate_at(vl_place place, size_t bytes, void *stream) {
    vl_allocation *made = NULL;
    expect_status(try_allocate(place, bytes, stream, &made), VL_OK,
                  text_of("a request for %s", size_text(bytes)));
    return made;
}

void free_allocation(vl_allocation *freed) {
    expect_status(LIBRARY(vl_allocation_free)(freed, &part_error), VL_OK, "a free");
}

uint64_t release_place(vl_place place) {
    uint64_t released = 0;
    expect_status(LIBRARY(vl_facade_release)(facade, place, &released, &part_error), VL_OK,
                  "a release");
    return released;
}

uint64_t reserved_at(vl_place place) {
    vl_allocator_stats stats = {0};
    expect_status(LIBRARY(vl_facade_stats)(facade, place, &stats, &part_error), VL_OK,
                  "reading statistics");
    return stats.reserved_bytes;
}
