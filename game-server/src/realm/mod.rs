//! All the zones and sessions of one world process, stepped together.
//!
//! [`Realm::step`] hands each [`Event`] to the part that it is for. A part has its own state, is lent
//! the [`RealmState`], and calls only the parts to its right:
//!
//! ```text
//! commands, moderation ─▶ travel ─▶ handoff ─▶ logins ─▶ trade ─▶ chat
//! commands, loot ─▶ scripts ─▶ grants, chat
//! ```
//!
//! [`logins`] describes a join, and [`saving`] an item's way to the database and to its player.

mod character;
mod chat;
mod commands;
mod grants;
mod handoff;
mod inspect;
mod leaderboard;
mod logins;
mod loot;
mod moderation;
mod parties;
pub(crate) mod recording;
mod saving;
mod scripts;
mod session;
mod sessions;
mod social;
mod state;
mod tick;
mod trade;
mod travel;
mod zones;

use std::{sync::Arc, time::Duration};

use content::Pack;
use protocol::{
    CharacterId, TICK, Tick, calls::world::DisconnectReason, cost::TickPart, play::ChatChannel,
};
use store::ClaimedCharacter;

use self::{
    logins::{Logins, PendingLogin},
    moderation::Moderation,
    scripts::ScriptBridge,
    state::RealmState,
    trade::Trades,
};
use crate::sim::{
    entity_ids::EntityIds,
    mode::ModeFactory,
    players::{self, PlayerInput},
    replication::{Publication, RegionWatch, Regions},
};

pub(crate) use self::zones::FIRST_COPY;
pub use self::{
    inspect::EntityState,
    tick::{Departure, Event, JournalEntry, JournalHealth, TickInput, TickOutput},
};

pub struct Realm {
    state: RealmState,
    logins: Logins,
    trades: Trades,
    scripts: ScriptBridge,
    moderation: Moderation,
}

impl Realm {
    /// A realm with no zone open, whose first tick follows `tick`.
    pub fn new(pack: Arc<Pack>, modes: ModeFactory, seed: u64, tick: Tick) -> Self {
        Self {
            state: RealmState::new(pack, modes, seed, tick),
            logins: Logins::default(),
            trades: Trades::default(),
            scripts: ScriptBridge::default(),
            moderation: Moderation::default(),
        }
    }

    /// Lays out every zone that portals lead to, which would otherwise hold up a tick.
    pub(crate) fn prepare_zones(&mut self) {
        let RealmState { pack, zones, .. } = &mut self.state;
        let linked = (0..pack.zones.ids().len()).filter(|zone| pack.is_linked(*zone));
        linked.for_each(|zone| _ = zones.layout(zone));
    }

    /// The last tick that ran.
    pub fn tick(&self) -> Tick {
        self.state.tick
    }

    /// Whether scripts have written anything that is not in the journal yet.
    pub fn holds_writes(&self) -> bool {
        self.scripts.holds_writes()
    }

    /// Runs the rules for one tick.
    pub fn step(&mut self, input: &TickInput) -> TickOutput {
        self.step_in_parts(input, &mut |_| {})
    }

    /// The same, saying when each part has `finished`, for a caller that has a clock.
    pub fn step_in_parts(
        &mut self,
        input: &TickInput,
        finished: &mut dyn FnMut(TickPart),
    ) -> TickOutput {
        self.state.tick = self.state.tick.plus(1);
        self.state.game_time += TICK;
        for (_, zone) in self.state.zones.iter_mut() {
            zone.world.resource_mut::<EntityIds>().departed.clear();
        }
        input.events.iter().for_each(|event| self.handle(event));
        self.scripts.retry_held_rewards(&mut self.state);
        self.take_inputs(&input.inputs);
        let Self { state: realm, logins, trades, scripts, .. } = self;
        scripts.set_zone_hooks(realm);
        finished(TickPart::Sessions);

        realm.zones.iter_mut().for_each(|(_, zone)| zone.step(realm.tick, finished));

        scripts.gather_events(realm);
        loot::reward_kills(realm, scripts);
        for (_, zone) in realm.zones.iter_mut() {
            realm.output.journal.extend(leaderboard::take_scores(zone, None));
        }
        travel::check_triggers(realm, logins, trades);
        travel::evict_outsiders(realm, logins, trades);
        saving::review_players(realm, trades);
        logins.expire_disconnected(realm, trades);
        saving::settle_touched(realm);
        realm.zones.close_unused(&mut realm.output.physics);
        realm.output.refused_instances = realm.zones.take_refusals(realm.tick);
        finished(TickPart::Sessions);

        for (id, zone) in realm.zones.iter_mut().filter(|(_, zone)| zone.mode.has_physics()) {
            realm.output.physics.push((id, zone.mode.take_physics(&mut zone.world)));
            finished(TickPart::Fight);
        }
        std::mem::take(&mut realm.output)
    }

    /// Encodes the tick that just ran. To replicate a realm, call this after every step.
    ///
    /// `period` is the real time between ticks, for replicas to pace themselves by.
    pub fn publish(
        &mut self,
        watches: impl IntoIterator<Item = RegionWatch>,
        period: Duration,
        publication: &mut Publication,
    ) {
        for watch in watches {
            let (RegionWatch::Snapshot(region)
            | RegionWatch::Stop(region)
            | RegionWatch::Afar(region)) = watch;
            let Some(zone) = self.state.zones.get_mut(region.zone) else { continue };
            let mut regions = zone.world.resource_mut::<Regions>();
            match watch {
                RegionWatch::Snapshot(_) => regions.watch(region.cell, true),
                RegionWatch::Stop(_) => regions.watch(region.cell, false),
                RegionWatch::Afar(_) => regions.watch_afar(region.cell),
            }
        }
        publication.begin(self.state.tick, period);
        self.state.zones.iter_mut().for_each(|(id, zone)| zone.publish(id, publication));
        publication.end();
    }

    fn handle(&mut self, event: &Event) {
        let Self { state: realm, logins, trades, scripts, moderation } = self;
        match *event {
            Event::OpenZone { id, ref spec, temporary, ref layout } => {
                realm.zones.open(id, spec, temporary, layout.clone(), realm.tick)
            }
            Event::Attach { seat, character, session, zone } => {
                let login = PendingLogin { seat: Some(seat), session, zone, last_command: None };
                logins.attach(realm, trades, character, login);
            }
            Event::Resume { seat, character, session, last_command } => {
                let last_command = Some(last_command);
                let login = PendingLogin { seat: Some(seat), session, zone: None, last_command };
                logins.attach(realm, trades, character, login);
            }
            Event::Reseat { seat, character, session } => {
                if realm.sessions.get(character).is_some_and(|present| present.id == session) {
                    logins.assign_seat(realm, trades, character, seat);
                } else {
                    realm.output.turn_away(seat, "the session has left it");
                }
            }
            Event::Host { ref zone, is_here } => {
                handoff::set_hosted(realm, logins, trades, zone, is_here)
            }
            Event::Evacuate => handoff::evacuate(realm, logins, trades),
            Event::Claimed { character, ref claimed } => {
                self.handle_claim(character, claimed.as_ref())
            }
            Event::Detach { seat, log_out } => logins.detach(realm, trades, seat, log_out),
            Event::LinkClosed(link) => logins.detach_link(realm, trades, link),
            Event::Command { seat, id, ref command } => {
                let Some(character) = commands::admit(realm, seat, id) else { return };
                let outcome = commands::run(realm, logins, trades, scripts, character, command);
                realm.refuse(character, outcome);
            }
            Event::Committed { character, revision } => {
                saving::handle_commit(realm, character, revision)
            }
            Event::Fenced { character, epoch } => {
                let session = realm.sessions.get_mut(character);
                if let Some(session) = session.filter(|session| session.epoch == epoch) {
                    session.is_fenced = true;
                    logins.end(realm, trades, character, DisconnectReason::Removed);
                }
            }
            Event::Saving(saving) => realm.saving = saving,
            Event::Social(ref update) => social::apply_update(realm, trades, update),
            Event::Announce(ref text) => {
                let everyone = realm.characters_where(|_| true);
                chat::announce(realm, None, everyone, ChatChannel::Announcement, text);
            }
            Event::Hooks(ref hooks) => scripts.hooks = hooks.clone(),
            Event::Script(ref effects) => scripts.apply_effects(realm, effects),
            Event::Order(ref order) => _ = scripts.run_order(realm, order, None),
            Event::Act { order, character, ref act } => {
                moderation.act(realm, logins, trades, order, character, act)
            }
            // The zone may have closed while the step ran.
            Event::Bodies { zone, ref result } => {
                if let Some(zone) = realm.zones.get_mut(zone) {
                    zone.mode.apply_physics(&mut zone.world, result);
                }
            }
            Event::HighScores { ref zone, ref best } => {
                leaderboard::show_high_scores(realm, zone, best)
            }
            Event::RemoveTesters | Event::Close => {
                let ends_all = matches!(event, Event::Close);
                for character in realm.characters_where(|session| ends_all || session.tester) {
                    logins.end(realm, trades, character, DisconnectReason::Removed);
                }
            }
        }
    }

    /// Completes a login or a journey, and then the moderators' actions that waited for the character.
    fn handle_claim(&mut self, character: CharacterId, claimed: Option<&ClaimedCharacter>) {
        let Self { state: realm, logins, trades, moderation, .. } = self;
        let acts = moderation.take_waiting(character);
        let is_playing = match logins.pending.remove(&character) {
            Some(PendingLogin { seat: None, .. }) if acts.is_empty() => return,
            Some(login) => logins.enter(realm, trades, character, &login, claimed),
            None => travel::arrive(realm, logins, trades, character, claimed).map(|()| true),
        };
        for (order, act) in acts {
            match &is_playing {
                Ok(_) => moderation.act(realm, logins, trades, order, character, &act),
                Err(error) => realm.output.acted.push((order, Err(error.clone()))),
            }
        }
        if is_playing == Ok(false) {
            logins.end(realm, trades, character, DisconnectReason::Removed);
        }
    }

    fn take_inputs(&mut self, inputs: &[PlayerInput]) {
        let seated = inputs.iter().filter_map(|input| {
            self.state.sessions.at(input.seat).map(|(_, zone, entity)| (zone, entity, *input))
        });
        // Looking every seat up first lets the processor wait for many of them at once.
        for run in seated.collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
            let world = &mut self.state.zones[run[0].0].world;
            world.run_system_cached_with(players::offer_inputs, run).expect("it needs no resource");
        }
    }
}
