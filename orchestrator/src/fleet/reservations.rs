//! Places that are held for players who are on their way.
//!
//! A reservation stays on the board until it lapses. Each orchestrator stops counting it when it
//! has itself seen the player on the node, so none ever counts a player twice or not at all.

use std::collections::{BTreeMap, BTreeSet};

use protocol::{CharacterId, EngineId, mode::Mode};
use serde::{Deserialize, Serialize};

use super::{Fleet, Node};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub character: CharacterId,
    pub node: EngineId,
    /// Tells it from the character's earlier ones.
    serial: u64,
    pub(super) mode: Mode,
    is_lowered: bool,
    pub(super) crowd: f32,
    /// For the record of decisions.
    #[serde(skip)]
    pub(crate) reason: String,
}

#[derive(Default)]
pub(super) struct Reservations {
    /// Those on the board whose players have not been seen yet.
    held: BTreeMap<CharacterId, Reservation>,
    honoured: BTreeSet<u64>,
}

impl Reservations {
    pub(super) fn has(&self, character: CharacterId) -> bool {
        self.held.contains_key(&character)
    }

    /// A report shows `character` on `node`.
    pub(super) fn honour(&mut self, node: EngineId, character: CharacterId) {
        if self.held.get(&character).is_some_and(|held| held.node == node) {
            self.honoured.extend(self.held.remove(&character).map(|held| held.serial));
        }
    }
}

impl Node {
    pub(super) fn view_of(
        &self,
        character: CharacterId,
    ) -> Option<&protocol::calls::orchestrator::ViewReport> {
        self.streams.values().map(|stream| &stream.view).find(|view| view.character == character)
    }
}

impl Fleet {
    /// Takes the board's word for what is reserved, and for how many wait.
    pub fn follow(&mut self, reservations: Vec<Reservation>, queued: usize) {
        self.queued = queued;
        let earlier = std::mem::take(&mut self.reservations).honoured;
        let (honoured, open): (Vec<_>, _) =
            reservations.into_iter().partition(|one| earlier.contains(&one.serial));
        self.reservations.honoured.extend(honoured.iter().map(|one| one.serial));
        self.confirm(open);
    }

    /// Adds reservations that the board has taken. Any that it has not count no longer.
    pub fn confirm(&mut self, reservations: Vec<Reservation>) {
        for reservation in reservations {
            let Reservation { character, node, .. } = reservation;
            self.reservations.held.insert(character, reservation);
            if self.nodes.get(&node).is_some_and(|node| node.view_of(character).is_some()) {
                self.reservations.honour(node, character);
            }
        }
        let mut by_node = BTreeMap::<_, BTreeMap<_, _>>::new();
        for held in self.reservations.held.values() {
            by_node
                .entry(held.node)
                .or_default()
                .insert(held.character, Reservation { reason: String::new(), ..*held });
        }
        let mut changed = Vec::new();
        for (id, node) in &mut self.nodes {
            let expected = by_node.remove(id).unwrap_or_default();
            if node.expected != expected {
                node.expected = expected;
                changed.push(*id);
            }
        }
        changed.into_iter().for_each(|id| self.recount_around(id));
    }

    /// Counts a player against a node, until the board's next word.
    pub(super) fn expect(
        &mut self,
        character: CharacterId,
        node: EngineId,
        (mode, wish): (Mode, Mode),
        crowd: f32,
        reason: String,
    ) -> Reservation {
        let serial = u64::from_le_bytes(protocol::random_bytes());
        let reservation = Reservation {
            character,
            node,
            serial,
            mode,
            is_lowered: mode != wish,
            crowd,
            reason: String::new(),
        };
        self.nodes
            .entry(node)
            .and_modify(|node| _ = node.expected.insert(character, reservation.clone()));
        self.recount_around(node);
        Reservation { reason, ..reservation }
    }

    /// The open node that holds a place for a player, or else has their stream.
    pub fn place_of(&self, character: CharacterId) -> Option<EngineId> {
        let held = self.held_for(character);
        let streaming = self.nodes.iter().filter(|(_, node)| node.view_of(character).is_some());
        held.into_iter().chain(streaming).find(|(_, node)| self.is_open(node)).map(|(id, _)| *id)
    }

    /// Whether a player may connect to `node`.
    pub fn holds(&self, node: EngineId, character: CharacterId) -> bool {
        let is_held = self.held_for(character).is_some_and(|(id, _)| *id == node);
        self.nodes.get(&node).is_some_and(|node| is_held || node.view_of(character).is_some())
    }

    /// The node of a player's reservation, unless it is overbooked.
    ///
    /// An orchestrator that has just started cannot tell which reservations were used by players
    /// who have left again, and whose places have gone to others.
    fn held_for(&self, character: CharacterId) -> Option<(&EngineId, &Node)> {
        let node = self.nodes.get_key_value(&self.reservations.held.get(&character)?.node);
        node.filter(|(_, node)| node.occupancy() <= node.report.max_views)
    }

    /// What a player's view on `node` is limited to.
    pub(crate) fn limit(&self, node: EngineId, character: CharacterId) -> Option<Mode> {
        let node = self.nodes.get(&node)?;
        match node.view_of(character) {
            Some(view) => (view.mode != view.wish).then_some(view.mode),
            None => {
                node.expected.get(&character).filter(|held| held.is_lowered).map(|held| held.mode)
            }
        }
    }
}
