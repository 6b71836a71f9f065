#include "machine.h"

#include "base/size.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static vl_status add_attribute(vl_machine *machine, const char *text, vl_error *error) {
    char *end = NULL;
    const int number = (int)strtol(text, &end, 10);
    if (*end != '=' || machine->attribute_count == VL_MOST_CARD_ATTRIBUTES)
        return vl_invalid(error, "'%.80s' is not NUMBER=VALUE, or is one too many", text);
    machine->attributes[machine->attribute_count].number = number;
    machine->attributes[machine->attribute_count++].value = (int)strtol(end + 1, NULL, 10);
    return VL_OK;
}

static uint64_t *size_named(vl_machine *machine, const char *name) {
    return !strcmp(name, "card-memory")           ? &machine->memory_bytes
           : !strcmp(name, "compute-budget")      ? &machine->compute_budget
           : !strcmp(name, "card-reserved")       ? &machine->reserved_bytes
           : !strcmp(name, "card-context")        ? &machine->context_bytes
           : !strcmp(name, "card-context-thread") ? &machine->context_thread_bytes
                                                  : NULL;
}

vl_status vl_machine_set(vl_machine *machine, const char *name, const char *value,
                         vl_error *error) {
    vl_size size;
    if (!strcmp(name, "card-attribute")) return add_attribute(machine, value, error);
    if (!strcmp(name, "card-peers")) {
        machine->lacks_peer_access = !strcmp(value, "0");
        return VL_OK;
    }
    if (!strcmp(name, "card-name")) {
        snprintf(machine->card_name, sizeof machine->card_name, "%s", value);
        return VL_OK;
    }
    uint64_t *bytes = size_named(machine, name);
    if (!bytes) return vl_invalid(error, "unknown setting '%.80s'", name);
    if (vl_size_parse(value, &size, error) != VL_OK) return VL_ERR_INVALID;
    *bytes = size.bytes;
    machine->has_overheads |= strstr(name, "context") != NULL;
    return VL_OK;
}
