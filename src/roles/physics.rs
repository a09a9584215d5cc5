//! `realmcast physics`, and where a world's own bodies are stepped.

use std::net::SocketAddr;

use clap::Args;
use physics::{PhysicsMode, PhysicsService, PhysicsSettings};
use protocol::calls::physics::{Compression, MODULE};

use super::{join::JoinOptions, process::Process};
use crate::{options::GlobalOptions, output::CommandResult, parsers, secrets::SecretKind};

#[derive(Args)]
pub(super) struct PhysicsOptions {
    /// Where loose objects are stepped: here, in `realmcast physics`, or there while that pays
    #[arg(long, value_name = "local|edge|auto", default_value_t)]
    physics: PhysicsMode,
    /// For what goes to and from `realmcast physics`: none, lz4, deflate1 or deflate3
    #[arg(long, value_name = "NAME", default_value_t)]
    physics_compression: Compression,
}

#[derive(Args)]
pub(crate) struct PhysicsArguments {
    #[command(flatten)]
    join: JoinOptions,
    /// Where worlds reach this service
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    bus: SocketAddr,
}

impl PhysicsOptions {
    pub(super) fn settings(&self) -> PhysicsSettings {
        let compression = self.physics_compression;
        PhysicsSettings { mode: self.physics, compression, ..PhysicsSettings::default() }
    }
}

/// Lets an admin start and retire the module in this process.
pub(super) fn provide(process: &Process) {
    let bus = process.bus.as_module(MODULE);
    let telemetry = process.telemetry.clone();
    process.bus.provide(MODULE, move || PhysicsService::start(&bus, &telemetry));
}

/// It needs no content pack and no database: worlds send it all that it knows.
pub(crate) async fn run(arguments: PhysicsArguments, global: &GlobalOptions) -> CommandResult {
    let PhysicsArguments { join, bus } = arguments;
    let secret = SecretKind::Cluster.find(global)?;
    let mut process = Process::bind("physics", join.listen, Some(bus), &secret, global).await?;
    process.serve_metrics();
    provide(&process);
    process.bus.launch(MODULE);
    process.joiner(&join).join(&process.bus).await?;
    process.open_bus()?;
    let detail = format!("physics {} {}", process.bus.id(), process.url());
    process.run_until_stopped(&detail, async {}).await
}
