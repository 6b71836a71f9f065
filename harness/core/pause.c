#include "pause.h"

#include "base/text.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>

struct vl_pause {
    struct vl_pause *next;
    vl_point_set points;
    pthread_t owner;
    bool reached, ended;
};

_Atomic vl_point_set vl_paused_points;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static vl_pause *unreached;

static void unlist(const vl_pause *pause) {
    vl_point_set points = 0;
    for (vl_pause **link = &unreached; *link;) {
        if (*link == pause) {
            *link = pause->next;
        } else {
            points |= (*link)->points;
            link = &(*link)->next;
        }
    }
    vl_paused_points = points;
}

vl_status vl_pause_create(const char *point, vl_pause **pause, vl_error *error) {
    vl_point_set points = 0;
    if (vl_points_parse(point, &points, error) != VL_OK) return VL_ERR_INVALID;
    vl_pause *made = malloc(sizeof *made);
    if (!made) {
        vl_invalid(error, "the host is out of memory");
        return VL_ERR_OOM;
    }
    pthread_mutex_lock(&lock);
    *made = (vl_pause){.next = unreached, .points = points, .owner = pthread_self()};
    *pause = unreached = made;
    vl_paused_points |= points;
    pthread_mutex_unlock(&lock);
    return VL_OK;
}

VL_COLD void vl_pause_reach(unsigned point) {
    pthread_mutex_lock(&lock);
    vl_pause *pause = unreached;
    while (pause &&
           (!vl_point_in(point, pause->points) || pthread_equal(pause->owner, pthread_self())))
        pause = pause->next;
    if (pause) {
        unlist(pause);
        pause->reached = true;
        pthread_cond_broadcast(&changed);
        while (!pause->ended) pthread_cond_wait(&changed, &lock);
        free(pause);
    }
    pthread_mutex_unlock(&lock);
}

bool vl_pause_wait(vl_pause *pause, unsigned milliseconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    uint64_t nanoseconds = (uint64_t)deadline.tv_nsec + (uint64_t)milliseconds * 1000000;
    deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
    deadline.tv_nsec = (long)(nanoseconds % 1000000000);
    pthread_mutex_lock(&lock);
    while (!pause->reached && pthread_cond_timedwait(&changed, &lock, &deadline) == 0) continue;
    bool reached = pause->reached;
    pthread_mutex_unlock(&lock);
    return reached;
}

void vl_pause_end(vl_pause *pause) {
    pthread_mutex_lock(&lock);
    unlist(pause);
    pause->ended = true;
    if (pause->reached)
        pthread_cond_broadcast(&changed); /* the thread frees it */
    else
        free(pause);
    pthread_mutex_unlock(&lock);
}
