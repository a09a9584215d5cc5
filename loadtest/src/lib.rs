//! Load tests: bots, headless viewers, emulated links, scenarios and reports.
//!
//! A test uses only what a player or a node does: the orchestrator's API, the bus, the state link and
//! WebRTC. It reports what it measured, and says so when it was the bottleneck itself.
//!
//! ```
//! let mut scenario = realmcast_loadtest::Scenario::named("battle").unwrap();
//! assert!(scenario.thresholds.set("action_p99_ms=100").is_ok());
//! assert!(scenario.thresholds.set("no_such_figure=1").is_err());
//! ```

mod bots;
mod emulation;
mod error;
mod report;
mod results;
mod run;
mod scenario;
mod statistics;
mod viewer;

pub use bots::{Swarm, SwarmPlan};
pub use emulation::LinkPlan;
pub use error::LoadTestError;
pub use report::html_report;
pub use results::{LoadTestResults, TimelinePoint};
pub use run::{LoadTest, TestOptions};
pub use scenario::{Scenario, Thresholds};
