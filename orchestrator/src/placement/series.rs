//! Per-frame costs, with summary statistics that spare most decisions from reading every frame.

use super::demand::clamp_cost;

/// A second of frames: long enough to average out jitter, and keep a fight's peaks.
const SEGMENT_FRAMES: usize = 30;

/// Separate sums, which a compiler may keep in vector registers.
const LANES: usize = 8;

/// At least one frame. Two that are used together have the same number.
#[derive(Clone, Debug)]
pub(super) struct CostSeries {
    pub(super) frames: Vec<f32>,
    pub(super) mean: f32,
    pub(super) peak: f32,
    /// How far each segment's mean is from the mean of all.
    residuals: Vec<f32>,
    deviation: f32,
}

impl CostSeries {
    pub(super) fn new(frames: Vec<f32>) -> Self {
        let mean = mean_of(&frames);
        let residuals: Vec<f32> =
            frames.chunks(SEGMENT_FRAMES).map(|segment| mean_of(segment) - mean).collect();
        let deviation =
            residuals.iter().map(|residual| residual.abs()).sum::<f32>() / residuals.len() as f32;
        let peak = frames.iter().copied().fold(0.0, f32::max);
        Self { frames, mean, peak, residuals, deviation }
    }

    /// The newest `frames` of `costs`. Their mean stands for any that are missing before them.
    pub(super) fn aligned(costs: &[f32], frames: usize) -> Self {
        let newest = &costs[costs.len().saturating_sub(frames)..];
        let mut costs: Vec<f32> = newest.iter().copied().map(clamp_cost).collect();
        if costs.len() < frames {
            let missing = vec![mean_of(&costs); frames - costs.len()];
            costs = [missing, costs].concat();
        }
        Self::new(costs)
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self::new(self.frames.iter().zip(&other.frames).map(|(one, two)| one + two).collect())
    }

    /// The mean absolute deviation of the segments' costs, once `other` is added.
    pub(super) fn deviation_with(&self, other: Option<&Self>) -> f32 {
        other.map_or(self.deviation, |other| {
            sum_of_pairs(&self.residuals, &other.residuals, |one, two| (one + two).abs())
                / self.residuals.len() as f32
        })
    }

    /// Large when both are costly in the same frames.
    pub(super) fn overlap(&self, other: &Self) -> f32 {
        sum_of_pairs(&self.frames, &other.frames, |one, two| one * two)
    }
}

fn mean_of(costs: &[f32]) -> f32 {
    (costs.iter().copied().map(f64::from).sum::<f64>() / costs.len().max(1) as f64) as f32
}

fn sum_of_pairs(one: &[f32], two: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (one, one_rest) = one.as_chunks::<LANES>();
    let (two, two_rest) = two.as_chunks::<LANES>();
    let mut sums = [0.0_f32; LANES];
    for (one, two) in one.iter().zip(two) {
        for ((sum, one), two) in sums.iter_mut().zip(one).zip(two) {
            *sum += term(*one, *two);
        }
    }
    let rest: f32 = one_rest.iter().zip(two_rest).map(|(one, two)| term(*one, *two)).sum();
    sums.iter().sum::<f32>() + rest
}
