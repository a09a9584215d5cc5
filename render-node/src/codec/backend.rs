//! The encoders that a node can use, and what makes each of them quick.

use std::{fmt, str::FromStr};

use ffmpeg_next::codec::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    H264,
    /// For benchmarks. No stream uses it.
    H265,
    Vp8,
}

impl Codec {
    pub(super) fn id(self) -> Id {
        match self {
            Self::H264 => Id::H264,
            Self::H265 => Id::HEVC,
            Self::Vp8 => Id::VP8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Nvenc,
    Vaapi,
    QuickSync,
    X264,
    /// For browsers without H.264.
    Vpx,
    X265,
}

impl Backend {
    /// Those that a stream can use, in the order of preference.
    pub const ALL: [Self; 5] = [Self::Nvenc, Self::Vaapi, Self::QuickSync, Self::X264, Self::Vpx];

    /// FFmpeg's name for it.
    pub fn name(self) -> &'static str {
        ["h264_nvenc", "h264_vaapi", "h264_qsv", "libx264", "libvpx", "libx265"][self as usize]
    }

    pub fn codec(self) -> Codec {
        match self {
            Self::Nvenc | Self::Vaapi | Self::QuickSync | Self::X264 => Codec::H264,
            Self::Vpx => Codec::Vp8,
            Self::X265 => Codec::H265,
        }
    }

    pub(crate) fn is_hardware(self) -> bool {
        matches!(self, Self::Nvenc | Self::Vaapi | Self::QuickSync)
    }

    /// What an admin can do when it will not start.
    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::Nvenc => "It needs an NVIDIA GPU that has NVENC, and NVIDIA's driver",
            Self::Vaapi => {
                "It needs an Intel or AMD GPU, its VA-API driver, and access to /dev/dri"
            }
            Self::QuickSync => {
                "It needs an Intel GPU, Intel's media driver, and access to /dev/dri"
            }
            Self::X264 | Self::Vpx | Self::X265 => "Install an FFmpeg that was built with it",
        }
    }

    /// Whether it takes a new bitrate in mid-stream without a keyframe. The others must be reopened.
    pub(super) fn follows_bitrate(self) -> bool {
        self == Self::X264
    }

    /// Each gives a frame's bytes as soon as it has the frame. The H.264 is Constrained Baseline,
    /// which every browser offers.
    pub(super) fn options(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Nvenc => &[
                ("preset", "p1"),
                ("tune", "ull"),
                ("rc", "cbr"),
                ("delay", "0"),
                ("zerolatency", "1"),
                ("forced-idr", "1"),
                ("profile", "baseline"),
            ],
            Self::Vaapi => {
                &[("async_depth", "1"), ("rc_mode", "CBR"), ("profile", "constrained_baseline")]
            }
            Self::QuickSync => &[
                ("async_depth", "1"),
                ("preset", "veryfast"),
                ("forced_idr", "1"),
                ("look_ahead", "0"),
                ("profile", "baseline"),
            ],
            Self::X264 => &[
                ("preset", "ultrafast"),
                ("tune", "zerolatency"),
                ("forced-idr", "1"),
                ("profile", "baseline"),
                ("x264-params", "keyint=infinite:scenecut=0:deblock=0,0"),
            ],
            Self::X265 => &[
                ("preset", "ultrafast"),
                ("tune", "zerolatency"),
                ("forced-idr", "1"),
                (
                    "x265-params",
                    "keyint=-1:scenecut=0:pools=none:repeat-headers=1:info=0:log-level=none",
                ),
            ],
            Self::Vpx => &[
                ("deadline", "realtime"),
                ("cpu-used", "12"),
                ("lag-in-frames", "0"),
                ("error-resilient", "default"),
            ],
        }
    }

    /// Frames between keyframes: as near to never as it allows. A viewer asks when it needs one.
    pub(super) fn keyframe_interval(self) -> u32 {
        if matches!(self, Self::Vaapi | Self::QuickSync) { i16::MAX as u32 } else { 1 << 30 }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Backend {
    type Err = String;

    /// Takes FFmpeg's name, or the end of it: `nvenc`, `vaapi`, `qsv`, `x264` or `vpx`.
    fn from_str(text: &str) -> Result<Self, String> {
        let named =
            |backend: &Self| text.len() >= 3 && backend.name().ends_with(&text.to_lowercase());
        Self::ALL
            .into_iter()
            .find(named)
            .ok_or_else(|| format!("use auto, {}", Self::ALL.map(Self::name).join(", ")))
    }
}
