//! `realmcast orchestrator`, and the start-up that `serve` shares with it.

use std::{
    net::{SocketAddr, UdpSocket},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use content::Pack;
use orchestrator::{
    ExclusiveRole, HeldRole, OrchestratorSettings, StartError,
    placement::{PlacementStrategy, Risk},
    scaling::{NodeProvider, ScalingSettings},
};
use protocol::{Secret, SigningKey};
use store::{Coordinator, OrchestratorDirectory, Store};

use super::{
    folder_lock::FolderLock,
    ingress::IngressOptions,
    join::redis_error,
    process::{Process, reachable},
    scaler::ScalerOptions,
    services::ServiceSettings,
};
use crate::{
    content_pack::read_pack,
    database::{Database, DatabaseOptions},
    options::GlobalOptions,
    output::{BadInput, CommandResult},
    parsers,
};

/// A documentation address (RFC 5737), for finding the default route. Nothing is sent to it.
const INTERNET_ADDRESS: &str = "192.0.2.1:9";

#[derive(Args)]
pub(crate) struct OrchestratorArguments {
    /// Where the page and the API are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = parsers::address)]
    listen: SocketAddr,
    /// Where other roles join
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7400", value_parser = parsers::address)]
    bus: SocketAddr,
    /// The bus's address as other machines are told it [default: the one that leads to Redis, PostgreSQL or the internet]
    #[arg(long, value_name = "HOST[:PORT]")]
    advertise: Option<render_node::AnnouncedAddress>,
    /// A private address for /metrics and the health routes, which need no token there
    #[arg(long, value_name = "ADDR", value_parser = parsers::address)]
    metrics: Option<SocketAddr>,
    /// The acceptable share of late frames, such as 0.01 or 1%
    #[arg(long, value_name = "P", default_value_t)]
    risk: Risk,
    /// fill: use few devices, so that others can be released; spread: use them all evenly
    #[arg(long, value_name = "fill|spread", default_value_t)]
    placement: PlacementStrategy,
    /// A content pack to run instead of the bundled game
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseOptions,
    /// Share the queue with other orchestrators through Redis, as redis://[:PASSWORD@]HOST, or rediss:// for TLS
    #[arg(long, value_name = "URL", hide_default_value = true)]
    redis: Option<String>,
    /// Delete a guest who has stayed away for this much of the realm's uptime
    #[arg(long, value_name = "D", default_value = "30d", value_parser = parsers::duration)]
    guest_expiry: Duration,
    #[command(flatten)]
    pub(super) ingress: IngressOptions,
    #[command(flatten)]
    scaler: ScalerOptions,
}

pub(super) struct StartedOrchestrator {
    pub(super) process: Process,
    pub(super) pack: Arc<Pack>,
    pub(super) store: Store,
    pub(super) realm_key: SigningKey,
}

pub(crate) async fn run(arguments: OrchestratorArguments, global: &GlobalOptions) -> CommandResult {
    let StartedOrchestrator { process, pack, .. } = start(&arguments, false, global).await?;
    let url = process.url();
    process.run(ServiceSettings::default(), pack, &url).await
}

pub(super) async fn start(
    arguments: &OrchestratorArguments,
    is_whole_realm: bool,
    global: &GlobalOptions,
) -> Result<StartedOrchestrator> {
    let OrchestratorArguments { listen, bus, ref ingress, .. } = *arguments;
    let pack = arguments.content.as_deref().map(read_pack).transpose().map_err(BadInput::of)?;
    for note in pack.iter().flat_map(|pack| &pack.notes) {
        tracing::warn!("{note}");
    }
    let scaling = arguments.scaler.scaling(listen.ip())?;
    let certificate = ingress.certificate()?;
    let relays = ingress.relays()?;
    let cluster_secret = global.cluster_secret().find_or_generate()?;
    let admin_token = global.admin_token().find_or_generate()?;
    let role = if is_whole_realm { "serve" } else { "orchestrator" };
    let mut process =
        Process::bind(role, listen, Some(bus), cluster_secret.clone(), global).await?;
    if let Some((address, certificate)) = ingress.https.zip(certificate) {
        process.bind_https(address, certificate).await?;
    }
    if let Some(address) = arguments.metrics {
        process.serve_metrics_at(address).await?;
    }

    let database = arguments.database.locate(global);
    let directory = match &arguments.redis {
        Some(url) => Some(open_directory(url, &cluster_secret, &database).await?),
        None => None,
    };
    if is_whole_realm || directory.is_none() {
        process.folder_lock = FolderLock::take(&global.data, is_whole_realm)?;
    }
    let holder = process.folder_lock.as_ref().and_then(FolderLock::holder);
    let holder = holder.unwrap_or_else(|| process.bus.id().to_string());
    let (store, realm_key) = database.open_realm(global.realm).await?;
    let realm = realm_key.public().realm();
    tracing::info!(%realm, "the database is open");
    process.store = Some(store.clone());
    if is_whole_realm {
        process.acquire_role(&store, ExclusiveRole::WholeRealm, holder.clone()).await?;
    }
    let coordinator = match &arguments.redis {
        Some(url) => Coordinator::open(url, realm, &cluster_secret).await,
        None => Ok(Coordinator::in_memory()),
    };
    let coordinator = coordinator.map_err(|error| redis_error("--redis", error))?;
    acquire_queue_role(&mut process, &store, &coordinator, holder).await?;
    process.bus.act_for(&realm_key);
    let bus = process.open_bus()?.unwrap_or(bus);

    let servers = directory.iter().map(OrchestratorDirectory::server).chain(store.server());
    let uses_commands =
        matches!(scaling, Some(ScalingSettings { provider: NodeProvider::Commands { .. }, .. }));
    let bus_address = match (&arguments.advertise, routable_address(bus, servers)) {
        (Some(given), _) => given.with_default_port(bus.port()),
        (None, Some(found)) => found.to_string(),
        (None, None) if uses_commands => {
            return Err(BadInput::of(format!(
                "--scaler command has to tell nodes where the bus {bus} is, and this machine's \
                 address cannot be found. Give it with --advertise"
            )));
        }
        (None, None) => reachable(bus).to_string(),
    };
    let settings = OrchestratorSettings {
        realm_key: realm_key.clone(),
        cluster_secret,
        admin_token,
        risk: arguments.risk,
        strategy: arguments.placement,
        guest_expiry: arguments.guest_expiry,
        trusted_proxies: ingress.trusted_proxy.clone(),
        guests_per_address: ingress.guests_per_address,
        relays,
        bus_address,
        local_bus_address: reachable(bus).to_string(),
        directory,
        scaling,
    };
    let bus = process.bus.as_module(protocol::calls::orchestrator::MODULE);
    let started =
        orchestrator::start(settings, &bus, pack, store.clone(), coordinator, &process.telemetry);
    let (routes, pack) = started.await.map_err(|error| match error {
        StartError::Pack(_) => BadInput::of(error),
        error => error.into(),
    })?;
    process.serve(routes, &ingress.trusted_proxy);
    Ok(StartedOrchestrator { process, pack, store, realm_key })
}

/// Refuses an orchestrator that would create a second realm only for want of `--database`.
async fn open_directory(
    url: &str,
    secret: &Secret,
    database: &Database,
) -> Result<OrchestratorDirectory> {
    let failure = |error| redis_error("--redis", error);
    let directory = OrchestratorDirectory::open(url, secret).await.map_err(failure)?;
    let is_missing = database.file.as_ref().is_some_and(|file| !file.exists());
    let is_new = is_missing && database.data_folder.is_some();
    if let Some(listing) = directory.listings().await.map_err(failure)?.first().filter(|_| is_new) {
        return Err(BadInput::of(format!(
            "Redis lists the realm {} with this cluster secret, and {} belongs to no realm. Give \
             the realm's with --database",
            listing.realm, database.name
        )));
    }
    Ok(directory)
}

/// Orchestrators that share a coordinator hold the role together, under its id.
async fn acquire_queue_role(
    process: &mut Process,
    store: &Store,
    coordinator: &Coordinator,
    own_name: String,
) -> Result<()> {
    let read_id = async || coordinator.id().await.map_err(|error| redis_error("--redis", error));
    let Some(mut id) = read_id().await? else {
        return process.acquire_role(store, ExclusiveRole::Queue, own_name).await;
    };
    let holder = |id| format!("{}{id}", HeldRole::REDIS_HOLDER_PREFIX);
    while let Err(refusal) = process.acquire_role(store, ExclusiveRole::Queue, holder(id)).await {
        // A Redis that has just come back empty gets its id again from those that hold the role.
        tokio::time::sleep(HeldRole::RENEWAL_INTERVAL).await;
        id = read_id().await?.filter(|restored| *restored != id).ok_or(refusal)?;
    }
    let coordinator = coordinator.clone();
    process.bus.every("renew the coordinator id", HeldRole::RENEWAL_INTERVAL / 4, move || {
        let coordinator = coordinator.clone();
        async move { _ = coordinator.restore_id(id).await }
    });
    Ok(())
}

/// For a bus on a wildcard address, the local address that routes to the farm's `servers`, since
/// other machines are likely on that network. `None` if the machine has only loopback.
fn routable_address(bus: SocketAddr, servers: impl Iterator<Item = String>) -> Option<SocketAddr> {
    if !bus.ip().is_unspecified() {
        return Some(bus);
    }
    let towards = |server: String| {
        let probe = UdpSocket::bind((bus.ip(), 0)).ok()?;
        probe.connect(server).ok()?;
        let own = probe.local_addr().ok()?.ip().to_canonical();
        (!own.is_loopback()).then_some(SocketAddr::new(own, bus.port()))
    };
    servers.chain([INTERNET_ADDRESS.to_owned()]).find_map(towards)
}
