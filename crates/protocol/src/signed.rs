//! Orders that only an orchestrator or a world can give: tickets and admin calls.
//!
//! Holding the cluster secret is not enough to make one. Each names the world process that may act
//! on it, and carries a nonce and an expiry so that this happens once.

use std::{
    marker::PhantomData,
    time::{SystemTime, UNIX_EPOCH},
};

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{EngineId, limits::SIGNATURE_LIFETIME, random_bytes};

const KEY_BYTES: usize = 32;
const SIGNATURE_BYTES: usize = 64;

/// Something that can be signed. The name keeps one kind of order from passing as another.
pub trait Purpose: Serialize + DeserializeOwned {
    const NAME: &str;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PublicKey(pub [u8; KEY_BYTES]);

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

pub struct SigningKey(Ed25519KeyPair);

impl SigningKey {
    pub fn generate() -> Self {
        Self(Ed25519KeyPair::generate().expect("the operating system supplies random bytes"))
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

/// A signed `T`, as URL-safe text: the signer's key, the signature and the claims.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Signed<T> {
    text: String,
    #[serde(skip)]
    purpose: PhantomData<T>,
}

impl<T: Purpose> Signed<T> {
    /// The signer and the claims. The caller must still check that it trusts this signer.
    pub fn open(&self, now: SystemTime) -> Result<(PublicKey, Claims<T>), SignatureError> {
        let (key, claims) = self.verified().ok_or(SignatureError::Forged)?;
        if claims.expires_unix_seconds <= unix_seconds(now) {
            return Err(SignatureError::Expired);
        }
        Ok((key, claims))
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

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
