//! The farm as the console shows it, and the number of its nodes.

use std::time::Duration;

use clap::Subcommand;
use loadtest::Client;
use protocol::api;

use super::{
    drain::{self, DrainArguments},
    escaped,
    packs::{self, PackCommand},
    records::time,
};
use crate::output::{Output, Verdict, table};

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
        #[arg(value_name = "N|auto", value_parser = wanted)]
        nodes: Option<Wanted>,
    },
    /// Show or replace the content pack that the realm runs
    #[command(subcommand)]
    Content(PackCommand),
}

/// A number of nodes, or `None` for as many as the policy chooses.
#[derive(Clone, Copy)]
pub(super) struct Wanted(Option<usize>);

fn wanted(text: &str) -> Result<Wanted, String> {
    if text == "auto" {
        return Ok(Wanted(None));
    }
    let nodes = text.parse().map_err(|_| "write a number of nodes, or auto".to_owned())?;
    Ok(Wanted(Some(nodes)))
}

pub(super) async fn run(
    command: FarmCommand,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    match command {
        FarmCommand::Farm => {
            let farm: api::Farm = client.get("admin/farm").await?;
            output.print(&farm, || describe_farm(&farm));
        }
        FarmCommand::Queue => {
            let queue: Vec<api::Waiting> = client.get("admin/queue").await?;
            output.print(&queue, || describe_queue(&queue));
        }
        FarmCommand::Zones => {
            let zones: Vec<api::ZoneStatus> = client.get("admin/zones").await?;
            output.print(&zones, || describe_zones(&zones));
        }
        FarmCommand::Decisions => {
            let decisions: Vec<api::Decision> = client.get("admin/decisions").await?;
            output.print(&decisions, || describe_decisions(&decisions));
        }
        FarmCommand::History { session, character } => {
            let filters: Vec<String> = [("session", session), ("character", character)]
                .into_iter()
                .filter_map(|(name, value)| Some(format!("{name}={}", escaped(&value?))))
                .collect();
            let stays: Vec<api::Stay> =
                client.get(&format!("admin/history?{}", filters.join("&"))).await?;
            output.print(&stays, || describe_stays(&stays));
        }
        FarmCommand::Drain(arguments) => return drain::run(arguments, client, output).await,
        FarmCommand::Scale { nodes } => {
            let scale: api::Scale = match nodes {
                Some(Wanted(nodes)) => client.put("admin/scale", &api::NewScale { nodes }).await?,
                None => client.get("admin/scale").await?,
            };
            output.print(&scale, || table(None, scale_rows(&scale)));
        }
        FarmCommand::Content(command) => return packs::run(command, client, output).await,
    }
    Ok(Verdict::Passed)
}

fn percent(share: f32) -> String {
    format!("{:.1}%", share * 100.0)
}

fn span_of(seconds: u64) -> String {
    humantime::format_duration(Duration::from_secs(seconds)).to_string()
}

fn named(name: &str, value: impl ToString) -> [String; 2] {
    [name.to_owned(), value.to_string()]
}

fn scale_rows(scale: &api::Scale) -> Vec<[String; 2]> {
    let api::Scale { scaler, min_nodes, max_nodes, fixed_nodes, nodes, room, buffer } = scale;
    let Some(scaler) = scaler else {
        return vec![named("free places", room), named("scaler", "none")];
    };
    let aim = match fixed_nodes {
        Some(fixed) => format!("{fixed} nodes, until `admin scale auto`"),
        None => format!("{buffer} free places, with {min_nodes} to {max_nodes} nodes"),
    };
    vec![
        named("free places", room),
        named("scaler", scaler),
        named("its nodes", nodes),
        named("it keeps", aim),
    ]
}

fn describe_farm(farm: &api::Farm) -> String {
    let mut figures = vec![
        named("orchestrators", farm.orchestrators),
        named("worlds", farm.worlds),
        named("content pack", &farm.pack),
        named("allowed risk", percent(farm.risk)),
        named("queued", farm.queued),
    ];
    figures.extend(scale_rows(&farm.scale));
    let row = |device: &api::Device| {
        let load: Vec<String> = device
            .resources
            .iter()
            .filter(|usage| usage.budget > 0.0)
            .map(|usage| format!("{} {:.0}%", usage.resource, usage.mean / usage.budget * 100.0))
            .collect();
        [
            device.label.clone(),
            device.nodes.len().to_string(),
            device.sessions.to_string(),
            device.room.to_string(),
            percent(device.risk),
            load.join(", "),
            device.adapter.clone(),
        ]
    };
    let header = ["DEVICE", "NODES", "SESSIONS", "ROOM", "RISK", "BUDGET IN USE", "ADAPTER"];
    format!("{}\n\n{}", table(None, figures), table(Some(header), farm.devices.iter().map(row)))
}

fn describe_queue(queue: &[api::Waiting]) -> String {
    let row = |waiting: &api::Waiting| {
        [waiting.position.to_string(), waiting.character.clone(), span_of(waiting.waited_s)]
    };
    table(Some(["POSITION", "CHARACTER", "WAITED"]), queue.iter().map(row))
}

fn describe_zones(zones: &[api::ZoneStatus]) -> String {
    let row = |zone: &api::ZoneStatus| {
        let monsters: u64 = zone.regions.iter().map(|region| u64::from(region.monsters)).sum();
        [
            zone.name.clone(),
            zone.instance.to_string(),
            zone.world.clone(),
            zone.players.to_string(),
            monsters.to_string(),
            format!("{:.1} ms", zone.tick_p50_ms),
            format!("{:.1} ms", zone.tick_p99_ms),
        ]
    };
    let header = ["ZONE", "INSTANCE", "WORLD", "PLAYERS", "MONSTERS", "TICK P50", "TICK P99"];
    table(Some(header), zones.iter().map(row))
}

fn describe_decisions(decisions: &[api::Decision]) -> String {
    let row = |decision: &api::Decision| {
        let api::Decision { time: made, action, subject, reason } = decision.clone();
        [time(made), action, subject, reason]
    };
    table(Some(["TIME", "ACTION", "SUBJECT", "REASON"]), decisions.iter().map(row))
}

fn describe_stays(stays: &[api::Stay]) -> String {
    let row = |stay: &api::Stay| {
        [
            time(stay.began),
            span_of(stay.ended.saturating_sub(stay.began)),
            stay.session.clone(),
            stay.character.clone(),
            stay.node.clone(),
            stay.encoder.clone(),
            percent(stay.late_frames as f32 / stay.frames.max(1) as f32),
            percent(stay.loss),
            format!("{:.0} ms", stay.round_trip_ms),
            stay.bitrate_kbps.to_string(),
            stay.end.clone(),
        ]
    };
    let header = [
        "BEGAN",
        "LASTED",
        "SESSION",
        "CHARACTER",
        "NODE",
        "ENCODER",
        "LATE",
        "LOSS",
        "ROUND TRIP",
        "KBIT/S",
        "END",
    ];
    table(Some(header), stays.iter().map(row))
}
