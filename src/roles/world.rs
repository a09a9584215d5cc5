//! `realmcast world`.

use std::{net::SocketAddr, path::PathBuf};

use clap::Args;
use game_server::WorldSettings;
use physics::{PhysicsMode, PhysicsSettings};
use protocol::{SigningKey, calls::physics::Compression};

use super::{
    engine::ScriptOptions,
    join::JoinOptions,
    process::Process,
    services::{ServiceSettings, WorldSetup},
};
use crate::{database::DatabaseOptions, options::GlobalOptions, output::CommandResult, parsers};

#[derive(Args)]
pub(crate) struct WorldArguments {
    #[command(flatten)]
    join: JoinOptions,
    /// Where render nodes and bots reach this world
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    bus: SocketAddr,
    /// A zone to take from other worlds; repeat it for several [default: all that no other runs]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    zone: Vec<String>,
    #[command(flatten)]
    database: DatabaseOptions,
    #[command(flatten)]
    world: WorldOptions,
}

#[derive(Args)]
pub(super) struct WorldOptions {
    #[command(flatten)]
    scripts: ScriptOptions,
    /// Where rigid bodies are stepped: here, in `realmcast physics`, or there while that pays
    #[arg(long, value_name = "local|edge|auto", default_value_t)]
    physics: PhysicsMode,
    /// For what goes to and from `realmcast physics`: none, lz4, deflate1 or deflate3
    #[arg(long, value_name = "NAME", default_value_t)]
    physics_compression: Compression,
    /// The UDP address of the state link [default: the bus's IP and any port]
    #[arg(long, value_name = "ADDR", value_parser = parsers::address)]
    state_link: Option<SocketAddr>,
    /// Record the world's inputs in a new file, for `realmcast replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl WorldOptions {
    /// For a world that claims no zone in particular.
    pub(super) fn settings(self, process: &Process, realm_key: SigningKey) -> WorldSettings {
        let compression = self.physics_compression;
        let any_port = SocketAddr::new(process.bus.address().unwrap_or(process.address).ip(), 0);
        WorldSettings {
            modes: maze::rules,
            realm_key,
            link: self.state_link.unwrap_or(any_port),
            zones: Vec::new(),
            is_whole_realm: false,
            scripts: self.scripts.settings(false),
            physics: PhysicsSettings { mode: self.physics, compression, ..Default::default() },
            record: self.record,
        }
    }
}

pub(crate) async fn run(arguments: WorldArguments, global: &GlobalOptions) -> CommandResult {
    let WorldArguments { join, bus, zone, database, world } = arguments;
    let secret = global.cluster_secret().find()?;
    let mut process = Process::bind("world", join.listen, Some(bus), secret, global).await?;
    process.serve_metrics();
    let database = database.locate(global);
    let realm_key = process.act_for(&join, &database).await?;
    process.open_bus()?;
    let pack = process.join_realm(&join).await?;
    process.bus.follow(protocol::calls::world::MODULE);
    super::physics::provide(&process);
    let store = database.open().await?;
    process.store = Some(store.clone());
    let settings = WorldSettings { zones: zone, ..world.settings(&process, realm_key) };
    let world = Some(WorldSetup { settings, store });
    let detail = format!("world {} {}", process.bus.id(), process.url());
    process.run(ServiceSettings { world, ..ServiceSettings::default() }, pack, &detail).await
}
