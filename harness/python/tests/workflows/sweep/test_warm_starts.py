"""A warm sweep comes to what a cold one does, or says why it started cold.

These programs start quickly, so `--fork` asks for the copies that a slow one gets by default.
"""

import sys

import pytest

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("signal", "sys/file", "sys/mman", "sys/random", "sys/socket", "sys/stat")
)
COUNT_START = 'FILE *starts = fopen("starts", "a"); fputc(46, starts); fclose(starts);'
# Three trials from one site, of which a cold check of each site's first would see only the first.
LOOP = "for (int i = 0; i < 3; i++) { while (cudaMalloc(&a, MIB)) { %s } cudaFree(a); }"
OUR_ID = "syscall(39)"  # getpid, where nothing watches


def comparable(run):
    kept = ("ordinal", "mode", "site", "bytes", "outcome", "failed", "faults_fired", "leaked_bytes")
    kept += ("program_exit_code", "repro", "run")
    rows = [[trial[key] for key in kept] for trial in run.result["trials"]]
    return run.code, rows, run.result["coverage"]


def both_ways(vramlab, flags, *command, **options):
    cold = vramlab.sweep(f"--cold {flags}", *command, **options)
    warm = vramlab.sweep(f"--fork {flags}", *command, **options)
    assert not cold.result["forked"]
    assert comparable(warm) == comparable(cold)
    return warm


@pytest.fixture
def built(program):
    return lambda body, before="", *flags: program(body, HEADERS + before, "-D_GNU_SOURCE", *flags)


@pytest.mark.parametrize("jobs", [1, 3])
def test_copies_come_to_what_cold_starts_do(vramlab, jobs):
    paths = "recovered error leak event-leak double-free wrong-output child-crash recovered"
    mode = "both" if vramlab.backend == "sim" else "once"
    warm = both_ways(vramlab, f"--mode {mode} -j {jobs}", "outcomes", *paths.split())
    assert (warm.code, warm.result["forked"], warm.result["warnings"]) == (1, True, [])


def test_a_slow_start_is_paid_for_each_trial_only_if_it_is_cold(sim, built):
    program = built(COUNT_START + "usleep(150000);" + LOOP % "")
    # By default there are the clean run, the original, and perhaps a cold check of one trial.
    for flags, starts in (("-j1", (2, 3)), ("-j1 --cold", (5,)), ("--trial 2", (3,))):
        assert sim.sweep(flags, program).code == 0
        assert len((sim.folder / "starts").read_text()) in starts
        (sim.folder / "starts").unlink()


def test_the_time_is_estimated_at_the_start(sim, built):
    run = sim.sweep("-j1", built("usleep(700000);" + LOOP % ""))
    assert run.stderr.startswith("vramlab: 3 trials should take about ")


def test_trials_of_a_loop_that_differ_are_not_taken_for_repeats(sim, built):
    body = """for (int i = 0; i < 16; i++) {
        if (!cudaMalloc(&a, MIB + i)) { cudaFree(a); continue; }
        fprintf(stderr, "retry %d\\n", i);
        if (i == 5) cudaMalloc(&b, 9);
        if (i == 7) puts("wrong");
        if (i == 9) return 3;
        if (i == 11) cudaEventCreate(&(cudaEvent_t){0});
        if (i == 13) cudaFree(&b);
        if (i == 14 && !fork()) abort(); else wait(0);
    }"""
    warm = both_ways(sim, "-j1", built(body))
    first = [trial for trial in warm.result["trials"] if "earlier_faults" not in trial]
    assert [trial["ordinal"] - 1 for trial in first if trial["failed"]] == [5, 7, 11, 13, 14]
    assert [trial["stderr"] for trial in first] == [f"retry {i}\n" for i in range(16)]
    assert warm.result["forked"]


def test_every_kind_of_difference_ends_a_run_of_repeats(sim, built):
    oddities = {
        "cudaMalloc(&b, 9);": "leak",
        'puts("wrong");': "wrong-output",
        "return 3;": "error",
        "cudaEventCreate(&(cudaEvent_t){0});": "leak",
        "if (!fork()) abort(); wait(0);": "crash",
        "if (!fork()) { usleep(50000); abort(); }": "crash",
        "usleep(50000); abort();": "crash",
        'for (int n = 0; n < 99999; n++) fputs("long", stderr);': "recovered",
        "raise(SIGKILL);": "crash",
    }
    places = {40 + 12 * index: text for index, text in enumerate(oddities)}
    cases = "".join(f"if (i == {place}) {{ {text} }}" for place, text in places.items())
    body = LOOP.replace("3", "160") % cases
    run = sim.sweep("--fork -j1", built(body))
    first = [trial["outcome"] for trial in run.result["trials"] if "earlier_faults" not in trial]
    assert first == [oddities.get(places.get(index), "recovered") for index in range(160)]
    assert run.result["forked"]


def test_a_copy_keeps_its_locks_offsets_and_buffers(sim, built):
    (sim.folder / "input").write_text("abcdefgh")
    body = """
        pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        int input = open("input", O_RDONLY);
        for (char letter, other; read(input, &letter, 1) == 1; putchar(letter)) {
            pthread_mutex_lock(&lock);
            while (cudaMalloc(&a, MIB)) if (letter == 'f') abort();
            if (pthread_mutex_unlock(&lock) || read(0, &other, 1) != 1 || other != letter) abort();
            cudaFree(a);
            if (letter == 'c') fflush(stdout);
        }"""
    with (sim.folder / "input").open() as words:
        warm = both_ways(sim, "-j1", built(body), stdin=words)
    assert (warm.outcomes.count("recovered"), warm.result["forked"]) == (7, True)


WORKER = """
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, held = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    pthread_t worker;
    enum { NONE, READY, CRASH, END } order;
    void tell(int what) {
        pthread_mutex_lock(&lock); order = what; pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&lock);
    }
    void *work(void *unused) {
        struct timespec late = {time(0) + 999};
        pthread_mutex_lock(&held); tell(READY); pthread_mutex_lock(&lock);
        while (order == READY) if (pthread_cond_timedwait(&changed, &lock, &late)) exit(9);
        if (order == CRASH) abort();
        pthread_mutex_unlock(&lock); pthread_mutex_unlock(&held);
    }
    void start(void) {
        pthread_create(&worker, 0, work, 0); pthread_mutex_lock(&lock);
        while (!order) pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
    }"""


@pytest.mark.parametrize(
    ("on_failure", "outcome"),
    [
        ("pthread_mutex_lock(&held);", "hang"),
        ("tell(CRASH); pthread_join(worker, 0);", "crash"),
        ("pthread_kill(worker, SIGABRT); usleep(99999);", "crash"),
    ],
)
def test_a_copy_has_the_programs_threads(sim, built, on_failure, outcome):
    body = (
        "start();"
        + LOOP % f"if (i == 2) {{ {on_failure} }}"
        + "tell(END); pthread_join(worker, 0);"
    )
    flags = "--fork -j1" + " --timeout 2" * (outcome == "hang")
    run = sim.sweep(flags, built(body, WORKER))
    assert (run.outcomes, run.result["forked"]) == (["recovered", "recovered", outcome], True)


def test_a_thread_other_than_the_first_can_be_the_one_that_stops(vramlab, built):
    work = "void *work(void *a) { %s }" % (LOOP % "if (i == 1) abort();")
    body = "pthread_t one; pthread_create(&one, 0, work, 0); pthread_join(one, 0);"
    warm = both_ways(vramlab, "-j1", built(body, work))
    assert (warm.outcomes, warm.result["forked"]) == (["recovered", "crash", "recovered"], True)


def test_a_pool_of_openmp_goes_on_in_a_copy(sim, built):
    add = '_Pragma("omp parallel num_threads(3) reduction(+:sum)") sum++;'
    body = f"int sum = 0; {add}" + LOOP % "" + f'{add} printf("%d", sum);'
    assert both_ways(sim, "-j1", built(body, "", "-fopenmp")).result["forked"]


@pytest.mark.parametrize(
    ("setup", "is_there", "tidy"),
    [
        (
            'char name[] = "oursXXXXXX"; close(mkstemp(name));',
            "!access(name, F_OK)",
            "unlink(name);",
        ),
        (
            'mkdir("ours", 0700); close(creat("ours/one", 0600));',
            '!access("ours/one", F_OK) && access("ours/two", F_OK)',
            'close(creat("ours/two", 0600)); if (!failed) system("rm -r ours");',
        ),
        (
            'FILE *state = fopen("state", "w+"); fputs("x", state); fflush(state); struct stat s;',
            '!stat("state", &s) && s.st_size == 1',
            'fputs("more", state);',
        ),
        (
            "char *flag = mmap(0, 9, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);",
            "!*flag",
            "*flag = 1;",
        ),
        (
            "int scratch = fileno(tmpfile()); char letter;",
            "pread(scratch, &letter, 1, 0) == 0",
            'write(scratch, "x", 1);',
        ),
    ],
)
def test_what_the_start_wrote_is_put_back_for_each_copy(sim, built, setup, is_there, tidy):
    loop = LOOP % f"failed = 0; if (i == 2 && {is_there}) {{ {tidy} abort(); }}"
    warm = both_ways(sim, "-j1", built(f"int failed = 0; {setup} {loop} {tidy}"))
    assert (warm.outcomes, warm.result["forked"]) == (["recovered", "recovered", "crash"], True)
    assert not list(sim.folder.glob("ours*"))


@pytest.mark.parametrize(
    ("setup", "is_cold", "ending", "reason"),
    [
        (
            "int ends[2]; socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);"
            'write(ends[0], "x", 1);',
            "read(ends[1], &b, 1) == 1",
            "read(ends[1], &b, 1);",
            "a socket open",
        ),
        ("pipe((int[2]){0});", "1", "", "a pipe open"),
        ("if (!fork()) _exit(0);", "wait(0) > 0", "", "a child process"),
        ("int seed = getpid();", "seed == getpid()", "", "its process id at"),
        ("getrandom(&b, 8, 0);", "1", "", "random bytes at"),
        (
            'int file = open("flag", O_RDWR | O_CREAT | O_TRUNC, 0600); ftruncate(file, 9);'
            "char *flag = mmap(0, 9, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);",
            "!*flag",
            "*flag = 1;",
            "a shared mapping",
        ),
        ('flock(open(".", O_RDONLY), LOCK_SH);', "1", "", "has locked"),
        ("timer_create(CLOCK_MONOTONIC, 0, &(timer_t){0});", "1", "", "a timer"),
        (
            "pthread_create(&(pthread_t){0}, 0, (void *)sleep, (void *)99); usleep(300000);",
            "1",
            "",
            "a thread that sleeps",
        ),
        (
            'unlink("mark");',
            'access("mark", F_OK)',
            'close(creat("mark", 0600));',
            "both before and after",
        ),
        ("if (fork()) { wait(0); return 0; }", "1", "", "more than one process"),
        (f"long id = {OUR_ID};", "1", f'printf("%d", id == {OUR_ID});', "not like a cold run"),
        (f"long id = {OUR_ID};", "1", f"return id != {OUR_ID};", "a copy failed with no fault"),
        (f"long id = {OUR_ID};", "1", f"if (id != {OUR_ID}) cudaMalloc(&a, 9);", "calls differ"),
    ],
)
def test_a_program_that_copies_could_misjudge_gets_the_cold_verdict(
    sim, built, setup, is_cold, ending, reason
):
    run = sim.sweep(
        "--fork -j1", built(setup + LOOP % f"if (i == 2 && {is_cold}) abort();" + ending)
    )
    assert (run.outcomes, run.result["forked"]) == (["recovered", "recovered", "crash"], False)
    (warning,) = run.result["warnings"]
    assert reason in warning


def test_a_file_that_a_failure_leaves_cannot_change_the_next_copy(sim, built):
    clear = 'if (!access("mark", F_OK)) unlink("mark");'
    failure = 'if (i == 2 && access("mark", F_OK)) abort(); return creat("mark", 0600);'
    run = sim.sweep("--fork -j1", built(clear + LOOP % failure))
    assert run.outcomes == ["error", "error", "crash"]
    assert "a failure leaves" in run.result["warnings"][0]


def test_a_failure_of_a_copy_alone_is_no_finding(sim, built):
    body = f"long id = {OUR_ID}; usleep(150000);" + LOOP % f"if (id != {OUR_ID}) abort();"
    run = sim.sweep("-j1", built(body))
    assert (run.code, run.result["forked"], run.result["warnings"]) == (0, False, [])
    assert "call 1 came to 'crash' in a copy" in run.result["why_cold"]
    assert "the program was started anew for each trial" in run.stdout


def test_a_failure_path_that_reads_the_clock_is_run_cold(sim, built):
    now = """double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t);
        return t.tv_sec + t.tv_nsec / 1e9; }"""
    loop = LOOP % "if (i == 2 && now() < began + 1.5) abort();"
    run = sim.sweep("--fork -j1", built(f"double began = now(); {loop} usleep(550000);", now))
    assert (run.outcomes, run.result["forked"]) == (["recovered", "recovered", "crash"], True)


def test_copies_come_from_an_earlier_stop_once_a_later_one_is_unsafe(sim, built):
    pause = "nanosleep(&(struct timespec){0, 30000000}, 0);"
    body = COUNT_START + f"cudaMalloc(&b, 9); {pause} pipe((int[2]){{0}});" + LOOP % ""
    warm = both_ways(sim, "-j1", built(body))
    assert (warm.result["forked"], warm.result["warnings"]) == (True, [])


def test_a_copy_that_is_killed_in_a_retry_loop_does_not_stop_the_next(sim, built):
    body = "while (cudaMalloc(&a, MIB)) continue; cudaMalloc(&b, MIB); cudaFree(b);"
    run = sim.sweep("--fork -j1 --mode from --timeout 1", built(body))
    assert (run.outcomes, run.result["warnings"]) == (["hang", "recovered"], [])


def test_a_copy_that_dies_with_the_sessions_lock_does_not_stop_the_next(sim, built):
    killed = "ualarm(3000, 0); for (;;) cudaMalloc(&a, MIB);"
    run = sim.sweep("--fork -j1 --mode from", built(LOOP.replace("3", "20") % killed))
    assert (run.outcomes, run.result["warnings"]) == (["crash"] * 20, [])


def test_python_is_copied_with_its_threads_and_temporary_folders(sim, root):
    script = """if True:
        import buffers, multiprocessing, os, tempfile
        lock = multiprocessing.Lock()  # as tqdm makes
        from concurrent.futures import ThreadPoolExecutor
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            pool.submit(os.mkdir, folder + "/one").result()
            print(buffers.largest_batch(10) > 0, pool.submit(os.listdir, folder).result())
        print(lock.acquire(timeout=0))"""
    environment = {"PYTHONPATH": str(root / "examples/pytest")}
    run = sim.sweep("--fork", sys.executable, "-B", "-c", script, env=environment)
    assert (run.outcomes, run.result["forked"]) == (["error", "recovered"], True)
    assert run.result["trials"][0]["exception"] == "MemoryError: no room for 10 MiB"
    seeded = "import os; seed = os.getpid(); import buffers; buffers.largest_batch(10)"
    run = sim.sweep("--fork", sys.executable, "-B", "-c", seeded, env=environment)
    assert "its process id at <string>:1" in run.result["warnings"][0]


@pytest.mark.parametrize("flags", ["--cold", "--fork"])
def test_a_library_that_retries_from_one_stack_cannot_hide_a_fault(
    sim, program, compile_source, flags
):
    source = """#include <cuda_runtime_api.h>
        void *take(void) { void *a; for (int i = 0; i < 3; i++) if (!cudaMalloc(&a, 99)) return a;
        return 0; }"""
    pool = compile_source("libpool.so", source)
    body = "for (int i = 0; i < 2; i++) { if (!(a = take())) abort(); cudaFree(a); }"
    run = sim.sweep(f"{flags} --own-code '!libpool.so'", program(body, "void *take(void);", pool))
    failed = [trial for trial in run.result["trials"] if trial["failed"]]
    assert [(trial["outcome"], trial["earlier_faults"]) for trial in failed] == [("crash", 2)]
    assert "1 crash" in sim.shell(failed[0]["repro"]).stdout
