//! Luau scripts, as modules on the bus and as a game's behaviour.
//!
//! Each script has a sandbox and a thread of its own, so none can hold up a tick or another script.
//! A script never touches the world: it is given [cues](protocol::script::Cue), and its
//! [orders](protocol::script::Order) go to the rules as input.

mod api;
mod cues;
mod data;
mod definition;
mod host;
mod pilot;
mod runner;
mod sandbox;
mod shelf;
mod sources;
mod terminal;

pub use host::{Host, HostSettings, Stage};
pub use pilot::Pilot;
pub use sources::check;
