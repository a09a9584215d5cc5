//! What a session will cost on one kind of device, from what others have cost there.

use std::{array, collections::BTreeMap, sync::OnceLock};

use protocol::video::Quality;

use super::demand::{Resource, clamp_cost};

/// The units of the regression: an ordinary view has about 1 of each.
const UNIT_PIXELS: f64 = 640.0 * 360.0;
const UNIT_FPS: f64 = 30.0;
const UNIT_CROWD: f64 = 20.0;

const MAX_CROWD: f32 = 10_000.0;

const TERMS: usize = 8;

/// Ridge penalties. They are slight, except on the two terms of the crowd: a difference between two
/// views with almost nobody in them says little about a hundred.
const PENALTIES: [f64; TERMS] = [1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 2.0, 2.0];

/// About how many observations of a mode its average remembers.
const MEMORY_OBSERVATIONS: f64 = 1000.0;

/// What is left of each mode's count after an observation of any. A mode that has long been unused
/// is still known, but gives way to new evidence.
const DECAY: f64 = 0.9999;

/// The share of the largest cost below which a cost is fitted no more closely.
const SMALL_COST: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewFeatures {
    pub pixels: u32,
    pub fps: u32,
    pub quality: Quality,
    /// Characters in view.
    pub crowd: f32,
}

impl ViewFeatures {
    fn characters(self) -> f32 {
        clamp_cost(self.crowd).min(MAX_CROWD)
    }

    /// Each quality adds to the one below, so that with no negative coefficient a larger, finer or
    /// more crowded view is never predicted to cost less.
    fn terms(self) -> [f64; TERMS] {
        let size = f64::from(self.pixels) / UNIT_PIXELS;
        let crowd = f64::from(self.characters()) / UNIT_CROWD;
        let [medium, high] = [Quality::Medium, Quality::High]
            .map(|quality| if self.quality >= quality { 1.0_f64 } else { 0.0 });
        [1.0, size, medium, medium * size, high, high * size, crowd, medium * crowd]
    }

    /// Work is in proportion to the frames that are drawn. That is assumed rather than fitted,
    /// since most devices only ever see one rate.
    fn rate_factor(self, resource: Resource) -> f64 {
        match resource {
            Resource::Memory | Resource::EncoderSessions => 1.0,
            _ => f64::from(self.fps.max(1)) / UNIT_FPS,
        }
    }

    /// Sizes and crowds go by doublings, which bounds the number of modes.
    fn mode(self) -> ModeKey {
        let size = self.pixels.clamp(1 << 16, 1 << 24).ilog2();
        ModeKey { quality: self.quality, size, crowd: (self.characters() as u32 / 8 + 1).ilog2() }
    }
}

/// The bucket of the views that are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ModeKey {
    quality: Quality,
    size: u32,
    crowd: u32,
}

/// The running mean of the observations of views that are alike.
#[derive(Clone, Debug, Default)]
struct ModeAverage {
    count: f64,
    terms: [f64; TERMS],
    costs: [f64; 6],
}

/// The regression for one kind of device.
///
/// It is fitted to one average for each mode, so the mode that everyone plays in does not drown
/// what calibration found out about the others.
#[derive(Clone, Debug, Default)]
pub struct CostPredictor {
    modes: BTreeMap<ModeKey, ModeAverage>,
    /// By resource. Fitted when first needed, since observations far outnumber placements.
    coefficients: OnceLock<[[f64; TERMS]; 6]>,
}

impl CostPredictor {
    /// Takes a view's mean costs in a frame interval, by [`Resource`]. A mode whose cost has always
    /// been 0 counts as not measured for that resource.
    pub fn observe(&mut self, features: ViewFeatures, costs: [f32; 6]) {
        if costs.iter().any(|cost| !cost.is_finite()) {
            return;
        }
        self.modes.values_mut().for_each(|mode| mode.count = (mode.count * DECAY).max(1.0));
        let average = self.modes.entry(features.mode()).or_default();
        average.count = (average.count + 1.0).min(MEMORY_OBSERVATIONS);
        let count = average.count;
        let costs = Resource::ALL.map(|resource| {
            f64::from(clamp_cost(costs[resource as usize])) / features.rate_factor(resource)
        });
        let terms = average.terms.iter_mut().zip(features.terms());
        for (mean, value) in terms.chain(average.costs.iter_mut().zip(costs)) {
            *mean += (value - *mean) / count;
        }
        self.coefficients = OnceLock::new();
    }

    /// Mean costs in a frame interval, by [`Resource`]. Zeros before any observation.
    pub fn predict(&self, features: ViewFeatures) -> [f32; 6] {
        let fitted = self.coefficients.get_or_init(|| array::from_fn(|index| self.fit(index)));
        let terms = features.terms();
        Resource::ALL.map(|resource| {
            let parts = fitted[resource as usize].iter().zip(terms);
            let cost: f64 = parts.map(|(coefficient, term)| coefficient * term).sum();
            clamp_cost((cost * features.rate_factor(resource)) as f32)
        })
    }

    /// Errors are relative, or the costliest mode would decide everything.
    fn fit(&self, resource: usize) -> [f64; TERMS] {
        let measured = || self.modes.values().filter(move |mode| mode.costs[resource] > 0.0);
        let largest = measured().map(|mode| mode.costs[resource]).fold(0.0, f64::max);
        let mut regression = Regression::new();
        for mode in measured() {
            let cost = mode.costs[resource] / largest;
            regression.add(&mode.terms, cost, mode.count.sqrt() / cost.max(SMALL_COST).powi(2));
        }
        regression.fit().map(|coefficient| coefficient * largest)
    }
}

/// Weighted, non-negative ridge regression: the normal equations of the observations so far.
struct Regression {
    products: [[f64; TERMS]; TERMS],
    targets: [f64; TERMS],
}

impl Regression {
    /// Each penalty draws its coefficient towards 0. All are above 0, so that there is one solution
    /// however few or alike the observations are.
    fn new() -> Self {
        let mut products = [[0.0; TERMS]; TERMS];
        (0..TERMS).for_each(|term| products[term][term] = PENALTIES[term]);
        Self { products, targets: [0.0; TERMS] }
    }

    fn add(&mut self, terms: &[f64; TERMS], value: f64, weight: f64) {
        for ((row, target), term) in self.products.iter_mut().zip(&mut self.targets).zip(terms) {
            *target += weight * term * value;
            for (product, other) in row.iter_mut().zip(terms) {
                *product += weight * term * other;
            }
        }
    }

    /// Drops the term that comes out most negative, until none does.
    fn fit(mut self) -> [f64; TERMS] {
        loop {
            let fitted = self.solve();
            let negative = (0..TERMS).filter(|term| fitted[*term] < 0.0);
            let by_value = |one: &usize, two: &usize| fitted[*one].total_cmp(&fitted[*two]);
            let Some(term) = negative.min_by(by_value) else { return fitted };
            self.products.iter_mut().for_each(|row| row[term] = 0.0);
            self.products[term] = array::from_fn(|column| if column == term { 1.0 } else { 0.0 });
            self.targets[term] = 0.0;
        }
    }

    /// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
    fn solve(&self) -> [f64; TERMS] {
        let mut rows = self.products;
        let mut targets = self.targets;
        for pivot in 0..TERMS {
            let pivot_row = rows[pivot];
            for row in (0..TERMS).filter(|row| *row != pivot) {
                let factor = rows[row][pivot] / pivot_row[pivot];
                rows[row].iter_mut().zip(pivot_row).for_each(|(cell, by)| *cell -= factor * by);
                targets[row] -= factor * targets[pivot];
            }
        }
        array::from_fn(|term| targets[term] / rows[term][term])
    }
}
