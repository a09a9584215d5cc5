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
mod gate;
mod inbox;
mod journal;
mod metrics;
mod network;
mod switchboard;
mod ticker;

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, thread::JoinHandle, time::Duration};

use bus::Bus;
use content::Pack;
use link::Socket;
use protocol::{
    Tick, ZoneId,
    calls::world::{MODULE, ZoneSpec, zone_key},
};
use store::Store;
use telemetry::Telemetry;

use self::{
    envoy::Envoy, gate::Gate, inbox::Inbox, journal::Journal, metrics::Metrics,
    switchboard::Switchboard,
};
use crate::{Event, Realm, company, recording::Recorder};

/// How long a stopping world waits for its last saves.
const FINAL_SAVE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub struct WorldSettings {
    /// The UDP address of the state link.
    pub link: SocketAddr,
    /// The zones to run. None means the pack's start zone.
    pub zones: Vec<String>,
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
}

/// What the world's threads and handlers share.
struct Shared {
    pack: Arc<Pack>,
    link_address: SocketAddr,
    inbox: Inbox,
    journal: Journal,
    envoy: Envoy,
    switchboard: Switchboard,
    gate: Gate,
    metrics: Metrics,
}

/// A running world.
pub struct World {
    bus: Bus,
    shared: Arc<Shared>,
    threads: [JoinHandle<()>; 2],
    saver: tokio::task::JoinHandle<()>,
    envoy: tokio::task::JoinHandle<()>,
    /// The module for chat and parties runs beside the starting zone, until this is dropped.
    _company: Option<Box<dyn Send>>,
}

impl World {
    pub fn start(
        settings: WorldSettings,
        bus: &Bus,
        pack: Arc<Pack>,
        store: Store,
        telemetry: &Telemetry,
    ) -> Result<Self, StartError> {
        let zones = if settings.zones.is_empty() {
            vec![pack.rules.start_zone.id().to_owned()]
        } else {
            settings.zones
        };
        if let Some(unknown) = zones.iter().find(|name| pack.zones.find(name).is_none()) {
            return Err(StartError::NoSuchZone(unknown.clone(), pack.zones.ids().join(", ")));
        }
        let bound = Socket::bind(settings.link).and_then(|socket| Ok((socket.address()?, socket)));
        let (link_address, socket) =
            bound.map_err(|error| StartError::Link(settings.link, error))?;
        let (seed, tick) = (u64::from_le_bytes(protocol::random_bytes()), Tick::default());
        let record = |path: PathBuf| {
            Recorder::create(&path, &pack, seed, tick)
                .map_err(|error| StartError::Recording(path, error))
        };
        let recorder = settings.record.map(record).transpose()?;

        let shared = Arc::new(Shared {
            pack: pack.clone(),
            link_address,
            inbox: Inbox::default(),
            journal: Journal::default(),
            envoy: Envoy::default(),
            switchboard: Switchboard::default(),
            gate: Gate::new(bus.id(), store.clone()),
            metrics: Metrics::new(telemetry),
        });
        let has_start = zones.iter().any(|name| name == pack.rules.start_zone.id());
        let company = has_start.then(|| Box::new(company::start(bus, store.clone())) as _);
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
        let ticker = std::thread::Builder::new()
            .name("tick".into())
            .spawn(move || ticker::run(&mut realm, &for_ticker, &outlet, recorder));
        let threads = [ticker.map_err(StartError::Thread)?, network];
        let saver = tokio::spawn(journal::run(shared.clone(), store));
        calls::serve(bus, &shared, zones.len() as u16);
        zones.iter().for_each(|name| bus.hold(zone_key(name)));
        let envoy = tokio::spawn(envoy::run(shared.clone(), bus.clone()));
        Ok(Self { bus: bus.clone(), shared, threads, saver, envoy, _company: company })
    }

    /// Whether the world has stopped by itself, which only a bug can cause.
    pub fn has_failed(&self) -> bool {
        self.threads.iter().any(JoinHandle::is_finished)
    }

    /// Saves every character and stops. Says whether all was saved.
    pub async fn stop(self) -> bool {
        self.bus.retire(MODULE);
        self.envoy.abort();
        self.shared.inbox.post(Event::Close);
        let joined = tokio::task::spawn_blocking(|| {
            self.threads.into_iter().all(|thread| thread.join().is_ok())
        })
        .await;
        self.shared.journal.close();
        let saved = tokio::time::timeout(FINAL_SAVE_TIMEOUT, self.saver).await;
        matches!((joined, saved), (Ok(true), Ok(Ok(()))))
    }
}
