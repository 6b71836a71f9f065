#include "options.h"

#include "instance.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"
#define DIGITS "0123456789"

typedef enum type { STRATEGY, SWITCH, MILLISECONDS, BYTES, MEBIBYTES, FRACTION } type;

typedef struct option {
    const char *name;
    size_t offset;
    type type;
    unsigned parts;
} option;

#define AT(field) offsetof(vl_options, field)
#define OF_HOST_ARENAS (VL_OF_PINNED_ARENA | VL_OF_HOST_ARENA)
static const option known[] = {
    {"allocator_strategy", AT(strategy), STRATEGY, VL_OF_FACADE},
    {"use_system_allocator", AT(use_system), SWITCH, VL_OF_FACADE},
    {"use_virtual_memory_auto_growth", AT(use_mappings), SWITCH, VL_OF_FACADE},
    {"use_stream_safe_cuda_allocator", AT(stream_safe), SWITCH, VL_OF_FACADE},
    {"gpu_allocator_retry_time", AT(retry_ms), MILLISECONDS, VL_OF_FACADE},
    {"gpu_memory_limit_mb", AT(limit), MEBIBYTES, VL_OF_FACADE},
    {"chunk_size", AT(chunk_size), BYTES, VL_OF_GROWTH},
    {"free_idle_chunk", AT(free_idle_chunk), SWITCH, VL_OF_GROWTH},
    {"free_when_no_cache_hit", AT(free_when_no_cache_hit), SWITCH, VL_OF_GROWTH},
    {"fraction_of_gpu_memory_to_use", AT(device_fraction), FRACTION, VL_OF_DEVICE_ARENA},
    {"initial_gpu_memory_in_mb", AT(first_device_chunk), MEBIBYTES, VL_OF_DEVICE_ARENA},
    {"reallocate_gpu_memory_in_mb", AT(later_device_chunk), MEBIBYTES, VL_OF_DEVICE_ARENA},
    {"fraction_of_cpu_memory_to_use", AT(host_fraction), FRACTION, VL_OF_HOST_ARENA},
    {"initial_cpu_memory_in_mb", AT(host_chunk), MEBIBYTES, VL_OF_HOST_ARENA},
    {"fraction_of_cuda_pinned_memory_to_use", AT(pinned_fraction), FRACTION, VL_OF_PINNED_ARENA},
    {"host_memory_bytes", AT(host_memory), BYTES, OF_HOST_ARENAS},
    {"init_allocated_mem", AT(fill), SWITCH, VL_OF_DEVICE_ARENA | OF_HOST_ARENAS},
    {0}};

static bool read_word(const char *text, const char *const *words, int *index) {
    for (*index = 0; words[*index]; ++*index) {
        if (!strcasecmp(text, words[*index])) return true;
    }
    return false;
}

static bool read_number(const char *text, uint64_t most, uint64_t *number) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, DIGITS)] && errno != ERANGE && *number <= most;
}

/* The program's locale may write 0.5 with a comma. */
static bool read_fraction(const char *text, double *fraction) {
    char *end = NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return false;
    *fraction = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && !*end && *fraction >= 0 && *fraction <= 1;
}

static bool read_value(const char *text, type of, void *field) {
    static const char *const strategies[] = {"auto_growth", "naive_best_fit", "thread_local", NULL};
    static const char *const switches[] = {"false", "true", "0",  "1", "no",
                                           "yes",   "off",  "on", NULL};
    uint64_t number = 0;
    int index = 0;
    bool valid = false;
    switch (of) {
    case STRATEGY:
        valid = read_word(text, strategies, &index);
        *(vl_strategy *)field = (vl_strategy)index;
        return valid;
    case SWITCH:
        valid = read_word(text, switches, &index);
        *(bool *)field = index % 2;
        return valid;
    case MILLISECONDS:
        valid = read_number(text + (*text == '-'), UINT32_MAX, &number);
        *(uint32_t *)field = *text == '-' ? 0 : (uint32_t)number;
        return valid;
    case BYTES: return read_number(text, VL_LARGEST_REQUEST, field);
    case MEBIBYTES:
        valid = read_number(text, VL_LARGEST_REQUEST >> 20, &number);
        *(uint64_t *)field = number << 20;
        return valid;
    default: return read_fraction(text, field);
    }
}

static size_t without_trailing_space(const char *text, size_t length) {
    while (length && strchr(SPACE, text[length - 1])) length--;
    return length;
}

static vl_status set(const option *which, const char *prefix, const char *value,
                     vl_options *options, vl_error *error) {
    static const char *const wanted[] = {
        [STRATEGY] = "auto_growth, naive_best_fit or thread_local",
        [SWITCH] = "true or false",
        [MILLISECONDS] = "a whole number of milliseconds that fits 32 bits",
        [BYTES] = "a whole number of bytes below 2^62, with no unit",
        [MEBIBYTES] = "a whole number of MiB below 2^42, with no unit",
        [FRACTION] = "a number from 0 to 1"};
    char text[64];
    value += strspn(value, SPACE);
    const size_t length = without_trailing_space(value, strlen(value));
    snprintf(text, sizeof text, "%.*s", (int)length, value);
    if (length < sizeof text && read_value(text, which->type, (char *)options + which->offset))
        return VL_OK;
    return vl_report(error, VL_ERR_INVALID, "%s%s must be %s, not '%s'", prefix, which->name,
                     wanted[which->type], text);
}

static vl_status set_from_text(const char *text, unsigned parts, vl_options *options,
                               vl_error *error) {
    char names[sizeof error->message] = "";
    text += strspn(text, SPACE);
    const char *equals = strchrnul(text, '=');
    const size_t length = without_trailing_space(text, (size_t)(equals - text));
    for (const option *next = known; next->name; next++) {
        if (!(next->parts & parts)) continue;
        if (strlen(next->name) == length && !strncmp(next->name, text, length))
            return set(next, "", *equals ? equals + 1 : "", options, error);
        snprintf(names + strlen(names), sizeof names - strlen(names), " %s", next->name);
    }
    return vl_report(error, VL_ERR_INVALID, "unknown option '%.*s'; it takes%s",
                     (int)vl_min(length, 40), text, *names ? names : " none");
}

vl_status vl_read_options(const char *const *list, unsigned parts, vl_options *options,
                          vl_error *error) {
    *options = (vl_options){.stream_safe = true,
                            .retry_ms = 10000,
                            .device_fraction = 0.92,
                            .host_fraction = 1,
                            .pinned_fraction = 0.5,
                            .host_chunk = (uint64_t)500 << 20};
    for (const option *next = known; next->name && parts & VL_OF_FACADE; next++) {
        char variable[64];
        snprintf(variable, sizeof variable, "FLAGS_%s", next->name);
        const char *value = getenv(variable);
        if (value && *value) VL_TRY(set(next, "FLAGS_", value, options, error));
    }
    for (; list && *list; list++) VL_TRY(set_from_text(*list, parts, options, error));
    return VL_OK;
}
