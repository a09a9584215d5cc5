//! `realmcast admin`.

use clap::{Args, Subcommand};
use loadtest::Client;
use protocol::api;

use crate::{
    cli::Global,
    output::{BadInput, Output, Verdict, table},
    secrets::Kind,
};

#[derive(Args)]
pub(crate) struct AdminArguments {
    /// The orchestrator
    #[arg(long, global = true, default_value = "http://127.0.0.1:8080")]
    url: String,
    #[command(subcommand)]
    command: AdminCommand,
}

#[derive(Subcommand)]
enum AdminCommand {
    /// List the render nodes
    Nodes,
    /// List the sessions
    Sessions,
    /// Log out and delete every character that a load test made
    PurgeTesters,
}

pub(crate) async fn run(
    arguments: AdminArguments,
    global: &Global,
    output: Output,
) -> anyhow::Result<Verdict> {
    let client = Client::new(&arguments.url, Kind::Admin.find(global)?).map_err(BadInput::of)?;
    match arguments.command {
        AdminCommand::Nodes => {
            let nodes: Vec<api::Node> = client.get("admin/nodes").await?;
            let row = |node: &api::Node| {
                let (state, sessions) = (
                    serde_json::json!(node.state),
                    format!("{}/{}", node.sessions, node.max_views),
                );
                [
                    &*node.id,
                    &node.device,
                    state.as_str().unwrap_or_default(),
                    &sessions,
                    &node.encoder,
                    &node.adapter,
                ]
                .map(str::to_owned)
            };
            output.print(&nodes, || {
                table(
                    Some(["ID", "DEVICE", "STATE", "SESSIONS", "ENCODER", "ADAPTER"]),
                    nodes.iter().map(row),
                )
            });
        }
        AdminCommand::Sessions => {
            let sessions: Vec<api::Session> = client.get("admin/sessions").await?;
            let row = |session: &api::Session| {
                let api::Session { width, height, fps, bitrate_kbps, position: [x, z], .. } =
                    session;
                let stream = session.quality.map(|quality| {
                    format!("{width}x{height} {quality}, {fps:.0} fps, {bitrate_kbps} kbit/s")
                });
                let (node, stream) =
                    (session.node.as_deref().unwrap_or("-"), stream.as_deref().unwrap_or("-"));
                [
                    &*session.id,
                    &session.character,
                    node,
                    &session.zone,
                    &format!("{x:.1}, {z:.1}"),
                    stream,
                ]
                .map(str::to_owned)
            };
            output.print(&sessions, || {
                table(
                    Some(["ID", "CHARACTER", "NODE", "ZONE", "POSITION", "STREAM"]),
                    sessions.iter().map(row),
                )
            });
        }
        AdminCommand::PurgeTesters => {
            let purged: api::Purged = client.delete("admin/testers").await?;
            output.print(&purged, || format!("Deleted {} characters.", purged.characters));
        }
    }
    Ok(Verdict::Passed)
}
