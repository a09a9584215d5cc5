//! A replica for tests, which play the world's part.

use std::{collections::HashMap, ops::Range, sync::Arc, time::Instant};

use content::Pack;
use glam::{Quat, Vec2, Vec3};
use protocol::{
    EntityId, Facing, RegionPosition, TICK,
    frame::{
        Appearance, BodyChange, ChunkBuffer, EntityKind, EntitySpawn, Motion, Packer,
        RegionChanges, RegionPose, Side, Status,
    },
    physics::{BodyId, Pose},
    play::Sheet,
};
use replica::{Avatar, Replica};

pub(crate) use crate::offline::SEAT;
use crate::offline::{self, FIRST_TICK};

pub(crate) struct ReplicaFixture {
    pub(crate) pack: Arc<Pack>,
    pub(crate) replica: Replica,
    pub(crate) now: Instant,
}

impl ReplicaFixture {
    /// A new character where players first arrive.
    pub(crate) fn in_village() -> Self {
        Self::in_village_of(Pack::bundled())
    }

    pub(crate) fn in_village_of(pack: Pack) -> Self {
        let pack = Arc::new(pack);
        let now = Instant::now();
        Self { replica: offline::replica(&pack, now), pack, now }
    }

    pub(crate) fn travel(&mut self, zone: &str) {
        let (attached, layout) = offline::attach(&self.pack, zone);
        self.replica.change_zone(SEAT, attached, layout);
        self.replica.make_inputs(self.now);
    }

    pub(crate) fn avatar(&mut self) -> &mut Avatar {
        self.replica.at_seat_mut(SEAT).unwrap().0
    }

    pub(crate) fn change_sheet(&mut self, change: impl FnOnce(&mut Sheet)) {
        let mut sheet = Sheet::clone(self.avatar().sheet());
        change(&mut sheet);
        sheet.revision.1 += 1;
        self.avatar().attached.sheet = Arc::new(sheet);
    }

    pub(crate) fn item(&self, id: &str) -> u16 {
        self.pack.items.position(id).unwrap() as u16
    }

    pub(crate) fn quest(&self, id: &str) -> u16 {
        self.pack.quests.position(id).unwrap() as u16
    }

    /// Sends characters, each at its offset from the player.
    pub(crate) fn send_characters(&mut self, characters: &[(Vec2, Appearance)]) {
        let centre = self.avatar().position();
        let mut regions = HashMap::<_, Vec<_>>::new();
        for ((offset, appearance), slot) in characters.iter().zip(1..) {
            let (cell, spot) = RegionPosition::of(centre + Vec3::new(offset.x, 0.0, offset.y));
            regions.entry(cell).or_default().push(EntitySpawn {
                motion: Motion { id: EntityId::first_in(slot), spot, facing: Facing::NORTH },
                appearance: appearance.clone(),
                status: Status { health: u8::MAX, ..Status::default() },
            });
        }
        for (cell, arrivals) in regions {
            self.send(0, |buffer| buffer.push_snapshot(cell, 0, &arrivals, &[]));
        }
    }

    /// Sends bodies, each at its offset from the player, as of some ticks after the first.
    pub(crate) fn send_bodies(&mut self, ticks: u32, bodies: &[(u32, Vec3, Quat)]) {
        let centre = self.avatar().position();
        for &(id, offset, rotation) in bodies {
            let position = centre + offset;
            let (cell, pose) = RegionPose::of(Pose::of(position, rotation));
            let bodies = vec![BodyChange { id: BodyId(id), pose: Some(pose) }];
            let changes = RegionChanges { bodies, ..RegionChanges::default() };
            self.send(ticks, |buffer| buffer.push_changes(cell, &mut 0, &changes));
        }
    }

    fn send(&mut self, ticks: u32, write: impl FnOnce(&mut ChunkBuffer) -> Range<u32>) {
        let mut buffer = ChunkBuffer::default();
        let chunks = write(&mut buffer);
        let mut packer = Packer::default();
        packer.begin(FIRST_TICK.plus(ticks as i32), TICK);
        packer.chunks(self.avatar().attached.zone, &buffer, chunks);
        for datagram in packer.datagrams() {
            self.replica.handle_datagram(datagram, self.now + TICK * ticks).unwrap();
        }
    }
}

pub(crate) fn player(name: &str) -> Appearance {
    let kind = EntityKind::Player { class: 0 };
    let side = Side::Players;
    Appearance { kind, side, name: Some(name.into()), ..monster() }
}

pub(crate) fn monster() -> Appearance {
    Appearance {
        kind: EntityKind::Monster { monster: 0 },
        side: Side::Monsters,
        caster: None,
        name: None,
        gear: Default::default(),
        party: None,
    }
}
