/* Deriving, comparing and encoding output info. */
#include "support.h"

#include <string.h>

static bool derive_output(const vl_output_sources *sources, const vl_alias_entry *aliases,
                          size_t alias_count, vl_output *derived, first_error *of) {
    if (sources->value_count != 1)
        return FAIL(of, sources->value_count ? VL_ERR_UNSUPPORTED : VL_ERR_INVALID,
                    "output %s has %zu possible values; it must have one",
                    index_text(&sources->index).text, sources->value_count);
    const vl_value *value = sources->values;
    if (value->slice.offset)
        return INVALID(of, "output %s must lie at the start of allocation %d",
                       index_text(&sources->index).text, value->slice.allocation);
    *derived = (vl_output){
        .index = sources->index,
        .info = {.allocation = value->slice.allocation, .passthrough = value->is_parameter},
        .bytes = value->slice.bytes};
    for (size_t i = 0; i < alias_count; i++) {
        if (!compare_indexes(&aliases[i].output, &sources->index))
            derived->info.alias = aliases[i].alias;
    }
    return true;
}

vl_status vl_derive_outputs(const vl_output_sources *sources, size_t count,
                            const vl_alias_entry *aliases, size_t alias_count, vl_output *outputs,
                            vl_error *error) {
    first_error of = {0};
    for (size_t i = 0; i < count && is_ok(&of); i++)
        derive_output(&sources[i], aliases, alias_count, &outputs[i], &of);
    return conclude(&of, error);
}

bool vl_output_info_equal(const vl_output_info *a, const vl_output_info *b) {
    if (a->allocation != b->allocation || a->passthrough != b->passthrough ||
        a->alias.kind != b->alias.kind)
        return false;
    return a->alias.kind == VL_ALIAS_NONE || (a->alias.parameter == b->alias.parameter &&
                                              !compare_indexes(&a->alias.index, &b->alias.index));
}

/* The encoding is these little-endian 32-bit words. It ends before KIND if there is no alias. */
enum { FORMAT, ALLOCATION, PASSTHROUGH, HAS_ALIAS, KIND, PARAMETER, LENGTH, PATH };
enum { THIS_FORMAT = 1, MOST_WORDS = PATH + VL_MAX_TUPLE_DEPTH };
_Static_assert(MOST_WORDS * sizeof(int32_t) <= VL_MAX_ENCODED_INFO_BYTES, "the header promises it");
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the words are copied as they are"
#endif

static size_t encoded_bytes(bool has_alias, uint32_t length) {
    return (has_alias ? PATH + (size_t)length : KIND) * sizeof(int32_t);
}

static bool check_info(const vl_output_info *info, bool has_alias, first_error *of) {
    const vl_alias *alias = &info->alias;
    if (info->allocation < 0) return INVALID(of, "the output info's allocation is negative");
    if (!has_alias) return true;
    if (alias->kind != VL_ALIAS_MAY && alias->kind != VL_ALIAS_MUST)
        return INVALID(of, "the output info's alias is of kind %d, not may or must", alias->kind);
    return (alias->parameter >= 0 && is_valid_index(&alias->index)) ||
           INVALID(of, "the output info's alias has a negative number, or too deep an index");
}

vl_status vl_output_info_encode(const vl_output_info *info, void *bytes, size_t capacity,
                                size_t *size, vl_error *error) {
    first_error of = {0};
    const vl_alias *alias = &info->alias;
    const bool has_alias = alias->kind != VL_ALIAS_NONE;
    const size_t needed = encoded_bytes(has_alias, alias->index.length);
    int32_t words[MOST_WORDS] = {[FORMAT] = THIS_FORMAT,
                                 [ALLOCATION] = info->allocation,
                                 [PASSTHROUGH] = info->passthrough,
                                 [HAS_ALIAS] = has_alias,
                                 [KIND] = (int32_t)alias->kind,
                                 [PARAMETER] = alias->parameter,
                                 [LENGTH] = (int32_t)alias->index.length};
    memcpy(&words[PATH], alias->index.path, sizeof alias->index.path);
    if (check_info(info, has_alias, &of) &&
        (needed <= capacity || INVALID(&of, "the output info needs room for %zu bytes", needed)))
        memcpy(bytes, words, *size = needed);
    return conclude(&of, error);
}

vl_status vl_output_info_decode(const void *bytes, size_t size, vl_output_info *info,
                                vl_error *error) {
    first_error of = {0};
    int32_t words[MOST_WORDS] = {0};
    if (size) memcpy(words, bytes, size < sizeof words ? size : sizeof words);
    vl_output_info found = {.allocation = words[ALLOCATION],
                            .passthrough = words[PASSTHROUGH],
                            .alias = {.kind = (vl_alias_kind)words[KIND],
                                      .parameter = words[PARAMETER],
                                      .index.length = (uint32_t)words[LENGTH]}};
    memcpy(found.alias.index.path, &words[PATH], sizeof found.alias.index.path);
    if (size != encoded_bytes(words[HAS_ALIAS], found.alias.index.length))
        note_failure(&of, VL_ERR_INVALID, "the output info is cut short, or has bytes after it");
    if (words[FORMAT] != THIS_FORMAT || (words[PASSTHROUGH] | words[HAS_ALIAS]) & ~1)
        note_failure(&of, VL_ERR_INVALID, "these bytes are not output info of format 1");
    if (is_ok(&of) && check_info(&found, words[HAS_ALIAS], &of)) *info = found;
    return conclude(&of, error);
}
