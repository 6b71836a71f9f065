/* Fault rules, with the points, sizes and errors in them. */
#include "core/rule.h"
#include "fuzz/target.h"

void fuzz(char *text, size_t size) {
    vl_error error = {0};
    vl_rule rule;
    if (!is_accepted(vl_rule_parse(text, &rule, &error), &error)) return;
    HOLDS(rule.points && rule.chance && rule.chance <= VL_CERTAIN && rule.device >= -1);
    HOLDS(!rule.nth || !vl_rule_chooses(&rule, rule.nth - 1, size));
}
