//! Luau scripts, as modules on the bus and as a game's behaviour.
//!
//! Each script has a sandbox and a thread of its own, and must never hold up a tick or another
//! script. Nor does it touch the world: it receives [events](protocol::script) after a tick, and
//! its orders are a later tick's input.
//!
//! ```
//! use realmcast_scripts::ScriptFunction;
//! use serde_json::json;
//!
//! let greet = ScriptFunction::load("greet.luau", "return function(n) return 'Hi ' .. n end")?;
//! assert_eq!(greet.call(&json!("Ada"))?, json!("Hi Ada"));
//! # Ok::<(), String>(())
//! ```

mod api;
mod context;
mod definition;
mod events;
mod host;
mod instance;
mod json;
mod runner;
mod sandbox;
mod shared;
mod sources;
mod store;
mod terminal;

pub use host::ScriptHost;
pub use instance::{ScriptFunction, check};
pub use shared::{ScriptSettings, WorldHandle};
