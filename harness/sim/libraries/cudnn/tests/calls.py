"""Programs that use the stand-in through ctypes. Each function asserts, and is run by its name."""

import ctypes
import sys
from ctypes import byref, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p

from client import *  # noqa: F403

# ruff: noqa: F405
BAD_PARAM, NOT_FINALIZED, NOT_SUPPORTED = 2000, 2004, 3000
BUFFER_BYTES = 16 << 20
ONE, ZERO, EPSILON = byref(c_float(1)), byref(c_float(0)), c_double(1e-5)
SMALL = Convolution(FORWARD, FLOAT, 0, 2, 8, 8, 1, [8, 8], [3, 3], [1, 1], [1, 1], [1, 1])

cudnn = Cudnn("libcudnn.so.9")
driver, model = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libvramlab_driver.so")
h = cudnn.handle


def status(name, *arguments):
    return getattr(cudnn.library, "cudnn" + name)(*arguments)


def buffer():
    address = c_void_p()
    assert not driver.cuMemAlloc_v2(byref(address), c_size_t(BUFFER_BYTES))
    assert not driver.cuMemsetD8_v2(address, 0, c_size_t(BUFFER_BYTES))
    return address


def is_computed(address, offset=0):
    driver.cuCtxSynchronize()
    return model.vl_model_peek(c_uint64(address.value + offset), c_uint64(1), None) == 0


IN, OUT, ROOM = object(), object(), c_size_t(BUFFER_BYTES)


def computes(name, *arguments):
    """The call leaves its outputs uncomputed, and its inputs as they were."""
    given = [buffer() if a is IN or a is OUT else a for a in arguments]
    assert status(name, *given) == 0, name
    for place, (role, address) in enumerate(zip(arguments, given, strict=True)):
        if role is IN or role is OUT:
            assert is_computed(address) == (role is IN), (name, place)
            driver.cuMemFree_v2(address)
    assert status(name, None, *given[1:]) == BAD_PARAM, name


def reads_back(name, *arguments, count, kind=c_int):
    places = [kind() for _ in range(count)]
    cudnn.call(name, *arguments, *map(byref, places))
    return [place.value for place in places]


def layers():
    t, s = cudnn.tensor(FLOAT, [2, 8, 8, 8]), cudnn.tensor(FLOAT, [1, 8, 1, 1])
    forward = ONE, t, IN, ZERO, t, OUT
    backward = ONE, t, IN, t, IN, t, IN, ZERO, t, OUT
    relu = cudnn.legacy("Activation", "SetActivationDescriptor", 1, 0, c_double(0))
    pool = cudnn.legacy("Pooling", "SetPooling2dDescriptor", 0, 0, 3, 3, 1, 1, 1, 1)
    lrn = cudnn.legacy("LRN", "SetLRNDescriptor", 5, EPSILON, c_double(0.75), c_double(2))
    for name, *head in ("Activation", relu), ("Pooling", pool), ("LRNCrossChannel", lrn, 0):
        computes(name + "Forward", h, *head, *forward)
        computes(name + "Backward", h, *head, *backward)
    computes("SoftmaxForward", h, 0, 0, *forward)
    computes("SoftmaxBackward", h, 0, 0, ONE, t, IN, t, IN, ZERO, t, OUT)
    for name in "AddTensor", "TransformTensor", "ConvolutionBackwardBias":
        computes(name, h, *forward)
    computes("SetTensor", h, t, OUT, ONE)
    computes("ScaleTensor", h, t, OUT, ONE)
    add = cudnn.legacy("OpTensor", "SetOpTensorDescriptor", 1, FLOAT, 0)
    computes("OpTensor", h, add, ONE, t, IN, *forward)
    most = cudnn.legacy("ReduceTensor", "SetReduceTensorDescriptor", 3, FLOAT, 0, 1, 0)
    computes("ReduceTensor", h, most, OUT, ROOM, OUT, ROOM, ONE, t, IN, ZERO, s, OUT)

    norm = h, 1, ONE, ZERO, t, IN, t, OUT, s, IN, IN
    computes("BatchNormalizationForwardInference", *norm, IN, IN, EPSILON)
    computes("BatchNormalizationForwardTraining", *norm, EPSILON, OUT, OUT, EPSILON, OUT, OUT)
    gradients = t, IN, t, IN, t, OUT, s, IN, OUT, OUT, EPSILON, IN, IN
    computes("BatchNormalizationBackward", h, 1, ONE, ZERO, ONE, ZERO, *gradients)

    states = buffer()
    drop = cudnn.legacy(
        "Dropout", "SetDropoutDescriptor", h, c_float(0.5), states, ROOM, c_uint64(7)
    )
    assert not is_computed(states)
    computes("DropoutForward", h, drop, t, IN, t, OUT, OUT, ROOM)
    computes("DropoutBackward", h, drop, t, IN, t, OUT, IN, ROOM)
    assert reads_back("GetDropoutDescriptor", drop, h, None, count=2, kind=c_uint64) == [
        states.value,
        7,
    ]

    shape = ints([2, 8, 8, 8])
    grid = cudnn.legacy(
        "SpatialTransformer", "SetSpatialTransformerNdDescriptor", 0, FLOAT, 4, shape
    )
    computes("SpatialTfGridGeneratorForward", h, grid, IN, OUT)
    computes("SpatialTfGridGeneratorBackward", h, grid, IN, OUT)
    computes("SpatialTfSamplerForward", h, grid, ONE, t, IN, IN, ZERO, t, OUT)
    computes("SpatialTfSamplerBackward", h, grid, *forward, ONE, t, IN, IN, ZERO, OUT)

    scores, loss = (
        cudnn.tensor(FLOAT, [9, 2, 5]),
        cudnn.legacy("CTCLoss", "SetCTCLossDescriptor", 0),
    )
    labels = ints([1, 2, 3]), ints([2, 1]), ints([9, 9])
    computes("CTCLoss", h, scores, IN, *labels, OUT, scores, OUT, 0, loss, OUT, ROOM)
    cudnn.call("SetCTCLossDescriptor_v8", loss, FLOAT, 1, 0, 4)
    computes("CTCLoss_v8", h, 0, loss, scores, IN, IN, IN, IN, OUT, scores, OUT, ROOM, OUT)

    assert reads_back("GetPooling2dDescriptor", pool, count=8) == [0, 0, 3, 3, 1, 1, 1, 1]
    assert reads_back("GetPoolingNdDescriptor", pool, 1, count=6) == [0, 0, 2, 3, 1, 1]
    cudnn.call("SetPooling2dDescriptor", pool, 0, 0, 3, 2, 1, 0, 2, 3)
    assert reads_back("GetPooling2dForwardOutputDim", pool, t, count=4) == [2, 8, 4, 3]
    assert reads_back("GetActivationDescriptor", relu, count=3, kind=c_int64) == [1, 0, 0]
    cudnn.call("SetActivationDescriptorSwishBeta", relu, c_double(2))
    assert reads_back("GetActivationDescriptorSwishBeta", relu, count=1, kind=c_double) == [2]
    assert reads_back("GetLRNDescriptor", lrn, None, count=3, kind=c_double) == [1e-5, 0.75, 2]
    assert reads_back("GetOpTensorDescriptor", add, count=3) == [1, FLOAT, 0]
    assert reads_back("GetReduceTensorDescriptor", most, count=5) == [3, FLOAT, 0, 1, 0]
    assert status("PoolingForward", h, relu, *[None] * 6) == BAD_PARAM


def descriptors():
    t = cudnn.legacy("Tensor", "SetTensor4dDescriptor", 1, HALF, 2, 3, 4, 5)
    assert reads_back("GetTensor4dDescriptor", t, count=9) == [HALF, 2, 3, 4, 5, 60, 1, 15, 3]
    cudnn.call("SetTensor4dDescriptorEx", t, FLOAT, 2, 3, 4, 5, 100, 20, 5, 1)
    assert cudnn.size("GetTensorSizeInBytes", t) == 160 * 4
    assert reads_back("GetTensorNdDescriptor", t, 1, count=4) == [FLOAT, 4, 2, 100]
    assert status("SetTensor4dDescriptor", t, 0, FLOAT, 2, 0, 4, 5) == BAD_PARAM
    w = cudnn.legacy("Filter", "SetFilter4dDescriptor", FLOAT, 1, 6, 3, 3, 2)
    assert reads_back("GetFilter4dDescriptor", w, count=6) == [FLOAT, 1, 6, 3, 3, 2]
    assert reads_back("GetFilterNdDescriptor", w, 1, count=4) == [FLOAT, 1, 4, 6]
    assert cudnn.size("GetFilterSizeInBytes", w) == 108 * 4
    settings = [1, 0, 2, 1, 1, 3, 1, FLOAT]
    window = cudnn.legacy("Convolution", "SetConvolution2dDescriptor", *settings)
    assert reads_back("GetConvolution2dDescriptor", window, count=8) == settings
    assert reads_back("GetConvolutionNdDescriptor", window, 1, count=6) == [2, 1, 2, 1, 1, FLOAT]
    assert reads_back("GetConvolutionGroupCount", window, count=1) == [1]
    assert reads_back("GetConvolution2dForwardOutputDim", window, t, w, count=4) == [2, 6, 2, 2]

    cudnn.call("SetStream", h, c_void_p(2))
    assert reads_back("GetStream", h, count=1, kind=c_void_p) == [2]
    assert reads_back("GetProperty", 0, count=1) == [9] == [status("GetVersion") // 10000]
    cudnn.call("OpsVersionCheck")
    cudnn.library.cudnnGetErrorString.restype = ctypes.c_char_p
    assert status("GetErrorString", NOT_SUPPORTED) == b"CUDNN_STATUS_NOT_SUPPORTED"
    cudnn.call("Destroy", h)


class Performance(ctypes.Structure):
    _fields_ = (
        ("algorithm", c_int),
        ("status", c_int),
        ("time", c_float),
        ("bytes", c_size_t),
        ("rest", c_int * 5),
    )


def legacy_convolutions():
    t = cudnn.tensor(FLOAT, [2, 8, 8, 8])
    w = cudnn.legacy("Filter", "SetFilter4dDescriptor", FLOAT, 0, 8, 8, 3, 3)
    window = cudnn.legacy("Convolution", "SetConvolution2dDescriptor", 1, 1, 1, 1, 1, 1, 1, FLOAT)
    for name, (a, b, result) in {
        "Forward": (t, w, t),
        "BackwardData": (w, t, t),
        "BackwardFilter": (t, t, w),
    }.items():
        [most] = reads_back(f"GetConvolution{name}AlgorithmMaxCount", h, count=1)
        found, count = (Performance * most)(), c_int()
        listing = most, byref(count), found
        for search in f"GetConvolution{name}Algorithm_v7", f"FindConvolution{name}Algorithm":
            cudnn.call(search, h, a, b, window, result, *listing)
            assert (count.value, found[0].algorithm, found[0].status) == (most, 1, 0)
            assert found[0].bytes >= 2 * 4096 + 2304  # a copy of each tensor
        operands = h, ONE, a, IN, b, IN, window
        computes(f"Convolution{name}", *operands, 1, OUT, ROOM, ZERO, result, OUT)
        too_small = buffer(), c_size_t(found[0].bytes - 1), ZERO, result, buffer()
        assert (
            status(f"Convolution{name}", h, ONE, a, buffer(), b, buffer(), window, 1, *too_small)
            == BAD_PARAM
        )
        no_room = None, c_size_t(0)
        computes(
            f"FindConvolution{name}AlgorithmEx",
            h,
            a,
            IN,
            b,
            IN,
            window,
            result,
            OUT,
            *listing,
            *no_room,
        )
        assert (found[0].algorithm, found[0].bytes) == (0, 0)
    relu = cudnn.legacy("Activation", "SetActivationDescriptor", 1, 0, c_double(0))
    bias = cudnn.tensor(FLOAT, [1, 8, 1, 1])
    computes(
        "ConvolutionBiasActivationForward",
        h,
        ONE,
        t,
        IN,
        w,
        IN,
        window,
        1,
        OUT,
        ROOM,
        ONE,
        t,
        IN,
        bias,
        IN,
        relu,
        t,
        OUT,
    )


def recurrence():
    settings = [0, 2, 2, 0, 0, FLOAT, FLOAT, 0, 6, 8, 4, 1]  # an LSTM with a projection
    rnn = cudnn.legacy("RNN", "SetRNNDescriptor_v8", *settings, None, 0)
    assert reads_back("GetRNNDescriptor_v8", rnn, count=14, kind=c_int64) == [*settings, 0, 0]
    x, y = (
        cudnn.legacy("RNNData", "SetRNNDataDescriptor", FLOAT, 1, 3, 2, width, ints([3, 2]), None)
        for width in (6, 4)
    )
    s, c = cudnn.tensor(FLOAT, [1, 2, 4]), cudnn.tensor(FLOAT, [1, 2, 8])
    computes(
        "RNNForward",
        h,
        rnn,
        1,
        None,
        x,
        IN,
        y,
        OUT,
        s,
        IN,
        OUT,
        c,
        IN,
        OUT,
        ROOM,
        IN,
        ROOM,
        OUT,
        ROOM,
        OUT,
    )
    computes(
        "RNNBackwardData_v8",
        h,
        rnn,
        None,
        y,
        IN,
        IN,
        x,
        OUT,
        s,
        IN,
        IN,
        OUT,
        c,
        IN,
        IN,
        OUT,
        ROOM,
        IN,
        ROOM,
        OUT,
        ROOM,
        OUT,
    )
    computes(
        "RNNBackwardWeights_v8",
        h,
        rnn,
        0,
        None,
        x,
        IN,
        s,
        IN,
        y,
        IN,
        ROOM,
        OUT,
        ROOM,
        OUT,
        ROOM,
        IN,
    )

    # The parts fill the weight space, with no gap and no overlap.
    weights, parts = buffer(), []
    for part in range(9):
        matrix, bias = c_void_p(), c_void_p()
        cudnn.call(
            "GetRNNWeightParams", h, rnn, 0, ROOM, weights, part, s, byref(matrix), c, byref(bias)
        )
        parts += [
            (at.value - weights.value, cudnn.size("GetTensorSizeInBytes", shape))
            for at, shape in ((matrix, s), (bias, c))
            if at
        ]
    starts, sizes = zip(*sorted(parts), strict=True)
    assert list(starts) == [sum(sizes[:i]) for i in range(17)]
    assert sum(sizes) == cudnn.size("GetRNNWeightSpaceSize", h, rnn)


def plans():
    engine_of, index_of, plan_config, plan_bytes, saved_as = 1300, 1301, 401, 402, 405
    text, pointers = (24, ctypes.c_char), (6, c_void_p)
    for kind, written in (FORWARD, "y"), (BACKWARD_DATA, "x"), (BACKWARD_FILTER, "w"):
        problem = SMALL._replace(kind=kind)
        [[_, best], *_] = cudnn.engines(problem)
        graph = engine_of, DESCRIPTOR, [cudnn.graph(problem)]
        engine = cudnn.make(Kind.ENGINE, graph, (index_of, INT64, [0]))
        config = cudnn.make(Kind.CONFIG, (Name.ENGINE, DESCRIPTOR, [engine]))
        made = cudnn.make(5, (plan_config, DESCRIPTOR, [config]))
        loaded = cudnn.make(5, (saved_as, text, cudnn.get(made, saved_as, text, 4096)))
        for plan in made, loaded:
            assert (
                cudnn.get(plan, plan_bytes, INT64)
                == [best]
                == [cudnn.size("GetExecutionPlanWorkspaceSize", h, plan, None)]
            )
            memory = {name: buffer() for name in "xwy"}
            tensors = (1000, INT64, list(map(ord, memory))), (1001, pointers, list(memory.values()))
            assert status("BackendExecute", h, plan, cudnn.make(16, *tensors)) != 0
            pack = cudnn.make(16, *tensors, (1003, pointers, [buffer()]))
            cudnn.call("BackendExecute", h, plan, pack)
            assert [name for name in memory if not is_computed(memory[name])] == [written]
            assert is_computed(memory[written], 4096)  # past the tensor's end
    unfinished = cudnn.empty(Kind.TENSOR)
    assert status("BackendFinalize", unfinished) == BAD_PARAM
    assert (
        status("BackendSetAttribute", cudnn.empty(FORWARD), 704, 15, c_int64(1), byref(unfinished))
        == NOT_FINALIZED
    )


def deep_gradients():
    for channels, window in (64, 3), (256, 1):
        problem = Convolution(
            BACKWARD_FILTER,
            FLOAT,
            1,
            64,
            64,
            channels,
            1,
            [56, 56],
            [window] * 2,
            [1, 1],
            [window // 2] * 2,
            [1, 1],
        )
        print(*(workspace for _, workspace in cudnn.engines(problem)))


globals()[sys.argv[1]]()
