//! Moving sessions: off a node that drains, and off a device that is overloaded.
//!
//! A session is not moved again while it has a reservation. So a move that fails is retried, if it
//! is still needed, once that has expired: after 10 seconds.

use std::sync::LazyLock;

use protocol::{EngineId, SessionId, calls::orchestrator::DrainState, video::VideoMode};

use super::{Fleet, Reservation, admission::NodeChoice, history::ViewHistory, node::FleetNode};
use crate::placement::{self, Candidate, Demand, Load, Resource};

/// Moves off one node in one round. A view's first frames are its costliest.
const MOVES_PER_ROUND: usize = 2;

/// Stands for a resource that the two nodes share, whose load a move does not change.
static UNCHANGED_LOAD: LazyLock<Load> = LazyLock::new(|| Load::new(f32::INFINITY, 1));

pub(crate) struct SessionMove {
    pub(crate) session: SessionId,
    pub(crate) from: EngineId,
    pub(crate) world: EngineId,
    pub(crate) to: Reservation,
}

impl Fleet {
    /// The moves that are due. Their reservations, like [`Fleet::admit`]'s, have yet to be
    /// confirmed.
    pub(crate) fn plan_moves(&mut self) -> Vec<SessionMove> {
        let mut wanted = std::mem::take(&mut self.pending_moves);
        for node in self.nodes.values().filter(|node| !node.is_serving()) {
            let next = self.unmoved_streams(node).take(MOVES_PER_ROUND);
            wanted.extend(next.map(|stream| (node.id, stream.view.session)));
        }
        wanted.into_iter().filter_map(|(from, session)| self.plan_move(from, session)).collect()
    }

    /// Why a draining node's players cannot leave just now, if they cannot.
    pub(super) fn drain_blocker(&self, node: &FleetNode) -> Option<String> {
        let stream = self.unmoved_streams(node).next()?;
        self.drain_target(node, stream).is_none().then(|| {
            let has_others = self.nodes.values().any(|other| self.is_open(other));
            let why = if has_others { "no other node has room" } else { "there is no other node" };
            format!("{why}; add one, or undo the drain")
        })
    }

    /// The node on another device that has room for a view just as it is.
    pub(super) fn move_target(&self, from: &FleetNode, stream: &ViewHistory) -> Option<EngineId> {
        // Software devices on one host are one processor under several names.
        let is_apart = |node: &FleetNode| match from.report.is_software {
            true => node.report.host.id != from.report.host.id,
            false => node.report.device != from.report.device,
        };
        let others = self.nodes.values().filter(|node| self.has_seat(node) && is_apart(node));
        let others: Vec<_> = others.collect();
        let mode = stream.view.mode;
        let candidates = others.iter().map(|node| self.move_candidate(node, from, stream, mode));
        let chosen = placement::place(candidates, self.risk, self.strategy)?;
        (!self.is_moving(stream)).then_some(others[chosen].id)
    }

    fn plan_move(&mut self, from: EngineId, session: SessionId) -> Option<SessionMove> {
        let node = self.nodes.get(&from)?;
        let stream = node.streams.get(&session)?;
        let (to, mode) = match node.report.drain_state {
            DrainState::Serving => (self.move_target(node, stream)?, stream.view.mode),
            _ => self.drain_target(node, stream)?,
        };
        let why = match node.report.drain_state {
            DrainState::Serving => "whose device is hot",
            DrainState::Leaving => "which is stopping",
            _ => "which is draining",
        };
        let reason = format!("to {}, from {}, {why}", self.nodes[&to].title(), node.title());
        let view = &stream.view;
        let crowd = stream.features(mode).crowd;
        let character = view.character;
        let world = view.world;
        let wanted = self.nodes[&to].report.ceiling.mode_for(&view.settings);
        let to = self.reserve(character, to, mode, wanted, crowd, reason);
        Some(SessionMove { session, from, world, to })
    }

    /// A node's streams that are not on their way to another.
    fn unmoved_streams<'a>(&self, node: &'a FleetNode) -> impl Iterator<Item = &'a ViewHistory> {
        node.streams.values().filter(|stream| !self.is_moving(stream))
    }

    fn is_moving(&self, stream: &ViewHistory) -> bool {
        self.reservations.contains_key(&stream.view.character)
    }

    /// Any other node for a view, at a lower mode if need be.
    fn drain_target(&self, from: &FleetNode, stream: &ViewHistory) -> Option<NodeChoice> {
        let (to, mode) = self.choose_among(Some(from.id), &stream.view.settings, |to, mode| {
            self.move_candidate(to, from, stream, mode)
        })?;
        // Resources of a shared host were not checked, so there the view must not grow.
        let is_near = self.nodes[&to].report.host.id == from.report.host.id;
        Some((to, mode.within(is_near.then_some(stream.view.mode))))
    }

    /// `node`, with a view that comes from another.
    fn move_candidate(
        &self,
        node: &FleetNode,
        from: &FleetNode,
        stream: &ViewHistory,
        mode: VideoMode,
    ) -> Candidate<'_> {
        let mut candidate = self.candidate(node, stream.features(mode));
        if node.kind == from.kind && mode == stream.view.mode {
            candidate.demand = Demand::predicted(self.means(from, stream));
        }
        for resource in Resource::ALL {
            let is_shared = match resource {
                Resource::Cpu | Resource::Bandwidth => node.report.host.id == from.report.host.id,
                _ => node.report.device == from.report.device,
            };
            if is_shared && !from.is_serving() {
                candidate.loads[resource as usize] = &UNCHANGED_LOAD;
            }
        }
        candidate
    }
}
