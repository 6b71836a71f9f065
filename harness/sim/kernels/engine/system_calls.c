/* The functions that PTX takes from the driver: printf, assert, and the device's heap. */
#include "system_calls.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_STRING = 1 << 16, WIDEST_FIELD = 4096 };

static unsigned char *part_of_frame(const caller *from, frame_part part) {
    const warp *on = from->on;
    const uint64_t frame = get(on, on->worker->grid->program->fixed[FIXED_FRAME], from->lane);
    return on->local + (size_t)from->lane * on->local_bytes + frame + part.offset;
}

void read_argument(const caller *from, size_t index, void *to, size_t bytes) {
    memset(to, 0, bytes);
    if (index >= from->record->arguments.count) return;
    const frame_part part = from->record->arguments.items[index];
    if (part.bytes) memcpy(to, part_of_frame(from, part), vl_min(part.bytes, bytes));
}

uint64_t argument(const caller *from, size_t index) {
    uint64_t bits = 0;
    read_argument(from, index, &bits, sizeof bits);
    return bits;
}

void give_result(const caller *from, uint64_t bits) {
    const frame_part part = from->record->result;
    if (part.bytes) memcpy(part_of_frame(from, part), &bits, vl_min(part.bytes, sizeof bits));
}

static uint64_t load(const caller *from, uint64_t address, unsigned bytes) {
    uint64_t bits = 0;
    memcpy(&bits,
           locate(from->on, from->in, from->lane, SPACE_GENERIC, address, bytes, ACCESS_READ),
           bytes);
    charge(from->on, 4);
    return bits;
}

/* Texts are kept by the worker, since any load may stop it. */
static const char *load_string(const caller *from, uint64_t address) {
    size_t length = 0;
    if (!address) return "(null)";
    while (length < LONGEST_STRING && load(from, address + length, 1)) length++;
    char *string = arena_take(&from->on->worker->scratch, length + 1);
    for (size_t i = 0; i < length; i++) string[i] = (char)load(from, address + i, 1);
    return string;
}

static uint64_t next_value(const caller *from, uint64_t *next, unsigned bytes) {
    *next = vl_round_up(*next, bytes) + bytes;
    return load(from, *next - bytes, bytes);
}

static void append(worker *self, const char *format, ...) VL_PRINTF(2);
static void append(worker *self, const char *format, ...) {
    char *made = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&made, format, arguments);
    va_end(arguments);
    for (int i = 0; i < length; i++) *APPEND(self->last_words) = made[i];
    if (length >= 0) free(made);
}

static int read_field(const caller *from, const char **format, uint64_t *next) {
    const long given =
        **format == '*' ? (int32_t)next_value(from, next, 4) : strtol(*format, NULL, 10);
    *format += **format == '*' ? 1 : strspn(*format, "0123456789");
    return given < -WIDEST_FIELD ? -WIDEST_FIELD : given > WIDEST_FIELD ? WIDEST_FIELD : (int)given;
}

static data_type short_type(const char *format) {
    if (format[0] != 'h') return S32;
    return format[1] == 'h' ? S8 : S16;
}

/* `format` is just after a percent sign. The host's printf gets only what was checked here. */
static const char *convert(const caller *from, const char *format, uint64_t *next) {
    worker *self = from->on->worker;
    const char *flags = format;
    const int flag_count = (int)vl_min(strspn(format, "-+ #0"), 8);
    format += flag_count;
    const int width = read_field(from, &format, next);
    const bool has_precision = *format == '.';
    format += has_precision;
    const int precision = has_precision ? read_field(from, &format, next) : -1;
    const bool is_long = *format && strchr("lzjt", *format);
    const data_type type = is_long ? S64 : short_type(format);
    format += strspn(format, "lzjth");
    const bool is_whole = *format && strchr("diouxX", *format);
    char own[24];
    snprintf(own, sizeof own, "%%%.*s*.*%s%c", flag_count, flags, is_whole ? "ll" : "", *format);
    if (is_whole) {
        const uint64_t whole = next_value(from, next, is_long ? 8 : 4);
        append(self, own, width, precision,
               strchr("di", *format) ? extended(whole, type) : low_bits(whole, bits_of(type)));
    } else if (*format && strchr("eEfFgGaA", *format)) {
        const uint64_t raw = next_value(from, next, 8);
        double real = 0;
        memcpy(&real, &raw, sizeof real);
        append(self, own, width, precision, real);
    } else if (*format == 's') {
        append(self, own, width, precision, load_string(from, next_value(from, next, 8)));
    } else if (*format == 'p') {
        append(self, own, width, precision, (void *)(uintptr_t)next_value(from, next, 8));
    } else if (*format == 'c') {
        append(self, own, width, precision, (int)next_value(from, next, 4));
    } else {
        append(self, "%%%.*s", (int)(format - flags) + 1, flags);
    }
    return format + (*format != '\0');
}

static void print(const caller *from) {
    worker *self = from->on->worker;
    const vl_launch *launch = self->grid->launch;
    uint64_t next = argument(from, 1), count = 0;
    for (const char *format = argument(from, 0) ? load_string(from, argument(from, 0)) : "";
         *format;) {
        if (format[0] != '%' || format[1] == '%') {
            *APPEND(self->last_words) = *format;
            format += 1 + (*format == '%');
        } else {
            format = convert(from, format + 1, &next);
            count++;
        }
    }
    if (self->last_words.count)
        launch->services->print(launch->state, self->last_words.items, self->last_words.count,
                                false);
    charge(from->on, 256 + self->last_words.count);
    self->last_words.count = 0;
    give_result(from, argument(from, 0) ? count : UINT64_MAX);
}

static void describe_failed_assertion(const caller *from) {
    const vl_misuse place = misuse_at(from->on, from->in, from->lane, VL_MISUSE_NONE);
    append(from->on->worker,
           "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
           load_string(from, argument(from, 1)), (unsigned)argument(from, 2),
           load_string(from, argument(from, 3)), place.block[0], place.block[1], place.block[2],
           place.thread[0], place.thread[1], place.thread[2], load_string(from, argument(from, 0)));
}

void release_on_heap(const caller *from) {
    const vl_launch *launch = from->on->worker->grid->launch;
    vl_misuse misuse = misuse_at(from->on, from->in, from->lane, VL_MISUSE_FREE);
    misuse.address = argument(from, 0);
    forget_window_at(from->on->worker, misuse.address);
    if (misuse.address && !launch->services->release(launch->state, misuse.address))
        note_misuse(from->on, misuse, 0);
}

/* Only an assert can come here while other workers run. */
void run_system_call(warp *on, const instruction *in, const char *name, uint32_t lanes) {
    const vl_launch *launch = on->worker->grid->launch;
    instruction access = *in;
    access.target = 0;
    if (strcmp(name, "__assertfail") != 0) on->worker->grid->used->is_whole = false;
    access.origin = VL_FROM_ANYWHERE;
    EACH_LANE(lane, lanes) {
        const caller from = {on, &access, &on->worker->grid->program->calls.items[in->target],
                             lane};
        if (!strcmp(name, "vprintf")) {
            print(&from);
        } else if (!strcmp(name, "__assertfail")) {
            describe_failed_assertion(&from);
        } else if (!strcmp(name, "malloc")) {
            give_result(&from, launch->services->allocate(launch->state, argument(&from, 0)));
        } else if (!strcmp(name, "free")) {
            release_on_heap(&from);
        } else if (!strcmp(name, "cudaGraphSetConditional")) {
            if (!launch->services->set_condition(argument(&from, 0), (unsigned)argument(&from, 1)))
                stop_for_lack(on, "conditions that belong to no graph");
        } else if (!call_device_runtime(&from, name)) {
            char what[VL_KERNEL_TEXT_BYTES];
            snprintf(what, sizeof what, "the device function %.150s, which no PTX defines", name);
            stop_for_lack(on, what);
        }
        arena_clear(&on->worker->scratch);
    }
    if (!strcmp(name, "__assertfail")) stop(on->worker, VL_KERNEL_FAILED, ERROR_ASSERT, "");
    charge_lanes(on, lanes, 64);
    on->has_written = on->worker->has_lasting_effects = true;
}
