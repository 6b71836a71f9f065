/* Validates a plan's allocations, constants and outputs. */
#include "layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define INDEX_RULE "must have at most 16 elements, none negative"

static bool check_list(const char *name, const void *items, size_t count, bool required,
                       first_error *of) {
    if (!items && (required || count))
        return INVALID(of, "%s: the plan has no such list; give one, even if it is empty", name);
    return count <= VL_MAX_PLAN_ITEMS ||
           INVALID(of, "%s: there are %zu, and the limit is %d", name, count, VL_MAX_PLAN_ITEMS);
}

static bool check_outline(const vl_plan *plan, first_error *of) {
    if (!plan->name) return INVALID(of, "name: the plan has none; give its module's");
    if (plan->major < 1 || plan->minor < 0)
        return INVALID(of, "compute_capability: %d.%d is not one; give one such as 9.0",
                       plan->major, plan->minor);
    if (!plan->binary && plan->binary_bytes)
        return INVALID(of, "binary: it is NULL but has a size");
    return check_list("thunks", plan->thunks, plan->thunk_count, true, of) &&
           check_list("allocations", plan->allocations, plan->allocation_count, true, of) &&
           check_list("constants", plan->constants, plan->constant_count, false, of) &&
           check_list("outputs", plan->outputs, plan->output_count, false, of);
}

int compare_parameters(const void *left, const void *right) {
    const vl_allocation *a = *(const vl_allocation *const *)left;
    const vl_allocation *b = *(const vl_allocation *const *)right;
    if (a->parameter != b->parameter) return a->parameter < b->parameter ? -1 : 1;
    return compare_indexes(&a->index, &b->index);
}

static bool check_allocations(const vl_plan *plan, layout *made, first_error *of) {
    int64_t total = 0;
    for (size_t i = 0; i < plan->allocation_count; i++) {
        const vl_allocation *next = &plan->allocations[i];
        if (next->role < VL_ROLE_PARAMETER || next->role > VL_ROLE_THREAD_LOCAL)
            return INVALID(of, "allocations[%zu]: it has no role; give it one, such as temp", i);
        if (next->bytes < 0 || __builtin_add_overflow(total, next->bytes, &total) ||
            total > INT64_MAX / 2)
            return INVALID(of, "allocations[%zu]: sizes must be from 0, and total below 2^62", i);
        if (next->space != VL_MEMORY_DEVICE && next->space != VL_MEMORY_PINNED)
            return INVALID(of, "allocations[%zu]: its space must be device or pinned", i);
        if (next->role != VL_ROLE_PARAMETER) continue;
        if (next->parameter < 0 || !is_valid_index(&next->index))
            return INVALID(
                of, "allocations[%zu]: its parameter must be from 0, and its index " INDEX_RULE, i);
        made->parameters[made->parameter_count++] = next;
    }
    const vl_allocation **sorted = made->parameters;
    qsort((void *)sorted, made->parameter_count, sizeof(void *), compare_parameters);
    for (size_t i = 1; i < made->parameter_count; i++) {
        if (!compare_parameters((const void *)&sorted[i - 1], (const void *)&sorted[i]))
            return INVALID(of, "allocations[%td]: allocation %td is %s too; keep one",
                           sorted[i] - plan->allocations, sorted[i - 1] - plan->allocations,
                           parameter_text(sorted[i]->parameter, &sorted[i]->index).text);
    }
    return true;
}

static bool check_reference(const vl_plan *plan, const char *list, size_t item, int32_t allocation,
                            first_error *of) {
    return (size_t)allocation < plan->allocation_count ||
           INVALID(of, "%s[%zu]: there is no allocation %d; the plan has %zu, counted from 0", list,
                   item, allocation, plan->allocation_count);
}

static bool check_constants(const vl_plan *plan, layout *made, first_error *of) {
    for (size_t i = 0; i < plan->constant_count; i++) {
        const vl_constant *next = &plan->constants[i];
        if (!next->symbol || !*next->symbol || (next->bytes && !next->content))
            return INVALID(of, "constants[%zu]: it needs a symbol, and content if it has a size",
                           i);
        if (next->allocation == VL_NO_ALLOCATION) continue;
        if (!check_reference(plan, "constants", i, next->allocation, of)) return false;
        if (plan->allocations[next->allocation].role != VL_ROLE_CONSTANT)
            return INVALID(of, "constants[%zu]: the role of allocation %d must be constant", i,
                           next->allocation);
        if (made->usages[next->allocation].has_constant)
            return INVALID(of, "constants[%zu]: allocation %d has a constant already; keep one", i,
                           next->allocation);
        made->usages[next->allocation].has_constant = true;
    }
    for (size_t i = 0; i < plan->allocation_count; i++) {
        if (plan->allocations[i].role == VL_ROLE_CONSTANT && !made->usages[i].has_constant)
            return INVALID(of, "allocations[%zu]: no constant names it; add one to constants", i);
    }
    return true;
}

static bool check_alias(const vl_output *output, size_t i, const vl_allocation *home, usage *used,
                        first_error *of) {
    const vl_alias *alias = &output->info.alias;
    if (alias->kind != VL_ALIAS_MAY && alias->kind != VL_ALIAS_MUST)
        return INVALID(of, "outputs[%zu]: the kind of its alias must be may or must", i);
    if (home->role != VL_ROLE_PARAMETER || home->parameter != alias->parameter ||
        compare_indexes(&home->index, &alias->index))
        return INVALID(of, "outputs[%zu]: it aliases %s, so it must name that allocation, not %d",
                       i, parameter_text(alias->parameter, &alias->index).text,
                       output->info.allocation);
    if (output->bytes && output->bytes != home->bytes)
        return INVALID(of, "outputs[%zu]: it must have the %" PRId64 " bytes of what it aliases", i,
                       home->bytes);
    if (used->alias)
        return INVALID(of, "outputs[%zu]: another output aliases %s too; keep one alias", i,
                       parameter_text(alias->parameter, &alias->index).text);
    used->alias = alias->kind;
    return true;
}

static bool check_output(const vl_plan *plan, size_t i, layout *made, first_error *of) {
    const vl_output *output = &plan->outputs[i];
    if (!is_valid_index(&output->index))
        return INVALID(of, "outputs[%zu]: its index " INDEX_RULE, i);
    if (!check_reference(plan, "outputs", i, output->info.allocation, of)) return false;
    const vl_allocation *home = &plan->allocations[output->info.allocation];
    usage *used = &made->usages[output->info.allocation];
    if (home->role == VL_ROLE_TEMP || home->role == VL_ROLE_THREAD_LOCAL)
        return INVALID(of, "outputs[%zu]: allocation %d is a %s; make it a live-out", i,
                       output->info.allocation, role_names[home->role]);
    if (output->bytes < 0 || output->bytes > home->bytes)
        return INVALID(of, "outputs[%zu]: its size must be within its allocation's %" PRId64, i,
                       home->bytes);
    if (output->info.passthrough && home->role != VL_ROLE_PARAMETER)
        return INVALID(of, "outputs[%zu]: only a parameter can be a passthrough", i);
    used->is_output = true;
    used->is_passed_through |= output->info.passthrough;
    return !output->info.alias.kind || check_alias(output, i, home, used, of);
}

static int compare_outputs(const void *a, const void *b) {
    return compare_indexes(&(*(const vl_output *const *)a)->index,
                           &(*(const vl_output *const *)b)->index);
}

static bool begins(const vl_shape_index *outer, const vl_shape_index *inner) {
    return outer->length <= inner->length &&
           !memcmp(outer->path, inner->path, outer->length * sizeof *outer->path);
}

static bool check_outputs(const vl_plan *plan, layout *made, first_error *of) {
    for (size_t i = 0; i < plan->output_count; i++) {
        made->outputs[i] = &plan->outputs[i];
        if (!check_output(plan, i, made, of)) return false;
    }
    qsort((void *)made->outputs, plan->output_count, sizeof(void *), compare_outputs);
    for (size_t i = 0; i < plan->output_count; i++) {
        const vl_output *output = made->outputs[i];
        const bool is_last = i + 1 == plan->output_count;
        const vl_output *next = made->outputs[is_last ? i : i + 1];
        const bool is_table = !is_last && begins(&output->index, &next->index);
        usage *used = &made->usages[output->info.allocation];
        if (is_table && output->index.length == next->index.length)
            return INVALID(of, "outputs[%td]: another output has the index %s too; keep one",
                           next - plan->outputs, index_text(&next->index).text);
        if (!output->info.alias.kind || output->info.passthrough || is_table) continue;
        if (used->is_passed_through)
            return INVALID(of,
                           "outputs[%td]: it overwrites a parameter that another output passes "
                           "through; copy one of them to a live-out",
                           output - plan->outputs);
        used->needs_protection = true;
    }
    return true;
}

bool lay_out(const vl_plan *plan, layout *made, arena *in, first_error *of) {
    if (!check_outline(plan, of)) return false;
    *made = (layout){
        .usages = arena_allocate(in, plan->allocation_count, sizeof(usage), of),
        .parameters =
            (const vl_allocation **)arena_allocate(in, plan->allocation_count, sizeof(void *), of),
        .outputs = (const vl_output **)arena_allocate(in, plan->output_count, sizeof(void *), of)};
    return is_ok(of) && check_allocations(plan, made, of) && check_constants(plan, made, of) &&
           check_outputs(plan, made, of) && lay_out_thunks(plan, made, in, of);
}

bool is_valid_plan(const vl_plan *plan, first_error *of) {
    arena scratch = {0};
    layout unused;
    const bool valid = lay_out(plan, &unused, &scratch, of);
    arena_free(scratch);
    return valid;
}
