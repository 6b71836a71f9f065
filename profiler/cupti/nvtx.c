/* The tool behind NVTX's ranges, for a program whose NVTX_INJECTION64_PATH names this library.
 * NVTX asks for it once, perhaps long before a trace starts, so it keeps its own state. */
#define NVTX_NO_IMPL
#include "callbacks.h"

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

enum { LONGEST_NAME = 1024, DEEPEST = 1024, MOST_OPEN_RANGES = 1 << 16 };

typedef struct range {
    struct range *outer;
    const char *domain; /* its handle, which is its name; NULL for the default one */
    uint64_t thread, start_ns;
    char name[];
} range;

static const vl_host_allocator libc;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static string_table registered; /* domains and strings, which NVTX never takes back */
static map started;             /* the ranges that may end on any thread, by id */
static uint64_t range_ids;

static _Thread_local range *innermost;
static _Thread_local unsigned open_ranges, failed_pushes;

const char *current_nvtx_range(void) { return innermost ? innermost->name : ""; }

/* As UTF-8, whatever the locale. */
static const char *narrow(const wchar_t *wide, char *text) {
    char *end = text;
    for (; wide && *wide && end < text + LONGEST_NAME - 5; wide++) {
        const uint32_t code = (uint32_t)*wide & 0x1fffff;
        const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)(more ? (0xff80 >> more & 0xff) | code >> 6 * more : code);
        for (int i = more; i-- > 0;) *end++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    }
    *end = '\0';
    return text;
}

static const char *message_of(const nvtxEventAttributes_t *attributes, char *spare) {
    switch (attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII: return attributes->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE: return narrow(attributes->message.unicode, spare);
    case NVTX_MESSAGE_TYPE_REGISTERED: return (const char *)attributes->message.registered;
    default: return "";
    }
}

#define WIDE(text) narrow(text, (char[LONGEST_NAME]){0})
#define MESSAGE(attributes) message_of(attributes, (char[LONGEST_NAME]){0})

static range *begin_range(nvtxDomainHandle_t domain, const char *name) {
    const size_t length = name ? strnlen(name, LONGEST_NAME) : 0;
    range *begun = malloc(sizeof *begun + length + 1);
    if (!begun) return NULL;
    *begun = (range){NULL, (const char *)domain, this_thread_id(), callbacks_now()};
    if (length) memcpy(begun->name, name, length);
    begun->name[length] = '\0';
    return begun;
}

static void end_range(range *ended) {
    if (!ended) return;
    callbacks_record_range(ended->domain ? ended->domain : "", ended->name, ended->thread,
                           ended->start_ns);
    free(ended);
}

/* Each domain has a stack of its own. */
static int depth_in(nvtxDomainHandle_t domain) {
    int depth = 0;
    for (const range *next = innermost; next; next = next->outer)
        depth += next->domain == (const char *)domain;
    return depth;
}

static int push(nvtxDomainHandle_t domain, const char *name) {
    range *begun = failed_pushes || open_ranges >= DEEPEST ? NULL : begin_range(domain, name);
    if (!begun) {
        failed_pushes++;
        return NVTX_NO_PUSH_POP_TRACKING;
    }
    const int depth = depth_in(domain);
    begun->outer = innermost;
    innermost = begun;
    open_ranges++;
    return depth;
}

static int pop_in(nvtxDomainHandle_t domain) {
    if (failed_pushes) {
        failed_pushes--;
        return NVTX_NO_PUSH_POP_TRACKING;
    }
    range **link = &innermost;
    while (*link && (*link)->domain != (const char *)domain) link = &(*link)->outer;
    range *ended = *link;
    if (!ended) return -1;
    *link = ended->outer;
    open_ranges--;
    end_range(ended);
    return depth_in(domain);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const char *name) {
    range *begun = begin_range(domain, name);
    pthread_mutex_lock(&lock);
    const nvtxRangeId_t id = ++range_ids;
    if (!begun || started.count >= MOST_OPEN_RANGES ||
        !map_add(&started, &libc, id, (uintptr_t)begun))
        free(begun);
    pthread_mutex_unlock(&lock);
    return id;
}

static void end(nvtxRangeId_t id) {
    pthread_mutex_lock(&lock);
    range *ended = map_pointer(&started, id);
    map_remove(&started, id);
    pthread_mutex_unlock(&lock);
    end_range(ended);
}

static const void *keep(const char *text) {
    pthread_mutex_lock(&lock);
    const char *kept = string_intern_or_empty(&registered, &libc, text, 0);
    pthread_mutex_unlock(&lock);
    return kept;
}

typedef const nvtxEventAttributes_t *attributes;
typedef nvtxDomainHandle_t domain;

static int push_ex_in(domain in, attributes given) { return push(in, MESSAGE(given)); }
static int push_ex(attributes given) { return push_ex_in(NULL, given); }
static int push_text(const char *text) { return push(NULL, text); }
static int push_wide(const wchar_t *text) { return push(NULL, WIDE(text)); }
static int pop(void) { return pop_in(NULL); }
static nvtxRangeId_t start_ex_in(domain in, attributes given) { return start(in, MESSAGE(given)); }
static nvtxRangeId_t start_ex(attributes given) { return start_ex_in(NULL, given); }
static nvtxRangeId_t start_text(const char *text) { return start(NULL, text); }
static nvtxRangeId_t start_wide(const wchar_t *text) { return start(NULL, WIDE(text)); }
static void end_in(domain in, nvtxRangeId_t id) { (void)in, end(id); }
static const void *keep_wide(const wchar_t *text) { return keep(WIDE(text)); }
static const void *keep_in(domain in, const char *text) { return (void)in, keep(text); }
static const void *keep_wide_in(domain in, const wchar_t *text) { return keep_in(in, WIDE(text)); }

VL_API int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
#define CORE(id, function)                                                                         \
    {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_##id, (NvtxFunctionPointer)(function)}
#define CORE2(id, function)                                                                        \
    {                                                                                              \
        NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_##id, (NvtxFunctionPointer)(function)                \
    }
    static const struct {
        NvtxCallbackModule module;
        unsigned id;
        NvtxFunctionPointer function;
    } rows[] = {CORE(RangePushEx, push_ex),
                CORE(RangePushA, push_text),
                CORE(RangePushW, push_wide),
                CORE(RangePop, pop),
                CORE(RangeStartEx, start_ex),
                CORE(RangeStartA, start_text),
                CORE(RangeStartW, start_wide),
                CORE(RangeEnd, end),
                CORE2(DomainRangePushEx, push_ex_in),
                CORE2(DomainRangePop, pop_in),
                CORE2(DomainRangeStartEx, start_ex_in),
                CORE2(DomainRangeEnd, end_in),
                CORE2(DomainCreateA, keep),
                CORE2(DomainCreateW, keep_wide),
                CORE2(DomainRegisterStringA, keep_in),
                CORE2(DomainRegisterStringW, keep_wide_in)};
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks) return 0;
    for (size_t i = 0; i < COUNT(rows); i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(rows[i].module, &table, &size) && rows[i].id < size &&
            table[rows[i].id])
            *table[rows[i].id] = rows[i].function;
    }
    return 1;
}
