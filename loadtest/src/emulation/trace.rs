//! A link's capacity and latency over time, read from a JSON array of periods.

use std::{path::Path, time::Duration};

use content::Problem;
use protocol::decode_text;
use serde::Deserialize;

/// The longest round trip that can be asked for, which bounds what a link holds.
pub(super) const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(10);

const EXAMPLE: &str = r#"[{"duration_ms": 1000, "bandwidth_kbps": 1500, "latency_ms": 40}]"#;

const LONGEST_PERIOD_MS: f64 = 86_400_000.0;

/// Less than this counts as an outage, so that no datagram takes for ever.
const LEAST_KBPS: f64 = 1.0;

#[derive(Deserialize)]
#[serde(expecting = "a period")]
struct PeriodJson {
    duration_ms: f64,
    bandwidth_kbps: f64,
    latency_ms: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Period {
    pub(super) end: Duration,
    pub(super) kbps: f64,
    pub(super) round_trip: Duration,
}

/// At least one period, none of them empty. After the last comes the first again.
#[derive(Debug, PartialEq)]
pub(crate) struct Trace(Vec<Period>);

impl Trace {
    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        protocol::read_file(path, protocol::limits::INPUT_FILE_MIB)
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(|bytes| Self::parse(&bytes))
            .map_err(|reason| Problem::in_file(path.display(), reason))
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        // Text that was pasted from a web page has no-break spaces where it shows spaces.
        let text = decode_text(bytes).map_err(|error| error.to_string())?.replace('\u{a0}', " ");
        let written: Vec<PeriodJson> = serde_json::from_str(&text)
            .map_err(|error| format!("is not a trace: {error}. Write one like {EXAMPLE}"))?;
        let mut periods = Vec::new();
        let mut end = Duration::ZERO;
        for (period, number) in written.into_iter().zip(1_usize..) {
            let PeriodJson { duration_ms, bandwidth_kbps, latency_ms } = period;
            for (key, value, most) in [
                ("duration_ms", duration_ms, LONGEST_PERIOD_MS),
                ("bandwidth_kbps", bandwidth_kbps, 1e9),
                ("latency_ms", latency_ms, LONGEST_ROUND_TRIP.as_secs_f64() * 1000.0),
            ] {
                if !(0.0..=most).contains(&value) {
                    let rule = format!("it must be from 0 to {most}");
                    return Err(format!("period {number} has {key} {value}; {rule}"));
                }
            }
            let duration = from_ms(duration_ms);
            if !duration.is_zero() {
                end += duration;
                let kbps = if bandwidth_kbps < LEAST_KBPS { 0.0 } else { bandwidth_kbps };
                periods.push(Period { end, kbps, round_trip: from_ms(latency_ms) });
            }
        }
        if periods.is_empty() {
            return Err(format!("has no period that lasts any time. Write one like {EXAMPLE}"));
        }
        if periods.iter().all(|period| period.kbps == 0.0) {
            return Err(format!("carries nothing: every bandwidth_kbps is below {LEAST_KBPS}"));
        }
        Ok(Self(periods))
    }

    /// The period that `at` falls in. Its end counts all the laps before it.
    pub(super) fn period_at(&self, at: Duration) -> Period {
        let lap = self.0[self.0.len() - 1].end;
        let within = Duration::from_nanos((at.as_nanos() % lap.as_nanos()) as u64);
        let period = self.0[self.0.partition_point(|period| period.end <= within)];
        Period { end: at - within + period.end, ..period }
    }
}

fn from_ms(ms: f64) -> Duration {
    Duration::from_micros((ms * 1000.0).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"[
        {"duration_ms": 1000, "bandwidth_kbps": 800.5, "latency_ms": 100},
        {"duration_ms": 0, "bandwidth_kbps": 5, "latency_ms": 100},
        {"duration_ms": 500, "bandwidth_kbps": 0, "latency_ms": 20, "note": "a tunnel"}
    ]"#;

    #[test]
    fn a_trace_starts_again_after_its_end() {
        let trace = Trace::parse(TEXT.as_bytes()).unwrap();

        let found = [0, 999, 1000, 1500, 4499].map(|ms| {
            let period = trace.period_at(Duration::from_millis(ms));
            (period.kbps, period.end.as_millis())
        });

        assert_eq!(found, [(800.5, 1000), (800.5, 1000), (0.0, 1500), (800.5, 2500), (0.0, 4500)]);
    }

    #[test]
    fn a_trace_reads_the_same_however_it_was_saved() {
        let windows = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();

        for bytes in [windows.as_bytes(), &utf16[..]] {
            assert_eq!(Trace::parse(bytes).unwrap(), Trace::parse(TEXT.as_bytes()).unwrap());
        }
    }

    #[test]
    fn a_trace_that_cannot_be_followed_says_why() {
        for (text, expected) in [
            (String::new(), "is not a trace"),
            ("[]".to_owned(), "has no period"),
            (TEXT.replace("800.5", "0"), "carries nothing"),
            (TEXT.replace("500", "-500"), "period 3 has duration_ms -500"),
            (TEXT.replace("latency_ms", "latency"), "missing field `latency_ms` at line 2"),
        ] {
            let reason = Trace::parse(text.as_bytes()).unwrap_err();
            assert!(reason.contains(expected), "{reason}");
        }
    }
}
