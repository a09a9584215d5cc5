//! What is asked of one resource, and in which frames that is too much.

use super::{
    demand::{Cost, clamp_cost},
    series::CostSeries,
};

/// The headroom that a new session must leave, in mean absolute deviations of the load.
///
/// A history holds every kind of jitter but only a few fights, and the next ones will overlap
/// differently. Filling to the very risk would also favour the devices whose history was lucky.
const MARGIN_DEVIATIONS: f32 = 3.0;

/// The largest share of a budget that the margin takes. Wider variation shows in the history.
pub(crate) const MAX_MARGIN: f32 = 0.07;

/// A predicted cost tracks the measured ones up to this multiple of its mean. Anything higher is
/// one view's hitch, which a new session would not share.
pub(crate) const MAX_SPIKE_RATIO: f32 = 2.0;

/// What a predicted cost is multiplied by where there is too little measured for it to follow.
const PREDICTION_ALLOWANCE: f32 = 1.25;

/// The sum of the time-aligned frames of all that share a resource.
#[derive(Clone, Debug)]
pub struct Load {
    budget: f32,
    pub(super) measured: CostSeries,
    /// Kept apart from the frames, so that the order of adding does not matter.
    predicted: f32,
    fixed: f32,
}

impl Load {
    /// The budget is for one frame interval, and may be infinite. What does not vary from frame to
    /// frame, such as memory, needs only one frame.
    pub fn new(budget: f32, frames: usize) -> Self {
        let measured = CostSeries::new(vec![0.0; frames.max(1)]);
        Self { budget: budget.max(0.0), measured, predicted: 0.0, fixed: 0.0 }
    }

    pub fn add(&mut self, cost: Cost<'_>) {
        match cost {
            Cost::Nothing => {}
            Cost::Measured(costs) => self.add_series(&CostSeries::aligned(costs, self.frames())),
            Cost::Predicted(mean) => self.predicted += clamp_cost(mean),
            Cost::Fixed(amount) => self.fixed += clamp_cost(amount),
        }
    }

    /// The share of frames that are over the budget.
    pub fn late_share(&self) -> f32 {
        self.current().late_share()
    }

    /// The mean as a share of the budget.
    pub(crate) fn utilisation(&self) -> f32 {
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

    pub(super) fn add_series(&mut self, series: &CostSeries) {
        self.measured = self.measured.plus(series);
    }

    pub(super) fn current(&self) -> LoadProjection<'_> {
        let ceiling = self.unmeasured(AddedCost::default()).ceiling(self.budget);
        LoadProjection { present: &self.measured, added: None, ceiling }
    }

    /// With one more session, and a margin for the frames that nobody has seen yet.
    pub(super) fn with_added<'a>(&'a self, extra: AddedCost<'a>) -> LoadProjection<'a> {
        let unmeasured = self.unmeasured(extra);
        let within = |limit: f32| LoadProjection {
            present: &self.measured,
            added: extra.measured,
            ceiling: unmeasured.ceiling(limit),
        };
        let strictest = within(self.budget * (1.0 - MAX_MARGIN));
        if strictest.is_never_late() {
            return strictest;
        }
        let deviation = self.measured.deviation_with(extra.measured) * unmeasured.gain();
        within(self.budget - (MARGIN_DEVIATIONS * deviation).min(self.budget * MAX_MARGIN))
    }

    fn unmeasured(&self, extra: AddedCost<'_>) -> UnmeasuredCost {
        let measured_mean = self.measured.mean + extra.measured.map_or(0.0, |added| added.mean);
        let predicted = self.predicted + extra.predicted;
        // A small session is no guide to a large one, so it is copied once at most.
        let correlated = predicted.min(measured_mean);
        let flat = self.fixed + extra.fixed + (predicted - correlated) * PREDICTION_ALLOWANCE;
        UnmeasuredCost { measured_mean, correlated, flat }
    }
}

/// The cost of a session that might be added to a load.
#[derive(Clone, Copy, Default)]
pub(super) struct AddedCost<'a> {
    pub(super) measured: Option<&'a CostSeries>,
    pub(super) predicted: f32,
    pub(super) fixed: f32,
}

/// What a frame costs beyond its measured part.
struct UnmeasuredCost {
    measured_mean: f32,
    /// The mean of what rises and falls with the measured part.
    correlated: f32,
    flat: f32,
}

impl UnmeasuredCost {
    /// How much the whole rises when the measured part rises by 1.
    fn gain(&self) -> f32 {
        if self.correlated > 0.0 { 1.0 + self.correlated / self.measured_mean } else { 1.0 }
    }

    /// The most that the measured part of a frame can be with the whole within `limit`.
    fn ceiling(&self, limit: f32) -> f32 {
        let room = limit - self.flat;
        (room / self.gain()).max(room - self.correlated * MAX_SPIKE_RATIO)
    }
}

/// Which frames are late: those whose measured costs sum to more than the ceiling.
pub(super) struct LoadProjection<'a> {
    present: &'a CostSeries,
    added: Option<&'a CostSeries>,
    ceiling: f32,
}

impl LoadProjection<'_> {
    /// Whether even the peaks, if they met, would be in time.
    fn is_never_late(&self) -> bool {
        self.present.peak + self.added.map_or(0.0, |added| added.peak) <= self.ceiling
    }

    pub(super) fn late_share(&self) -> f32 {
        if self.is_never_late() {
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
pub(super) fn joint_late_share(projections: &[LoadProjection<'_>]) -> f32 {
    let tight = || projections.iter().filter(|projection| !projection.is_never_late());
    let longest = tight().map(|projection| projection.present.frames.len()).max();
    let Some(frames) = longest else { return 0.0 };
    let mut flags = vec![false; frames];
    tight().for_each(|projection| projection.mark_late(&mut flags));
    flags.iter().map(|flag| u32::from(*flag)).sum::<u32>() as f32 / frames as f32
}
