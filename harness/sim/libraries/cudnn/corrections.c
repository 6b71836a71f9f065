#include "engines.h"

void correct_convolution(const convolution *c, CUdevice device, ranking *ranked) {
    (void)c, (void)device, (void)ranked;
}
