/* Makes a subject of a C++17 class or a cuda::mr resource. docs/guides/allocator.md lists the
 * members that it looks for.
 *
 *     VRAMLAB_SUBJECT("streams, threads", [](vramlab::options &options) {
 *         return std::make_unique<my_pool>(options.size("chunk", 2 << 20));
 *     })
 */
#ifndef VRAMLAB_WRAP_H
#define VRAMLAB_WRAP_H

#include <vramlab/allocator.h>
#include <vramlab/subject.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <set>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

struct CUstream_st;

namespace vramlab {

/* What `--option NAME=VALUE` gave. A bad value, or a name that is never asked for, is INVALID. */
class options {
  public:
    explicit options(const vl_allocator_config &config) : config_(config) {
        for (const char *const *next = config.options; next && *next; next++) {
            const char *value = std::strchr(*next, '=');
            given_[value ? std::string(*next, value) : *next] = value ? value + 1 : "";
        }
    }

    int device() const { return config_.device; }
    uint64_t limit_bytes() const { return config_.limit_bytes; } /* 0 for none */

    std::string text(const std::string &name, const std::string &otherwise) {
        asked_.emplace(name, otherwise);
        const auto found = given_.find(name);
        return found == given_.end() ? otherwise : found->second;
    }

    /* A whole number, or one of K, M or G, which are powers of 1024: 4096, 2M, 2 MiB. */
    size_t size(const std::string &name, size_t otherwise) {
        const std::string value = lower_case(text(name, std::to_string(otherwise)));
        const size_t digits = value.find_first_not_of("0123456789");
        const std::string unit = digits == std::string::npos ? "" : value.substr(digits);
        unsigned shift = 0;
        for (const std::string prefix : {"", "k", "m", "g"}) {
            for (const char *suffix : {"", "b", "i", "ib"}) {
                if (!value.empty() && digits && unit == prefix + suffix)
                    return scaled(name, value.substr(0, digits), shift);
            }
            shift += 10;
        }
        throw refusal(name, "a whole number, such as 4096 or 2M");
    }

    double number(const std::string &name, double otherwise) {
        const std::string value = text(name, std::to_string(otherwise));
        if (!given_.count(name)) return otherwise;
        char *end = nullptr;
        const double parsed = std::strtod(value.c_str(), &end);
        if (value.empty() || *end) throw refusal(name, "a number");
        return parsed;
    }

    bool flag(const std::string &name, bool otherwise) {
        const std::string value = lower_case(text(name, otherwise ? "true" : "false"));
        if (value == "1" || value == "true" || value == "yes" || value == "on") return true;
        if (value == "0" || value == "false" || value == "no" || value == "off") return false;
        throw refusal(name, "true or false");
    }

    void expect_all_used() const {
        std::string known;
        for (const auto &entry : asked_) known += (known.empty() ? "" : ", ") + entry.first;
        for (const auto &entry : given_) {
            if (!asked_.count(entry.first))
                throw std::invalid_argument("there is no option '" + entry.first + "'; it takes " +
                                            (known.empty() ? "none" : known));
        }
    }

    /* As vramlab_allocator_options() gives them. A text has no awkward values that can be guessed.
     */
    std::string listed() const {
        std::string list;
        for (const auto &[name, otherwise] : asked_) {
            if (!otherwise.empty() && otherwise.find_first_of(" ,|") == std::string::npos)
                list.append(name).append("=").append(otherwise).append(",");
        }
        return list;
    }

  private:
    static std::string lower_case(const std::string &value) {
        std::string lower;
        for (const unsigned char letter : value) {
            if (letter != ' ') lower += static_cast<char>(std::tolower(letter));
        }
        return lower;
    }

    size_t scaled(const std::string &name, const std::string &digits, unsigned shift) const {
        size_t value = 0;
        for (const char digit : digits) {
            if (value > ((SIZE_MAX >> shift) - (digit - '0')) / 10) throw refusal(name, "less");
            value = value * 10 + (digit - '0');
        }
        return value << shift;
    }

    std::invalid_argument refusal(const std::string &name, const char *wanted) const {
        return std::invalid_argument("the option '" + name + "' takes " + wanted + ", not '" +
                                     given_.at(name) + "'");
    }

    vl_allocator_config config_;
    std::map<std::string, std::string> given_, asked_; /* the second with their defaults */
};

namespace detail {

/* Of the overloads that compile, the one with the highest rank is taken. Braces keep an alignment
 * from being taken for an int, such as a device. */
template <int N> struct rank : rank<N - 1> {};
template <> struct rank<0> {};
using best = rank<9>;
using stream = CUstream_st *;

struct absent {};
template <class Result> constexpr bool exists = !std::is_same_v<Result, absent>;

#define VL_FORM(name, order, parameters, ...)                                                      \
    template <class T, class... P>                                                                 \
    auto name(rank<order>, [[maybe_unused]] T &it, VL_UNWRAP parameters, [[maybe_unused]] P... p)  \
        -> decltype(__VA_ARGS__) {                                                                 \
        return __VA_ARGS__;                                                                        \
    }
#define VL_UNWRAP(...) __VA_ARGS__
#define VL_REQUEST ([[maybe_unused]] const vl_request &r, [[maybe_unused]] stream s)

VL_FORM(take, 7, VL_REQUEST, it.allocate(r))
VL_FORM(take, 6, VL_REQUEST, it.allocate(s, r.bytes, {r.alignment}))
VL_FORM(take, 5, VL_REQUEST, it.allocate_async(r.bytes, {r.alignment}, s))
VL_FORM(take, 4, VL_REQUEST, it.allocate(r.bytes, s))
VL_FORM(take, 3, VL_REQUEST, it.allocate_sync(r.bytes, {r.alignment}))
VL_FORM(take, 2, VL_REQUEST, it.allocate(r.bytes, {r.alignment}))
VL_FORM(take, 1, VL_REQUEST, it.allocate(r.bytes))
VL_FORM(take, 0, VL_REQUEST, absent{})

VL_FORM(take_by_request, 1, VL_REQUEST, it.allocate(r))
VL_FORM(take_by_request, 0, VL_REQUEST, absent{})

VL_FORM(compare, 1, (int), it == it)
VL_FORM(compare, 0, (int), absent{})

VL_FORM(give, 9, VL_REQUEST, it.deallocate(p..., r))
VL_FORM(give, 8, VL_REQUEST, it.deallocate(s, p..., r.bytes, {r.alignment}))
VL_FORM(give, 7, VL_REQUEST, it.deallocate_async(p..., r.bytes, {r.alignment}, s))
VL_FORM(give, 6, VL_REQUEST, it.deallocate(p..., r.bytes, s))
VL_FORM(give, 5, VL_REQUEST, it.deallocate(p..., s))
VL_FORM(give, 4, VL_REQUEST, it.deallocate_sync(p..., r.bytes, {r.alignment}))
VL_FORM(give, 3, VL_REQUEST, it.deallocate(p..., r.bytes, {r.alignment}))
VL_FORM(give, 2, VL_REQUEST, it.deallocate(p..., r.bytes))
VL_FORM(give, 1, VL_REQUEST, it.deallocate(p...))
VL_FORM(give, 0, VL_REQUEST, absent{})

VL_FORM(record, 1, ([[maybe_unused]] stream s), it.record_stream(p..., s))
VL_FORM(record, 0, ([[maybe_unused]] stream s), absent{})

VL_FORM(trim, 3, (int), it.empty_cache())
VL_FORM(trim, 2, (int), it.trim())
VL_FORM(trim, 1, (int), it.release())
VL_FORM(trim, 0, (int), absent{})

#undef VL_FORM
#undef VL_UNWRAP
#undef VL_REQUEST

/* The CUDA error that a message names, where the runtime's header has been included. */
inline int native_error_in([[maybe_unused]] const char *message) {
#ifdef __CUDA_RUNTIME_API_H__
    for (int code = cudaErrorUnknown; code > cudaSuccess; code--) {
        const auto error = static_cast<cudaError_t>(code);
        const char *name = cudaGetErrorName(error);
        if (!std::strncmp(name, "cudaError", 9) &&
            (std::strstr(message, name) || std::strstr(message, cudaGetErrorString(error))))
            return code;
    }
#endif
    return 0;
}

inline vl_status report(vl_error *error, vl_status status, const char *message) {
    std::snprintf(error->message, sizeof error->message, "%s", message);
    error->native = status == VL_ERR_BACKEND ? native_error_in(message) : 0;
    return status;
}

/* cuda::cuda_error, and many a check macro, throw one type for every error of CUDA's. */
inline vl_status status_in(const char *message) {
    for (const char *sign : {"out of memory", "cudaErrorMemoryAllocation", "ERROR_OUT_OF_MEMORY"}) {
        if (std::strstr(message, sign)) return VL_ERR_OOM;
    }
    return VL_ERR_BACKEND;
}

template <class Call> vl_status catching(vl_error *error, Call call) {
    try {
        call();
        return VL_OK;
    } catch (const std::bad_alloc &thrown) {
        return report(error, VL_ERR_OOM, thrown.what());
    } catch (const std::length_error &thrown) {
        return report(error, VL_ERR_OOM, thrown.what());
    } catch (const std::invalid_argument &thrown) {
        return report(error, VL_ERR_INVALID, thrown.what());
    } catch (const std::exception &thrown) {
        return report(error, status_in(thrown.what()), thrown.what());
    } catch (...) {
        return report(error, VL_ERR_BACKEND, "it threw an exception of an unknown type");
    }
}

template <const auto &Make> struct wrapper {
    using owner = decltype(Make(std::declval<options &>()));
    using object = std::remove_reference_t<decltype(*std::declval<owner &>())>;
    using pointer = decltype(take(best{}, std::declval<object &>(), vl_request{}, stream{}));
    using trimmed = decltype(trim(best{}, std::declval<object &>(), 0));

    static_assert(exists<pointer>, "the class has no allocate() of a form that vramlab knows");
    static_assert(exists<decltype(give(best{}, std::declval<object &>(), vl_request{}, stream{},
                                       std::declval<pointer>()))>,
                  "the class has no deallocate() of a form that vramlab knows");

    /* By the latest instance. It is never destroyed, since one may be made in an exit handler. */
    static std::string &options_read() {
        static auto *list = new std::string;
        return *list;
    }

    static object &at(void *self) { return **static_cast<owner *>(self); }

    static pointer pointer_to(void *address) {
        if constexpr (std::is_pointer_v<pointer> || std::is_integral_v<pointer>)
            return reinterpret_cast<pointer>(address);
        else
            return pointer(static_cast<decltype(std::declval<pointer>().get())>(address));
    }

    static void *address_of(pointer block) {
        if constexpr (std::is_pointer_v<pointer> || std::is_integral_v<pointer>)
            return reinterpret_cast<void *>(block);
        else
            return block.get();
    }

    static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
        return catching(error, [&] {
            options given(*config);
            owner made = Make(given);
            given.expect_all_used();
            options_read() = given.listed();
            *self = new owner(std::move(made));
        });
    }

    static void destroy(void *self) { delete static_cast<owner *>(self); }

    static vl_status allocate(void *self, const vl_request *request, vl_block *block,
                              vl_error *error) {
        return catching(error, [&] {
            void *address =
                address_of(take(best{}, at(self), *request, static_cast<stream>(request->stream)));
            if (!address && request->bytes && !is_resource)
                throw std::length_error("it returned null");
            *block = vl_block{address, request->bytes, 0};
        });
    }

    static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                                vl_error *error) {
        return catching(error, [&] {
            (void)give(best{}, at(self), *request, static_cast<stream>(request->stream),
                       pointer_to(block->pointer));
        });
    }

    static vl_status release(void *self, uint64_t *released_bytes, vl_error *error) {
        *released_bytes = 0;
        return catching(error, [&] {
            if constexpr (counts_release)
                *released_bytes = trim(best{}, at(self), 0);
            else
                (void)trim(best{}, at(self), 0);
        });
    }

    static vl_status record_use(void *self, const vl_request * /*request*/, const vl_block *block,
                                void *user, vl_error *error) {
        return catching(error, [&] {
            (void)record(best{}, at(self), static_cast<stream>(user), pointer_to(block->pointer));
        });
    }

    static constexpr bool counts_release =
        std::is_unsigned_v<trimmed> && !std::is_same_v<trimmed, bool>;
    static constexpr bool can_record = exists<decltype(record(best{}, std::declval<object &>(),
                                                              stream{}, std::declval<pointer>()))>;
    /* cuda::mr, std::pmr and Thrust have resources compare equal, and fail only by throwing. */
    static constexpr bool is_resource =
        exists<decltype(compare(best{}, std::declval<object &>(), 0))>;
    static constexpr bool is_told_device =
        exists<decltype(take_by_request(best{}, std::declval<object &>(), vl_request{}, stream{}))>;

    /* Many a release() frees live blocks too, so it is called only where it is declared. */
    static vl_allocator_ops table(const char *declared) {
        vl_allocator_ops ops{};
        ops.struct_size = sizeof ops;
        ops.abi_version = VL_ALLOCATOR_ABI_VERSION;
        ops.name = "wrapped";
        ops.create = create;
        ops.destroy = destroy;
        ops.allocate = allocate;
        ops.deallocate = deallocate;
        ops.zero_result = VL_ZERO_EITHER;
        if (exists<trimmed> && std::strstr(declared, "release")) ops.release = release;
        if (can_record) ops.record = record_use;
        return ops;
    }

    static std::string declarations(const char *declared) {
        return std::string(declared) + (is_told_device ? "" : ",current_device") +
               (counts_release || !table(declared).release ? "" : ",uncounted_release");
    }
};

} // namespace detail
} // namespace vramlab

/* Once in a library, outside any namespace. `declared` has words of --declare. The rest is a
 * function of vramlab::options & that returns a std::unique_ptr or std::shared_ptr to a new
 * allocator; or, with `process_wide`, a plain pointer to one that lasts. */
#define VRAMLAB_SUBJECT(declared, ...)                                                             \
    static const auto vramlab_make_subject = __VA_ARGS__;                                          \
    const vl_allocator_ops *vramlab_allocator_ops() {                                              \
        static const auto ops = vramlab::detail::wrapper<vramlab_make_subject>::table(declared);   \
        return &ops;                                                                               \
    }                                                                                              \
    const char *vramlab_allocator_declarations() {                                                 \
        static const auto words =                                                                  \
            vramlab::detail::wrapper<vramlab_make_subject>::declarations(declared);                \
        return words.c_str();                                                                      \
    }                                                                                              \
    const char *vramlab_allocator_options() {                                                      \
        return vramlab::detail::wrapper<vramlab_make_subject>::options_read().c_str();             \
    }

#endif
