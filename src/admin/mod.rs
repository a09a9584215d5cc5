//! `realmcast admin`.

mod backups;
mod client;
mod drain;
mod farm;
mod fleet;
mod moderation;
mod modules;
mod records;

use api_client::{ApiError, Client};
use clap::{Args, Subcommand};
use protocol::play::sanitize_line;

use self::{
    backups::BackupCommand, client::AdminClient, farm::FarmCommand, fleet::FleetCommand,
    moderation::ModerationCommand, modules::ModuleCommand, records::RecordCommand,
};
use crate::{
    options::{EndpointOptions, GlobalOptions},
    output::{BadInput, CommandResult, Output},
};

/// The API's error codes that mean a usage error.
const BAD_INPUT_CODES: [&str; 6] = [
    "bad_content",
    "bad_request",
    "no_such_account",
    "no_such_character",
    "no_such_engine",
    "no_such_node",
];

#[derive(Args)]
pub(crate) struct AdminArguments {
    #[command(flatten)]
    server: EndpointOptions,
    #[command(subcommand)]
    command: AdminCommand,
}

#[derive(Subcommand)]
enum AdminCommand {
    #[command(flatten)]
    Fleet(FleetCommand),
    #[command(flatten)]
    Farm(FarmCommand),
    /// List the modules on each engine, show their calls, or move one
    Modules {
        #[command(subcommand)]
        command: Option<ModuleCommand>,
    },
    #[command(flatten)]
    Moderation(ModerationCommand),
    #[command(flatten)]
    Record(RecordCommand),
    #[command(flatten)]
    Backup(BackupCommand),
}

pub(crate) async fn run(arguments: AdminArguments, global: &GlobalOptions) -> CommandResult {
    let AdminArguments { server, command } = arguments;
    let output = Output { json: global.json };
    let client = || {
        let api = Client::new(server.endpoint()?, global.admin_token().find()?);
        anyhow::Ok(AdminClient { api, output })
    };
    let outcome = match command {
        AdminCommand::Fleet(command) => fleet::run(command, &client()?).await,
        AdminCommand::Farm(command) => farm::run(command, &client()?).await,
        AdminCommand::Modules { command } => modules::run(command, &client()?).await,
        AdminCommand::Moderation(command) => moderation::run(command, &client()?).await,
        AdminCommand::Record(command) => records::run(command, &client()?).await,
        AdminCommand::Backup(command) => backups::run(command, global).await,
    };
    outcome.map_err(|error| bad_input_message(&error).map_or(error, BadInput::of))
}

fn bad_input_message(error: &anyhow::Error) -> Option<String> {
    let Some(ApiError::Refused(problem)) = error.downcast_ref() else { return None };
    let is_bad_input = BAD_INPUT_CODES.contains(&problem.code.as_str());
    is_bad_input.then(|| sanitize_line(&problem.detail, usize::MAX))
}
