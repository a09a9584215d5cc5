//! Moving sessions: off a node that drains, and off a device that is overloaded.

use std::sync::LazyLock;

use protocol::{
    EngineId, SessionId, Signed, calls::orchestrator::DrainState, ticket::Ticket, video::VideoMode,
};

use super::{Fleet, Reservation, history::ViewHistory, node::Node};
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
        for (id, node) in
            self.nodes.iter().filter(|(_, node)| node.report.drain_state != DrainState::Serving)
        {
            let next = self.unmoved_streams(node).take(MOVES_PER_ROUND);
            wanted.extend(next.map(|stream| (*id, stream.view.session)));
        }
        wanted.into_iter().filter_map(|(from, session)| self.plan_move(from, session)).collect()
    }

    /// Has a node pass a ticket on to a session's player.
    pub(crate) fn order_move(
        &mut self,
        from: EngineId,
        session: SessionId,
        ticket: Signed<Ticket>,
    ) {
        self.nodes.entry(from).and_modify(|node| node.orders.moves.push((session, ticket)));
    }

    pub(crate) fn order_duty(&mut self, node: EngineId, duty: DrainState) {
        self.nodes.entry(node).and_modify(|node| node.orders.drain_state = Some(duty));
    }

    /// Why a draining node's players cannot leave just now, if they cannot.
    pub(super) fn drain_blocker(&self, id: EngineId, node: &Node) -> Option<String> {
        let stream = self.unmoved_streams(node).next()?;
        self.drain_target(id, stream).is_none().then(|| {
            let has_others = self.nodes.values().any(|other| self.is_open(other));
            let cause =
                if has_others { "no other node has room" } else { "there is no other node" };
            format!("{cause}; add one, or undo the drain")
        })
    }

    /// The node on another device that has room for a view just as it is.
    pub(super) fn offload_target(&self, from: &Node, stream: &ViewHistory) -> Option<EngineId> {
        // Software devices on one host are one processor under several names.
        let is_apart = |node: &Node| match from.report.is_software {
            true => node.report.host.id != from.report.host.id,
            false => node.report.device != from.report.device,
        };
        let others: Vec<_> =
            self.nodes.iter().filter(|(_, node)| self.has_seat(node) && is_apart(node)).collect();
        let candidates = others
            .iter()
            .map(|(_, node)| self.move_candidate(node, from, stream, stream.view.mode));
        let chosen = placement::place(candidates, self.risk, self.strategy)?;
        let (id, _) = others[chosen];
        (!self.reservations.has(stream.view.character)).then_some(*id)
    }

    fn plan_move(&mut self, from: EngineId, session: SessionId) -> Option<SessionMove> {
        let node = self.nodes.get(&from)?;
        let stream = node.streams.get(&session)?;
        let (to, mode) = match node.report.drain_state {
            DrainState::Serving => (self.offload_target(node, stream)?, stream.view.mode),
            _ => self.drain_target(from, stream)?,
        };
        let why = match node.report.drain_state {
            DrainState::Serving => "whose device is hot",
            DrainState::Leaving => "which is stopping",
            _ => "which is draining",
        };
        let reason = format!("to {}, from {}, {why}", self.nodes[&to].title(to), node.title(from));
        let view = &stream.view;
        let crowd = stream.features(mode).crowd;
        let character = view.character;
        let world = view.world;
        let wish = self.nodes[&to].report.ceiling.mode_for(&view.settings);
        let to = self.reserve(character, to, mode, wish, crowd, reason);
        Some(SessionMove { session, from, world, to })
    }

    /// A node's streams that are not on their way to another.
    fn unmoved_streams<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a ViewHistory> {
        node.streams.values().filter(|stream| !self.reservations.has(stream.view.character))
    }

    /// Any other node for a view, at a lower mode if need be.
    fn drain_target(&self, from: EngineId, stream: &ViewHistory) -> Option<(EngineId, VideoMode)> {
        let (to, mode) = self.choose_among(Some(from), &stream.view.settings, |node, mode| {
            self.move_candidate(node, &self.nodes[&from], stream, mode)
        })?;
        // Resources of a shared host were not checked, so there the view must not grow.
        let is_near = self.nodes[&to].report.host.id == self.nodes[&from].report.host.id;
        Some((to, mode.within(is_near.then_some(stream.view.mode))))
    }

    /// `node`, with a view that comes from another.
    fn move_candidate(
        &self,
        node: &Node,
        from: &Node,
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
            if is_shared && from.report.drain_state != DrainState::Serving {
                candidate.loads[resource as usize] = &UNCHANGED_LOAD;
            }
        }
        candidate
    }
}
