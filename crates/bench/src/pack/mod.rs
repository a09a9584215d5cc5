//! Rules for packing sessions onto devices, each judged on frames that it did not see.

mod chart;
mod rules;
mod sources;
mod timing;
mod workload;

use serde::Serialize;
use strum::VariantArray;

pub(crate) use self::workload::Workload;
pub use self::{
    chart::pack_chart,
    rules::PackingRule,
    sources::{FrameSources, FrameSourcesError},
    timing::{Percentiles, PlacementTime, placement_time},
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

fn compare(workload: &Workload, seed: u64) -> PackResult {
    let histories = workload.histories();
    let total_ms: f64 = histories.iter().map(|history| f64::from(mean(history))).sum();
    let devices_by_mean = total_ms / f64::from(BUDGET_MS);
    let judge = |&rule: &PackingRule| {
        let devices = rule.pack(&histories, seed);
        let ratio = rounded(devices.len() as f64 / devices_by_mean);
        let late_percent = rounded(workload.replay(&devices) * 100.0);
        RuleResult { rule, score: PackingScore { devices: devices.len(), ratio, late_percent } }
    };
    let rules: Vec<_> = PackingRule::VARIANTS.iter().map(judge).collect();
    let ours = rules[PackingRule::Ours as usize].score;
    let peak = rules[PackingRule::Peak as usize].score;
    let saving = 1.0 - ours.devices as f64 / peak.devices as f64;
    PackResult {
        workload: workload.name,
        sessions: histories.len(),
        devices_by_mean: rounded(devices_by_mean),
        ours,
        saving_over_peak_percent: rounded(saving * 100.0),
        rules,
    }
}
