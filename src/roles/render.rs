//! `realmcast render`.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use clap::Args;
use render_node::{CalibrationPolicy, NodeSettings};

use super::{join::JoinOptions, process::Process, services::ServiceSettings};
use crate::{
    options::GlobalOptions,
    output::CommandResult,
    parsers::{self, EncoderChoice},
};

#[derive(Args)]
pub(crate) struct RenderArguments {
    /// How long SIGTERM waits for the players to be moved to other nodes
    #[arg(long, value_name = "D", default_value = "60s", value_parser = parsers::duration)]
    drain_timeout: Duration,
    #[command(flatten)]
    join: JoinOptions,
    #[command(flatten)]
    node: NodeOptions,
}

#[derive(Args)]
pub(super) struct NodeOptions {
    /// What admins and scalers know the node by [default: the host's name]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The address for players' video, by UDP and TCP [default: the IP of --https or --listen, and any port]
    #[arg(long, value_name = "ADDR", value_parser = parsers::address)]
    media: Option<SocketAddr>,
    /// An IP or a name, with or without a port, at which players reach --media; repeat it for several
    #[arg(long, value_name = "ADDR", value_delimiter = ',')]
    announce: Vec<render_node::AnnouncedAddress>,
    /// The most players at once, however much room the device has
    #[arg(long, value_name = "N", default_value = "32", value_parser = parsers::count)]
    max_views: usize,
    /// What the host can send, in megabits a second
    #[arg(long, value_name = "N", default_value = "1000", value_parser = parsers::count)]
    uplink_mbps: usize,
    /// The GPU: its index in `realmcast doctor`, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    adapter: Option<String>,
    /// A label that nodes on one GPU have in common [default: the host and the GPU's address]
    #[arg(long, value_name = "LABEL")]
    device: Option<String>,
    /// auto, h264_nvenc, h264_vaapi, h264_qsv, libx264 or libvpx
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = |text: &str| parsers::encoder_or("auto", text))]
    encoder: EncoderChoice,
    /// Refuse to draw or encode in software
    #[arg(long)]
    require_hardware: bool,
    /// Release the place of a player who has done nothing for this long
    #[arg(long, value_name = "D", default_value = "10m", value_parser = parsers::duration)]
    idle_timeout: Duration,
    /// When to rate the device with a few seconds of play
    #[arg(long, value_name = "WHEN", default_value = "once")]
    calibrate: CalibrationMode,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CalibrationMode {
    /// Unless the farm remembers this device, driver, version and pack
    Once,
    Always,
    /// Estimate from a few frames of empty scenery
    Never,
}

impl NodeOptions {
    /// Players reach the node at `ip`, unless `--media` names another.
    pub(super) fn settings(self, ip: IpAddr) -> NodeSettings {
        let EncoderChoice(encoder) = self.encoder;
        NodeSettings {
            modes: maze::view,
            name: self.name.map(|name| protocol::play::sanitize_line(&name, 253)),
            drain_state: Default::default(),
            media: self.media.unwrap_or(SocketAddr::new(ip, 0)),
            idle_timeout: self.idle_timeout,
            announce: self.announce,
            max_views: self.max_views,
            uplink_mbps: self.uplink_mbps as u32,
            adapter: self.adapter,
            device: self.device,
            encoder,
            calibration: match self.calibrate {
                CalibrationMode::Once => CalibrationPolicy::Once(calibration::calibrate),
                CalibrationMode::Always => CalibrationPolicy::Always(calibration::calibrate),
                CalibrationMode::Never => CalibrationPolicy::Never,
            },
            require_hardware: self.require_hardware,
        }
    }
}

pub(crate) async fn run(arguments: RenderArguments, global: &GlobalOptions) -> CommandResult {
    let secret = global.cluster_secret().find()?;
    let mut process = Process::bind("render", arguments.join.listen, None, secret, global).await?;
    process.serve_metrics();
    let pack = process.join_realm(&arguments.join).await?;
    process.drain_timeout = Some(arguments.drain_timeout);
    let node = Some(arguments.node.settings(process.address.ip()));
    let detail = format!("render {} {}", process.bus.id(), process.url());
    process.run(ServiceSettings { node, ..ServiceSettings::default() }, pack, &detail).await
}
