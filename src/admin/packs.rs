//! The content pack that a running realm plays.

use std::path::PathBuf;

use clap::Subcommand;
use loadtest::Client;
use protocol::api;

use crate::output::{Output, Verdict, table};

#[derive(Subcommand)]
pub(super) enum PackCommand {
    /// Check a content pack, and publish it to every role
    Push { dir: PathBuf },
    /// Show which pack the realm runs
    Show,
    /// Go back to the pack that the orchestrator started with
    Reset,
}

pub(super) async fn run(
    command: PackCommand,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    let running: api::Content = match command {
        PackCommand::Push { dir } => match crate::tools::read_pack(&dir) {
            Ok(pack) => client.upload("admin/content", pack.archive().to_vec()).await?,
            Err(problems) => {
                let result = serde_json::json!({ "problems": problems.0 });
                output.print(&result, || problems.to_string());
                return Ok(Verdict::BadInput);
            }
        },
        PackCommand::Show => client.get("admin/content").await?,
        PackCommand::Reset => client.delete("admin/content").await?,
    };
    output.print(&running, || {
        let source = if running.pushed { "pushed" } else { "the orchestrator's own" };
        let rows = [["name", &*running.name], ["hash", &*running.hash], ["source", source]];
        table(None, rows.map(|row| row.map(str::to_owned)))
    });
    Ok(Verdict::Passed)
}
