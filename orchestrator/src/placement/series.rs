//! Costs frame by frame, with the figures that spare most decisions from reading them all.

use super::demand::sane;

/// A second of frames: long enough to average out jitter, and leave the swells of a fight.
const STRETCH_FRAMES: usize = 30;

/// Separate sums, which a compiler may keep in vector registers.
const LANES: usize = 8;

/// At least one frame. Two that are used together have the same number.
#[derive(Clone, Debug)]
pub(super) struct Series {
    pub(super) frames: Vec<f32>,
    pub(super) mean: f32,
    pub(super) peak: f32,
    /// How far each stretch's mean is from the mean of all.
    drifts: Vec<f32>,
    swing: f32,
}

impl Series {
    pub(super) fn new(frames: Vec<f32>) -> Self {
        let mean = mean_of(&frames);
        let drifts: Vec<f32> =
            frames.chunks(STRETCH_FRAMES).map(|stretch| mean_of(stretch) - mean).collect();
        let swing = drifts.iter().map(|drift| drift.abs()).sum::<f32>() / drifts.len() as f32;
        let peak = frames.iter().copied().fold(0.0, f32::max);
        Self { frames, mean, peak, drifts, swing }
    }

    /// The newest `frames` of `costs`. Their mean stands for any that are missing before them.
    pub(super) fn aligned(costs: &[f32], frames: usize) -> Self {
        let newest = &costs[costs.len().saturating_sub(frames)..];
        let mut costs: Vec<f32> = newest.iter().copied().map(sane).collect();
        if costs.len() < frames {
            let missing = vec![mean_of(&costs); frames - costs.len()];
            costs = [missing, costs].concat();
        }
        Self::new(costs)
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self::new(self.frames.iter().zip(&other.frames).map(|(one, two)| one + two).collect())
    }

    /// The mean distance of a stretch's cost from the usual, once `other` is added.
    pub(super) fn swing_with(&self, other: Option<&Self>) -> f32 {
        other.map_or(self.swing, |other| {
            sum_of_pairs(&self.drifts, &other.drifts, |one, two| (one + two).abs())
                / self.drifts.len() as f32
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
