//! A view's quality, size and frame rate, and the steps by which they go down and up.

use serde::{Deserialize, Serialize};

use crate::{
    channel::{Quality, ViewSettings},
    cost::FRAMES_PER_SECOND,
};

/// The pixels of the sizes that a view steps through, the largest first. None is made smaller than
/// the last to save time.
pub const SIZES: [u32; 4] = [1920 * 1080, 1280 * 720, 960 * 540, 640 * 360];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mode {
    pub quality: Quality,
    pub pixels: u32,
    /// [`FRAMES_PER_SECOND`], or twice that.
    pub fps: u32,
}

impl Mode {
    pub fn within(self, limit: Option<Self>) -> Self {
        let limit = limit.unwrap_or(self);
        Self {
            quality: self.quality.min(limit.quality),
            pixels: self.pixels.min(limit.pixels),
            fps: self.fps.min(limit.fps),
        }
    }

    /// One step cheaper: in frame rate first, then in quality, and then in size.
    pub fn lower(self) -> Option<Self> {
        if self.fps > FRAMES_PER_SECOND {
            return Some(Self { fps: FRAMES_PER_SECOND, ..self });
        }
        let plainer = Quality::ALL.into_iter().rfind(|quality| *quality < self.quality);
        plainer.map(|quality| Self { quality, ..self }).or_else(|| self.smaller())
    }

    pub fn smaller(self) -> Option<Self> {
        SIZES.into_iter().find(|pixels| *pixels < self.pixels).map(|pixels| Self { pixels, ..self })
    }

    /// One step back towards `wish`: in size first, then in quality, and then in frame rate.
    pub fn higher(self, wish: Self) -> Option<Self> {
        let larger = SIZES.into_iter().rfind(|pixels| *pixels > self.pixels);
        let finer = Quality::ALL.into_iter().find(|quality| *quality > self.quality);
        let steps = [
            larger.map(|pixels| Self { pixels, ..self }),
            finer.map(|quality| Self { quality, ..self }),
            Some(Self { fps: wish.fps, ..self }),
        ];
        steps.into_iter().flatten().map(|step| wish.within(Some(step))).find(|step| *step != self)
    }

    /// This mode, and each lower one in turn.
    pub fn and_lower(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |mode| mode.lower())
    }
}

/// The most that a node gives a view, however idle it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ceiling {
    /// The quality of a player who has not chosen one.
    pub automatic: Quality,
    /// For each quality.
    pub pixels: [u32; 3],
}

impl Ceiling {
    /// What a player with these settings gets when there is room.
    pub fn wish(&self, settings: &ViewSettings) -> Mode {
        let quality = settings.quality.or(self.automatic);
        let pixels = settings.width.saturating_mul(settings.height);
        let fps = FRAMES_PER_SECOND * (settings.fps / FRAMES_PER_SECOND).clamp(1, 2);
        Mode { quality, pixels: pixels.min(self.pixels[quality as usize]), fps }
    }
}
