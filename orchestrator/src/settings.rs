//! What an orchestrator is started with, and why it may fail to start.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use ipnet::IpNet;
use protocol::{Secret, SigningKey, api::IceServer, limits::RELAY_CREDENTIALS_LIFETIME};
use store::{OrchestratorDirectory, StoreError};

use crate::{
    placement::{PlacementStrategy, Risk},
    scaling::ScalingSettings,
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

#[derive(Clone, Debug)]
pub struct TurnRelays {
    /// Each begins with `turn:` or `turns:`.
    pub urls: Vec<String>,
    pub secret: Secret,
}

impl TurnRelays {
    /// Short-lived, as coturn's `use-auth-secret` checks them. `user` tells one connection from
    /// another in the relay's log and quotas.
    pub(crate) fn credentials(&self, user: &str, unix_seconds: u64) -> IceServer {
        let username = format!("{}:{user}", unix_seconds + RELAY_CREDENTIALS_LIFETIME.as_secs());
        let secret = self.secret.expose().as_bytes();
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret);
        let credential = STANDARD.encode(hmac::sign(&key, username.as_bytes()));
        IceServer { urls: self.urls.clone(), username, credential }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the database cannot be used: {0}")]
    Store(#[from] StoreError),
    #[error("the scaler cannot start: {0}")]
    Scaler(String),
    #[error("the content pack cannot be used: {0}")]
    Pack(String),
}
