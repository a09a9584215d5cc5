//! The message bus: modules, their schedule, and calls between them wherever they run.
//!
//! Each process has one [`Bus`]. A call to a module in the same process is a function call, and any
//! other goes as MessagePack over a Noise connection straight to the process that has the module.
//! The cluster secret admits a peer, and only the realm's key gives it authority.
//! The bus knows nothing of the game, and must never wait without a deadline.
//!
//! ```
//! # use protocol::{Secret, calls::Call};
//! # use realmcast_bus::{Bus, Route};
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Double(u32);
//!
//! impl Call for Double {
//!     const MODULE: &str = "maths";
//!     const FUNCTION: &str = "double";
//!     type Reply = u32;
//! }
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! let bus = Bus::new(&Secret::generate());
//! bus.serve(|_caller, Double(number)| async move { number * 2 });
//! assert_eq!(bus.call(Route::Any, Double(21)).await, Ok(42));
//! # });
//! ```

mod advert;
mod call_stats;
mod calling;
mod connection;
mod directory;
mod engine;
mod error;
mod loader;
mod manager;
mod noise;
mod peering;
mod registry;
mod scheduler;
mod seeds;
mod trust;

pub use advert::Route;
pub use engine::Bus;
pub use error::{CallError, JoinError};
pub use loader::{Loader, Loading};
pub use scheduler::Routine;
pub use trust::Access;
