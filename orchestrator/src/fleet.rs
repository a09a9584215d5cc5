//! The render nodes, and which of them takes a player.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use protocol::{
    CharacterId, EngineId, SessionId,
    api::{self, NodeState},
    calls::orchestrator::{NodeReport, PackHash, ViewReport},
};

/// Silence after which a node is lost. It reports four times a second.
const NODE_TIMEOUT: Duration = Duration::from_secs(2);

/// How long a place is held between the ticket and the offer.
const RESERVATION: Duration = Duration::from_secs(10);

struct Node {
    report: NodeReport,
    heard: Instant,
    /// Players who were sent here and whom no report has shown yet, each with when that lapses.
    expected: BTreeMap<CharacterId, Instant>,
}

impl Node {
    fn occupants(&self) -> BTreeSet<CharacterId> {
        self.report
            .views
            .iter()
            .map(|view| view.character)
            .chain(self.expected.keys().copied())
            .collect()
    }
}

pub(crate) struct Fleet {
    pack: PackHash,
    nodes: BTreeMap<EngineId, Node>,
}

impl Fleet {
    pub(crate) fn new(pack: PackHash) -> Self {
        Self { pack, nodes: BTreeMap::new() }
    }

    pub(crate) fn report(&mut self, id: EngineId, report: NodeReport, now: Instant) {
        let mut expected = self.nodes.remove(&id).map(|node| node.expected).unwrap_or_default();
        expected.retain(|character, lapses| {
            *lapses > now && report.views.iter().all(|view| view.character != *character)
        });
        self.nodes.insert(id, Node { report, heard: now, expected });
    }

    /// Reserves a place for `character`, or returns `None` when no node has room.
    ///
    /// A player who is on a node stays there. Others go to the fullest node that has room, so that
    /// the rest stay empty and can be released.
    pub(crate) fn place(&mut self, character: CharacterId, now: Instant) -> Option<EngineId> {
        let suitable = self
            .nodes
            .iter_mut()
            .filter(|(_, node)| node.report.pack == self.pack && node.report.max_views > 0);
        let ranked = suitable.filter_map(|(id, node)| {
            let occupants = node.occupants();
            let is_there = occupants.contains(&character);
            (is_there || occupants.len() < node.report.max_views).then_some((
                (is_there, occupants.len()),
                *id,
                node,
            ))
        });
        let (_, id, node) = ranked.max_by_key(|(rank, ..)| *rank)?;
        node.expected.insert(character, now + RESERVATION);
        Some(id)
    }

    /// Gives up the place that was held for a player who could not be connected.
    pub(crate) fn release(&mut self, node: EngineId, character: CharacterId) {
        self.nodes.entry(node).and_modify(|node| _ = node.expected.remove(&character));
    }

    /// Forgets nodes that have fallen silent, and returns each with its players.
    pub(crate) fn sweep(&mut self, now: Instant) -> Vec<(EngineId, Vec<CharacterId>)> {
        let lost = self
            .nodes
            .extract_if(.., |_, node| now.saturating_duration_since(node.heard) > NODE_TIMEOUT);
        lost.map(|(id, node)| (id, node.occupants().into_iter().collect())).collect()
    }

    pub(crate) fn nodes(&self) -> Vec<api::Node> {
        let describe = |(id, node): (&EngineId, &Node)| {
            let NodeReport { device, adapter, encoder, pack, max_views, views } =
                node.report.clone();
            let state = match node.occupants().len() {
                _ if pack != self.pack => NodeState::WrongPack,
                occupants if occupants >= max_views => NodeState::Full,
                _ => NodeState::Ready,
            };
            api::Node {
                id: id.to_string(),
                device,
                state,
                sessions: views.len(),
                max_views,
                adapter,
                encoder,
            }
        };
        self.nodes.iter().map(describe).collect()
    }

    pub(crate) fn streams(&self) -> BTreeMap<SessionId, ViewReport> {
        self.nodes
            .values()
            .flat_map(|node| &node.report.views)
            .map(|view| (view.session, view.clone()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const PACK: PackHash = [1; 32];

    fn empty(max_views: usize, pack: PackHash) -> NodeReport {
        NodeReport {
            device: "cpu".into(),
            adapter: String::new(),
            encoder: String::new(),
            pack,
            max_views,
            views: Vec::new(),
        }
    }

    fn fleet_of(sizes: &[usize], now: Instant) -> Fleet {
        let mut fleet = Fleet::new(PACK);
        sizes
            .iter()
            .zip(0..)
            .for_each(|(size, id)| fleet.report(EngineId(id), empty(*size, PACK), now));
        fleet
    }

    #[test]
    fn a_player_keeps_their_place_on_a_full_node_until_it_lapses() {
        let now = Instant::now();
        let mut fleet = fleet_of(&[1], now);
        let node = fleet.place(CharacterId(1), now);

        assert_eq!(fleet.place(CharacterId(2), now), None);
        assert_eq!(fleet.place(CharacterId(1), now), node);
        fleet.report(EngineId(0), empty(1, PACK), now + RESERVATION);
        assert_eq!(fleet.place(CharacterId(2), now + RESERVATION), node);
    }

    #[test]
    fn a_silent_node_or_one_with_another_pack_takes_nobody() {
        let now = Instant::now();
        let (mut fleet, later) = (fleet_of(&[4], now), now + NODE_TIMEOUT * 2);
        fleet.place(CharacterId(1), now);
        fleet.report(EngineId(9), empty(4, [2; 32]), later);

        assert_eq!(fleet.sweep(later), [(EngineId(0), vec![CharacterId(1)])]);
        assert_eq!(fleet.place(CharacterId(1), later), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn players_are_refused_only_when_all_is_full_and_fill_one_node_at_a_time(sizes in vec(1..6usize, 0..6), players in 0..40u64) {
            let now = Instant::now();
            let mut fleet = fleet_of(&sizes, now);

            let placed = (0..players).filter_map(|player| fleet.place(CharacterId(player), now)).count();

            prop_assert_eq!(placed, sizes.iter().sum::<usize>().min(players as usize));
            let partly_full = fleet.nodes.values().filter(|node| (1..node.report.max_views).contains(&node.occupants().len()));
            prop_assert!(partly_full.count() <= 1);
        }
    }
}
