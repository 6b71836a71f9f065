/* A later CUDA may give an intercepted call a new form, which would then escape the limit and the
 * rules. A runtime looks up every function as it starts, so only a call of one is reported. */
#include "shim.h"

#include "base/util.h"
#include "core/process.h"
#include "interfaces/cuda_versions.h"

#include <stdio.h>
#include <string.h>

/* No intercepted call takes a floating-point argument, or more words than these. */
#define WORDS(X) X(a), X(b), X(c), X(d), X(e), X(f), X(g), X(h), X(i), X(j), X(k), X(l), X(m), X(n)
#define PARAMETER(name) uint64_t name
#define ARGUMENT(name) name
typedef CUresult (*any_call)(WORDS(PARAMETER));

enum { FORWARDERS = 16 };

static struct forwarded {
    any_call _Atomic real;
    _Atomic bool reported;
    char text[96];
} forwarded[FORWARDERS];

static any_call note_call(struct forwarded *call) {
    if (!atomic_exchange(&call->reported, true)) vl_record_text(VL_RECORD_UNKNOWN_CALL, call->text);
    return call->real;
}

#define SLOTS(X)                                                                                   \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define FORWARDER(slot)                                                                            \
    static CUresult forward_##slot(WORDS(PARAMETER)) {                                             \
        return note_call(&forwarded[slot])(WORDS(ARGUMENT));                                       \
    }
#define NAME(slot) forward_##slot,
SLOTS(FORWARDER)
static const any_call forwarders[FORWARDERS] = {SLOTS(NAME)};

static bool is_intercepted(const char *name) {
    const size_t length = strlen(name);
    for (unsigned call = 0; call < VL_DRIVER_CALL_COUNT; call++) {
        const char *symbol = vl_call_name(call);
        if (!strncmp(symbol, name, length) && (!symbol[length] || symbol[length] == '_'))
            return true;
    }
    return false;
}

void shim_watch_unknown_version(const char *name, int version, void **function) {
    if (version <= VL_NEWEST_KNOWN_CUDA || !is_intercepted(name)) return;
    struct forwarded overflow = {0}, *call = &overflow;
    for (size_t slot = 0; slot < FORWARDERS; slot++) {
        any_call present = NULL;
        const bool is_new =
            atomic_compare_exchange_strong(&forwarded[slot].real, &present, (any_call)*function);
        if (!is_new && present != (any_call)*function) continue;
        *function = (void *)forwarders[slot];
        if (!is_new) return;
        call = &forwarded[slot];
        break;
    }
    snprintf(call->text, sizeof call->text, "%s of CUDA %d.%d", name, version / 1000,
             version % 1000 / 10);
    if (call == &overflow) note_call(call);
}
