//! What every role has: an HTTP port, a place on the bus, a `ready` line and a clean end.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use ::orchestrator::{Certificate, Door};
use anyhow::{Context, anyhow, bail};
use axum::Router;
use bus::{Bus, JoinError, Route};
use content::Pack;
use protocol::{Secret, calls::orchestrator};
use render_node::RenderNode;
use replica::ConnectError;
use store::Store;
use telemetry::Telemetry;
use tokio::net::TcpListener;

use super::{
    signals::Signals,
    troupe::{Casting, Troupe},
};
use crate::{cli::Joining, output::Verdict};

const BAD_PACK_PAUSE: Duration = Duration::from_secs(10);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Process {
    pub(super) address: SocketAddr,
    pub(super) bus: Bus,
    pub(super) telemetry: Telemetry,
    /// How long SIGTERM waits for a node's players to be moved.
    pub(super) drain_timeout: Option<Duration>,
    pub(super) store: Option<Store>,
    /// Until they are being served.
    doors: Vec<Door>,
    signals: Signals,
}

impl Process {
    /// Takes the ports first, so that one in use is reported before anything slow is done.
    pub(super) async fn bind(
        role: &str,
        http: SocketAddr,
        bus_address: Option<SocketAddr>,
        secret: &Secret,
    ) -> anyhow::Result<Self> {
        let listener =
            TcpListener::bind(http).await.map_err(|error| refused("--listen", http, error))?;
        let bus = Bus::new(secret);
        bus.open_to_admins(format!("{role} on {}", telemetry::host_name()));
        if let Some(address) = bus_address {
            let bound =
                bus.listen(address).await.map_err(|error| refused("--bus", address, error))?;
            tracing::info!(address = %bound, "the bus is listening");
        }
        let (address, telemetry, signals) =
            (listener.local_addr()?, Telemetry::default(), Signals::watch()?);
        Ok(Self {
            address,
            bus,
            telemetry,
            drain_timeout: None,
            store: None,
            doors: vec![Door { listener, certificate: None, proxies: Vec::new() }],
            signals,
        })
    }

    pub(super) async fn open_to_players(
        &mut self,
        https: Option<(SocketAddr, Certificate)>,
        proxies: &[ipnet::IpNet],
    ) -> anyhow::Result<()> {
        if let Some((address, certificate)) = https {
            let listener = TcpListener::bind(address)
                .await
                .map_err(|error| refused("--https", address, error))?;
            tracing::info!(address = %listener.local_addr()?, "HTTPS is listening");
            self.doors.push(Door { listener, certificate: Some(certificate), proxies: Vec::new() });
        }
        self.doors.iter_mut().for_each(|door| door.proxies = proxies.to_vec());
        Ok(())
    }

    /// Serves `routes` beside the health routes.
    pub(super) fn serve(&mut self, routes: Router) {
        let routes = routes.merge(self.telemetry.routes());
        for door in self.doors.drain(..) {
            tokio::spawn(door.serve(routes.clone()));
        }
    }

    /// Joins a bus, by its seeds or through the orchestrators that are listed in Redis.
    pub(super) async fn meet(&self, seeds: &str, patience: Duration) -> anyhow::Result<()> {
        let started = Instant::now();
        if seeds.contains("://") {
            let (board, bus) = (super::open_board(Some(seeds)).await?, self.bus.clone());
            self.bus.every("discover", CHECK_INTERVAL * 2, move || {
                meet_listed(board.clone(), bus.clone())
            });
        }
        while !seeds.contains("://") {
            let may_wait = started.elapsed() < patience && !self.signals.ending.is_cancelled();
            match self.bus.join(seeds).await {
                Err(JoinError::Io(_) | JoinError::Timeout) if may_wait => {
                    tokio::time::sleep(CHECK_INTERVAL).await
                }
                outcome => {
                    outcome.with_context(|| format!("the bus at {seeds} cannot be joined"))?;
                    break;
                }
            }
        }
        self.bus.follow(orchestrator::MODULE);
        Ok(())
    }

    /// Joins a realm, and fetches its content pack.
    pub(super) async fn join(&mut self, joining: &Joining) -> anyhow::Result<Arc<Pack>> {
        self.serve(Router::new());
        let started = Instant::now();
        self.meet(&joining.join, joining.join_patience).await?;
        let may_wait =
            || started.elapsed() < joining.join_patience && !self.signals.ending.is_cancelled();
        // The seed listens a moment before it offers anything.
        while self.bus.find(orchestrator::MODULE, Route::Any).is_empty() && may_wait() {
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
        Ok(Arc::new(replica::fetch_pack(&self.bus).await?))
    }

    /// Starts its parts, says `ready`, runs until it is told to stop, and then saves.
    pub(super) async fn run(
        self,
        mut casting: Casting,
        pack: Arc<Pack>,
        detail: &str,
    ) -> anyhow::Result<Verdict> {
        let mut troupe = casting.start(pack, &self.bus, &self.telemetry).await?;
        self.telemetry.set_ready(true);
        println!("ready {detail}");
        let mut saved = true;
        while let Some(pack) = self.watch(&troupe).await {
            tracing::info!(
                name = pack.rules.name,
                "the realm has another content pack; starting again with it"
            );
            casting.follow_on(&troupe, &pack);
            saved &= troupe.stop().await;
            troupe = casting.start(pack, &self.bus, &self.telemetry).await?;
        }
        let failed = troupe.has_failed();
        tracing::info!("stopping");
        self.telemetry.set_ready(false);
        if let Some((node, timeout)) =
            troupe.node.as_ref().zip(self.drain_timeout).filter(|_| !failed)
        {
            self.drain(node, timeout).await;
        }
        saved &= troupe.stop().await;
        self.bus.stop();
        match (self.store, saved, failed) {
            (_, false, _) => bail!("the last saves did not reach the database"),
            (_, _, true) => bail!("a part of this process has failed; the log above has the cause"),
            (Some(store), ..) => store.close().await,
            (None, ..) => {}
        }
        Ok(Verdict::Passed)
    }

    /// Says `ready`, waits until it is told to stop, and then does its last work.
    pub(super) async fn run_until_stopped(
        self,
        detail: &str,
        last: impl Future<Output = ()>,
    ) -> anyhow::Result<Verdict> {
        self.telemetry.set_ready(true);
        println!("ready {detail}");
        self.signals.ending.cancelled().await;
        self.telemetry.set_ready(false);
        last.await;
        self.bus.stop();
        if let Some(store) = self.store {
            store.close().await;
        }
        Ok(Verdict::Passed)
    }

    /// Waits for another pack, or with `None` for the process's end.
    async fn watch(&self, troupe: &Troupe) -> Option<Arc<Pack>> {
        let is_over =
            || troupe.has_failed() || troupe.node.as_ref().is_some_and(RenderNode::has_left);
        let watching = async {
            while !is_over() {
                tokio::time::sleep(CHECK_INTERVAL).await;
                match replica::fetch_other_pack(&self.bus, &troupe.pack).await {
                    Ok(Some(pack)) => return Some(Arc::new(pack)),
                    Ok(None) | Err(ConnectError::Bus(_)) => {}
                    Err(error) => {
                        tracing::error!(%error, "keeping the old content pack");
                        tokio::time::sleep(BAD_PACK_PAUSE).await;
                    }
                }
            }
            None
        };
        self.signals.ending.run_until_cancelled(watching).await.flatten()
    }

    /// Gives the orchestrators time to move a node's players away. Ctrl-C does not wait for that.
    async fn drain(&self, node: &RenderNode, timeout: Duration) {
        node.leave();
        let emptied = async {
            while !node.has_left() {
                tokio::time::sleep(CHECK_INTERVAL).await;
            }
        };
        if let Some(Err(_)) = self
            .signals
            .interrupted
            .run_until_cancelled(tokio::time::timeout(timeout, emptied))
            .await
        {
            tracing::warn!(
                "--drain-timeout has passed, and no other node has taken the last players"
            );
        }
    }
}

fn refused(flag: &str, address: SocketAddr, error: std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "{address} is already in use. Stop what is using it, or choose another address with {flag}"
        ),
        _ => anyhow!("cannot listen on {address}: {error}. Choose another address with {flag}"),
    }
}

async fn meet_listed(board: store::Board, bus: Bus) {
    for (engine, address) in board.engines().await.unwrap_or_default() {
        if bus.ip_of(engine).is_none()
            && let Err(error) = bus.meet(&address).await
        {
            tracing::warn!(%address, %error, "an orchestrator that Redis lists cannot be joined");
        }
    }
}

/// An address that can be connected to from this machine.
pub(super) fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        (Ipv4Addr::LOCALHOST, address.port()).into()
    } else {
        address
    }
}
