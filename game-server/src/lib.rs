//! The authoritative world: rules, interest, replication and saving.
//!
//! A [`Realm`] is the game as a function: its next state follows from its last and from a
//! [`TickInput`]. It must never see a socket, a clock or a database, which is why a recording of its
//! inputs replays exactly. [`World`] is the service that surrounds it with those things.
//!
//! Imports run one way: `service` → `realm` → `sim`, and `service` → `social`.
//!
//! ```
//! # use std::sync::Arc;
//! # use content::Pack;
//! # use protocol::{Tick, ZoneId, calls::world::ZoneSpec};
//! # use realmcast_game_server::{Event, Realm, TickInput};
//! let pack = Arc::new(Pack::bundled());
//! let hash_after_a_second = |seed| {
//!     let mut realm = Realm::new(pack.clone(), |_| None, seed, Tick::default());
//!     let spec = ZoneSpec::named("vale");
//!     let open = Event::OpenZone { id: ZoneId(0), spec, temporary: false, layout: None };
//!     realm.step(&TickInput { events: vec![open], inputs: Vec::new() });
//!     (0..33).for_each(|_| _ = realm.step(&TickInput::default()));
//!     realm.state_hash()
//! };
//!
//! assert_eq!(hash_after_a_second(7), hash_after_a_second(7));
//! assert_ne!(hash_after_a_second(7), hash_after_a_second(8));
//! ```

mod realm;
mod service;
mod sim;
mod social;

pub use realm::{
    Departure, EntityState, Event, JournalEntry, JournalHealth, Realm, TickInput, TickOutput,
    recording::{RecordingError, Replay, replay},
};
pub use service::{StartError, TickIo, World, WorldSettings};
pub use sim::{
    players::{PlayerInput, SeatKey},
    replication::{Fanout, Publication, RegionWatch},
};

/// What a game mode in another crate is built from.
pub mod mode {
    pub use crate::sim::{
        characters::Control,
        components::{Transform, ZoneContext, ZoneRng, schedule},
        entity_ids::NetId,
        mode::{AfterCommand, GameMode, ModeDigest, ModeFactory, RoundScore},
        players::Controller,
        spatial_index::index_schedule,
    };
}
