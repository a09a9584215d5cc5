//! FFmpeg's low-latency options, so that each encoder gives a frame's bytes as soon as it has the frame.
//!
//! The H.264 is Constrained Baseline, which every browser offers.

use ffmpeg_next::Dictionary;

use crate::{
    Codec, EncoderApi, EncoderConfig, RateControl, VideoFormat, rate_control::FINEST_QUANTISER,
};

/// Options that FFmpeg 4.4 lacks for some encoder, and does without: its VA-API has only one frame
/// under way in any case. Any other that is ignored is an error.
pub(crate) const OPTIONAL: [&str; 2] = ["async_depth", "low_delay_brc"];

/// FFmpeg's `global_quality` for one step of the quantiser.
const LAMBDA_PER_QUANTISER: u32 = 118;

pub(crate) fn options(config: &EncoderConfig, format: VideoFormat) -> Dictionary<'static> {
    let mut options = Dictionary::new();
    let mut set = |name: &str, value: &str| options.set(name, value);
    let by_effort = |values: [&'static str; 3]| values[config.effort as usize];
    // A node gets its parallelism from its many views.
    set("threads", "1");
    match (config.kind.api(), config.kind.codec()) {
        (EncoderApi::Nvenc, _) => {
            set("preset", by_effort(["p1", "p4", "p6"]));
            set("tune", "ull");
            set("profile", "baseline");
            set("delay", "0");
            set("zerolatency", "1");
            set("forced-idr", "1");
            set("rc", "vbr");
            set("qmin", &FINEST_QUANTISER.to_string());
        }
        (EncoderApi::Vaapi, _) => {
            // It has no effort, since Intel and AMD read its quality levels in opposite ways.
            set("profile", "constrained_baseline");
            set("async_depth", "1");
            match config.rate_control {
                RateControl::CappedVariable => set("rc_mode", "VBR"),
                RateControl::Constant => set("rc_mode", "CBR"),
                RateControl::Quantiser(quantiser) => set("qp", &quantiser.to_string()),
            }
        }
        (EncoderApi::QuickSync, _) => {
            set("preset", by_effort(["veryfast", "medium", "slow"]));
            set("profile", "baseline");
            set("async_depth", "1");
            set("forced_idr", "1");
            set("look_ahead", "0");
            set("max_dec_frame_buffering", "1");
            if config.low_power {
                set("low_power", "1");
            }
            if let RateControl::Quantiser(quantiser) = config.rate_control {
                set("flags", "+qscale");
                set("global_quality", &(u32::from(quantiser) * LAMBDA_PER_QUANTISER).to_string());
            } else {
                set("low_delay_brc", "1");
            }
        }
        (EncoderApi::Software, Codec::H264) => {
            set("preset", by_effort(["ultrafast", "veryfast", "medium"]));
            set("tune", "zerolatency");
            set("forced-idr", "1");
            set("x264-params", "keyint=infinite:scenecut=0:deblock=0,0");
            if config.rate_control != RateControl::LOSSLESS {
                set("profile", "baseline");
            }
            if let RateControl::Quantiser(quantiser) = config.rate_control {
                set("qp", &quantiser.to_string());
            } else if format.regions {
                // Regions need adaptive quantisation to be on, but not to do anything of its own.
                set("aq-mode", "1");
                set("aq-strength", "0.01");
            }
        }
        (EncoderApi::Software, Codec::H265) => {
            set("preset", by_effort(["ultrafast", "veryfast", "medium"]));
            set("tune", "zerolatency");
            set("forced-idr", "1");
            let params = "keyint=-1:scenecut=0:pools=none:repeat-headers=1:info=0:log-level=none";
            set("x265-params", params);
        }
        (EncoderApi::Software, Codec::Vp8) => {
            set("cpu-used", by_effort(["12", "8", "4"]));
            set("deadline", "realtime");
            set("lag-in-frames", "0");
            set("error-resilient", "default");
        }
    }
    options
}

/// Frames between keyframes: as near to never as `api` allows. A viewer asks when it needs one.
pub(crate) fn keyframe_interval(api: EncoderApi) -> u32 {
    match api {
        EncoderApi::Vaapi | EncoderApi::QuickSync => i16::MAX as u32,
        EncoderApi::Nvenc | EncoderApi::Software => 1 << 30,
    }
}

#[cfg(test)]
mod tests {
    use ffmpeg_next::{codec, encoder};
    use protocol::Size;

    use super::*;
    use crate::{EncoderEffort, EncoderKind, ffi::ffmpeg};

    /// FFmpeg reads the options before it looks for the hardware, so this needs none.
    #[test]
    fn ffmpeg_knows_every_option_of_every_encoder_that_it_has() {
        let format =
            VideoFormat { size: Size::new(640, 360), fps: 30, bits_per_second: 1, regions: true };
        let mut checked = 0;
        for kind in EncoderKind::ALL.into_iter().chain([EncoderKind::X265]) {
            let Some(found) = encoder::find_by_name(kind.name()) else { continue };
            for effort in [EncoderEffort::Low, EncoderEffort::Medium, EncoderEffort::High] {
                for config in EncoderConfig::variants(kind, Default::default()) {
                    let mut context = codec::Context::new_with_codec(found);
                    let wanted = options(&EncoderConfig { effort, ..config }, format);

                    let unknown = ffmpeg::set_options(&mut context, wanted).unwrap();

                    assert!(
                        unknown.iter().all(|name| OPTIONAL.contains(&&**name)),
                        "{kind}: {unknown:?}"
                    );
                    checked += 1;
                }
            }
        }
        assert!(checked >= 6);
    }
}
