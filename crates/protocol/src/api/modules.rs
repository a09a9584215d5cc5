//! What runs where on the bus, and who calls whom.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// One process on the bus.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, TS)]
pub struct Engine {
    pub id: String,
    /// Its command, and its host.
    pub title: String,
    pub modules: Vec<Module>,
    /// Built-in modules that can be started and retired here.
    pub provides: Vec<String>,
    /// Whether a script from another engine can be started here.
    pub hosts_scripts: bool,
    /// The calls that its modules have made.
    pub calls: Vec<CallTally>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, TS)]
pub struct Module {
    pub name: String,
    pub is_script: bool,
    /// Not so for a script that has never loaded, is disabled or was retired.
    pub is_running: bool,
    /// A script's last error, with its file and line.
    pub problem: Option<String>,
    pub functions: Vec<String>,
    pub routines: Vec<Routine>,
}

/// A module's periodic job.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Routine {
    pub name: String,
    pub period_ms: f64,
    pub runs: u64,
    /// Runs that took longer than the period.
    pub overruns: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct CallTally {
    pub caller: String,
    pub module: String,
    pub function: String,
    pub count: u64,
    pub failures: u64,
    /// A call that long-polls counts its wait.
    pub mean_us: f64,
}

impl CallTally {
    /// One tally for each caller and function, over all of the engines, in the order of their names.
    pub fn summed(engines: &[Engine]) -> Vec<Self> {
        let mut sums = BTreeMap::<_, Self>::new();
        for tally in engines.iter().flat_map(|engine| &engine.calls) {
            sums.entry((&tally.caller, &tally.module, &tally.function))
                .and_modify(|sum| {
                    sum.count = sum.count.saturating_add(tally.count);
                    sum.failures = sum.failures.saturating_add(tally.failures);
                    let share = tally.count as f64 / sum.count.max(1) as f64;
                    sum.mean_us += (tally.mean_us - sum.mean_us) * share;
                })
                .or_insert_with(|| tally.clone());
        }
        sums.into_values().collect()
    }

    pub fn mean(&self) -> Duration {
        Duration::try_from_secs_f64(self.mean_us / 1e6).unwrap_or_default()
    }
}

/// An engine's id, or the beginning of exactly one.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OnEngine {
    pub engine: String,
}
