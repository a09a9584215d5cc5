// What the fake libcuda offers the fake libnvidia-encode. Any thread may call these.
#pragma once

#include <ffnvcodec/dynlink_cuda.h>

#include "support.h"

// Device memory in one allocation. Addresses are reused and serial numbers are not, so a span
// that outlives its allocation never reads the next one.
typedef struct {
    CUdeviceptr address;
    size_t size;
    uint64_t allocation_serial;
    bool is_imported;
} DeviceSpan;

bool fake_context_exists(CUcontext context);

// False unless one allocation of `context` holds all of the span.
bool fake_find_span(CUcontext context, CUdeviceptr address, size_t size, DeviceSpan *span);

// False once the span's memory is gone.
bool fake_read_span(const DeviceSpan *span, void *destination);

// Counts bytes against the device's memory. False when they do not fit.
bool fake_charge_memory(size_t bytes);
void fake_refund_memory(size_t bytes);
