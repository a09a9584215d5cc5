//! What one run of the benchmark measures.

use std::{path::PathBuf, str::FromStr, time::Duration};

use codec::EncoderKind;
use protocol::Size;
use render_node::{ArcodeExtras, HoldPolicy};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

pub(super) const FPS: u32 = 60;

const HD: Size = Size::new(1280, 720);
const FULL_HD: Size = Size::new(1920, 1080);

/// One of `all`, by its name in any letter case.
fn named<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T, String> {
    let found = all.iter().copied().find(|each| name(*each).eq_ignore_ascii_case(text.trim()));
    let names: Vec<_> = all.iter().copied().map(name).collect();
    found.ok_or_else(|| format!("use one of {}", names.join(", ")))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ArcodeScenario {
    /// Many players fight all over the combat area, before a camera that stands.
    Main,
    Rotating,
    Travelling,
    /// Everyone fights a few stronger enemies, in a small part of the picture.
    Boss,
    /// Everyone walks, and nobody fights.
    Movement,
    /// Everyone uses skills without a pause.
    Skills,
}

impl ArcodeScenario {
    pub const ALL: [Self; 6] =
        [Self::Main, Self::Rotating, Self::Travelling, Self::Boss, Self::Movement, Self::Skills];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FromStr for ArcodeScenario {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        named(text, &Self::ALL, Self::name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ArcodeCodec {
    H264,
    H265,
}

impl ArcodeCodec {
    pub const ALL: [Self; 2] = [Self::H264, Self::H265];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(super) fn encoder(self) -> EncoderKind {
        if self == Self::H264 { EncoderKind::X264 } else { EncoderKind::X265 }
    }
}

impl FromStr for ArcodeCodec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        named(&text.replace('.', ""), &Self::ALL, Self::name)
    }
}

/// A way of showing the fight. The first five are always measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ArcodeMode {
    /// Everything updates every tick.
    Baseline,
    /// Everything moves in every frame.
    Smooth,
    /// The paper's model alone.
    Paper,
    /// What ships.
    Arcode,
    /// Everything is slowed equally, for the same saving as what ships.
    Control,
    /// These three are each the paper's model with one addition.
    ErrorCap,
    Aligned,
    ScreenAnchored,
    /// What ships, with regions of interest for the encoder.
    Regions,
}

impl ArcodeMode {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The model at this deficit, for a mode that has sources of its own by it.
    pub(super) fn model(self, deficit: f32) -> Option<HoldPolicy> {
        let extras = match self {
            Self::Paper => ArcodeExtras::NONE,
            Self::Arcode => ArcodeExtras::SHIPPED,
            Self::ErrorCap => ArcodeExtras { error_cap: true, ..ArcodeExtras::NONE },
            Self::Aligned => ArcodeExtras { aligned: true, ..ArcodeExtras::NONE },
            Self::ScreenAnchored => ArcodeExtras { screen_anchored: true, ..ArcodeExtras::NONE },
            Self::Baseline | Self::Smooth | Self::Control | Self::Regions => return None,
        };
        Some(HoldPolicy::Arcode { deficit, extras })
    }
}

impl FromStr for ArcodeMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        named(&text.replace('_', "-"), Self::VARIANTS, Self::name)
    }
}

/// How much time a run may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArcodeEffort {
    Quick,
    Usual,
    /// As in the paper.
    Full,
}

impl ArcodeEffort {
    pub fn sizes(self) -> Vec<Size> {
        if self == Self::Full { vec![HD, FULL_HD] } else { vec![HD] }
    }
}

#[derive(Clone, Debug)]
pub struct ArcodeCase {
    pub scenario: ArcodeScenario,
    pub codec: ArcodeCodec,
    pub size: Size,
    pub effort: ArcodeEffort,
    /// Replaces the effort's length of a clip.
    pub duration: Option<Duration>,
    /// Beyond those that are always measured.
    pub modes: Vec<ArcodeMode>,
    /// A folder for the clips.
    pub keep: Option<PathBuf>,
}

impl ArcodeCase {
    pub(super) fn frames(&self) -> u32 {
        // A frame of H.265 costs ten of H.264.
        let usual = Duration::from_millis(match (self.effort, self.codec) {
            (ArcodeEffort::Quick, ArcodeCodec::H265) => 1500,
            (ArcodeEffort::Quick, ArcodeCodec::H264) => 4000,
            (ArcodeEffort::Usual, _) => 10_000,
            (ArcodeEffort::Full, _) => 60_000,
        });
        ((self.duration.unwrap_or(usual).as_secs_f64() * f64::from(FPS)).round() as u32).max(1)
    }

    /// The most intervals that are recorded in search of the control's.
    pub(super) fn control_trials(&self) -> usize {
        match (self.effort, self.codec) {
            (ArcodeEffort::Quick, ArcodeCodec::H265) => 2,
            (ArcodeEffort::Quick, ArcodeCodec::H264) => 3,
            _ => 5,
        }
    }

    /// The paper's for its two sizes, and for any other those of 720p in proportion to the pixels.
    pub(super) fn bitrates(&self) -> [u32; 4] {
        let scale = f64::from(self.size.pixels()) / f64::from(HD.pixels());
        let lowest = if self.size == FULL_HD { 2_000_000 } else { (1e6 * scale) as u32 };
        [1, 2, 3, 4].map(|step| step * lowest)
    }

    pub(super) fn measured_modes(&self) -> impl Iterator<Item = ArcodeMode> {
        ArcodeMode::VARIANTS.iter().copied().filter(|mode| self.measures(*mode))
    }

    pub(super) fn measures(&self, mode: ArcodeMode) -> bool {
        mode as usize <= ArcodeMode::Control as usize || self.modes.contains(&mode)
    }

    /// Where to keep one of its clips, if they are kept.
    pub(super) fn kept(&self, clip: &str) -> Option<PathBuf> {
        let name =
            format!("{}-{}-{}-{clip}.mp4", self.scenario.name(), self.codec.name(), self.size);
        Some(self.keep.as_ref()?.join(name))
    }
}
