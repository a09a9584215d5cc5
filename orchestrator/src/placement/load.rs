//! What is asked of one resource, and in which frames that is too much.

use super::{
    demand::{Cost, sane},
    series::Series,
};

/// The headroom that a newcomer must leave, in swings of the load.
///
/// A history holds every kind of jitter but only a few fights, and the next ones will overlap
/// differently. Filling to the very risk would also favour the devices whose history was lucky.
const MARGIN_SWINGS: f32 = 3.0;

/// The most of a budget that the margin takes. Wider swings show in the history itself.
pub(crate) const LARGEST_MARGIN: f32 = 0.07;

/// A predicted cost follows the measured ones up to this multiple of its mean. Beyond that is
/// someone's hitch, which a newcomer would not share.
pub(crate) const HIGHEST_SWELL: f32 = 2.0;

/// What a predicted cost is multiplied by where there is too little measured for it to follow.
const ALLOWANCE: f32 = 1.25;

/// The sum of the time-aligned frames of all that share a resource.
#[derive(Clone, Debug)]
pub struct Load {
    budget: f32,
    measured: Series,
    /// Kept apart from the frames, so that the order of adding does not matter.
    predicted: f32,
    fixed: f32,
}

impl Load {
    /// The budget is for one frame interval, and may be infinite. What does not vary from frame to
    /// frame, such as memory, needs only one frame.
    pub fn new(budget: f32, frames: usize) -> Self {
        let measured = Series::new(vec![0.0; frames.max(1)]);
        Self { budget: budget.max(0.0), measured, predicted: 0.0, fixed: 0.0 }
    }

    pub fn add(&mut self, cost: Cost<'_>) {
        match cost {
            Cost::Nothing => {}
            Cost::Measured(costs) => self.add_series(&Series::aligned(costs, self.frames())),
            Cost::Predicted(mean) => self.predicted += sane(mean),
            Cost::Fixed(amount) => self.fixed += sane(amount),
        }
    }

    /// The share of frames that are over the budget.
    pub fn late_share(&self) -> f32 {
        self.as_it_is().late_share()
    }

    /// The mean as a share of the budget.
    pub(crate) fn fullness(&self) -> f32 {
        let mean = self.mean();
        if mean > 0.0 { mean / self.budget } else { 0.0 }
    }

    pub fn mean(&self) -> f32 {
        self.measured.mean + self.predicted + self.fixed
    }

    pub fn budget(&self) -> f32 {
        self.budget
    }

    pub fn frames(&self) -> usize {
        self.measured.frames.len()
    }

    pub(super) fn measured(&self) -> &Series {
        &self.measured
    }

    pub(super) fn add_series(&mut self, series: &Series) {
        self.measured = self.measured.plus(series);
    }

    pub(super) fn as_it_is(&self) -> Outlook<'_> {
        let ceiling = self.unmeasured(Addition::default()).ceiling(self.budget);
        Outlook { present: &self.measured, added: None, ceiling }
    }

    /// With one more session, and a margin for the frames that nobody has seen yet.
    pub(super) fn with<'a>(&'a self, addition: Addition<'a>) -> Outlook<'a> {
        let unmeasured = self.unmeasured(addition);
        let leaving = |limit: f32| Outlook {
            present: &self.measured,
            added: addition.measured,
            ceiling: unmeasured.ceiling(limit),
        };
        let strictest = leaving(self.budget * (1.0 - LARGEST_MARGIN));
        if strictest.is_clear() {
            return strictest;
        }
        let swing = self.measured.swing_with(addition.measured) * unmeasured.gain();
        leaving(self.budget - (MARGIN_SWINGS * swing).min(self.budget * LARGEST_MARGIN))
    }

    fn unmeasured(&self, addition: Addition<'_>) -> Unmeasured {
        let measured_mean = self.measured.mean + addition.measured.map_or(0.0, |added| added.mean);
        let predicted = self.predicted + addition.predicted;
        // A small session is no guide to a large one, so it is copied once at most.
        let following = predicted.min(measured_mean);
        let flat = self.fixed + addition.fixed + (predicted - following) * ALLOWANCE;
        Unmeasured { measured_mean, following, flat }
    }
}

/// A session that might join a load.
#[derive(Clone, Copy, Default)]
pub(super) struct Addition<'a> {
    pub(super) measured: Option<&'a Series>,
    pub(super) predicted: f32,
    pub(super) fixed: f32,
}

/// What a frame costs beyond its measured part.
struct Unmeasured {
    measured_mean: f32,
    /// The mean of what rises and falls with the measured part.
    following: f32,
    flat: f32,
}

impl Unmeasured {
    /// How much the whole rises when the measured part rises by 1.
    fn gain(&self) -> f32 {
        if self.following > 0.0 { 1.0 + self.following / self.measured_mean } else { 1.0 }
    }

    /// The most that the measured part of a frame can be with the whole within `limit`.
    fn ceiling(&self, limit: f32) -> f32 {
        let room = limit - self.flat;
        (room / self.gain()).max(room - self.following * HIGHEST_SWELL)
    }
}

/// Which frames are late: those whose measured costs sum to more than the ceiling.
pub(super) struct Outlook<'a> {
    present: &'a Series,
    added: Option<&'a Series>,
    ceiling: f32,
}

impl Outlook<'_> {
    /// Whether even the peaks, if they met, would be in time.
    fn is_clear(&self) -> bool {
        self.present.peak + self.added.map_or(0.0, |added| added.peak) <= self.ceiling
    }

    pub(super) fn late_share(&self) -> f32 {
        if self.is_clear() {
            return 0.0;
        }
        let present = &self.present.frames;
        let ceiling = self.ceiling;
        let late: u32 = match self.added {
            None => present.iter().map(|cost| u32::from(*cost > ceiling)).sum(),
            Some(added) => {
                let pairs = present.iter().zip(&added.frames);
                pairs.map(|(cost, more)| u32::from(cost + more > ceiling)).sum()
            }
        };
        late as f32 / present.len() as f32
    }

    /// Repeats its frames if there are more flags, so that a single frame stands for all.
    fn mark_late(&self, flags: &mut [bool]) {
        let present = &self.present.frames;
        let ceiling = self.ceiling;
        for flags in flags.rchunks_mut(present.len()) {
            let frames = flags.iter_mut().zip(present);
            match self.added {
                None => frames.for_each(|(flag, cost)| *flag |= *cost > ceiling),
                Some(added) => frames
                    .zip(&added.frames)
                    .for_each(|((flag, cost), more)| *flag |= cost + more > ceiling),
            }
        }
    }
}

/// The share of frames that are late in any of these.
pub(super) fn joint_late_share(outlooks: &[Outlook<'_>]) -> f32 {
    let tight = || outlooks.iter().filter(|outlook| !outlook.is_clear());
    let Some(frames) = tight().map(|outlook| outlook.present.frames.len()).max() else {
        return 0.0;
    };
    let mut flags = vec![false; frames];
    tight().for_each(|outlook| outlook.mark_late(&mut flags));
    flags.iter().map(|flag| u32::from(*flag)).sum::<u32>() as f32 / frames as f32
}
