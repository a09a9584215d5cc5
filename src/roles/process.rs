//! What every role has: an HTTP port, a place on the bus, a `ready` line and a clean end.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use ::orchestrator::{Certificate, Door, HeldRole, Role, RoleError};
use anyhow::{anyhow, bail};
use axum::Router;
use bus::{Bus, Route};
use content::Pack;
use protocol::{Secret, SigningKey, calls::orchestrator};
use render_node::RenderNode;
use replica::ConnectError;
use sd_notify::NotifyState;
use store::Store;
use telemetry::Telemetry;
use tokio::{net::TcpListener, task::JoinSet};

use super::{
    folder_lock::FolderLock,
    joining::Seeds,
    signals::Signals,
    troupe::{Casting, Troupe},
};
use crate::{
    cli::{Global, Joining},
    database::Database,
    output::{BadInput, Verdict},
};

const BAD_PACK_PAUSE: Duration = Duration::from_secs(10);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Process {
    pub(super) address: SocketAddr,
    pub(super) bus: Bus,
    pub(super) telemetry: Telemetry,
    /// How long SIGTERM waits for a node's players to be moved.
    pub(super) drain_timeout: Option<Duration>,
    pub(super) store: Option<Store>,
    pub(super) folder_lock: Option<FolderLock>,
    secret: Secret,
    /// Until the process knows whose bus it is.
    bus_listener: Option<TcpListener>,
    roles: Vec<HeldRole>,
    /// Each ends when another process has taken its role.
    role_keepers: JoinSet<RoleError>,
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
        global: &Global,
    ) -> anyhow::Result<Self> {
        let listener =
            TcpListener::bind(http).await.map_err(|error| refused("--listen", http, error))?;
        let bus = Bus::new(secret);
        bus.open_to_admins(format!("{role} on {}", telemetry::host_name()));
        global.realm.inspect(|realm| bus.belong_to(*realm));
        let mut bus_listener = None;
        if let Some(address) = bus_address {
            let bound = TcpListener::bind(address).await;
            bus_listener = Some(bound.map_err(|error| refused("--bus", address, error))?);
        }
        let address = listener.local_addr()?;
        let telemetry = Telemetry::default();
        let signals = Signals::watch()?;
        Ok(Self {
            address,
            bus,
            telemetry,
            drain_timeout: None,
            store: None,
            folder_lock: None,
            secret: secret.clone(),
            bus_listener,
            roles: Vec::new(),
            role_keepers: JoinSet::new(),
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
        let routes = routes.merge(self.telemetry.health_routes());
        for door in self.doors.drain(..) {
            tokio::spawn(door.serve(routes.clone()));
        }
    }

    /// Serves the metrics beside the health routes, for a role whose port no player comes to.
    pub(super) fn serve_privately(&mut self) {
        self.serve(self.telemetry.metrics_routes());
    }

    pub(super) async fn serve_metrics_at(&self, address: SocketAddr) -> anyhow::Result<()> {
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|error| refused("--metrics", address, error))?;
        tracing::info!(address = %listener.local_addr()?, "metrics are served");
        let routes = self.telemetry.metrics_routes().merge(self.telemetry.health_routes());
        tokio::spawn(Door { listener, certificate: None, proxies: Vec::new() }.serve(routes));
        Ok(())
    }

    /// Lets peers in, once the bus knows its realm. Returns the address, if it has one.
    pub(super) fn open_bus(&mut self) -> anyhow::Result<Option<SocketAddr>> {
        let Some(listener) = self.bus_listener.take() else { return Ok(None) };
        let address = self.bus.accept(listener)?;
        tracing::info!(%address, "the bus is listening");
        Ok(Some(address))
    }

    /// Takes a role, and ends the process if another should ever take it away.
    pub(super) async fn hold(
        &mut self,
        store: &Store,
        role: Role,
        holder: String,
    ) -> anyhow::Result<()> {
        let held = HeldRole::acquire(store, role, holder).await?;
        self.roles.push(held.clone());
        let ending = self.signals.ending.clone();
        self.role_keepers.spawn(async move {
            let loss = held.keep().await;
            ending.cancel();
            loss
        });
        Ok(())
    }

    pub(super) fn seeds<'a>(&'a self, join: &'a str, patience: Duration) -> Seeds<'a> {
        Seeds { join, patience, secret: &self.secret, ending: &self.signals.ending }
    }

    /// Takes the key from a database that must be that of the realm at `--join`. The bus is asked
    /// first, since the orchestrator that founds the realm may still be starting.
    pub(super) async fn act_for_realm(
        &self,
        joining: &Joining,
        database: &Database,
        global: &Global,
    ) -> anyhow::Result<SigningKey> {
        let realm = self.seeds(&joining.join, joining.join_patience).realm(global.realm).await?;
        let key = database.realm_key(global).await?;
        let admitted = realm.admit(key.as_ref().map(|key| key.public().realm()));
        let key = admitted.map(|()| key).map_err(|stranger| {
            let name = database.name(global);
            BadInput::of(format!(
                "{name} belongs to {stranger}, whose bus this is. Give that realm's with --database"
            ))
        })?;
        let key = key.expect("a database without a realm is a stranger");
        self.bus.act_for(&key);
        Ok(key)
    }

    /// Joins a realm, and fetches its content pack.
    pub(super) async fn join(&self, joining: &Joining) -> anyhow::Result<Arc<Pack>> {
        let started = Instant::now();
        self.seeds(&joining.join, joining.join_patience).join(&self.bus).await?;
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
        mut self,
        mut casting: Casting,
        pack: Arc<Pack>,
        detail: &str,
    ) -> anyhow::Result<Verdict> {
        let mut troupe = casting.start(pack, &self.bus, &self.telemetry).await?;
        self.say_ready(detail);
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
        self.say_stopping();
        if let Some((node, timeout)) =
            troupe.node.as_ref().zip(self.drain_timeout).filter(|_| !failed)
        {
            self.drain(node, timeout).await;
        }
        saved &= troupe.stop().await;
        self.bus.stop();
        if let Some(Ok(loss)) = self.role_keepers.try_join_next() {
            bail!("this process stood still for so long that it was replaced: {loss}");
        }
        self.role_keepers.shutdown().await;
        for role in self.roles.iter().filter(|_| saved) {
            role.release().await;
        }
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
        self.say_ready(detail);
        self.signals.ending.cancelled().await;
        self.say_stopping();
        last.await;
        self.bus.stop();
        if let Some(store) = self.store {
            store.close().await;
        }
        Ok(Verdict::Passed)
    }

    fn say_ready(&self, detail: &str) {
        self.telemetry.set_ready(true);
        println!("ready {detail}");
        if let Err(error) = sd_notify::notify(&[NotifyState::Ready]) {
            tracing::warn!(%error, "systemd cannot be told that this process is ready");
        }
    }

    fn say_stopping(&self) {
        self.telemetry.set_ready(false);
        _ = sd_notify::notify(&[NotifyState::Stopping]);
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

/// An address that can be connected to from this machine.
pub(super) fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        (Ipv4Addr::LOCALHOST, address.port()).into()
    } else {
        address
    }
}
