//! The client's end of the state link, for render nodes and bots alike.
//!
//! A [`Replica`] is what one link knows of the world: the entities near its sessions, each
//! session's predicted position and its HUD. It must never use a socket or a clock, nor decide
//! anything that the world does. A [`ReplicaConnection`] runs one against a real world, sends its
//! inputs once a tick, and publishes it as immutable [`Snapshot`]s for those who draw it.
//!
//! ```
//! // Two players who stand together subscribe to each region once.
//! let mut interest = realmcast_replica::Interest::new(256.0);
//! let subscriptions = [None, None].map(|mut area| {
//!     let mut count = 0;
//!     interest.move_view(&mut area, Some(glam::Vec2::splat(100.0)), |_, _| count += 1);
//!     count
//! });
//! assert_eq!(subscriptions, [16, 0]);
//! ```

mod avatar;
mod body;
mod clock;
mod connection;
mod entity;
mod far_ring;
mod interest;
mod pack;
mod replica;
mod zone;

pub use avatar::{Avatar, AvatarInput, ModeStates, StatesAround, ZoneVisit};
pub use body::Body;
pub use clock::TickTime;
pub use connection::{ConnectError, ReplicaConnection};
pub use entity::{Entity, HealthChange};
pub use far_ring::SeenEntity;
pub use interest::Interest;
pub use pack::{fetch_other_pack, fetch_pack};
pub use replica::{Replica, Snapshot};
pub use zone::ZoneReplica;
