#include "trials.h"

#include "case.h"
#include "device.h"
#include "findings.h"
#include "queues.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Starting CUDA takes a GPU a thousand times as long, and each stall takes a while to be sure of.
 */
enum { MOST_TRIALS = 1 << 16, MOST_RESTARTS = 400, MOST_RESTARTS_ON_A_GPU = 3, MOST_STALLS = 2 };

static struct {
    size_t begun, made_earlier;
    bool is_under_way, was_excused;
    tolerance deaths;
    bool marks[MOST_TRIALS];
} *trials;

typedef struct whole_case {
    void (*run)(const char *id);
    const char *id;
} whole_case;

static void run_whole_case(const void *argument) {
    const whole_case *asked = argument;
    asked->run(asked->id);
    conclude("pass", "%s", "");
}

static bool may_go_on(void) {
    return trials->is_under_way && is_finding(the_outcome->verdict) &&
           the_outcome->stalls < MOST_STALLS && strcmp(the_outcome->stall_kind, "deadline") != 0;
}

void supervise(void (*run)(const char *id), const char *id) {
    if (!trials) trials = shared_with_children(sizeof *trials);
    for (unsigned restarts_left = is_simulated() ? MOST_RESTARTS : MOST_RESTARTS_ON_A_GPU;;) {
        const int status = fork_and_wait(run_whole_case, &(whole_case){run, id});
        if (!the_outcome->verdict[0] && !excuse_death(status)) record_death(status);
        const bool lacks_queues = !strcmp(the_outcome->verdict, LACKS_QUEUES);
        if (lacks_queues) keep_queues_apart();
        if (!lacks_queues && !trials->was_excused && (!may_go_on() || !restarts_left--)) return;
        const size_t made = trials->begun - (lacks_queues && trials->is_under_way);
        trials->made_earlier = vl_max(trials->made_earlier, made);
        trials->begun = 0;
        set_card_bytes(CARD_BYTES);
        trials->is_under_way = trials->was_excused = false;
        trials->deaths = NO_DEATH;
        the_outcome->verdict[0] = the_outcome->activity[0] = '\0';
    }
}

bool run_trial(void (*body)(const void *argument), const void *argument, bool isolated) {
    if (trials->begun == MOST_TRIALS) UNEXERCISED("the case takes over %d trials", MOST_TRIALS);
    const size_t index = trials->begun++;
    if (index < trials->made_earlier) return trials->marks[index];
    trials->is_under_way = true;
    the_outcome->trials++;
    if (isolated)
        run_isolated(body, argument);
    else
        body(argument);
    trials->is_under_way = trials->was_excused = false;
    trials->deaths = NO_DEATH;
    return trials->marks[index];
}

void mark_trial(void) {
    if (trials && trials->is_under_way) trials->marks[trials->begun - 1] = true;
}

void tolerate(tolerance deaths) {
    trials->deaths = deaths;
    the_outcome->provokes_misuse |= deaths == ANY_DEATH;
}

bool excuse_death(int wait_status) {
    const bool is_deliberate = WIFEXITED(wait_status) || WTERMSIG(wait_status) == SIGABRT ||
                               WTERMSIG(wait_status) == SIGTRAP || WTERMSIG(wait_status) == SIGILL;
    if (!trials || !trials->is_under_way ||
        trials->deaths < (is_deliberate ? DELIBERATE_DEATH : ANY_DEATH))
        return false;
    discard_stacks();
    set_card_bytes(CARD_BYTES);
    return trials->was_excused = true;
}
