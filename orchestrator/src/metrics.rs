//! The orchestrator's Prometheus metrics.

use telemetry::{Counter, Gauge, Telemetry};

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
