//! A realm's identity, which is the root of its chain of trust.
//!
//! A realm has one signing key, kept in its database. Its id is that key's fingerprint, so whoever
//! knows the id can check a signature without asking anyone.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RealmId(pub [u8; 16]);

/// Something of another realm, or of none, was offered as this realm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrongRealm {
    pub expected: RealmId,
    pub found: Option<RealmId>,
}

impl RealmId {
    /// Whether a database or a peer that belongs to `found` may take part in this realm.
    pub fn admit(self, found: Option<Self>) -> Result<(), WrongRealm> {
        if found == Some(self) { Ok(()) } else { Err(WrongRealm { expected: self, found }) }
    }
}

/// Completes a sentence such as "the database belongs to".
impl fmt::Display for WrongRealm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.found {
            Some(found) => write!(formatter, "the realm {found}, not to {}", self.expected),
            None => write!(formatter, "no realm, not to {}", self.expected),
        }
    }
}

impl fmt::Display for RealmId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl FromStr for RealmId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(text.trim(), &mut bytes).map(|()| Self(bytes)).map_err(
            |_| "a realm's id has 32 hexadecimal digits; its orchestrator logs it at the start",
        )
    }
}
