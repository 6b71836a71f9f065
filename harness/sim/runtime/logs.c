/* The driver's log of errors. */
#include "runtime.h"

WITH_DRIVER(cudaLogsRegisterCallback,
            (cudaLogsCallback_t callback, void *data, cudaLogsCallbackHandle *handle),
            cuLogsRegisterCallback((CUlogsCallback)callback, data, handle))
WITH_DRIVER(cudaLogsUnregisterCallback, (cudaLogsCallbackHandle handle),
            cuLogsUnregisterCallback(handle))
WITH_DRIVER(cudaLogsCurrent, (cudaLogIterator * position, unsigned flags),
            cuLogsCurrent(position, flags))
WITH_DRIVER(cudaLogsDumpToMemory,
            (cudaLogIterator * position, char *buffer, size_t *bytes, unsigned flags),
            cuLogsDumpToMemory(position, buffer, bytes, flags))
WITH_DRIVER(cudaLogsDumpToFile, (cudaLogIterator * position, const char *path, unsigned flags),
            cuLogsDumpToFile(position, path, flags))
