// Copies to and from device memory. Each is complete when its call returns.

#include <string.h>

#include "cuda.h"

// The source or the destination of a copy.
typedef struct {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x_bytes;
    size_t y;
    size_t pitch;
} Endpoint;

static CUresult find_first_row(Endpoint end, const CUDA_MEMCPY2D *copy, uint8_t **row) {
    if (end.x_bytes + copy->WidthInBytes > end.pitch) return fake_misuse(ERROR_INVALID_VALUE, "a copy is wider than its pitch");
    size_t offset = end.y * end.pitch + end.x_bytes;

    if (end.type == CU_MEMORYTYPE_HOST && end.host) {
        *row = (uint8_t *)end.host + offset;
        return CUDA_SUCCESS;
    }
    size_t size = offset + (copy->Height - 1) * end.pitch + copy->WidthInBytes;
    Allocation *allocation = end.type == CU_MEMORYTYPE_DEVICE ? fake_find_allocation(end.device, size) : NULL;
    if (!allocation) return fake_misuse(ERROR_INVALID_VALUE, "a copy is not within one allocation");
    *row = allocation->bytes + (end.device - allocation->address) + offset;
    return CUDA_SUCCESS;
}

static CUresult check_stream(CUstream stream) {
    CUcontext context;
    TRY(fake_current_context(&context));
    // No other can be created.
    if (stream) return fake_misuse(ERROR_INVALID_HANDLE, "the stream is not the default one");
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
    LOCK_DRIVER();
    TRY(check_stream(stream));
    if (copy->WidthInBytes == 0 || copy->Height == 0) return CUDA_SUCCESS;

    Endpoint source = {copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcXInBytes, copy->srcY, copy->srcPitch};
    Endpoint target = {copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstXInBytes, copy->dstY, copy->dstPitch};
    uint8_t *from = NULL;
    uint8_t *to = NULL;
    TRY(find_first_row(source, copy, &from));
    TRY(find_first_row(target, copy, &to));
    for (size_t row = 0; row < copy->Height; row++) {
        memmove(to + row * target.pitch, from + row * source.pitch, copy->WidthInBytes);
    }
    if (source.type != target.type) fake_log(source.type == CU_MEMORYTYPE_HOST ? "upload" : "download", NULL);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy) {
    return cuMemcpy2DAsync_v2(copy, NULL);
}

CUresult cuStreamSynchronize(CUstream stream) {
    LOCK_DRIVER();
    return check_stream(stream);
}
