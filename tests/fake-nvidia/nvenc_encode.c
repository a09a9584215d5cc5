// Encodes a frame, or fails as the switches ask.

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "nvenc.h"

static atomic_long sessions_at_fault_frame;

static bool must_fail(Session *session) {
    long fault_frame = fake_switch("FAKE_NVIDIA_FAIL_AFTER", LONG_MAX);
    if (session->fault == FAULT_UNDECIDED && (long)session->frames + 1 >= fault_frame) {
        bool is_chosen = sessions_at_fault_frame++ < fake_switch("FAKE_NVIDIA_FAILURES", LONG_MAX);
        session->fault = is_chosen ? FAULT_INJECTED : FAULT_SPARED;
        if (is_chosen) fake_log("fail", ",\"session\":%u", session->id);
    }
    return session->fault == FAULT_INJECTED;
}

static NVENCSTATUS encode_input(Session *session, const Buffer *input, uint32_t flags, AccessUnit *unit) {
    Picture picture = input->picture;
    uint8_t *copy = NULL;
    if (input->kind == REGISTERED_INPUT) {
        // A copy, since another thread may free the memory while x264 works.
        copy = malloc(input->span.size + OVERREAD_BYTES);
        if (!copy) return NV_ENC_ERR_OUT_OF_MEMORY;
        if (!fake_read_span(&input->span, copy)) {
            free(copy);
            return reject(session, NV_ENC_ERR_INVALID_PARAM, "a resource's memory was freed after it was registered");
        }
        picture.bytes = copy;
    }
    bool is_encoded = h264_encode(&session->encoder, &picture, flags, unit);
    free(copy);
    return is_encoded ? NV_ENC_SUCCESS : NV_ENC_ERR_GENERIC;
}

static bool is_ready_input(const Buffer *buffer) {
    if (!buffer) return false;
    return buffer->kind == REGISTERED_INPUT ? buffer->is_held : buffer->kind == SYSTEM_INPUT && !buffer->is_held;
}

static NVENCSTATUS encode_picture(void *handle, NV_ENC_PIC_PARAMS *frame) {
    Session *session = handle;
    // No frame is ever held back, so there is nothing to flush.
    if (frame->encodePicFlags & NV_ENC_PIC_FLAG_EOS) return NV_ENC_SUCCESS;
    if (!fake_context_exists(session->context)) return reject(session, NV_ENC_ERR_DEVICE_NOT_EXIST, "the session's context was destroyed");

    Buffer *input = find_buffer(session, frame->inputBuffer);
    Buffer *output = find_buffer(session, frame->outputBitstream);
    if (!is_ready_input(input)) return reject(session, NV_ENC_ERR_INVALID_PARAM, "the input is unknown, locked or not mapped");
    if (!output || output->kind != BITSTREAM || output->is_held) {
        return reject(session, NV_ENC_ERR_INVALID_PARAM, "the bitstream is unknown or locked");
    }
    if (must_fail(session)) {
        session->last_error = "FAKE_NVIDIA_FAIL_AFTER asked for this";
        return NV_ENC_ERR_GENERIC;
    }

    AccessUnit unit;
    NVENCSTATUS status = encode_input(session, input, frame->encodePicFlags, &unit);
    if (status != NV_ENC_SUCCESS) return status;
    unit.timestamp = frame->inputTimeStamp;
    free(output->unit.bytes);
    output->unit = unit;
    session->frames++;
    session->imported_frames += input->span.is_imported;
    session->filler_bytes += unit.filler_bytes;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_headers(void *handle, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload) {
    Session *session = handle;
    if (!session->width) return reject(session, NV_ENC_ERR_ENCODER_NOT_INITIALIZED, "the session is not initialised");
    AccessUnit headers;
    if (!h264_headers(&session->encoder, &headers)) return NV_ENC_ERR_GENERIC;
    bool fits = headers.size <= payload->inBufferSize;
    if (fits) {
        memcpy(payload->spsppsBuffer, headers.bytes, headers.size);
        *payload->outSPSPPSPayloadSize = headers.size;
    }
    free(headers.bytes);
    return fits ? NV_ENC_SUCCESS : NV_ENC_ERR_NOT_ENOUGH_BUFFER;
}

void add_encode_functions(NV_ENCODE_API_FUNCTION_LIST *functions) {
    functions->nvEncEncodePicture = encode_picture;
    functions->nvEncGetSequenceParams = get_headers;
}
