//! How a bot decides: from a replica to a heading, an action and now and then a command.
//!
//! It does no I/O, reads no clock, and knows only what a player's replica knows, so the same seed
//! plays the same way in a load test and in a simulation.
//!
//! ```
//! // A foe eight metres to the east is out of a sword's reach, so the bot walks straight at it.
//! assert_eq!(realmcast_bot_ai::engage(glam::Vec2::new(8.0, 0.0), 2.0, 1.0), glam::Vec2::X);
//! ```

mod adventure;
mod bot;
mod inventory;
mod market;
mod navigator;
mod pacer;
mod senses;
mod tactics;

pub use bot::{Activity, BotAi};
pub use tactics::{attack_nearest, engage};
