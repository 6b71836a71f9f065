// What the parts of the hooks in PyTorch share.
#ifndef VL_PYTORCH_HOOKS_H
#define VL_PYTORCH_HOOKS_H

#include <cstddef>
#include <cstdint>

// These have the layouts of c10's classes of the same names.
struct Device {
    int8_t type, index;
};
struct CUDAStream {
    Device device;
    int64_t id;
};
struct DataPtr {
    void *data;
    void (*deleter)(void *context);
    void *context;
    Device device;
};

constexpr int8_t CUDA_DEVICE = 1;
constexpr size_t ALLOCATE_SLOT = 2; // after c10::Allocator's two destructors

// roles.cpp
void follow_autograd();
// Tells the core where the calling thread is. It may run Python.
void before_request();

#endif
