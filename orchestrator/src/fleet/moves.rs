//! Moving sessions: off a node that drains, and off a device that is hot.

use std::sync::LazyLock;

use protocol::{
    EngineId, SessionId, Signed,
    calls::{orchestrator::Duty, world::Ticket},
    mode::Mode,
};

use super::{Fleet, Node, Reservation, history::History};
use crate::placement::{self, Candidate, Demand, Load, Resource};

/// Moves off one node in one round. A view's first frames are its costliest.
const MOVES_PER_ROUND: usize = 2;

/// Stands for a resource that the two nodes share, whose load a move does not change.
static SHARED: LazyLock<Load> = LazyLock::new(|| Load::new(f32::INFINITY, 1));

pub(crate) struct Move {
    pub(crate) session: SessionId,
    pub(crate) from: EngineId,
    pub(crate) world: EngineId,
    pub(crate) to: Reservation,
}

impl Fleet {
    /// The moves that are due. Like [`Fleet::admit`]'s places, they have yet to be confirmed.
    pub(crate) fn plan_moves(&mut self) -> Vec<Move> {
        let mut wanted = std::mem::take(&mut self.reliefs);
        for (id, node) in self.nodes.iter().filter(|(_, node)| node.report.duty != Duty::Serving) {
            wanted.extend(
                self.stranded(node).take(MOVES_PER_ROUND).map(|stream| (*id, stream.view.session)),
            );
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

    pub(crate) fn order_duty(&mut self, node: EngineId, duty: Duty) {
        self.nodes.entry(node).and_modify(|node| node.orders.duty = Some(duty));
    }

    /// Why a draining node's players cannot leave just now, if they cannot.
    pub(super) fn obstacle(&self, id: EngineId, node: &Node) -> Option<String> {
        let stream = self.stranded(node).next()?;
        self.refuge(id, stream).is_none().then(|| {
            let has_others = self.nodes.values().any(|other| self.is_open(other));
            let cause =
                if has_others { "no other node has room" } else { "there is no other node" };
            format!("{cause}; add one, or undo the drain")
        })
    }

    /// The node on another device that has room for a view just as it is.
    pub(super) fn relief(&self, from: &Node, stream: &History) -> Option<EngineId> {
        // Software devices on one host are one processor under several names.
        let is_apart = |node: &Node| match from.report.is_software {
            true => node.report.host.id != from.report.host.id,
            false => node.report.device != from.report.device,
        };
        let others: Vec<_> =
            self.nodes.iter().filter(|(_, node)| self.has_seat(node) && is_apart(node)).collect();
        let candidates =
            others.iter().map(|(_, node)| self.with_mover(node, (from, stream), stream.view.mode));
        let chosen = placement::place(candidates, self.risk, self.strategy)?;
        Some(*others[chosen].0).filter(|_| !self.reservations.has(stream.view.character))
    }

    fn plan_move(&mut self, from: EngineId, session: SessionId) -> Option<Move> {
        let node = self.nodes.get(&from)?;
        let stream = node.streams.get(&session)?;
        let ((to, mode), why) = match node.report.duty {
            Duty::Serving => {
                ((self.relief(node, stream)?, stream.view.mode), "whose device is hot")
            }
            Duty::Leaving => (self.refuge(from, stream)?, "which is stopping"),
            _ => (self.refuge(from, stream)?, "which is draining"),
        };
        let reason = format!("to {}, from {}, {why}", self.nodes[&to].title(to), node.title(from));
        let view = &stream.view;
        let crowd = stream.features(mode).crowd;
        let character = view.character;
        let world = view.world;
        let wish = self.nodes[&to].report.ceiling.wish(&view.settings);
        Some(Move {
            session,
            from,
            world,
            to: self.expect(character, to, (mode, wish), crowd, reason),
        })
    }

    /// A node's streams that are not on their way to another.
    fn stranded<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a History> {
        node.streams.values().filter(|stream| !self.reservations.has(stream.view.character))
    }

    /// Any other node for a view, at a lower mode if need be.
    fn refuge(&self, from: EngineId, stream: &History) -> Option<(EngineId, Mode)> {
        let is_other = |id, _: &Node| id != from;
        let (to, mode) = self.choose_among(is_other, &stream.view.settings, |node, mode| {
            self.with_mover(node, (&self.nodes[&from], stream), mode)
        })?;
        // What was not checked, because it is shared, has room only for the view as it is.
        let is_near = self.nodes[&to].report.host.id == self.nodes[&from].report.host.id;
        Some((to, mode.within(is_near.then_some(stream.view.mode))))
    }

    /// `node`, with a view that comes from another.
    fn with_mover(
        &self,
        node: &Node,
        (from, stream): (&Node, &History),
        mode: Mode,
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
            if is_shared && from.report.duty != Duty::Serving {
                candidate.loads[resource as usize] = &SHARED;
            }
        }
        candidate
    }
}
