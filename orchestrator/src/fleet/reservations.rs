//! Keeping the fleet in step with the coordinator's reservations.
//!
//! A reservation stays with the coordinator until it expires. Each orchestrator stops counting it
//! when it has itself seen the player on the node, so none ever counts a player twice or not at all.

use std::collections::BTreeMap;

use protocol::{CharacterId, EngineId, video::VideoMode};

use super::{Fleet, Reservation, node::FleetNode};

impl Fleet {
    /// Replaces the reservations and the queue's length with the coordinator's.
    pub fn sync_reservations(&mut self, reservations: Vec<Reservation>, queued: usize) {
        self.queued = queued;
        self.reservations.clear();
        let (fulfilled, open): (Vec<_>, _) =
            reservations.into_iter().partition(|one| self.fulfilled.contains(&one.serial));
        self.fulfilled = fulfilled.iter().map(|one| one.serial).collect();
        self.confirm(open);
    }

    /// Adds reservations that the coordinator has accepted. Any that it has not stop counting.
    pub fn confirm(&mut self, reservations: Vec<Reservation>) {
        for reservation in reservations {
            let Reservation { character, node, .. } = reservation;
            self.reservations.insert(character, reservation);
            if self.nodes.get(&node).is_some_and(|node| node.view_of(character).is_some()) {
                self.fulfil(node, character);
            }
        }
        let mut by_node = BTreeMap::<_, BTreeMap<_, _>>::new();
        for held in self.reservations.values() {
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

    /// A report shows `character` on `node`.
    pub(super) fn fulfil(&mut self, node: EngineId, character: CharacterId) {
        if self.reservations.get(&character).is_some_and(|held| held.node == node) {
            self.fulfilled.extend(self.reservations.remove(&character).map(|held| held.serial));
        }
    }

    /// Counts a player against a node, until the next sync with the coordinator.
    pub(super) fn reserve(
        &mut self,
        character: CharacterId,
        node: EngineId,
        mode: VideoMode,
        wanted: VideoMode,
        crowd: f32,
        reason: String,
    ) -> Reservation {
        let serial = u64::from_le_bytes(protocol::random_bytes());
        let is_lowered = mode != wanted;
        let held = Reservation { character, node, serial, mode, is_lowered, crowd, reason };
        let counted = Reservation { reason: String::new(), ..held };
        self.nodes.entry(node).and_modify(|node| _ = node.expected.insert(character, counted));
        self.update_loads_of(node);
        held
    }

    /// The open node that has a reservation for a player, or else their stream.
    pub fn node_of(&self, character: CharacterId) -> Option<EngineId> {
        let mut nodes = self.held_for(character).into_iter().chain(self.streaming(character));
        nodes.find(|node| self.is_open(node)).map(|node| node.id)
    }

    /// The nodes that have a view of a player.
    pub(super) fn streaming(&self, character: CharacterId) -> impl Iterator<Item = &FleetNode> {
        self.nodes.values().filter(move |node| node.view_of(character).is_some())
    }

    /// Whether a player may connect to `node`.
    pub fn may_connect(&self, node: EngineId, character: CharacterId) -> bool {
        let is_held = self.held_for(character).is_some_and(|held| held.id == node);
        self.nodes.get(&node).is_some_and(|node| is_held || node.view_of(character).is_some())
    }

    /// The node of a player's reservation, unless it is overbooked.
    ///
    /// An orchestrator that has just started cannot tell which reservations were used by players
    /// who have left again, and whose capacity has gone to others.
    fn held_for(&self, character: CharacterId) -> Option<&FleetNode> {
        let node = self.nodes.get(&self.reservations.get(&character)?.node);
        node.filter(|node| node.occupancy() <= node.report.max_views)
    }

    /// What a player's view on `node` is limited to.
    pub(crate) fn limit(&self, node: EngineId, character: CharacterId) -> Option<VideoMode> {
        let node = self.nodes.get(&node)?;
        if let Some(view) = node.view_of(character) {
            return (view.mode != view.wanted).then_some(view.mode);
        }
        node.expected.get(&character).filter(|held| held.is_lowered).map(|held| held.mode)
    }
}
