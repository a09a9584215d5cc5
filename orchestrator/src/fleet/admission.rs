//! Choosing nodes for players, first come, first served.

use protocol::{
    CharacterId, EngineId, REGION_METRES,
    calls::{orchestrator::DrainState, world::Surroundings},
    video::{VideoMode, ViewSettings},
};
use serde::{Deserialize, Serialize};

use super::{Fleet, Reservation, history, node::Node};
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

impl Fleet {
    /// Reservations for the head of the queue. Nobody overtakes a player who does not fit.
    ///
    /// Each counts against its node from now on, and is a player's only once it is confirmed.
    pub fn admit(&mut self, head: &[JoinRequest]) -> Vec<Reservation> {
        let reserve = |request: &JoinRequest| {
            // Someone who asked two orchestrators at once may have a node already.
            let present = self.node_of(request.character).map(|id| {
                let wish = self.nodes[&id].report.ceiling.mode_for(&request.settings);
                (id, wish.within(self.limit(id, request.character)))
            });
            let (id, mode) = present.or_else(|| self.choose(request))?;
            let node = &self.nodes[&id];
            let wish = node.report.ceiling.mode_for(&request.settings);
            let lowered = if mode == wish { "" } else { ", for want of room for more" };
            let reason = format!(
                "on {}, which the {} strategy prefers of those that fit, at {} quality{lowered}",
                node.title(id),
                self.strategy,
                mode.quality
            );
            Some(self.reserve(request.character, id, mode, wish, request.crowd(), reason))
        };
        head.iter().map_while(reserve).collect()
    }

    /// The node for a player, and the best mode that any has room for.
    fn choose(&self, request: &JoinRequest) -> Option<(EngineId, VideoMode)> {
        self.choose_among(None, &request.settings, |node, mode| Candidate {
            follows_player: follows(node, request),
            ..self.candidate(node, history::features(mode, request.crowd()))
        })
    }

    pub(super) fn choose_among<'a>(
        &'a self,
        excluded: Option<EngineId>,
        settings: &ViewSettings,
        candidate: impl Fn(&'a Node, VideoMode) -> Candidate<'a>,
    ) -> Option<(EngineId, VideoMode)> {
        let open =
            self.nodes.iter().filter(|(id, node)| self.has_seat(node) && excluded != Some(**id));
        let mut open: Vec<_> = open.collect();
        // Nodes on one device tie, and the first wins.
        open.sort_by_key(|(_, node)| std::cmp::Reverse(node.occupancy()));
        let modes = |node: &Node| node.report.ceiling.mode_for(settings).and_lower();
        for step in 0.. {
            let offers: Vec<_> =
                open.iter().filter_map(|&(id, node)| Some((*id, modes(node).nth(step)?))).collect();
            if offers.is_empty() {
                break;
            }
            let candidates = offers.iter().map(|(id, mode)| candidate(&self.nodes[id], *mode));
            if let Some(chosen) = placement::place(candidates, self.risk, self.strategy) {
                return Some(offers[chosen]);
            }
        }
        // A machine that is too slow for anyone still serves one player, who has it to themselves.
        let (id, node) =
            open.into_iter().find(|(_, node)| self.hosts[&node.report.host.id].is_idle)?;
        Some((*id, modes(node).last()?))
    }

    /// `node`, with one more view.
    pub(super) fn candidate(&self, node: &Node, features: ViewFeatures) -> Candidate<'_> {
        let demand = Demand::predicted(self.predict(node, features));
        Candidate { loads: self.loads(node), demand, follows_player: false }
    }

    pub(super) fn has_seat(&self, node: &Node) -> bool {
        self.is_open(node) && node.occupancy() < node.report.max_views
    }

    pub(super) fn is_open(&self, node: &Node) -> bool {
        node.report.pack == self.pack && node.report.drain_state == DrainState::Serving
    }
}

/// A view within a region's side of the player already follows most of the regions that they need.
fn follows(node: &Node, request: &JoinRequest) -> bool {
    let Some(around) = request.surroundings else { return false };
    node.views().any(|view| {
        view.zone == around.zone && view.position.distance(around.position) <= REGION_METRES
    })
}
