//! One end of a link.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use laminar::{Config, Connection, ConnectionMessenger, Packet, SocketEvent, VirtualConnection};
use protocol::{
    calls::world::LinkGrant,
    limits::{PAYLOAD_BYTES, PEER_TIMEOUT},
};

use crate::seal::{DatagramBatch, Opener, Sealer};

const HEARTBEAT: Duration = Duration::from_millis(500);

/// Laminar wants an address for its connection. The keys identify the peer here, wherever it is.
const PEER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

pub struct Link {
    connection: VirtualConnection,
    messenger: Messenger,
    sealer: Sealer,
    opener: Opener,
}

impl Link {
    /// The world's end.
    pub fn at_world(grant: &LinkGrant, now: Instant) -> Self {
        Self::new(Sealer::new(grant.link, &grant.down_key), Opener::new(&grant.up_key), now)
    }

    /// The end of a render node or of a group of bots.
    pub fn at_replica(grant: &LinkGrant, now: Instant) -> Self {
        Self::new(Sealer::new(grant.link, &grant.up_key), Opener::new(&grant.down_key), now)
    }

    fn new(sealer: Sealer, opener: Opener, now: Instant) -> Self {
        let mut messenger = Messenger::default();
        messenger.config.max_packet_size = PAYLOAD_BYTES;
        messenger.config.fragment_reassembly_buffer_size = 1;
        let connection = VirtualConnection::new(PEER, &messenger.config, now);
        Self { connection, messenger, sealer, opener }
    }

    /// Adds payloads, each of at most [`PAYLOAD_BYTES`], to `batch`.
    pub fn send<'a>(
        &mut self,
        payloads: impl IntoIterator<Item = &'a [u8]>,
        batch: &mut DatagramBatch,
        now: Instant,
    ) {
        let mut payloads = payloads.into_iter().peekable();
        if payloads.peek().is_none() {
            return;
        }
        // Every unreliable packet has the same header. Having laminar frame one empty packet for
        // the batch spares three allocations and copies for each datagram.
        let empty = Packet::unreliable(PEER, Vec::new());
        self.connection.process_event(&mut self.messenger, empty, now);
        payloads.for_each(|payload| self.sealer.seal([&self.messenger.sent, payload], batch));
    }

    /// Adds a heartbeat to `batch` if nothing has been sent for a while.
    pub fn keep_alive(&mut self, batch: &mut DatagramBatch, now: Instant) {
        // Laminar's own heartbeats wait until both ends have sent, and the world cannot send
        // first: it learns where a replica is from that replica's datagrams.
        if self.connection.last_sent(now) >= HEARTBEAT || !self.connection.is_established() {
            self.send([&[][..]], batch, now);
        }
    }

    /// The payload of an authentic datagram that is not a replay. A heartbeat's is empty.
    pub fn receive(
        &mut self,
        datagram: &mut [u8],
        now: Instant,
    ) -> Option<impl AsRef<[u8]> + use<>> {
        let plain = self.opener.open(datagram)?;
        self.connection.process_packet(&mut self.messenger, plain, now);
        self.messenger.received.take().map(Payload)
    }

    pub fn has_timed_out(&self, now: Instant) -> bool {
        self.connection.last_heard(now) >= PEER_TIMEOUT
    }
}

struct Payload(Packet);

impl AsRef<[u8]> for Payload {
    fn as_ref(&self) -> &[u8] {
        self.0.payload()
    }
}

/// Replaces laminar's socket and its unbounded channels.
#[derive(Default)]
struct Messenger {
    config: Config,
    sent: Vec<u8>,
    received: Option<Packet>,
}

impl ConnectionMessenger<SocketEvent> for Messenger {
    fn config(&self) -> &Config {
        &self.config
    }

    fn send_event(&mut self, _: &SocketAddr, event: SocketEvent) {
        if let SocketEvent::Packet(packet) = event {
            self.received = Some(packet);
        }
    }

    fn send_packet(&mut self, _: &SocketAddr, payload: &[u8]) {
        payload.clone_into(&mut self.sent);
    }
}
