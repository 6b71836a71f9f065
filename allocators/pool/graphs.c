/* Following a capture, and then its graph, with no help from the caller.
 *
 * The graph is given a user object, whose destructor tells us that it and every executable made
 * from it are gone. */
#include "state.h"

#include <stdlib.h>

/* Shared with the driver, which may keep it past the pool and its host allocator. */
typedef struct graph_token {
    _Atomic int holders;
} graph_token;

static void CUDA_CB let_go(void *token) {
    if (--((graph_token *)token)->holders == 0) free(token);
}

bool pool_graph_is_gone(const graph *asked) { return asked->token->holders == 1; }

static void forget(device *on, graph *forgotten) {
    let_go(forgotten->token);
    pool_delete(on->pool, forgotten);
}

static vl_status attach_token(graph_token *token, CUgraph captured, vl_error *error) {
    CUuserObject object = NULL;
    vl_status status =
        CHECKED(cuUserObjectCreate, &object, token, let_go, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (status != VL_OK) return status;
    token->holders++;
    status = CHECKED(cuGraphRetainUserObject, captured, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (status != VL_OK) driver.cuUserObjectRelease(object, 1);
    return status;
}

vl_status pool_graph_of(device *on, CUstream capturing, graph **found, vl_error *error) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture = 0;
    CUgraph captured = NULL;
    vl_status status =
        CHECKED(cuStreamGetCaptureInfo, capturing, &state, &capture, &captured, NULL, NULL, NULL);
    if (status != VL_OK) return status;
    for (*found = on->graphs; *found; *found = (*found)->next) {
        if ((*found)->capture == capture) return VL_OK;
    }
    pool_tidy_graphs(on);

    graph *made = pool_new(on->pool, sizeof *made);
    graph_token *token = made ? malloc(sizeof *token) : NULL;
    if (!token) {
        pool_delete(on->pool, made);
        return pool_host_is_full(error);
    }
    atomic_init(&token->holders, 1);
    *made = (graph){.next = on->graphs, .capture = capture, .token = token};
    status = attach_token(token, captured, error);
    if (status == VL_OK)
        on->graphs = *found = made;
    else
        forget(on, made);
    return status;
}

void pool_tidy_graphs(device *on) {
    for (graph **link = &on->graphs, *next = NULL; (next = *link);) {
        if (next->users || !pool_graph_is_gone(next)) {
            link = &next->next;
        } else {
            *link = next->next;
            forget(on, next);
        }
    }
}

void pool_forget_graphs(device *on) {
    for (graph *first = NULL; (first = on->graphs);) {
        on->graphs = first->next;
        forget(on, first);
    }
}
