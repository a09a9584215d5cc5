// The one device: what it says about itself, and how much of its memory is in use.

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "cuda.h"

#define COMPUTE_CAPABILITY_MAJOR 8
#define COMPUTE_CAPABILITY_MINOR 6
#define TEXTURE_ALIGNMENT_BYTES 512

static const unsigned char lavapipe_uuid[16] = {LAVAPIPE_UUID};
static atomic_bool is_initialised;
static atomic_size_t used_bytes;

CUresult cuInit(unsigned flags) {
    if (flags) return fake_misuse(ERROR_INVALID_VALUE, "cuInit takes no flags");
    is_initialised = true;
    return CUDA_SUCCESS;
}

CUresult fake_check_device(CUdevice device) {
    if (!is_initialised) return fake_misuse(ERROR_NOT_INITIALIZED, "cuInit was not called");
    return device == 0 ? CUDA_SUCCESS : ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    TRY(fake_check_device(0));
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    TRY(fake_check_device(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

static CUresult give_text(char *buffer, int length, CUdevice device, const char *text) {
    TRY(fake_check_device(device));
    if (!buffer || length <= 0) return fake_misuse(ERROR_INVALID_VALUE, "there is no room for the text");
    snprintf(buffer, length, "%s", text);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    return give_text(name, length, device, "Fake NVIDIA GPU");
}

CUresult cuDeviceGetPCIBusId(char *id, int length, CUdevice device) {
    return give_text(id, length, device, "0000:65:00.0");
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    TRY(fake_check_device(device));
    const void *bytes = fake_switch("FAKE_NVIDIA_OTHER_GPU", 0) ? "some other GPU.." : (const void *)lavapipe_uuid;
    memcpy(uuid->bytes, bytes, sizeof uuid->bytes);
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
    TRY(fake_check_device(device));
    *major = COMPUTE_CAPABILITY_MAJOR;
    *minor = COMPUTE_CAPABILITY_MINOR;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    TRY(fake_check_device(device));
    if (attribute != CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) return ERROR_NOT_SUPPORTED;
    *value = TEXTURE_ALIGNMENT_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    TRY(fake_check_device(device));
    *bytes = DEVICE_MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    *free_bytes = DEVICE_MEMORY_BYTES - used_bytes;
    *total_bytes = DEVICE_MEMORY_BYTES;
    return CUDA_SUCCESS;
}

bool fake_charge_memory(size_t bytes) {
    size_t used = used_bytes;
    do {
        if (bytes > DEVICE_MEMORY_BYTES - used) return false;
    } while (!atomic_compare_exchange_weak(&used_bytes, &used, used + bytes));
    return true;
}

void fake_refund_memory(size_t bytes) {
    used_bytes -= bytes;
}
