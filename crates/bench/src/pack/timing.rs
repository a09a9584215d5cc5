//! How long one placement takes in a large fleet.

use std::{hint::black_box, time::Instant};

use frametime::Statistics;
use orchestrator::placement::{
    Candidate, Cost, Demand, Load, PlacementStrategy, Resource, Risk, place, shortage,
};
use serde::Serialize;

use super::{sources::FrameSources, workload::Workload};
use crate::{
    device::{BUDGET_MS, WINDOW_FRAMES, mean},
    figures::rounded,
};

const DEVICES: usize = 1000;

/// One device in this many has room. The rest are full, and take the most work to judge.
const ROOMY_EVERY: usize = 100;

/// A prime, so that devices which are filled from them in turn hold different mixes.
const DISTINCT_SESSIONS: usize = 401;

/// The encoder sessions of a device, which also bound its filling when frames cost next to nothing.
const MOST_SESSIONS: f32 = 64.0;

/// Microseconds for one placement.
#[derive(Debug, Serialize)]
pub struct PlacementTime {
    pub devices: usize,
    /// Of a new session, whose cost is predicted.
    pub new_session_us: Percentiles,
    /// Of a session that moves, with its measured frames.
    pub moved_session_us: Percentiles,
}

#[derive(Debug, Serialize)]
pub struct Percentiles {
    pub p50: Option<f64>,
    pub p99: Option<f64>,
}

/// Times one placement in a large fleet that is nearly full. `None` without any source.
pub fn placement_time(sources: &FrameSources, seed: u64) -> Option<PlacementTime> {
    let workload = Workload::first(sources, DISTINCT_SESSIONS, seed)?;
    let histories = workload.histories();
    let mut arrivals = histories.iter().copied().cycle();
    let device = |index: usize| {
        let most = if index.is_multiple_of(ROOMY_EVERY) { 4 } else { usize::MAX };
        filled(arrivals.by_ref().take(most))
    };
    let fleet: Vec<_> = (0..DEVICES).map(device).collect();
    let new_session_us = time(&fleet, histories.iter().copied().map(mean).map(Cost::Predicted));
    let moved_session_us = time(&fleet, histories.iter().copied().map(Cost::Measured));
    Some(PlacementTime { devices: DEVICES, new_session_us, moved_session_us })
}

/// A device that has taken sessions until one did not fit.
fn filled<'a>(histories: impl Iterator<Item = &'a [f32]>) -> [Load; 6] {
    let mut loads = Resource::ALL.map(|resource| match resource {
        Resource::Memory | Resource::EncoderSessions => Load::new(MOST_SESSIONS, 1),
        _ => Load::new(BUDGET_MS, WINDOW_FRAMES),
    });
    for history in histories {
        let demand = demand_of(Cost::Measured(history));
        if shortage(&candidate(&loads, demand), Risk::default()).is_some() {
            break;
        }
        loads.iter_mut().zip(demand.0).for_each(|(load, cost)| load.add(cost));
    }
    loads
}

fn demand_of(cost: Cost<'_>) -> Demand<'_> {
    Demand(Resource::ALL.map(|resource| match resource {
        Resource::Memory | Resource::EncoderSessions => Cost::Fixed(1.0),
        _ => cost,
    }))
}

fn candidate<'a>(loads: &'a [Load; 6], demand: Demand<'a>) -> Candidate<'a> {
    Candidate { loads: loads.each_ref(), demand, follows_player: false }
}

fn time<'a>(fleet: &[[Load; 6]], costs: impl Iterator<Item = Cost<'a>>) -> Percentiles {
    let mut times = Vec::new();
    for demand in costs.map(demand_of) {
        let started = Instant::now();
        let candidates = black_box(fleet).iter().map(|loads| candidate(loads, demand));
        black_box(place(candidates, Risk::default(), PlacementStrategy::Fill));
        times.push(started.elapsed().as_secs_f64() * 1e6);
    }
    let all = Statistics::of(&times);
    Percentiles { p50: all.map(|all| rounded(all.p50_ms)), p99: all.map(|all| rounded(all.p99_ms)) }
}
