//! What a series of times comes to.

use serde::Serialize;

/// Percentiles are interpolated linearly between ranks, as spreadsheets and NumPy do it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistics {
    pub frames: usize,
    pub mean_ms: f64,
    pub min_ms: f64,
    pub p10_ms: f64,
    pub p25_ms: f64,
    pub p50_ms: f64,
    pub p75_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    /// p75 − p25.
    pub iqr_ms: f64,
    /// The longest frame less the shortest, so one hitch decides it.
    pub range_ms: f64,
}

impl Statistics {
    /// `None` when there are no frames, or a time is not finite.
    pub fn of(frame_ms: &[f64]) -> Option<Self> {
        if frame_ms.is_empty() || !frame_ms.iter().all(|ms| ms.is_finite()) {
            return None;
        }
        let mut sorted = frame_ms.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let [min_ms, p10_ms, p25_ms, p50_ms, p75_ms, p90_ms, p99_ms, max_ms] =
            [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1.0].map(|share| quantile(&sorted, share));
        Some(Self {
            frames: sorted.len(),
            mean_ms: sorted.iter().sum::<f64>() / sorted.len() as f64,
            min_ms,
            p10_ms,
            p25_ms,
            p50_ms,
            p75_ms,
            p90_ms,
            p99_ms,
            max_ms,
            iqr_ms: p75_ms - p25_ms,
            range_ms: max_ms - min_ms,
        })
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let below = sorted[rank.floor() as usize];
    let above = sorted[rank.ceil() as usize];
    below + (above - below) * rank.fract()
}

/// Pearson's coefficient, from −1 to 1.
///
/// `None` when either side is constant, or for under three pairs: any two lie on a line.
pub fn correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    if pairs.len() < 3 {
        return None;
    }
    // Measured from the first pair, a constant side is exactly zero rather than rounding noise.
    let (first_x, first_y) = pairs[0];
    let count = pairs.len() as f64;
    let mean_x = pairs.iter().map(|(x, _)| x - first_x).sum::<f64>() / count;
    let mean_y = pairs.iter().map(|(_, y)| y - first_y).sum::<f64>() / count;
    let deviations = || pairs.iter().map(|(x, y)| (x - first_x - mean_x, y - first_y - mean_y));
    let xy: f64 = deviations().map(|(x, y)| x * y).sum();
    let xx: f64 = deviations().map(|(x, _)| x * x).sum();
    let yy: f64 = deviations().map(|(_, y)| y * y).sum();
    let coefficient = xy / (xx * yy).sqrt();
    coefficient.is_finite().then_some(coefficient.clamp(-1.0, 1.0))
}
