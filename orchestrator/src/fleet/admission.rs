//! Choosing places for players, in the order in which they asked.

use protocol::{
    CharacterId, EngineId, REGION_METRES,
    calls::{orchestrator::Duty, world::Surroundings},
    channel::ViewSettings,
    mode::Mode,
};
use serde::{Deserialize, Serialize};

use super::{Fleet, Node, Reservation, history};
use crate::placement::{self, Candidate, Demand, ViewFeatures};

/// A player who wants a place.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Applicant {
    pub character: CharacterId,
    pub settings: ViewSettings,
    pub surroundings: Option<Surroundings>,
    pub since_unix_seconds: u64,
}

impl Applicant {
    fn crowd(&self) -> f32 {
        self.surroundings.map_or(0.0, |around| around.crowd.into())
    }
}

impl Fleet {
    /// Places for the head of the queue. Nobody passes one who does not fit, even if they would.
    ///
    /// Each counts against its node from now on, and is a player's only once it is confirmed.
    pub fn admit(&mut self, head: &[Applicant]) -> Vec<Reservation> {
        let place = |applicant: &Applicant| {
            // Someone who asked two orchestrators at once may have a place already.
            let present = self.place_of(applicant.character).map(|id| {
                (
                    id,
                    self.nodes[&id]
                        .report
                        .ceiling
                        .wish(&applicant.settings)
                        .within(self.limit(id, applicant.character)),
                )
            });
            let (id, mode) = present.or_else(|| self.choose(applicant))?;
            let node = &self.nodes[&id];
            let wish = node.report.ceiling.wish(&applicant.settings);
            let lowered = if mode == wish { "" } else { ", for want of room for more" };
            let reason = format!(
                "on {}, which the {} strategy prefers of those that fit, at {} quality{lowered}",
                node.title(id),
                self.strategy,
                mode.quality
            );
            Some(self.expect(applicant.character, id, (mode, wish), applicant.crowd(), reason))
        };
        head.iter().map_while(place).collect()
    }

    /// The node for a player, and the best mode that any has room for.
    fn choose(&self, applicant: &Applicant) -> Option<(EngineId, Mode)> {
        self.choose_among(
            |_, _| true,
            &applicant.settings,
            |node, mode| Candidate {
                follows_player: follows(node, applicant),
                ..self.candidate(node, history::features(mode, applicant.crowd()))
            },
        )
    }

    pub(super) fn choose_among<'a>(
        &'a self,
        is_eligible: impl Fn(EngineId, &Node) -> bool,
        settings: &ViewSettings,
        candidate: impl Fn(&'a Node, Mode) -> Candidate<'a>,
    ) -> Option<(EngineId, Mode)> {
        let open =
            self.nodes.iter().filter(|(id, node)| self.has_seat(node) && is_eligible(**id, node));
        let mut open: Vec<_> = open.collect();
        // Nodes on one device tie, and the first wins.
        open.sort_by_key(|(_, node)| std::cmp::Reverse(node.occupancy()));
        let modes = |node: &Node| node.report.ceiling.wish(settings).and_lower();
        for step in 0.. {
            let offers: Vec<_> = open
                .iter()
                .filter_map(|(id, node)| Some((**id, *node, modes(node).nth(step)?)))
                .collect();
            if offers.is_empty() {
                break;
            }
            let candidates = offers.iter().map(|(_, node, mode)| candidate(node, *mode));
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
    pub(super) fn candidate(&self, node: &Node, features: ViewFeatures) -> Candidate<'_> {
        let demand = Demand::predicted(self.predictors[&node.kind].predict(features));
        Candidate { loads: self.loads(node), demand, follows_player: false }
    }

    pub(super) fn has_seat(&self, node: &Node) -> bool {
        self.is_open(node) && node.occupancy() < node.report.max_views
    }

    pub(super) fn is_open(&self, node: &Node) -> bool {
        node.report.pack == self.pack && node.report.duty == Duty::Serving
    }
}

/// A view within a region's side of the player already follows most of the regions that they need.
fn follows(node: &Node, applicant: &Applicant) -> bool {
    let Some(around) = applicant.surroundings else { return false };
    let mut views = node.streams.values().map(|stream| &stream.view);
    views.any(|view| {
        view.zone == around.zone && view.position.distance(around.position) <= REGION_METRES
    })
}
