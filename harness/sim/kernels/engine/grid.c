/* Runs a grid in waves of blocks. The first are small, so that a kernel which is far over the
 * budget is given up at once. Counts alone decide, so every machine gives the same outcome. */
#include "engine.h"

#include <sched.h>
#include <signal.h>

enum { MOST_WORKERS = 8, STEPS_WORTH_A_THREAD = 100000, WAVE_GROWTH = 8 };
enum { STEPS_WORTH_REPEATING = 1 << 16 };

static uint64_t special_for(const grid *all, unsigned which, unsigned lane) {
    const vl_launch *launch = all->launch;
    const uint32_t own = 1U << lane;
    const uint64_t workspace = launch->cooperative ? (uintptr_t)all->workspace : 0;
    if (which < SPECIAL_GRID_SIZE) return launch->block[which];
    if (which < SPECIAL_CLUSTER_SIZE) return launch->grid[which % 3];
    if (which < SPECIAL_CLUSTERS) return all->cluster[which % 3];
    if (which < SPECIAL_LANE) return launch->grid[which % 3] / all->cluster[which % 3];
    switch (which) {
    case SPECIAL_LANE: return lane;
    case SPECIAL_LANE_EQ: return own;
    case SPECIAL_LANE_LE: return own | (own - 1);
    case SPECIAL_LANE_LT: return own - 1;
    case SPECIAL_LANE_GE: return ~(own - 1);
    case SPECIAL_LANE_GT: return ~(own | (own - 1));
    case SPECIAL_MULTIPROCESSORS: return launch->multiprocessors;
    case SPECIAL_DYNAMIC_START: return all->program->dynamic_shared_start;
    case SPECIAL_DYNAMIC_BYTES: return launch->shared_bytes;
    case SPECIAL_SHARED_BYTES: return vl_round_up(all->shared_end - RESERVED_SHARED_BYTES, 128);
    case SPECIAL_RANKS: return all->cluster_size;
    case SPECIAL_HAS_CLUSTERS: return truth(launch->cluster[0]);
    case SPECIAL_WORKSPACE_HIGH: return workspace >> 32;
    default: return (uint32_t)workspace;
    }
}

static void fill_constants(grid *all) {
    all->constants = must_have(aligned_alloc(64, all->program->constant_bytes));
    const warp writer = {.banks = {NULL, all->constants}};
    EACH(each, all->program->constants) {
        const value *of = &each->value;
        uint64_t bits =
            of->kind == VALUE_VARIABLE ? all->launch->variable_addresses[of->number] : of->number;
        if (of->kind == VALUE_ARGUMENT) {
            memcpy(&bits, all->launch->arguments + of->number, bytes_of(of->type));
            bits = extended(bits, of->type);
        }
        for (unsigned lane = 0; of->kind != VALUE_SPECIAL && lane < LANES; lane++)
            set(&writer, each->slot, lane, bits);
        for (unsigned lane = 0; of->kind == VALUE_SPECIAL && lane < LANES; lane++)
            set(&writer, each->slot, lane, special_for(all, (unsigned)bits, lane));
    }
}

static void *work(void *argument) {
    worker *self = argument;
    grid *all = self->grid;
    const unsigned control = _mm_getcsr();
    _mm_setcsr(DEFAULT_CONTROL);
    if (!setjmp(self->stop)) {
        for (uint64_t first = 0;
             (first = atomic_fetch_add(&all->next_block, all->batch)) < all->wave_end;)
            run_blocks(self, first, vl_min(first + all->batch, all->wave_end));
    }
    _mm_setcsr(control);
    return NULL;
}

static worker *new_worker(grid *all) {
    worker *made = must_have(aligned_alloc(64, vl_round_up(sizeof *made, 64)));
    *made = (worker){.grid = all, .ending_block = UINT64_MAX, .misuse_block = UINT64_MAX};
    made->sites = zeroed((all->program->site_count + 1) * sizeof(site));
    return made;
}

static void free_worker(worker *freed) {
    if (!freed) return;
    free_blocks(freed);
    free_windows(freed);
    EACH(each, freed->buffers) free(*each);
    FREE_LIST(freed->buffers);
    FREE_LIST(freed->last_words);
    arena_clear(&freed->scratch);
    free(freed->sites);
    free(freed);
}

static uint64_t usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : (uint64_t)CPU_COUNT(&cores);
}

/* Threads last for one wave, so a fork finds none. If one cannot start, the others do its share. */
static void run_wave(grid *all, worker **workers, uint64_t first, uint64_t end, uint64_t wanted) {
    pthread_t threads[MOST_WORKERS];
    sigset_t every, before;
    uint64_t count = vl_min(vl_min(wanted, end - first), MOST_WORKERS), started = 1;
    if (count > 1) count = vl_min(count, usable_cores());
    all->next_block = first;
    all->wave_end = end;
    all->batch =
        count > 1 ? vl_round_up((end - first) / (128 * count) + 1, all->cluster_size) : end - first;
    if (count > 1) {
        sigfillset(&every);
        pthread_sigmask(SIG_SETMASK, &every, &before);
        for (; started < count; started++) {
            if (!workers[started]) workers[started] = new_worker(all);
            if (pthread_create(&threads[started], NULL, work, workers[started])) break;
        }
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    work(workers[0]);
    while (started > 1) pthread_join(threads[--started], NULL);
}

/* Sets outcome->steps to those of the waves that ended. */
static void run_waves(grid *all, worker **workers, vl_outcome *outcome) {
    const vl_launch *launch = all->launch;
    const bool is_ordered = all->program->needs_order || launch->cooperative;
    uint64_t steps_each = 0;
    for (uint64_t done = 0; done < all->block_count;) {
        /* Starting threads takes time, so where there is no doubt the rest is one wave. */
        const bool fits_easily =
            done > 1 && outcome->steps_needed < launch->budget / 16 &&
            outcome->steps_needed > (uint64_t)MOST_WORKERS * STEPS_WORTH_A_THREAD;
        const uint64_t wanted = fits_easily ? all->block_count
                                : done > 1  ? done * WAVE_GROWTH
                                            : 3 * done + 1;
        const uint64_t end = vl_min(vl_round_up(wanted, all->cluster_size), all->block_count);
        const uint64_t worth = vl_multiply(steps_each, end - done) / STEPS_WORTH_A_THREAD;
        all->blocks_started = end;
        run_wave(all, workers, done, end, is_ordered ? 1 : worth);
        if (all->stopped_at != UINT64_MAX) return;
        steps_each = (all->steps - outcome->steps) / (all->blocks_started - done);
        outcome->steps = all->steps;
        outcome->steps_needed =
            vl_add(outcome->steps, vl_multiply(steps_each, all->block_count - all->blocks_started));
        /* The first block often has work of its own, so it is no sample. */
        if (done && outcome->steps > launch->budget / 4096 &&
            outcome->steps_needed > launch->budget) {
            outcome->ending = VL_KERNEL_OVER_BUDGET;
            return;
        }
        done = all->blocks_started;
    }
}

/* An instruction whose address comes from one argument has left that argument's allocation. That
 * is an overrun unless the argument may stand for the other one, as the end of a range does. */
static void find_overruns(const grid *all, worker **workers, uint64_t *first_block,
                          vl_misuse *misuse) {
    enum { NEAR = 64 << 10 };
    for (uint32_t index = 1; index <= all->program->site_count; index++) {
        const site *first = NULL;
        bool has_touched_home = false;
        for (int i = 0; i < MOST_WORKERS && workers[i]; i++) {
            const site *each = &workers[i]->sites[index];
            has_touched_home |= each->has_touched_home;
            if (each->stray.kind && (!first || each->stray_block < first->stray_block))
                first = each;
        }
        if (!first || first->stray_block >= *first_block) continue;
        if (has_touched_home || (first->origin == first->home &&
                                 first->stray.address - (first->home + first->home_bytes) < NEAR)) {
            *first_block = first->stray_block;
            *misuse = first->stray;
        }
    }
}

static void gather_outcome(grid *all, worker **workers, vl_outcome *outcome) {
    const vl_launch *launch = all->launch;
    uint64_t misuse_block = vl_add(all->stopped_at, 1);
    for (int i = 0; i < MOST_WORKERS && workers[i]; i++) {
        const worker *each = workers[i];
        outcome->clock = vl_max(outcome->clock, each->clock);
        if (each->misuse_block < misuse_block || (each->outcome.misuse.kind && !workers[1])) {
            misuse_block = each->misuse_block;
            outcome->misuse = each->outcome.misuse;
        }
        if (i) merge_windows(workers[0], workers[i]);
        if (each->ending_block != all->stopped_at || !each->outcome.ending) continue;
        outcome->ending = each->outcome.ending;
        outcome->error = each->outcome.error;
        outcome->unknown_address = each->outcome.unknown_address;
        outcome->steps = outcome->ending == VL_KERNEL_OVER_BUDGET
                             ? launch->budget
                             : outcome->steps + each->outcome.steps;
        memcpy(outcome->cause, each->outcome.cause, sizeof outcome->cause);
        if (each->last_words.count)
            launch->services->print(launch->state, each->last_words.items, each->last_words.count,
                                    true);
    }
    find_overruns(all, workers, &misuse_block, &outcome->misuse);
    all->used->is_whole &= !outcome->ending && !outcome->misuse.kind && !outcome->clock &&
                           outcome->steps >= STEPS_WORTH_REPEATING;
    report_windows(workers[0]);
}

void free_footprint(footprint *freed) {
    FREE_LIST(freed->windows);
    FREE_LIST(freed->uses);
    FREE_LIST(freed->textures);
}

void run_grid(const vl_launch *launch, vl_outcome *outcome, footprint *used) {
    grid all = {.launch = launch,
                .used = used,
                .cluster = {1, 1, 1},
                .program = (const program *)launch->code,
                .block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
                .thread_count = launch->block[0] * launch->block[1] * launch->block[2],
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .stopped_at = UINT64_MAX};
    worker *workers[MOST_WORKERS] = {new_worker(&all)};
    if (launch->cluster[0]) memcpy(all.cluster, launch->cluster, sizeof all.cluster);
    all.cluster_size = all.cluster[0] * all.cluster[1] * all.cluster[2];
    used->is_whole = true;
    all.warp_count = (all.thread_count + LANES - 1) / LANES;
    all.shared_start = all.program->uses_reserved_shared ? 0 : RESERVED_SHARED_BYTES;
    all.shared_end = launch->shared_bytes ? all.program->dynamic_shared_start + launch->shared_bytes
                                          : RESERVED_SHARED_BYTES + launch->code->shared_bytes;
    *outcome = (vl_outcome){0};
    fill_constants(&all);
    run_waves(&all, workers, outcome);
    gather_outcome(&all, workers, outcome);
    for (int i = 0; i < MOST_WORKERS; i++) free_worker(workers[i]);
    free(all.constants);
}
