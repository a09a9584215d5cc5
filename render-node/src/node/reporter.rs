//! Reporting the node's state to the orchestrators and `/metrics`, and passing their orders on.

use std::{sync::Arc, time::Duration};

use bus::Route;
use protocol::{
    EngineId,
    calls::orchestrator::{self, HostReport, NodeOrders, NodeReport, StreamRecord, ViewReport},
    cost::{CpuPart, FrameCost, GpuPass},
};
use telemetry::{Counter, Gauge, Histogram, IdleCores, Telemetry, ThreadCpuMeter, TimeCounters};

use super::{registry::SessionRequest, setup::DRIVER_THREADS, state::NodeState};

const REPORT_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct NodeReporter {
    node: Arc<NodeState>,
    idle_cores: IdleCores,
    driver: ThreadCpuMeter,
    metrics: NodeMetrics,
    /// The last that were logged.
    encoder_problems: [Option<String>; 2],
}

impl NodeReporter {
    pub(super) fn new(node: &Arc<NodeState>, telemetry: &Telemetry) -> Self {
        Self {
            node: node.clone(),
            idle_cores: IdleCores::default(),
            driver: ThreadCpuMeter::named(&DRIVER_THREADS),
            metrics: NodeMetrics::new(telemetry),
            encoder_problems: Default::default(),
        }
    }

    /// Reports until the node stops, and then once more to say so.
    pub(super) async fn run(mut self) {
        while !self.node.stopping.is_cancelled() {
            self.node.stopping.run_until_cancelled(tokio::time::sleep(REPORT_INTERVAL)).await;
            self.report().await;
        }
        // Streams end within a moment of the node's stopping.
        while !self.node.sessions.all().is_empty() {
            tokio::time::sleep(protocol::TICK).await;
        }
        self.report().await;
    }

    /// Gives the deliveries, which go on whether or not they are waited for.
    pub(super) async fn report(&mut self) -> Vec<tokio::task::JoinHandle<()>> {
        let node = &self.node;
        let (mut views, replica_time) = collect(node).await;
        spread(&mut views, CpuPart::Replica, replica_time, |_| 1.0);
        let gpu_ms = |frame: &FrameCost| frame.total_gpu_ms().unwrap_or(1.0);
        spread(&mut views, CpuPart::Driver, self.driver.lap(), gpu_ms);
        self.metrics.record(&views);

        let idle_cores = self.idle_cores.read();
        let report = NodeReport {
            encoder_refusal: node.encoders.refusal(),
            encoder_failure: node.encoders.recent_failure(),
            host: HostReport { idle_cores, ..node.description.host.clone() },
            drain_state: *node.drain_state.lock(),
            views,
            ended: node.ended.lock().iter().cloned().collect(),
            ..node.description.clone()
        };
        let refusal = report.encoder_refusal.as_ref().map(|refusal| refusal.reason.clone());
        let problems = [refusal, report.encoder_failure.clone()];
        for (problem, logged) in problems.iter().zip(&self.encoder_problems) {
            if let Some(problem) = problem.as_ref().filter(|_| problem != logged) {
                tracing::warn!("{problem}");
            }
        }
        self.encoder_problems = problems;
        // One that is stuck holds up no other, and loses only these frames.
        let orchestrators = node.bus.find(orchestrator::MODULE, Route::Any).into_iter();
        let delivery = |to| node.tasks.spawn(deliver(to, node.clone(), report.clone()));
        orchestrators.map(delivery).collect()
    }
}

/// Each view's report, and the processor time of the links that they share.
async fn collect(node: &NodeState) -> (Vec<ViewReport>, Duration) {
    let mut answers = Vec::new();
    for session in node.sessions.all() {
        answers.push(session.request(SessionRequest::Report).await);
    }
    let mut reports = Vec::new();
    let mut replica_time = Duration::ZERO;
    for answer in answers {
        let (report, time) = answer.await.unwrap_or_default();
        reports.extend(report);
        replica_time += time;
    }
    (reports, replica_time)
}

async fn deliver(to: EngineId, node: Arc<NodeState>, report: NodeReport) {
    let key = |(record, _): &(StreamRecord, String)| (record.session, record.began_unix_seconds);
    let sent: Vec<_> = report.ended.iter().map(key).collect();
    let orders = node.bus.call_within(REPORT_INTERVAL * 4, Route::Engine(to), report).await;
    let Ok(NodeOrders { limits, moves, drain_state }) = orders else { return };
    node.ended.lock().retain(|ended| !sent.contains(&key(ended)));
    drain_state.into_iter().for_each(|state| node.set_drain_state(state));
    let limits = limits.into_iter().map(|(id, limit)| (id, SessionRequest::Limit(limit)));
    let moves = moves.into_iter().map(|(id, ticket)| (id, SessionRequest::Migrate(ticket)));
    let sessions = node.sessions.all();
    for (id, order) in limits.chain(moves) {
        // Of two views of one session, the older has been replaced.
        if let Some(session) = sessions.iter().rfind(|session| session.id == id) {
            session.send(order).await;
        }
    }
}

/// Charges frames with time that was spent on all of them, each by its `weight`.
fn spread(views: &mut [ViewReport], part: CpuPart, time: Duration, weight: fn(&FrameCost) -> f32) {
    let total: f32 = views.iter().flat_map(|view| &view.frames).map(weight).sum();
    for frame in views.iter_mut().flat_map(|view| &mut view.frames).filter(|_| total > 0.0) {
        frame.charge(part, time.mul_f32(weight(frame) / total));
    }
}

struct NodeMetrics {
    views: Gauge,
    memory_bytes: Gauge,
    frames: Counter,
    late_frames: Counter,
    dropped_frames: Counter,
    sent_bytes: Counter,
    frame_seconds: Histogram,
    cpu: TimeCounters<{ CpuPart::COUNT }>,
    gpu: TimeCounters<{ GpuPass::COUNT }>,
}

impl NodeMetrics {
    fn new(telemetry: &Telemetry) -> Self {
        let cpu =
            telemetry.seconds("render_cpu", "Processor time of frames", "part", CpuPart::NAMES);
        Self {
            views: telemetry.gauge("render_views", "Players being streamed to"),
            memory_bytes: telemetry
                .gauge("render_view_memory_bytes", "Render targets and encoders' frames"),
            frames: telemetry.counter("render_frames", "Frames sent"),
            late_frames: telemetry.counter(
                "render_late_frames",
                "Frames that took over 33 ms, or over a slower stream's interval",
            ),
            dropped_frames: telemetry
                .counter("render_dropped_frames", "Frames left out because earlier ones were late"),
            sent_bytes: telemetry.counter("render_sent_bytes", "Bytes of video sent"),
            frame_seconds: telemetry.durations(
                "render_frame_seconds",
                "Time from when a frame is due until it is encoded",
            ),
            cpu,
            gpu: telemetry.seconds("render_gpu", "Device time of frames", "pass", GpuPass::NAMES),
        }
    }

    fn record(&self, views: &[ViewReport]) {
        self.views.set(views.len() as f64);
        let latest = views.iter().filter_map(|view| view.frames.last());
        self.memory_bytes.set(latest.map(|frame| f64::from(frame.memory_bytes)).sum());
        self.dropped_frames.inc_by(views.iter().map(|view| u64::from(view.missed_frames)).sum());
        for frame in views.iter().flat_map(|view| &view.frames) {
            self.frames.inc_by(frame.pictures.into());
            self.late_frames.inc_by(frame.late_pictures().into());
            self.sent_bytes.inc_by(frame.bytes.into());
            self.frame_seconds.observe(f64::from(frame.frame_ms) / 1000.0);
            self.cpu.add_ms(frame.cpu_ms);
            self.gpu.add_ms(frame.gpu_ms.unwrap_or_default());
        }
    }
}
