//! The state link: laminar's unreliable packets, sealed, and sent in batches.
//!
//! A [`Link`] has no socket and no clock. Laminar never parses a byte that was not authenticated
//! first, and its reliable modes are never used: they lose and corrupt messages.

mod endpoint;
mod seal;
mod socket;

pub use endpoint::Link;
pub use seal::{Batch, addressee};
pub use socket::{Socket, Waker};
