//! The long-running roles, each put together from the same parts.

mod engine;
mod entrance;
mod physics;
mod process;
mod scaler;
mod signals;
mod troupe;

use std::{
    net::{SocketAddr, UdpSocket},
    sync::Arc,
};

use anyhow::Context;
use content::Pack;
use game_server::WorldSettings;
use loadtest::Client;
use orchestrator::OrchestratorSettings;
use protocol::Secret;
use render_node::{Calibrating, NodeSettings};
use store::{Board, BoardError, Store};

pub(crate) use self::{
    engine::{EngineArguments, ScriptOptions, engine},
    entrance::EntranceOptions,
    physics::{PhysicsArguments, PhysicsOptions, run as physics},
    scaler::ScalerOptions,
    signals::interruption,
};
use self::{
    process::{Process, reachable},
    troupe::Casting,
};
use crate::{
    cli::{
        Calibrate, Global, NodeOptions, OrchestratorArguments, RenderArguments, ServeArguments,
        WorldArguments, WorldOptions,
    },
    output::{BadInput, Verdict},
    secrets::Kind,
};

pub(crate) async fn serve(arguments: ServeArguments, global: &Global) -> anyhow::Result<Verdict> {
    let (process, pack, store, secret) =
        front_door("serve", &arguments.orchestrator, global).await?;
    let url = format!("http://{}", reachable(process.address));
    physics::provide(&process);
    let world = WorldSettings {
        is_whole_realm: true,
        ..world_settings(&process, arguments.world, Vec::new())
    };
    let outermost = arguments.orchestrator.entrance.https.unwrap_or(process.address);
    let casting = Casting {
        node: (!arguments.no_render).then(|| node_settings(outermost.ip(), arguments.node)),
        world: Some((world, store)),
        bots: Some((Client::new(&url, secret.tester_token())?, arguments.bots)),
    };
    process.run(casting, pack, &url).await
}

pub(crate) async fn orchestrator(
    arguments: OrchestratorArguments,
    global: &Global,
) -> anyhow::Result<Verdict> {
    let (process, pack, ..) = front_door("orchestrator", &arguments, global).await?;
    let url = format!("http://{}", reachable(process.address));
    process.run(Casting::default(), pack, &url).await
}

pub(crate) async fn world(arguments: WorldArguments, global: &Global) -> anyhow::Result<Verdict> {
    let mut process = Process::bind(
        "world",
        arguments.joining.listen,
        Some(arguments.bus),
        &Kind::Cluster.find(global)?,
    )
    .await?;
    let pack = process.join(&arguments.joining).await?;
    process.bus.follow(protocol::calls::world::MODULE);
    physics::provide(&process);
    let store = arguments.database.open(global).await?;
    process.store = Some(store.clone());
    let world = Some((world_settings(&process, arguments.world, arguments.zone), store));
    let detail = format!("world {} http://{}", process.bus.id(), reachable(process.address));
    process.run(Casting { world, ..Casting::default() }, pack, &detail).await
}

pub(crate) async fn render(arguments: RenderArguments, global: &Global) -> anyhow::Result<Verdict> {
    let mut process =
        Process::bind("render", arguments.joining.listen, None, &Kind::Cluster.find(global)?)
            .await?;
    let pack = process.join(&arguments.joining).await?;
    process.drain_timeout = Some(arguments.drain_timeout);
    let node = Some(node_settings(process.address.ip(), arguments.node));
    let detail = format!("render {} http://{}", process.bus.id(), reachable(process.address));
    process.run(Casting { node, ..Casting::default() }, pack, &detail).await
}

async fn front_door(
    role: &str,
    arguments: &OrchestratorArguments,
    global: &Global,
) -> anyhow::Result<(Process, Arc<Pack>, Store, Secret)> {
    let pack = arguments
        .content
        .as_deref()
        .map(crate::tools::read_pack)
        .transpose()
        .map_err(BadInput::of)?;
    let scaling = arguments.scaler.scaling(arguments.listen.ip())?;
    let (https, relays) = (arguments.entrance.https()?, arguments.entrance.relays()?);
    let (cluster_secret, admin_token) =
        (Kind::Cluster.find_or_generate(global)?, Kind::Admin.find_or_generate(global)?);
    let mut process =
        Process::bind(role, arguments.listen, Some(arguments.bus), &cluster_secret).await?;
    process.open_to_players(https, &arguments.entrance.trusted_proxy).await?;
    let (store, board) =
        (arguments.database.open(global).await?, open_board(arguments.redis.as_deref()).await?);
    process.store = Some(store.clone());
    let settings = OrchestratorSettings {
        cluster_secret: cluster_secret.clone(),
        admin_token,
        risk: arguments.risk,
        strategy: arguments.placement,
        guest_expiry: arguments.guest_expiry,
        trusted_proxies: arguments.entrance.trusted_proxy.clone(),
        guests_per_address: arguments.entrance.guests_per_address,
        relays,
        bus_address: as_others_see_it(process.bus.address().unwrap_or(arguments.bus), &board),
        scaling,
    };
    let (routes, pack) = orchestrator::start(
        settings,
        &process.bus.as_module(protocol::calls::orchestrator::MODULE),
        pack,
        (store.clone(), board),
        &process.telemetry,
    )
    .await?;
    process.serve(routes);
    Ok((process, pack, store, cluster_secret))
}

/// The URL may hold a password, so no error repeats it.
pub(super) async fn open_board(redis: Option<&str>) -> anyhow::Result<Board> {
    let Some(url) = redis else { return Ok(Board::in_memory()) };
    match Board::open(url).await {
        Err(error @ BoardError::UnknownUrl) => Err(BadInput::of(format!("--redis: {error}"))),
        opened => opened.context("Redis cannot be used"),
    }
}

/// Of a machine's addresses, the one that leads to Redis is the one that the farm shares.
fn as_others_see_it(bus: SocketAddr, board: &Board) -> SocketAddr {
    let towards = |server: String| {
        let probe = UdpSocket::bind((bus.ip(), 0)).ok()?;
        probe.connect(server).ok()?;
        Some(SocketAddr::new(probe.local_addr().ok()?.ip(), bus.port()))
    };
    board.server().filter(|_| bus.ip().is_unspecified()).and_then(towards).unwrap_or(reachable(bus))
}

fn world_settings(process: &Process, options: WorldOptions, zones: Vec<String>) -> WorldSettings {
    let any_port = SocketAddr::new(process.bus.address().unwrap_or(process.address).ip(), 0);
    WorldSettings {
        link: options.state_link.unwrap_or(any_port),
        zones,
        is_whole_realm: false,
        scripts: options.scripts.settings(),
        physics: options.physics.settings(),
        record: options.record,
    }
}

fn node_settings(ip: std::net::IpAddr, options: NodeOptions) -> NodeSettings {
    let NodeOptions {
        name,
        media,
        announce,
        max_views,
        uplink_mbps,
        adapter,
        device,
        encoder,
        require_hardware,
        calibrate,
        idle_timeout,
    } = options;
    NodeSettings {
        name: name.map(|name| protocol::play::inert_line(&name, 253)),
        duty: Default::default(),
        media: media.unwrap_or(SocketAddr::new(ip, 0)),
        idle_timeout,
        announce,
        max_views,
        uplink_mbps: uplink_mbps as u32,
        adapter,
        device,
        encoder: encoder.0,
        calibrating: match calibrate {
            Calibrate::Once => Calibrating::Once(loadtest::bench::calibrate),
            Calibrate::Always => Calibrating::Always(loadtest::bench::calibrate),
            Calibrate::Never => Calibrating::Never,
        },
        require_hardware,
    }
}
