#include "boundary.h"

#include <cstdio>
#include <exception>
#include <new>

namespace {

vl_status report(vl_error *error, vl_status status, const char *what) {
    std::snprintf(error->message, sizeof error->message, "it threw an exception: %s", what);
    return status;
}

} // namespace

vl_status call_catching(vl_status (*call)(void *argument), void *argument, vl_error *error) {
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
