/* What a recording from one GPU cannot show: several devices, threads, and the test controls. */
#include "base/util.h"
#include "core/tests/testing.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>
#include <vramlab/control.h>

#define OK(call) assert_int_equal(call, 0)

static char *allocate(size_t bytes) {
    void *block = NULL;
    OK(cudaMalloc(&block, bytes));
    return block;
}

static size_t free_bytes(void) {
    size_t free_now = 0, total = 0;
    OK(cudaMemGetInfo(&free_now, &total));
    return free_now;
}

/* What an empty device has free. The driver keeps what streams took, so this makes enough first. */
static size_t idle_bytes;

static int measure_idle_devices(void) {
    cudaStream_t streams[32];
    for (int device = 1; device >= 0; device--) {
        if (cudaSetDevice(device)) return 1;
        for (size_t i = 0; i < VL_COUNT(streams); i++) cudaStreamCreate(&streams[i]);
        for (size_t i = 0; i < VL_COUNT(streams); i++) cudaStreamDestroy(streams[i]);
    }
    return cudaMemGetInfo(&idle_bytes, &(size_t){0});
}

TEST(devices_have_their_own_memory_streams_and_events) {
    struct cudaPointerAttributes attributes;
    cudaEvent_t event = NULL;
    char byte = 0, *first = allocate(VL_GIB);
    OK(cudaEventCreate(&event));
    OK(cudaSetDevice(1));
    assert_int_equal(free_bytes(), idle_bytes);
    assert_int_equal(cudaEventRecord(event, NULL), cudaErrorInvalidResourceHandle);
    char *second = allocate(100);
    OK(cudaMemset(second, 9, 100));
    OK(cudaMemcpyPeer(first, 0, second, 1, 100));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    assert_int_equal(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
    OK(cudaDeviceDisablePeerAccess(0));
    OK(cudaSetDevice(0));
    OK(cudaMemcpy(&byte, first + 99, 1, cudaMemcpyDefault));
    assert_int_equal(byte, 9);
    OK(cudaPointerGetAttributes(&attributes, second));
    assert_int_equal(attributes.device, 1);
    OK(cudaFree(first) || cudaFree(second) || cudaEventDestroy(event));
}

/* The run that this test is in fails if any race is reported. */
TEST(order_that_cuda_gives_between_devices_is_no_race) {
    cudaStream_t stream = NULL;
    char *first = allocate(100);
    OK(cudaSetDevice(1) || cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    char *second = allocate(100);
    OK(cudaMemset(second, 1, 100) || cudaSetDevice(0));
    OK(cudaMemcpy(first, second, 100, cudaMemcpyDefault));
    OK(cudaMemcpyAsync(second, first, 100, cudaMemcpyDefault, stream));
    OK(cudaFree(first) || cudaFree(second) || cudaStreamDestroy(stream));
}

static void set_flag(void *flag) { *(_Atomic bool *)flag = true; }

TEST(work_that_a_callback_has_announced_is_no_race) {
    static _Atomic bool announced;
    cudaStream_t stream = NULL;
    char *block = allocate(100);
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaMemsetAsync(block, 1, 100, stream) ||
       cudaLaunchHostFunc(stream, set_flag, (void *)&announced));
    while (!announced) sched_yield();
    OK(cudaMemset(block, 2, 100) || cudaFree(block) || cudaStreamDestroy(stream));
}

TEST(a_stream_allocates_from_its_own_devices_pool) {
    cudaStream_t stream = NULL;
    void *block = NULL;
    OK(cudaSetDevice(1) || cudaStreamCreate(&stream) || cudaSetDevice(0));
    OK(cudaMallocAsync(&block, 1, stream));
    assert_int_equal(free_bytes(), idle_bytes);
    OK(cudaSetDevice(1));
    assert_int_equal(free_bytes(), idle_bytes - 32 * VL_MIB);
    OK(cudaFreeAsync(block, stream) || cudaStreamSynchronize(stream) || cudaStreamDestroy(stream) ||
       cudaSetDevice(0));
}

TEST(the_host_cannot_read_device_memory) {
    char *block = allocate(100);
    int ends[2];
    OK(pipe(ends));
    assert_int_equal(write(ends[1], block, 1), -1);
    OK(close(ends[0]) || close(ends[1]) || cudaFree(block));
}

TEST(sparse_storage_behaves_as_plain_bytes) {
    enum { BYTES = 5 << 20 };
    unsigned char *expected = test_calloc(BYTES, 1), *found = test_malloc(BYTES);
    char *block = allocate(BYTES);
    uint64_t seed = 1;
    for (int step = 0; step < 60; step++) {
        size_t start = step % 3 ? vl_random(&seed) % (BYTES / 2) : 0,
               bytes = vl_random(&seed) % (BYTES / 2);
        if (step % 4) {
            OK(cudaMemset(block + start, step % 5, bytes));
            memset(expected + start, step % 5, bytes);
        } else {
            OK(cudaMemcpy(block + BYTES / 2, block, bytes, cudaMemcpyDeviceToDevice));
            memcpy(expected + BYTES / 2, expected, bytes);
        }
        OK(cudaMemcpy(found, block, BYTES, cudaMemcpyDeviceToHost));
        OK(memcmp(found, expected, BYTES));
    }
    test_free(expected);
    test_free(found);
    OK(cudaFree(block));
}

static _Atomic int failures;

static void *churn(void *seed) {
    void *blocks[16] = {0};
    cudaStream_t stream = cudaStreamPerThread;
    for (int step = 0; step < 3000; step++) {
        size_t index = vl_random(seed) % 16,
               bytes = 1 + vl_random(seed) % (step % 9 ? 5000 : 5 * VL_MIB);
        unsigned char byte = 0;
        if (blocks[index]) {
            failures += cudaMemcpyAsync(&byte, blocks[index], 1, cudaMemcpyDeviceToHost, stream) ||
                        byte != index;
            failures += index % 2 ? cudaFree(blocks[index]) : cudaFreeAsync(blocks[index], stream);
        }
        failures += index % 2 ? cudaMalloc(&blocks[index], bytes)
                              : cudaMallocAsync(&blocks[index], bytes, stream);
        failures += cudaMemsetAsync(blocks[index], (int)index, 1, stream);
    }
    failures += cudaStreamSynchronize(stream);
    for (size_t index = 0; index < 16; index++) failures += cudaFree(blocks[index]);
    return NULL;
}

TEST(threads_share_the_device_and_give_it_all_back) {
    pthread_t threads[8];
    uint64_t seeds[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, churn, &seeds[i]);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    OK(failures);
    OK(cudaDeviceSynchronize());
    assert_int_equal(free_bytes(), idle_bytes);
}

static void wait_for_byte(void *pipe_end) {
    failures += read(*(int *)pipe_end, &(char){0}, 1) != 1;
}

TEST(a_callback_may_wait_for_the_thread_that_queued_it) {
    char *block = allocate(1), source = 1, result = 0;
    int ends[2];
    OK(pipe(ends));
    OK(cudaLaunchHostFunc(NULL, wait_for_byte, &ends[0]));
    OK(cudaMemcpyAsync(block, &source, 1, cudaMemcpyHostToDevice, NULL));
    source = 2; /* pageable memory has been read by now */
    assert_int_equal(cudaStreamQuery(cudaStreamPerThread), cudaSuccess);
    assert_int_equal(cudaStreamQuery(NULL), cudaErrorNotReady);
    assert_int_equal(write(ends[1], &source, 1), 1);
    OK(cudaMemcpy(&result, block, 1, cudaMemcpyDeviceToHost));
    assert_int_equal(result, 1);
    OK(failures || close(ends[0]) || close(ends[1]) || cudaFree(block));
}

static uintptr_t turns_taken, turns_out_of_order;
static void take_turn(void *turn) { turns_out_of_order += (uintptr_t)turn != turns_taken++; }

TEST(a_backlog_on_several_streams_runs_in_the_order_of_its_events) {
    enum { TURNS = 3000 };
    cudaStream_t streams[3];
    cudaEvent_t event = NULL;
    int ends[2];
    OK(pipe(ends) || cudaEventCreate(&event));
    for (size_t i = 0; i < VL_COUNT(streams); i++) OK(cudaStreamCreate(&streams[i]));
    OK(cudaLaunchHostFunc(streams[2], wait_for_byte, &ends[0]) ||
       cudaEventRecord(event, streams[2]));
    uint64_t random = 1;
    for (uintptr_t turn = 0; turn < TURNS; turn++) {
        cudaStream_t on = streams[vl_random(&random) % VL_COUNT(streams)];
        OK(cudaStreamWaitEvent(on, event, 0) || cudaLaunchHostFunc(on, take_turn, (void *)turn) ||
           cudaEventRecord(event, on));
    }
    assert_int_equal(write(ends[1], "", 1), 1);
    OK(cudaEventSynchronize(event));
    assert_int_equal(turns_taken, TURNS);
    assert_int_equal(turns_out_of_order, 0);
    for (size_t i = 0; i < VL_COUNT(streams); i++) OK(cudaStreamDestroy(streams[i]));
    OK(failures || close(ends[0]) || close(ends[1]) || cudaEventDestroy(event));
}

TEST(placement_can_be_chosen) {
    for (size_t bytes = 1024; bytes <= 2 * VL_MIB; bytes *= 2048) {
        for (vl_placement placement = VL_PLACE_ADJACENT; placement <= VL_PLACE_BARELY_ALIGNED;
             placement++) {
            OK(vl_set_placement(placement, NULL));
            char *first = allocate(bytes), *second = allocate(bytes);
            assert_int_equal(second == first + bytes, placement == VL_PLACE_ADJACENT);
            assert_int_equal((uintptr_t)second % 512,
                             placement == VL_PLACE_BARELY_ALIGNED ? 256 : 0);
            OK(cudaMemset(second, 1, bytes) || cudaFree(first) || cudaFree(second));
        }
    }
    OK(vl_set_placement(VL_PLACE_ADJACENT, NULL));
    assert_int_equal(free_bytes(), idle_bytes);
}

TEST(stream_handles_are_recycled_only_on_request) {
    for (int recycle = 1; recycle >= 0; recycle--) {
        cudaStream_t first = NULL, second = NULL;
        OK(vl_recycle_stream_handles(recycle, NULL));
        OK(cudaStreamCreate(&first) || cudaStreamDestroy(first) || cudaStreamCreate(&second));
        assert_int_equal(first == second, recycle);
        assert_int_equal(cudaStreamQuery(first),
                         recycle ? cudaSuccess : cudaErrorInvalidResourceHandle);
        OK(cudaStreamDestroy(second));
    }
}

TEST(the_compute_capability_can_be_chosen) {
    struct cudaDeviceProp card = {0};
    assert_int_equal(vl_set_compute_capability(8, 10, NULL), VL_ERR_INVALID);
    OK(vl_set_compute_capability(8, 6, NULL) || cudaGetDeviceProperties(&card, 1));
    assert_int_equal(card.major * 10 + card.minor, 86);
    assert_false(vl_kernels_run());
}

TEST(work_on_memory_that_is_not_live_is_refused) {
    char *block = allocate(100);
    assert_int_equal(vl_queue_work(NULL, &(vl_range){block, 101, true}, 1, NULL), VL_ERR_INVALID);
    OK(cudaFree(block));
}

TEST(exported_physical_memory_is_the_same_bytes_and_is_charged_once) {
    const CUmemLocation here = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .requestedHandleTypes =
                                                CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                            .location = here};
    CUmemGenericAllocationHandle handles[2];
    CUdeviceptr range = 0;
    int file = -1;
    char byte = 0;
    OK(cuMemCreate(&handles[0], VL_PAGE_BYTES, &properties, 0));
    OK(cuMemExportToShareableHandle(&file, handles[0], properties.requestedHandleTypes, 0));
    OK(cuMemImportFromShareableHandle(&handles[1], (void *)(intptr_t)file,
                                      properties.requestedHandleTypes));
    OK(cuMemAddressReserve(&range, 2 * VL_PAGE_BYTES, 0, 0, 0));
    for (size_t i = 0; i < 2; i++)
        OK(cuMemMap(range + i * VL_PAGE_BYTES, VL_PAGE_BYTES, 0, handles[i], 0) ||
           cuMemRelease(handles[i]));
    OK(cuMemSetAccess(range, 2 * VL_PAGE_BYTES,
                      &(CUmemAccessDesc){here, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1));
    OK(cuMemsetD8(range, 5, 1) || cuMemcpyDtoH(&byte, range + VL_PAGE_BYTES, 1));
    assert_int_equal(byte, 5);
    assert_int_equal(free_bytes(), idle_bytes - VL_PAGE_BYTES);
    OK(cuMemUnmap(range, 2 * VL_PAGE_BYTES) || cuMemAddressFree(range, 2 * VL_PAGE_BYTES) ||
       close(file));
}

static void raise_flag(void *flag) { *(_Atomic bool *)flag = true; }

TEST(a_user_object_outlives_its_graphs_and_their_launches) {
    static _Atomic bool destroyed;
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    cudaUserObject_t object = NULL;
    vl_hold *hold = NULL;
    OK(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) ||
       cudaStreamEndCapture(stream, &graph));
    OK(cudaUserObjectCreate(&object, (void *)&destroyed, raise_flag, 1,
                            cudaUserObjectNoDestructorSync));
    OK(cudaUserObjectRetain(object, 1) ||
       cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove) ||
       cudaUserObjectRelease(object, 1));
    OK(cudaGraphInstantiate(&executable, graph, 0) || cudaGraphDestroy(graph));
    OK(vl_hold_stream(stream, &hold, NULL));
    OK(cudaGraphLaunch(executable, stream) || cudaGraphExecDestroy(executable));
    assert_false(destroyed);
    vl_release_hold(hold);
    while (!destroyed) usleep(100);
    OK(cudaStreamDestroy(stream));
}

static void expect_unloading(void) {
    if (cudaFree(NULL) != cudaErrorCudartUnloading) _exit(1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_have_their_own_memory_streams_and_events),
        cmocka_unit_test(a_stream_allocates_from_its_own_devices_pool),
        cmocka_unit_test(order_that_cuda_gives_between_devices_is_no_race),
        cmocka_unit_test(work_that_a_callback_has_announced_is_no_race),
        cmocka_unit_test(the_host_cannot_read_device_memory),
        cmocka_unit_test(sparse_storage_behaves_as_plain_bytes),
        cmocka_unit_test(threads_share_the_device_and_give_it_all_back),
        cmocka_unit_test(a_callback_may_wait_for_the_thread_that_queued_it),
        cmocka_unit_test(a_user_object_outlives_its_graphs_and_their_launches),
        cmocka_unit_test(a_backlog_on_several_streams_runs_in_the_order_of_its_events),
        cmocka_unit_test(placement_can_be_chosen),
        cmocka_unit_test(stream_handles_are_recycled_only_on_request),
        cmocka_unit_test(the_compute_capability_can_be_chosen),
        cmocka_unit_test(work_on_memory_that_is_not_live_is_refused),
        cmocka_unit_test(exported_physical_memory_is_the_same_bytes_and_is_charged_once)};
    atexit(expect_unloading);
    if (measure_idle_devices()) return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
