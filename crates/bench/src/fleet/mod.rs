//! A week of players coming and going, through the real placement and scaling.

mod demand;
mod farm;

use serde::Serialize;
use strum::IntoEnumIterator;

pub use self::demand::{DemandCurve, DemandError, FleetCase};
use self::farm::{FleetStrategy, SimulatedFarm};
use crate::{FrameSources, figures::rounded, pack::Workload};

/// Sessions with different frames, which the week's players take in turn.
const DISTINCT_SESSIONS: usize = 512;

#[derive(Debug, Serialize)]
pub struct FleetResult {
    /// `moves`, `no_moves` or `fixed_slices`.
    #[serde(rename = "way")]
    pub strategy: &'static str,
    pub joins: u64,
    pub device_hours: f64,
    /// With instant starts, and everyone packed anew every few minutes.
    pub ideal_device_hours: f64,
    pub ratio: f64,
    pub joins_within_5_s_percent: f64,
    pub longest_wait_s: u64,
    pub peak_devices: usize,
    pub starts: u64,
    pub moves: u64,
    /// Of the frames of the sessions' next twenty seconds, sampled every hour.
    pub late_percent: f64,
}

/// The product's strategy comes first. `None` without any source of frames.
pub fn fleet(
    demand: &DemandCurve,
    sources: &FrameSources,
    case: FleetCase,
) -> Option<Vec<FleetResult>> {
    let costs = Workload::first(sources, DISTINCT_SESSIONS, case.seed)?.sessions;
    let visits = demand.visits(&case);
    let ideal = farm::ideal_device_hours(&visits, &costs, demand.seconds());
    let percent = |part: u64, whole: u64| rounded(100.0 * part as f64 / whole.max(1) as f64);
    let result = |strategy: FleetStrategy| {
        let totals = SimulatedFarm::new(strategy, &costs, &case).run(&visits, demand.seconds());
        let device_hours = totals.device_seconds as f64 / 3600.0;
        FleetResult {
            strategy: strategy.into(),
            joins: totals.joins,
            device_hours: rounded(device_hours),
            ideal_device_hours: rounded(ideal),
            ratio: rounded(device_hours / ideal.max(f64::MIN_POSITIVE)),
            joins_within_5_s_percent: percent(totals.prompt_joins, totals.joins),
            longest_wait_s: totals.longest_wait_s,
            peak_devices: totals.peak_devices,
            starts: totals.starts,
            moves: totals.moves,
            late_percent: percent(totals.late_frames, totals.frames),
        }
    };
    Some(FleetStrategy::iter().map(result).collect())
}
