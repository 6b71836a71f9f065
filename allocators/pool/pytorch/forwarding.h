// An allocator that passes each call on to PyTorch's own. The calls and their parameters change
// with nearly every release, so none is spelled out: the build lists the names that it finds in
// PyTorch's header as VIRTUAL_METHODS, and defines HAS_<name> for each.
#ifndef VL_TORCH_POOL_FORWARDING_H
#define VL_TORCH_POOL_FORWARDING_H

#include <c10/cuda/CUDACachingAllocator.h>

namespace vramlab {

using namespace c10::cuda::CUDACachingAllocator;

inline CUDAAllocator *native;

// Defines Layer<Base>, which overrides one method with an expression of its `arguments...`.
#define OVERRIDING_LAYER(Layer, method, ...)                                                       \
    template <class Base, class Method> struct Layer##For;                                         \
    template <class Base, class R, class C, class... A>                                            \
    struct Layer##For<Base, R (C::*)(A...)> : Base {                                               \
        R method(A... arguments) override { return __VA_ARGS__; }                                  \
    };                                                                                             \
    template <class Base, class R, class C, class... A>                                            \
    struct Layer##For<Base, R (C::*)(A...) const> : Base {                                         \
        R method(A... arguments) const override { return __VA_ARGS__; }                            \
    };                                                                                             \
    template <class Base> using Layer = Layer##For<Base, decltype(&CUDAAllocator::method)>;

#define EACH(method)                                                                               \
    OVERRIDING_LAYER(Forward_##method, method, native->method(std::forward<A>(arguments)...))
VIRTUAL_METHODS
#undef EACH

template <class Base, template <class> class... Layers> struct Stack : Base {};
template <class Base, template <class> class First, template <class> class... Rest>
struct Stack<Base, First, Rest...> : Stack<First<Base>, Rest...> {};

#define EACH(method) , Forward_##method
using Forwarder = Stack<CUDAAllocator VIRTUAL_METHODS>;
#undef EACH

} // namespace vramlab

#endif
