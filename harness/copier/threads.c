/* fork() keeps one thread. Here each thread is stopped in a signal handler, so that its registers
 * lie on its own stack. A copy then starts a kernel thread on each of those stacks, which returns
 * from the handler. Locks, pools and waits so carry on as they do in the original.
 *
 * libc keeps each thread's old id, since the locks that it holds bear that id. */
#include "copier.h"

#include "base/thread_id.h"
#include "base/util.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <ucontext.h>

/* glibc uses this signal for setuid(), and so lets no thread block it. */
enum { FREEZING_SIGNAL = 33, HAS_RESTORER = 0x04000000 };
enum { MOST_THREADS = 1024, ID_OFFSET_IN_PTHREAD = 0x2d0, BELOW_THE_FRAME = 1024 };
static const uint64_t PATIENCE_NS = 5000000000;

typedef struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

typedef struct held_thread {
    struct held_thread *next;
    pid_t id, *id_in_libc;
    void *resume[5], *stack, *robust_list;
    size_t robust_bytes;
    pthread_t self;
    char name[16];
} held_thread;

enum { FREEZING, FROZEN, RUNNING };
static _Atomic int stage = RUNNING, inside;
static held_thread *_Atomic held;
static const char *_Atomic obstacle;
static bool (*serve_copies)(void);

static pid_t stopping_thread, serving_thread, signalled[MOST_THREADS];
static bool all_are_held;
static size_t signalled_count;
static kernel_action earlier_action;
static uint64_t earlier_mask, frozen_at;

static pid_t process_id(void) { return (pid_t)syscall(SYS_getpid); }

static pid_t *id_in_libc(void) { return (pid_t *)(pthread_self() + ID_OFFSET_IN_PTHREAD); }

static uint64_t now_ns(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static void wait_for_stage(int wanted) {
    for (int seen = 0; (seen = stage) < wanted;)
        syscall(SYS_futex, &stage, FUTEX_WAIT_PRIVATE, seen, NULL);
}

static void enter_stage(int next) {
    stage = next;
    if (signalled_count) syscall(SYS_futex, &stage, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static int resume_thread(void *argument) {
    held_thread *thread = argument;
    syscall(SYS_set_robust_list, thread->robust_list, thread->robust_bytes);
    prctl(PR_SET_NAME, thread->name);
    __builtin_longjmp(thread->resume, 1);
}

static void make_threads_again(const held_thread *first) {
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_SYSVSEM | CLONE_SETTLS | CLONE_CHILD_CLEARTID;
    syscall(SYS_set_tid_address, first->id_in_libc);
    syscall(SYS_set_robust_list, first->robust_list, first->robust_bytes);
    for (held_thread *thread = held; thread; thread = thread->next) {
        if (thread != first && clone(resume_thread, thread->stack, flags, thread, NULL,
                                     (void *)thread->self, thread->id_in_libc) < 0)
            syscall(SYS_kill, process_id(), SIGKILL); /* so that the trial is run again cold */
    }
}

static bool is_held(pid_t id) {
    const held_thread *thread = held;
    while (thread && thread->id != id) thread = thread->next;
    return thread;
}

/* The first thread makes the copies, since the thread that does so becomes a copy's first. */
__attribute__((noinline)) static void stand_still(void) {
    held_thread self = {.id = vl_thread_id(), .id_in_libc = id_in_libc(), .self = pthread_self()};
    self.stack = (void *)(((uintptr_t)&self - BELOW_THE_FRAME) & ~(uintptr_t)63);
    syscall(SYS_get_robust_list, 0, &self.robust_list, &self.robust_bytes);
    prctl(PR_GET_NAME, self.name);
    if (!__builtin_setjmp(self.resume)) {
        self.next = held;
        while (!atomic_compare_exchange_weak(&held, &self.next, &self)) continue;
        if (self.id == stopping_thread) enter_stage(FROZEN);
        wait_for_stage(FROZEN);
        if (self.id == serving_thread) {
            if (serve_copies()) make_threads_again(&self);
            enter_stage(RUNNING);
        }
    }
    wait_for_stage(RUNNING);
}

static bool was_cut_short(const greg_t *registers) {
    const unsigned char *next = (const unsigned char *)registers[REG_RIP];
    return registers[REG_RAX] == -EINTR && next[-2] == 0x0f && next[-1] == 0x05; /* `syscall` */
}

/* Every timed wait of glibc's locks, conditions and semaphores is this call. */
static bool is_timed_wait(const greg_t *registers) {
    return ((int)registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET &&
           (uint32_t)registers[REG_R9] == FUTEX_BITSET_MATCH_ANY && registers[REG_R10];
}

/* With as much time left as it had. */
static void wait_again(greg_t *registers) {
    struct timespec *deadline = (struct timespec *)registers[REG_R10];
    const uint64_t later = (uint64_t)deadline->tv_nsec + now_ns() - frozen_at;
    if (deadline->tv_sec < INT64_MAX / 2) {
        deadline->tv_sec += (time_t)(later / 1000000000);
        deadline->tv_nsec = (long)(later % 1000000000);
    }
    registers[REG_RAX] = SYS_futex;
    registers[REG_RIP] -= 2;
}

/* The kernel makes a call again if it has no deadline. */
static void on_freezing_signal(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const bool was_waiting = was_cut_short(registers);
    const int earlier_errno = errno;
    (void)number, (void)info;
    inside++;
    if (stage == FREEZING) {
        if (*id_in_libc() != vl_thread_id()) obstacle = "it has a thread that glibc did not start";
        if (was_waiting && !is_timed_wait(registers))
            obstacle = "it has a thread that sleeps or polls";
        stand_still();
        if (was_waiting && is_timed_wait(registers)) wait_again(registers);
    }
    errno = earlier_errno;
    inside--;
}

void return_from_signal(void);
__asm__(".pushsection .text\n"
        "return_from_signal: mov $15, %eax; syscall\n" /* rt_sigreturn */
        ".popsection");

static void signal_thread(int id) {
    static const kernel_action ours = {on_freezing_signal, SA_SIGINFO | SA_RESTART | HAS_RESTORER,
                                       return_from_signal, UINT64_MAX};
    if (id == stopping_thread || is_held(id)) return;
    all_are_held = false;
    for (size_t i = 0; i < signalled_count; i++) {
        if (signalled[i] == id) return;
    }
    if (signalled_count == MOST_THREADS) return;
    if (!signalled_count)
        syscall(SYS_rt_sigaction, FREEZING_SIGNAL, &ours, &earlier_action, sizeof ours.mask);
    signalled[signalled_count++] = id;
    syscall(SYS_tgkill, process_id(), id, FREEZING_SIGNAL);
}

const char *freeze_threads(void) {
    const uint64_t every_signal = UINT64_MAX;
    while (inside) sched_yield(); /* some may not have left the last stop yet */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &every_signal, &earlier_mask, sizeof earlier_mask);
    stopping_thread = vl_thread_id();
    held = NULL;
    obstacle = NULL;
    signalled_count = 0;
    frozen_at = now_ns();
    stage = FREEZING;
    /* A thread may start another just before it stops, so two listings in a row must be whole. */
    for (int whole = 0; whole < 2; whole = all_are_held ? whole + 1 : 0) {
        all_are_held = true;
        for_each_number("/proc/self/task", signal_thread);
        if (all_are_held) continue;
        if (now_ns() > frozen_at + PATIENCE_NS) return "it has a thread that would not stop";
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    }
    return obstacle;
}

void hold_threads(bool (*serve)(void)) {
    serve_copies = serve;
    serving_thread = is_held(process_id()) ? process_id() : stopping_thread;
    stand_still();
    if (signalled_count && all_are_held) /* or else the signal is still on its way to one */
        syscall(SYS_rt_sigaction, FREEZING_SIGNAL, &earlier_action, NULL, sizeof earlier_mask);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &earlier_mask, NULL, sizeof earlier_mask);
}

static void note_use_of_id(pthread_t thread) {
    if (is_copy && !pthread_equal(thread, pthread_self())) add_note('D', "it signalled a thread");
}

WATCHED(int, pthread_kill, (pthread_t thread, int number)) {
    note_use_of_id(thread);
    return NEXT(pthread_kill)(thread, number);
}

WATCHED(int, pthread_cancel, (pthread_t thread)) {
    note_use_of_id(thread);
    return NEXT(pthread_cancel)(thread);
}
