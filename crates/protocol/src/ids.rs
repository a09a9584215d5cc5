//! The ids of the things that roles talk about.

use std::{fmt, num::ParseIntError, str::FromStr};

use derive_more::Display;
use hex::FromHex;
use serde::{Deserialize, Serialize};

/// Ids that are drawn at random, so that no two processes need to agree on a counter.
macro_rules! random_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl $name {
            /// A new id. It fits a signed SQL integer.
            pub fn random() -> Self {
                Self(u64::from_le_bytes(crate::random_bytes()) >> 1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{:016x}", self.0)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                u64::from_str_radix(text, 16).map(Self)
            }
        }
    )*};
}

random_ids! {
    /// One run of one process on the bus.
    EngineId;
    /// A character's play session, which outlives any one connection.
    SessionId;
    /// A stored character.
    CharacterId;
}

/// One sign-in: the SHA-256 of its token, which does not reveal the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoginId(#[serde(with = "serde_bytes")] pub [u8; 32]);

impl LoginId {
    pub fn of(token: &str) -> Self {
        Self(crate::sha256(token.as_bytes()))
    }
}

/// One item, from when it is made until it is used up. It fits a signed SQL integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemId(pub u64);

/// A party, for as long as it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartyId(pub std::num::NonZeroU32);

/// A state link, among those of one world process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkId(pub u32);

/// One attachment of a session to a link. A link never reuses a seat, so input that was sent
/// for an earlier attachment cannot act on a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Seat(pub u32);

/// A running instance of a zone, among those of one world process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ZoneId(pub u16);

/// An entity of one zone instance: a slot, and how often that slot has been reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(u32);

impl EntityId {
    const SLOT_BITS: u32 = 17;
    const MASK: u32 = 0xff_ffff;

    /// Stands for "no entity" on the wire. Its slot is past [`crate::limits::ZONE_ENTITIES`].
    pub(crate) const NONE: Self = Self(Self::MASK);

    /// The first entity to use `slot`.
    pub fn first_in(slot: usize) -> Self {
        debug_assert!(slot < crate::limits::ZONE_ENTITIES);
        Self(slot as u32)
    }

    /// The next entity to use this slot.
    pub fn successor(self) -> Self {
        Self((self.0 + (1 << Self::SLOT_BITS)) & Self::MASK)
    }

    #[inline]
    pub fn slot(self) -> usize {
        (self.0 & ((1 << Self::SLOT_BITS) - 1)) as usize
    }

    #[inline]
    pub(crate) fn to_bytes(self) -> [u8; 3] {
        let [low, middle, high, _] = self.0.to_le_bytes();
        [low, middle, high]
    }

    #[inline]
    pub(crate) fn from_bytes([low, middle, high]: [u8; 3]) -> Self {
        Self(u32::from_le_bytes([low, middle, high, 0]))
    }
}

/// The SHA-256 of a content pack's archive.
pub type PackHash = [u8; 32];

/// The fingerprint of a realm's one signing key, which is kept in its database. Whoever knows the id
/// can check a signature without asking anyone, so it is the root of the realm's chain of trust.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[display("{}", hex::encode(_0))]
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

impl FromStr for RealmId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id = <[u8; 16]>::from_hex(text.trim()).map(Self).ok();
        id.ok_or("a realm's id has 32 hexadecimal digits; its orchestrator logs it at the start")
    }
}
