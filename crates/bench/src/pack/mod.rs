//! Rules for packing sessions onto devices, each judged on frames that it did not see.

mod chart;
mod rules;
mod sources;
mod timing;
mod workload;

use serde::Serialize;

use self::workload::Workload;
pub use self::{
    chart::pack_chart,
    rules::PackingRule,
    sources::{FrameSources, FrameSourcesError},
    timing::{Percentiles, PlacementTime},
};
use crate::{
    device::{BUDGET_MS, mean},
    figures::rounded,
};

#[derive(Debug, Serialize)]
pub struct PackResult {
    pub workload: &'static str,
    pub sessions: usize,
    /// The sum of the sessions' means over the budget.
    pub devices_by_mean: f64,
    #[serde(flatten)]
    pub ours: PackingScore,
    /// The share of the devices for reserved peaks that ours does without.
    pub saving_over_peak_percent: f64,
    pub rules: Vec<RuleResult>,
}

#[derive(Debug, Serialize)]
pub struct RuleResult {
    pub rule: PackingRule,
    #[serde(flatten)]
    pub score: PackingScore,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct PackingScore {
    pub devices: usize,
    /// To the devices that the means need.
    pub ratio: f64,
    /// Of all sessions' replayed frames, those in which their device was over its budget.
    pub late_percent: f64,
}

/// One result for each workload that the sources can give.
pub fn pack(sources: &FrameSources, sessions: usize, seed: u64) -> Vec<PackResult> {
    Workload::all(sources, sessions, seed).iter().map(|workload| compare(workload, seed)).collect()
}

/// Times one placement in a large fleet that is nearly full. `None` without any source.
pub fn placement_time(sources: &FrameSources, seed: u64) -> Option<PlacementTime> {
    Workload::all(sources, timing::DISTINCT_SESSIONS, seed).first().map(timing::measure)
}

fn compare(workload: &Workload, seed: u64) -> PackResult {
    let histories = workload.histories();
    let total_ms: f64 = histories.iter().map(|history| f64::from(mean(history))).sum();
    let devices_by_mean = total_ms / f64::from(BUDGET_MS);
    let scores = PackingRule::ALL.map(|rule| {
        let devices = rule.pack(&histories, seed);
        PackingScore {
            devices: devices.len(),
            ratio: rounded(devices.len() as f64 / devices_by_mean),
            late_percent: rounded(workload.replay(&devices) * 100.0),
        }
    });
    let ours = scores[PackingRule::Ours as usize];
    let peak = scores[PackingRule::Peak as usize];
    let saving = 1.0 - ours.devices as f64 / peak.devices as f64;
    PackResult {
        workload: workload.name,
        sessions: histories.len(),
        devices_by_mean: rounded(devices_by_mean),
        ours,
        saving_over_peak_percent: rounded(saving * 100.0),
        rules: PackingRule::ALL
            .map(|rule| RuleResult { rule, score: scores[rule as usize] })
            .into(),
    }
}

/// Two windows of frames for each session of the first workload that the sources can give.
pub(crate) fn session_costs(
    sources: &FrameSources,
    sessions: usize,
    seed: u64,
) -> Option<Vec<Vec<f32>>> {
    Some(Workload::all(sources, sessions, seed).into_iter().next()?.sessions)
}
