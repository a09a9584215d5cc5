//! What an orchestrator is started with.

use std::time::Duration;

use ipnet::IpNet;
use protocol::{Secret, SigningKey};
use store::OrchestratorDirectory;

use crate::{
    placement::{PlacementStrategy, Risk},
    scaling::ScalingSettings,
    turn::TurnRelays,
};

#[derive(Clone)]
pub struct OrchestratorSettings {
    /// The key in its database, which its bus must act with.
    pub realm_key: SigningKey,
    pub cluster_secret: Secret,
    pub admin_token: Secret,
    pub risk: Risk,
    pub strategy: PlacementStrategy,
    /// How long a guest may stay away before it is deleted.
    pub guest_expiry: Duration,
    /// Peers whose `X-Forwarded-For` is trusted.
    pub trusted_proxies: Vec<IpNet>,
    /// Guests of one address who may play or queue at once. `None` goes by the farm's size.
    pub guests_per_address: Option<usize>,
    pub relays: Option<TurnRelays>,
    /// Where other machines reach this one's bus.
    pub bus_address: String,
    /// Where processes of this machine do.
    pub local_bus_address: String,
    /// Where it is listed for others to find.
    pub directory: Option<OrchestratorDirectory>,
    pub scaling: Option<ScalingSettings>,
}
