//! Giving players places, in the order in which they asked.

use std::time::{Duration, Instant};

use protocol::{CharacterId, EngineId, REGION_METRES, mode::Mode};

use super::{Applicant, Fleet, Node, Reservation, Standing, history, ledger};
use crate::placement::{self, Candidate, Features};

/// How long a place is held between the ticket and the offer.
const RESERVATION: Duration = Duration::from_secs(10);

impl Fleet {
    /// Where a player who has applied stands. Asking keeps their place in the queue.
    pub(crate) fn standing(&mut self, character: CharacterId, now: Instant) -> Option<Standing> {
        let is_there = |node: &Node| {
            let has_stream = node.streams.values().any(|stream| stream.view.character == character);
            self.is_open(node) && (has_stream || node.expected.contains_key(&character))
        };
        let node = self.nodes.iter().find(|(_, node)| is_there(node)).map(|(id, _)| *id);
        node.map(Standing::Placed)
            .or_else(|| self.queue.position(character, now).map(Standing::Queued))
    }

    /// Places a player, or else queues them. `None` if even the queue is full.
    pub(crate) fn apply(&mut self, applicant: Applicant, now: Instant) -> Option<Standing> {
        if self.standing(applicant.character, now).is_none() && self.queue.join(applicant, now) {
            self.admit(now);
        }
        self.standing(applicant.character, now)
    }

    /// What a player's view on `node` is limited to.
    pub(crate) fn limit(&self, node: EngineId, character: CharacterId) -> Option<Mode> {
        let node = self.nodes.get(&node)?;
        let view = node
            .streams
            .values()
            .map(|stream| &stream.view)
            .find(|view| view.character == character);
        view.map_or_else(
            || node.expected.get(&character)?.limit,
            |view| (view.mode != view.wish).then_some(view.mode),
        )
    }

    /// Gives up the place that was held for a player who could not be connected.
    pub(crate) fn release(&mut self, node: EngineId, character: CharacterId) {
        self.nodes.entry(node).and_modify(|node| _ = node.expected.remove(&character));
    }

    /// Takes a player out of the queue, and gives up any place that is held for them.
    pub(crate) fn withdraw(&mut self, character: CharacterId) {
        self.queue.leave(character);
        self.nodes.values_mut().for_each(|node| _ = node.expected.remove(&character));
    }

    pub(crate) fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Nobody passes the head of the queue, even if they would fit where it does not.
    pub(super) fn admit(&mut self, now: Instant) {
        while let Some(applicant) = self.queue.first()
            && let Some((id, mode)) = self.choose(&applicant)
            && let Some(node) = self.nodes.get_mut(&id)
        {
            let limit = (mode != node.report.ceiling.wish(&applicant.settings)).then_some(mode);
            let reservation = Reservation {
                lapses: now + RESERVATION,
                limit,
                features: features(&applicant, mode),
            };
            node.expected.insert(applicant.character, reservation);
            let (device, host) = (node.report.device.clone(), node.report.host.id.clone());
            self.recount(&device, &host);
            self.queue.advance();
        }
    }

    /// The node for a player, and the best mode that any has room for.
    fn choose(&self, applicant: &Applicant) -> Option<(EngineId, Mode)> {
        let mut open: Vec<_> = self.nodes.iter().filter(|(_, node)| self.has_seat(node)).collect();
        // Nodes on one device tie, and the first wins.
        open.sort_by_key(|(_, node)| std::cmp::Reverse(node.streams.len() + node.expected.len()));
        let modes = |node: &Node| node.report.ceiling.wish(&applicant.settings).and_lower();
        for step in 0.. {
            let offers: Vec<_> = open
                .iter()
                .filter_map(|(id, node)| Some((**id, *node, modes(node).nth(step)?)))
                .collect();
            if offers.is_empty() {
                break;
            }
            let candidates = offers.iter().map(|(_, node, mode)| Candidate {
                follows_player: follows(node, applicant),
                ..self.candidate(node, features(applicant, *mode))
            });
            if let Some(chosen) = placement::place(candidates, self.risk, self.strategy) {
                return Some((offers[chosen].0, offers[chosen].2));
            }
        }
        // A machine that is too slow for anyone still serves one player, who has it to themselves.
        let (id, node) =
            open.into_iter().find(|(_, node)| self.hosts[&node.report.host.id].is_idle)?;
        Some((*id, modes(node).last()?))
    }

    /// `node`, with one more view.
    pub(super) fn candidate(&self, node: &Node, features: Features) -> Candidate<'_> {
        let demand = ledger::predicted(self.predictors[&node.kind].predict(features));
        Candidate { loads: self.loads(node), demand, follows_player: false }
    }

    pub(super) fn has_seat(&self, node: &Node) -> bool {
        self.is_open(node) && node.streams.len() + node.expected.len() < node.report.max_views
    }

    fn is_open(&self, node: &Node) -> bool {
        node.report.pack == self.pack && node.report.max_views > 0
    }
}

fn features(applicant: &Applicant, mode: Mode) -> Features {
    history::features(mode, applicant.surroundings.map_or(0.0, |around| around.crowd.into()))
}

/// A view within a region's side of the player already follows most of the regions that they need.
fn follows(node: &Node, applicant: &Applicant) -> bool {
    let Some(around) = applicant.surroundings else { return false };
    let mut views = node.streams.values().map(|stream| &stream.view);
    views.any(|view| {
        view.zone == around.zone && view.position.distance(around.position) <= REGION_METRES
    })
}
