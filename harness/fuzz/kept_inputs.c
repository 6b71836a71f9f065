/* Takes libFuzzer's place in the ordinary builds, and runs a target on each file that is named. */
#include "target.h"

int main(int count, char **paths) {
    static uint8_t data[1 << 20];
    HOLDS(count > 1);
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rbe");
        fprintf(stderr, "%s\n", paths[i]);
        HOLDS(file);
        const size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
