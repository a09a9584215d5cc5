//! Which device takes a session, decided from what the sessions' frames were measured to cost.
//!
//! The sessions that share a resource are summed frame by frame, so those who spike together are
//! seen to, and those who spike apart share the same headroom. Everything here is a function of
//! values, with no clock and no I/O: the live fleet, `realmcast pack` and the benchmark all call it.

mod choice;
mod demand;
mod load;
mod plan;
mod predictor;
mod series;
mod settings;

pub use choice::{Candidate, late_share, place, room, shortage};
pub use demand::{Cost, Demand, Resource};
pub use load::Load;
pub(crate) use load::{MAX_MARGIN, MAX_SPIKE_RATIO};
pub use plan::{PackingPlan, pack, reserve};
pub use predictor::{CostPredictor, ViewFeatures};
pub use settings::{PlacementStrategy, Risk};
