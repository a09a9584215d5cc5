//! The world as a service: the threads, sockets and database around a [`crate::Realm`].
//!
//! ```text
//! bus calls ──▶ inbox ──▶ tick thread ──▶ publications ──▶ network thread ──▶ links
//!                ▲  ▲          │  └─────▶ switchboard (HUDs, answers) ──▶ bus      │
//!                │  └─ journal ◀┘                                                   │
//!                └──────────────────────────── inputs ◀─────────────────────────────┘
//! ```

mod calls;
mod envoy;
mod ferry;
mod inbox;
mod journal;
mod metrics;
mod network;
mod physics;
mod sign_outs;
mod stage;
mod steward;
mod switchboard;
mod tenure;
mod ticker;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, thread::JoinHandle, time::Duration};

use bus::Bus;
use content::Pack;
use link::Socket;
use protocol::{
    Tick, ZoneId,
    calls::world::{MODULE, ZoneSpec},
};
use store::Store;
use telemetry::Telemetry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{
    envoy::Envoy, inbox::Inbox, journal::Journal, metrics::Metrics, switchboard::Switchboard,
};
use crate::{Event, Realm, recording::Recorder};

/// How long a stopping world waits for its last saves.
const FINAL_SAVE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct WorldSettings {
    /// The key in its database, which its bus must act with.
    pub realm_key: protocol::SigningKey,
    /// The UDP address of the state link.
    pub link: SocketAddr,
    /// The zones on which it has the first claim. With none, it runs all that no other world does.
    pub zones: Vec<String>,
    /// Whether it is a whole realm's one process, which takes its zones back at once after a crash.
    pub is_whole_realm: bool,
    pub scripts: scripts::HostSettings,
    pub physics: ::physics::PhysicsSettings,
    /// A new file to record the run's inputs in.
    pub record: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "the state link cannot listen on UDP {0}: {1}. Choose another address with --state-link"
    )]
    Link(SocketAddr, io::Error),
    #[error("the content pack has no zone \"{0}\"; it has {1}")]
    NoSuchZone(String, String),
    #[error("the recording {0} cannot be created: {1}")]
    Recording(PathBuf, io::Error),
    #[error("a thread cannot be started: {0}")]
    Thread(io::Error),
    #[error("--modules cannot be read: {0}")]
    Modules(io::Error),
    #[error("the database cannot be used: {0}")]
    Store(#[from] store::StoreError),
}

/// What the world's threads and handlers share.
struct Shared {
    bus: Bus,
    /// Signs the tickets of sessions that go on in another world.
    key: protocol::SigningKey,
    runtime: tokio::runtime::Handle,
    ferries: TaskTracker,
    pack: Arc<Pack>,
    link_address: SocketAddr,
    inbox: Arc<Inbox>,
    scripts: Arc<scripts::Host>,
    journal: Arc<Journal>,
    envoy: Envoy,
    switchboard: Switchboard,
    sign_outs: parking_lot::Mutex<sign_outs::SignOuts>,
    metrics: Metrics,
}

/// A running world.
pub struct World {
    shared: Arc<Shared>,
    threads: [JoinHandle<()>; 2],
    saver: tokio::task::JoinHandle<()>,
    envoy: tokio::task::JoinHandle<()>,
    steward: tokio::task::JoinHandle<()>,
    stopping: CancellationToken,
}

impl World {
    pub async fn start(
        settings: WorldSettings,
        bus: &Bus,
        pack: Arc<Pack>,
        store: Store,
        telemetry: &Telemetry,
    ) -> Result<Self, StartError> {
        let zones = if settings.zones.is_empty() {
            vec![pack.rules.start_zone.id().to_owned()]
        } else {
            settings.zones.clone()
        };
        if let Some(unknown) = zones.iter().find(|name| pack.zones.find(name).is_none()) {
            return Err(StartError::NoSuchZone(unknown.clone(), pack.zones.ids().join(", ")));
        }
        let bound = Socket::bind(settings.link).and_then(|socket| Ok((socket.address()?, socket)));
        let (link_address, socket) =
            bound.map_err(|error| StartError::Link(settings.link, error))?;
        let seed = u64::from_le_bytes(protocol::random_bytes());
        let tick = Tick::default();
        let record = |path: PathBuf| {
            Recorder::create(&path, &pack, seed, tick)
                .map_err(|error| StartError::Recording(path, error))
        };
        let recorder = settings.record.map(record).transpose()?;

        let bus = &bus.as_module(MODULE);
        let inbox = Arc::<Inbox>::default();
        let journal = Arc::<Journal>::default();
        let stage = stage::Stage { inbox: inbox.clone(), journal: journal.clone() };
        let game = (pack.clone(), Box::new(stage) as _);
        let scripts = scripts::Host::start(settings.scripts, bus, Some(game))
            .await
            .map_err(StartError::Modules)?;
        let shared = Arc::new(Shared {
            bus: bus.clone(),
            key: settings.realm_key,
            runtime: tokio::runtime::Handle::current(),
            ferries: TaskTracker::new(),
            pack: pack.clone(),
            link_address,
            inbox,
            scripts,
            journal,
            envoy: Envoy::default(),
            switchboard: Switchboard::default(),
            sign_outs: Default::default(),
            metrics: Metrics::new(telemetry),
        });
        let mut steward =
            steward::Steward::new(&shared, store.clone(), &settings.zones, settings.is_whole_realm);
        let mut realm = Realm::new(pack, seed, tick);
        realm.prepare_zones();
        for (name, id) in zones.iter().zip(0..) {
            let spec = ZoneSpec::named(name);
            let layout = content::Layout::new(&shared.pack, &spec).map(Arc::new);
            shared.inbox.post(Event::OpenZone { id: ZoneId(id), spec, temporary: false, layout });
        }
        let (outlet, network) =
            network::spawn(socket, shared.clone()).map_err(StartError::Thread)?;
        let for_ticker = shared.clone();
        let physics = physics::Physics::new(settings.physics, &shared, telemetry);
        let ticker = std::thread::Builder::new()
            .name("tick".into())
            .spawn(move || ticker::run(&mut realm, &for_ticker, &outlet, physics, recorder));
        let threads = [ticker.map_err(StartError::Thread)?, network];
        let saver = tokio::spawn(journal::run(shared.clone(), store));
        calls::serve(bus, &shared, zones.len() as u16);
        steward.round().await?;
        let stopping = CancellationToken::new();
        let steward = tokio::spawn(steward.run(stopping.clone()));
        let envoy = tokio::spawn(envoy::run(shared.clone()));
        Ok(Self { shared, threads, saver, envoy, steward, stopping })
    }

    /// Whether the world has stopped by itself, which only a bug can cause.
    pub fn has_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    /// Saves every character, hands the zones and their players to other worlds if there are any,
    /// and stops. Says whether all was saved.
    pub async fn stop(mut self) -> bool {
        let deadline = tokio::time::Instant::now() + FINAL_SAVE_TIMEOUT;
        self.shared.scripts.clone().stop().await;
        self.stopping.cancel();
        if !self.has_failed() {
            _ = tokio::time::timeout_at(deadline, self.hand_over()).await;
        }
        self.steward.abort();
        self.shared.bus.retire(MODULE);
        self.envoy.abort();
        self.shared.inbox.post(Event::Close);
        let joined = tokio::task::spawn_blocking(|| {
            self.threads.into_iter().all(|thread| thread.join().is_ok())
        })
        .await;
        self.shared.journal.close();
        let saved = tokio::time::timeout_at(deadline, self.saver).await;
        matches!((joined, saved), (Ok(true), Ok(Ok(()))))
    }

    async fn hand_over(&mut self) {
        /// A link that lives fetches its news within a round trip.
        const FETCHING_TICKS: usize = 16;
        _ = (&mut self.steward).await;
        self.shared.ferries.close();
        self.shared.ferries.wait().await;
        for _ in 0..FETCHING_TICKS {
            let was_fetched = !self.shared.switchboard.has_news();
            tokio::time::sleep(protocol::TICK).await;
            if was_fetched {
                break;
            }
        }
    }
}
