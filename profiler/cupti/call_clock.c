#include "call_clock.h"

#include <x86intrin.h>

/* At 3 GHz: 2 us, 90 us and 3 ms. With the tolerance, a reading is within about 0.1 us. */
enum { UNINTERRUPTED_CYCLES = 6000, TRUSTED_CYCLES = 1 << 18, PACING_CYCLES = 1 << 23 };
static const double TOLERANCE = 0.0005;

static void measure_pace(call_clock *self) {
    const double pace =
        (double)(self->ns - self->paced_ns) / (double)(self->cycle - self->paced_cycle);
    const bool agrees = pace > self->pace * (1 - TOLERANCE) && pace < self->pace * (1 + TOLERANCE);
    self->trusted_cycles = agrees ? TRUSTED_CYCLES : 0;
    self->pace = pace;
    self->paced_cycle = self->cycle;
    self->paced_ns = self->ns;
}

uint64_t call_clock_read(call_clock *self, __typeof__(cuptiGetTimestamp) *read_cupti) {
    const uint64_t cycle = __rdtsc(), elapsed = cycle - self->cycle;
    uint64_t now = 0;
    if (elapsed < self->trusted_cycles)
        return self->latest_ns = self->ns + (uint64_t)((double)elapsed * self->pace);
    read_cupti(&now);
    const uint64_t after = __rdtsc();
    /* A worked-out reading may have run a little ahead. */
    if (self->trusted_cycles && self->latest_ns - now < 1000) return self->latest_ns;
    if (after - cycle < UNINTERRUPTED_CYCLES) {
        self->cycle = after;
        self->ns = now;
        if (after - self->paced_cycle > PACING_CYCLES) measure_pace(self);
    }
    return now;
}
