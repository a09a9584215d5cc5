//! The nodes, the sessions and what they cost.

use clap::Subcommand;
use protocol::api;

use super::client::AdminClient;
use crate::{
    output::CommandResult,
    table::{Columns, or_dash, table},
};

#[derive(Subcommand)]
pub(super) enum FleetCommand {
    /// List the render nodes
    Nodes,
    /// List the sessions
    Sessions,
    /// Print each stream's last 20 seconds of frames as CSV
    Frames {
        /// The frames of one session alone
        #[arg(long, value_name = "ID")]
        session: Option<protocol::SessionId>,
    },
    /// Print the world's last minute of ticks as CSV
    Ticks,
    /// Log out and delete every character that a load test made
    PurgeTesters,
}

pub(super) async fn run(command: FleetCommand, client: &AdminClient) -> CommandResult {
    match command {
        FleetCommand::Nodes => client.list("admin/nodes", describe_nodes).await,
        FleetCommand::Sessions => client.list("admin/sessions", describe_sessions).await,
        FleetCommand::Frames { session } => {
            let filter = session.map(|session| format!("?session={session}")).unwrap_or_default();
            export_csv(&format!("admin/frames{filter}"), client).await
        }
        FleetCommand::Ticks => export_csv("admin/ticks", client).await,
        FleetCommand::PurgeTesters => {
            let purged: api::Purged = client.api.delete("admin/testers").await?;
            client.output.succeed(&purged, || format!("Deleted {} characters.", purged.characters))
        }
    }
}

fn describe_nodes(nodes: &[api::Node]) -> String {
    let state = |node: &api::Node| {
        let state = serde_json::json!(node.state).as_str().unwrap_or_default().to_owned();
        node.shortage.as_ref().map_or(state.clone(), |shortage| format!("{state} ({shortage})"))
    };
    let load = |node: &api::Node, resource: &str| {
        format!("{:.0}%", node.load.get(resource).unwrap_or(&0.0) * 100.0)
    };
    let listing = Columns::of(nodes)
        .column("ID", |node| &node.id)
        .column("NAME", |node| &node.name)
        .column("DEVICE", |node| &node.device)
        .column("STATE", state)
        .column("SESSIONS", |node| format!("{}/{}", node.sessions, node.max_views))
        .column("GPU", |node| load(node, "gpu"))
        .column("CPU", |node| load(node, "cpu"))
        .column("RISK", |node| format!("{:.1}%", node.risk * 100.0))
        .column("SCORE", |node| or_dash(node.score))
        .column("ENCODER", |node| &node.encoder)
        .column("ADAPTER", |node| &node.adapter);
    let problems = nodes.iter().flat_map(|node| {
        let elsewhere = node.encoder_device.as_ref().map(|other| format!("it encodes on {other}"));
        let read_back =
            node.read_back_reason.as_ref().map(|why| format!("frames are read back: {why}"));
        let notes = [node.encoder_problem.clone(), elsewhere, read_back].into_iter().flatten();
        notes.map(|note| [format!("{}:", node.id), note])
    });
    format!("{}\n\n{}", listing.render(), table(problems)).trim_end().to_owned()
}

fn describe_sessions(sessions: &[api::Session]) -> String {
    let stream = |session: &api::Session| {
        let api::Session { width, height, fps, bitrate_kbps, .. } = session;
        or_dash(session.quality.map(|quality| {
            format!("{width}x{height} {quality}, {fps:.0} fps, {bitrate_kbps} kbit/s")
        }))
    };
    let encoder = |session: &api::Session| {
        let encoder = session.encoder.as_ref().zip(session.frame_path);
        or_dash(encoder.map(|(encoder, path)| format!("{encoder} ({path})")))
    };
    Columns::of(sessions)
        .column("ID", |session| &session.id)
        .column("CHARACTER", |session| &session.character)
        .column("NODE", |session| or_dash(session.node.as_ref()))
        .column("ZONE", |session| &session.zone)
        .column("POSITION", |api::Session { position: [x, z], .. }| format!("{x:.1}, {z:.1}"))
        .column("ELEVATION", |session| format!("{:.1}", session.elevation))
        .column("STREAM", stream)
        .column("ENCODER", encoder)
        .column("FRAMES", |session| or_dash(session.frames.as_ref().map(describe_frames)))
        .render()
}

fn describe_frames(frames: &api::FrameSummary) -> String {
    let api::FrameSummary { window_s, p90_ms, range_ms, p90_minus_p10_ms, variability, .. } =
        frames;
    let playable = if frames.playable_good { "playable" } else { "not playable" };
    format!(
        "last {window_s:.0} s: {playable} (p90 {p90_ms:.1} ms), {variability} variability \
         (range {range_ms:.1}, p90-p10 {p90_minus_p10_ms:.1})"
    )
}

/// As JSON, each row is an object. No cell of an export needs quoting.
async fn export_csv(path: &str, client: &AdminClient) -> CommandResult {
    let csv = client.api.get_text(path).await?;
    let mut lines = csv.lines().map(|line| line.split(','));
    let header: Vec<_> = lines.next().into_iter().flatten().collect();
    let field = |(name, cell): (&&str, &str)| {
        let value: serde_json::Value = match cell.parse::<serde_json::Number>() {
            Ok(number) if *name != "session" => number.into(),
            _ => (!cell.is_empty()).then_some(cell).into(),
        };
        ((*name).to_owned(), value)
    };
    let rows: Vec<serde_json::Map<_, _>> =
        lines.map(|cells| header.iter().zip(cells).map(field).collect()).collect();
    client.output.succeed(&rows, || csv.trim_end().to_owned())
}
