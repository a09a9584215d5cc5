//! Finding a realm's bus: by its addresses, or through the orchestrators that are listed in Redis.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use bus::{Bus, JoinError};
use clap::Args;
use protocol::{RealmId, Secret, calls::orchestrator};
use store::{CoordinatorError, OrchestratorDirectory};
use tokio_util::sync::CancellationToken;

use crate::{output::BadInput, parsers};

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

/// Connects to the seeds that `--join` names, retrying until the timeout or a shutdown.
pub(super) struct BusJoiner<'a> {
    pub(super) options: &'a JoinOptions,
    pub(super) secret: &'a Secret,
    pub(super) shutdown: &'a CancellationToken,
}

impl BusJoiner<'_> {
    /// Joins the bus, and stays connected to its orchestrators.
    pub(super) async fn join(&self, bus: &Bus) -> anyhow::Result<()> {
        let started = Instant::now();
        let may_wait =
            || started.elapsed() < self.options.join_timeout && !self.shutdown.is_cancelled();
        match self.options.seeds.contains("://") {
            true => self.join_listed(bus, may_wait).await?,
            false => self.join_addresses(bus, may_wait).await?,
        }
        bus.follow(orchestrator::MODULE);
        Ok(())
    }

    /// Finds out which realm the bus belongs to, as a temporary peer with no modules.
    pub(super) async fn realm(&self, expected: Option<RealmId>) -> anyhow::Result<RealmId> {
        let probe = Bus::new(self.secret);
        expected.inspect(|realm| probe.belong_to(*realm));
        let joined = self.join(&probe).await;
        probe.stop();
        joined?;
        probe.realm().context("the bus at --join belongs to no realm")
    }

    async fn join_addresses(&self, bus: &Bus, may_wait: impl Fn() -> bool) -> anyhow::Result<()> {
        let message = || format!("the bus at {} cannot be joined", self.options.seeds);
        loop {
            match bus.join(&self.options.seeds).await {
                Err(JoinError::Io(_) | JoinError::Timeout) if may_wait() => {
                    tokio::time::sleep(RETRY_INTERVAL).await
                }
                Err(error @ JoinError::OtherRealm(_)) => {
                    return Err(BadInput::of(format!("{}: {error}", message())));
                }
                outcome => return outcome.with_context(message),
            }
        }
    }

    async fn join_listed(&self, bus: &Bus, may_wait: impl Fn() -> bool) -> anyhow::Result<()> {
        let directory = OrchestratorDirectory::open(&self.options.seeds, self.secret).await;
        let directory = directory.map_err(|error| redis_error("--join", error))?;
        while bus.realm().is_none() {
            let listings = directory.listings().await.unwrap_or_default();
            let realms = BTreeSet::from_iter(listings.iter().map(|listing| listing.realm));
            match Vec::from_iter(realms)[..] {
                [] if may_wait() => tokio::time::sleep(RETRY_INTERVAL).await,
                [] => bail!("Redis lists no orchestrator that has this cluster secret"),
                [only] => bus.belong_to(only),
                [one, other, ..] => {
                    let message = format!(
                        "the realms {one} and {other} both have this cluster secret; name one with --realm"
                    );
                    return Err(BadInput::of(message));
                }
            }
        }
        let own = bus.clone();
        bus.every("discover", RETRY_INTERVAL * 2, move || {
            connect_to_listed(directory.clone(), own.clone())
        });
        Ok(())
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
