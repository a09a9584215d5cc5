//! All that a world runs around its tick, but for the state link: the journal and its database, the
//! scripts, and each link's holder fetching its HUDs.

use std::{io, net::Ipv4Addr, sync::Arc};

use bus::Bus;
use content::Pack;
use game_server::TickIo;
use protocol::{CharacterId, LinkId, Secret};
use store::{NewCharacter, Store};
use telemetry::Telemetry;
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub(super) struct Services {
    pub(super) io: Arc<TickIo>,
    pub(super) runtime: Runtime,
    bus: Bus,
    store: Store,
    _folder: TempDir,
}

impl Services {
    /// With a new SQLite database.
    pub(super) fn start(pack: &Arc<Pack>) -> io::Result<Self> {
        let runtime = Runtime::new()?;
        let folder = TempDir::new()?;
        let url = format!("sqlite:{}", folder.path().join("bench.db").display());
        let store = runtime.block_on(Store::open(&url)).map_err(io::Error::other)?;
        let bus = Bus::new(&Secret::generate());
        runtime.block_on(async { orchestrator::serve_script_store(&bus, store.clone()) });
        let io =
            Arc::new(runtime.block_on(TickIo::start(&bus, pack.clone(), Default::default()))?);
        let commits = Telemetry::default().durations("commit_seconds", "");
        runtime.spawn(io.journal.clone().run(store.clone(), io.inbox.clone(), commits));
        Ok(Self { io, runtime, bus, store, _folder: folder })
    }

    /// Of each class in turn.
    pub(super) fn create_characters(
        &self,
        pack: &Pack,
        count: usize,
    ) -> io::Result<Vec<CharacterId>> {
        let classes = pack.classes.ids().iter().cycle().take(count).enumerate();
        let new = classes.map(|(number, class)| NewCharacter {
            name: format!("Bot {number}"),
            class: class.clone(),
            token: None,
            tester: true,
        });
        let created = self.runtime.block_on(self.store.create_characters(new.collect()));
        Ok(created.map_err(io::Error::other)?.iter().map(|character| character.id).collect())
    }

    pub(super) fn open_link(&self) -> LinkId {
        let io = self.io.clone();
        let link = io.router.open(self.bus.id(), (Ipv4Addr::LOCALHOST, 0).into()).link;
        self.runtime.spawn(async move { while io.router.await_news(link).await.is_ok() {} });
        link
    }

    /// Waits until the database has all that the ticks so far have saved.
    pub(super) fn flush(&self) {
        self.runtime.block_on(self.io.journal.flushed());
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        self.runtime.block_on(self.io.scripts.clone().stop());
    }
}
