//! How many views a node takes, and how large each may be.

use std::time::Duration;

use protocol::channel::Quality;

use crate::{EncoderSettings, Size};

/// The largest sizes on a GPU and on a software device, and those that a busy node steps down to.
const LADDER: [Size; 4] =
    [Size::new(1920, 1080), Size::new(1280, 720), Size::new(960, 540), Budget::SMALLEST];

/// What a fight adds to a frame of bare scenery.
const FIGHT: f32 = 1.35;

/// The share of a smallest frame's cost that grows with its pixels. The rest is triangles.
const BY_PIXELS: f32 = 0.5;

/// The share of the processor that views may plan on when there is a choice of size, and when the
/// question is whether to admit another. The world, and often a browser, need the rest.
const COMFORTABLE_LOAD: f32 = 0.42;
const FULL_LOAD: f32 = 0.85;

/// Bounds on the default number of views. The least lets friends play together on any machine, and
/// the most is the encoder sessions that a GeForce card allows.
const DEFAULT_VIEWS: (usize, usize) = (4, 8);

#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    software: bool,
    cores: f32,
    /// Cores that one smallest view takes in a fight.
    smallest_load: f32,
}

impl Budget {
    /// No view is made smaller than this to save time.
    pub(super) const SMALLEST: Size = Size::new(640, 360);

    /// `frame_cost` is the processor time of a frame of scenery at the smallest size.
    pub(super) fn new(software: bool, cores: usize, frame_cost: Duration) -> Self {
        Self {
            software,
            cores: cores as f32,
            smallest_load: frame_cost.as_secs_f32() * FIGHT * EncoderSettings::FPS as f32,
        }
    }

    pub(super) fn automatic_quality(software: bool) -> Quality {
        if software { Quality::Low } else { Quality::High }
    }

    pub(super) fn quality(self) -> Quality {
        Self::automatic_quality(self.software)
    }

    pub(super) fn views(self) -> usize {
        ((self.cores * FULL_LOAD / self.smallest_load) as usize)
            .clamp(DEFAULT_VIEWS.0, DEFAULT_VIEWS.1)
    }

    /// The pixels that each of `views` may have.
    pub(super) fn pixels(self, views: usize, quality: Quality) -> u32 {
        let affordable = |size: &&Size| {
            let growth = size.pixels() as f32 / Self::SMALLEST.pixels() as f32;
            let load = self.smallest_load * (1.0 - BY_PIXELS + BY_PIXELS * growth);
            // A view's frames are made one after another, so it can use little more than one core.
            load * views as f32 <= self.cores * COMFORTABLE_LOAD
                && load <= 1.0
                && quality <= self.quality()
        };
        LADDER
            .iter()
            .skip(self.software.into())
            .find(affordable)
            .unwrap_or(&Self::SMALLEST)
            .pixels()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_shrink_as_a_software_node_fills_but_never_below_the_floor() {
        let budget = Budget::new(true, 2, Duration::from_millis(10));

        assert_eq!(
            [1, 2, 50].map(|views| budget.pixels(views, Quality::Low)),
            [960 * 540, 640 * 360, 640 * 360]
        );
        assert_eq!(budget.pixels(1, Quality::High), 640 * 360);
        assert_eq!(budget.views(), 4);
    }

    #[test]
    fn a_gpu_gives_full_size() {
        let budget = Budget::new(false, 16, Duration::from_millis(1));

        assert_eq!(budget.pixels(budget.views(), Quality::High), 1920 * 1080);
    }
}
