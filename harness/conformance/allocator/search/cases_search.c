/* Seeded random sequences, for the bugs that no other case was written for. */
#include "sequence.h"

#include "conformance/allocator/pending_reads.h"
#include "conformance/framework/queues.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

search_record *the_search;
static uint64_t start_ns;

static void open_record(void) {
    const int file = open(in_session("search"), O_RDWR | O_CLOEXEC);
    /* A full disk would otherwise be a SIGBUS later, and be taken for the subject's crash. */
    if (file < 0 || (errno = posix_fallocate(file, 0, sizeof *the_search)))
        cannot_write_in_session();
    the_search = mmap(NULL, sizeof *the_search, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (the_search == MAP_FAILED) conclude("error", "cannot map the search's record");
    close(file);
}

static bool is_finished(void) {
    if (the_search->is_given) return the_search->sequences > 0;
    return the_search->sequences >= the_search->wanted_sequences &&
           (vl_now_ns() - start_ns) / 1000000 >= the_search->budget_ms;
}

/* A new process is the only fresh start for some subjects. For the rest it is slow, and needed just
 * now and then, to be rid of what CUDA was made to keep. */
static void play_in_one_process(const void *extras) {
    const unsigned most = is_process_wide() || the_search->each_alone ? 1
                          : is_simulated()                            ? 64
                                                                      : 512;
    for (unsigned played = 0; played < most && !is_finished(); played++) {
        the_search->reached = 0;
        if (!the_search->is_given)
            generate_sequence(vl_shim_session()->seed, the_search->sequences,
                              *(const unsigned *)extras);
        the_search->sequences++;
        play_sequence();
    }
}

static void search(unsigned extras) {
    start_ns = vl_now_ns();
    open_record();
    if (declares(VL_CAP_STREAMS) || can_record()) keep_queues_apart();
    stops_at_any_finding = true;
    the_outcome->is_seeded = !the_search->is_given;
    while (!is_finished()) run_isolated(play_in_one_process, &extras);
    if (!the_search->sequences) UNEXERCISED("no sequence was asked for");
    if (extras & WITH_FAULTS && !the_search->faults && !the_search->is_given)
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
