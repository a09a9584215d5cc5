// Device memory. Its addresses lie in a range that the CPU may not touch, so code that mistakes
// one for an ordinary pointer crashes, as it would with a real GPU.

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cuda.h"

// More than the memory, to leave room for gaps and for imports that are mapped twice.
#define ADDRESS_RANGE_BYTES (2 * DEVICE_MEMORY_BYTES)
#define ALIGNMENT_BYTES 512

static CUdeviceptr range_start;
// In order of address.
static Allocation *allocations;
static uint64_t last_serial;

static CUresult reserve_range(void) {
    if (range_start) return CUDA_SUCCESS;
    void *start = mmap(NULL, ADDRESS_RANGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return ERROR_OUT_OF_MEMORY;
    range_start = (uintptr_t)start;
    return CUDA_SUCCESS;
}

CUresult fake_add_allocation(CUcontext context, uint8_t *bytes, size_t size, CUexternalMemory import, CUdeviceptr *address) {
    TRY(reserve_range());

    // First fit reuses a freed address at once, which exposes whoever still remembers it.
    CUdeviceptr start = range_start;
    Allocation **link = &allocations;
    for (; *link && (*link)->address - start < size; link = &(*link)->next) {
        CUdeviceptr end = (*link)->address + (*link)->size;
        start = (end + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    }
    if (size > range_start + ADDRESS_RANGE_BYTES - start) return ERROR_OUT_OF_MEMORY;

    Allocation *allocation = malloc(sizeof *allocation);
    if (!allocation) return ERROR_OUT_OF_MEMORY;
    *allocation = (Allocation){
        .next = *link,
        .serial = ++last_serial,
        .context = context,
        .address = start,
        .size = size,
        .bytes = bytes,
        .import = import,
    };
    *link = allocation;
    *address = start;
    return CUDA_SUCCESS;
}

static void remove_allocation(Allocation **link) {
    Allocation *allocation = *link;
    *link = allocation->next;
    if (!allocation->import) {
        free(allocation->bytes);
        fake_refund_memory(allocation->size);
    }
    free(allocation);
}

Allocation *fake_find_allocation(CUdeviceptr address, size_t size) {
    for (Allocation *allocation = allocations; allocation; allocation = allocation->next) {
        CUdeviceptr end = allocation->address + allocation->size;
        if (address >= allocation->address && address < end) {
            return allocation->bytes && size <= end - address ? allocation : NULL;
        }
    }
    return NULL;
}

void fake_revoke_buffers(CUexternalMemory import) {
    for (Allocation *allocation = allocations; allocation; allocation = allocation->next) {
        if (allocation->import == import) allocation->bytes = NULL;
    }
}

void fake_free_allocations(CUcontext context) {
    for (Allocation **link = &allocations; *link;) {
        if ((*link)->context == context) remove_allocation(link);
        else link = &(*link)->next;
    }
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    if (size == 0) return fake_misuse(ERROR_INVALID_VALUE, "an allocation cannot be empty");
    if (!fake_charge_memory(size)) return ERROR_OUT_OF_MEMORY;

    uint8_t *bytes = calloc(1, size);
    if (bytes && fake_add_allocation(context, bytes, size, NULL, address) == CUDA_SUCCESS) return CUDA_SUCCESS;
    free(bytes);
    fake_refund_memory(size);
    return ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    if (!address) return CUDA_SUCCESS;
    for (Allocation **link = &allocations; *link; link = &(*link)->next) {
        if ((*link)->address == address) {
            remove_allocation(link);
            return CUDA_SUCCESS;
        }
    }
    return fake_misuse(ERROR_INVALID_VALUE, "the address to free does not start an allocation");
}

bool fake_find_span(CUcontext context, CUdeviceptr address, size_t size, DeviceSpan *span) {
    LOCK_DRIVER();
    Allocation *allocation = fake_find_allocation(address, size);
    if (!allocation || allocation->context != context) return false;
    *span = (DeviceSpan){
        .address = address,
        .size = size,
        .allocation_serial = allocation->serial,
        .is_imported = allocation->import != NULL,
    };
    return true;
}

bool fake_read_span(const DeviceSpan *span, void *destination) {
    LOCK_DRIVER();
    Allocation *allocation = fake_find_allocation(span->address, span->size);
    if (!allocation || allocation->serial != span->allocation_serial) return false;
    memcpy(destination, allocation->bytes + (span->address - allocation->address), span->size);
    return true;
}
