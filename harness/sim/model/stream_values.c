/* A stream's writes of one word, and its waits for one. */
#include "values.h"

static CUresult write_words(CUstream handle, CUdeviceptr address, uint64_t value, unsigned bytes) {
    ENTER_STREAM(handle);
    REQUIRE(address % bytes == 0, INVALID_VALUE);
    for (unsigned done = 0; done < bytes; done += 4)
        TRY(submit(stream,
                   &(work){WORK_FILL, .to = {address + done, .side = SIDE_DEVICE}, .width = 4,
                           .height = 1, .depth = 1, .value = (uint32_t)(value >> 8 * done),
                           .element_bytes = 4},
                   false));
    return CUDA_SUCCESS;
}

static bool is_met(uint64_t found, uint64_t wanted, unsigned bytes, unsigned flags) {
    const unsigned unused = 64 - 8 * bytes;
    switch (flags & ~(unsigned)CU_STREAM_WAIT_VALUE_FLUSH) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int64_t)((found - wanted) << unused) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return found == wanted;
    case CU_STREAM_WAIT_VALUE_AND: return found & wanted;
    default: return ~(found | wanted) << unused;
    }
}

/* Races are judged as work is issued, so whatever ends the wait must have been issued before it. */
static CUresult wait_for_word(CUstream handle, CUdeviceptr address, uint64_t wanted, unsigned bytes,
                              unsigned flags) {
    ENTER_STREAM(handle);
    block *holder = block_at(address);
    uint64_t found = 0;
    REQUIRE(holder && address % bytes == 0 && bytes <= holder->address + holder->bytes - address &&
                (flags & ~(unsigned)CU_STREAM_WAIT_VALUE_FLUSH) <= CU_STREAM_WAIT_VALUE_NOR,
            INVALID_VALUE);
    storage *kept = storage_of(holder);
    const vl_value_run state = worst_run(kept, address - holder->address, bytes);
    storage_read(kept, address - holder->address, &found, bytes);
    if (stream->capture || state.state != VL_COMPUTED || !is_met(found, wanted, bytes, flags))
        return (CUresult)vl_model_unimplemented(
            "cuStreamWaitValue, for a value that is not there yet");
    clock_add_history(&stream->after, kept->history);
    mark_stream(stream);
    return CUDA_SUCCESS;
}

#define WORD_CALLS(bits)                                                                           \
    CUresult cuStreamWriteValue##bits##_v2(CUstream handle, CUdeviceptr address,                   \
                                           cuuint##bits##_t value, unsigned flags) {               \
        REQUIRE(flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER, INVALID_VALUE);                  \
        return write_words(handle, address, value, sizeof value);                                  \
    }                                                                                              \
    CUresult cuStreamWaitValue##bits##_v2(CUstream handle, CUdeviceptr address,                    \
                                          cuuint##bits##_t value, unsigned flags) {                \
        return wait_for_word(handle, address, value, sizeof value, flags);                         \
    }

WORD_CALLS(32)
WORD_CALLS(64)
