//! A week of players coming and going, through the real placement and scaling.

mod demand;
mod farm;

use serde::Serialize;

pub use self::demand::{Demand, DemandError};
use self::farm::{Farm, Way};
use crate::{Sources, figures::rounded, pack::session_costs};

/// Sessions with different frames, which the week's players take in turn.
const DISTINCT_SESSIONS: usize = 512;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct FleetCase {
    /// What the counts of players are divided by.
    pub divisor: u32,
    pub session_hours: f64,
    pub node_start_s: u64,
    pub buffer: usize,
    pub seed: u64,
}

#[derive(Debug, Serialize)]
pub struct FleetResult {
    /// `moves`, `no_moves` or `fixed_slices`.
    pub way: &'static str,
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

/// The product's way comes first. `None` without any source of frames.
pub fn fleet(demand: &Demand, sources: &Sources, case: FleetCase) -> Option<Vec<FleetResult>> {
    let costs = session_costs(sources, DISTINCT_SESSIONS, case.seed)?;
    let visits = demand.visits(&case);
    let ideal = farm::ideal_device_hours(&visits, &costs, demand.seconds());
    let result = |(way, name)| {
        let tally = Farm::new(way, &costs, &case).run(&visits, demand.seconds());
        let device_hours = tally.device_seconds as f64 / 3600.0;
        FleetResult {
            way: name,
            joins: tally.joins,
            device_hours: rounded(device_hours),
            ideal_device_hours: rounded(ideal),
            ratio: rounded(device_hours / ideal.max(f64::MIN_POSITIVE)),
            joins_within_5_s_percent: rounded(
                100.0 * tally.prompt_joins as f64 / tally.joins.max(1) as f64,
            ),
            longest_wait_s: tally.longest_wait_s,
            peak_devices: tally.peak_devices,
            starts: tally.starts,
            moves: tally.moves,
            late_percent: rounded(100.0 * tally.late_frames as f64 / tally.frames.max(1) as f64),
        }
    };
    Some(
        [(Way::Moves, "moves"), (Way::NoMoves, "no_moves"), (Way::FixedSlices, "fixed_slices")]
            .map(result)
            .into(),
    )
}
