//! The size of a picture.

use std::{ops::Range, str::FromStr};

use derive_more::Display;
use glam::Vec2;
use serde::Serialize;

/// The narrowest and widest aspect ratios. A wider view would see past its area of interest.
const ASPECTS: Range<f32> = 0.45..2.4;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize)]
#[display("{width}x{height}")]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    /// The least that a stream has: every hardware encoder takes it in any shape.
    const SMALLEST: Self = Self::new(400, 240);
    const LARGEST_SIDE: u32 = 4096;
    /// The most that every hardware encoder takes in H.264.
    const LARGEST: Self = Self::new(Self::LARGEST_SIDE, 2304);

    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub fn pixels(self) -> u32 {
        self.width.saturating_mul(self.height)
    }

    pub fn to_vec2(self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }

    /// The even size of this shape that a stream can have within about `most_pixels`.
    pub fn fitted(self, most_pixels: u32) -> Self {
        let aspect = self.width.max(1) as f32 / self.height.max(1) as f32;
        let aspect = aspect.clamp(ASPECTS.start, ASPECTS.end);
        let pixels = self.pixels().min(most_pixels).max(Self::SMALLEST.pixels()) as f32;
        let largest = Self::LARGEST.to_vec2();
        let pixels = pixels.min(largest.x.powi(2) / aspect).min(largest.y.powi(2) * aspect);
        let even = |side: f32| (side / 2.0).round() as u32 * 2;
        Self::new(even((pixels * aspect).sqrt()), even((pixels / aspect).sqrt()))
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| {
            text.trim().parse().ok().filter(|side: &u32| {
                (64..=Self::LARGEST_SIDE).contains(side) && side.is_multiple_of(2)
            })
        };
        let sides = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self::new(side(width)?, side(height)?)));
        sides.ok_or_else(|| {
            format!("write a size like 1280x720, with even sides from 64 to {}", Self::LARGEST_SIDE)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_common_window_gets_a_common_size() {
        assert_eq!(Size::new(1920, 1080).fitted(960 * 540), Size::new(960, 540));
        assert_eq!(Size::new(640, 360).fitted(960 * 540), Size::new(640, 360));
    }

    #[test]
    fn no_side_is_longer_than_an_encoder_takes() {
        assert_eq!(Size::new(3840, 2160).fitted(3840 * 2160), Size::new(3840, 2160));
        assert_eq!(Size::new(5120, 2160).fitted(3840 * 2160), Size::new(4096, 1728));
        assert_eq!(Size::new(2160, 3840).fitted(3840 * 2160), Size::new(1296, 2304));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_window_gets_an_even_bounded_size_of_its_shape(width in prop_oneof![0..5000u32, any::<u32>()], height in 0..5000u32) {
            let size = Size::new(width, height).fitted(1280 * 720);

            prop_assert!(size.width.is_multiple_of(2) && size.height.is_multiple_of(2));
            prop_assert!((94_000..930_000).contains(&size.pixels()));
            let wanted = width as f32 / height as f32;
            let got = size.width as f32 / size.height as f32;
            prop_assert!(!ASPECTS.contains(&wanted) || (got / wanted - 1.0).abs() < 0.01);
        }
    }
}
