#include "kernel_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int ptx_version(const char *mangled, int capability) {
    int best = 0;
    for (char *name = (char *)mangled; name && *name;) {
        size_t length = isdigit((unsigned char)*name) ? strtoul(name, &name, 10) : 1;
        const char *end = name + strnlen(name, length),
                   *list = memmem(name, (size_t)(end - name), "_SM_", 4);
        int version = 0;
        for (const char *digit = list ? list + 4 : end + 1; digit <= end; digit++) {
            if (digit < end && isdigit((unsigned char)*digit) && version < 10000) {
                version = version * 10 + *digit - '0';
                continue;
            }
            if (version / 10 <= capability && version / 10 > best) best = version / 10;
            version = 0;
        }
        name = (char *)end;
    }
    return best ? best : capability;
}
