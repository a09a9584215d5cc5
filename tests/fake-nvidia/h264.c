#include "h264.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "support.h"

// x264 goes past H.264's highest QP, by discarding detail, to keep to a bitrate. Hardware cannot.
#define MAX_QP 51
// For VBR with neither a bitrate nor a quality.
#define DEFAULT_QUALITY 26

static const uint8_t filler_start[] = {0, 0, 0, 1, NAL_FILLER};
static const uint8_t filler_end = 0x80;

static int kilobits(uint32_t bits) {
    return bits ? MAX(bits / 1000, 1) : 0;
}

static void set_rate_control(x264_param_t *x264, const NV_ENC_RC_PARAMS *rate) {
    if (rate->rateControlMode == NV_ENC_PARAMS_RC_CONSTQP) {
        x264->rc.i_rc_method = X264_RC_CQP;
        // Zero would mean lossless, which the baseline profile lacks.
        x264->rc.i_qp_constant = MAX(rate->constQP.qpInterP, 1);
        return;
    }
    bool is_constant = rate->rateControlMode == NV_ENC_PARAMS_RC_CBR;
    x264->rc.i_rc_method = rate->averageBitRate ? X264_RC_ABR : X264_RC_CRF;
    x264->rc.f_rf_constant = rate->targetQuality ? rate->targetQuality : DEFAULT_QUALITY;
    x264->rc.i_bitrate = kilobits(rate->averageBitRate);
    x264->rc.i_vbv_max_bitrate = kilobits(is_constant ? rate->averageBitRate : rate->maxBitRate);
    if (x264->rc.i_vbv_max_bitrate) {
        x264->rc.i_vbv_buffer_size = rate->vbvBufferSize ? kilobits(rate->vbvBufferSize) : x264->rc.i_vbv_max_bitrate;
    }
    x264->rc.i_qp_min = rate->enableMinQP ? rate->minQP.qpInterP : 0;
    x264->rc.i_qp_max = rate->enableMaxQP ? rate->maxQP.qpInterP : MAX_QP;
}

static void set_colour(x264_param_t *x264, const NV_ENC_CONFIG_H264_VUI_PARAMETERS *vui) {
    if (!vui->videoSignalTypePresentFlag) return;
    x264->vui.b_fullrange = vui->videoFullRangeFlag;
    if (!vui->colourDescriptionPresentFlag) return;
    x264->vui.i_colorprim = vui->colourPrimaries;
    x264->vui.i_transfer = vui->transferCharacteristics;
    x264->vui.i_colmatrix = vui->colourMatrix;
}

static bool translate(const NV_ENC_INITIALIZE_PARAMS *parameters, x264_param_t *x264) {
    const NV_ENC_CONFIG_H264 *h264 = &parameters->encodeConfig->encodeCodecConfig.h264Config;
    if (x264_param_default_preset(x264, "ultrafast", "zerolatency") != 0) return false;
    x264->i_log_level = X264_LOG_ERROR;
    x264->i_threads = 1;
    x264->i_csp = X264_CSP_NV12;
    x264->i_width = parameters->encodeWidth;
    x264->i_height = parameters->encodeHeight;
    x264->i_fps_num = parameters->frameRateNum;
    x264->i_fps_den = parameters->frameRateDen;
    x264->i_keyint_max = X264_KEYINT_MAX_INFINITE;
    // Otherwise x264 makes an IDR of a forced intra frame, which NVENC does not.
    x264->i_keyint_min = X264_KEYINT_MAX_INFINITE;
    x264->b_repeat_headers = !h264->disableSPSPPS;
    set_rate_control(x264, &parameters->encodeConfig->rcParams);
    set_colour(x264, &h264->h264VUIParameters);
    return x264_param_apply_profile(x264, "baseline") == 0;
}

static size_t min_frame_bytes(const NV_ENC_INITIALIZE_PARAMS *parameters) {
    const NV_ENC_RC_PARAMS *rate = &parameters->encodeConfig->rcParams;
    if (rate->rateControlMode != NV_ENC_PARAMS_RC_CBR && !fake_switch("FAKE_NVIDIA_PAD", 0)) return 0;
    uint64_t bitrate = rate->averageBitRate ? rate->averageBitRate : rate->maxBitRate;
    return bitrate * parameters->frameRateDen / parameters->frameRateNum / 8;
}

bool h264_start(H264Encoder *encoder, const NV_ENC_INITIALIZE_PARAMS *parameters) {
    x264_param_t settings;
    x264_t *x264 = translate(parameters, &settings) ? x264_encoder_open(&settings) : NULL;
    if (!x264) return false;
    h264_close(encoder);
    *encoder = (H264Encoder){.x264 = x264, .min_frame_bytes = min_frame_bytes(parameters)};
    return true;
}

bool h264_adjust(H264Encoder *encoder, const NV_ENC_INITIALIZE_PARAMS *parameters) {
    x264_param_t settings;
    if (!translate(parameters, &settings) || x264_encoder_reconfig(encoder->x264, &settings) != 0) return false;
    encoder->min_frame_bytes = min_frame_bytes(parameters);
    return true;
}

static bool join_nal_units(const x264_nal_t *nals, int count, size_t min_bytes, AccessUnit *unit) {
    size_t capacity = min_bytes;
    for (int index = 0; index < count; index++) capacity += nals[index].i_payload;
    *unit = (AccessUnit){.bytes = malloc(capacity)};
    if (!unit->bytes) return false;

    for (int index = 0; index < count; index++) {
        // x264's only SEI is its own signature, which hardware would not send.
        if (nals[index].i_type == NAL_SEI) continue;
        memcpy(unit->bytes + unit->size, nals[index].p_payload, nals[index].i_payload);
        unit->size += nals[index].i_payload;
    }
    if (unit->size + sizeof filler_start + sizeof filler_end <= min_bytes) {
        unit->filler_bytes = min_bytes - unit->size;
        memset(unit->bytes + unit->size, 0xff, unit->filler_bytes);
        memcpy(unit->bytes + unit->size, filler_start, sizeof filler_start);
        unit->bytes[min_bytes - 1] = filler_end;
        unit->size = min_bytes;
    }
    return true;
}

static x264_image_t planes_of(const Picture *picture) {
    int pitch = picture->pitch;
    uint8_t *chroma = picture->bytes + (size_t)pitch * picture->height;
    if (picture->format == NV_ENC_BUFFER_FORMAT_NV12) {
        return (x264_image_t){.i_csp = X264_CSP_NV12, .i_plane = 2, .i_stride = {pitch, pitch}, .plane = {picture->bytes, chroma}};
    }
    return (x264_image_t){
        .i_csp = X264_CSP_YV12,
        .i_plane = 3,
        .i_stride = {pitch, pitch / 2, pitch / 2},
        .plane = {picture->bytes, chroma, chroma + (size_t)pitch * picture->height / 4},
    };
}

bool h264_encode(H264Encoder *encoder, const Picture *picture, uint32_t flags, AccessUnit *unit) {
    x264_picture_t input;
    x264_picture_init(&input);
    input.img = planes_of(picture);
    input.i_pts = encoder->next_pts++;
    if (flags & NV_ENC_PIC_FLAG_FORCEIDR) input.i_type = X264_TYPE_IDR;
    else if (flags & NV_ENC_PIC_FLAG_FORCEINTRA) input.i_type = X264_TYPE_I;

    x264_picture_t output;
    x264_nal_t *nals;
    int count;
    if (x264_encoder_encode(encoder->x264, &nals, &count, &input, &output) <= 0) return false;
    if (!join_nal_units(nals, count, encoder->min_frame_bytes, unit)) return false;
    unit->qp = MAX(output.i_qpplus1 - 1, 0);
    if (output.i_type == X264_TYPE_IDR) unit->type = NV_ENC_PIC_TYPE_IDR;
    else unit->type = output.i_type == X264_TYPE_I ? NV_ENC_PIC_TYPE_I : NV_ENC_PIC_TYPE_P;
    return true;
}

bool h264_headers(H264Encoder *encoder, AccessUnit *unit) {
    x264_nal_t *nals;
    int count;
    return x264_encoder_headers(encoder->x264, &nals, &count) > 0 && join_nal_units(nals, count, 0, unit);
}

void h264_close(H264Encoder *encoder) {
    if (encoder->x264) x264_encoder_close(encoder->x264);
    encoder->x264 = NULL;
}
