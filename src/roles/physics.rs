//! `realmcast physics`.

use std::net::SocketAddr;

use clap::Args;
use physics::PhysicsService;
use protocol::calls::physics::MODULE;

use super::{join::JoinOptions, process::Process};
use crate::{options::GlobalOptions, output::CommandResult, parsers};

#[derive(Args)]
pub(crate) struct PhysicsArguments {
    #[command(flatten)]
    join: JoinOptions,
    /// Where worlds reach this service
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parsers::address)]
    bus: SocketAddr,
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
    let secret = global.cluster_secret().find()?;
    let mut process = Process::bind("physics", join.listen, Some(bus), secret, global).await?;
    process.serve_metrics();
    provide(&process);
    process.bus.launch(MODULE);
    process.join_bus(&process.bus, &join).await?;
    process.open_bus()?;
    let detail = format!("physics {} {}", process.bus.id(), process.url());
    process.run_until_stopped(&detail, async {}).await
}
