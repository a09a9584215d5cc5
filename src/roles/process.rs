//! What every role has: an HTTP port, a place on the bus, a `ready` line and a clean end.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow, bail};
use axum::{Router, serve::ListenerExt};
use bus::{Bus, JoinError};
use content::Pack;
use game_server::World;
use protocol::Secret;
use render_node::RenderNode;
use store::Store;
use telemetry::Telemetry;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

use crate::output::Verdict;

/// How long a role keeps trying a seed that is not listening yet, as when all start together.
const SEED_PATIENCE: Duration = Duration::from_secs(5);

const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Process {
    pub(super) address: SocketAddr,
    pub(super) bus: Bus,
    pub(super) telemetry: Telemetry,
    pub(super) world: Option<World>,
    pub(super) node: Option<RenderNode>,
    pub(super) store: Option<Store>,
    /// Until it is being served.
    listener: Option<TcpListener>,
    interrupted: CancellationToken,
}

impl Process {
    /// Takes the ports first, so that one in use is reported before anything slow is done.
    pub(super) async fn bind(
        http: SocketAddr,
        bus_address: Option<SocketAddr>,
        secret: &Secret,
    ) -> anyhow::Result<Self> {
        let refused = |flag: &str, address, error: std::io::Error| match error.kind() {
            ErrorKind::AddrInUse => anyhow!(
                "{address} is already in use. Stop what is using it, or choose another address with {flag}"
            ),
            _ => anyhow!("cannot listen on {address}: {error}. Choose another address with {flag}"),
        };
        let listener =
            TcpListener::bind(http).await.map_err(|error| refused("--listen", http, error))?;
        let bus = Bus::new(secret);
        if let Some(address) = bus_address {
            let bound =
                bus.listen(address).await.map_err(|error| refused("--bus", address, error))?;
            tracing::info!(address = %bound, "the bus is listening");
        }
        let (address, telemetry, interrupted) =
            (listener.local_addr()?, Telemetry::default(), interruption()?);
        Ok(Self {
            address,
            bus,
            telemetry,
            world: None,
            node: None,
            store: None,
            listener: Some(listener),
            interrupted,
        })
    }

    /// Serves `routes` beside the health routes.
    pub(super) fn serve(&mut self, routes: Router) {
        if let Some(listener) = self.listener.take() {
            let service = routes
                .merge(self.telemetry.routes())
                .into_make_service_with_connect_info::<SocketAddr>();
            tokio::spawn(
                axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), service)
                    .into_future(),
            );
        }
    }

    /// Joins a realm, and fetches its content pack.
    pub(super) async fn join(&mut self, seed: &str) -> anyhow::Result<Arc<Pack>> {
        self.serve(Router::new());
        let started = Instant::now();
        loop {
            match self.bus.join(seed).await {
                Err(JoinError::Io(error))
                    if error.kind() == ErrorKind::ConnectionRefused
                        && started.elapsed() < SEED_PATIENCE =>
                {
                    tokio::time::sleep(CHECK_INTERVAL).await;
                }
                outcome => {
                    break outcome
                        .with_context(|| format!("the bus at {seed} cannot be joined"))?;
                }
            }
        }
        // The seed listens a moment before it offers anything.
        while self.bus.find(protocol::calls::orchestrator::MODULE, bus::Route::Any).is_empty()
            && started.elapsed() < SEED_PATIENCE
        {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
        Ok(Arc::new(replica::fetch_pack(&self.bus).await?))
    }

    /// Says `ready`, runs until it is told to stop, and then saves.
    pub(super) async fn run(self, detail: &str) -> anyhow::Result<Verdict> {
        self.telemetry.set_ready(true);
        println!("ready {detail}");
        let has_failed = || {
            self.world.as_ref().is_some_and(World::has_failed)
                || self.node.as_ref().is_some_and(RenderNode::has_failed)
        };
        while !has_failed()
            && tokio::time::timeout(CHECK_INTERVAL, self.interrupted.cancelled()).await.is_err()
        {
        }
        let failed = has_failed();

        tracing::info!("stopping");
        self.telemetry.set_ready(false);
        if let Some(node) = self.node {
            node.stop().await;
        }
        let saved = match self.world {
            Some(world) => world.stop().await,
            None => true,
        };
        self.bus.stop();
        match (self.store, saved, failed) {
            (_, false, _) => bail!("the last saves did not reach the database"),
            (_, _, true) => bail!("a part of this process has failed; the log above has the cause"),
            (Some(store), ..) => store.close().await,
            (None, ..) => {}
        }
        Ok(Verdict::Passed)
    }
}

/// A token that Ctrl-C or SIGTERM cancels. A second Ctrl-C ends the process at once.
pub(crate) fn interruption() -> std::io::Result<CancellationToken> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, token) = (signal(kind)?, token.clone());
        tokio::spawn(async move {
            signals.recv().await;
            token.cancel();
            // A terminal and `make` can each pass on the same keypress.
            let first = std::time::Instant::now();
            while kind == SignalKind::interrupt() && signals.recv().await.is_some() {
                if first.elapsed().as_secs() >= 1 {
                    std::process::exit(1);
                }
            }
        });
    }
    Ok(token)
}

/// An address that can be connected to from this machine.
pub(super) fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        (Ipv4Addr::LOCALHOST, address.port()).into()
    } else {
        address
    }
}
