//! The long-running roles, each put together from the same parts.

mod process;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use content::Pack;
use game_server::{StartError, World, WorldSettings};
use loadtest::{Client, Swarm, SwarmPlan};
use orchestrator::OrchestratorSettings;
use protocol::Secret;
use render_node::{NodeSettings, RenderNode};
use store::Store;

pub(crate) use self::process::interruption;
use self::process::{Process, reachable};
use crate::{
    cli::{
        Global, NodeOptions, OrchestratorArguments, RenderArguments, ServeArguments,
        WorldArguments, WorldOptions,
    },
    output::{BadInput, Verdict},
    secrets::Kind,
};

pub(crate) async fn serve(arguments: ServeArguments, global: &Global) -> anyhow::Result<Verdict> {
    let (mut process, pack, store, secret) = front_door(&arguments.orchestrator, global).await?;
    if !arguments.no_render {
        start_node(&mut process, arguments.node, &pack).await?;
    }
    start_world(&mut process, arguments.world, Vec::new(), &pack, store)?;
    let url = format!("http://{}", reachable(process.address));
    let mut swarm = Swarm::new(
        Client::new(&url, secret.tester_token())?,
        &process.bus,
        pack,
        SwarmPlan::default(),
    );
    swarm.recruit(arguments.bots).await.context("the bots cannot join")?;
    if let Some(problem) = swarm.first_problem() {
        tracing::warn!("{problem}");
    }
    process.run(&url).await
}

pub(crate) async fn orchestrator(
    arguments: OrchestratorArguments,
    global: &Global,
) -> anyhow::Result<Verdict> {
    let (process, ..) = front_door(&arguments, global).await?;
    let url = format!("http://{}", reachable(process.address));
    process.run(&url).await
}

pub(crate) async fn world(arguments: WorldArguments, global: &Global) -> anyhow::Result<Verdict> {
    let mut process =
        Process::bind(arguments.joining.listen, Some(arguments.bus), &Kind::Cluster.find(global)?)
            .await?;
    let pack = process.join(&arguments.joining.join).await?;
    let store = arguments.database.open(global).await?;
    process.store = Some(store.clone());
    start_world(&mut process, arguments.world, arguments.zone, &pack, store)?;
    let detail = format!("world {} http://{}", process.bus.id(), reachable(process.address));
    process.run(&detail).await
}

pub(crate) async fn render(arguments: RenderArguments, global: &Global) -> anyhow::Result<Verdict> {
    let mut process =
        Process::bind(arguments.joining.listen, None, &Kind::Cluster.find(global)?).await?;
    let pack = process.join(&arguments.joining.join).await?;
    start_node(&mut process, arguments.node, &pack).await?;
    let detail = format!("render {} http://{}", process.bus.id(), reachable(process.address));
    process.run(&detail).await
}

async fn front_door(
    arguments: &OrchestratorArguments,
    global: &Global,
) -> anyhow::Result<(Process, Arc<Pack>, Store, Secret)> {
    let pack = Arc::new(
        arguments
            .content
            .as_deref()
            .map_or_else(|| Ok(Pack::bundled()), Pack::read)
            .map_err(BadInput::of)?,
    );
    let (cluster_secret, admin_token) =
        (Kind::Cluster.find_or_generate(global)?, Kind::Admin.find_or_generate(global)?);
    let mut process = Process::bind(arguments.listen, Some(arguments.bus), &cluster_secret).await?;
    let store = arguments.database.open(global).await?;
    process.store = Some(store.clone());
    let settings = OrchestratorSettings {
        cluster_secret: cluster_secret.clone(),
        admin_token,
        risk: arguments.risk,
        strategy: arguments.placement,
        guest_expiry: arguments.guest_expiry,
        trusted_proxies: arguments.trusted_proxy.clone(),
    };
    let routes = orchestrator::start(
        settings,
        &process.bus,
        pack.clone(),
        store.clone(),
        &process.telemetry,
    )
    .await?;
    process.serve(routes);
    Ok((process, pack, store, cluster_secret))
}

fn start_world(
    process: &mut Process,
    options: WorldOptions,
    zones: Vec<String>,
    pack: &Arc<Pack>,
    store: Store,
) -> anyhow::Result<()> {
    let link = options
        .state_link
        .unwrap_or(SocketAddr::new(process.bus.address().unwrap_or(process.address).ip(), 0));
    let world = World::start(
        WorldSettings { link, zones, record: options.record },
        &process.bus,
        pack.clone(),
        store,
        &process.telemetry,
    );
    process.world = Some(world.map_err(|error| match error {
        StartError::NoSuchZone(..) | StartError::Recording(..) => BadInput::of(error),
        error => error.into(),
    })?);
    Ok(())
}

async fn start_node(
    process: &mut Process,
    options: NodeOptions,
    pack: &Arc<Pack>,
) -> anyhow::Result<()> {
    let NodeOptions {
        media,
        announce,
        max_views,
        uplink_mbps,
        adapter,
        device,
        encoder,
        require_hardware,
    } = options;
    let media = media.unwrap_or(SocketAddr::new(process.address.ip(), 0));
    let settings = NodeSettings {
        media,
        announce,
        max_views,
        uplink_mbps: uplink_mbps as u32,
        adapter,
        device,
        encoder: encoder.0,
        require_hardware,
    };
    let node = RenderNode::start(settings, &process.bus, pack.clone(), &process.telemetry).await;
    process.node = Some(node?);
    Ok(())
}
