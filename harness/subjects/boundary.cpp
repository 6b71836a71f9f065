#include "boundary.h"

#include <cstdio>
#include <exception>
#include <new>
#include <pthread.h>
#include <unistd.h>

namespace {

vl_status report(vl_error *error, vl_status status, const char *what) {
    std::snprintf(error->message, sizeof error->message, "it threw an exception: %s", what);
    return status;
}

// A copy of the process that the subject forks must not go on as a second suite, whose verdict
// might come first.
unsigned generation;
[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { generation++; });

class fork_guard {
  public:
    fork_guard() = default;
    fork_guard(const fork_guard &) = delete;
    fork_guard &operator=(const fork_guard &) = delete;
    ~fork_guard() {
        if (generation != on_entry_) _exit(0);
    }

  private:
    unsigned on_entry_ = generation;
};

} // namespace

vl_status call_catching(vl_status (*call)(void *argument), void *argument, vl_error *error) {
    const fork_guard guard;
    try {
        return call(argument);
    } catch (const std::bad_alloc &exception) {
        return report(error, VL_ERR_OOM, exception.what());
    } catch (const std::exception &exception) {
        return report(error, VL_ERR_BACKEND, exception.what());
    } catch (...) {
        return report(error, VL_ERR_BACKEND, "of an unknown type");
    }
}
