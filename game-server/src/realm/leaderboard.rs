//! Zones' leaderboards, for the game modes that keep score.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use protocol::{CharacterId, calls::world::ServerMessage, play::HighScore};
use store::ScoreSubmission;

use super::{state::RealmState, tick::JournalEntry};
use crate::sim::{mode::RoundScore, players::Player, zone::Zone};

/// Has the leaderboard read for a player whose zone has one.
pub(super) fn fetch_high_scores(realm: &mut RealmState, character: CharacterId) {
    let layout = realm.sessions.get(character).map(|session| realm.zones[session.zone].layout());
    if let Some(layout) = layout.filter(|layout| layout.zone().is_solo()) {
        let zone = layout.spec().name.clone();
        realm.output.journal.push(JournalEntry::Score { zone, score: None });
    }
}

pub(super) fn show_high_scores(realm: &mut RealmState, zone: &str, best: &Arc<[HighScore]>) {
    let there =
        realm.characters_where(|session| realm.zones[session.zone].layout().spec().name == zone);
    realm.send(&there, &ServerMessage::HighScores(best.clone()));
}

/// The journal's entries for the rounds that are over, or else for that of one who is `leaving`.
pub(super) fn take_scores(zone: &mut Zone, leaving: Option<Entity>) -> Vec<JournalEntry> {
    let scores = zone.mode.take_scores(&mut zone.world, leaving);
    let entry = |RoundScore { player, score, level }| {
        let character = zone.world.get::<Player>(player)?.0;
        let score = Some(ScoreSubmission { character, score, level });
        Some(JournalEntry::Score { zone: zone.layout().spec().name.clone(), score })
    };
    scores.into_iter().filter_map(entry).collect()
}
