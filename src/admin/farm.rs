//! The farm as the console shows it, the number of its nodes, and its content pack.

use std::{path::PathBuf, time::Duration};

use clap::Subcommand;
use itertools::Itertools;
use protocol::api;

use super::{
    client::{AdminClient, url_encode},
    drain::{self, DrainArguments},
    records::format_time,
};
use crate::{
    content_pack::{read_pack, report_problems},
    output::CommandResult,
    table::{Columns, table},
};

#[derive(Subcommand)]
pub(super) enum FarmCommand {
    /// Show each device's load against its budget, and the farm's size
    Farm,
    /// List the first 100 players who wait for a place
    Queue,
    /// List the running zones, with their worlds' tick times
    Zones,
    /// List what the orchestrators have lately chosen to do and why, the newest first
    Decisions,
    /// List how the last week's streams went on each node, the newest first
    History {
        /// A session's id, or its first 6 or more digits; the player's page shows 8
        session: Option<String>,
        /// The streams of one character alone
        #[arg(long, value_name = "NAME")]
        character: Option<String>,
    },
    /// Move a render node's players to other nodes, and give it no more
    Drain(DrainArguments),
    /// Show how many nodes the scaler runs, or set the number
    Scale {
        /// A number of nodes to keep, or `auto` to hand the choice back to the policy
        #[arg(value_name = "N|auto", value_parser = node_count)]
        nodes: Option<NodeCount>,
    },
    /// Show or replace the content pack that the realm runs
    #[command(subcommand)]
    Content(PackCommand),
}

#[derive(Subcommand)]
pub(super) enum PackCommand {
    /// Check a content pack, and publish it to every role
    Push { dir: PathBuf },
    /// Show which pack the realm runs
    Show,
    /// Go back to the pack that the orchestrator started with
    Reset,
}

/// A number of nodes, or `None` for as many as the policy chooses.
#[derive(Clone, Copy)]
pub(super) struct NodeCount(Option<usize>);

fn node_count(text: &str) -> Result<NodeCount, &'static str> {
    let nodes = (text != "auto").then(|| text.parse()).transpose();
    nodes.map(NodeCount).map_err(|_| "write a number of nodes, or auto")
}

pub(super) async fn run(command: FarmCommand, client: &AdminClient) -> CommandResult {
    match command {
        FarmCommand::Farm => {
            let farm: api::Farm = client.api.get("admin/farm").await?;
            client.output.succeed(&farm, || describe_farm(&farm))
        }
        FarmCommand::Queue => client.list("admin/queue", describe_queue).await,
        FarmCommand::Zones => client.list("admin/zones", describe_zones).await,
        FarmCommand::Decisions => client.list("admin/decisions", describe_decisions).await,
        FarmCommand::History { session, character } => {
            let session = session.map(|id| format!("session={}", url_encode(&id)));
            let character = character.map(|name| format!("character={}", url_encode(&name)));
            let query = session.into_iter().chain(character).join("&");
            client.list(&format!("admin/history?{query}"), describe_streams).await
        }
        FarmCommand::Drain(arguments) => drain::run(arguments, client).await,
        FarmCommand::Scale { nodes } => {
            let scale: api::Scale = match nodes.map(|NodeCount(nodes)| api::NewScale { nodes }) {
                Some(request) => client.api.put("admin/scale", &request).await?,
                None => client.api.get("admin/scale").await?,
            };
            client.output.succeed(&scale, || table(scale_rows(&scale)))
        }
        FarmCommand::Content(command) => content(command, client).await,
    }
}

async fn content(command: PackCommand, client: &AdminClient) -> CommandResult {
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

fn percent(share: f32) -> String {
    format!("{:.1}%", share * 100.0)
}

fn format_seconds(seconds: u64) -> String {
    humantime::format_duration(Duration::from_secs(seconds)).to_string()
}

fn row(name: &str, value: impl ToString) -> [String; 2] {
    [name.to_owned(), value.to_string()]
}

fn scale_rows(scale: &api::Scale) -> Vec<[String; 2]> {
    let api::Scale { scaler, min_nodes, max_nodes, fixed_nodes, nodes, room, buffer } = scale;
    let name = scaler.as_deref().unwrap_or("none");
    let mut rows = vec![row("free places", room), row("scaler", name)];
    let target = match fixed_nodes {
        Some(fixed) => format!("{fixed} nodes, until `admin scale auto`"),
        None => format!("{buffer} free places, with {min_nodes} to {max_nodes} nodes"),
    };
    if scaler.is_some() {
        rows.extend([row("its nodes", nodes), row("it keeps", target)]);
    }
    rows
}

fn describe_farm(farm: &api::Farm) -> String {
    let mut summary = vec![
        row("orchestrators", farm.orchestrators),
        row("worlds", farm.worlds),
        row("content pack", &farm.pack),
        row("allowed risk", percent(farm.risk)),
        row("queued", farm.queued),
    ];
    summary.extend(scale_rows(&farm.scale));
    let load = |device: &api::Device| {
        let limited = device.resources.iter().filter(|usage| usage.budget > 0.0);
        limited
            .map(|usage| format!("{} {:.0}%", usage.resource, usage.mean / usage.budget * 100.0))
            .join(", ")
    };
    let devices = Columns::of(&farm.devices)
        .column("DEVICE", |device| &device.label)
        .column("NODES", |device| device.nodes.len())
        .column("SESSIONS", |device| device.sessions)
        .column("ROOM", |device| device.room)
        .column("RISK", |device| percent(device.risk))
        .column("BUDGET IN USE", load)
        .column("ADAPTER", |device| &device.adapter);
    format!("{}\n\n{}", table(summary), devices.render())
}

fn describe_queue(queue: &[api::QueuedPlayer]) -> String {
    Columns::of(queue)
        .column("POSITION", |waiting| waiting.position)
        .column("CHARACTER", |waiting| &waiting.character)
        .column("WAITED", |waiting| format_seconds(waiting.waited_s))
        .render()
}

fn describe_zones(zones: &[api::ZoneStatus]) -> String {
    let monsters = |zone: &api::ZoneStatus| -> u64 {
        zone.regions.iter().map(|region| u64::from(region.monsters)).sum()
    };
    Columns::of(zones)
        .column("ZONE", |zone| &zone.name)
        .column("INSTANCE", |zone| zone.instance)
        .column("WORLD", |zone| &zone.world)
        .column("PLAYERS", |zone| zone.players)
        .column("MONSTERS", monsters)
        .column("TICK P50", |zone| format!("{:.1} ms", zone.tick_p50_ms))
        .column("TICK P99", |zone| format!("{:.1} ms", zone.tick_p99_ms))
        .render()
}

fn describe_decisions(decisions: &[api::Decision]) -> String {
    Columns::of(decisions)
        .column("TIME", |decision| format_time(decision.time))
        .column("ACTION", |decision| &decision.action)
        .column("SUBJECT", |decision| &decision.subject)
        .column("REASON", |decision| &decision.reason)
        .render()
}

fn describe_streams(streams: &[api::PlaySession]) -> String {
    Columns::of(streams)
        .column("BEGAN", |stream| format_time(stream.began))
        .column("LASTED", |stream| format_seconds(stream.ended.saturating_sub(stream.began)))
        .column("SESSION", |stream| &stream.session)
        .column("CHARACTER", |stream| &stream.character)
        .column("NODE", |stream| &stream.node)
        .column("ENCODER", |stream| &stream.encoder)
        .column("LATE", |stream| percent(stream.late_frames as f32 / stream.frames.max(1) as f32))
        .column("LOSS", |stream| percent(stream.loss))
        .column("ROUND TRIP", |stream| format!("{:.0} ms", stream.round_trip_ms))
        .column("KBIT/S", |stream| stream.bitrate_kbps)
        .column("END", |stream| &stream.end)
        .render()
}
