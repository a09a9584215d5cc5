//! What the world's threads and handlers share.

use std::{net::SocketAddr, sync::Arc};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::SigningKey;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use super::{metrics::Metrics, sign_outs::SignOuts, tick_io::TickIo};

pub(super) struct WorldShared {
    pub(super) bus: Bus,
    /// Signs the tickets of sessions that go on in another world.
    pub(super) key: SigningKey,
    pub(super) runtime: Handle,
    pub(super) handoffs: TaskTracker,
    pub(super) pack: Arc<Pack>,
    pub(super) link_address: SocketAddr,
    pub(super) io: TickIo,
    pub(super) sign_outs: Mutex<SignOuts>,
    pub(super) metrics: Metrics,
}
