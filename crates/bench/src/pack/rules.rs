//! The rules that are compared.

use orchestrator::placement::{self, Risk, reserve};
use serde::Serialize;

use crate::device::{BUDGET_MS, fill, mean, peak};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum PackingRule {
    /// As `realmcast pack` does it, with every session known beforehand.
    Ours,
    /// As a live fleet does it: sessions come in a random order, and are never moved.
    #[strum(to_string = "ours, on arrival")]
    OursOnArrival,
    /// The same slice for everyone, sized for the worst frame of anyone.
    #[strum(to_string = "fixed slices")]
    FixedSlices,
    Peak,
    #[strum(to_string = "summed p90")]
    SummedP90,
    Mean,
}

impl PackingRule {
    /// For each device, the positions of its sessions.
    pub(super) fn pack(self, histories: &[&[f32]], seed: u64) -> Vec<Vec<usize>> {
        let each = |metric: fn(&[f32]) -> f32| -> Vec<f32> {
            histories.iter().map(|history| metric(history)).collect()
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

fn on_arrival(histories: &[&[f32]], seed: u64) -> Vec<Vec<usize>> {
    let mut arrivals: Vec<usize> = (0..histories.len()).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut arrivals);
    fill(arrivals.into_iter().map(|session| (session, histories[session])))
}

fn p90(costs: &[f32]) -> f32 {
    let costs: Vec<_> = costs.iter().copied().map(f64::from).collect();
    frametime::Statistics::of(&costs).map_or(0.0, |statistics| statistics.p90_ms as f32)
}
