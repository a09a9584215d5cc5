//! How many more players each node could take.

use std::collections::BTreeMap;

use protocol::{EngineId, calls::orchestrator::DrainState, video::ViewSettings};

use super::{Fleet, history, node::Node};
use crate::placement;

/// A node, as far as scaling cares.
pub(crate) struct NodeCapacity {
    pub(crate) id: EngineId,
    pub(crate) name: String,
    pub(crate) duty: DrainState,
    /// Including reservations.
    pub(crate) sessions: usize,
    pub(crate) room: usize,
}

impl Fleet {
    /// The room of a device is shared out among its nodes, and so is that of a host whose processor
    /// is its device.
    pub(crate) fn capacities(&self) -> Vec<NodeCapacity> {
        let mut usual = BTreeMap::new();
        let mut left = BTreeMap::new();
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by_key(|(_, node)| std::cmp::Reverse(node.occupancy()));
        let capacity = |(id, node): (&EngineId, &Node)| {
            let report = &node.report;
            let usual = *usual.entry(node.kind.clone()).or_insert_with(|| self.usual_cost(node));
            let shared = if report.is_software { &report.host.id } else { &report.device };
            let left = left.entry(shared.clone()).or_insert_with(|| {
                placement::room(self.loads(node), usual, self.risk)
                    .max(self.hosts[&report.host.id].is_idle.into())
            });
            let seats = report.max_views.saturating_sub(node.occupancy());
            let room = if self.is_open(node) { seats.min(*left) } else { 0 };
            *left -= room;
            let sessions = node.occupancy();
            NodeCapacity {
                id: *id,
                name: report.name.clone(),
                duty: report.drain_state,
                sessions,
                room,
            }
        };
        nodes.into_iter().map(capacity).collect()
    }

    /// The mean of the sessions on devices of this kind, or without any a new session's prediction.
    fn usual_cost(&self, node: &Node) -> [f32; 6] {
        let alike = self.nodes.values().filter(|other| other.kind == node.kind);
        let latest = alike
            .flat_map(|node| node.streams.values())
            .flat_map(|stream| stream.settled().rev().take(30));
        history::mean_usage(latest, &node.report).unwrap_or_else(|| {
            let wish = node.report.ceiling.mode_for(&ViewSettings::default());
            self.predict(node, history::features(wish, 0.0))
        })
    }
}
