/* Checks a run's arguments, and binds the parameters to them. */
#include "run.h"

#include <inttypes.h>
#include <stdlib.h>

static short_text name_of(const vl_argument *argument) {
    return parameter_text(argument->parameter, &argument->index);
}

bool check_alignment(const run *self, size_t allocation, size_t alignment) {
    const void *pointer = self->bindings[allocation].place.pointer;
    return (uintptr_t)pointer % alignment == 0 ||
           INVALID(self->of, "allocation %zu, a %s, must be aligned to %zu bytes but is at %p",
                   allocation, role_names[self->plan->allocations[allocation].role], alignment,
                   pointer);
}

static bool match_argument(run *self, const vl_argument *argument) {
    const vl_allocation wanted = {.parameter = argument->parameter, .index = argument->index};
    const vl_allocation *key = &wanted;
    const vl_allocation *const *found = (const vl_allocation *const *)bsearch(
        (const void *)&key, (const void *)self->layout->parameters, self->layout->parameter_count,
        sizeof(void *), compare_parameters);
    if (!found) return true;
    binding *bound = &self->bindings[*found - self->plan->allocations];
    if (bound->argument) return INVALID(self->of, "%s is given twice", name_of(argument).text);
    bound->argument = argument;
    bound->place = (placement){argument->block.pointer, argument->block.bytes};
    return true;
}

static bool check_parameter(const run *self, const vl_allocation *parameter) {
    const size_t i = (size_t)(parameter - self->plan->allocations);
    const vl_argument *argument = self->bindings[i].argument;
    if (!argument)
        return INVALID(self->of, "there is no argument for %s",
                       parameter_text(parameter->parameter, &parameter->index).text);
    if (!argument->block.pointer && (argument->block.bytes || parameter->bytes))
        return FAIL(self->of, VL_ERR_STATE, "%s is null but not empty; was it donated before?",
                    name_of(argument).text);
    if (argument->block.bytes < (size_t)parameter->bytes)
        return INVALID(self->of, "%s has %zu bytes and needs %" PRId64, name_of(argument).text,
                       argument->block.bytes, parameter->bytes);
    if (self->layout->usages[i].alias == VL_ALIAS_MUST && !is_donated(self, argument))
        return INVALID(self->of, "allocation %zu must alias an output, so donate %s", i,
                       name_of(argument).text);
    return check_alignment(self, i, PARAMETER_ALIGNMENT);
}

static uintptr_t start_of(const vl_argument *argument) {
    return (uintptr_t)argument->block.pointer;
}
static uintptr_t end_of(const vl_argument *argument) {
    return start_of(argument) + argument->block.bytes;
}

static int by_address(const void *left, const void *right) {
    const uintptr_t a = start_of(*(const vl_argument *const *)left);
    const uintptr_t b = start_of(*(const vl_argument *const *)right);
    return (a > b) - (a < b);
}

/* In the order of addresses, a block overlaps an earlier one only if it overlaps the one that
 * reaches furthest. A donated one that overlaps none before it is that one for the next. */
static bool check_donations(run *self) {
    size_t count = 0;
    bool any = false;
    for (size_t i = 0; i < self->argument_count; i++) any |= is_donated(self, &self->arguments[i]);
    if (!any) return true;
    const vl_argument **sorted = (const vl_argument **)arena_allocate(
        &self->scratch, self->argument_count, sizeof(void *), self->of);
    if (!sorted) return false;
    for (const vl_argument *next = self->arguments; next < self->arguments + self->argument_count;
         next++) {
        if (next->block.pointer && next->block.bytes) sorted[count++] = next;
    }
    qsort((void *)sorted, count, sizeof(void *), by_address);
    for (size_t i = 1, furthest = 0; i < count; i++) {
        const vl_argument *earlier = sorted[furthest], *later = sorted[i];
        if (start_of(later) < end_of(earlier) &&
            (is_donated(self, earlier) || is_donated(self, later)))
            return INVALID(self->of, "%s and %s overlap, so neither can be donated",
                           name_of(earlier).text, name_of(later).text);
        if (end_of(later) > end_of(earlier)) furthest = i;
    }
    return true;
}

bool bind_arguments(run *self) {
    for (size_t i = 0; i < self->argument_count; i++) {
        if (!match_argument(self, &self->arguments[i])) return false;
    }
    for (size_t i = 0; i < self->layout->parameter_count; i++) {
        if (!check_parameter(self, self->layout->parameters[i])) return false;
    }
    return check_donations(self);
}
