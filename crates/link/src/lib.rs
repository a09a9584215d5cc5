//! The state link: laminar's unreliable packets, encrypted, and sent in batches.
//!
//! A [`Link`] has no socket and no clock. Laminar never parses a byte that was not authenticated
//! first, and its reliable modes are never used: they lose and corrupt messages.
//!
//! ```
//! use protocol::{LinkId, calls::world::LinkGrant};
//! use realmcast_link::{DatagramBatch, Link};
//!
//! let address = "127.0.0.1:7401".parse().unwrap();
//! let grant = LinkGrant { link: LinkId(1), address, up_key: [1; 32], down_key: [2; 32] };
//! let now = std::time::Instant::now();
//! let mut batch = DatagramBatch::default();
//! Link::at_world(&grant, now).send([&b"frame"[..]], &mut batch, now);
//!
//! let mut datagram = batch.datagrams().next().unwrap().to_vec();
//! let payload = Link::at_replica(&grant, now).receive(&mut datagram, now).unwrap();
//! assert_eq!(payload.as_ref(), b"frame");
//! ```

mod endpoint;
mod seal;
mod socket;

pub use endpoint::Link;
pub use seal::{DatagramBatch, link_id_of};
pub use socket::{LinkSocket, Waker};
