#include "process.h"

#include "base/util.h"
#include "block_list.h"
#include "facts.h"
#include "findings.h"
#include "limit.h"
#include "pinned_cache.h"
#include "tensors.h"
#include "trends.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without --capture, a program that retries for ever must not fill the disk. */
enum { EVENTS_KEPT_PER_CAUSE = 1000 };
/* These outlast the events around them in a capped capture, so that no finding is overwritten. */
enum { LASTING_EVENTS_PER_CAUSE = 32 };
enum { MOST_OWN_HOLDERS = 32, MOST_OTHER_HOLDERS = 32 };

vl_session *vl_the_session;
vl_process vl_self;

static vl_tally unsaved_tally; /* stands in when the capture cannot be written */
static char command_line[VL_LONGEST_TEXT];
static VL_THREAD_LOCAL uint32_t thread_id;

static void before_fork(void) { vl_lock_acquire(&vl_self.lock); }

static void in_forked_child(void) {
    vl_table_destroy(&vl_self.ledger);
    vl_origin_forget_all();
    vl_block_list_forget_all();
    vl_tensor_forget_all();
    vl_pinned_cache_forget_all();
    vl_accounts_forget_all();
    vl_trends_forget_all();
    vl_facts_note_fork();
    memset(vl_self.devices, 0, sizeof vl_self.devices);
    vl_self.joined = false;
    vl_self.share = NULL;
    thread_id = 0;
    vl_process_unlock();
}

vl_status vl_process_attach(const char *directory, vl_error *error) {
    vl_the_session = vl_session_open(directory, error);
    if (!vl_the_session) return VL_ERR_STATE;
    pthread_atfork(before_fork, vl_process_unlock, in_forked_child);
    return VL_OK;
}

/* A lock on a file that only a mapping keeps open lasts exactly as long as this address space. It
 * survives a program that closes every descriptor, and needs no pid, which a namespace may hide. */
static void hold_life_lock(uint32_t process) {
    void *mapping = MAP_FAILED;
    int file = vl_session_open_life_file(vl_the_session, process, O_RDWR | O_CREAT);
    if (file >= 0 && flock(file, LOCK_EX) == 0)
        mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED)
        vl_session_fail(vl_the_session, errno);
    else
        madvise(mapping, 1, MADV_DONTFORK);
    if (file >= 0) close(file);
}

static void record_command(void) {
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): once, and procfs does not block.
    ssize_t length = file < 0 ? 0 : read(file, command_line, sizeof command_line - 1);
    if (file >= 0) close(file);
    if (length < 0) length = 0;
    command_line[length] = '\0';
    /* Arguments can hold secrets, and captures get shared. */
    vl_capture_append(&vl_self.writer, VL_RECORD_COMMAND, command_line, strlen(command_line) + 1);
    for (ssize_t i = 0; i < length - 1; i++) {
        if (!command_line[i]) command_line[i] = ' ';
    }
    vl_self.command = command_line;
}

static int find_rank(uint32_t process) {
    static const char *const launcher_variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                                     "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < VL_COUNT(launcher_variables); i++) {
        const char *rank = getenv(launcher_variables[i]);
        if (!rank || !*rank) continue;
        vl_capture_append(&vl_self.writer, VL_RECORD_RANK, rank, strlen(rank));
        return (int)strtol(rank, NULL, 10);
    }
    return (int)process - 1;
}

VL_COLD static void join(void) {
    uint32_t process = atomic_fetch_add(&vl_the_session->processes, 1) + 1;
    hold_life_lock(process);
    vl_self.writer = vl_self.event_writer =
        (vl_writer){.session = vl_the_session, .process = process};
    vl_self.writer.keeps_mapped = true;
    unsaved_tally = (vl_tally){.pid = (uint64_t)getpid(), .parent_pid = (uint64_t)getppid()};
    vl_self.tally =
        vl_capture_append(&vl_self.writer, VL_RECORD_TALLY, &unsaved_tally, sizeof unsaved_tally);
    if (!vl_self.tally) vl_self.tally = &unsaved_tally;
    record_command();
    vl_self.rank = find_rank(process);
    vl_self.lists_blocks = vl_the_session->ring.end != 0;
    vl_self.joined = true;
}

void vl_process_lock(void) {
    vl_lock_acquire(&vl_self.lock);
    if (!atomic_load_explicit(&vl_self.joined, memory_order_relaxed)) join();
}

void vl_process_unlock(void) { vl_lock_release(&vl_self.lock); }

void vl_process_join(void) {
    if (atomic_load_explicit(&vl_self.joined, memory_order_acquire)) return;
    vl_process_lock();
    vl_process_unlock();
}

static void record_holders(vl_writer *writer, const vl_event *refusal, size_t most_own) {
    const vl_point_set points =
        refusal->point == VL_POINT_TENSOR ? VL_ONLY(TENSOR) : VL_ALLOC_POINTS;
    vl_holder holders[MOST_OWN_HOLDERS + MOST_OTHER_HOLDERS];
    size_t count = most_own ? vl_origin_largest(refusal->device, points, holders, most_own) : 0;
    count += vl_limit_other_holders(refusal->device, holders + count, MOST_OTHER_HOLDERS);
    if (count) vl_capture_append(writer, VL_RECORD_HOLDERS, holders, count * sizeof *holders);
}

static void record_shortage(vl_writer *writer, const vl_event *refusal) {
    vl_shortage shortage = {.serial = ++vl_self.serial, .overhead = vl_the_session->context_cost};
    if (refusal->point == VL_POINT_TENSOR)
        shortage.overhead += vl_origin_outside_caches(refusal->device);
    vl_capture_append(writer, VL_RECORD_SHORTAGE, &shortage, sizeof shortage);
}

static void record_to(vl_writer *writer, vl_record_type type, const vl_event *event, bool in_full) {
    vl_capture_append(writer, type, event, VL_EVENT_RECORD_BYTES);
    if (!vl_is_refusal(event->cause)) return;
    record_holders(writer, event, in_full ? MOST_OWN_HOLDERS : 0);
    if (vl_the_session->records_every_call) record_shortage(writer, event);
}

VL_NOINLINE void vl_record_event(vl_event *event) {
    if (!thread_id) thread_id = (uint32_t)syscall(SYS_gettid);
    event->thread = thread_id;
    if (event->cause && !vl_is_refusal(event->cause))
        vl_count_finding("it made a free that CUDA rejected");
    vl_process_lock();
    event->time_ns = vl_now_ns();
    const uint64_t seen = event->cause ? ++vl_self.tally->causes[event->cause] : 0;
    if (!seen && vl_the_session->memory_events_left > 0) vl_the_session->memory_events_left--;
    if (vl_self.lists_blocks && seen && seen <= LASTING_EVENTS_PER_CAUSE)
        record_to(&vl_self.writer, VL_RECORD_LASTING_EVENT, event, true);
    if (vl_the_session->records_every_call || seen <= EVENTS_KEPT_PER_CAUSE) {
        record_to(&vl_self.event_writer, VL_RECORD_EVENT, event, seen <= EVENTS_KEPT_PER_CAUSE);
        vl_self.tally->events++;
    }
    vl_process_unlock();
}

void vl_record_text(vl_record_type type, const char *text) {
    vl_process_lock();
    vl_capture_append(&vl_self.writer, type, text, strlen(text));
    vl_process_unlock();
}
