"""A CUDA program that needs nothing but Python. It halves its batch until that fits.

One of its failure paths leaks, unless it is given --fixed.
"""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")


def allocate(mebibytes):
    block = ctypes.c_uint64()
    if cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(mebibytes << 20)):
        raise MemoryError
    return block


def infer(batch):
    inputs = allocate(batch)
    try:
        activations = allocate(4 * batch)
    except MemoryError:
        if "--fixed" in sys.argv:
            cuda.cuMemFree_v2(inputs)
        raise
    cuda.cuMemFree_v2(activations)
    cuda.cuMemFree_v2(inputs)


def main():
    context = ctypes.c_void_p()
    if cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        sys.exit("CUDA did not start")
    cuda.cuCtxSetCurrent(context)
    weights = allocate(512)
    for batch in (128, 64, 32):
        try:
            infer(batch)
        except MemoryError:
            continue
        cuda.cuMemFree_v2(weights)
        return print("done")
    sys.exit("out of memory")


main()
