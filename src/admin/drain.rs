//! Emptying a render node, and waiting until it is empty.

use std::time::Duration;

use anyhow::bail;
use clap::Args;
use protocol::{
    api::{self, NodeState},
    play::sanitize_line,
};
use tokio::time::{sleep, timeout};

use super::client::{AdminClient, url_encode};
use crate::{
    output::{CommandResult, ExitStatus},
    parsers,
};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// An orchestrator may learn of a drain late, so one poll does not show that it was undone.
const POLLS_UNTIL_UNDONE: u32 = 3;

#[derive(Args)]
pub(super) struct DrainArguments {
    /// Its id from `admin nodes`, or its name if no other node has that name
    #[arg(value_name = "NODE_ID")]
    node: String,
    /// Let it take players again
    #[arg(long)]
    undo: bool,
    /// Start the drain, and do not wait for the node to empty
    #[arg(long)]
    no_wait: bool,
    /// Stop waiting and fail after this long; the drain goes on [default: never]
    #[arg(long, value_name = "D", value_parser = parsers::duration)]
    timeout: Option<Duration>,
}

pub(super) async fn run(arguments: DrainArguments, client: &AdminClient) -> CommandResult {
    let DrainArguments { node, undo, no_wait, timeout: limit } = arguments;
    let path = format!("admin/nodes/{}/drain", url_encode(&node));
    let mut drain: api::Drain = match undo {
        true => client.api.delete(&path).await?,
        false => client.api.post(&path, &serde_json::json!({})).await?,
    };
    let mut outcome = Ok(());
    if !undo && !no_wait {
        let waiting = timeout(limit.unwrap_or(Duration::MAX), wait_until_empty(&mut drain, client));
        outcome = waiting.await.unwrap_or_else(|_| {
            bail!("the node is not empty yet; it drains until you run this again with --undo")
        });
    }
    client.output.print(&drain, || describe(&drain));
    outcome.map(|()| ExitStatus::Success)
}

/// Keeps `drain` up to date until the node is empty. It only polls, since a repeated request would
/// overrule another admin who has undone it.
async fn wait_until_empty(drain: &mut api::Drain, client: &AdminClient) -> anyhow::Result<()> {
    let mut printed = String::new();
    let mut polls_undone = 0;
    while drain.sessions > 0 {
        let progress = describe(drain);
        if progress != printed {
            eprintln!("{progress}");
            printed = progress;
        }
        sleep(POLL_INTERVAL).await;

        let nodes: Vec<api::Node> = client.api.get("admin/nodes").await?;
        let node = nodes.into_iter().find(|node| node.id == drain.node || node.name == drain.node);
        let Some(node) = node else {
            // A node that has gone has no players.
            drain.sessions = 0;
            drain.blocked = None;
            break;
        };
        let takes_players = matches!(node.state, NodeState::Ready | NodeState::Full);
        polls_undone = if takes_players { polls_undone + 1 } else { 0 };
        drain.sessions = node.sessions;
        drain.blocked = node.shortage.filter(|_| node.state == NodeState::Draining);
        if polls_undone >= POLLS_UNTIL_UNDONE {
            drain.draining = false;
            bail!("the drain was undone meanwhile; `realmcast admin log` says when");
        }
    }
    Ok(())
}

fn describe(api::Drain { node, draining, sessions, blocked }: &api::Drain) -> String {
    let left = if *sessions == 1 { "1 session".to_owned() } else { format!("{sessions} sessions") };
    let line = match (*draining, *sessions, blocked) {
        (false, ..) => format!("Node {node} takes players again."),
        (true, 0, _) => format!("Node {node} is drained."),
        (true, _, None) => format!("Node {node} is draining, with {left} left."),
        (true, _, Some(why)) => format!("Node {node} is draining, and cannot move {left}: {why}"),
    };
    sanitize_line(&line, usize::MAX)
}
