//! A real realm and real replicas in one thread and in virtual time, over a network that can be bad.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, Instant},
};

use bot_ai::{Errand, Mind};
use content::{Layout, Pack};
use game_server::{Event, Fanout, PlayerInput, Publication, Realm, SeatKey, TickInput};
use protocol::{
    CharacterId, LinkId, PartyId, Seat, TICK, Tick, ZoneId,
    calls::{
        company::{Happening, Ruling},
        world::{News, ZoneSpec},
    },
    cost::TickPart,
    input::Request,
    play::{self, Channel, Line, Word},
};
use replica::Replica;
use store::Claimed;

use crate::{
    network::{Bound, Faults, Network},
    setup::{ZONE, character_at, class_in_turn, entrance_of, newcomer, opening},
    solvers::Solvers,
    vault::Vault,
};

/// A part of a step.
#[derive(Clone, Copy)]
pub enum Phase {
    Tick(TickPart),
    Physics,
    Network,
}

pub struct Simulation {
    pub realm: Realm,
    pub replicas: Vec<Replica>,
    pub faults: Faults,
    /// Goes into the next tick.
    pub events: Vec<Event>,
    pub(crate) layout: Arc<Layout>,
    /// Those of the zones that portals have led to.
    other_layouts: Vec<Arc<Layout>>,
    pub(crate) vault: Vault,
    solvers: Option<Solvers>,
    parties: Vec<Vec<CharacterId>>,
    pub(crate) fanout: Fanout,
    publication: Publication,
    pub(crate) bots: BTreeMap<SeatKey, Mind>,
    /// Seats that the world has refused, until whoever asked for them takes note.
    pub(crate) refused: BTreeSet<SeatKey>,
    pub(crate) network: Network,
    random: fastrand::Rng,
    entered: u32,
    pub(crate) now: Instant,
}

impl Simulation {
    /// The zone that [`Realm::census`] is to be asked for.
    pub const ZONE: ZoneId = ZONE;

    /// `None` if the pack has no such zone.
    pub fn new(pack: &Arc<Pack>, spec: &ZoneSpec, links: usize, first_tick: Tick) -> Option<Self> {
        let layout = Arc::new(Layout::new(pack, spec)?);
        Some(Self {
            realm: Realm::new(pack.clone(), spec.seed, first_tick),
            replicas: std::iter::repeat_with(Replica::default).take(links).collect(),
            faults: Faults::default(),
            events: vec![opening(&layout)],
            layout,
            other_layouts: Vec::new(),
            vault: Vault::default(),
            solvers: None,
            parties: Vec::new(),
            fanout: Fanout::default(),
            publication: Publication::default(),
            bots: BTreeMap::new(),
            refused: BTreeSet::new(),
            network: Network::default(),
            random: fastrand::Rng::with_seed(spec.seed),
            entered: 0,
            now: Instant::now(),
        })
    }

    /// Has Rapier answer each tick before the next. Without this, no body moves.
    pub fn with_physics(self) -> Self {
        Self { solvers: Some(Solvers::default()), ..self }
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
        let claimed = newcomer(self.layout.pack(), self.entered, class);
        self.vault.admit(character_at(seat), Claimed { epoch: 0, ..claimed.clone() });
        self.events.extend(entrance_of((seat, zone), self.entered, claimed));
        self.entered += 1;
        if is_bot {
            self.entrust(seat, None);
        }
        seat
    }

    /// Has a bot play a seat from now on.
    pub fn entrust(&mut self, seat: SeatKey, errand: Option<Errand>) {
        self.bots.insert(seat, Mind::new(self.random.u64(..), errand, seat.1.0.into()));
    }

    /// There is no module for company here to answer invitations, but a party's chat is passed on.
    pub fn form_party(&mut self, seats: &[SeatKey]) {
        let party = PartyId(NonZeroU32::MIN.saturating_add(self.parties.len() as u32));
        let members: Vec<_> = seats.iter().copied().map(character_at).collect();
        self.parties.push(members.clone());
        self.events.push(Event::Ruling(Ruling::Party { party, members }));
    }

    pub fn log_out(&mut self, seat: SeatKey) {
        self.events.push(Event::Detach { seat, log_out: true });
        self.replicas[seat.0.0 as usize].unseat(seat.1);
        self.bots.remove(&seat);
    }

    /// Runs one tick, delivers its frames, and makes the inputs for the next.
    pub fn step(&mut self) {
        self.step_in_parts(&mut |_| {});
    }

    pub fn step_in_parts(&mut self, finished: &mut dyn FnMut(Phase)) {
        let mut input = TickInput { events: std::mem::take(&mut self.events), inputs: Vec::new() };
        for (link, payload) in self.network.arrivals(Bound::ToWorld) {
            for request in Request::unpack(&payload).map_while(Result::ok) {
                match request {
                    Request::Want(region) => self.fanout.want(link, region),
                    Request::Drop(region) => self.fanout.drop(link, region),
                    Request::Input { seat, number, intent } => {
                        input.inputs.push(PlayerInput { seat: (link, seat), number, intent })
                    }
                }
            }
        }
        let mut output = self.realm.step_in_parts(&input, &mut |part| finished(Phase::Tick(part)));
        if let Some(solvers) = &mut self.solvers {
            self.events.extend(output.physics.drain(..).filter_map(|order| solvers.step(order)));
            finished(Phase::Physics);
        }
        self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);

        self.vault.journal.extend(output.journal);
        self.events.extend(self.vault.commit());
        output.happenings.into_iter().for_each(|happening| self.relay(happening));

        self.now += TICK / 2;
        for ((link, seat), attached) in output.attached {
            let Ok(attached) = attached else {
                self.refused.insert((link, seat));
                continue;
            };
            self.replicas[link.0 as usize].seat(seat, attached, self.layout.clone(), self.now);
        }
        for ((link, seat), why) in output.unseated {
            let news = News { unseated: vec![(seat, why)], ..News::default() };
            self.replicas[link.0 as usize].handle_news(news);
        }
        output.words.into_iter().for_each(|(seat, word)| self.tell(seat, word));
        for ((link, seat), hud) in output.huds {
            self.replicas[link.0 as usize]
                .handle_news(News { huds: vec![(seat, hud)], ..News::default() });
        }
        for link in (0..self.replicas.len() as u32).map(LinkId) {
            let payloads: Vec<_> =
                self.fanout.pack(link, &self.publication).map(<[u8]>::to_vec).collect();
            payloads.into_iter().for_each(|payload| self.send(Bound::ToReplica, link, payload));
        }
        for (link, payload) in self.network.arrivals(Bound::ToReplica) {
            self.replicas[link.0 as usize]
                .handle_datagram(&payload, self.now)
                .expect("the world's datagrams are well formed");
        }

        self.now += TICK / 2;
        for (&seat, mind) in &mut self.bots {
            let replica = &mut self.replicas[seat.0.0 as usize];
            let moment = replica.moment(self.now);
            let view = replica.view_mut(seat.1);
            let command = view.and_then(|(avatar, mirror)| mind.play(avatar, mirror, moment));
            self.events.extend(command.map(|(id, command)| Event::Command { seat, id, command }));
        }
        for link in 0..self.replicas.len() {
            self.replicas[link]
                .beat(self.now)
                .into_iter()
                .for_each(|payload| self.send(Bound::ToWorld, LinkId(link as u32), payload));
        }
        finished(Phase::Network);
    }

    /// Steps for about this long in virtual time.
    pub fn run_for(&mut self, duration: Duration) {
        (0..protocol::ticks_in(duration)).for_each(|_| self.step());
    }

    /// Makes every bot let go of its controls.
    pub fn stop_bots(&mut self) {
        for ((link, seat), _) in std::mem::take(&mut self.bots) {
            self.replicas[link.0 as usize]
                .view_mut(seat)
                .into_iter()
                .for_each(|(avatar, _)| avatar.heading = Default::default());
        }
    }

    fn tell(&mut self, (link, seat): SeatKey, word: Word) {
        let replica = &mut self.replicas[link.0 as usize];
        let Word::Moved(attached) = word else {
            return replica.handle_news(News { words: vec![(seat, word)], ..News::default() });
        };
        let mut known = self.other_layouts.iter().chain(std::iter::once(&self.layout));
        let layout = known.find(|layout| *layout.spec() == attached.spec).cloned();
        let layout = layout.unwrap_or_else(|| {
            let layout = Layout::new(self.layout.pack(), &attached.spec);
            let layout = Arc::new(layout.expect("the realm has laid it out too"));
            self.other_layouts.push(layout.clone());
            layout
        });
        replica.travel(seat, *attached, layout);
    }

    fn relay(&mut self, happening: Happening) {
        if let Happening::Asked { character, request, .. } = happening
            && let play::Request::Say { channel: channel @ Channel::Party, text } = request
            && let Some(party) = self.parties.iter().find(|party| party.contains(&character))
        {
            let line = Line { channel, from: self.vault.name_of(character), to: None, text };
            let word = Word::Line(Arc::new(line));
            self.events.push(Event::Ruling(Ruling::Tell { to: party.clone(), word }));
        }
    }

    fn send(&mut self, bound: Bound, link: LinkId, payload: Vec<u8>) {
        self.network.send((bound, link), payload, (self.faults, &mut self.random));
    }
}
