//! A replica that is kept up to date by a real world.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc, Weak,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use bus::{Bus, CallError, Route};
use content::{Pack, ZoneLayout};
use link::{DatagramBatch, Link, LinkSocket};
use parking_lot::{Mutex, MutexGuard};
use protocol::{
    EngineId, Seat, Signed,
    calls::world::{
        Attach, AwaitNews, Detach, LinkGrant, OpenLink, ServerMessage, Submit, WorldError, ZoneSpec,
    },
    play::Command,
    ticket::Ticket,
};
use rustc_hash::FxHashMap;
use telemetry::Stopwatch;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{AvatarInput, Replica, Snapshot};

/// A tick's datagrams come in a burst. Waiting this long for the rest makes one snapshot of them all.
const BURST_WAIT: Duration = Duration::from_millis(1);

/// Why a world cannot be joined.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("a call over the bus failed: {0}")]
    Bus(#[from] CallError),
    #[error(transparent)]
    Refused(#[from] WorldError),
    #[error("the state link cannot be opened: {0}")]
    Io(#[from] io::Error),
    #[error("the realm's content pack cannot be used: {0}")]
    Pack(String),
}

/// A state link to one world, on a thread of its own. Dropping it closes the link.
pub struct ReplicaConnection {
    shared: Arc<LinkState>,
    next_seat: AtomicU32,
    _close_on_drop: DropGuard,
}

/// What a connection shares with its thread and its polling task, which both end once it is `closed`.
struct LinkState {
    bus: Bus,
    world: EngineId,
    grant: LinkGrant,
    pack: Arc<Pack>,
    /// Those of the zones that its sessions are in.
    layouts: tokio::sync::Mutex<Vec<Weak<ZoneLayout>>>,
    closed: CancellationToken,
    replica: Mutex<Replica>,
    /// Each seat's latest, until the next inputs are made.
    inputs: Mutex<FxHashMap<Seat, AvatarInput>>,
    snapshots: watch::Sender<Arc<Snapshot>>,
    cpu_time: Mutex<Duration>,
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
        let socket = LinkSocket::bind(SocketAddr::new(local, 0))?;
        let closed = CancellationToken::new();
        let shared = Arc::new(LinkState {
            bus: bus.clone(),
            world,
            grant: LinkGrant { address, ..grant },
            pack,
            layouts: Default::default(),
            closed: closed.clone(),
            replica: Mutex::default(),
            inputs: Mutex::default(),
            snapshots: watch::Sender::default(),
            cpu_time: Mutex::default(),
        });
        let state = shared.clone();
        let thread = std::thread::Builder::new().name("link".into());
        thread.spawn(move || state.run(socket, before_inputs))?;
        let news = shared.clone().poll_news(closed.clone().drop_guard());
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
            let attach = Attach { ticket, link: self.shared.grant.link, seat };
            let attached = self.shared.bus.call(Route::Engine(self.shared.world), attach).await??;
            let layout = self.shared.layout(&attached.spec).await?;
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
        let detach = Detach { link: self.shared.grant.link, seat, log_out };
        // If the world cannot be reached, the link is dying, and that frees its seats.
        _ = self.shared.bus.call(Route::Engine(self.shared.world), detach).await;
    }

    pub async fn submit(&self, seat: Seat, id: u32, command: Command) -> Result<(), CallError> {
        let submit = Submit { link: self.shared.grant.link, seat, id, command };
        self.shared.bus.call(Route::Engine(self.shared.world), submit).await
    }
}

impl LinkState {
    /// Bots read the replica itself, so their links pay for no copies.
    fn publish(&self, replica: &mut Replica) {
        if !self.snapshots.is_closed() {
            self.snapshots.send_replace(Arc::new(replica.snapshot()));
        }
    }

    /// Builds a zone's layout, unless a session is using it already.
    async fn layout(&self, spec: &ZoneSpec) -> Result<Arc<ZoneLayout>, ConnectError> {
        let mut in_use = self.layouts.lock().await;
        in_use.retain(|layout| layout.strong_count() > 0);
        let known = in_use.iter().filter_map(Weak::upgrade).find(|layout| layout.spec() == spec);
        if let Some(layout) = known {
            return Ok(layout);
        }
        let pack = self.pack.clone();
        let wanted = spec.clone();
        let built = tokio::task::spawn_blocking(move || ZoneLayout::new(&pack, &wanted));
        let built = built.await.map_err(io::Error::other)?;
        let layout = Arc::new(built.ok_or_else(|| WorldError::NoSuchZone(spec.name.clone()))?);
        in_use.push(Arc::downgrade(&layout));
        Ok(layout)
    }

    /// Long-polls the world for what the link must not lose: server messages, HUDs and lost seats.
    async fn poll_news(self: Arc<Self>, _close_on_return: DropGuard) {
        let Self { bus, world, grant, replica, .. } = &*self;
        let link = grant.link;
        while let Ok(Ok(news)) = bus.call(Route::Engine(*world), AwaitNews { link }).await {
            for (seat, message) in &news.messages {
                let ServerMessage::Moved(attached) = message else { continue };
                let Ok(layout) = self.layout(&attached.spec).await else { return };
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
                self.publish(&mut replica);
            }
        }
    }

    /// The link's thread: receives the world's datagrams, and sends inputs once a tick.
    fn run(&self, mut socket: LinkSocket, mut before_inputs: impl FnMut(&mut Replica, Instant)) {
        let mut link = Link::at_replica(&self.grant, Instant::now());
        let mut batch = DatagramBatch::default();
        let mut stopwatch = Stopwatch::start();
        let mut publish_at = None;
        while !self.closed.is_cancelled() {
            let mut replica = self.replica.lock();
            socket.receive(|_, datagram| {
                let now = Instant::now();
                if !self.snapshots.is_closed() {
                    publish_at.get_or_insert(now + BURST_WAIT);
                }
                if let Some(payload) =
                    link.receive(datagram, now).filter(|payload| !payload.as_ref().is_empty())
                    && let Err(error) = replica.handle_datagram(payload.as_ref(), now)
                {
                    tracing::warn!(%error, "dropped the rest of a datagram");
                }
            });
            let now = Instant::now();
            batch.clear();
            if replica.until_inputs(now).is_zero() {
                *self.cpu_time.lock() += stopwatch.lap();
                for (seat, input) in self.inputs.lock().drain() {
                    replica.at_seat_mut(seat).into_iter().for_each(|(own, _)| own.set_input(input));
                }
                before_inputs(&mut replica, now);
                link.send(replica.make_inputs(now).iter().map(Vec::as_slice), &mut batch, now);
                publish_at = Some(now);
            }
            if publish_at.take_if(|at| *at <= now).is_some() {
                self.publish(&mut replica);
            }
            let until_publishing = publish_at.map_or(Duration::MAX, |at| at - now);
            let pause = replica.until_inputs(Instant::now()).min(until_publishing);
            drop(replica);
            link.keep_alive(&mut batch, now);
            socket.send(self.grant.address, &batch);
            if link.has_timed_out(now) {
                tracing::warn!(world = %self.grant.address, "the state link is silent; UDP to this address must be open");
                self.closed.cancel();
            }
            socket.wait(pause);
        }
    }
}
