//! Entering the world, changing connections, and leaving.

use std::{collections::VecDeque, sync::Arc};

use protocol::{
    CharacterId, LinkId, SessionId, ZoneId,
    calls::{
        company::Happening,
        world::{Refusal, Unseated},
    },
    limits::{SESSION_GRACE, SKILL_SLOTS},
    play::Notice,
    ticks_in,
};
use store::{Claimed, Progress};

use super::{JournalEntry, Realm, Saving, SeatKey, commands::Allowance, session::Session};
use crate::{
    estate::Estate,
    players::{self, Controller, Newcomer, Outfit},
};

/// A character that waits to be claimed.
pub(super) struct Entering {
    /// `None` when no connection wants it.
    pub(super) seat: Option<SeatKey>,
    pub(super) session: SessionId,
    pub(super) zone: Option<ZoneId>,
    /// Only for a session that comes from another world.
    pub(super) last_command: Option<u32>,
}

impl Entering {
    pub(super) const UNATTENDED: Self =
        Self { seat: None, session: SessionId(0), zone: None, last_command: None };
}

impl Realm {
    pub(super) fn attach(&mut self, character: CharacterId, entering: Entering) {
        let Some(seat) = entering.seat else { return };
        let unavailable = |why: &str| Err(Refusal::Unavailable(why.into()));
        if self.is_evacuated {
            return self.output.attached.push((seat, unavailable("it is stopping")));
        }
        if self.sessions.get(character).is_some() {
            return self.welcome(character, seat);
        }
        if self.saving == Saving::Full {
            return self
                .output
                .attached
                .push((seat, unavailable("its database is not keeping up")));
        }
        match self.sessions.entering.insert(character, entering) {
            Some(Entering { seat: Some(earlier), .. }) => {
                self.output
                    .attached
                    .push((earlier, unavailable("another connection took the character")));
            }
            Some(_) => {}
            None => self.output.journal.push(JournalEntry::Claim(character)),
        }
    }

    pub(super) fn reseat(&mut self, seat: SeatKey, character: CharacterId, session: SessionId) {
        match self.sessions.get(character).filter(|present| present.id == session) {
            Some(_) => self.welcome(character, seat),
            None => self
                .output
                .attached
                .push((seat, Err(Refusal::Unavailable("the session has left it".into())))),
        }
    }

    pub(super) fn claimed(&mut self, character: CharacterId, claimed: Option<&Claimed>) {
        let acts = self.sessions.waiting_acts.remove(&character).unwrap_or_default();
        let entered = match self.sessions.entering.remove(&character) {
            Some(Entering { seat: None, .. }) if acts.is_empty() => return,
            Some(entering) => self.enter(character, &entering, claimed),
            None => self.arrive(character, claimed).map(|()| true),
        };
        for (order, act) in acts {
            match &entered {
                Ok(_) => self.act(order, character, &act),
                Err(refusal) => self.output.acted.push((order, Err(refusal.clone()))),
            }
        }
        if entered == Ok(false) {
            self.end(character, Unseated::Removed);
        }
    }

    /// Begins a session, and says whether it is a player's, and not only for a game master's acts.
    fn enter(
        &mut self,
        character: CharacterId,
        entering: &Entering,
        claimed: Option<&Claimed>,
    ) -> Result<bool, Refusal> {
        let admitted = claimed.ok_or(Refusal::NoSuchCharacter).and_then(|claimed| {
            let session = self.admit((character, entering.session), claimed, entering.zone)?;
            // A game is not saved, so one who logs in to a maze was in the middle of another.
            let has_lost_game = self.zones[session.zone].has_maze()
                && entering.last_command.is_none()
                && entering.zone.is_none()
                && claimed.whereabouts.is_some();
            self.sessions.insert(Session {
                last_command: entering.last_command.unwrap_or(0),
                notice: has_lost_game.then_some(Notice::NewGame),
                ..session
            });
            Ok(claimed.banned)
        });
        match (entering.seat, &admitted) {
            (Some(seat), Ok(false)) => self.welcome(character, seat),
            (Some(seat), Ok(true)) => self.output.attached.push((seat, Err(Refusal::Banned))),
            (Some(seat), Err(refusal)) => self.output.attached.push((seat, Err(refusal.clone()))),
            (None, _) => {}
        }
        admitted.map(|is_banned| entering.seat.is_some() && !is_banned)
    }

    /// Puts a claimed character where it was saved, or somewhere safe if that will not do.
    pub(super) fn admit(
        &mut self,
        (character, id): (CharacterId, SessionId),
        claimed: &Claimed,
        wanted: Option<ZoneId>,
    ) -> Result<Session, Refusal> {
        let pack = self.pack.clone();
        let no_class = || Refusal::NoSuchClass(claimed.class.clone());
        let class = pack.classes.position_of_stored(&claimed.class).ok_or_else(no_class)? as u8;
        let saved = claimed.whereabouts.as_ref();
        let (zone_id, keeps_place) = match wanted {
            Some(id) => (id, true),
            None => {
                self.check_home(saved.map(|saved| &*saved.zone))?;
                self.home_of(character, saved.map(|saved| &*saved.zone)).ok_or(Refusal::Full)?
            }
        };
        let no_zone = || Refusal::NoSuchZone(zone_id.0.to_string());
        let zone = self.zones.get_mut(zone_id).ok_or_else(no_zone)?;
        let alive = saved.filter(|saved| saved.health > 0);
        let layout = zone.layout();
        let place = alive.filter(|saved| {
            keeps_place
                && saved.zone == layout.spec().name
                && layout.terrain.is_free(saved.position)
        });
        let cooldown =
            |slot| saved.and_then(|saved| saved.cooldowns.get(slot).copied()).unwrap_or(0);
        let estate = Estate::load(claimed, class, &pack, &mut self.mint);
        let stored = match estate.is_saved() {
            true => estate.sheet((claimed.epoch, 0), &pack),
            // The starting goods show once they are stored, like everything else.
            false => {
                let progress = Progress { started: true, ..claimed.progress.clone() };
                let bare = Claimed { progress, ..claimed.clone() };
                Estate::load(&bare, class, &pack, &mut self.mint).sheet((claimed.epoch, 0), &pack)
            }
        };
        let newcomer = Newcomer {
            character,
            name: &claimed.name,
            class,
            position: place.map_or_else(|| zone.arrival(), |saved| saved.position),
            health: alive.map(|saved| saved.health),
            cooldowns: std::array::from_fn(cooldown),
            outfit: Outfit::of(&estate, class, self.parties.of(character), &pack),
        };
        let entity = players::spawn(&mut zone.world, &newcomer).ok_or(Refusal::Full)?;
        self.zones.count(zone_id, 1);
        if !estate.is_saved() {
            self.sessions.touch(character);
        }
        Ok(Session {
            id,
            character,
            name: claimed.name.clone(),
            class,
            tester: claimed.tester,
            zone: zone_id,
            entity,
            seat: None,
            last_command: 0,
            allowance: Allowance::full(self.tick),
            notice: None,
            estate,
            outfit: newcomer.outfit,
            potion_ready: self.tick.plus(cooldown(SKILL_SLOTS).into()),
            contact: claimed.contact.clone(),
            dealing: None,
            askers: Vec::new(),
            is_travelling: false,
            is_fenced: false,
            epoch: claimed.epoch,
            saves: 0,
            last_saved: None,
            stored: Arc::new(stored),
            uncommitted: VecDeque::new(),
        })
    }

    /// Gives a session to a seat, and tells it everything. The seat that had it loses its inputs.
    fn welcome(&mut self, character: CharacterId, seat: SeatKey) {
        let replaced = self.sessions.reseat(character, Some(seat));
        self.output.unseated.extend(replaced.map(|old| (old, Unseated::Replaced)));
        self.sessions.unattended.remove(&character);
        if self
            .sessions
            .get(character)
            .is_some_and(|one| one.dealing.is_some() || !one.askers.is_empty())
        {
            self.show_trade(character);
        }
        let Some(session) = self.sessions.get_mut(character) else { return };
        let zone = &mut self.zones[session.zone];
        zone.world.entity_mut(session.entity).insert(Controller::new(Some(seat)));
        self.output.attached.push((seat, Ok(session.attached(zone, self.tick))));
        self.output.happenings.push(Happening::Present { character, name: session.name.clone() });
        self.fetch_high_scores(character);
    }

    pub(super) fn detach(&mut self, seat: SeatKey, log_out: bool) {
        match self.sessions.at(seat) {
            Some((character, ..)) if log_out => {
                self.unseat(character);
                self.end(character, Unseated::Removed);
            }
            Some((character, ..)) => self.unseat(character),
            None => self.give_up_entering(|other| other == seat),
        }
    }

    pub(super) fn detach_link(&mut self, link: LinkId) {
        self.give_up_entering(|(other, _)| other == link);
        let on_link = self.characters(|session| session.seat.is_some_and(|seat| seat.0 == link));
        on_link.into_iter().for_each(|character| self.unseat(character));
    }

    fn give_up_entering(&mut self, leaves: impl Fn(SeatKey) -> bool) {
        for entering in self.sessions.entering.values_mut() {
            entering.seat.take_if(|seat| leaves(*seat));
        }
    }

    pub(super) fn unseat(&mut self, character: CharacterId) {
        self.sessions.reseat(character, None);
        self.sessions.unattended.insert(character, ticks_in(SESSION_GRACE));
        self.end_dealings(character);
        if let Some(session) = self.sessions.get(character) {
            self.zones[session.zone].world.entity_mut(session.entity).insert(Controller::new(None));
        }
    }

    pub(super) fn end_abandoned(&mut self) {
        let has_waited_enough = |_: &CharacterId, ticks: &mut u16| {
            *ticks -= 1;
            *ticks == 0
        };
        let abandoned: Vec<_> =
            self.sessions.unattended.extract_if(.., has_waited_enough).collect();
        abandoned.into_iter().for_each(|(character, _)| self.end(character, Unseated::Removed));
    }

    pub(super) fn end_all(&mut self, ends: impl Fn(&Session) -> bool) {
        self.characters(ends)
            .into_iter()
            .for_each(|character| self.end(character, Unseated::Removed));
    }

    pub(super) fn end(&mut self, character: CharacterId, why: Unseated) {
        let seat = self.release(character).and_then(|(_, seat)| seat);
        self.output.unseated.extend(seat.map(|seat| (seat, why)));
    }

    /// Ends a session, and gives it with the seat that had it.
    ///
    /// A last save is made even when the journal is full: there is at most one for each session.
    pub(super) fn release(&mut self, character: CharacterId) -> Option<(Session, Option<SeatKey>)> {
        self.end_dealings(character);
        let seat = self.sessions.reseat(character, None);
        let session = self.withdraw(character)?;
        if session.is_travelling {
            // Its claim is still to be answered, and a second one would fence the first.
            self.sessions.entering.insert(character, Entering::UNATTENDED);
        }
        self.sessions.unattended.remove(&character);
        self.output.happenings.push(Happening::Left(character));
        Some((session, seat))
    }

    /// Saves a character, and takes it out of its zone.
    pub(super) fn withdraw(&mut self, character: CharacterId) -> Option<Session> {
        let mut session = self.sessions.remove(character)?;
        let zone = &mut self.zones[session.zone];
        self.output.save(session.save(zone, self.tick));
        self.output.journal.extend(super::arcade::enter_score(zone, session.entity));
        players::despawn(&mut zone.world, session.entity);
        self.zones.count(session.zone, -1);
        Some(session)
    }

    pub(super) fn characters(&self, wanted: impl Fn(&Session) -> bool) -> Vec<CharacterId> {
        self.sessions
            .iter()
            .filter(|session| wanted(session))
            .map(|session| session.character)
            .collect()
    }
}
