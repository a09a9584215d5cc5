// Contexts, and each thread's stack of them.

#include <stdlib.h>

#include "cuda.h"

#define CONTEXT_BYTES (300 * MIB)
// Far deeper than balanced pushes go, so only a forgotten pop gets here.
#define MAX_STACK_DEPTH 32

// Never freed, so that the handle of a destroyed context cannot name a later one.
struct CUctx_st {
    struct CUctx_st *next;
    bool is_destroyed;
};

pthread_mutex_t fake_driver_mutex = PTHREAD_MUTEX_INITIALIZER;

static CUcontext contexts;
static _Thread_local CUcontext stack[MAX_STACK_DEPTH];
static _Thread_local int depth;

static bool exists(CUcontext wanted) {
    for (CUcontext context = contexts; context; context = context->next) {
        if (context == wanted) return !context->is_destroyed;
    }
    return false;
}

static CUresult check_room_on_stack(void) {
    if (depth == MAX_STACK_DEPTH) return fake_misuse(ERROR_OUT_OF_MEMORY, "contexts are pushed and not popped");
    return CUDA_SUCCESS;
}

bool fake_context_exists(CUcontext context) {
    LOCK_DRIVER();
    return exists(context);
}

CUresult fake_current_context(CUcontext *context) {
    TRY(fake_check_device(0));
    if (depth == 0) return fake_misuse(ERROR_INVALID_CONTEXT, "the thread has no current context");
    *context = stack[depth - 1];
    if ((*context)->is_destroyed) return fake_misuse(ERROR_CONTEXT_IS_DESTROYED, "the current context was destroyed");
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *created, unsigned flags, CUdevice device) {
    (void)flags;
    LOCK_DRIVER();
    TRY(fake_check_device(device));
    TRY(check_room_on_stack());
    CUcontext context = calloc(1, sizeof *context);
    if (!context || !fake_charge_memory(CONTEXT_BYTES)) {
        free(context);
        return ERROR_OUT_OF_MEMORY;
    }
    context->next = contexts;
    contexts = context;
    stack[depth++] = context;
    *created = context;
    fake_log("context", NULL);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext context) {
    LOCK_DRIVER();
    if (!exists(context)) return fake_misuse(ERROR_INVALID_CONTEXT, "the context to destroy does not exist");
    fake_free_allocations(context);
    fake_destroy_imports(context);
    fake_refund_memory(CONTEXT_BYTES);
    context->is_destroyed = true;
    if (depth > 0 && stack[depth - 1] == context) depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    LOCK_DRIVER();
    if (!exists(context)) return fake_misuse(ERROR_INVALID_CONTEXT, "the context to push does not exist");
    TRY(check_room_on_stack());
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *popped) {
    if (depth == 0) return fake_misuse(ERROR_INVALID_CONTEXT, "the thread has no context to pop");
    depth--;
    if (popped) *popped = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = depth > 0 ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}
