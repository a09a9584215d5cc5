//! `realmcast physics`, and where a world's own bodies are stepped.

use std::net::SocketAddr;

use clap::Args;
use physics::{Home, PhysicsSettings, Service};
use protocol::calls::physics::{Compression, MODULE};

use super::process::{Process, reachable};
use crate::{
    cli::{Global, Joining, address},
    output::Verdict,
    secrets::Kind,
};

#[derive(Args)]
pub(crate) struct PhysicsOptions {
    /// Where loose objects are stepped: here, in `realmcast physics`, or there while that pays
    #[arg(long, value_name = "local|edge|auto", default_value_t)]
    physics: Home,
    /// For what goes to and from `realmcast physics`: none, lz4, deflate1 or deflate3
    #[arg(long, value_name = "NAME", default_value_t)]
    physics_compression: Compression,
}

#[derive(Args)]
pub(crate) struct PhysicsArguments {
    #[command(flatten)]
    joining: Joining,
    /// Where worlds reach this service
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = address)]
    bus: SocketAddr,
}

impl PhysicsOptions {
    pub(super) fn settings(&self) -> PhysicsSettings {
        let home = self.physics;
        let compression = self.physics_compression;
        PhysicsSettings { home, compression, ..PhysicsSettings::default() }
    }
}

/// Lets an admin start and retire the module in this process.
pub(super) fn provide(process: &Process) {
    let bus = process.bus.as_module(MODULE);
    let telemetry = process.telemetry.clone();
    process.bus.provide(MODULE, move || Service::start(&bus, &telemetry));
}

/// It needs no content pack and no database: worlds send it all that it knows.
pub(crate) async fn run(arguments: PhysicsArguments, global: &Global) -> anyhow::Result<Verdict> {
    let PhysicsArguments { joining, bus } = arguments;
    let secret = Kind::Cluster.find(global)?;
    let mut process = Process::bind("physics", joining.listen, Some(bus), &secret, global).await?;
    process.serve_privately();
    provide(&process);
    process.bus.launch(MODULE);
    process.seeds(&joining.join, joining.join_patience).join(&process.bus).await?;
    process.open_bus()?;
    let detail = format!("physics {} http://{}", process.bus.id(), reachable(process.address));
    process.run_until_stopped(&detail, async {}).await
}
