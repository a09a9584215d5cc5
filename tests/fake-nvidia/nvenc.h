// The inside of the fake libnvidia-encode. As with the real one, a session takes one call at a time.
#pragma once

#include "driver.h"
#include "h264.h"

// NVENC's limits for H.264, since Turing.
#define MIN_WIDTH 145
#define MIN_HEIGHT 49
#define MAX_SIDE 4096

typedef enum { SYSTEM_INPUT, REGISTERED_INPUT, BITSTREAM } BufferKind;

typedef struct Buffer {
    struct Buffer *next;
    BufferKind kind;
    // Locked, or for a registered input, mapped.
    bool is_held;
    // A registered input has no bytes here, but a span of device memory.
    Picture picture;
    DeviceSpan span;
    AccessUnit unit;
} Buffer;

typedef struct {
    unsigned id;
    CUcontext context;
    // Zero until the session is initialised.
    uint32_t width;
    uint32_t height;
    H264Encoder encoder;
    Buffer *buffers;
    const char *last_error;
    // FAKE_NVIDIA_FAIL_AFTER's decision, which is made once for each session.
    enum { FAULT_UNDECIDED, FAULT_INJECTED, FAULT_SPARED } fault;
    uint64_t frames;
    uint64_t imported_frames;
    uint64_t filler_bytes;
} Session;

static inline NVENCSTATUS reject(Session *session, NVENCSTATUS status, const char *reason) {
    session->last_error = reason;
    return fake_misuse(status, reason);
}

// NULL unless `handle` is one of the session's buffers.
Buffer *find_buffer(Session *session, const void *handle);
void free_buffers(Session *session);

// Each file fills in its own part of the API.
void add_session_functions(NV_ENCODE_API_FUNCTION_LIST *functions);
void add_buffer_functions(NV_ENCODE_API_FUNCTION_LIST *functions);
void add_encode_functions(NV_ENCODE_API_FUNCTION_LIST *functions);
