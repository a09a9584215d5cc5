//! Entering the world, changing connections, and leaving.
//!
//! A redeemed ticket leads to [`Logins::attach`], which claims the character through the journal and
//! so fences off any other world. The claim's answer leads to [`Logins::enter`], which spawns it,
//! begins its session and answers the seat.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use protocol::{
    CharacterId, LinkId, RateLimiter, SessionId, ZoneId,
    calls::{
        social::SocialEvent,
        world::{DisconnectReason, WorldError},
    },
    limits::{SESSION_GRACE, SKILL_SLOTS},
    play::Notice,
    ticks_in,
};
use store::{CharacterProgress, ClaimedCharacter};

use super::{
    character::CharacterState,
    leaderboard,
    session::Session,
    state::RealmState,
    tick::{JournalEntry, JournalHealth},
    trade::Trades,
};
use crate::sim::players::{self, Controller, PlayerSpawn, SeatKey};

/// The characters that are on their way in, or have lost their connection.
#[derive(Default)]
pub(super) struct Logins {
    /// Characters without a session whose claim is in the journal.
    pub(super) pending: BTreeMap<CharacterId, PendingLogin>,
    /// Sessions without a connection, each with the ticks for which it still waits for one.
    disconnected: BTreeMap<CharacterId, u16>,
    /// The world is stopping, and has sent everyone on.
    pub(super) is_closed: bool,
}

/// A character that waits to be claimed.
pub(super) struct PendingLogin {
    /// `None` when no connection wants it.
    pub(super) seat: Option<SeatKey>,
    pub(super) session: SessionId,
    pub(super) zone: Option<ZoneId>,
    /// Only for a session that comes from another world.
    pub(super) last_command: Option<u32>,
}

impl PendingLogin {
    pub(super) const UNATTENDED: Self =
        Self { seat: None, session: SessionId(0), zone: None, last_command: None };
}

impl Logins {
    pub(super) fn attach(
        &mut self,
        realm: &mut RealmState,
        trades: &Trades,
        character: CharacterId,
        login: PendingLogin,
    ) {
        let Some(seat) = login.seat else { return };
        if self.is_closed {
            return realm.output.turn_away(seat, "it is stopping");
        }
        if realm.sessions.get(character).is_some() {
            return self.assign_seat(realm, trades, character, seat);
        }
        if realm.saving == JournalHealth::Full {
            return realm.output.turn_away(seat, "its database is not keeping up");
        }
        match self.pending.insert(character, login).map(|earlier| earlier.seat) {
            Some(Some(old)) => realm.output.turn_away(old, "another connection took the character"),
            Some(None) => {}
            None => realm.output.journal.push(JournalEntry::Claim(character)),
        }
    }

    /// Begins a session, and says whether it is a player's, and not only for a moderator's actions.
    pub(super) fn enter(
        &mut self,
        realm: &mut RealmState,
        trades: &Trades,
        character: CharacterId,
        login: &PendingLogin,
        claimed: Option<&ClaimedCharacter>,
    ) -> Result<bool, WorldError> {
        let admitted = claimed.ok_or(WorldError::NoSuchCharacter).and_then(|claimed| {
            let session = spawn_character(realm, character, login.session, claimed, login.zone)?;
            // A round is not saved, so one who logs in to a solo zone was in the middle of another.
            let has_lost_game = realm.zones[session.zone].layout().zone().is_solo()
                && login.last_command.is_none()
                && login.zone.is_none()
                && claimed.avatar.is_some();
            realm.sessions.insert(Session {
                last_command: login.last_command.unwrap_or(0),
                notice: has_lost_game.then_some(Notice::NewGame),
                ..session
            });
            Ok(claimed.banned)
        });
        match (login.seat, &admitted) {
            (Some(seat), Ok(false)) => self.assign_seat(realm, trades, character, seat),
            (Some(seat), Ok(true)) => realm.output.attached.push((seat, Err(WorldError::Banned))),
            (Some(seat), Err(refusal)) => realm.output.attached.push((seat, Err(refusal.clone()))),
            (None, _) => {}
        }
        admitted.map(|is_banned| login.seat.is_some() && !is_banned)
    }

    /// Gives a session to a seat, and tells it everything. The seat that had it loses its inputs.
    pub(super) fn assign_seat(
        &mut self,
        realm: &mut RealmState,
        trades: &Trades,
        character: CharacterId,
        seat: SeatKey,
    ) {
        let replaced = realm.sessions.reseat(character, Some(seat));
        realm.output.unseated.extend(replaced.map(|old| (old, DisconnectReason::Replaced)));
        self.disconnected.remove(&character);
        if !trades.partners(character).is_empty() {
            trades.show(realm, character);
        }
        let Some(session) = realm.sessions.get_mut(character) else { return };
        let zone = &mut realm.zones[session.zone];
        zone.world.entity_mut(session.entity).insert(Controller::new(Some(seat)));
        realm.output.attached.push((seat, Ok(session.attached(zone, realm.tick))));
        realm.output.social_events.push(session.presence());
        leaderboard::fetch_high_scores(realm, character);
    }

    pub(super) fn detach(
        &mut self,
        realm: &mut RealmState,
        trades: &mut Trades,
        seat: SeatKey,
        log_out: bool,
    ) {
        let Some((character, ..)) = realm.sessions.at(seat) else {
            return self.cancel_pending(|other| other == seat);
        };
        self.unseat(realm, trades, character);
        if log_out {
            self.end(realm, trades, character, DisconnectReason::Removed);
        }
    }

    pub(super) fn detach_link(&mut self, realm: &mut RealmState, trades: &mut Trades, id: LinkId) {
        self.cancel_pending(|(other, _)| other == id);
        let is_on_link = |session: &Session| session.seat.is_some_and(|(other, _)| other == id);
        for character in realm.characters_where(is_on_link) {
            self.unseat(realm, trades, character);
        }
    }

    fn cancel_pending(&mut self, leaves: impl Fn(SeatKey) -> bool) {
        for login in self.pending.values_mut() {
            login.seat.take_if(|seat| leaves(*seat));
        }
    }

    pub(super) fn unseat(
        &mut self,
        realm: &mut RealmState,
        trades: &mut Trades,
        character: CharacterId,
    ) {
        realm.sessions.reseat(character, None);
        self.disconnected.insert(character, ticks_in(SESSION_GRACE));
        trades.cancel_all(realm, character);
        if let Some(session) = realm.sessions.get(character) {
            let world = &mut realm.zones[session.zone].world;
            world.entity_mut(session.entity).insert(Controller::new(None));
        }
    }

    pub(super) fn expire_disconnected(&mut self, realm: &mut RealmState, trades: &mut Trades) {
        let has_waited_enough = |_: &CharacterId, ticks: &mut u16| {
            *ticks -= 1;
            *ticks == 0
        };
        let abandoned: Vec<_> = self.disconnected.extract_if(.., has_waited_enough).collect();
        for (character, _) in abandoned {
            self.end(realm, trades, character, DisconnectReason::Removed);
        }
    }

    pub(super) fn end(
        &mut self,
        realm: &mut RealmState,
        trades: &mut Trades,
        character: CharacterId,
        why: DisconnectReason,
    ) {
        let seat = self.release(realm, trades, character).and_then(|(_, seat)| seat);
        realm.output.unseated.extend(seat.map(|seat| (seat, why)));
    }

    /// Ends a session, and gives it with the seat that had it.
    ///
    /// A last save is made even when the journal is full: there is at most one for each session.
    pub(super) fn release(
        &mut self,
        realm: &mut RealmState,
        trades: &mut Trades,
        character: CharacterId,
    ) -> Option<(Session, Option<SeatKey>)> {
        trades.cancel_all(realm, character);
        let seat = realm.sessions.reseat(character, None);
        let session = despawn_character(realm, character)?;
        if session.is_travelling {
            // Its claim is still to be answered, and a second one would fence the first.
            self.pending.insert(character, PendingLogin::UNATTENDED);
        }
        self.disconnected.remove(&character);
        realm.output.social_events.push(SocialEvent::Left(character));
        Some((session, seat))
    }
}

/// Puts a claimed character where it was saved, or somewhere safe if that will not do.
pub(super) fn spawn_character(
    realm: &mut RealmState,
    character: CharacterId,
    id: SessionId,
    claimed: &ClaimedCharacter,
    wanted: Option<ZoneId>,
) -> Result<Session, WorldError> {
    let pack = realm.pack.clone();
    let no_class = || WorldError::NoSuchClass(claimed.class.clone());
    let class = pack.classes.position_of_stored(&claimed.class).ok_or_else(no_class)? as u8;
    let saved = claimed.avatar.as_ref();
    let (zone_id, keeps_position) = match wanted {
        Some(id) => (id, true),
        None => find_instance(realm, character, saved.map(|saved| &*saved.zone))?,
    };
    let no_zone = || WorldError::NoSuchZone(zone_id.0.to_string());
    let zone = realm.zones.get_mut(zone_id).ok_or_else(no_zone)?;
    let alive = saved.filter(|saved| saved.health > 0);
    let layout = zone.layout();
    let resumed = alive.filter(|saved| keeps_position && saved.zone == layout.spec().name);
    let resumed = resumed.and_then(|saved| layout.footing(saved.position));
    let cooldown = |slot| saved.and_then(|saved| saved.cooldowns.get(slot).copied()).unwrap_or(0);
    let state = CharacterState::load(claimed, class, &pack, &mut realm.item_ids);
    let stored = match state.is_saved() {
        true => state.sheet((claimed.epoch, 0)),
        // The starting goods show once they are stored, like everything else.
        false => {
            let progress = CharacterProgress { started: true, ..claimed.progress.clone() };
            let bare = ClaimedCharacter { progress, ..claimed.clone() };
            CharacterState::load(&bare, class, &pack, &mut realm.item_ids).sheet((claimed.epoch, 0))
        }
    };
    let player = PlayerSpawn {
        character,
        name: &claimed.name,
        class,
        footing: resumed.unwrap_or_else(|| zone.arrival()),
        health: alive.map(|saved| saved.health),
        cooldowns: std::array::from_fn(cooldown),
        loadout: state.loadout(realm.parties.of(character)),
    };
    let entity = players::spawn(&mut zone.world, &player).ok_or(WorldError::Full)?;
    zone.mode.add_player(&mut zone.world, entity);
    realm.zones.count(zone_id, 1);
    if !state.is_saved() {
        realm.sessions.touch(character);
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
        commands: RateLimiter::default(),
        notice: None,
        state,
        loadout: player.loadout,
        potion_ready: realm.tick.plus(cooldown(SKILL_SLOTS).into()),
        contact: claimed.contact.clone(),
        is_travelling: false,
        is_fenced: false,
        epoch: claimed.epoch,
        saves: 0,
        last_saved: None,
        stored: Arc::new(stored),
        uncommitted: VecDeque::new(),
    })
}

/// Saves a character, and takes it out of its zone.
pub(super) fn despawn_character(realm: &mut RealmState, character: CharacterId) -> Option<Session> {
    let mut session = realm.sessions.remove(character)?;
    let zone = &mut realm.zones[session.zone];
    realm.output.save(session.save(zone, realm.tick));
    realm.output.journal.extend(leaderboard::take_scores(zone, Some(session.entity)));
    players::despawn(&mut zone.world, session.entity);
    realm.zones.count(session.zone, -1);
    Some(session)
}

/// The instance for a character that was `saved` in a zone of that name, and whether its
/// saved position still means something there: in a dungeon that is new, it does not.
fn find_instance(
    realm: &mut RealmState,
    character: CharacterId,
    saved: Option<&str>,
) -> Result<(ZoneId, bool), WorldError> {
    let zone = realm.saved_zone(saved);
    if realm.zones.is_foreign(zone) {
        let why = "the character's zone has moved to another world";
        return Err(WorldError::Unavailable(why.into()));
    }
    let start = realm.pack.rules.start_zone.index();
    let traveller = realm.traveller(character);
    let is_new_dungeon =
        realm.pack.zones.items()[zone].instanced && realm.zones.choose(zone, &traveller).is_none();
    let id = realm.zones.provide(zone, &traveller, realm.tick);
    let id = id.or_else(|| realm.zones.provide(start, &traveller, realm.tick));
    Ok((id.ok_or(WorldError::Full)?, !is_new_dungeon))
}
