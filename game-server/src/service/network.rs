//! The network's thread: it packs, seals and sends each tick, and gathers inputs for the next.

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};
use link::{DatagramBatch, Link, LinkSocket, Waker};
use protocol::{LinkId, input::LinkRequest};
use rustc_hash::FxHashMap;

use super::shared::WorldShared;
use crate::{
    realm::Event,
    sim::{
        players::PlayerInput,
        replication::{Fanout, Publication},
    },
};

/// Ticks that may wait to be sent. A further one is dropped, and replicas repair the gap.
const WAITING_TICKS: usize = 2;

const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// The tick thread's end. Dropping it ends the network's thread.
pub(super) struct NetworkHandle {
    publications: Sender<Publication>,
    spares: Receiver<Publication>,
    waker: Waker,
}

impl NetworkHandle {
    /// A publication to fill, with the memory of an earlier one if that has been sent.
    pub(super) fn spare(&self) -> Publication {
        self.spares.try_recv().unwrap_or_default()
    }

    /// Says whether there was room.
    pub(super) fn send(&self, publication: Publication) -> bool {
        let sent = self.publications.try_send(publication).is_ok();
        self.waker.wake();
        sent
    }
}

struct Peer {
    link: Link,
    /// Where its last genuine datagram came from.
    address: Option<SocketAddr>,
}

struct Network {
    socket: LinkSocket,
    shared: Arc<WorldShared>,
    peers: FxHashMap<LinkId, Peer>,
    fanout: Fanout,
    batch: DatagramBatch,
    inputs: Vec<PlayerInput>,
}

pub(super) fn spawn(
    socket: LinkSocket,
    shared: Arc<WorldShared>,
) -> io::Result<(NetworkHandle, JoinHandle<()>)> {
    let (publications, waiting) = bounded(WAITING_TICKS);
    let (sent, spares) = bounded(WAITING_TICKS + 1);
    let network_handle = NetworkHandle { publications, spares, waker: socket.waker() };
    let mut network = Network {
        socket,
        shared,
        peers: FxHashMap::default(),
        fanout: Fanout::default(),
        batch: DatagramBatch::default(),
        inputs: Vec::new(),
    };
    let thread = std::thread::Builder::new().name("network".into()).spawn(move || {
        loop {
            network.receive();
            match waiting.try_recv() {
                Ok(publication) => {
                    network.send(&publication);
                    _ = sent.try_send(publication);
                }
                Err(TryRecvError::Empty) => network.socket.wait(LONGEST_WAIT),
                Err(TryRecvError::Disconnected) => return,
            }
        }
    })?;
    Ok((network_handle, thread))
}

impl Network {
    fn receive(&mut self) {
        let now = Instant::now();
        for grant in self.shared.io.router.take_grants() {
            let peer = Peer { link: Link::at_world(&grant, now), address: None };
            self.peers.insert(grant.link, peer);
        }
        self.socket.receive(|from, datagram| {
            let opened = link::link_id_of(datagram).and_then(|id| {
                let peer = self.peers.get_mut(&id)?;
                let payload = peer.link.receive(datagram, now)?;
                peer.address = Some(from);
                Some((id, payload))
            });
            let Some((id, payload)) = opened else {
                self.shared.metrics.rejected_datagrams.inc();
                return;
            };
            for request in LinkRequest::unpack(payload.as_ref()).map_while(Result::ok) {
                match request {
                    LinkRequest::Subscribe(region) => self.fanout.subscribe(id, region),
                    LinkRequest::Unsubscribe(region) => self.fanout.unsubscribe(id, region),
                    LinkRequest::WatchAfar(region) => self.fanout.watch_afar(id, region),
                    LinkRequest::Input { seat, number, intent } => {
                        self.inputs.push(PlayerInput { seat: (id, seat), number, intent })
                    }
                }
            }
        });
        self.shared.io.inbox.deliver(&mut self.inputs, self.fanout.take_watches());
    }

    fn send(&mut self, publication: &Publication) {
        let now = Instant::now();
        self.peers.retain(|&id, peer| {
            if peer.link.has_timed_out(now) {
                self.fanout.close(id);
                self.shared.io.router.close(id);
                self.shared.io.inbox.post(Event::LinkClosed(id));
                return false;
            }
            if let Some(address) = peer.address {
                self.batch.clear();
                peer.link.send(self.fanout.pack(id, publication), &mut self.batch, now);
                peer.link.keep_alive(&mut self.batch, now);
                self.socket.send(address, &self.batch);
                let bytes = self.batch.datagrams().map(|datagram| datagram.len() as u64).sum();
                self.shared.metrics.sent_bytes.inc_by(bytes);
            }
            true
        });
        self.shared.metrics.links.set(self.peers.len() as f64);
        self.shared.metrics.send_seconds.observe(now.elapsed().as_secs_f64());
    }
}
