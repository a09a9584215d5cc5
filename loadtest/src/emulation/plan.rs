//! The conditions on a viewer's link: loss, delay and a trace of capacity.

use std::{sync::Arc, time::Duration};

use super::trace::{LONGEST_ROUND_TRIP, Period, Trace};

/// What every viewer's link is like. The default passes everything at once.
#[derive(Clone, Debug, Default)]
pub struct LinkPlan {
    pub(crate) trace: Option<Arc<Trace>>,
    /// How far into the trace a link begins.
    pub(crate) start: Duration,
    /// The share of datagrams that is lost, in each direction.
    pub(crate) loss: f64,
    /// A round trip, on top of the trace's.
    pub(crate) delay: Duration,
}

impl LinkPlan {
    /// Reads a loss that is written as a share or as a percentage.
    pub fn parse_loss(text: &str) -> Result<f64, String> {
        let (number, whole) =
            text.trim().strip_suffix('%').map_or((text, 1.0), |text| (text, 100.0));
        let number = number.trim().replace(',', ".").parse().unwrap_or(f64::NAN);
        Self::checked_loss(number / whole)
    }

    pub(crate) fn checked_loss(share: f64) -> Result<f64, String> {
        let rule = "write a loss as a share below 1, like 0.02, or as a percentage, like \"2%\"";
        if (0.0..1.0).contains(&share) { Ok(share) } else { Err(rule.into()) }
    }

    pub fn checked_delay(delay: Duration) -> Result<Duration, String> {
        let rule = format!("a delay is at most {LONGEST_ROUND_TRIP:?}; write one like 40ms");
        if delay <= LONGEST_ROUND_TRIP { Ok(delay) } else { Err(rule) }
    }

    /// Whether the link does anything to what it carries.
    pub fn is_emulated(&self) -> bool {
        self.trace.is_some() || self.loss > 0.0 || !self.delay.is_zero()
    }

    /// The conditions at `now`, and until when they last.
    pub(super) fn period_at(&self, now: Duration) -> Period {
        let Some(trace) = &self.trace else {
            return Period { end: Duration::MAX, kbps: f64::INFINITY, round_trip: self.delay };
        };
        let Period { end, kbps, round_trip } = trace.period_at(self.start + now);
        Period { end: end - self.start, kbps, round_trip: round_trip + self.delay }
    }

    /// A plan whose trace has these periods: milliseconds, kbit/s, and milliseconds of latency.
    #[cfg(test)]
    pub(super) fn following(periods: &[(u32, u32, u32)]) -> Self {
        let written = periods.iter().map(|(duration, kbps, latency)| {
            serde_json::json!({ "duration_ms": duration, "bandwidth_kbps": kbps, "latency_ms": latency })
        });
        let text = serde_json::Value::Array(written.collect()).to_string();
        Self { trace: Some(Arc::new(Trace::parse(text.as_bytes()).unwrap())), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_is_a_share_or_a_percentage_and_never_guessed() {
        for text in ["0.02", "2%", " 2 % ", "0,02"] {
            assert_eq!(LinkPlan::parse_loss(text), Ok(0.02), "{text}");
        }
        for text in ["2", "1", "-0.1", "NaN", "some", ""] {
            assert!(LinkPlan::parse_loss(text).is_err(), "{text}");
        }
    }
}
