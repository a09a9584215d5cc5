//! Secrets, and the keys that are derived from them.

use std::str::FromStr;

use aws_lc_rs::{constant_time, digest, hmac, rand};

use crate::limits::SECRET_CHARACTERS;

/// Bytes from the operating system's generator.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    rand::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    digest::digest(&digest::SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

#[derive(Debug, thiserror::Error)]
#[error(
    "it has {0} characters and needs at least {SECRET_CHARACTERS}; `openssl rand -hex 32` makes a good one"
)]
pub struct ShortSecret(usize);

/// A password between machines. It prints as a placeholder, so it cannot reach a log by accident.
#[derive(Clone, derive_more::Debug)]
#[debug("Secret(hidden)")]
pub struct Secret(String);

impl Secret {
    pub fn generate() -> Self {
        Self(hex::encode(random_bytes::<32>()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Compares in constant time.
    pub fn matches(&self, candidate: &str) -> bool {
        let ours = sha256(self.0.as_bytes());
        let theirs = sha256(candidate.as_bytes());
        constant_time::verify_slices_are_equal(&ours, &theirs).is_ok()
    }

    /// The pre-shared key that admits a peer to the bus.
    pub fn bus_key(&self) -> [u8; 32] {
        self.derive("realmcast bus")
    }

    /// What a load tester shows over HTTP. Intercepting it does not admit anyone to the bus.
    pub fn tester_token(&self) -> Self {
        Self(hex::encode(self.derive("realmcast tester")))
    }

    /// Marks the listings in Redis that this secret can join, without revealing it.
    pub fn tag(&self) -> String {
        hex::encode(&self.derive("realmcast listing")[..8])
    }

    fn derive(&self, purpose: &str) -> [u8; 32] {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes());
        hmac::sign(&key, purpose.as_bytes()).as_ref().try_into().expect("SHA-256 has 32 bytes")
    }
}

impl FromStr for Secret {
    type Err = ShortSecret;

    /// Ignores white space around the secret, such as the newline that ends a file.
    fn from_str(text: &str) -> Result<Self, ShortSecret> {
        let text = text.trim();
        match text.chars().count() {
            length if length < SECRET_CHARACTERS => Err(ShortSecret(length)),
            _ => Ok(Self(text.to_owned())),
        }
    }
}
