//! A session's own character: its inputs, client-side prediction and reconciliation, and its HUD.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Class, Skill, ZoneLayout};
use glam::Vec3;
use navigation::Walker;
use protocol::{
    CellRect, EntityId, Seat, Tick, WalkerState, ZoneId,
    calls::world::{Attached, DisconnectReason, Hud, ServerMessage},
    frame::{OwnState, Side},
    input::{Action, Heading, Intent, LinkRequest},
    limits::{PENDING_INPUTS, SKILL_SLOTS, WAITING_CHAT_MESSAGES},
    play::{ChatMessage, HighScore, Notice, Sheet, SocialStatus, TradeView},
    ticket::Handoff,
};

use crate::{Entity, TickTime, ZoneReplica};

/// A wrong prediction within this is eased out, and a larger one is a teleport.
const EASED_METRES: f32 = 3.0;

/// The share of a correction that is left after each tick.
const CORRECTION_KEPT: f32 = 0.75;

/// Ticks for which inputs may queue at the world before one is skipped to shorten the queue.
const BACKLOG_TICKS: u8 = 8;

const KEPT_STATES: usize = 6;

/// What a reader of snapshots wants its character to do. The latest replaces any before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AvatarInput {
    pub heading: Heading,
    /// The latest action, which is taken once however often it is repeated.
    pub action: Option<Action>,
    /// Counts the actions so far.
    pub action_number: u32,
    /// Counts the jumps so far.
    pub jump_number: u32,
    /// Whether its view shows the far ring.
    pub sees_far: bool,
}

/// One stretch of a character's time in one zone. Entity ids and positions mean nothing in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneVisit {
    zone: ZoneId,
    entity: EntityId,
    arrived: Tick,
}

#[derive(Clone, Debug)]
pub struct Avatar {
    /// What the world said on attaching, or after the last portal. Its HUD and sheet are kept up to date.
    pub attached: Attached,
    pub layout: Arc<ZoneLayout>,
    /// When the character came to this seat or this zone, by its world's count.
    pub arrived: Tick,
    /// Set when the world has taken the seat away.
    pub unseated: Option<DisconnectReason>,
    /// Set when the session is to go on in another world.
    pub handoff: Option<Handoff>,
    pub trade: Option<Arc<TradeView>>,
    pub social: Arc<SocialStatus>,
    pub mode_states: ModeStates,
    /// Empty in a zone without a leaderboard.
    pub high_scores: Arc<[HighScore]>,
    /// Chat that has not been taken yet, the oldest first.
    pub chat: VecDeque<Arc<ChatMessage>>,
    /// Counts the chat messages that have ever come.
    pub chat_count: u64,
    /// The latest, with how many have ever come. The next HUD does not repeat it.
    pub notice: Option<(Notice, u64)>,
    /// Where to walk, until it is set again.
    pub heading: Heading,
    /// What to do with the next input.
    pub action: Option<Action>,
    pub jumps: bool,
    pub sees_far: bool,
    /// Those of the last [`AvatarInput`].
    action_number: u32,
    jump_number: u32,
    pub(crate) area: Option<CellRect>,
    /// Inputs that the world has not applied, oldest first, each with when it was made.
    pending: VecDeque<(Intent, Instant)>,
    applied: u16,
    confirmed_at: Tick,
    speed: f32,
    backlog_ticks: u8,
    predicted: Walker,
    /// Where the character is drawn at the last input, and at the next.
    rendered: [Vec3; 2],
    /// For each slot, when its last action went out. The HUD takes a round trip to show it.
    acted: [Option<Tick>; SKILL_SLOTS],
    /// Those since the last input.
    action_delays: Vec<Duration>,
}

impl Avatar {
    pub(crate) fn new(attached: Attached, layout: Arc<ZoneLayout>) -> Self {
        Self {
            arrived: attached.hud.tick,
            unseated: None,
            handoff: None,
            trade: None,
            social: Arc::default(),
            mode_states: ModeStates::default(),
            high_scores: Arc::default(),
            chat: VecDeque::new(),
            chat_count: 0,
            notice: attached.hud.notice.map(|notice| (notice, 1)),
            heading: Heading::default(),
            action: None,
            jumps: false,
            sees_far: false,
            action_number: 0,
            jump_number: 0,
            area: None,
            pending: VecDeque::new(),
            applied: 0,
            confirmed_at: attached.hud.tick.plus(-1),
            speed: 0.0,
            backlog_ticks: 0,
            predicted: layout
                .space
                .resume(&attached.walker)
                .unwrap_or_else(|| layout.start_footing().clone()),
            rendered: [attached.walker.position; 2],
            acted: [None; SKILL_SLOTS],
            action_delays: Vec::new(),
            attached,
            layout,
        }
    }

    pub fn zone_visit(&self) -> ZoneVisit {
        ZoneVisit { zone: self.attached.zone, entity: self.attached.entity, arrived: self.arrived }
    }

    pub fn hud(&self) -> &Hud {
        &self.attached.hud
    }

    pub(crate) fn handle_hud(&mut self, hud: Hud) {
        self.notice = self.notice_after(&hud);
        // One from before a portal may come together with the zone change.
        if hud.tick.since(self.hud().tick) >= 0 {
            self.attached.hud = hud;
        }
    }

    fn notice_after(&self, hud: &Hud) -> Option<(Notice, u64)> {
        let count = self.notice.map_or(0, |(_, count)| count);
        hud.notice.map(|notice| (notice, count + 1)).or(self.notice)
    }

    /// The character as it is stored.
    pub fn sheet(&self) -> &Arc<Sheet> {
        &self.attached.sheet
    }

    /// The same character in another zone. The world goes on counting its inputs.
    pub(crate) fn in_new_zone(self, attached: Attached, layout: Arc<ZoneLayout>) -> Self {
        Self {
            notice: self.notice_after(&attached.hud),
            unseated: self.unseated,
            sees_far: self.sees_far,
            social: self.social,
            chat: self.chat,
            chat_count: self.chat_count,
            action_number: self.action_number,
            jump_number: self.jump_number,
            pending: self.pending,
            applied: self.applied,
            speed: self.speed,
            ..Self::new(attached, layout)
        }
    }

    pub fn set_input(&mut self, input: AvatarInput) {
        self.sees_far = input.sees_far;
        self.heading = input.heading;
        self.jumps |=
            std::mem::replace(&mut self.jump_number, input.jump_number) != input.jump_number;
        if self.action_number != input.action_number {
            self.action_number = input.action_number;
            self.action = input.action;
        }
    }

    /// Whether the action of `input` has gone out, so that another may follow.
    pub fn has_sent_action(&self, input: &AvatarInput) -> bool {
        self.action_number == input.action_number && self.action.is_none()
    }

    /// The chat after the first `known` messages, as far as it is still here, each with its count.
    pub fn chat_after(&self, known: u64) -> impl Iterator<Item = (&ChatMessage, u64)> {
        let first = self.chat_count + 1 - self.chat.len() as u64;
        self.chat.iter().map(Arc::as_ref).zip(first..).filter(move |(_, count)| *count > known)
    }

    pub(crate) fn handle_message(&mut self, message: ServerMessage) {
        match message {
            // It takes a layout, which the caller of `Replica::change_zone` must build.
            ServerMessage::Moved(_) => {}
            ServerMessage::Handoff(handoff) => self.handoff = Some(*handoff),
            ServerMessage::Sheet(sheet) if sheet.revision < self.sheet().revision => {}
            ServerMessage::Sheet(sheet) => self.attached.sheet = sheet,
            ServerMessage::Trade(trade) => self.trade = trade,
            ServerMessage::Social(social) => self.social = social,
            ServerMessage::HighScores(best) => self.high_scores = best,
            ServerMessage::Chat(chat) => {
                if self.chat.len() == WAITING_CHAT_MESSAGES {
                    self.chat.pop_front();
                }
                self.chat.push_back(chat);
                self.chat_count += 1;
            }
        }
    }

    pub fn class(&self) -> &Class {
        &self.layout.pack().classes[self.attached.class]
    }

    pub fn skill(&self, slot: u8) -> Option<&Skill> {
        Some(&self.layout.pack().skills[self.class().skills.get(usize::from(slot))?])
    }

    /// Where the character will be once the world has applied every input.
    pub fn position(&self) -> Vec3 {
        self.predicted.position()
    }

    /// The same, on the navigation mesh.
    pub fn walker(&self) -> &Walker {
        &self.predicted
    }

    /// Where to draw the character, a share of the way from one input to the next.
    pub fn render_position(&self, fraction: f32) -> Vec3 {
        self.rendered[0].lerp(self.rendered[1], fraction)
    }

    /// Whether using `slot` at `now` can be expected to work.
    pub fn is_ready(&self, slot: u8, now: TickTime) -> bool {
        const ROUND_TRIP_TICKS: f32 = 6.0;
        let hud = self.hud();
        let index = usize::from(slot);
        slot < hud.skills
            && hud.health > 0
            && !hud.stunned
            && now.since(hud.tick) + 1.0 >= f32::from(hud.cooldowns[index])
            && self.acted[index].is_none_or(|acted| now.since(acted) >= ROUND_TRIP_TICKS)
    }

    pub fn is_foe(&self, entity: &Entity) -> bool {
        let own = entity.id == self.attached.entity
            || entity.appearance.caster == Some(self.attached.entity);
        let is_party_member =
            || self.hud().party.is_some() && entity.appearance.party == self.hud().party;
        entity.appearance.side == Side::Monsters
            || (self.layout.zone().hostile_players && !own && !is_party_member())
    }

    pub fn nearest_foe<'a>(&self, zone: &'a ZoneReplica, within: f32) -> Option<&'a Entity> {
        let distance = |entity: &Entity| entity.position().distance_squared(self.position());
        let near = zone.near(self.position(), within);
        let foes = near.filter(|entity| entity.is_alive() && self.is_foe(entity));
        foes.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The same, among those that are in sight.
    pub fn nearest_foe_in_sight<'a>(
        &self,
        zone: &'a ZoneReplica,
        within: f32,
    ) -> Option<&'a Entity> {
        let near = zone.near(self.position(), within);
        let mut foes: Vec<_> =
            near.filter(|entity| entity.is_alive() && self.is_foe(entity)).collect();
        foes.sort_by_key(|foe| foe.position().distance_squared(self.position()).to_bits());
        foes.into_iter().find(|foe| self.sees(foe))
    }

    pub fn sees(&self, entity: &Entity) -> bool {
        self.layout.space.is_in_sight(self.position(), entity.position())
    }

    /// How long each action that was answered since the last input took, from being sent until its
    /// tick's frames were here.
    pub fn action_delays(&self) -> &[Duration] {
        &self.action_delays
    }

    /// When each action was sent that the world has yet to answer.
    pub fn unanswered_actions(&self) -> impl Iterator<Item = Instant> {
        self.pending.iter().filter(|(intent, _)| intent.action.is_some()).map(|(_, made)| *made)
    }

    /// Whether so many inputs wait for the world that no further one is made.
    pub fn is_input_stalled(&self) -> bool {
        self.pending.len() >= PENDING_INPUTS
    }

    /// Goes where the world shows the character, while another connection controls it.
    pub(crate) fn follow_world(&mut self, zone: &ZoneReplica) {
        if let Some(own) = zone.get(self.attached.entity) {
            self.pending.clear();
            let state =
                WalkerState { position: own.position(), flight: None, ..self.predicted.state() };
            self.predicted =
                self.layout.space.resume(&state).unwrap_or_else(|| self.predicted.clone());
            self.heading = Heading::default();
            self.action = None;
        }
    }

    /// Makes this tick's input, and predicts where it leads.
    pub(crate) fn make_input(&mut self, tick: Tick, now: Instant) {
        self.action_delays.clear();
        let correction = (self.rendered[1] - self.position()) * CORRECTION_KEPT;
        // A fall goes on by inputs too, so that it is predicted like any other step.
        let idle = self.heading == Heading::default()
            && self.action.is_none()
            && !self.jumps
            && self.predicted.is_grounded();
        if self.backlog_ticks >= BACKLOG_TICKS {
            self.backlog_ticks = 0;
        } else if !idle && !self.is_input_stalled() {
            let intent = Intent {
                heading: self.heading,
                action: self.action.take(),
                jumps: std::mem::take(&mut self.jumps),
            };
            let slot = intent.action.map(|action| usize::from(action.slot));
            if let Some(acted) = slot.and_then(|slot| self.acted.get_mut(slot)) {
                *acted = Some(tick);
            }
            self.pending.push_back((intent, now));
            self.layout.space.step(
                &mut self.predicted,
                intent.heading.direction(),
                self.speed,
                intent.jumps,
            );
        }
        // Reaching rest exactly lets a node keep the scenery that it has drawn.
        let settled = correction.length_squared() < 1e-6;
        let position = self.position();
        let next = if settled { position } else { position + correction };
        self.rendered = [
            if next.distance(self.rendered[1]) > EASED_METRES { next } else { self.rendered[1] },
            next,
        ];
    }

    /// The inputs that the world has not applied, which are all sent again in each tick.
    pub(crate) fn pending_inputs(&self, seat: Seat) -> impl Iterator<Item = LinkRequest> {
        self.pending.iter().zip(1..).map(move |((intent, _), ahead)| LinkRequest::Input {
            seat,
            number: self.applied.wrapping_add(ahead),
            intent: *intent,
        })
    }

    /// Reconciliation: takes the world's state, and replays the inputs that it has not seen.
    pub(crate) fn reconcile(&mut self, state: &OwnState, tick: Tick, now: Instant) {
        let newly_applied = usize::from(state.applied.wrapping_sub(self.applied));
        let is_late = tick.since(self.confirmed_at) <= 0;
        // A traveller's position may be in the next zone already.
        if is_late || newly_applied > self.pending.len() || self.hud().travelling {
            return;
        }
        let Some(mut walker) = self.layout.space.resume(&state.walker) else { return };
        for (intent, made) in self.pending.drain(..newly_applied) {
            if intent.action.is_some() {
                self.action_delays.push(now.saturating_duration_since(made));
            }
        }
        self.applied = state.applied;
        self.confirmed_at = tick;
        self.speed = state.speed;
        self.backlog_ticks =
            if state.backlog == 0 { 0 } else { self.backlog_ticks.saturating_add(state.backlog) };
        for (intent, _) in &self.pending {
            self.layout.space.step(
                &mut walker,
                intent.heading.direction(),
                state.speed,
                intent.jumps,
            );
        }
        self.predicted = walker;
        if self.position().distance(self.rendered[1]) > EASED_METRES {
            self.rendered = [self.position(); 2];
        }
    }
}

/// The last few states of a session's game mode, the newest first. Only that mode can read them.
#[derive(Clone, Debug, Default)]
pub struct ModeStates(VecDeque<(Tick, Arc<[u8]>)>);

/// The two states to interpolate between.
pub struct StatesAround<'a> {
    pub earlier: &'a [u8],
    pub later: &'a [u8],
    /// From 0, at `earlier`, to 1.
    pub fraction: f32,
}

impl ModeStates {
    pub(crate) fn push(&mut self, state: Arc<[u8]>, tick: Tick) {
        if self.0.front().is_none_or(|(newest, _)| tick.since(*newest) > 0) {
            self.0.truncate(KEPT_STATES - 1);
            self.0.push_front((tick, state));
        }
    }

    pub fn newest(&self) -> Option<&[u8]> {
        self.0.front().map(|(_, state)| &**state)
    }

    pub fn around(&self, time: TickTime) -> Option<StatesAround<'_>> {
        let past = self.0.iter().position(|(tick, _)| time.since(*tick) >= 0.0);
        let index = past.or(self.0.len().checked_sub(1))?;
        let (then, earlier) = &self.0[index];
        let (next, later) = &self.0[index.saturating_sub(1)];
        let fraction = (time.since(*then) / next.since(*then).max(1) as f32).clamp(0.0, 1.0);
        Some(StatesAround { earlier, later, fraction })
    }
}
