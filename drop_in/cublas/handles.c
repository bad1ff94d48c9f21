#include "cublas/handles.h"

#include <stdlib.h>

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static handle_state *states;

/* Where the handle's state is in the list, or else the list's end. */
static handle_state **link_to(cublasHandle_t handle) {
    handle_state **link = &states;
    while (*link != NULL && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

static handle_state *known_state(cublasHandle_t handle) {
    pthread_mutex_lock(&list_lock);
    handle_state *known = *link_to(handle);
    pthread_mutex_unlock(&list_lock);
    return known;
}

/* Another thread may have added it first. */
static handle_state *add_state(cublasHandle_t handle, const original *cublas) {
    handle_state fresh = {handle, *cublas, .backend.lock = PTHREAD_MUTEX_INITIALIZER};
    fresh.knows_context = rungs_current_context(&fresh.context) == cudaSuccess;
    pthread_mutex_lock(&list_lock);
    handle_state **link = link_to(handle);
    if (*link == NULL) {
        *link = malloc(sizeof **link);
        if (*link != NULL) **link = fresh;
    }
    handle_state *added = *link;
    pthread_mutex_unlock(&list_lock);
    return added;
}

void forget_handle(cublasHandle_t handle) {
    handle_state *state = known_state(handle);
    if (state != NULL) destroy_state(state);
}

bool register_handle(cublasHandle_t handle, const original *cublas) {
    forget_handle(handle); /* if a cublasDestroy bypassed the drop-in */
    return add_state(handle, cublas) != NULL;
}

handle_state *state_of(cublasHandle_t handle, const void *caller) {
    handle_state *known = known_state(handle);
    if (known != NULL) return known;
    /* Unlocked, since this takes the loader's lock, and a library may call cuBLAS as it loads. */
    const original cublas = find_original(caller, 0);
    return add_state(handle, &cublas);
}

void destroy_state(handle_state *state) {
    pthread_mutex_lock(&list_lock);
    *link_to(state->handle) = state->next;
    pthread_mutex_unlock(&list_lock);
    rungs_destroy(state->backend.rungs);
    pthread_mutex_destroy(&state->backend.lock);
    free(state);
}
