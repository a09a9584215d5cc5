//! A realm, its replicas and the network between them, stepped a tick at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, Instant},
};

use bot_ai::{Activity, BotAi};
use content::{Pack, ZoneLayout};
use game_server::{Event, Fanout, PlayerInput, Publication, Realm, SeatKey, TickInput};
use physics::Stepper;
use protocol::{
    CharacterId, LinkId, PartyId, Seat, SessionId, TICK, Tick, ZoneId,
    calls::{
        social::{SocialEvent, SocialUpdate},
        world::{SeatUpdates, ServerMessage, ZoneSpec},
    },
    cost::TickPart,
    input::LinkRequest,
    play::{ChatChannel, ChatMessage, SocialRequest},
};
use replica::Replica;
use store::ClaimedCharacter;

use crate::{
    memory_store::MemoryStore,
    network::{DelayQueue, NetworkFaults},
    setup::{ZONE, character_at, class_in_turn, make_veteran, new_character, open_zone_event},
};

/// A part of a step.
#[derive(Clone, Copy)]
pub enum StepPhase {
    Tick(TickPart),
    Physics,
    Network,
}

pub struct Simulation {
    pub realm: Realm,
    pub replicas: Vec<Replica>,
    pub faults: NetworkFaults,
    /// Whether those who enter are at the top level, and wear some gear.
    pub enters_veterans: bool,
    /// Goes into the next tick.
    pub events: Vec<Event>,
    pub(crate) layout: Arc<ZoneLayout>,
    /// Those of the zones that portals have led to.
    other_layouts: Vec<Arc<ZoneLayout>>,
    pub(crate) store: MemoryStore,
    /// Each zone's physics, if bodies move.
    steppers: Option<BTreeMap<ZoneId, Stepper>>,
    parties: Vec<Vec<CharacterId>>,
    pub(crate) fanout: Fanout,
    publication: Publication,
    pub(crate) bots: BTreeMap<SeatKey, BotAi>,
    /// Seats that the world has refused, until whoever asked for them takes note.
    pub(crate) refused: BTreeSet<SeatKey>,
    to_world: DelayQueue,
    to_replicas: DelayQueue,
    /// Links that carry nothing.
    pub(crate) severed: BTreeSet<LinkId>,
    random: fastrand::Rng,
    entered: u32,
    pub(crate) now: Instant,
}

impl Simulation {
    /// `None` if the pack has no such zone.
    pub fn new(pack: &Arc<Pack>, spec: &ZoneSpec, links: usize, first_tick: Tick) -> Option<Self> {
        let layout = Arc::new(ZoneLayout::new(pack, spec)?);
        Some(Self {
            realm: Realm::new(pack.clone(), maze::rules, spec.seed, first_tick),
            replicas: std::iter::repeat_with(Replica::default).take(links).collect(),
            faults: NetworkFaults::default(),
            enters_veterans: false,
            events: vec![open_zone_event(&layout)],
            layout,
            other_layouts: Vec::new(),
            store: MemoryStore::default(),
            steppers: None,
            parties: Vec::new(),
            fanout: Fanout::default(),
            publication: Publication::default(),
            bots: BTreeMap::new(),
            refused: BTreeSet::new(),
            to_world: DelayQueue::default(),
            to_replicas: DelayQueue::default(),
            severed: BTreeSet::new(),
            random: fastrand::Rng::with_seed(spec.seed),
            entered: 0,
            now: Instant::now(),
        })
    }

    /// Has Rapier answer each tick before the next. Without this, no body moves.
    pub fn with_physics(self) -> Self {
        Self { steppers: Some(BTreeMap::new()), ..self }
    }

    /// The virtual time: a little after the last tick's inputs were made.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Whether to step before drawing a frame at `time`. A step ends a fifth of a tick after its
    /// inputs were due, and a player would stand until the next one's were made.
    pub fn is_step_due(&self, time: Instant) -> bool {
        time >= self.now + TICK * 4 / 5
    }

    /// Brings a player in with the next tick. A bot plays by itself.
    pub fn enter(&mut self, link: usize, is_bot: bool) -> SeatKey {
        let class = class_in_turn(self.layout.pack(), self.entered).to_owned();
        self.enter_as(link, is_bot, &class)
    }

    /// The same, for a player of one class.
    pub fn enter_as(&mut self, link: usize, is_bot: bool, class: &str) -> SeatKey {
        self.enter_zone(ZONE, link, is_bot, class)
    }

    /// Brings a player in with a copy of the zone to themselves.
    pub fn enter_own_copy(&mut self, link: usize) -> SeatKey {
        let id = ZoneId(self.entered as u16);
        let layout = self.layout.clone();
        let class = class_in_turn(layout.pack(), self.entered).to_owned();
        let spec = layout.spec().clone();
        self.events.push(Event::OpenZone { id, spec, temporary: false, layout: Some(layout) });
        self.enter_zone(id, link, false, &class)
    }

    fn enter_zone(&mut self, zone: ZoneId, link: usize, is_bot: bool, class: &str) -> SeatKey {
        let seat = (LinkId(link as u32), Seat(self.entered));
        let mut claimed = new_character(self.layout.pack(), self.entered, class);
        if self.enters_veterans {
            make_veteran(&mut claimed, self.layout.pack(), self.entered);
        }
        let character = character_at(seat);
        let session = SessionId(self.entered.into());
        self.store.insert(character, ClaimedCharacter { epoch: 0, ..claimed.clone() });
        self.events.push(Event::Attach { seat, character, session, zone: Some(zone) });
        self.events.push(Event::Claimed { character, claimed: Some(claimed) });
        self.entered += 1;
        if is_bot {
            self.assign_bot(seat, None);
        }
        seat
    }

    /// Has a bot play a seat from now on.
    pub fn assign_bot(&mut self, seat: SeatKey, activity: Option<Activity>) {
        self.bots.insert(seat, BotAi::new(self.random.u64(..), activity, character_at(seat).0));
    }

    /// There is no social module here to answer invitations, but a party's chat is passed on.
    pub fn form_party(&mut self, seats: &[SeatKey]) {
        let party = PartyId(NonZeroU32::MIN.saturating_add(self.parties.len() as u32));
        let members: Vec<_> = seats.iter().copied().map(character_at).collect();
        self.parties.push(members.clone());
        self.events.push(Event::Social(SocialUpdate::Party { party, members }));
    }

    pub fn log_out(&mut self, (link, seat): SeatKey) {
        self.events.push(Event::Detach { seat: (link, seat), log_out: true });
        self.replicas[link.0 as usize].remove_seat(seat);
        self.bots.remove(&(link, seat));
    }

    /// Runs one tick, delivers its frames, and makes the inputs for the next.
    pub fn step(&mut self) {
        self.step_in_parts(&mut |_| {});
    }

    pub fn step_in_parts(&mut self, finished: &mut dyn FnMut(StepPhase)) {
        let mut input = TickInput { events: std::mem::take(&mut self.events), inputs: Vec::new() };
        for (link, payload) in self.to_world.arrivals(&self.severed) {
            for request in LinkRequest::unpack(&payload).map_while(Result::ok) {
                match request {
                    LinkRequest::Subscribe(region) => self.fanout.subscribe(link, region),
                    LinkRequest::Unsubscribe(region) => self.fanout.unsubscribe(link, region),
                    LinkRequest::WatchAfar(region) => self.fanout.watch_afar(link, region),
                    LinkRequest::Input { seat, number, intent } => {
                        input.inputs.push(PlayerInput { seat: (link, seat), number, intent })
                    }
                }
            }
        }
        let mut output =
            self.realm.step_in_parts(&input, &mut |part| finished(StepPhase::Tick(part)));
        if let Some(steppers) = &mut self.steppers {
            for (zone, mut changes) in output.physics.drain(..) {
                if let Some(ground) = changes.open.take() {
                    let stepper = Stepper::local(ground).expect("a zone's ground is valid");
                    steppers.insert(zone, stepper);
                }
                if changes.close {
                    steppers.remove(&zone);
                }
                let result = steppers.get_mut(&zone).map(|stepper| stepper.step(changes).stepped);
                self.events.extend(result.map(|result| Event::Bodies { zone, result }));
            }
            finished(StepPhase::Physics);
        }
        self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);

        self.store.journal.extend(output.journal);
        self.events.extend(self.store.commit());
        output.social_events.into_iter().for_each(|event| self.relay_party_chat(event));

        self.now += TICK / 2;
        for ((link, seat), attached) in output.attached {
            let Ok(attached) = attached else {
                self.refused.insert((link, seat));
                continue;
            };
            self.replicas[link.0 as usize].add_seat(seat, attached, self.layout.clone(), self.now);
        }
        for ((link, seat), why) in output.unseated {
            let updates = SeatUpdates { unseated: vec![(seat, why)], ..SeatUpdates::default() };
            self.replicas[link.0 as usize].handle_news(updates);
        }
        output.messages.into_iter().for_each(|(seat, message)| self.deliver_message(seat, message));
        for ((link, seat), hud) in output.huds {
            let updates = SeatUpdates { huds: vec![(seat, hud)], ..SeatUpdates::default() };
            self.replicas[link.0 as usize].handle_news(updates);
        }
        for link in (0..self.replicas.len() as u32).map(LinkId) {
            for payload in self.fanout.pack(link, &self.publication) {
                let delay = self.faults.draw_delay(&mut self.random);
                self.to_replicas.send(link, payload.to_vec(), delay);
            }
        }
        for (link, payload) in self.to_replicas.arrivals(&self.severed) {
            let handled = self.replicas[link.0 as usize].handle_datagram(&payload, self.now);
            handled.expect("the world's datagrams are well formed");
        }

        self.now += TICK / 2;
        for (&seat, ai) in &mut self.bots {
            let (link, own_seat) = seat;
            let replica = &mut self.replicas[link.0 as usize];
            let time = replica.tick_time(self.now);
            let view = replica.at_seat_mut(own_seat);
            let command = view.and_then(|(avatar, zone)| ai.play(avatar, zone, time));
            self.events.extend(command.map(|(id, command)| Event::Command { seat, id, command }));
        }
        for (replica, link) in self.replicas.iter_mut().zip((0..).map(LinkId)) {
            for payload in replica.make_inputs(self.now) {
                self.to_world.send(link, payload, self.faults.draw_delay(&mut self.random));
            }
        }
        finished(StepPhase::Network);
    }

    /// Steps for about this long in virtual time.
    pub fn run_for(&mut self, duration: Duration) {
        (0..protocol::ticks_in(duration)).for_each(|_| self.step());
    }

    /// Makes every bot let go of its controls.
    pub fn stop_bots(&mut self) {
        for ((link, seat), _) in std::mem::take(&mut self.bots) {
            if let Some((avatar, _)) = self.replicas[link.0 as usize].at_seat_mut(seat) {
                avatar.heading = Default::default();
            }
        }
    }

    fn deliver_message(&mut self, (link, seat): SeatKey, message: ServerMessage) {
        let replica = &mut self.replicas[link.0 as usize];
        let ServerMessage::Moved(attached) = message else {
            let updates = SeatUpdates { messages: vec![(seat, message)], ..SeatUpdates::default() };
            return replica.handle_news(updates);
        };
        let mut known = self.other_layouts.iter().chain(std::iter::once(&self.layout));
        let layout = known.find(|layout| *layout.spec() == attached.spec).cloned();
        let layout = layout.unwrap_or_else(|| {
            let layout = ZoneLayout::new(self.layout.pack(), &attached.spec);
            let layout = Arc::new(layout.expect("the realm has laid it out too"));
            self.other_layouts.push(layout.clone());
            layout
        });
        replica.change_zone(seat, *attached, layout);
    }

    fn relay_party_chat(&mut self, event: SocialEvent) {
        if let SocialEvent::Asked { character, request, .. } = event
            && let SocialRequest::Say { channel: channel @ ChatChannel::Party, text } = request
            && let Some(party) = self.parties.iter().find(|party| party.contains(&character))
        {
            let chat = ChatMessage { channel, from: self.store.name_of(character), to: None, text };
            let message = ServerMessage::Chat(Arc::new(chat));
            self.events.push(Event::Social(SocialUpdate::Tell { to: party.clone(), message }));
        }
    }
}
