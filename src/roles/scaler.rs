//! The flags that say how render nodes are started and stopped.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use clap::{Args, ValueEnum};
use orchestrator::scaling::{NodeProvider, ScalingLimits, ScalingSettings};

use crate::{output::BadInput, parsers};

#[derive(Args)]
#[command(next_help_heading = "Scaling")]
pub(super) struct ScalerOptions {
    /// What starts and stops render nodes [default: nothing]
    #[arg(long, value_name = "KIND")]
    scaler: Option<ScalerKind>,
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_nodes: u16,
    #[arg(long, value_name = "N", default_value_t = 4)]
    max_nodes: u16,
    /// Places to keep free, besides those for the players who are expected while a node starts
    #[arg(long, value_name = "N", default_value_t = 2)]
    buffer: u16,
    /// How long a node takes to start
    #[arg(long, value_name = "D", default_value = "90s", value_parser = parsers::duration)]
    node_start: Duration,
    /// Flags for local nodes, with spaces between
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    node_args: Option<String>,
    /// A shell command that starts the node $REALMCAST_NAME
    #[arg(long, value_name = "COMMAND")]
    start_command: Option<String>,
    /// A shell command that stops it
    #[arg(long, value_name = "COMMAND")]
    stop_command: Option<String>,
    /// The PodTemplate that nodes are made from
    #[arg(long, value_name = "NAME")]
    pod_template: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScalerKind {
    /// Processes on this machine
    Local,
    /// Your own --start-command and --stop-command
    Command,
    /// Pods, from --pod-template
    Kubernetes,
}

impl ScalerOptions {
    /// Local nodes serve players at `ip`.
    pub(super) fn scaling(&self, ip: IpAddr) -> anyhow::Result<Option<ScalingSettings>> {
        let needed = |value: &Option<String>, flag: &str| {
            value.clone().ok_or_else(|| BadInput::of(format!("this --scaler needs {flag}")))
        };
        let provider = match self.scaler {
            None => return Ok(None),
            Some(ScalerKind::Local) => {
                let listen = format!("--listen={}", SocketAddr::new(ip, 0));
                let extra = self.node_args.as_deref().unwrap_or_default().split_whitespace();
                let arguments = ["render", listen.as_str()].into_iter().chain(extra);
                let arguments = arguments.map(str::to_owned).collect();
                NodeProvider::Local { program: std::env::current_exe()?, arguments }
            }
            Some(ScalerKind::Command) => NodeProvider::Commands {
                start: needed(&self.start_command, "--start-command")?,
                stop: needed(&self.stop_command, "--stop-command")?,
            },
            Some(ScalerKind::Kubernetes) => {
                NodeProvider::Kubernetes { template: needed(&self.pod_template, "--pod-template")? }
            }
        };
        let Self { min_nodes, max_nodes, buffer, node_start, .. } = *self;
        if min_nodes > max_nodes {
            let message = format!("--min-nodes {min_nodes} is above --max-nodes {max_nodes}");
            return Err(BadInput::of(message));
        }
        let limits = ScalingLimits {
            min_nodes: min_nodes.into(),
            max_nodes: max_nodes.into(),
            buffer: buffer.into(),
            node_start,
        };
        Ok(Some(ScalingSettings { provider, limits }))
    }
}
