"""<vramlab/wrap.h>: each form of C++ class is called as its author meant."""

import subprocess

import pytest

FORMS = r"""
#include <cuda_runtime_api.h>
#include <memory_resource>
#include <vramlab/wrap.h>
#define SAY(...) (std::printf(__VA_ARGS__), (void *)0x100)
struct ref { ref(cudaStream_t s) : id((size_t)s) {} size_t id; };
struct fancy { explicit fancy(void *p) : p(p) {} void *get() const { return p; } void *p; };

struct told {
    void *allocate(const vl_request &r) { return SAY("told %d ", r.device); }
    void deallocate(void *, const vl_request &r) { SAY("%zu ", r.bytes); }
};
struct stream_first {
    void *allocate(ref s, size_t n, size_t a) { return SAY("first %zu %zu %zu ", s.id, n, a); }
    void deallocate(ref s, void *, size_t n, size_t a) { SAY("%zu %zu %zu ", s.id, n, a); }
};
struct async {
    void *allocate(size_t, size_t) { return SAY("wrong "); }
    void *allocate_async(size_t n, size_t a, ref s) { return SAY("old %zu %zu %zu ", n, a, s.id); }
    void deallocate_async(void *, size_t n, size_t a, ref s) { SAY("%zu %zu %zu ", n, a, s.id); }
    void release() { SAY("released "); }
};
struct streamed {
    char *allocate(size_t n, cudaStream_t s) { return (char *)SAY("streamed %zu %p ", n, s); }
    void deallocate(char *p, cudaStream_t s) { SAY("%p %p ", p, s); }
    void record_stream(char *, cudaStream_t s) { SAY("recorded %p ", s); }
    size_t empty_cache() { return 7; }
    void release() { SAY("wrong "); }
};
struct aligned {
    fancy allocate(size_t n, size_t a) { return fancy(SAY("aligned %zu %zu ", n, a)); }
    void deallocate(fancy p, size_t n, size_t a) { SAY("%p %zu %zu ", p.p, n, a); }
};
struct plain {
    unsigned long long allocate(size_t n, int device = -1) { return SAY("plain %d ", device), 256; }
    int deallocate(unsigned long long p) { return SAY("%llu ", p), 0; }
    void release() { SAY("wrong "); }
};
struct failing {
    void *allocate(size_t n) {
        if (n == 1) throw std::bad_alloc();
        if (n == 2) throw std::invalid_argument("bad");
        if (n == 3) throw std::runtime_error("at x.cu:3: cudaErrorIllegalAddress");
        if (n == 4) throw 4;
        if (n == 5) throw std::runtime_error("api.h:171 out of memory(2): Failed to allocate");
        return nullptr;
    }
    void deallocate(void *) {}
};
struct resource : failing { bool operator==(const resource &) const; };

template <class T> std::unique_ptr<T> make(vramlab::options &) { return std::make_unique<T>(); }
template <class T> constexpr auto maker = make<T>;
vl_error error;
const char *const none[] = {nullptr};

template <class T> void use(const char *declared) {
    using wrapper = vramlab::detail::wrapper<maker<T>>;
    const vl_allocator_ops ops = wrapper::table(declared);
    const vl_allocator_config config = {.options = none};
    const vl_request request = {.bytes = 9, .alignment = 256, .stream = (void *)5, .device = 3};
    void *self; vl_block block; uint64_t count = 0;
    ops.create(&config, &self, &error);
    ops.allocate(self, &request, &block, &error);
    if (ops.record) ops.record(self, &request, &block, (void *)6, &error);
    ops.deallocate(self, &request, &block, &error);
    if (ops.release) ops.release(self, &count, &error);
    ops.destroy(self);
    std::printf("| %zu %s\n", count, wrapper::declarations(declared).c_str());
}

template <class T> void fail(size_t bytes) {
    std::unique_ptr<T> self(new T);
    const vl_request request = {.bytes = bytes};
    vl_block block;
    error.native = 0;
    auto status = vramlab::detail::wrapper<maker<T>>::allocate(&self, &request, &block, &error);
    std::printf("%s:%d ", vl_status_name(status), error.native);
}

VRAMLAB_SUBJECT("", [](vramlab::options &o) {
    const size_t size = o.size("size", 1);
    const bool flag = o.flag("flag", false);
    SAY("%zu %d %g ", size, flag, o.number("number", 0.1234567));
    return std::make_shared<std::pmr::unsynchronized_pool_resource>();
})

int main(int count, char **words) {
    use<told>(""), use<stream_first>(""), use<async>("release"), use<streamed>("release");
    use<aligned>(""), use<plain>("");
    for (size_t bytes = 1; bytes <= 6; bytes++) fail<failing>(bytes);
    fail<resource>(6), std::puts("");
    for (int i = 1; i < count; i++) {
        const char *const one[] = {words[i], nullptr};
        const vl_allocator_config config = {.options = one};
        void *self;
        std::puts(vramlab_allocator_ops()->create(&config, &self, &error) ? error.message : "ok");
    }
}
"""
OPTIONS = {
    "size=2 MiB": "2097152 0 0.123457 ok",
    "size=18446744073709551615": "18446744073709551615 0 0.123457 ok",
    "flag=Yes": "1 1 0.123457 ok",
    "number=0.5": "1 0 0.5 ok",
    "size=17179869184G": "the option 'size' takes less, not '17179869184G'",
    "size=-1": "the option 'size' takes a whole number, such as 4096 or 2M, not '-1'",
    "size=": "the option 'size' takes a whole number, such as 4096 or 2M, not ''",
    "flag=2": "the option 'flag' takes true or false, not '2'",
    "number=x": "the option 'number' takes a number, not 'x'",
    "sise=1": "1 0 0.123457 there is no option 'sise'; it takes flag, number, size",
}


def test_each_form_gets_its_own_arguments_and_exceptions_become_statuses(sim, compile_source):
    program = compile_source("forms", FORMS, "-std=c++17", language="cpp")
    run = sim("run", "--backend", "sim", "--allow-unexercised", "--", program, *OPTIONS)
    assert run.lines == [
        "told 3 9 | 0 ",
        "first 5 9 256 5 9 256 | 0 ,current_device",
        "old 9 256 5 9 256 5 released | 0 release,current_device,uncounted_release",
        "streamed 9 0x5 recorded 0x6 0x100 0x5 | 7 release,current_device",
        "aligned 9 256 0x100 9 256 | 0 ,current_device",
        "plain -1 256 | 0 ,current_device",
        "OOM:0 INVALID:0 BACKEND:700 BACKEND:0 OOM:0 OOM:0 OK:0 ",
        *OPTIONS.values(),
    ], run.stderr


@pytest.mark.slow
def test_a_class_with_no_known_form_is_told_so(compile_source, capfd):
    text = """
        #include <vramlab/wrap.h>
        struct odd { void *Malloc(size_t); };
        VRAMLAB_SUBJECT("", [](vramlab::options &) { return std::make_unique<odd>(); })"""
    with pytest.raises(subprocess.CalledProcessError):
        compile_source("odd.so", text, "-std=c++17", language="cpp")
    assert "no allocate() of a form that vramlab knows" in capfd.readouterr().err
