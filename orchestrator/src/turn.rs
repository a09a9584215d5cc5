//! Short-lived credentials for TURN relays, as coturn's `use-auth-secret` checks them.

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use protocol::{Secret, api::IceServer, limits::RELAY_CREDENTIALS_LIFETIME};

#[derive(Clone, Debug)]
pub struct TurnRelays {
    /// Each begins with `turn:` or `turns:`.
    pub urls: Vec<String>,
    pub secret: Secret,
}

impl TurnRelays {
    /// `user` distinguishes one connection from another in the relay's log and quotas.
    pub(crate) fn credentials(&self, user: &str, unix_seconds: u64) -> IceServer {
        let username = format!("{}:{user}", unix_seconds + RELAY_CREDENTIALS_LIFETIME.as_secs());
        let key =
            hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, self.secret.expose().as_bytes());
        let credential = STANDARD.encode(hmac::sign(&key, username.as_bytes()));
        IceServer { urls: self.urls.clone(), username, credential }
    }
}
