//! Choosing nodes for players, first come, first served, and how many more each could take.

use std::{cmp::Reverse, collections::BTreeMap};

use protocol::{
    CharacterId, EngineId, REGION_METRES,
    calls::{orchestrator::DrainState, world::Surroundings},
    video::{VideoMode, ViewSettings},
};
use serde::{Deserialize, Serialize};

use super::{Fleet, Reservation, history, node::FleetNode};
use crate::placement::{self, Candidate, Demand, ViewFeatures};

/// A player's request for a render node.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct JoinRequest {
    pub character: CharacterId,
    pub settings: ViewSettings,
    pub surroundings: Option<Surroundings>,
    pub since_unix_seconds: u64,
}

impl JoinRequest {
    fn crowd(&self) -> f32 {
        self.surroundings.map_or(0.0, |around| around.crowd.into())
    }
}

/// A node, and the best mode that any has room for.
pub(super) type NodeChoice = (EngineId, VideoMode);

/// A node, as far as scaling cares.
pub(crate) struct NodeCapacity {
    pub(crate) id: EngineId,
    pub(crate) name: String,
    pub(crate) drain_state: DrainState,
    /// Including reservations.
    pub(crate) sessions: usize,
    pub(crate) room: usize,
}

impl Fleet {
    /// Reservations for the head of the queue. Nobody overtakes a player who does not fit.
    ///
    /// Each counts against its node from now on, and is a player's only once it is confirmed.
    pub fn admit(&mut self, head: &[JoinRequest]) -> Vec<Reservation> {
        let reserve = |request: &JoinRequest| {
            // Someone who asked two orchestrators at once may have a node already.
            let present = self.node_of(request.character).map(|id| {
                let wanted = self.nodes[&id].report.ceiling.mode_for(&request.settings);
                (id, wanted.within(self.limit(id, request.character)))
            });
            let (id, mode) = present.or_else(|| self.choose(request))?;
            let node = &self.nodes[&id];
            let wanted = node.report.ceiling.mode_for(&request.settings);
            let lowered = if mode == wanted { "" } else { ", for want of room for more" };
            let reason = format!(
                "on {}, which the {} strategy prefers of those that fit, at {} quality{lowered}",
                node.title(),
                self.strategy,
                mode.quality
            );
            Some(self.reserve(request.character, id, mode, wanted, request.crowd(), reason))
        };
        head.iter().map_while(reserve).collect()
    }

    fn choose(&self, request: &JoinRequest) -> Option<NodeChoice> {
        self.choose_among(None, &request.settings, |node, mode| Candidate {
            follows_player: follows(node, request),
            ..self.candidate(node, history::features(mode, request.crowd()))
        })
    }

    pub(super) fn choose_among<'a>(
        &'a self,
        excluded: Option<EngineId>,
        settings: &ViewSettings,
        candidate: impl Fn(&'a FleetNode, VideoMode) -> Candidate<'a>,
    ) -> Option<NodeChoice> {
        let open = self.busiest_first().filter(|node| self.has_seat(node));
        let open: Vec<_> = open.filter(|node| excluded != Some(node.id)).collect();
        let modes = |node: &FleetNode| node.report.ceiling.mode_for(settings).and_lower();
        for step in 0.. {
            let offers: Vec<_> =
                open.iter().filter_map(|node| Some((node.id, modes(node).nth(step)?))).collect();
            if offers.is_empty() {
                break;
            }
            let candidates = offers.iter().map(|(id, mode)| candidate(&self.nodes[id], *mode));
            if let Some(chosen) = placement::place(candidates, self.risk, self.strategy) {
                return Some(offers[chosen]);
            }
        }
        // A machine that is too slow for anyone still serves one player, who has it to themselves.
        let node = open.into_iter().find(|node| self.hosts[&node.report.host.id].is_idle)?;
        Some((node.id, modes(node).last()?))
    }

    /// `node`, with one more view.
    pub(super) fn candidate(&self, node: &FleetNode, features: ViewFeatures) -> Candidate<'_> {
        let demand = Demand::predicted(self.predict(node, features));
        Candidate { loads: self.loads(node), demand, follows_player: false }
    }

    pub(super) fn has_seat(&self, node: &FleetNode) -> bool {
        self.is_open(node) && node.occupancy() < node.report.max_views
    }

    pub(super) fn is_open(&self, node: &FleetNode) -> bool {
        node.report.pack == self.pack && node.is_serving()
    }

    /// Nodes on one device tie for a player, and the first wins.
    fn busiest_first(&self) -> impl Iterator<Item = &FleetNode> {
        let mut nodes: Vec<_> = self.nodes.values().collect();
        nodes.sort_by_key(|node| Reverse(node.occupancy()));
        nodes.into_iter()
    }

    /// The room of a device is shared out among its nodes, and so is that of a host whose processor
    /// is its device.
    pub(crate) fn capacities(&self) -> Vec<NodeCapacity> {
        let mut usual = BTreeMap::new();
        let mut left = BTreeMap::new();
        let mut capacities = Vec::new();
        for node in self.busiest_first() {
            let report = &node.report;
            let usual = *usual.entry(&node.kind).or_insert_with(|| self.usual_cost(node));
            let shared = if report.is_software { &report.host.id } else { &report.device };
            let left = left.entry(shared).or_insert_with(|| {
                placement::room(self.loads(node), usual, self.risk)
                    .max(self.hosts[&report.host.id].is_idle.into())
            });
            let sessions = node.occupancy();
            let seats = report.max_views.saturating_sub(sessions);
            let room = if self.is_open(node) { seats.min(*left) } else { 0 };
            *left -= room;
            let name = report.name.clone();
            let drain_state = report.drain_state;
            capacities.push(NodeCapacity { id: node.id, name, drain_state, sessions, room });
        }
        capacities
    }

    /// The mean of the sessions on devices of this kind, or without any a new session's prediction.
    fn usual_cost(&self, node: &FleetNode) -> [f32; 6] {
        let alike = self.nodes.values().filter(|other| other.kind == node.kind);
        let latest = alike
            .flat_map(|node| node.streams.values())
            .flat_map(|stream| stream.settled().rev().take(30));
        history::mean_usage(latest, &node.report).unwrap_or_else(|| {
            let wanted = node.report.ceiling.mode_for(&ViewSettings::default());
            self.predict(node, history::features(wanted, 0.0))
        })
    }
}

/// A view within a region's side of the player already follows most of the regions that they need.
fn follows(node: &FleetNode, request: &JoinRequest) -> bool {
    let Some(around) = request.surroundings else { return false };
    node.views().any(|view| {
        view.zone == around.zone && view.position.distance(around.position) <= REGION_METRES
    })
}
