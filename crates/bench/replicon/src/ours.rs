//! Realmcast's side, which also runs the world that both replicate.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Pack, ZoneLayout};
use game_server::{EntityState, Event, Fanout, PlayerInput, Publication, Realm, TickInput};
use link::{DatagramBatch, Link, LinkSocket};
use protocol::{
    CharacterId, Facing, LinkId, Seat, SessionId, TICK, Tick, ZoneId,
    calls::world::{LinkGrant, ZoneSpec},
    input::{Heading, LinkRequest},
};
use replica::Replica;
use store::ClaimedCharacter;

use crate::{Cost, METRES, MONSTERS, PLAYERS, View, steps, timed};

const ZONE: ZoneId = ZoneId(0);

pub struct RealmcastServer {
    realm: Realm,
    fanout: Fanout,
    publication: Publication,
    packed: Vec<u8>,
    ends: Vec<(Link, Replica, Vec<Seat>)>,
    /// The world's, and the one that its datagrams are sent to.
    sockets: [LinkSocket; 2],
    random: fastrand::Rng,
    now: Instant,
}

impl RealmcastServer {
    pub fn new(players_per_link: usize) -> Self {
        // Monsters stroll without a pause, and nobody fights.
        let mut pack = Pack::bundled();
        for monster in pack.monsters.items_mut() {
            monster.notices = 0.0;
            monster.rests = Duration::ZERO;
        }
        let pack = Arc::new(pack);
        let now = Instant::now();
        let spec = ZoneSpec {
            name: "field".into(),
            metres: Some(METRES),
            monsters: Some(MONSTERS),
            seed: 1,
        };
        let layout = Arc::new(ZoneLayout::new(&pack, &spec).expect("the bundled pack has a field"));
        let open =
            Event::OpenZone { id: ZONE, spec, temporary: false, layout: Some(layout.clone()) };
        let mut events = vec![open];
        for number in 0..PLAYERS as u32 {
            let seat = (LinkId(number / players_per_link as u32), Seat(number));
            let character = CharacterId(number.into());
            let claimed = ClaimedCharacter {
                name: format!("Bot{number}"),
                class: "warrior".into(),
                tester: true,
                avatar: None,
                banned: false,
                contact: Default::default(),
                totals: Default::default(),
                progress: Default::default(),
                items: Vec::new(),
                epoch: 1,
            };
            let session = SessionId(number.into());
            events.push(Event::Attach { seat, character, session, zone: Some(ZONE) });
            events.push(Event::Claimed { character, claimed: Some(claimed) });
        }
        let mut realm = Realm::new(pack, |_| None, 1, Tick::default());
        let attached = realm.step(&TickInput { events, inputs: Vec::new() }).attached;

        let address = SocketAddr::from(([127, 0, 0, 1], 0));
        let end = |link| {
            let grant = LinkGrant { link, address, up_key: [1; 32], down_key: [2; 32] };
            (Link::at_world(&grant, now), Replica::default(), Vec::new())
        };
        let mut ends: Vec<_> =
            (0..).map(LinkId).take(PLAYERS / players_per_link).map(end).collect();
        for ((link, seat), attached) in attached {
            let (_, replica, seats) = &mut ends[link.0 as usize];
            replica.add_seat(seat, attached.expect("the field has room"), layout.clone(), now);
            seats.push(seat);
        }
        let sockets = [0; 2].map(|_| LinkSocket::bind(address).expect("loopback has a free port"));
        Self {
            realm,
            fanout: Fanout::default(),
            publication: Publication::default(),
            packed: Vec::new(),
            ends,
            sockets,
            random: fastrand::Rng::with_seed(1),
            now,
        }
    }

    /// Runs and replicates one tick, and returns the world as it then is.
    pub fn tick(&mut self, walking: bool, cost: &mut Cost) -> Vec<EntityState> {
        self.now += TICK / 2;
        let mut inputs = Vec::new();
        let mut subscriptions = Vec::new();
        for ((_, replica, seats), link) in self.ends.iter_mut().zip((0..).map(LinkId)) {
            for seat in seats {
                let (avatar, _) = replica.at_seat_mut(*seat).expect("it is seated");
                if !walking {
                    avatar.heading = Heading::default();
                } else if avatar.heading == Heading::default() || self.random.u8(..40) == 0 {
                    avatar.heading = Heading::new(Facing(self.random.u8(..)).direction());
                }
            }
            let payloads = replica.make_inputs(self.now);
            for request in
                payloads.iter().flat_map(|payload| LinkRequest::unpack(payload)).flatten()
            {
                match request {
                    LinkRequest::Input { seat, number, intent } => {
                        inputs.push(PlayerInput { seat: (link, seat), number, intent })
                    }
                    LinkRequest::Subscribe(region) => subscriptions.push((link, region, true)),
                    LinkRequest::Unsubscribe(region) => subscriptions.push((link, region, false)),
                    LinkRequest::WatchAfar(_) => unreachable!("no player here sees far"),
                }
            }
        }
        self.realm.step(&TickInput { events: Vec::new(), inputs });
        self.now += TICK / 2;

        // A world seals each link's payloads where they are packed. Here they are copied aside, on
        // the clock, so that sending can be timed apart.
        let packed = &mut self.packed;
        let mut ranges = Vec::with_capacity(self.ends.len());
        packed.clear();
        timed(&mut cost.replication, || {
            for (link, region, wanted) in subscriptions {
                if wanted {
                    self.fanout.subscribe(link, region)
                } else {
                    self.fanout.unsubscribe(link, region)
                }
            }
            self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);
            for link in (0..self.ends.len() as u32).map(LinkId) {
                let start = packed.len();
                let payloads = self.fanout.pack(link, &self.publication);
                payloads.for_each(|payload| packed.extend_from_slice(payload));
                ranges.push(start..packed.len());
            }
        });
        let [sender, sink] = &mut self.sockets;
        let mut batch = DatagramBatch::default();
        let address = sink.address().expect("it is bound");
        for ((link, replica, _), range) in self.ends.iter_mut().zip(ranges) {
            let payloads = packed[range].chunks(protocol::limits::PAYLOAD_BYTES);
            timed(&mut cost.sockets, || {
                batch.clear();
                link.send(payloads.clone(), &mut batch, self.now);
                sender.send(address, &batch);
            });
            sink.receive(|_, _| {});
            payloads.for_each(|payload| {
                replica.handle_datagram(payload, self.now).expect("it is well formed")
            });
        }
        self.realm.entities(ZONE)
    }

    pub fn views(&self) -> Vec<View> {
        let view = |(_, replica, seats): &(Link, Replica, Vec<Seat>)| {
            let (_, zone) = replica.at_seat(seats[0]).expect("it is seated");
            let present = zone.entities().filter(|entity| entity.gone.is_none());
            present.map(|one| (one.id, (steps(one.position().into()), one.facing().0))).collect()
        };
        self.ends.iter().map(view).collect()
    }
}
