#include "rule.h"

#include "base/text.h"
#include "cuda_errors.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_RULE = 1023 };
enum key {
    NTH,
    FROM,
    EVERY,
    P,
    COUNT,
    MIN,
    MAX,
    DEVICE,
    PROCESS,
    STACK,
    CALL,
    ERROR,
    STICKY,
    AT,
    WITHIN,
    ONWARD,
    KEY_COUNT
};

static const char *const keys[KEY_COUNT] = {
    "nth",     "from",  "every", "p",     "count",  "min", "max",    "device",
    "process", "stack", "call",  "error", "sticky", "at",  "within", "onward"};

static vl_status parse_whole(enum key key, const char *text, uint64_t least, uint64_t most,
                             uint64_t *value, vl_error *error) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *value >= least && *value <= most)
        return VL_OK;
    return vl_invalid(error, "'%s' takes a whole number from %u, not '%.80s'", keys[key],
                      (unsigned)least, text);
}

static vl_status parse_chance(const char *text, uint64_t *chance, vl_error *error) {
    const char *digit = text;
    *chance = *digit == '1' ? VL_CERTAIN : 0;
    if (*digit == '0' || *digit == '1') digit++;
    if (*digit == '.') {
        uint64_t place = VL_CERTAIN;
        while (isdigit((unsigned char)*++digit))
            *chance += (place /= 10) * (uint64_t)(*digit - '0');
    }
    if (!*digit && *chance > 0 && *chance <= VL_CERTAIN) return VL_OK;
    return vl_invalid(error,
                      "'p' takes a probability above 0 and at most 1, such as 0.1, not "
                      "'%.80s'",
                      text);
}

static vl_status parse_switch(enum key key, const char *text, bool *value, vl_error *error) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes"};
    for (size_t i = 0; i < VL_COUNT(words); i++) {
        *value = i % 2;
        if (!strcasecmp(text, words[i])) return VL_OK;
    }
    return vl_invalid(error, "'%s' takes true or false, not '%.80s'", keys[key], text);
}

static vl_status parse_address(const char *text, uint64_t *address, vl_error *error) {
    *address = strtoull(text, NULL, 16);
    if (*address && strspn(text, "0123456789abcdef") == 12 && !text[12]) return VL_OK;
    return vl_invalid(error, "'at' takes the 12 hex digits that a sweep gave, not '%.80s'", text);
}

static vl_status parse_glob(enum key key, const char *text, char *glob, size_t capacity,
                            vl_error *error) {
    if ((size_t)snprintf(glob, capacity, "%s", text) < capacity) return VL_OK;
    return vl_invalid(error, "'%s' takes at most %zu bytes; shorten it with *", keys[key],
                      capacity - 1);
}

static vl_status parse_value(enum key key, const char *value, vl_rule *rule, vl_error *error) {
    uint64_t device = 0;
    vl_status status = VL_OK;
    switch (key) {
    case NTH: return parse_whole(key, value, 1, UINT64_MAX, &rule->nth, error);
    case FROM: return parse_whole(key, value, 1, UINT64_MAX, &rule->from, error);
    case EVERY: return parse_whole(key, value, 1, UINT64_MAX, &rule->every, error);
    case COUNT: return parse_whole(key, value, 1, UINT64_MAX, &rule->count, error);
    case P: return parse_chance(value, &rule->chance, error);
    case MIN: return vl_size_parse(value, &rule->min, error);
    case MAX: return vl_size_parse(value, &rule->max, error);
    case ERROR: return vl_cuda_error_parse(value, &rule->error, error);
    case STICKY: return parse_switch(key, value, &rule->sticky, error);
    case ONWARD: return parse_switch(key, value, &rule->onward, error);
    case WITHIN: return parse_whole(key, value, 1, UINT64_MAX, &rule->within, error);
    case AT: return parse_address(value, &rule->at, error);
    case DEVICE:
        status = parse_whole(key, value, 0, INT16_MAX, &device, error);
        rule->device = (int)device;
        return status;
    case PROCESS: return parse_glob(key, value, rule->process, sizeof rule->process, error);
    case STACK: return parse_glob(key, value, rule->stack, sizeof rule->stack, error);
    default: return parse_glob(key, value, rule->call, sizeof rule->call, error);
    }
}

static vl_status parse_setting(char *setting, vl_rule *rule, bool *given, vl_error *error) {
    char *value = strchr(setting, '=');
    if (value) *value++ = '\0';
    vl_speller speller = {.given = vl_trim(setting)};
    if (!*speller.given) return vl_invalid(error, "a key is missing: write POINT:KEY=VALUE,...");
    if (!value && isdigit((unsigned char)*speller.given))
        return vl_invalid(error, "'%.40s' has no key; did you mean 'nth=%.40s'?", speller.given,
                          speller.given);
    for (enum key key = 0; key < KEY_COUNT; key++) {
        vl_speller_offer(&speller, keys[key]);
        if (strcmp(speller.given, keys[key]) != 0) continue;
        if (given[key]) return vl_invalid(error, "'%s' is given twice; use two rules", keys[key]);
        given[key] = true;
        if (!value && (key == STICKY || key == ONWARD))
            return parse_value(key, "true", rule, error);
        if (!value || !*(value = vl_trim(value)))
            return vl_invalid(error, "'%s' needs a value: write %s=VALUE", keys[key], keys[key]);
        return parse_value(key, value, rule, error);
    }
    return vl_invalid(
        error,
        "unknown key '%.80s'; did you mean '%s'? The keys are nth, from, "
        "every, p, count, min, max, device, process, stack, call, at, within, onward, "
        "error and sticky",
        speller.given, speller.nearest);
}

vl_status vl_rule_parse(const char *text, vl_rule *rule, vl_error *error) {
    char copy[LONGEST_RULE + 1], *rest = copy;
    bool given[KEY_COUNT] = {false};
    if (snprintf(copy, sizeof copy, "%s", text) > LONGEST_RULE)
        return vl_invalid(error, "a rule has at most %d bytes", LONGEST_RULE);
    *rule = (vl_rule){.max = {.bytes = UINT64_MAX}, .device = -1, .chance = VL_CERTAIN};

    const char *point = vl_trim(strsep(&rest, ":"));
    if (!*point || strchr(point, '='))
        return vl_invalid(error, "a rule starts with a point and a colon, as in alloc:nth=3");
    vl_status status = vl_points_parse(point, &rule->points, error);
    while (status == VL_OK && rest) status = parse_setting(strsep(&rest, ","), rule, given, error);
    if (status != VL_OK) return status;

    if (rule->nth && (rule->from || rule->every))
        return vl_invalid(error, "'nth' picks one call, so it cannot go with 'from' or 'every'");
    if (rule->points & VL_ONLY(TENSOR) && (given[ERROR] || rule->sticky))
        return vl_invalid(error, "a tensor fails with its framework's own out-of-memory error; "
                                 "leave out 'error' and 'sticky'");
    if (!rule->min.share && !rule->max.share && rule->min.bytes > rule->max.bytes)
        return vl_invalid(error, "'min' is above 'max', so no call can match; swap them");
    return VL_OK;
}

vl_status vl_selector_parse(const char *text, vl_rule *rule, vl_error *error) {
    if (vl_rule_parse(text, rule, error) != VL_OK) return VL_ERR_INVALID;
    if (!rule->nth && !rule->from && !rule->every && !rule->count && rule->chance == VL_CERTAIN &&
        !rule->at && !rule->within && !rule->onward)
        return VL_OK;
    return vl_invalid(error,
                      "a sweep chooses the calls itself; leave out nth, from, every, p, count, "
                      "at, within and onward");
}

bool vl_rule_chooses(const vl_rule *rule, uint64_t ordinal, uint64_t seed) {
    if (rule->nth && ordinal != rule->nth) return false;
    if (ordinal < rule->from) return false;
    if (rule->every && (ordinal - rule->from) % rule->every) return false;
    uint64_t state = vl_mix(seed) ^ vl_mix(~ordinal);
    __extension__ unsigned __int128 draw = (unsigned __int128)vl_random(&state) * VL_CERTAIN;
    return (uint64_t)(draw >> 64) < rule->chance;
}
