/* Seeded random sequences, for the bugs that no other case was written for. */
#include "sequence.h"

#include "conformance/workbench.h"

#include <fcntl.h>

#include <sys/mman.h>
#include <unistd.h>

search_record *the_search;

static void open_record(void) {
    const int file = open(in_session("search"), O_RDWR | O_CLOEXEC);
    if (file < 0 || ftruncate(file, sizeof *the_search) != 0)
        conclude("error", "cannot write to the session's directory");
    the_search = mmap(NULL, sizeof *the_search, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (the_search == MAP_FAILED) conclude("error", "cannot map the search's record");
    close(file);
}

static void play(const void *unused) {
    (void)unused;
    play_sequence();
}

static void play_afresh(void) {
    the_search->sequences++;
    the_search->reached = 0;
    /* A sequence should owe nothing to those before it; but a real driver is slow to start. */
    if (is_simulated() || is_process_wide())
        run_isolated(play, NULL);
    else
        play_sequence();
}

static void search(unsigned spice) {
    const uint64_t seed = vl_shim_session()->seed, start = vl_now_ns();
    open_record();
    if (the_search->is_given) {
        play_afresh();
        return;
    }

    for (uint64_t i = 0; i < the_search->wanted_sequences ||
                         (vl_now_ns() - start) / 1000000 < the_search->budget_ms;
         i++) {
        generate_sequence(seed, i, spice);
        play_afresh();
    }
    if (spice & WITH_FAULTS && !the_search->faults)
        UNEXERCISED("the subject made no call that could be failed");
}

static void plain(void) { search(0); }
static void with_faults(void) { search(WITH_FAULTS); }
static void with_pauses(void) { search(WITH_PAUSES); }
static void with_both(void) { search(WITH_FAULTS | WITH_PAUSES); }

const test_case search_cases[] = {
    {"alloc.search.plain", MUST, ALWAYS, plain,
     "Blocks stay sound and in order through random sequences of calls, over the threads, streams "
     "and devices that the subject declares."},
    {"alloc.search.faults", MUST, ALWAYS, with_faults,
     "That holds, and nothing leaks, when any of its calls may fail."},
    {"alloc.search.pauses", MUST, VL_CAP_THREADS, with_pauses,
     "That holds when a thread may be paused at any of its calls while others go on."},
    {"alloc.search.mixed", MUST, VL_CAP_THREADS, with_both,
     "That holds with faults and pauses together."},
    {0}};
