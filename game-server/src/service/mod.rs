//! The world as a service: the threads, sockets and database around a [`crate::Realm`].
//!
//! ```text
//! bus calls ──▶ inbox ──▶ tick thread ──▶ publications ──▶ network thread ──▶ links
//!                ▲  ▲          │  └─────▶ session router (HUDs, answers) ──▶ bus   │
//!                │  └─ journal ◀┘                                                   │
//!                └──────────────────────────── inputs ◀─────────────────────────────┘
//! ```

mod calls;
mod handoff;
mod inbox;
mod journal;
mod lease;
mod lease_manager;
mod metrics;
mod network;
mod router;
mod shared;
mod social_client;
mod tick_io;
mod ticker;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, thread::JoinHandle, time::Duration};

use bus::Bus;
use content::Pack;
use link::LinkSocket;
use protocol::{
    Tick, ZoneId,
    calls::world::{MODULE, ZoneSpec},
};
use store::Store;
use telemetry::Telemetry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{lease_manager::LeaseManager, metrics::Metrics, shared::WorldShared};
use crate::{
    realm::{Event, Realm, recording::Recorder},
    sim::mode::ModeFactory,
};

pub use self::tick_io::TickIo;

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
    pub scripts: scripts::ScriptSettings,
    pub physics: physics::PhysicsSettings,
    pub modes: ModeFactory,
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

/// A running world.
pub struct World {
    shared: Arc<WorldShared>,
    threads: [JoinHandle<()>; 2],
    saver: tokio::task::JoinHandle<()>,
    social: tokio::task::JoinHandle<()>,
    lease_manager: tokio::task::JoinHandle<()>,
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
        let mut zones = settings.zones.clone();
        if zones.is_empty() {
            zones.push(pack.rules.start_zone.id().to_owned());
        }
        if let Some(unknown) = zones.iter().find(|name| pack.zones.find(name).is_none()) {
            return Err(StartError::NoSuchZone(unknown.clone(), pack.zones.ids().join(", ")));
        }
        let bound =
            LinkSocket::bind(settings.link).and_then(|socket| Ok((socket.address()?, socket)));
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
        let io = TickIo::start(bus, pack.clone(), settings.scripts).await;
        let shared = Arc::new(WorldShared {
            bus: bus.clone(),
            key: settings.realm_key,
            runtime: tokio::runtime::Handle::current(),
            handoffs: TaskTracker::new(),
            pack: pack.clone(),
            link_address,
            next_zone: (zones.len() as u16).into(),
            io: io.map_err(StartError::Modules)?,
            sign_outs: Default::default(),
            metrics: Metrics::new(telemetry),
        });
        let mut lease_manager =
            LeaseManager::new(&shared, store.clone(), &settings.zones, settings.is_whole_realm);
        let mut realm = Realm::new(pack, settings.modes, seed, tick);
        realm.prepare_zones();
        for (name, id) in zones.iter().zip((0..).map(ZoneId)) {
            let spec = ZoneSpec::named(name);
            let layout = content::ZoneLayout::new(&shared.pack, &spec).map(Arc::new);
            shared.io.inbox.post(Event::OpenZone { id, spec, temporary: false, layout });
        }
        let (network_handle, network) =
            network::spawn(socket, shared.clone()).map_err(StartError::Thread)?;
        let for_ticker = shared.clone();
        let physics =
            physics::PhysicsClient::new(settings.physics, bus, &shared.runtime, telemetry);
        let ticker = std::thread::Builder::new().name("tick".into()).spawn(move || {
            ticker::run(&mut realm, &for_ticker, &network_handle, physics, recorder)
        });
        let threads = [ticker.map_err(StartError::Thread)?, network];
        let TickIo { journal, inbox, .. } = &shared.io;
        let commit_seconds = shared.metrics.commit_seconds.clone();
        let saver = tokio::spawn(journal.clone().run(store, inbox.clone(), commit_seconds));
        calls::serve(&shared);
        lease_manager.round().await?;
        let stopping = CancellationToken::new();
        let lease_manager = tokio::spawn(lease_manager.run(stopping.clone()));
        let social = tokio::spawn({
            let shared = shared.clone();
            async move { shared.io.social.run(&shared.bus, &shared.io.inbox).await }
        });
        Ok(Self { shared, threads, saver, social, lease_manager, stopping })
    }

    /// Whether the world has stopped by itself, which only a bug can cause.
    pub fn has_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    /// Saves every character, hands the zones and their players to other worlds if there are any,
    /// and stops. Says whether all was saved.
    pub async fn stop(mut self) -> bool {
        let deadline = tokio::time::Instant::now() + FINAL_SAVE_TIMEOUT;
        self.shared.io.scripts.clone().stop().await;
        self.stopping.cancel();
        if !self.has_failed() {
            _ = tokio::time::timeout_at(deadline, self.hand_over()).await;
        }
        self.lease_manager.abort();
        self.shared.bus.retire(MODULE);
        self.social.abort();
        self.shared.io.inbox.post(Event::Close);
        let join_all = || self.threads.into_iter().all(|thread| thread.join().is_ok());
        let joined = tokio::task::spawn_blocking(join_all).await;
        self.shared.io.journal.close();
        let saved = tokio::time::timeout_at(deadline, self.saver).await;
        matches!((joined, saved), (Ok(true), Ok(Ok(()))))
    }

    async fn hand_over(&mut self) {
        /// A link that lives fetches its news within a round trip.
        const FETCHING_TICKS: usize = 16;
        _ = (&mut self.lease_manager).await;
        self.shared.handoffs.close();
        self.shared.handoffs.wait().await;
        for _ in 0..FETCHING_TICKS {
            let was_fetched = !self.shared.io.router.has_news();
            tokio::time::sleep(protocol::TICK).await;
            if was_fetched {
                break;
            }
        }
    }
}
