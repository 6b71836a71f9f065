/* launch_loop: for each number on its input, launches so many empty kernels, and prints the
 * nanoseconds that each took. At the end it prints its peak resident bytes. */
#include "base/util.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_peak(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status)) {
        if (!strncmp(line, "VmHWM:", 6)) printf("%llu\n", strtoull(line + 6, NULL, 10) << 10);
    }
    if (status) fclose(status);
}

int main(void) {
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry idle() {\n  ret;\n}\n") ||
        cuModuleGetFunction(&kernel, module, "idle"))
        return 1;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        const uint64_t launches = strtoull(line, NULL, 10), start = vl_now_ns();
        for (uint64_t i = 0; i < launches; i++) {
            if (cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL)) return 1;
        }
        if (cuCtxSynchronize()) return 1;
        printf("%.1f\n", (double)(vl_now_ns() - start) / (double)launches);
        fflush(stdout);
    }
    print_peak();
    return 0;
}
