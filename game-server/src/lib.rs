//! The authoritative world: rules, interest, replication and saving.
//!
//! A [`Realm`] is the game as a function: its next state follows from its last and from a
//! [`TickInput`]. It never sees a socket, a clock or a database, which is why a recording of its
//! inputs replays exactly. [`World`] is the service that surrounds it with those things.

mod arcade;
mod bodies;
mod characters;
mod combat;
mod company;
mod estate;
mod monsters;
mod players;
mod realm;
mod recording;
mod replication;
mod scripted;
mod service;
mod zone;

pub use realm::{
    Departure, Event, JournalEntry, PlayerInput, Realm, Saving, SeatKey, Sighting, TickInput,
    TickOutput,
};
pub use recording::{RecordingError, Replay, replay};
pub use replication::{Fanout, Publication, Watch};
pub use service::{StartError, World, WorldSettings};
