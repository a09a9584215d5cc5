//! A real realm and real replicas in one thread and in virtual time, over a network that can be bad.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Layout, Pack};
use game_server::{Event, Fanout, PlayerInput, Publication, Realm, SeatKey, TickInput};
use protocol::{
    CharacterId, LinkId, Seat, SessionId, TICK, Tick, ZoneId,
    calls::world::{News, ZoneSpec},
    input::Request,
};
use replica::Replica;
use store::Claimed;

use crate::tactics::Tactics;

/// The one zone of a simulation or a benchmark.
pub(crate) const ZONE: ZoneId = ZoneId(0);

/// What the network does to datagrams, in both directions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// The share that is lost.
    pub loss: f32,
    /// The share that is held back by one to four ticks, and so arrives out of order.
    pub delay: f32,
}

/// The events that open a zone.
pub(crate) fn opening(layout: &Arc<Layout>) -> Event {
    Event::OpenZone {
        id: ZONE,
        spec: layout.spec().clone(),
        temporary: false,
        layout: Some(layout.clone()),
    }
}

/// The events that bring in a new character with this number, of the class that is its turn.
pub(crate) fn entrance(pack: &Pack, seat: SeatKey, number: u32) -> [Event; 2] {
    entrance_as(pack, seat, number, class_in_turn(pack, number))
}

fn class_in_turn(pack: &Pack, number: u32) -> &str {
    let classes = pack.classes.ids();
    &classes[number as usize % classes.len()]
}

fn entrance_as(pack: &Pack, seat: SeatKey, number: u32, class: &str) -> [Event; 2] {
    let character = CharacterId(number.into());
    let word = |list: usize, step: usize| {
        &pack.rules.guest_names[list][number as usize * step % pack.rules.guest_names[list].len()]
    };
    let name = format!("{}{}", word(0, 7), word(1, 3));
    let claimed = Claimed {
        name,
        class: class.to_owned(),
        tester: true,
        whereabouts: None,
        kills: 0,
        epoch: 1,
    };
    [
        Event::Attach { seat, character, session: SessionId(number.into()), zone: Some(ZONE) },
        Event::Claimed { character, claimed: Some(claimed) },
    ]
}

pub struct Simulation {
    pub realm: Realm,
    pub replicas: Vec<Replica>,
    pub faults: Faults,
    /// Goes into the next tick.
    pub events: Vec<Event>,
    layout: Arc<Layout>,
    fanout: Fanout,
    publication: Publication,
    bots: BTreeMap<SeatKey, Tactics>,
    /// Datagrams on their way, each with the ticks that it still takes, and whether it goes up.
    in_flight: Vec<(u8, bool, LinkId, Vec<u8>)>,
    random: fastrand::Rng,
    entered: u32,
    now: Instant,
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
            fanout: Fanout::default(),
            publication: Publication::default(),
            bots: BTreeMap::new(),
            in_flight: Vec::new(),
            random: fastrand::Rng::with_seed(spec.seed),
            entered: 0,
            now: Instant::now(),
        })
    }

    /// The virtual time: a little after the last tick's inputs were made.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Brings a player in with the next tick. A bot plays by itself.
    pub fn enter(&mut self, link: usize, is_bot: bool) -> SeatKey {
        let class = class_in_turn(self.layout.pack(), self.entered).to_owned();
        self.enter_as(link, is_bot, &class)
    }

    /// The same, for a player of one class.
    pub(crate) fn enter_as(&mut self, link: usize, is_bot: bool, class: &str) -> SeatKey {
        let seat = (LinkId(link as u32), Seat(self.entered));
        self.events.extend(entrance_as(self.layout.pack(), seat, self.entered, class));
        self.bots.extend(is_bot.then(|| (seat, Tactics::new(self.random.u64(..)))));
        self.entered += 1;
        seat
    }

    pub fn log_out(&mut self, seat: SeatKey) {
        self.events.push(Event::Detach { seat, log_out: true });
        self.replicas[seat.0.0 as usize].unseat(seat.1);
        self.bots.remove(&seat);
    }

    /// Runs one tick, delivers its frames, and makes the inputs for the next.
    pub fn step(&mut self) {
        let mut input = TickInput { events: std::mem::take(&mut self.events), inputs: Vec::new() };
        for (link, payload) in self.arrivals(true) {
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
        let output = self.realm.step(&input);
        self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);

        self.now += TICK / 2;
        for ((link, seat), attached) in output.attached {
            self.replicas[link.0 as usize].seat(
                seat,
                attached.expect("the zone has room"),
                self.layout.clone(),
                self.now,
            );
        }
        for ((link, seat), hud) in output.huds {
            self.replicas[link.0 as usize]
                .handle_news(News { huds: vec![(seat, hud)], ..News::default() });
        }
        for link in (0..self.replicas.len() as u32).map(LinkId) {
            let payloads: Vec<_> =
                self.fanout.pack(link, &self.publication).map(<[u8]>::to_vec).collect();
            payloads.into_iter().for_each(|payload| self.send(false, link, payload));
        }
        for (link, payload) in self.arrivals(false) {
            self.replicas[link.0 as usize]
                .handle_datagram(&payload, self.now)
                .expect("the world's datagrams are well formed");
        }

        self.now += TICK / 2;
        for ((link, seat), tactics) in &mut self.bots {
            let replica = &mut self.replicas[link.0 as usize];
            let moment = replica.moment(self.now);
            replica
                .view_mut(*seat)
                .into_iter()
                .for_each(|(avatar, mirror)| tactics.play(avatar, mirror, moment));
        }
        for link in 0..self.replicas.len() {
            self.replicas[link]
                .beat(self.now)
                .into_iter()
                .for_each(|payload| self.send(true, LinkId(link as u32), payload));
        }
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

    fn send(&mut self, up: bool, link: LinkId, payload: Vec<u8>) {
        if self.random.f32() >= self.faults.loss {
            let ticks =
                if self.random.f32() < self.faults.delay { self.random.u8(1..=4) } else { 0 };
            self.in_flight.push((ticks, up, link, payload));
        }
    }

    fn arrivals(&mut self, going_up: bool) -> Vec<(LinkId, Vec<u8>)> {
        let is_due = |(ticks, up, ..): &mut (u8, bool, _, _)| {
            *up == going_up && std::mem::replace(ticks, ticks.saturating_sub(1)) == 0
        };
        self.in_flight.extract_if(.., is_due).map(|(.., link, payload)| (link, payload)).collect()
    }
}
