//! Who a peer is, and whether it acts for the realm.
//!
//! Each end of a connection signs the handshake's hash: with its own key, from which its id is made,
//! and with the realm's if it has that. A peer in the middle has two handshakes, so it can pass
//! neither signature on.

use std::sync::OnceLock;

use parking_lot::Mutex;
use protocol::{EngineId, Proof, RealmId, Redeemer, SigningKey};
use serde::{Deserialize, Serialize};

use crate::error::JoinError;

/// Who may be at the other end of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Any holder of the cluster secret.
    Cluster,
    /// Only an engine with the realm's key.
    Realm,
}

impl Access {
    /// That of a call to `module`, for a caller that asks for no more.
    pub(crate) fn to(module: &str) -> Self {
        if protocol::calls::is_reserved(module) { Self::Realm } else { Self::Cluster }
    }

    pub(crate) fn admits(self, peer: PeerIdentity) -> bool {
        self == Self::Cluster || peer.has_authority
    }
}

pub(crate) struct EngineCredentials {
    own_key: SigningKey,
    pub(crate) realm: OnceLock<RealmId>,
    pub(crate) realm_key: OnceLock<SigningKey>,
    pub(crate) redeemer: Mutex<Redeemer>,
}

/// The first message of a connection.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hello {
    identity: Proof,
    realm: Option<RealmId>,
    authority: Option<Proof>,
}

/// What a peer has proved.
#[derive(Clone, Copy)]
pub(crate) struct PeerIdentity {
    pub(crate) engine: EngineId,
    pub(crate) has_authority: bool,
}

impl EngineCredentials {
    pub(crate) fn generate() -> Self {
        Self {
            own_key: SigningKey::generate(),
            realm: OnceLock::new(),
            realm_key: OnceLock::new(),
            redeemer: Mutex::default(),
        }
    }

    pub(crate) fn engine(&self) -> EngineId {
        self.own_key.public().engine()
    }

    pub(crate) fn hello(&self, challenge: &[u8]) -> Hello {
        Hello {
            identity: self.own_key.prove(challenge),
            realm: self.realm.get().copied(),
            authority: self.realm_key.get().map(|key| key.prove(challenge)),
        }
    }

    /// An engine that knows no realm yet takes that of its first seed, whose address an admin gave.
    pub(crate) fn check(
        &self,
        hello: &Hello,
        challenge: &[u8],
        is_seed: bool,
    ) -> Result<PeerIdentity, JoinError> {
        let engine = hello.identity.signer(challenge).ok_or(JoinError::NotABus)?.engine();
        if let Some(theirs) = hello.realm.filter(|_| is_seed) {
            self.realm.get_or_init(|| theirs);
        }
        let Some(ours) = self.realm.get().filter(|_| hello.realm.is_some()) else {
            return Ok(PeerIdentity { engine, has_authority: false });
        };
        ours.admit(hello.realm).map_err(JoinError::OtherRealm)?;
        let signer = hello.authority.as_ref().and_then(|proof| proof.signer(challenge));
        Ok(PeerIdentity { engine, has_authority: signer.is_some_and(|key| key.realm() == *ours) })
    }
}
