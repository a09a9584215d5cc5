// The names and descriptions of errors.

#include "cuda.h"

typedef struct {
    unsigned code;
    const char *name;
    const char *description;
} ErrorText;

static const ErrorText texts[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    {ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {ERROR_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {ERROR_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {ERROR_CONTEXT_IS_DESTROYED, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "context is destroyed"},
    {ERROR_NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

// CUDA answers a code that it does not know with NULL.
static ErrorText text_of(CUresult error) {
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
        if (texts[index].code == error) return texts[index];
    }
    return (ErrorText){0};
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = text_of(error).name;
    return *name ? CUDA_SUCCESS : ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **description) {
    *description = text_of(error).description;
    return *description ? CUDA_SUCCESS : ERROR_INVALID_VALUE;
}
