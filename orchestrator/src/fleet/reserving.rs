//! Keeping the fleet in step with the coordinator's reservations.
//!
//! A reservation stays with the coordinator until it expires. Each orchestrator stops counting it
//! when it has itself seen the player on the node, so none ever counts a player twice or not at all.

use std::collections::BTreeMap;

use protocol::{CharacterId, EngineId, video::VideoMode};

use super::{Fleet, Reservation, node::Node};

impl Fleet {
    /// Replaces the reservations and the queue's length with the coordinator's.
    pub fn sync_reservations(&mut self, reservations: Vec<Reservation>, queued: usize) {
        self.queued = queued;
        let earlier = std::mem::take(&mut self.reservations).fulfilled;
        let (fulfilled, open): (Vec<_>, _) =
            reservations.into_iter().partition(|one| earlier.contains(&one.serial));
        self.reservations.fulfilled.extend(fulfilled.iter().map(|one| one.serial));
        self.confirm(open);
    }

    /// Adds reservations that the coordinator has accepted. Any that it has not stop counting.
    pub fn confirm(&mut self, reservations: Vec<Reservation>) {
        for reservation in reservations {
            let Reservation { character, node, .. } = reservation;
            self.reservations.held.insert(character, reservation);
            if self.nodes.get(&node).is_some_and(|node| node.view_of(character).is_some()) {
                self.reservations.fulfil(node, character);
            }
        }
        let mut by_node = BTreeMap::<_, BTreeMap<_, _>>::new();
        for held in self.reservations.held.values() {
            let counted = Reservation { reason: String::new(), ..*held };
            by_node.entry(held.node).or_default().insert(held.character, counted);
        }
        let mut changed = Vec::new();
        for (id, node) in &mut self.nodes {
            let expected = by_node.remove(id).unwrap_or_default();
            if node.expected != expected {
                node.expected = expected;
                changed.push(*id);
            }
        }
        changed.into_iter().for_each(|id| self.update_loads_of(id));
    }

    /// Counts a player against a node, until the next sync with the coordinator.
    pub(super) fn reserve(
        &mut self,
        character: CharacterId,
        node: EngineId,
        mode: VideoMode,
        wish: VideoMode,
        crowd: f32,
        reason: String,
    ) -> Reservation {
        let serial = u64::from_le_bytes(protocol::random_bytes());
        let is_lowered = mode != wish;
        let held = Reservation { character, node, serial, mode, is_lowered, crowd, reason };
        let counted = Reservation { reason: String::new(), ..held };
        self.nodes.entry(node).and_modify(|node| _ = node.expected.insert(character, counted));
        self.update_loads_of(node);
        held
    }

    /// The open node that has a reservation for a player, or else their stream.
    pub fn node_of(&self, character: CharacterId) -> Option<EngineId> {
        let held = self.held_for(character);
        let streaming = self.nodes.iter().filter(|(_, node)| node.view_of(character).is_some());
        held.into_iter().chain(streaming).find(|(_, node)| self.is_open(node)).map(|(id, _)| *id)
    }

    /// Whether a player may connect to `node`.
    pub fn may_connect(&self, node: EngineId, character: CharacterId) -> bool {
        let is_held = self.held_for(character).is_some_and(|(id, _)| *id == node);
        self.nodes.get(&node).is_some_and(|node| is_held || node.view_of(character).is_some())
    }

    /// The node of a player's reservation, unless it is overbooked.
    ///
    /// An orchestrator that has just started cannot tell which reservations were used by players
    /// who have left again, and whose capacity has gone to others.
    fn held_for(&self, character: CharacterId) -> Option<(&EngineId, &Node)> {
        let node = self.nodes.get_key_value(&self.reservations.held.get(&character)?.node);
        node.filter(|(_, node)| node.occupancy() <= node.report.max_views)
    }

    /// What a player's view on `node` is limited to.
    pub(crate) fn limit(&self, node: EngineId, character: CharacterId) -> Option<VideoMode> {
        let node = self.nodes.get(&node)?;
        match node.view_of(character) {
            Some(view) => (view.mode != view.wanted).then_some(view.mode),
            None => {
                node.expected.get(&character).filter(|held| held.is_lowered).map(|held| held.mode)
            }
        }
    }
}
