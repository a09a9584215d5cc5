//! The nodes, the sessions and what they cost.

use clap::Subcommand;
use loadtest::Client;
use protocol::api;

use crate::output::{Output, Verdict, table};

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

pub(super) async fn run(
    command: FleetCommand,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    match command {
        FleetCommand::Nodes => {
            let nodes: Vec<api::Node> = client.get("admin/nodes").await?;
            output.print(&nodes, || describe_nodes(&nodes));
        }
        FleetCommand::Sessions => {
            let sessions: Vec<api::Session> = client.get("admin/sessions").await?;
            output.print(&sessions, || describe_sessions(&sessions));
        }
        FleetCommand::Frames { session } => {
            let filter = session.map(|session| format!("?session={session}")).unwrap_or_default();
            print_csv(&client.get_text(&format!("admin/frames{filter}")).await?, output);
        }
        FleetCommand::Ticks => print_csv(&client.get_text("admin/ticks").await?, output),
        FleetCommand::PurgeTesters => {
            let purged: api::Purged = client.delete("admin/testers").await?;
            output.print(&purged, || format!("Deleted {} characters.", purged.characters));
        }
    }
    Ok(Verdict::Passed)
}

fn describe_nodes(nodes: &[api::Node]) -> String {
    let row = |node: &api::Node| {
        let state = serde_json::json!(node.state).as_str().unwrap_or_default().to_owned();
        let state = node
            .shortage
            .as_ref()
            .map_or(state.clone(), |shortage| format!("{state} ({shortage})"));
        let load = ["gpu", "cpu"]
            .map(|resource| format!("{:.0}%", node.load.get(resource).unwrap_or(&0.0) * 100.0));
        let sessions = format!("{}/{}", node.sessions, node.max_views);
        let risk = format!("{:.1}%", node.risk * 100.0);
        [
            &*node.id,
            &node.name,
            &node.device,
            &state,
            &sessions,
            &load[0],
            &load[1],
            &risk,
            &node.score.map_or_else(|| "-".to_owned(), |score| score.to_string()),
            &node.encoder,
            &node.adapter,
        ]
        .map(str::to_owned)
    };
    let header = [
        "ID", "NAME", "DEVICE", "STATE", "SESSIONS", "GPU", "CPU", "RISK", "SCORE", "ENCODER",
        "ADAPTER",
    ];
    let problems = nodes.iter().flat_map(|node| {
        let elsewhere = node.encoder_device.as_ref().map(|other| format!("it encodes on {other}"));
        let read_back =
            node.read_back_reason.as_ref().map(|why| format!("frames are read back: {why}"));
        let notes = [node.encoder_problem.clone(), elsewhere, read_back].into_iter().flatten();
        notes.map(|note| [format!("{}:", node.id), note])
    });
    format!("{}\n\n{}", table(Some(header), nodes.iter().map(row)), table(None, problems))
        .trim_end()
        .to_owned()
}

fn describe_sessions(sessions: &[api::Session]) -> String {
    let row = |session: &api::Session| {
        let api::Session { width, height, fps, bitrate_kbps, position: [x, z], .. } = session;
        let stream = session.quality.map(|quality| {
            format!("{width}x{height} {quality}, {fps:.0} fps, {bitrate_kbps} kbit/s")
        });
        let frames = session.frames.as_ref().map(|frames| {
            let api::FrameSummary {
                window_s, p90_ms, range_ms, p90_minus_p10_ms, variability, ..
            } = frames;
            let playable = if frames.playable_good { "playable" } else { "not playable" };
            format!(
                "last {window_s:.0} s: {playable} (p90 {p90_ms:.1} ms), {variability} variability \
                 (range {range_ms:.1}, p90-p10 {p90_minus_p10_ms:.1})"
            )
        });
        let encoder = session.encoder.as_ref().zip(session.frame_path);
        let encoder = encoder.map(|(encoder, path)| format!("{encoder} ({path})"));
        let [node, stream, encoder, frames] =
            [&session.node, &stream, &encoder, &frames].map(|cell| cell.as_deref().unwrap_or("-"));
        [
            &*session.id,
            &session.character,
            node,
            &session.zone,
            &format!("{x:.1}, {z:.1}"),
            stream,
            encoder,
            frames,
        ]
        .map(str::to_owned)
    };
    table(
        Some(["ID", "CHARACTER", "NODE", "ZONE", "POSITION", "STREAM", "ENCODER", "FRAMES"]),
        sessions.iter().map(row),
    )
}

/// As JSON, each row is an object. No cell of an export needs quoting.
fn print_csv(csv: &str, output: Output) {
    let mut lines = csv.lines().map(|line| line.split(','));
    let header: Vec<_> = lines.next().into_iter().flatten().collect();
    let field = |(name, cell): (&&str, &str)| {
        let number = cell.parse::<serde_json::Number>().ok().filter(|_| *name != "session");
        (
            (*name).to_owned(),
            number
                .map_or_else(|| (!cell.is_empty()).then_some(cell).into(), serde_json::Value::from),
        )
    };
    let rows: Vec<serde_json::Map<_, _>> =
        lines.map(|cells| header.iter().zip(cells).map(field).collect()).collect();
    output.print(&rows, || csv.trim_end().to_owned());
}
