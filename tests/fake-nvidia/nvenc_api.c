// The library's two entry points, and what the encoder says that it can do.

#include <string.h>

#include "nvenc.h"

#define EXPORT __attribute__((visibility("default")))

static bool is_h264(GUID codec) {
    return memcmp(&codec, &NV_ENC_CODEC_H264_GUID, sizeof codec) == 0;
}

static NVENCSTATUS count_codecs(void *session, uint32_t *count) {
    (void)session;
    *count = 1;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS list_codecs(void *session, GUID *codecs, uint32_t capacity, uint32_t *count) {
    if (capacity == 0) return reject(session, NV_ENC_ERR_INVALID_PARAM, "there is no room for the codecs");
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    *count = 1;
    return NV_ENC_SUCCESS;
}

static int capability(NV_ENC_CAPS name) {
    switch (name) {
    case NV_ENC_CAPS_WIDTH_MIN:
        return MIN_WIDTH;
    case NV_ENC_CAPS_HEIGHT_MIN:
        return MIN_HEIGHT;
    case NV_ENC_CAPS_WIDTH_MAX:
    case NV_ENC_CAPS_HEIGHT_MAX:
        return MAX_SIDE;
    case NV_ENC_CAPS_SUPPORT_DYN_BITRATE_CHANGE:
    // These three are accepted and ignored, since they change only the quality.
    case NV_ENC_CAPS_SUPPORT_CABAC:
    case NV_ENC_CAPS_SUPPORT_MULTIPLE_REF_FRAMES:
    case NV_ENC_CAPS_SUPPORT_TEMPORAL_AQ:
        return 1;
    default:
        return 0;
    }
}

static NVENCSTATUS get_capability(void *session, GUID codec, NV_ENC_CAPS_PARAM *query, int *value) {
    if (!is_h264(codec)) return reject(session, NV_ENC_ERR_UNSUPPORTED_PARAM, "the codec is not H.264");
    *value = capability(query->capsToQuery);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_preset(void *session, GUID codec, GUID name, NV_ENC_TUNING_INFO tuning, NV_ENC_PRESET_CONFIG *preset) {
    (void)name;
    (void)tuning;
    if (!is_h264(codec)) return reject(session, NV_ENC_ERR_UNSUPPORTED_PARAM, "the codec is not H.264");
    preset->presetCfg = (NV_ENC_CONFIG){
        .version = NV_ENC_CONFIG_VER,
        .gopLength = NVENC_INFINITE_GOPLENGTH,
        .frameIntervalP = 1,
        .rcParams.rateControlMode = NV_ENC_PARAMS_RC_VBR,
    };
    return NV_ENC_SUCCESS;
}

EXPORT NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version) {
    *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
    return NV_ENC_SUCCESS;
}

EXPORT NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *functions) {
    // Structures differ between versions, and only the layouts of the installed headers are known.
    if (functions->version != NV_ENCODE_API_FUNCTION_LIST_VER) {
        return fake_misuse(NV_ENC_ERR_INVALID_VERSION, "FFmpeg was built with another version of libffmpeg-nvenc-dev");
    }
    functions->nvEncGetEncodeGUIDCount = count_codecs;
    functions->nvEncGetEncodeGUIDs = list_codecs;
    functions->nvEncGetEncodeCaps = get_capability;
    functions->nvEncGetEncodePresetConfigEx = get_preset;
    add_session_functions(functions);
    add_buffer_functions(functions);
    add_encode_functions(functions);
    return NV_ENC_SUCCESS;
}
