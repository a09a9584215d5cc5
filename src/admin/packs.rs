//! The content pack that a running realm plays.

use std::path::PathBuf;

use clap::Subcommand;
use protocol::api;

use super::client::AdminClient;
use crate::{
    content_pack::{read_pack, report_problems},
    output::CommandResult,
    table::table,
};

#[derive(Subcommand)]
pub(super) enum PackCommand {
    /// Check a content pack, and publish it to every role
    Push { dir: PathBuf },
    /// Show which pack the realm runs
    Show,
    /// Go back to the pack that the orchestrator started with
    Reset,
}

pub(super) async fn run(command: PackCommand, client: &AdminClient) -> CommandResult {
    let running: api::ContentPack = match command {
        PackCommand::Push { dir } => match read_pack(&dir) {
            Ok(pack) => client.api.upload("admin/content", pack.archive().to_vec()).await?,
            Err(problems) => return Ok(report_problems(&problems, client.output)),
        },
        PackCommand::Show => client.api.get("admin/content").await?,
        PackCommand::Reset => client.api.delete("admin/content").await?,
    };
    client.output.succeed(&running, || {
        let source = if running.pushed { "pushed" } else { "the orchestrator's own" };
        table([["name", &*running.name], ["hash", &*running.hash], ["source", source]])
    })
}
