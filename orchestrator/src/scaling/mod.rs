//! Starting and stopping render nodes as the players come and go.
//!
//! The [`ScalingPolicy`] decides, here as in `bench fleet`. Only the leading orchestrator acts.

mod backend;
mod kubernetes;
mod launches;
mod policy;
mod scaler;

pub(crate) use self::{
    backend::NodeBootstrap,
    scaler::{FIXED_NODES, fixed_nodes, start},
};
pub use self::{
    backend::NodeProvider,
    policy::{NodePhase, NodePool, PoolNode, ScalingAction, ScalingLimits, ScalingPolicy},
    scaler::ScalingSettings,
};

/// The scaler only logs its errors, so they are text.
type Result<T, E = String> = std::result::Result<T, E>;
