//! The rules that are compared.

use std::fmt;

use orchestrator::placement::{
    self, Candidate, Cost, Demand, Load, Resource, Risk, Strategy, place, reserve,
};
use serde::Serialize;

use super::{BUDGET_MS, WINDOW_FRAMES, mean};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// As `realmcast pack` does it, with every session known beforehand.
    Ours,
    /// As a live fleet does it: sessions come in a random order, and are never moved.
    OursOnArrival,
    /// The same slice for everyone, sized for the worst frame of anyone.
    FixedSlices,
    Peak,
    SummedP90,
    Mean,
}

impl Rule {
    pub const ALL: [Self; 6] = [
        Self::Ours,
        Self::OursOnArrival,
        Self::FixedSlices,
        Self::Peak,
        Self::SummedP90,
        Self::Mean,
    ];

    /// For each device, the positions of its sessions.
    pub(super) fn pack(self, histories: &[&[f32]], seed: u64) -> Vec<Vec<usize>> {
        let each = |figure: fn(&[f32]) -> f32| -> Vec<f32> {
            histories.iter().map(|history| figure(history)).collect()
        };
        match self {
            Self::Ours => placement::pack(histories, BUDGET_MS, Risk::default()).devices,
            Self::OursOnArrival => on_arrival(histories, seed),
            Self::FixedSlices => reserve(&vec![peak(&each(peak)); histories.len()], BUDGET_MS),
            Self::Peak => reserve(&each(peak), BUDGET_MS),
            Self::SummedP90 => reserve(&each(p90), BUDGET_MS),
            Self::Mean => reserve(&each(mean), BUDGET_MS),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Ours => "ours",
            Self::OursOnArrival => "ours, on arrival",
            Self::FixedSlices => "fixed slices",
            Self::Peak => "peak",
            Self::SummedP90 => "summed p90",
            Self::Mean => "mean",
        })
    }
}

fn on_arrival(histories: &[&[f32]], seed: u64) -> Vec<Vec<usize>> {
    let mut arrivals: Vec<usize> = (0..histories.len()).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut arrivals);
    let unlimited = Load::new(f32::INFINITY, 1);
    let mut devices: Vec<(Load, Vec<usize>)> = Vec::new();
    for session in arrivals {
        let cost = Cost::Measured(histories[session]);
        let candidates = devices.iter().map(|(load, _)| {
            let mut loads = [&unlimited; 6];
            let mut costs = [Cost::Nothing; 6];
            loads[Resource::Gpu as usize] = load;
            costs[Resource::Gpu as usize] = cost;
            Candidate { loads, demand: Demand(costs), follows_player: false }
        });
        let chosen = place(candidates, Risk::default(), Strategy::Fill).unwrap_or(devices.len());
        if chosen == devices.len() {
            devices.push((Load::new(BUDGET_MS, WINDOW_FRAMES), Vec::new()));
        }
        devices[chosen].0.add(cost);
        devices[chosen].1.push(session);
    }
    devices.into_iter().map(|(_, sessions)| sessions).collect()
}

fn peak(costs: &[f32]) -> f32 {
    costs.iter().copied().fold(0.0, f32::max)
}

fn p90(costs: &[f32]) -> f32 {
    let costs: Vec<_> = costs.iter().copied().map(f64::from).collect();
    frametime::Statistics::of(&costs).map_or(0.0, |statistics| statistics.p90_ms as f32)
}
