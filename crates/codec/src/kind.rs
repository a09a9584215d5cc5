//! The encoders that there are: each an API and a codec.

use std::str::FromStr;

use derive_more::Display;
use ffmpeg_next::codec::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    H264,
    /// For benchmarks. No stream uses it.
    H265,
    /// For browsers without H.264.
    Vp8,
}

impl Codec {
    pub fn name(self) -> &'static str {
        ["h264", "h265", "vp8"][self as usize]
    }

    pub(crate) fn id(self) -> Id {
        [Id::H264, Id::HEVC, Id::VP8][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncoderApi {
    Nvenc,
    Vaapi,
    QuickSync,
    Software,
}

impl EncoderApi {
    /// What an admin can do when it will not start.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Nvenc => {
                "It needs an NVIDIA GPU that has NVENC, and its driver's libraries: libcuda1 and \
                 libnvidia-encode1 on Debian, libnvidia-encode-VERSION on Ubuntu, or in a container \
                 NVIDIA_DRIVER_CAPABILITIES with compute and video"
            }
            Self::Vaapi => {
                "It needs access to /dev/dri, and intel-media-va-driver for an Intel GPU or \
                 mesa-va-drivers for an AMD one"
            }
            Self::QuickSync => {
                "It needs an Intel GPU, access to /dev/dri, intel-media-va-driver, and \
                 libmfx-gen1.2 (libmfx1 before Tiger Lake)"
            }
            Self::Software => {
                "Install an FFmpeg that was built with it, such as Debian's or Ubuntu's libavcodec-dev"
            }
        }
    }
}

/// How much time an encoder spends on saving bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EncoderEffort {
    #[default]
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq)]
#[display("{name}")]
pub struct EncoderKind {
    api: EncoderApi,
    codec: Codec,
    name: &'static str,
}

impl EncoderKind {
    pub const NVENC: Self = Self::named("h264_nvenc", EncoderApi::Nvenc, Codec::H264);
    pub const VAAPI: Self = Self::named("h264_vaapi", EncoderApi::Vaapi, Codec::H264);
    pub const QUICK_SYNC: Self = Self::named("h264_qsv", EncoderApi::QuickSync, Codec::H264);
    pub const X264: Self = Self::named("libx264", EncoderApi::Software, Codec::H264);
    pub const X265: Self = Self::named("libx265", EncoderApi::Software, Codec::H265);
    pub const VPX: Self = Self::named("libvpx", EncoderApi::Software, Codec::Vp8);

    /// Those that a stream can use, in the order of preference.
    pub const ALL: [Self; 5] = [Self::NVENC, Self::VAAPI, Self::QUICK_SYNC, Self::X264, Self::VPX];

    const fn named(name: &'static str, api: EncoderApi, codec: Codec) -> Self {
        Self { api, codec, name }
    }

    /// FFmpeg's name for it.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn api(self) -> EncoderApi {
        self.api
    }

    pub fn codec(self) -> Codec {
        self.codec
    }

    pub fn is_hardware(self) -> bool {
        self.api != EncoderApi::Software
    }
}

impl FromStr for EncoderKind {
    type Err = String;

    /// Takes FFmpeg's name, or the end of it: `nvenc`, `vaapi`, `qsv`, `x264` or `vpx`.
    fn from_str(text: &str) -> Result<Self, String> {
        let named = |kind: &Self| text.len() >= 3 && kind.name.ends_with(&text.to_lowercase());
        Self::ALL.into_iter().find(named).ok_or_else(|| Self::ALL.map(Self::name).join(", "))
    }
}
