//! What Realmcast's roles say to each other: ids, units, limits and messages.
//!
//! Nothing here may touch a socket, a file or a clock.
//!
//! ```
//! # use realmcast_protocol::{Seat, input::{Heading, Intent, LinkRequest}};
//! let intent = Intent { heading: Heading::new(glam::Vec2::X), ..Intent::default() };
//! let request = LinkRequest::Input { seat: Seat(1), number: 7, intent };
//! let mut datagrams = Vec::new();
//!
//! request.pack(&mut datagrams);
//!
//! assert_eq!(LinkRequest::unpack(&datagrams[0]).collect::<Vec<_>>(), [Ok(request)]);
//! ```

pub mod api;
pub mod calls;
pub mod cards;
pub mod channel;
pub mod cost;
pub mod frame;
pub mod input;
pub mod limits;
pub mod physics;
pub mod play;
pub mod script;
pub mod ticket;
pub mod video;

mod ids;
mod rate_limit;
mod secret;
mod signed;
mod size;
mod space;
mod text_file;
mod time;
mod wire;

pub use ids::{
    CharacterId, EngineId, EntityId, ItemId, LinkId, LoginId, PackHash, PartyId, RealmId, Seat,
    SessionId, WrongRealm, ZoneId,
};
pub use rate_limit::{Quota, RateLimiter, address_prefix};
pub use secret::{Secret, ShortSecret, random_bytes, sha256};
pub use signed::{Claims, Proof, PublicKey, Purpose, Redeemer, SignatureError, Signed, SigningKey};
pub use size::Size;
pub use space::{
    Cell, CellRect, Facing, Flight, Point, REGION_METRES, RegionId, RegionPosition, WalkerState,
};
pub use text_file::{NotUnicode, decode_text, read_file};
pub use time::{TICK, TICK_SECONDS, Tick, ticks_in};
pub use wire::Malformed;

/// The version of all that processes say to each other. It rises with any change to that, and peers of
/// different versions refuse each other.
pub const PROTOCOL: u16 = 5;
