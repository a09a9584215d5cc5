//! A replica that is kept up to date by a real world.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use bus::{Bus, CallError, Route};
use content::Pack;
use link::{DatagramBatch, Link, LinkSocket};
use parking_lot::{Mutex, MutexGuard};
use protocol::{
    EngineId, LinkId, Seat, Signed,
    calls::world::{Attach, AwaitNews, Detach, OpenLink, ServerMessage, Submit},
    play::Command,
    ticket::Ticket,
};
use rustc_hash::FxHashMap;
use telemetry::Stopwatch;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{AvatarInput, ConnectError, Replica, Snapshot, layouts::LayoutCache};

/// A tick's datagrams come in a burst. Waiting this long for the rest makes one snapshot of them all.
const BURST_WAIT: Duration = Duration::from_millis(1);

/// What a connection shares with its thread and its polling task.
struct LinkState {
    bus: Bus,
    world: EngineId,
    id: LinkId,
    layouts: LayoutCache,
    closed: CancellationToken,
    replica: Mutex<Replica>,
    /// Each seat's latest, until the next inputs are made.
    inputs: Mutex<FxHashMap<Seat, AvatarInput>>,
    snapshots: watch::Sender<Arc<Snapshot>>,
    cpu_time: Mutex<Duration>,
}

impl LinkState {
    /// Bots read the replica itself, so their links pay for no copies.
    fn publish(&self, replica: &mut Replica) {
        if !self.snapshots.is_closed() {
            self.snapshots.send_replace(Arc::new(replica.snapshot()));
        }
    }
}

/// A state link to one world, on a thread of its own. Dropping it closes the link.
pub struct ReplicaConnection {
    shared: Arc<LinkState>,
    next_seat: AtomicU32,
    _close_on_drop: DropGuard,
}

impl ReplicaConnection {
    /// Opens a link. `before_inputs` runs once a tick, just before the inputs are made.
    pub async fn open(
        bus: &Bus,
        world: EngineId,
        pack: Arc<Pack>,
        before_inputs: impl FnMut(&mut Replica, Instant) + Send + 'static,
    ) -> Result<Self, ConnectError> {
        let grant = bus.call(Route::Engine(world), OpenLink { pack: pack.hash() }).await??;
        let mut address = grant.address;
        let loopback =
            if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() };
        if address.ip().is_unspecified() {
            address.set_ip(bus.ip_of(world).unwrap_or(loopback));
        }
        let local = match address.ip() {
            ip if ip.is_loopback() => ip,
            ip if ip.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
            _ => Ipv6Addr::UNSPECIFIED.into(),
        };
        let closed = CancellationToken::new();
        let shared = Arc::new(LinkState {
            bus: bus.clone(),
            world,
            id: grant.link,
            layouts: LayoutCache::new(pack),
            closed: closed.clone(),
            replica: Mutex::default(),
            inputs: Mutex::default(),
            snapshots: watch::Sender::default(),
            cpu_time: Mutex::default(),
        });
        let thread = LinkThread {
            socket: LinkSocket::bind(SocketAddr::new(local, 0))?,
            address,
            link: Link::at_replica(&grant, Instant::now()),
            shared: shared.clone(),
        };
        std::thread::Builder::new().name("link".into()).spawn(move || thread.run(before_inputs))?;
        let news = poll_news(shared.clone(), closed.clone().drop_guard());
        tokio::spawn(closed.clone().run_until_cancelled_owned(news));
        Ok(Self { shared, next_seat: AtomicU32::new(0), _close_on_drop: closed.drop_guard() })
    }

    pub fn world(&self) -> EngineId {
        self.shared.world
    }

    pub fn replica(&self) -> MutexGuard<'_, Replica> {
        self.shared.replica.lock()
    }

    /// The replica as it is now, and then again after each tick's frames and each tick's inputs.
    pub fn snapshots(&self) -> watch::Receiver<Arc<Snapshot>> {
        let mut snapshots = self.shared.snapshots.subscribe();
        self.shared.publish(&mut self.replica());
        snapshots.mark_changed();
        snapshots
    }

    /// Sets a seat's next input. It never waits for the replica.
    pub fn set_input(&self, seat: Seat, input: AvatarInput) {
        self.shared.inputs.lock().insert(seat, input);
    }

    /// The processor time that following the world has taken since this was last asked.
    pub fn take_cpu_time(&self) -> Duration {
        std::mem::take(&mut self.shared.cpu_time.lock())
    }

    /// Whether the world has been lost. A closed connection stays closed.
    pub fn is_closed(&self) -> bool {
        self.shared.closed.is_cancelled()
    }

    /// Redeems a ticket, and returns the seat that now controls its character.
    pub async fn attach(&self, ticket: Signed<Ticket>) -> Result<Seat, ConnectError> {
        let seat = Seat(self.next_seat.fetch_add(1, Ordering::Relaxed));
        self.replica().await_seat(seat);
        let attempt = async {
            let attach = Attach { ticket, link: self.shared.id, seat };
            let attached = self.shared.bus.call(Route::Engine(self.shared.world), attach).await??;
            let layout = self.shared.layouts.get(&attached.spec).await?;
            self.replica().add_seat(seat, attached, layout, Instant::now());
            Ok(seat)
        };
        let outcome = attempt.await;
        if outcome.is_err() {
            self.detach(seat, false).await;
        }
        outcome
    }

    /// Gives a seat up. Unless the player logs out, the session waits a while for their return.
    pub async fn detach(&self, seat: Seat, log_out: bool) {
        self.replica().remove_seat(seat);
        let detach = Detach { link: self.shared.id, seat, log_out };
        // If the world cannot be reached, the link is dying, and that frees its seats.
        _ = self.shared.bus.call(Route::Engine(self.shared.world), detach).await;
    }

    pub async fn submit(&self, seat: Seat, id: u32, command: Command) -> Result<(), CallError> {
        let submit = Submit { link: self.shared.id, seat, id, command };
        self.shared.bus.call(Route::Engine(self.shared.world), submit).await
    }
}

/// Long-polls the world for what the link must not lose: server messages, HUDs and lost seats.
async fn poll_news(shared: Arc<LinkState>, _close_on_return: DropGuard) {
    let LinkState { bus, world, id, layouts, replica, .. } = &*shared;
    while let Ok(Ok(news)) = bus.call(Route::Engine(*world), AwaitNews { link: *id }).await {
        for (seat, message) in &news.messages {
            let ServerMessage::Moved(attached) = message else { continue };
            let Ok(layout) = layouts.get(&attached.spec).await else { return };
            // Someone who enters standing in a portal can be through it before they are seated.
            let deadline = Instant::now() + protocol::limits::PEER_TIMEOUT;
            while replica.lock().awaits_seat(*seat) && Instant::now() < deadline {
                tokio::time::sleep(protocol::TICK).await;
            }
            replica.lock().change_zone(*seat, (**attached).clone(), layout);
        }
        let is_final = !news.unseated.is_empty();
        let mut replica = replica.lock();
        replica.handle_news(news);
        // Other news waits for the next tick's snapshot, but after this there may be none.
        if is_final {
            shared.publish(&mut replica);
        }
    }
}

/// Receives the world's datagrams, and sends inputs once a tick.
struct LinkThread {
    socket: LinkSocket,
    address: SocketAddr,
    link: Link,
    shared: Arc<LinkState>,
}

impl LinkThread {
    fn run(mut self, mut before_inputs: impl FnMut(&mut Replica, Instant)) {
        let mut batch = DatagramBatch::default();
        let mut stopwatch = Stopwatch::start();
        let mut publish_at = None;
        while !self.shared.closed.is_cancelled() {
            let mut replica = self.shared.replica.lock();
            self.socket.receive(|_, datagram| {
                let now = Instant::now();
                if !self.shared.snapshots.is_closed() {
                    publish_at.get_or_insert(now + BURST_WAIT);
                }
                if let Some(payload) =
                    self.link.receive(datagram, now).filter(|payload| !payload.as_ref().is_empty())
                    && let Err(error) = replica.handle_datagram(payload.as_ref(), now)
                {
                    tracing::warn!(%error, "dropped the rest of a datagram");
                }
            });
            let now = Instant::now();
            batch.clear();
            if replica.until_inputs(now).is_zero() {
                *self.shared.cpu_time.lock() += stopwatch.lap();
                for (seat, input) in self.shared.inputs.lock().drain() {
                    replica.at_seat_mut(seat).into_iter().for_each(|(own, _)| own.set_input(input));
                }
                before_inputs(&mut replica, now);
                self.link.send(replica.make_inputs(now).iter().map(Vec::as_slice), &mut batch, now);
                publish_at = Some(now);
            }
            if publish_at.take_if(|at| *at <= now).is_some() {
                self.shared.publish(&mut replica);
            }
            let until_publishing = publish_at.map_or(Duration::MAX, |at| at - now);
            let pause = replica.until_inputs(Instant::now()).min(until_publishing);
            drop(replica);
            self.link.keep_alive(&mut batch, now);
            self.socket.send(self.address, &batch);
            if self.link.has_timed_out(now) {
                tracing::warn!(world = %self.address, "the state link is silent; UDP to this address must be open");
                self.shared.closed.cancel();
            }
            self.socket.wait(pause);
        }
    }
}
