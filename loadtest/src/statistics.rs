//! Measurements that can be merged without losing their percentiles.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

/// `part` of `whole` to five decimals; `None` if there is no whole.
pub(crate) fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole * 1e5).round() / 1e5)
}

/// Counts of values, each kept to three significant digits. Saved results hold it as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Distribution(
    /// By the value in thousandths.
    BTreeMap<u64, u64>,
);

impl Distribution {
    pub(crate) fn record(&mut self, value: f64) {
        let thousandths = (value * 1000.0).round() as u64;
        let step = 10_u64.pow(thousandths.max(1).ilog10().saturating_sub(2));
        *self.0.entry(thousandths.saturating_add(step / 2) / step * step).or_default() += 1;
    }

    pub(crate) fn record_ms(&mut self, time: Duration) {
        self.record(time.as_secs_f64() * 1000.0);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(value, count)| *self.0.entry(*value).or_default() += count);
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The least value that `percent` of all are at or below; `None` if there are none.
    pub(crate) fn percentile(&self, percent: f64) -> Option<f64> {
        let rank = (self.count() as f64 * percent / 100.0).ceil() as u64;
        let mut seen = 0;
        let reaches = |(_, count): &(&u64, &u64)| {
            seen += **count;
            seen >= rank
        };
        self.0.iter().find(reaches).map(|(thousandths, _)| *thousandths as f64 / 1000.0)
    }
}

impl FromIterator<f64> for Distribution {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut distribution = Self::default();
        values.into_iter().for_each(|value| distribution.record(value));
        distribution
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_percentiles_are_those_of_all_the_values() {
        let mut fast: Distribution = (1..=90).map(f64::from).collect();
        let slow: Distribution = (0..10).map(|_| 1234.5).collect();

        fast.merge(&slow);

        assert_eq!(
            [50.0, 90.0, 99.0].map(|percent| fast.percentile(percent)),
            [Some(50.0), Some(90.0), Some(1230.0)]
        );
        assert_eq!(Distribution::default().percentile(50.0), None);
    }
}
