//! Realmcast's side, which also runs the world that both replicate.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Layout, Pack};
use game_server::{Event, Fanout, PlayerInput, Publication, Realm, Sighting, TickInput};
use link::{Batch, Link, Socket};
use protocol::{
    CharacterId, Facing, LinkId, Seat, SessionId, TICK, Tick, ZoneId,
    calls::world::{LinkGrant, ZoneSpec},
    input::{Heading, Request},
};
use replica::Replica;
use store::Claimed;

use crate::{Cost, METRES, MONSTERS, PLAYERS, View, steps, timed};

const ZONE: ZoneId = ZoneId(0);

pub struct Side {
    realm: Realm,
    fanout: Fanout,
    publication: Publication,
    packed: Vec<u8>,
    ends: Vec<(Link, Replica, Vec<Seat>)>,
    /// The world's, and the one that its datagrams are sent to.
    sockets: [Socket; 2],
    random: fastrand::Rng,
    now: Instant,
}

impl Side {
    pub fn new(players_per_link: usize) -> Self {
        // Monsters stroll without a pause, and nobody fights.
        let mut pack = Pack::bundled();
        pack.monsters
            .items_mut()
            .iter_mut()
            .for_each(|monster| (monster.notices, monster.rests) = (0.0, Duration::ZERO));
        let pack = Arc::new(pack);
        let now = Instant::now();
        let spec = ZoneSpec {
            name: "field".into(),
            metres: Some(METRES),
            monsters: Some(MONSTERS),
            seed: 1,
        };
        let layout = Arc::new(Layout::new(&pack, &spec).expect("the bundled pack has a field"));
        let mut events = vec![Event::OpenZone {
            id: ZONE,
            spec,
            temporary: false,
            layout: Some(layout.clone()),
        }];
        for number in 0..PLAYERS as u32 {
            let seat = (LinkId(number / players_per_link as u32), Seat(number));
            let character = CharacterId(number.into());
            let claimed = Claimed {
                name: format!("Bot{number}"),
                class: "warrior".into(),
                tester: true,
                whereabouts: None,
                banned: false,
                totals: Default::default(),
                progress: Default::default(),
                items: Vec::new(),
                epoch: 1,
            };
            events.push(Event::Attach {
                seat,
                character,
                session: SessionId(number.into()),
                zone: Some(ZONE),
            });
            events.push(Event::Claimed { character, claimed: Some(claimed) });
        }
        let mut realm = Realm::new(pack, maze::rules, 1, Tick::default());
        let attached = realm.step(&TickInput { events, inputs: Vec::new() }).attached;

        let address = SocketAddr::from(([127, 0, 0, 1], 0));
        let link = |id| {
            Link::at_world(
                &LinkGrant { link: LinkId(id), address, up_key: [1; 32], down_key: [2; 32] },
                now,
            )
        };
        let mut ends: Vec<_> = (0..(PLAYERS / players_per_link) as u32)
            .map(|id| (link(id), Replica::default(), Vec::new()))
            .collect();
        for ((link, seat), attached) in attached {
            let (_, replica, seats) = &mut ends[link.0 as usize];
            replica.seat(seat, attached.expect("the field has room"), layout.clone(), now);
            seats.push(seat);
        }
        let sockets = [0; 2].map(|_| Socket::bind(address).expect("loopback has a free port"));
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
    pub fn tick(&mut self, walking: bool, cost: &mut Cost) -> Vec<Sighting> {
        self.now += TICK / 2;
        let mut inputs = Vec::new();
        let mut wishes = Vec::new();
        for ((_, replica, seats), link) in self.ends.iter_mut().zip((0..).map(LinkId)) {
            for seat in seats {
                let (avatar, _) = replica.view_mut(*seat).expect("it is seated");
                if !walking {
                    avatar.heading = Heading::default();
                } else if avatar.heading == Heading::default() || self.random.u8(..40) == 0 {
                    avatar.heading = Heading::new(Facing(self.random.u8(..)).direction());
                }
            }
            for request in
                replica.beat(self.now).iter().flat_map(|payload| Request::unpack(payload)).flatten()
            {
                match request {
                    Request::Input { seat, number, intent } => {
                        inputs.push(PlayerInput { seat: (link, seat), number, intent })
                    }
                    Request::Want(region) => wishes.push((link, region, true)),
                    Request::Drop(region) => wishes.push((link, region, false)),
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
            for (link, region, wanted) in wishes {
                if wanted { self.fanout.want(link, region) } else { self.fanout.drop(link, region) }
            }
            self.realm.publish(self.fanout.take_watches(), TICK, &mut self.publication);
            for link in (0..self.ends.len() as u32).map(LinkId) {
                let start = packed.len();
                self.fanout
                    .pack(link, &self.publication)
                    .for_each(|payload| packed.extend_from_slice(payload));
                ranges.push(start..packed.len());
            }
        });
        let [sender, sink] = &mut self.sockets;
        let mut batch = Batch::default();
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
        self.realm.census(ZONE)
    }

    pub fn views(&self) -> Vec<View> {
        let view = |(_, replica, seats): &(Link, Replica, Vec<Seat>)| {
            let present = replica
                .view(seats[0])
                .expect("it is seated")
                .1
                .entities()
                .filter(|entity| entity.gone.is_none());
            present
                .map(|entity| (entity.id, (steps(entity.position().into()), entity.facing().0)))
                .collect()
        };
        self.ends.iter().map(view).collect()
    }
}
