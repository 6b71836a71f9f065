/* Every parser of a word or a short list, each given the whole input: sizes, a session's settings,
 * --declare, CUDA_VISIBLE_DEVICES, PCI addresses and kernels' names. */
#include "base/util.h"
#include "core/session.h"
#include "fuzz/target.h"
#include "interfaces/model_host.h"
#include "sim/model/visible_cards.h"
#include "sim/runtime/kernel_name.h"
#include "subjects/loading.h"

#include <inttypes.h>

static void read_size(const char *text) {
    vl_error error = {0};
    vl_size size, again;
    char digits[24];
    if (!is_accepted(vl_size_parse(text, &size, &error), &error)) return;
    HOLDS(!size.share || (!size.bytes && vl_size_bytes(size, VL_GIB) <= VL_GIB));
    snprintf(digits, sizeof digits, "%" PRIu64, size.bytes);
    HOLDS(vl_size_parse(digits, &again, &error) == VL_OK && again.bytes == size.bytes);
}

static void read_settings(const char *text) {
    static const char *const names[] = {"device-limit", "seed", "devices", "card-name"};
    static vl_session session = {.lock = PTHREAD_MUTEX_INITIALIZER};
    vl_error error = {0};
    for (size_t i = 0; i < VL_COUNT(names); i++)
        is_accepted(vl_session_set(&session, names[i], text, &error), &error);
    HOLDS(session.machine.device_count >= 0 && session.machine.device_count <= VL_MAX_DEVICES);
}

static void read_visible_cards(const char *text, int present) {
    int cards[VL_MAX_DEVICES];
    const int count = visible_cards(text, present, cards);
    HOLDS(count <= present);
    for (int i = 0; i < count; i++) HOLDS(cards[i] >= 0 && cards[i] < present);
}

void fuzz(char *text, size_t size) {
    vl_error error = {0};
    read_size(text);
    read_settings(text);
    read_visible_cards(text, 1 + (int)(size % 4));
    is_accepted(read_declarations(text, &error), &error);
    HOLDS(vl_model_card_at(text) >= -1);
    HOLDS(ptx_version(text, 90) > 0 && ptx_version(text, 90) <= 90);
}
