//! What every role has: an HTTP port, a bus, a `ready` line and a graceful shutdown.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, anyhow, bail, ensure};
use axum::Router;
use bus::Bus;
use content::Pack;
use orchestrator::{ExclusiveRole, HeldRole, HttpListener, RoleError, TlsCertificate};
use protocol::Secret;
use render_node::RenderNode;
use replica::ConnectError;
use sd_notify::NotifyState;
use store::Store;
use telemetry::Telemetry;
use tokio::{net::TcpListener, task::JoinSet};

use super::{
    folder_lock::FolderLock,
    services::{RunningServices, ServiceSettings},
};
use crate::{
    options::GlobalOptions,
    output::{CommandResult, ExitStatus},
    signals::ShutdownSignals,
};

const BAD_PACK_BACKOFF: Duration = Duration::from_secs(10);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Process {
    pub(super) address: SocketAddr,
    pub(super) bus: Bus,
    pub(super) telemetry: Telemetry,
    /// How long SIGTERM waits for a node's players to be moved.
    pub(super) drain_timeout: Option<Duration>,
    pub(super) store: Option<Store>,
    pub(super) folder_lock: Option<FolderLock>,
    pub(super) secret: Secret,
    pub(super) signals: ShutdownSignals,
    /// Bound, but not accepting until the process knows its realm.
    bus_listener: Option<TcpListener>,
    roles: Vec<HeldRole>,
    /// Each ends when another process has taken its role.
    role_renewals: JoinSet<RoleError>,
    /// Bound, but not yet served.
    http_listeners: Vec<HttpListener>,
}

impl Process {
    /// Binds the ports first, so that one in use is reported before anything slow is done.
    pub(super) async fn bind(
        role: &str,
        http: SocketAddr,
        bus_address: Option<SocketAddr>,
        secret: Secret,
        global: &GlobalOptions,
    ) -> Result<Self> {
        let listener = listen("--listen", http).await?;
        let bus = Bus::new(&secret);
        bus.open_to_admins(format!("{role} on {}", telemetry::host_name()));
        global.realm.inspect(|realm| bus.belong_to(*realm));
        let bus_listener = match bus_address {
            Some(address) => Some(listen("--bus", address).await?),
            None => None,
        };
        Ok(Self {
            address: listener.local_addr()?,
            bus,
            telemetry: Telemetry::default(),
            drain_timeout: None,
            store: None,
            folder_lock: None,
            secret,
            bus_listener,
            roles: Vec::new(),
            role_renewals: JoinSet::new(),
            http_listeners: vec![plain_http(listener)],
            signals: ShutdownSignals::watch()?,
        })
    }

    /// Its HTTP port, as this machine reaches it.
    pub(super) fn url(&self) -> String {
        format!("http://{}", reachable(self.address))
    }

    pub(super) async fn bind_https(&mut self, at: SocketAddr, tls: TlsCertificate) -> Result<()> {
        let listener = listen("--https", at).await?;
        tracing::info!(address = %listener.local_addr()?, "HTTPS is listening");
        self.http_listeners.push(HttpListener { certificate: Some(tls), ..plain_http(listener) });
        Ok(())
    }

    /// Serves `routes` beside the health routes.
    pub(super) fn serve(&mut self, routes: Router, trusted_proxies: &[ipnet::IpNet]) {
        let routes = routes.merge(self.telemetry.health_routes());
        for mut listener in self.http_listeners.drain(..) {
            listener.proxies = trusted_proxies.to_vec();
            tokio::spawn(listener.serve(routes.clone()));
        }
    }

    /// Serves the metrics beside the health routes, for a role whose port is not public.
    pub(super) fn serve_metrics(&mut self) {
        self.serve(self.telemetry.metrics_routes(), &[]);
    }

    pub(super) async fn serve_metrics_at(&self, address: SocketAddr) -> Result<()> {
        let listener = listen("--metrics", address).await?;
        tracing::info!(address = %listener.local_addr()?, "metrics are served");
        let routes = self.telemetry.metrics_routes().merge(self.telemetry.health_routes());
        tokio::spawn(plain_http(listener).serve(routes));
        Ok(())
    }

    /// Starts accepting peers, once the bus knows its realm. Returns the address, if it has one.
    pub(super) fn open_bus(&mut self) -> Result<Option<SocketAddr>> {
        let Some(listener) = self.bus_listener.take() else { return Ok(None) };
        let address = self.bus.accept(listener)?;
        tracing::info!(%address, "the bus is listening");
        Ok(Some(address))
    }

    /// Acquires a role's lease, and shuts the process down if the lease is ever lost.
    pub(super) async fn acquire_role(
        &mut self,
        store: &Store,
        role: ExclusiveRole,
        holder: String,
    ) -> Result<()> {
        let held = HeldRole::acquire(store, role, holder).await?;
        self.roles.push(held.clone());
        let shutdown = self.signals.shutdown.clone();
        self.role_renewals.spawn(async move {
            let loss = held.renew_until_lost().await;
            shutdown.cancel();
            loss
        });
        Ok(())
    }

    /// Starts the services, prints `ready`, runs until a shutdown, and then saves.
    pub(super) async fn run(
        mut self,
        mut settings: ServiceSettings,
        pack: Arc<Pack>,
        detail: &str,
    ) -> CommandResult {
        let mut services = settings.start(pack, &self.bus, &self.telemetry).await?;
        self.notify_ready(detail);
        let mut saved = true;
        while let Some(pack) = self.next_pack(&services).await {
            let name = &pack.rules.name;
            tracing::info!(name, "the realm has another content pack; starting again with it");
            settings.carry_over(&services, &pack);
            saved &= services.stop().await;
            services = settings.start(pack, &self.bus, &self.telemetry).await?;
        }
        let failed = services.has_failed();
        tracing::info!("stopping");
        self.notify_stopping();
        if !failed && let (Some(node), Some(timeout)) = (&services.node, self.drain_timeout) {
            self.drain(node, timeout).await;
        }
        saved &= services.stop().await;
        self.bus.stop();
        if let Some(Ok(loss)) = self.role_renewals.try_join_next() {
            bail!("this process stood still for so long that it was replaced: {loss}");
        }
        self.role_renewals.shutdown().await;
        for role in self.roles.iter().filter(|_| saved) {
            role.release().await;
        }
        ensure!(saved, "the last saves did not reach the database");
        ensure!(!failed, "a part of this process has failed; the log above has the cause");
        if let Some(store) = self.store {
            store.close().await;
        }
        Ok(ExitStatus::Success)
    }

    /// Prints `ready`, waits for a shutdown, and then runs `cleanup`.
    pub(super) async fn run_until_stopped(
        self,
        detail: &str,
        cleanup: impl Future<Output = ()>,
    ) -> CommandResult {
        self.notify_ready(detail);
        self.signals.shutdown.cancelled().await;
        self.notify_stopping();
        cleanup.await;
        self.bus.stop();
        if let Some(store) = self.store {
            store.close().await;
        }
        Ok(ExitStatus::Success)
    }

    fn notify_ready(&self, detail: &str) {
        self.telemetry.set_ready(true);
        println!("ready {detail}");
        if let Err(error) = sd_notify::notify(&[NotifyState::Ready]) {
            tracing::warn!(%error, "systemd cannot be told that this process is ready");
        }
    }

    fn notify_stopping(&self) {
        self.telemetry.set_ready(false);
        _ = sd_notify::notify(&[NotifyState::Stopping]);
    }

    /// Returns the realm's next pack, or `None` once the process should stop.
    async fn next_pack(&self, services: &RunningServices) -> Option<Arc<Pack>> {
        let is_over =
            || services.has_failed() || services.node.as_ref().is_some_and(RenderNode::has_left);
        let watching = async {
            while !is_over() {
                tokio::time::sleep(CHECK_INTERVAL).await;
                match replica::fetch_other_pack(&self.bus, &services.pack).await {
                    Ok(Some(pack)) => return Some(Arc::new(pack)),
                    Ok(None) | Err(ConnectError::Bus(_)) => {}
                    Err(error) => {
                        tracing::error!(%error, "keeping the old content pack");
                        tokio::time::sleep(BAD_PACK_BACKOFF).await;
                    }
                }
            }
            None
        };
        self.signals.shutdown.run_until_cancelled(watching).await.flatten()
    }

    /// Gives the orchestrators time to move a node's players away. Ctrl-C does not wait for that.
    async fn drain(&self, node: &RenderNode, timeout: Duration) {
        node.leave();
        let emptied = async {
            while !node.has_left() {
                tokio::time::sleep(CHECK_INTERVAL).await;
            }
        };
        let emptied = tokio::time::timeout(timeout, emptied);
        if let Some(Err(_)) = self.signals.interrupted.run_until_cancelled(emptied).await {
            tracing::warn!(
                "--drain-timeout has passed, and no other node has taken the last players"
            );
        }
    }
}

fn plain_http(listener: TcpListener) -> HttpListener {
    HttpListener { listener, certificate: None, proxies: Vec::new() }
}

async fn listen(flag: &str, address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "{address} is already in use. Stop what is using it, or choose another address with {flag}"
        ),
        _ => anyhow!("cannot listen on {address}: {error}. Choose another address with {flag}"),
    })
}

/// An address that can be connected to from this machine.
pub(super) fn reachable(address: SocketAddr) -> SocketAddr {
    let is_wildcard = address.ip().is_unspecified();
    if is_wildcard { (Ipv4Addr::LOCALHOST, address.port()).into() } else { address }
}
