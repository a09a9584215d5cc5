//! Telling the orchestrators and `/metrics` how the node stands.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use protocol::{
    EngineId,
    calls::orchestrator::NodeOrders,
    calls::orchestrator::{self, HostReport, NodeReport, ViewReport},
    cost::{CpuPart, FrameCost, GpuPass},
};
use telemetry::{Counter, Gauge, Histogram, IdleCores, Seconds, Telemetry, Threads};

use super::{Node, equipment::DRIVER_THREADS};

const REPORT_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Reporter {
    bus: Bus,
    node: Arc<Node>,
    host: HostReport,
    idle_cores: IdleCores,
    driver: Threads,
    metrics: Metrics,
}

impl Reporter {
    pub(super) fn new(
        bus: &Bus,
        node: &Arc<Node>,
        uplink_mbps: u32,
        telemetry: &Telemetry,
    ) -> Self {
        Self {
            bus: bus.clone(),
            node: node.clone(),
            host: HostReport {
                id: telemetry::host_id(),
                cores: node.equipment.cores,
                idle_cores: None,
                uplink_mbps,
            },
            idle_cores: IdleCores::default(),
            driver: Threads::named(&DRIVER_THREADS),
            metrics: Metrics::new(telemetry),
        }
    }

    /// Reports until the node stops, and then once more to say so.
    pub(super) async fn run(mut self) {
        while !self.node.stopping.is_cancelled() {
            self.node.stopping.run_until_cancelled(tokio::time::sleep(REPORT_INTERVAL)).await;
            self.report();
        }
        // Streams end within a moment of the node's stopping.
        while !self.node.painter.views().is_empty() {
            tokio::time::sleep(protocol::TICK).await;
        }
        self.report();
    }

    /// Gives the deliveries, which go on whether or not they are waited for.
    pub(super) fn report(&mut self) -> Vec<tokio::task::JoinHandle<()>> {
        let (node, views) = (&self.node, self.node.painter.views());
        let mut reports: Vec<_> = views.iter().filter_map(|view| view.take_report()).collect();
        let replica_time = views.iter().map(|view| view.tie().connection.take_cpu_time()).sum();
        share_out(&mut reports, CpuPart::Replica, replica_time, |_| 1.0);
        share_out(&mut reports, CpuPart::Driver, self.driver.lap(), |frame| {
            frame.total_gpu_ms().unwrap_or(1.0)
        });
        self.metrics.record(&reports);

        let equipment = &node.equipment;
        let report = NodeReport {
            name: node.name.clone(),
            device: equipment.device.clone(),
            adapter: equipment.gpu.report().to_string(),
            is_software: equipment.gpu.report().software,
            memory_bytes: equipment.memory_bytes,
            encoder: equipment.encoders.backends[0].name().to_owned(),
            encoder_refusal: equipment.encoders.refusal(Instant::now()),
            host: HostReport { idle_cores: self.idle_cores.read(), ..self.host.clone() },
            ceiling: equipment.ceiling,
            calibration: equipment.calibration.clone(),
            pack: node.pack.hash(),
            max_views: equipment.max_views,
            duty: *node.duty.lock(),
            views: reports,
            ended: node.ended.lock().iter().cloned().collect(),
        };
        // One that is stuck holds up no other, and loses only these frames.
        let orchestrators = self.bus.find(orchestrator::MODULE, Route::Any).into_iter();
        let delivery =
            |to| node.tasks.spawn(deliver(self.bus.clone(), to, node.clone(), report.clone()));
        orchestrators.map(delivery).collect()
    }
}

async fn deliver(bus: Bus, orchestrator: EngineId, node: Arc<Node>, report: NodeReport) {
    let told: Vec<_> = report
        .ended
        .iter()
        .map(|(record, _)| (record.session, record.began_unix_seconds))
        .collect();
    let orders = bus.call_within(REPORT_INTERVAL * 4, Route::Engine(orchestrator), report).await;
    let Ok(NodeOrders { limits, moves, duty }) = orders else { return };
    node.ended
        .lock()
        .retain(|(record, _)| !told.contains(&(record.session, record.began_unix_seconds)));
    duty.into_iter().for_each(|duty| node.set_duty(duty));
    let views = node.painter.views();
    let of = |session| views.iter().filter(move |view| view.session == session);
    for (session, limit) in limits {
        of(session).for_each(|view| view.pace.lock().limit = limit);
    }
    for (session, ticket) in moves {
        of(session).for_each(|view| *view.move_ticket.lock() = Some(ticket.clone()));
    }
}

/// Charges frames with time that was spent on all of them, each by its `weight`.
fn share_out(
    views: &mut [ViewReport],
    part: CpuPart,
    time: Duration,
    weight: fn(&FrameCost) -> f32,
) {
    let total: f32 = views.iter().flat_map(|view| &view.frames).map(weight).sum();
    for frame in views.iter_mut().flat_map(|view| &mut view.frames).filter(|_| total > 0.0) {
        frame.charge(part, time.mul_f32(weight(frame) / total));
    }
}

struct Metrics {
    views: Gauge,
    memory_bytes: Gauge,
    frames: Counter,
    late_frames: Counter,
    dropped_frames: Counter,
    sent_bytes: Counter,
    frame_seconds: Histogram,
    cpu_seconds: Seconds<{ CpuPart::COUNT }>,
    gpu_seconds: Seconds<{ GpuPass::COUNT }>,
}

impl Metrics {
    fn new(telemetry: &Telemetry) -> Self {
        Self {
            views: telemetry.gauge("render_views", "Players being streamed to"),
            memory_bytes: telemetry
                .gauge("render_view_memory_bytes", "Render targets and encoders' frames"),
            frames: telemetry.counter("render_frames", "Frames sent"),
            late_frames: telemetry.counter(
                "render_late_frames",
                "Frames that were ready only after the next was due",
            ),
            dropped_frames: telemetry
                .counter("render_dropped_frames", "Frames left out because earlier ones were late"),
            sent_bytes: telemetry.counter("render_sent_bytes", "Bytes of video sent"),
            frame_seconds: telemetry.durations(
                "render_frame_seconds",
                "Time from when a frame is due until it is encoded",
            ),
            cpu_seconds: telemetry.seconds(
                "render_cpu",
                "Processor time of frames",
                "part",
                CpuPart::NAMES,
            ),
            gpu_seconds: telemetry.seconds(
                "render_gpu",
                "Device time of frames",
                "pass",
                GpuPass::NAMES,
            ),
        }
    }

    fn record(&self, views: &[ViewReport]) {
        self.views.set(views.len() as f64);
        self.memory_bytes.set(
            views
                .iter()
                .filter_map(|view| view.frames.last())
                .map(|frame| f64::from(frame.memory_bytes))
                .sum(),
        );
        self.dropped_frames.inc_by(views.iter().map(|view| u64::from(view.missed_frames)).sum());
        for frame in views.iter().flat_map(|view| &view.frames) {
            self.frames.inc_by(frame.pictures.into());
            self.late_frames.inc_by(frame.is_late().into());
            self.sent_bytes.inc_by(frame.bytes.into());
            self.frame_seconds.observe(f64::from(frame.frame_ms) / 1000.0);
            self.cpu_seconds.add_ms(frame.cpu_ms);
            self.gpu_seconds.add_ms(frame.gpu_ms.unwrap_or_default());
        }
    }
}
