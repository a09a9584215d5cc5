//! Finding a realm's bus: by its addresses, or through the orchestrators that are listed in Redis.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use bus::{Bus, JoinError, Route};
use clap::Args;
use content::Pack;
use protocol::{SigningKey, calls::orchestrator};
use store::{CoordinatorError, OrchestratorDirectory};

use super::process::Process;
use crate::{database::Database, output::BadInput, parsers};

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub(super) struct JoinOptions {
    /// The bus address of any orchestrator or world, several with commas between, or the realm's redis:// URL
    #[arg(long = "join", value_name = "BUS_ADDR")]
    pub(super) seeds: String,
    /// How long to wait for one of them to answer
    #[arg(long = "join-patience", value_name = "D", default_value = "5s", value_parser = parsers::duration)]
    pub(super) join_timeout: Duration,
    /// Where the health routes are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    pub(super) listen: SocketAddr,
}

impl Process {
    /// Joins `bus` to the seeds, and keeps it connected to their orchestrators.
    pub(super) async fn join_bus(&self, bus: &Bus, options: &JoinOptions) -> Result<()> {
        let may_wait = self.may_wait(options);
        match options.seeds.contains("://") {
            true => self.join_listed(bus, &options.seeds, may_wait).await?,
            false => join_addresses(bus, &options.seeds, may_wait).await?,
        }
        bus.follow(orchestrator::MODULE);
        Ok(())
    }

    /// Returns the realm's content pack.
    pub(super) async fn join_realm(&self, options: &JoinOptions) -> Result<Arc<Pack>> {
        let may_wait = self.may_wait(options);
        self.join_bus(&self.bus, options).await?;
        // The seed accepts peers a moment before it registers its modules.
        while self.bus.find(orchestrator::MODULE, Route::Any).is_empty() && may_wait() {
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        Ok(Arc::new(replica::fetch_pack(&self.bus).await?))
    }

    /// Takes the key from a database that must be that of the realm at `--join`. A temporary peer
    /// asks the bus first, since the orchestrator that creates the realm may still be starting.
    pub(super) async fn act_for(&self, join: &JoinOptions, from: &Database) -> Result<SigningKey> {
        let probe = Bus::new(&self.secret);
        self.bus.realm().inspect(|realm| probe.belong_to(*realm));
        let joined = self.join_bus(&probe, join).await;
        probe.stop();
        joined?;
        let realm = probe.realm().context("the bus at --join belongs to no realm")?;
        let why = "whose bus this is. Give that realm's with --database";
        let key = from.key_of(realm, why).await?;
        self.bus.act_for(&key);
        Ok(key)
    }

    async fn join_listed(&self, bus: &Bus, url: &str, may_wait: impl Fn() -> bool) -> Result<()> {
        let directory = OrchestratorDirectory::open(url, &self.secret).await;
        let directory = directory.map_err(|error| redis_error("--join", error))?;
        while bus.realm().is_none() {
            let listings = directory.listings().await.unwrap_or_default();
            let realms = BTreeSet::from_iter(listings.iter().map(|listing| listing.realm));
            match Vec::from_iter(realms)[..] {
                [] if may_wait() => tokio::time::sleep(RETRY_INTERVAL).await,
                [] => bail!("Redis lists no orchestrator that has this cluster secret"),
                [only] => bus.belong_to(only),
                [one, other, ..] => {
                    let why = format!("the realms {one} and {other} both have this cluster secret");
                    return Err(BadInput::of(format!("{why}; name one with --realm")));
                }
            }
        }
        let own = bus.clone();
        bus.every("discover", RETRY_INTERVAL * 2, move || {
            connect_to_listed(directory.clone(), own.clone())
        });
        Ok(())
    }

    /// Holds until `--join-patience` has passed from now, or a shutdown begins.
    fn may_wait(&self, options: &JoinOptions) -> impl Fn() -> bool {
        let started = Instant::now();
        move || started.elapsed() < options.join_timeout && !self.signals.shutdown.is_cancelled()
    }
}

async fn join_addresses(bus: &Bus, seeds: &str, may_wait: impl Fn() -> bool) -> Result<()> {
    let message = format!("the bus at {seeds} cannot be joined");
    loop {
        match bus.join(seeds).await {
            Err(JoinError::Io(_) | JoinError::Timeout) if may_wait() => {}
            Err(error @ JoinError::OtherRealm(_)) => {
                return Err(BadInput::of(format!("{message}: {error}")));
            }
            outcome => return outcome.context(message),
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

/// The URL may hold a password, so no error repeats it.
pub(super) fn redis_error(flag: &str, error: CoordinatorError) -> anyhow::Error {
    match error {
        CoordinatorError::UnknownUrl | CoordinatorError::Certificate(_) => {
            BadInput::of(format!("{flag}: {error}"))
        }
        error => anyhow::Error::new(error).context("Redis cannot be used"),
    }
}

async fn connect_to_listed(directory: OrchestratorDirectory, bus: Bus) {
    for listing in directory.listings().await.unwrap_or_default() {
        if Some(listing.realm) == bus.realm()
            && bus.ip_of(listing.engine).is_none()
            && let Err(error) = bus.meet(&listing.address).await
        {
            tracing::warn!(listing.address, %error, "an orchestrator that Redis lists cannot be joined");
        }
    }
}
