//! What passes between games in mazes and the rest of a realm: requests, and high scores.

use std::sync::Arc;

use protocol::{
    CharacterId,
    arcade::{ArcadeRequest, HighScore, Phase},
    play::{Notice, Word},
};
use store::Feat;

use super::{JournalEntry, Realm, session::Session};
use crate::{
    arcade::{Game, maze_of},
    players::Player,
    zone::Zone,
};

impl Realm {
    pub(super) fn ask_arcade(
        &mut self,
        character: CharacterId,
        request: ArcadeRequest,
    ) -> Result<(), Notice> {
        let session = self.sessions.get(character).ok_or(Notice::Unknown)?;
        let zone = &mut self.zones[session.zone];
        let layout = zone.layout().clone();
        let mut game = zone.world.get_mut::<Game>(session.entity).ok_or(Notice::Unknown)?;
        match request {
            ArcadeRequest::Again => game.again(maze_of(&layout)),
            ArcadeRequest::Leave => {
                self.depart(character, layout.portals[0].to, layout.portals[0].arrive)?
            }
        }
        Ok(())
    }

    /// Has the table read for a player who is in a maze.
    pub(super) fn fetch_high_scores(&mut self, character: CharacterId) {
        let layout = self.sessions.get(character).map(|session| self.zones[session.zone].layout());
        if let Some(layout) = layout.filter(|layout| layout.zone().maze.is_some()) {
            let zone = layout.spec().name.clone();
            self.output.journal.push(JournalEntry::Score { zone, feat: None });
        }
    }

    pub(super) fn show_high_scores(&mut self, zone: &str, best: &Arc<[HighScore]>) {
        let is_there = |session: &&Session| self.zones[session.zone].layout().spec().name == zone;
        let seats = self.sessions.iter().filter(is_there).filter_map(|session| session.seat);
        self.output.words.extend(seats.map(|seat| (seat, Word::HighScores(best.clone()))));
    }

    pub(super) fn enter_final_scores(&mut self) {
        for (_, zone) in self.zones.iter_mut().filter(|(_, zone)| zone.has_maze()) {
            let mut games = zone.world.query::<(bevy_ecs::entity::Entity, &Game)>();
            let over = games.iter(&zone.world).filter(|(_, game)| game.phase == Phase::Over);
            for entity in over.map(|(entity, _)| entity).collect::<Vec<_>>() {
                self.output.journal.extend(enter_score(zone, entity));
            }
        }
    }
}

/// The entry for a player's game, once. A game that is left counts as far as it got.
pub(super) fn enter_score(
    zone: &mut Zone,
    player: bevy_ecs::entity::Entity,
) -> Option<JournalEntry> {
    let character = zone.world.get::<Player>(player)?.0;
    let mut game = zone.world.get_mut::<Game>(player)?;
    let is_new = !std::mem::replace(&mut game.is_entered, true) && game.score > 0;
    let feat = Some(Feat { character, score: game.score, level: game.level });
    is_new.then(|| JournalEntry::Score { zone: zone.layout().spec().name.clone(), feat })
}
