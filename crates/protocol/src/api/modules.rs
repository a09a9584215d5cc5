//! What runs where on the bus, and who calls whom.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One process on the bus.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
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

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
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

/// Work that a module has asked to do at a rate.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Routine {
    pub name: String,
    pub period_ms: f64,
    pub runs: u64,
    /// Runs that took longer than the period.
    pub overruns: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallTally {
    pub caller: String,
    pub module: String,
    pub function: String,
    pub count: u64,
    pub failures: u64,
    /// A call that waits for news counts its wait.
    pub mean_us: f64,
}

/// An engine's id, or the beginning of exactly one.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OnEngine {
    pub engine: String,
}
