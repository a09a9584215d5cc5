// Encodes with x264 as NVENC's parameters ask.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ffnvcodec/nvEncodeAPI.h>
#include <x264.h>

// x264 reads whole vectors, so a picture needs this much room after its last row.
#define OVERREAD_BYTES 64

// NV12 or YV12, with the chroma straight after `height` rows of luma.
typedef struct {
    NV_ENC_BUFFER_FORMAT format;
    uint32_t pitch;
    uint32_t height;
    uint8_t *bytes;
} Picture;

// One encoded frame, in Annex B format.
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t filler_bytes;
    NV_ENC_PIC_TYPE type;
    uint32_t qp;
    uint64_t timestamp;
} AccessUnit;

typedef struct {
    x264_t *x264;
    int64_t next_pts;
    // Smaller frames are filled up to this.
    size_t min_frame_bytes;
} H264Encoder;

// Starts a new stream, whose first frame is an IDR. On failure the old one, if any, goes on.
bool h264_start(H264Encoder *encoder, const NV_ENC_INITIALIZE_PARAMS *parameters);

// Changes the rate within the stream. x264 then follows the maximum, but the average only in CBR.
bool h264_adjust(H264Encoder *encoder, const NV_ENC_INITIALIZE_PARAMS *parameters);

// `flags` are NV_ENC_PIC_FLAGS. The caller frees the unit's bytes.
bool h264_encode(H264Encoder *encoder, const Picture *picture, uint32_t flags, AccessUnit *unit);

// The SPS and the PPS. The caller frees the unit's bytes.
bool h264_headers(H264Encoder *encoder, AccessUnit *unit);

void h264_close(H264Encoder *encoder);
