//! One zone instance: an ECS world of its own, and the systems that are its tick.
//!
//! A [`zone::Zone`] takes its players' inputs, runs the systems of its [`mode::GameMode`], and is then encoded
//! for [`replication`]. Nothing here knows of sessions, items or the database.

pub(crate) mod bodies;
pub(crate) mod characters;
pub(crate) mod combat;
pub(crate) mod components;
pub(crate) mod entity_ids;
pub(crate) mod mode;
pub(crate) mod monsters;
pub(crate) mod players;
pub(crate) mod replication;
mod role_playing;
pub(crate) mod script_events;
pub(crate) mod script_hooks;
pub(crate) mod spatial_index;
pub(crate) mod zone;
