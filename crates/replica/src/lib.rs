//! A session's end of the state link, for render nodes and bots alike.
//!
//! A [`Replica`] is what one link knows of the world: the entities near its sessions, each
//! session's predicted position and its HUD. It has no socket and no clock, and decides nothing
//! that matters. A [`Connection`] runs one against a real world, and publishes it as immutable
//! [`Snapshot`]s for those who draw it.

mod arcade;
mod avatar;
mod body;
mod clock;
mod connection;
mod entity;
mod interest;
mod layouts;
mod mirror;
mod pack;
mod replica;
mod snapshot;

pub use arcade::Arcade;
pub use avatar::{Avatar, Steering};
pub use body::Body;
pub use clock::Moment;
pub use connection::{ConnectError, Connection};
pub use entity::{Entity, Number};
pub use interest::Interest;
pub use mirror::Mirror;
pub use pack::{fetch_other_pack, fetch_pack};
pub use replica::Replica;
pub use snapshot::Snapshot;
