// A session's life: opened, initialised, reconfigured and destroyed.

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "nvenc.h"

#define SESSION_BYTES (24 * MIB)
#define SESSION_BYTES_PER_PIXEL 12

// Also held while an event is logged, so that the log's counts are in order.
static pthread_mutex_t count_mutex = PTHREAD_MUTEX_INITIALIZER;
static long open_sessions;
static unsigned last_id;

static size_t memory_bytes(uint32_t width, uint32_t height) {
    return SESSION_BYTES + (size_t)SESSION_BYTES_PER_PIXEL * width * height;
}

static const char *mode_name(NV_ENC_PARAMS_RC_MODE mode) {
    if (mode == NV_ENC_PARAMS_RC_CONSTQP) return "constqp";
    if (mode == NV_ENC_PARAMS_RC_VBR) return "vbr";
    return mode == NV_ENC_PARAMS_RC_CBR ? "cbr" : NULL;
}

// What is wrong with the parameters, or NULL.
static const char *problem_with(const NV_ENC_INITIALIZE_PARAMS *parameters) {
    if (parameters->encodeWidth < MIN_WIDTH || parameters->encodeHeight < MIN_HEIGHT) return "the frame is smaller than 145x49";
    if (parameters->encodeWidth > MAX_SIDE || parameters->encodeHeight > MAX_SIDE) return "the frame is larger than 4096x4096";
    if (!parameters->frameRateNum || !parameters->frameRateDen) return "there is no frame rate";
    if (!parameters->encodeConfig) return "there is no configuration";
    if (!mode_name(parameters->encodeConfig->rcParams.rateControlMode)) return "the rate control mode is deprecated or unknown";
    return NULL;
}

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *parameters, void **opened) {
    if (parameters->deviceType != NV_ENC_DEVICE_TYPE_CUDA || !fake_context_exists(parameters->device)) {
        return fake_misuse(NV_ENC_ERR_INVALID_DEVICE, "a session's device is not a CUDA context");
    }
    Session *session = malloc(sizeof *session);
    if (!session) return NV_ENC_ERR_OUT_OF_MEMORY;

    pthread_mutex_lock(&count_mutex);
    bool has_room = open_sessions < fake_switch("FAKE_NVIDIA_SESSIONS", LONG_MAX);
    if (has_room) {
        open_sessions++;
        *session = (Session){.id = ++last_id, .context = parameters->device, .last_error = ""};
    } else {
        fake_log("refuse", ",\"open_sessions\":%ld", open_sessions);
    }
    pthread_mutex_unlock(&count_mutex);

    if (!has_room) {
        free(session);
        // What current GeForce drivers say. Older ones say NV_ENC_ERR_OUT_OF_MEMORY.
        return NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY;
    }
    *opened = session;
    return NV_ENC_SUCCESS;
}

static void log_open(const Session *session, const NV_ENC_INITIALIZE_PARAMS *parameters) {
    const NV_ENC_RC_PARAMS *rate = &parameters->encodeConfig->rcParams;
    // Not printed as a float, whose decimal mark depends on the locale.
    uint64_t millihertz = 1000ull * parameters->frameRateNum / parameters->frameRateDen;
    char fps[32];
    if (millihertz % 1000 == 0) snprintf(fps, sizeof fps, "%" PRIu64, millihertz / 1000);
    else snprintf(fps, sizeof fps, "%" PRIu64 ".%03" PRIu64, millihertz / 1000, millihertz % 1000);

    pthread_mutex_lock(&count_mutex);
    fake_log("open",
             ",\"session\":%u,\"width\":%u,\"height\":%u,\"fps\":%s,\"rate_control\":\"%s\""
             ",\"bitrate\":%u,\"max_bitrate\":%u,\"open_sessions\":%ld",
             session->id, session->width, session->height, fps, mode_name(rate->rateControlMode),
             rate->averageBitRate, rate->maxBitRate, open_sessions);
    pthread_mutex_unlock(&count_mutex);
}

static NVENCSTATUS initialise(void *handle, NV_ENC_INITIALIZE_PARAMS *parameters) {
    Session *session = handle;
    if (session->width) return reject(session, NV_ENC_ERR_INVALID_CALL, "the session is already initialised");
    const char *problem = problem_with(parameters);
    if (problem) return reject(session, NV_ENC_ERR_INVALID_PARAM, problem);

    size_t bytes = memory_bytes(parameters->encodeWidth, parameters->encodeHeight);
    if (!fake_charge_memory(bytes)) return NV_ENC_ERR_OUT_OF_MEMORY;
    if (!h264_start(&session->encoder, parameters)) {
        fake_refund_memory(bytes);
        return reject(session, NV_ENC_ERR_INVALID_PARAM, "x264 refuses the parameters");
    }
    session->width = parameters->encodeWidth;
    session->height = parameters->encodeHeight;
    log_open(session, parameters);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS reconfigure(void *handle, NV_ENC_RECONFIGURE_PARAMS *change) {
    Session *session = handle;
    const NV_ENC_INITIALIZE_PARAMS *parameters = &change->reInitEncodeParams;
    if (parameters->encodeWidth != session->width || parameters->encodeHeight != session->height) {
        return reject(session, NV_ENC_ERR_INVALID_PARAM, "the size is not the one that the session was initialised with");
    }
    // FFmpeg leaves it out when only the aspect ratio changes.
    if (!parameters->encodeConfig) return NV_ENC_SUCCESS;
    const char *problem = problem_with(parameters);
    if (problem) return reject(session, NV_ENC_ERR_INVALID_PARAM, problem);

    if (!fake_switch("FAKE_NVIDIA_FIXED_BITRATE", 0)) {
        bool is_applied = change->forceIDR ? h264_start(&session->encoder, parameters) : h264_adjust(&session->encoder, parameters);
        if (!is_applied) return reject(session, NV_ENC_ERR_INVALID_PARAM, "x264 refuses the parameters");
    }
    const NV_ENC_RC_PARAMS *rate = &parameters->encodeConfig->rcParams;
    fake_log("reconfigure", ",\"session\":%u,\"bitrate\":%u,\"max_bitrate\":%u", session->id, rate->averageBitRate, rate->maxBitRate);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS destroy(void *handle) {
    Session *session = handle;
    free_buffers(session);
    h264_close(&session->encoder);
    if (session->width) fake_refund_memory(memory_bytes(session->width, session->height));

    pthread_mutex_lock(&count_mutex);
    open_sessions--;
    // So that each "close" has its "open".
    if (session->width) {
        fake_log("close",
                 ",\"session\":%u,\"frames\":%" PRIu64 ",\"imported_frames\":%" PRIu64 ",\"filler_bytes\":%" PRIu64
                 ",\"open_sessions\":%ld",
                 session->id, session->frames, session->imported_frames, session->filler_bytes, open_sessions);
    }
    pthread_mutex_unlock(&count_mutex);
    free(session);
    return NV_ENC_SUCCESS;
}

// Every copy is complete when its call returns, so there is nothing to order.
static NVENCSTATUS set_streams(void *session, NV_ENC_CUSTREAM_PTR input, NV_ENC_CUSTREAM_PTR output) {
    (void)session;
    (void)input;
    (void)output;
    return NV_ENC_SUCCESS;
}

static const char *last_error(void *handle) {
    Session *session = handle;
    return session->last_error;
}

void add_session_functions(NV_ENCODE_API_FUNCTION_LIST *functions) {
    functions->nvEncOpenEncodeSessionEx = open_session;
    functions->nvEncInitializeEncoder = initialise;
    functions->nvEncReconfigureEncoder = reconfigure;
    functions->nvEncDestroyEncoder = destroy;
    functions->nvEncSetIOCudaStreams = set_streams;
    functions->nvEncGetLastErrorString = last_error;
}
