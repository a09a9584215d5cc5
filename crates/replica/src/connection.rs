//! A replica that is kept up to date by a real world.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use bus::{Bus, CallError, Route};
use content::Pack;
use link::{Batch, Link, Socket};
use parking_lot::{Mutex, MutexGuard};
use protocol::{
    EngineId, LinkId, Seat, Signed,
    calls::world::{Attach, AwaitNews, Detach, OpenLink, Refusal, Submit, Ticket},
    play::{Command, Word},
};
use rustc_hash::FxHashMap;
use telemetry::Stopwatch;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Replica, Snapshot, Steering, layouts::Layouts};

/// A tick's datagrams come in a burst. Waiting this long for the rest makes one snapshot of them all.
const BURST: Duration = Duration::from_millis(1);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("a call over the bus failed: {0}")]
    Bus(#[from] CallError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the state link cannot be opened: {0}")]
    Io(#[from] io::Error),
    #[error("the realm's content pack cannot be used: {0}")]
    Pack(String),
}

/// What a connection shares with its thread.
#[derive(Default)]
struct Shared {
    replica: Mutex<Replica>,
    /// Each seat's latest, until the next inputs are made.
    steering: Mutex<FxHashMap<Seat, Steering>>,
    snapshots: watch::Sender<Arc<Snapshot>>,
    cpu_time: Mutex<Duration>,
}

impl Shared {
    /// Bots read the replica itself, so their links pay for no copies.
    fn publish(&self, replica: &mut Replica) {
        if !self.snapshots.is_closed() {
            self.snapshots.send_replace(Arc::new(replica.snapshot()));
        }
    }
}

/// A state link to one world, on a thread of its own. Dropping it closes the link.
pub struct Connection {
    bus: Bus,
    world: EngineId,
    link: LinkId,
    shared: Arc<Shared>,
    next_seat: AtomicU32,
    layouts: Arc<Layouts>,
    closed: CancellationToken,
    _close_on_drop: DropGuard,
}

impl Connection {
    /// Opens a link. `pilot` runs once a tick, just before the inputs are made.
    pub async fn open(
        bus: &Bus,
        world: EngineId,
        pack: Arc<Pack>,
        pilot: impl FnMut(&mut Replica, Instant) + Send + 'static,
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
        let shared = Arc::<Shared>::default();
        let closed = CancellationToken::new();
        let pump = Pump {
            socket: Socket::bind(SocketAddr::new(local, 0))?,
            address,
            link: Link::at_replica(&grant, Instant::now()),
            shared: shared.clone(),
            closed: closed.clone(),
        };
        std::thread::Builder::new().name("link".into()).spawn(move || pump.run(pilot))?;
        let layouts = Arc::new(Layouts::new(pack));
        let followers = (shared.clone(), layouts.clone());
        let news =
            pull_news(bus.clone(), world, grant.link, followers, closed.clone().drop_guard());
        tokio::spawn(closed.clone().run_until_cancelled_owned(news));
        Ok(Self {
            bus: bus.clone(),
            world,
            link: grant.link,
            shared,
            next_seat: AtomicU32::new(0),
            layouts,
            _close_on_drop: closed.clone().drop_guard(),
            closed,
        })
    }

    pub fn world(&self) -> EngineId {
        self.world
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

    /// Sets what a seat's next inputs are made of. It never waits for the replica.
    pub fn steer(&self, seat: Seat, steering: Steering) {
        self.shared.steering.lock().insert(seat, steering);
    }

    /// The processor time that following the world has taken since this was last asked.
    pub fn take_cpu_time(&self) -> Duration {
        std::mem::take(&mut self.shared.cpu_time.lock())
    }

    /// Whether the world has been lost. A closed connection stays closed.
    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    /// Redeems a ticket, and returns the seat that now controls its character.
    pub async fn attach(&self, ticket: Signed<Ticket>) -> Result<Seat, ConnectError> {
        let seat = Seat(self.next_seat.fetch_add(1, Ordering::Relaxed));
        self.replica().expect(seat);
        let attempt = async {
            let attached = self
                .bus
                .call(Route::Engine(self.world), Attach { ticket, link: self.link, seat })
                .await??;
            let layout = self.layouts.get(&attached.spec).await?;
            self.replica().seat(seat, attached, layout, Instant::now());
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
        self.replica().unseat(seat);
        // If the world cannot be told, the link is dying, and that frees its seats.
        _ = self
            .bus
            .call(Route::Engine(self.world), Detach { link: self.link, seat, log_out })
            .await;
    }

    pub async fn submit(&self, seat: Seat, id: u32, command: Command) -> Result<(), CallError> {
        self.bus
            .call(Route::Engine(self.world), Submit { link: self.link, seat, id, command })
            .await
    }
}

async fn pull_news(
    bus: Bus,
    world: EngineId,
    link: LinkId,
    (shared, layouts): (Arc<Shared>, Arc<Layouts>),
    _close_on_return: DropGuard,
) {
    let replica = &shared.replica;
    while let Ok(Ok(news)) = bus.call(Route::Engine(world), AwaitNews { link }).await {
        for (seat, word) in &news.words {
            let Word::Moved(attached) = word else { continue };
            let Ok(layout) = layouts.get(&attached.spec).await else { return };
            // Someone who enters standing in a portal can be through it before they are seated.
            let deadline = Instant::now() + protocol::limits::PEER_TIMEOUT;
            while replica.lock().expects(*seat) && Instant::now() < deadline {
                tokio::time::sleep(protocol::TICK).await;
            }
            replica.lock().travel(*seat, (**attached).clone(), layout);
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

struct Pump {
    socket: Socket,
    address: SocketAddr,
    link: Link,
    shared: Arc<Shared>,
    closed: CancellationToken,
}

impl Pump {
    fn run(mut self, mut pilot: impl FnMut(&mut Replica, Instant)) {
        let mut batch = Batch::default();
        let mut stopwatch = Stopwatch::start();
        let mut publish_at = None;
        while !self.closed.is_cancelled() {
            let mut replica = self.shared.replica.lock();
            self.socket.receive(|_, datagram| {
                let now = Instant::now();
                if !self.shared.snapshots.is_closed() {
                    publish_at.get_or_insert(now + BURST);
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
            if replica.until_beat(now).is_zero() {
                *self.shared.cpu_time.lock() += stopwatch.lap();
                for (seat, steering) in self.shared.steering.lock().drain() {
                    replica.view_mut(seat).into_iter().for_each(|(own, _)| own.steer(steering));
                }
                pilot(&mut replica, now);
                self.link.send(replica.beat(now).iter().map(Vec::as_slice), &mut batch, now);
                publish_at = Some(now);
            }
            if publish_at.take_if(|at| *at <= now).is_some() {
                self.shared.publish(&mut replica);
            }
            let until_publishing = publish_at.map_or(Duration::MAX, |at| at - now);
            let pause = replica.until_beat(Instant::now()).min(until_publishing);
            drop(replica);
            self.link.keep_alive(&mut batch, now);
            self.socket.send(self.address, &batch);
            if self.link.is_dead(now) {
                tracing::warn!(world = %self.address, "the state link is silent; UDP to this address must be open");
                self.closed.cancel();
            }
            self.socket.wait(pause);
        }
    }
}
