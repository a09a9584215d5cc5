//! The device that the packing and fleet benchmarks fill. Only its GPU's time is limited.

use std::sync::LazyLock;

use orchestrator::placement::{
    Candidate, Cost, Demand, Load, PlacementStrategy, Resource, Risk, place,
};

/// One frame interval at 30 frames a second.
pub(crate) const BUDGET_MS: f32 = 33.3;

/// A rule sees this many frames of each session, and is judged on as many that follow.
pub(crate) const WINDOW_FRAMES: usize = 600;

/// The resources that the sessions' frames say nothing about.
static UNLIMITED: LazyLock<Load> = LazyLock::new(|| Load::new(f32::INFINITY, 1));

/// By [`Resource`].
pub(crate) fn loads(gpu: &Load) -> [&Load; 6] {
    let mut loads = [&*UNLIMITED; 6];
    loads[Resource::Gpu as usize] = gpu;
    loads
}

/// Which of `devices` the live placement gives a session of this `cost`.
pub(crate) fn choose<'a>(devices: impl Iterator<Item = &'a Load>, cost: Cost<'a>) -> Option<usize> {
    let mut costs = [Cost::Nothing; 6];
    costs[Resource::Gpu as usize] = cost;
    let candidate =
        |gpu| Candidate { loads: loads(gpu), demand: Demand(costs), follows_player: false };
    place(devices.map(candidate), Risk::default(), PlacementStrategy::Fill)
}

/// Places sessions in the order given, and opens a device whenever none has room. Gives the
/// sessions of each device.
pub(crate) fn fill<'a>(sessions: impl Iterator<Item = (usize, &'a [f32])>) -> Vec<Vec<usize>> {
    let mut gpus: Vec<Load> = Vec::new();
    let mut placed = Vec::new();
    for (session, frames) in sessions {
        let cost = Cost::Measured(frames);
        let chosen = choose(gpus.iter(), cost).unwrap_or(gpus.len());
        if chosen == gpus.len() {
            gpus.push(Load::new(BUDGET_MS, WINDOW_FRAMES));
            placed.push(Vec::new());
        }
        gpus[chosen].add(cost);
        placed[chosen].push(session);
    }
    placed
}

/// In how many frames of their second window the `sessions` on one device exceed its budget.
pub(crate) fn late_frames<'a>(sessions: impl Iterator<Item = &'a Vec<f32>> + Clone) -> usize {
    let cost = |frame: usize| sessions.clone().map(|costs| costs[frame]).sum::<f32>();
    (WINDOW_FRAMES..2 * WINDOW_FRAMES).filter(|frame| cost(*frame) > BUDGET_MS).count()
}

pub(crate) fn peak(costs: &[f32]) -> f32 {
    costs.iter().copied().fold(0.0, f32::max)
}

pub(crate) fn mean(costs: &[f32]) -> f32 {
    (costs.iter().copied().map(f64::from).sum::<f64>() / costs.len() as f64) as f32
}
