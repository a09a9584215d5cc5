//! The rules' side of scripts: what they are shown, and what becomes of their orders.

use protocol::{
    CharacterId, ZoneId,
    limits::CHAT_CHARACTERS,
    play::{Channel, Notice, inert_line},
    script::{Creature, Cue, Order},
};

use super::{Realm, Saving, session::Session};
use crate::{
    combat, monsters,
    scripted::{self, Cueing},
};

/// Ticks between two cues for a zone's world events.
const SECOND_TICKS: i32 = 33;

impl Realm {
    /// Tells each zone what to watch for in this tick.
    pub(super) fn brief_zones(&mut self) {
        for (_, zone) in self.zones.iter_mut() {
            zone.world.resource_mut::<Cueing>().hooks.clone_from(&self.hooks);
        }
    }

    pub(super) fn gather_cues(&mut self) {
        let is_second = self.tick.since(protocol::Tick::default()).rem_euclid(SECOND_TICKS) == 0;
        for (id, zone) in self.zones.iter_mut() {
            scripted::gather(&mut zone.world, id, &mut self.output.cues);
        }
        for (zone, name, players) in self.zones.public_copies().filter(|_| is_second) {
            if self.hooks.zones.contains(name) {
                self.output.cues.push(Cue::Second { zone, name: name.to_owned(), players });
            }
        }
    }

    /// Shows scripts something that a player did.
    pub(super) fn cue(&mut self, character: CharacterId, cue: impl FnOnce(Creature) -> Cue) {
        let session = self.sessions.get(character);
        let player = session.and_then(|session| {
            scripted::creature(&self.zones[session.zone].world, session.zone, session.entity)
        });
        self.output.cues.extend(player.map(cue));
    }

    pub(super) fn pass_command(
        &mut self,
        character: CharacterId,
        name: &str,
        text: &str,
    ) -> Result<(), Notice> {
        let name =
            self.hooks.commands.get(&name.to_lowercase()).ok_or(Notice::NoSuchCommand)?.clone();
        self.cue(character, |player| Cue::Command {
            name,
            text: inert_line(text, CHAT_CHARACTERS),
            player,
        });
        Ok(())
    }

    /// `None` if the order names something that is not there, which it may have been when given.
    pub(super) fn heed(&mut self, order: &Order) -> Option<()> {
        match *order {
            Order::Cast { zone, monster, skill, target } => {
                monsters::direct(self.stage(zone)?, monster, Some((skill, target)), None)
            }
            Order::Walk { zone, monster, to } => {
                monsters::direct(self.stage(zone)?, monster, None, Some(to))
            }
            Order::Strike { zone, source, skill, victim } => {
                combat::strike(self.stage(zone)?, source, skill, victim)
            }
            Order::Blast { zone, source, skill, at } => {
                combat::blast(self.stage(zone)?, source, skill, at)
            }
            Order::Spawn { zone, kind, at, ticks } => {
                monsters::summon(self.stage(zone)?, kind, at, ticks)
            }
            Order::Announce { zone, ref text } => {
                self.say_to(
                    self.characters(|session| session.zone == zone),
                    Channel::Announcement,
                    text,
                );
                Some(())
            }
            Order::Say { zone, near, ref text } => {
                let speaker =
                    self.stage(zone)?.resource::<crate::zone::Index>().get(near)?.position;
                let hears = |session: &Session| {
                    session.zone == zone
                        && session.position(&self.zones[zone]).distance(speaker)
                            <= super::company::EARSHOT_METRES
                };
                self.say_to(self.characters(hears), Channel::System, text);
                Some(())
            }
            Order::Tell { character, ref text } => {
                self.say_to(vec![character], Channel::System, text);
                Some(())
            }
            Order::Advance { character, ref step } => {
                self.check_rewardable(character)?;
                let is_it = |task: &content::Task| matches!(task, content::Task::Step(name) if name == step);
                self.sessions.touch(character)?.estate.advance(&self.pack, is_it);
                Some(())
            }
            Order::Grant { character, ref goods, experience } => {
                self.check_rewardable(character)?;
                let granted = self.grant(character, goods, experience);
                self.refuse(character, granted);
                Some(())
            }
        }
    }

    fn stage(&mut self, zone: ZoneId) -> Option<&mut bevy_ecs::world::World> {
        Some(&mut self.zones.get_mut(zone)?.world)
    }

    fn check_rewardable(&self, character: CharacterId) -> Option<()> {
        self.sessions
            .get(character)
            .filter(|session| !session.is_travelling && self.saving != Saving::Full)
            .map(drop)
    }
}
