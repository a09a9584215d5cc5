//! One session's replica, and the world's end of its link.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Instant,
};

use content::{Pack, ZoneLayout};
use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    Cell, CharacterId, EntityId, Facing, RegionPosition, Seat, SessionId, TICK, Tick, WalkerState,
    ZoneId,
    calls::world::{Attached, Hud, ZoneSpec},
    frame::{
        Appearance, ChunkBuffer, EntityKind, EntitySpawn, Motion, OwnState, Packer, RegionChanges,
        Side, Status,
    },
    input::LinkRequest,
};
use realmcast_replica::{Avatar, Entity, Replica, ZoneReplica};

pub(crate) const SEAT: Seat = Seat(0);
pub(crate) const ZONE: ZoneId = ZoneId(0);

/// The arena's only region, and its open middle.
pub(crate) const ARENA: Cell = Cell { x: 0, z: 0 };
pub(crate) const CENTRE: Vec2 = Vec2::splat(16.0);

/// Metres a second.
pub(crate) const SPEED: f32 = 5.0;

/// One tick's, to deliver, hold back or lose.
pub(crate) type Datagrams = Vec<Vec<u8>>;

pub(crate) struct Harness {
    pub(crate) replica: Replica,
    pub(crate) tick: Tick,
    pub(crate) now: Instant,
    layout: Arc<ZoneLayout>,
    sequences: BTreeMap<Cell, u16>,
}

impl Harness {
    /// With a session in the arena, which has asked for its region and has had no answer.
    pub(crate) fn in_arena() -> Self {
        let mut harness = Self::new(&ZoneSpec::named("arena"), CENTRE);
        assert_eq!(wanted(&harness.make_inputs()), BTreeSet::from([ARENA]));
        harness
    }

    /// The same, after a snapshot of these entities.
    pub(crate) fn among(entities: &[EntitySpawn]) -> Self {
        let mut harness = Self::in_arena();
        harness.send_snapshot(ARENA, entities);
        harness
    }

    /// With a session in a field of many regions, which has asked for nothing yet.
    pub(crate) fn in_field(position: Vec2) -> Self {
        Self::new(&ZoneSpec { metres: Some(200.0), ..ZoneSpec::named("field") }, position)
    }

    fn new(spec: &ZoneSpec, position: Vec2) -> Self {
        let mut harness = Self {
            replica: Replica::default(),
            // Most tests cross the wrap of the tick counter.
            tick: Tick(u32::MAX - 2),
            now: Instant::now(),
            layout: Arc::new(ZoneLayout::new(&Arc::new(Pack::bundled()), spec).unwrap()),
            sequences: BTreeMap::new(),
        };
        harness.attach(SEAT, position);
        harness
    }

    pub(crate) fn attach(&mut self, seat: Seat, position: Vec2) {
        let attached = Attached {
            session: SessionId(seat.0.into()),
            character: CharacterId(seat.0.into()),
            name: "Ada".into(),
            class: 0,
            zone: ZONE,
            spec: self.layout.spec().clone(),
            entity: id(0),
            walker: self.standing_at(position),
            hud: Hud { tick: self.tick, health: 100, max_health: 100, ..Hud::default() },
            sheet: Arc::default(),
        };
        self.replica.add_seat(seat, attached, self.layout.clone(), self.now);
    }

    fn standing_at(&self, position: Vec2) -> WalkerState {
        let nowhere = WalkerState { position: Vec3::NAN, ..WalkerState::default() };
        self.layout.space.locate(position).map_or(nowhere, |walker| walker.state())
    }

    pub(crate) fn avatar(&mut self) -> &mut Avatar {
        let (avatar, _) = self.replica.at_seat_mut(SEAT).unwrap();
        avatar
    }

    pub(crate) fn zone(&self) -> &ZoneReplica {
        let (_, zone) = self.replica.at_seat(SEAT).unwrap();
        zone
    }

    pub(crate) fn entity(&self, slot: usize) -> &Entity {
        self.zone().get(id(slot)).unwrap()
    }

    pub(crate) fn next_tick(&mut self) {
        self.tick = self.tick.plus(1);
        self.now += TICK;
    }

    /// What the replica sends halfway through this tick.
    pub(crate) fn make_inputs(&mut self) -> Vec<LinkRequest> {
        let payloads = self.replica.make_inputs(self.now + TICK / 2);
        payloads
            .iter()
            .flat_map(|payload| LinkRequest::unpack(payload))
            .map(Result::unwrap)
            .collect()
    }

    /// Ticks in which nothing happens in the arena. Gives all that the replica sent in them.
    pub(crate) fn idle(&mut self, ticks: usize) -> Vec<LinkRequest> {
        let tick = |_| {
            self.send_changes(&RegionChanges::default());
            self.make_inputs()
        };
        (0..ticks).flat_map(tick).collect()
    }

    fn pack(&self, fill: impl FnOnce(&mut Packer)) -> Datagrams {
        let mut packer = Packer::default();
        packer.begin(self.tick, TICK);
        fill(&mut packer);
        packer.datagrams().map(<[u8]>::to_vec).collect()
    }

    pub(crate) fn pack_snapshot(&self, cell: Cell, entities: &[EntitySpawn]) -> Datagrams {
        let mut buffer = ChunkBuffer::default();
        let sequence = self.sequences.get(&cell).copied().unwrap_or_default();
        let chunks = buffer.push_snapshot(cell, sequence, entities, &[]);
        self.pack(|packer| packer.chunks(ZONE, &buffer, chunks))
    }

    pub(crate) fn pack_changes(&mut self, cell: Cell, changes: &RegionChanges) -> Datagrams {
        let mut buffer = ChunkBuffer::default();
        let chunks = buffer.push_changes(cell, self.sequences.entry(cell).or_default(), changes);
        self.pack(|packer| packer.chunks(ZONE, &buffer, chunks))
    }

    /// Says that the session is at `position` after the input numbered `applied`.
    pub(crate) fn pack_own(&self, applied: u16, position: Vec2) -> Datagrams {
        let state = OwnState {
            seat: SEAT,
            applied,
            backlog: 0,
            walker: self.standing_at(position),
            speed: SPEED,
        };
        self.pack(|packer| packer.own(&state))
    }

    pub(crate) fn deliver(&mut self, datagrams: &[Vec<u8>]) {
        for datagram in datagrams {
            self.replica.handle_datagram(datagram, self.now).unwrap();
        }
    }

    /// In the next tick.
    pub(crate) fn send_snapshot(&mut self, cell: Cell, entities: &[EntitySpawn]) {
        self.next_tick();
        self.deliver(&self.pack_snapshot(cell, entities));
    }

    /// To the arena, in the next tick.
    pub(crate) fn send_changes(&mut self, changes: &RegionChanges) {
        self.next_tick();
        let datagrams = self.pack_changes(ARENA, changes);
        self.deliver(&datagrams);
    }

    /// In the next tick.
    pub(crate) fn send_own(&mut self, applied: u16, position: Vec2) {
        self.next_tick();
        self.deliver(&self.pack_own(applied, position));
    }
}

pub(crate) fn id(slot: usize) -> EntityId {
    EntityId::first_in(slot)
}

fn motion(slot: usize, x: f32, z: f32) -> Motion {
    let (_, spot) = RegionPosition::of(Vec3::new(x, 0.0, z));
    Motion { id: id(slot), spot, facing: Facing::NORTH }
}

pub(crate) fn monster(slot: usize, x: f32, z: f32) -> EntitySpawn {
    EntitySpawn {
        motion: motion(slot, x, z),
        status: Status { health: u8::MAX, ..Status::default() },
        appearance: Appearance::plain(EntityKind::Monster { monster: 0 }, Side::Monsters, None),
    }
}

pub(crate) fn moved(slot: usize, x: f32, z: f32) -> RegionChanges {
    RegionChanges { moved: vec![motion(slot, x, z)], ..RegionChanges::default() }
}

pub(crate) fn left(slot: usize) -> RegionChanges {
    RegionChanges { left: vec![id(slot)], ..RegionChanges::default() }
}

/// The regions whose snapshots are asked for.
pub(crate) fn wanted(requests: &[LinkRequest]) -> BTreeSet<Cell> {
    let cell = |request: &LinkRequest| match request {
        LinkRequest::Subscribe(region) => Some(region.cell),
        _ => None,
    };
    requests.iter().filter_map(cell).collect()
}

/// Positions travel in steps of 16 mm.
#[track_caller]
pub(crate) fn assert_at(position: Vec3, x: f32, z: f32) {
    assert!(position.xz().abs_diff_eq(Vec2::new(x, z), 0.01), "{position} is not [{x}, {z}]");
}
