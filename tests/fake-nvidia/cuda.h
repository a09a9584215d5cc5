// The inside of the fake libcuda.
#pragma once

#include <pthread.h>

#include "driver.h"

#define DEVICE_MEMORY_BYTES (8192 * MIB)

// CUDA's own numbers, most of which FFmpeg's headers leave out.
#define ERROR_INVALID_VALUE 1
#define ERROR_OUT_OF_MEMORY 2
#define ERROR_NOT_INITIALIZED 3
#define ERROR_INVALID_DEVICE 101
#define ERROR_INVALID_CONTEXT 201
#define ERROR_INVALID_HANDLE 400
#define ERROR_CONTEXT_IS_DESTROYED 709
#define ERROR_NOT_SUPPORTED 801
#define ERROR_UNKNOWN 999

#define TRY(call)                                  \
    do {                                           \
        CUresult result = (call);                  \
        if (result != CUDA_SUCCESS) return result; \
    } while (0)

extern pthread_mutex_t fake_driver_mutex;

static inline void unlock_mutex(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

// Holds the one lock on contexts, allocations and imports until the block ends.
#define LOCK_DRIVER()                                                                          \
    pthread_mutex_t *held_mutex __attribute__((cleanup(unlock_mutex))) = &fake_driver_mutex; \
    pthread_mutex_lock(held_mutex)

typedef struct Allocation {
    struct Allocation *next;
    uint64_t serial;
    CUcontext context;
    CUdeviceptr address;
    size_t size;
    // Where the CPU finds the contents. NULL once the import that held them is destroyed.
    uint8_t *bytes;
    // NULL for memory from cuMemAlloc.
    CUexternalMemory import;
} Allocation;

CUresult fake_check_device(CUdevice device);

// The rest need the lock.

// The calling thread's current context.
CUresult fake_current_context(CUcontext *context);

// Gives `bytes` a device address.
CUresult fake_add_allocation(CUcontext context, uint8_t *bytes, size_t size, CUexternalMemory import, CUdeviceptr *address);

// The usable allocation that holds all of a span, or NULL.
Allocation *fake_find_allocation(CUdeviceptr address, size_t size);

// Makes an import's buffers unusable. They must still be freed, as CUDA's manual says.
void fake_revoke_buffers(CUexternalMemory import);

void fake_free_allocations(CUcontext context);
void fake_destroy_imports(CUcontext context);
