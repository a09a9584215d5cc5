//! Chat, parties and guilds: a module on the bus, outside the tick.
//!
//! ```text
//! a world ── events ──▶ SocialState ── jobs ──▶ storage ──▶ database
//!    ▲                     │   ▲                   │
//!    └────── updates ◀─────┘   └──── outcomes ◀────┘
//! ```
//!
//! The [`state::SocialState`] decides everything, and sees no socket, clock or database. It never waits
//! for storage, so chat and parties go on while the database is away.

mod error;
mod outbox;
mod players;
mod service;
mod state;
mod storage;

pub(crate) use service::start;
