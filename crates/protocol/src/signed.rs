//! Orders that only an orchestrator or a world can give: tickets and admin calls.
//!
//! Each is signed with the realm's key, so the cluster secret is not enough to make one. Each names
//! the process that may act on it, and carries a nonce and an expiry so that this happens once.

use std::{
    collections::BTreeSet,
    marker::PhantomData,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{EngineId, RealmId, limits::SIGNATURE_LIFETIME, random_bytes, sha256};

const KEY_BYTES: usize = 32;
const SIGNATURE_BYTES: usize = 64;

/// Something that can be signed. The name keeps one kind of order from passing as another.
pub trait Purpose: Serialize + DeserializeOwned {
    const NAME: &str;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PublicKey(pub [u8; KEY_BYTES]);

impl PublicKey {
    /// The id of the realm whose key this is.
    pub fn realm(self) -> RealmId {
        RealmId(*sha256(&self.0).first_chunk().expect("SHA-256 has 32 bytes"))
    }

    /// The id of the engine whose key this is, so that none can pass for another.
    pub fn engine(self) -> EngineId {
        let digest = sha256(&self.0);
        EngineId(u64::from_le_bytes(*digest.first_chunk().expect("SHA-256 has 32 bytes")) >> 1)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claims<T> {
    pub nonce: u64,
    pub expires_unix_seconds: u64,
    pub world: EngineId,
    pub body: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum SignatureError {
    #[error("it was not signed by an orchestrator of this realm")]
    Forged,
    #[error("it has expired; if it is new, the machines' clocks disagree")]
    Expired,
    #[error("it has been used")]
    Spent,
    #[error("it is meant for another process")]
    Misdirected,
}

#[derive(Clone, derive_more::Debug)]
#[debug("SigningKey(hidden)")]
pub struct SigningKey(Arc<Ed25519KeyPair>);

impl SigningKey {
    pub fn generate() -> Self {
        Self::from_seed(&random_bytes())
    }

    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Arc::new(Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed")))
    }

    /// Proves to whoever chose `challenge` that this key is held.
    pub fn prove(&self, challenge: &[u8]) -> Proof {
        let signature = self.0.sign(&[Proof::PURPOSE, challenge].concat());
        Proof { key: self.public().0, signature: signature.as_ref().to_vec() }
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public_key().as_ref().try_into().expect("an Ed25519 key has 32 bytes"))
    }

    pub fn sign<T: Purpose>(&self, body: T, world: EngineId, now: SystemTime) -> Signed<T> {
        let claims = Claims {
            nonce: u64::from_le_bytes(random_bytes()),
            expires_unix_seconds: unix_seconds(now + SIGNATURE_LIFETIME),
            world,
            body,
        };
        let payload = rmp_serde::to_vec_named(&claims).expect("claims are plain data");
        let signature = self.0.sign(&[T::NAME.as_bytes(), &[0], &payload].concat());
        let bytes = [&self.public().0, signature.as_ref(), &payload].concat();
        Signed { text: URL_SAFE_NO_PAD.encode(bytes), purpose: PhantomData }
    }
}

/// A key's answer to a challenge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    key: [u8; KEY_BYTES],
    #[serde(with = "serde_bytes")]
    signature: Vec<u8>,
}

impl Proof {
    /// Stands where a [`Purpose`]'s name would, so that no proof passes for an order.
    const PURPOSE: &[u8] = b"proof\0";

    /// The key that answered, if it was this `challenge` that it answered.
    pub fn signer(&self, challenge: &[u8]) -> Option<PublicKey> {
        let message = [Self::PURPOSE, challenge].concat();
        UnparsedPublicKey::new(&ED25519, self.key).verify(&message, &self.signature).ok()?;
        Some(PublicKey(self.key))
    }
}

/// A signed `T`, as URL-safe text: the signer's key, the signature and the claims.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Signed<T> {
    text: String,
    #[serde(skip)]
    purpose: PhantomData<T>,
}

impl<T: Purpose> Signed<T> {
    /// The claims, if `realm` signed them and they have not expired.
    pub fn open(&self, realm: RealmId, now: SystemTime) -> Result<Claims<T>, SignatureError> {
        let genuine = self.verified().filter(|(signer, _)| signer.realm() == realm);
        let (_, claims) = genuine.ok_or(SignatureError::Forged)?;
        if claims.expires_unix_seconds <= unix_seconds(now) {
            return Err(SignatureError::Expired);
        }
        Ok(claims)
    }

    fn verified(&self) -> Option<(PublicKey, Claims<T>)> {
        let bytes = URL_SAFE_NO_PAD.decode(&self.text).ok()?;
        let (key, rest) = bytes.split_first_chunk::<KEY_BYTES>()?;
        let (signature, payload) = rest.split_at_checked(SIGNATURE_BYTES)?;
        let message = [T::NAME.as_bytes(), &[0], payload].concat();
        UnparsedPublicKey::new(&ED25519, key).verify(&message, signature).ok()?;
        Some((PublicKey(*key), rmp_serde::from_slice(payload).ok()?))
    }
}

/// Replay protection: accepts each of an engine's tickets and orders once.
#[derive(Default)]
pub struct Redeemer {
    /// The expiry and nonce of what has been accepted. After its expiry, each is refused anyway.
    spent: BTreeSet<(u64, u64)>,
}

impl Redeemer {
    pub fn spend<T>(&mut self, claims: Claims<T>, now: SystemTime) -> Result<T, SignatureError> {
        // The minute's margin covers a call that opened its ticket just before it expired.
        let forgettable = unix_seconds(now).saturating_sub(60);
        while self.spent.first().is_some_and(|(expiry, _)| *expiry < forgettable) {
            self.spent.pop_first();
        }
        let is_new = self.spent.insert((claims.expires_unix_seconds, claims.nonce));
        if is_new { Ok(claims.body) } else { Err(SignatureError::Spent) }
    }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
