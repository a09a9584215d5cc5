//! `realmcast serve`: an orchestrator, a world and a render node in one process.

use api_client::{Client, Endpoint};
use clap::Args;

use super::{
    bots::BotSettings,
    orchestrator::{self, OrchestratorArguments, StartedOrchestrator},
    physics,
    render::NodeOptions,
    services::{ServiceSettings, WorldSetup},
    world::WorldOptions,
};
use crate::{options::GlobalOptions, output::CommandResult};

#[derive(Args)]
pub(crate) struct ServeArguments {
    #[command(flatten)]
    world: WorldOptions,
    /// Bots that play in the starting zone
    #[arg(long, value_name = "N", default_value_t = 0)]
    bots: usize,
    /// Leave rendering to nodes that join
    #[arg(long)]
    no_render: bool,
    #[command(flatten)]
    node: NodeOptions,
    #[command(flatten)]
    orchestrator: OrchestratorArguments,
}

pub(crate) async fn run(arguments: ServeArguments, global: &GlobalOptions) -> CommandResult {
    let StartedOrchestrator { process, pack, store, realm_key } =
        orchestrator::start(&arguments.orchestrator, true, global).await?;
    let url = process.url();
    physics::provide(&process);
    let mut settings = arguments.world.settings(&process, realm_key);
    settings.is_whole_realm = true;
    let public_ip = arguments.orchestrator.ingress.https.unwrap_or(process.address).ip();
    // The address is this process's own, so nothing leaves the machine.
    let client = Client::new(Endpoint::new(&url, None, true)?, process.secret.tester_token());
    let services = ServiceSettings {
        node: (!arguments.no_render).then(|| arguments.node.settings(public_ip)),
        world: Some(WorldSetup { settings, store }),
        bots: Some(BotSettings { client, count: arguments.bots }),
    };
    process.run(services, pack, &url).await
}
