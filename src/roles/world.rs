//! `realmcast world`.

use std::{net::SocketAddr, path::PathBuf};

use clap::Args;
use game_server::WorldSettings;
use protocol::SigningKey;

use super::{
    engine::ScriptOptions,
    join::JoinOptions,
    physics::{self, PhysicsOptions},
    process::Process,
    services::{ServiceSettings, WorldSetup},
};
use crate::{
    database::DatabaseOptions, options::GlobalOptions, output::CommandResult, parsers,
    secrets::SecretKind,
};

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
    #[command(flatten)]
    physics: PhysicsOptions,
    /// The UDP address of the state link [default: the bus's IP and any port]
    #[arg(long, value_name = "ADDR", value_parser = parsers::address)]
    state_link: Option<SocketAddr>,
    /// Record the world's inputs in a new file, for `realmcast replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl WorldOptions {
    pub(super) fn settings(
        self,
        process: &Process,
        realm_key: SigningKey,
        zones: Vec<String>,
    ) -> WorldSettings {
        let any_port = SocketAddr::new(process.bus.address().unwrap_or(process.address).ip(), 0);
        WorldSettings {
            modes: maze::rules,
            realm_key,
            link: self.state_link.unwrap_or(any_port),
            zones,
            is_whole_realm: false,
            scripts: self.scripts.settings(),
            physics: self.physics.settings(),
            record: self.record,
        }
    }
}

pub(crate) async fn run(arguments: WorldArguments, global: &GlobalOptions) -> CommandResult {
    let WorldArguments { join, bus, zone, database, world } = arguments;
    let secret = SecretKind::Cluster.find(global)?;
    let mut process = Process::bind("world", join.listen, Some(bus), &secret, global).await?;
    process.serve_metrics();
    let realm_key = process.act_for_realm(&join, &database, global).await?;
    process.open_bus()?;
    let pack = process.join_realm(&join).await?;
    process.bus.follow(protocol::calls::world::MODULE);
    physics::provide(&process);
    let store = database.open(global).await?;
    process.store = Some(store.clone());
    let world = Some(WorldSetup { settings: world.settings(&process, realm_key, zone), store });
    let detail = format!("world {} {}", process.bus.id(), process.url());
    process.run(ServiceSettings { world, ..ServiceSettings::default() }, pack, &detail).await
}
