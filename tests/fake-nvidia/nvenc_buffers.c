// A session's buffers: inputs in system memory, inputs registered from CUDA, and bitstreams.

#include <stdlib.h>

#include "nvenc.h"

#define SYSTEM_PITCH_ALIGNMENT 256
// NVENC's header requires this of a registered pitch.
#define REGISTERED_PITCH_ALIGNMENT 4

static size_t picture_bytes(const Picture *picture) {
    return (size_t)picture->pitch * picture->height * 3 / 2;
}

static NVENCSTATUS check_input(Session *session, NV_ENC_BUFFER_FORMAT format, uint32_t width, uint32_t height) {
    if (!session->width) return reject(session, NV_ENC_ERR_ENCODER_NOT_INITIALIZED, "the session is not initialised");
    if (format != NV_ENC_BUFFER_FORMAT_NV12 && format != NV_ENC_BUFFER_FORMAT_YV12) {
        return reject(session, NV_ENC_ERR_UNSUPPORTED_PARAM, "an input is neither NV12 nor YV12");
    }
    if (width < session->width || height < session->height) {
        return reject(session, NV_ENC_ERR_INVALID_PARAM, "an input is smaller than the session's frames");
    }
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS add_buffer(Session *session, Buffer contents, void **handle) {
    Buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) {
        free(contents.picture.bytes);
        return NV_ENC_ERR_OUT_OF_MEMORY;
    }
    *buffer = contents;
    buffer->next = session->buffers;
    session->buffers = buffer;
    *handle = buffer;
    return NV_ENC_SUCCESS;
}

static void unlink_and_free(Buffer **link) {
    Buffer *buffer = *link;
    *link = buffer->next;
    free(buffer->picture.bytes);
    free(buffer->unit.bytes);
    free(buffer);
}

static NVENCSTATUS remove_buffer(Session *session, const void *handle, BufferKind kind) {
    for (Buffer **link = &session->buffers; *link; link = &(*link)->next) {
        if (*link == handle && (*link)->kind == kind) {
            unlink_and_free(link);
            return NV_ENC_SUCCESS;
        }
    }
    // Not logged as misuse: after a failed start, FFmpeg destroys buffers that it never made.
    return NV_ENC_ERR_INVALID_PTR;
}

Buffer *find_buffer(Session *session, const void *handle) {
    Buffer *buffer = session->buffers;
    while (buffer && buffer != handle) buffer = buffer->next;
    return buffer;
}

void free_buffers(Session *session) {
    while (session->buffers) unlink_and_free(&session->buffers);
}

// Locks, maps, unlocks or unmaps a buffer. NULL when that is not allowed.
static Buffer *set_held(Session *session, const void *handle, BufferKind kind, bool is_held) {
    Buffer *buffer = find_buffer(session, handle);
    if (!buffer || buffer->kind != kind || buffer->is_held == is_held) {
        reject(session, NV_ENC_ERR_INVALID_PARAM, "a buffer is unknown, or is taken or released twice");
        return NULL;
    }
    buffer->is_held = is_held;
    return buffer;
}

static NVENCSTATUS release(Session *session, const void *handle, BufferKind kind) {
    return set_held(session, handle, kind, false) ? NV_ENC_SUCCESS : NV_ENC_ERR_INVALID_PARAM;
}

static NVENCSTATUS create_input(void *session, NV_ENC_CREATE_INPUT_BUFFER *request) {
    NVENCSTATUS status = check_input(session, request->bufferFmt, request->width, request->height);
    if (status != NV_ENC_SUCCESS) return status;
    Picture picture = {
        .format = request->bufferFmt,
        .pitch = (request->width + SYSTEM_PITCH_ALIGNMENT - 1) / SYSTEM_PITCH_ALIGNMENT * SYSTEM_PITCH_ALIGNMENT,
        .height = request->height,
    };
    picture.bytes = calloc(1, picture_bytes(&picture) + OVERREAD_BYTES);
    if (!picture.bytes) return NV_ENC_ERR_OUT_OF_MEMORY;
    return add_buffer(session, (Buffer){.kind = SYSTEM_INPUT, .picture = picture}, &request->inputBuffer);
}

static NVENCSTATUS lock_input(void *session, NV_ENC_LOCK_INPUT_BUFFER *lock) {
    Buffer *buffer = set_held(session, lock->inputBuffer, SYSTEM_INPUT, true);
    if (!buffer) return NV_ENC_ERR_INVALID_PARAM;
    lock->bufferDataPtr = buffer->picture.bytes;
    lock->pitch = buffer->picture.pitch;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unlock_input(void *session, NV_ENC_INPUT_PTR input) {
    return release(session, input, SYSTEM_INPUT);
}

static NVENCSTATUS destroy_input(void *session, NV_ENC_INPUT_PTR input) {
    return remove_buffer(session, input, SYSTEM_INPUT);
}

static NVENCSTATUS register_resource(void *handle, NV_ENC_REGISTER_RESOURCE *resource) {
    Session *session = handle;
    NVENCSTATUS status = check_input(session, resource->bufferFormat, resource->width, resource->height);
    if (status != NV_ENC_SUCCESS) return status;
    if (resource->resourceType != NV_ENC_INPUT_RESOURCE_TYPE_CUDADEVICEPTR) {
        return reject(session, NV_ENC_ERR_UNIMPLEMENTED, "a resource is not a CUDA device pointer");
    }
    if (resource->pitch < resource->width || resource->pitch % REGISTERED_PITCH_ALIGNMENT != 0) {
        return reject(session, NV_ENC_ERR_INVALID_PARAM, "a resource's pitch is less than its width, or not a multiple of 4");
    }
    Buffer buffer = {
        .kind = REGISTERED_INPUT,
        .picture = {.format = resource->bufferFormat, .pitch = resource->pitch, .height = resource->height},
    };
    if (!fake_find_span(session->context, (uintptr_t)resource->resourceToRegister, picture_bytes(&buffer.picture), &buffer.span)) {
        return reject(session, NV_ENC_ERR_RESOURCE_REGISTER_FAILED, "a resource is not within one allocation of the session's context");
    }
    return add_buffer(session, buffer, &resource->registeredResource);
}

static NVENCSTATUS map_resource(void *session, NV_ENC_MAP_INPUT_RESOURCE *map) {
    Buffer *buffer = set_held(session, map->registeredResource, REGISTERED_INPUT, true);
    if (!buffer) return NV_ENC_ERR_MAP_FAILED;
    map->mappedResource = buffer;
    map->mappedBufferFmt = buffer->picture.format;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unmap_resource(void *session, NV_ENC_INPUT_PTR input) {
    return release(session, input, REGISTERED_INPUT);
}

static NVENCSTATUS unregister_resource(void *session, NV_ENC_REGISTERED_PTR resource) {
    return remove_buffer(session, resource, REGISTERED_INPUT);
}

static NVENCSTATUS create_bitstream(void *session, NV_ENC_CREATE_BITSTREAM_BUFFER *request) {
    return add_buffer(session, (Buffer){.kind = BITSTREAM}, &request->bitstreamBuffer);
}

static NVENCSTATUS lock_bitstream(void *session, NV_ENC_LOCK_BITSTREAM *lock) {
    Buffer *buffer = set_held(session, lock->outputBitstream, BITSTREAM, true);
    if (!buffer) return NV_ENC_ERR_INVALID_PARAM;
    lock->bitstreamBufferPtr = buffer->unit.bytes;
    lock->bitstreamSizeInBytes = buffer->unit.size;
    lock->outputTimeStamp = buffer->unit.timestamp;
    lock->pictureType = buffer->unit.type;
    lock->pictureStruct = NV_ENC_PIC_STRUCT_FRAME;
    lock->frameAvgQP = buffer->unit.qp;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unlock_bitstream(void *session, NV_ENC_OUTPUT_PTR output) {
    return release(session, output, BITSTREAM);
}

static NVENCSTATUS destroy_bitstream(void *session, NV_ENC_OUTPUT_PTR output) {
    return remove_buffer(session, output, BITSTREAM);
}

void add_buffer_functions(NV_ENCODE_API_FUNCTION_LIST *functions) {
    functions->nvEncCreateInputBuffer = create_input;
    functions->nvEncLockInputBuffer = lock_input;
    functions->nvEncUnlockInputBuffer = unlock_input;
    functions->nvEncDestroyInputBuffer = destroy_input;
    functions->nvEncRegisterResource = register_resource;
    functions->nvEncMapInputResource = map_resource;
    functions->nvEncUnmapInputResource = unmap_resource;
    functions->nvEncUnregisterResource = unregister_resource;
    functions->nvEncCreateBitstreamBuffer = create_bitstream;
    functions->nvEncLockBitstream = lock_bitstream;
    functions->nvEncUnlockBitstream = unlock_bitstream;
    functions->nvEncDestroyBitstreamBuffer = destroy_bitstream;
}
