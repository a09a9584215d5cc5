//! Prometheus metrics, and alarms.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::calls::world::{MODULE, Vitals};
use telemetry::{Counter, Gauge, Telemetry};

/// How long an alarm stays raised after its last cause.
const ALARM_DURATION: Duration = Duration::from_secs(300);

/// The console asks every second, and a paused world must not hold it up.
const WORLD_DEADLINE: Duration = Duration::from_millis(300);

pub(crate) struct Metrics {
    pub(crate) placements: Counter,
    pub(crate) moves: Counter,
    pub(crate) lost_nodes: Counter,
    pub(crate) nodes: Gauge,
    pub(crate) queued: Gauge,
    pub(crate) room: Gauge,
    pub(crate) blocked_drains: Gauge,
    pub(crate) leader: Gauge,
    pub(crate) coordinator_up: Gauge,
}

impl Metrics {
    pub(crate) fn new(telemetry: &Telemetry) -> Self {
        let counter = |name: &str, help: &str| telemetry.counter(name, help);
        let gauge = |name: &str, help: &str| telemetry.gauge(name, help);
        Self {
            placements: counter("orchestrator_placements", "Tickets given to players"),
            moves: counter("orchestrator_moves", "Session migrations that were ordered"),
            lost_nodes: counter("orchestrator_lost_nodes", "Nodes that went without draining"),
            nodes: gauge("orchestrator_nodes", "Render nodes that are reporting"),
            queued: gauge("orchestrator_queued", "Players in the queue"),
            room: gauge("orchestrator_room", "Free places for sessions of the usual cost"),
            blocked_drains: gauge("orchestrator_blocked_drains", "Drains with nowhere to go"),
            leader: gauge("orchestrator_leader", "1 while this one moves sessions and scales"),
            coordinator_up: gauge("orchestrator_board_up", "1 while the queue can be reached"),
        }
    }
}

/// Misconfiguration and exhausted resources that harm players until an admin acts.
pub(crate) struct Alarms {
    untrusted_proxy: Mutex<Option<(IpAddr, Instant)>>,
    untrusted_proxy_requests: Counter,
}

impl Alarms {
    pub(crate) fn new(telemetry: &Telemetry) -> Self {
        let help = "Requests that came through a proxy which is no --trusted-proxy";
        let requests = telemetry.counter("orchestrator_untrusted_proxy_requests", help);
        Self { untrusted_proxy: Mutex::default(), untrusted_proxy_requests: requests }
    }

    pub(crate) fn note_untrusted_proxy(&self, proxy: IpAddr) {
        self.untrusted_proxy_requests.inc();
        let last = self.untrusted_proxy.lock().replace((proxy, Instant::now()));
        if last.is_none_or(|(_, when)| when.elapsed() >= ALARM_DURATION) {
            tracing::error!("{}", about_proxy(proxy));
        }
    }

    pub(crate) async fn active(&self, bus: &Bus) -> Vec<String> {
        let proxy = self.untrusted_proxy.lock().filter(|(_, when)| when.elapsed() < ALARM_DURATION);
        let mut alarms = Vec::from_iter(proxy.map(|(proxy, _)| about_proxy(proxy)));
        for world in bus.find(MODULE, Route::Any) {
            let call = Vitals { after: None };
            let vitals = bus.call_within(WORLD_DEADLINE, Route::Engine(world), call);
            if vitals.await.is_ok_and(|vitals| vitals.lacks_instances) {
                alarms.push(format!(
                    "The world {world} has no room for more dungeons or mazes. Give such zones a \
                     world of their own with --zone."
                ));
            }
        }
        alarms
    }
}

fn about_proxy(proxy: IpAddr) -> String {
    format!(
        "Players come through a proxy at {proxy}, so the limits on one address count them all as \
         one. Have it send X-Forwarded-For, and name it with --trusted-proxy."
    )
}
