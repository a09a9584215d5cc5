use glam::{Vec2, Vec3};
use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};
use realmcast_protocol::{frame::*, input::*, limits::PAYLOAD_BYTES, *};

fn id() -> impl Strategy<Value = EntityId> {
    (0..limits::ZONE_ENTITIES, 0..200).prop_map(|(slot, reuses)| {
        (0..reuses).fold(EntityId::first_in(slot), |id, _| id.successor())
    })
}

fn motion() -> impl Strategy<Value = Motion> {
    (id(), 0f32..32.0, -30f32..50.0, 0f32..32.0, any::<u8>()).prop_map(|(id, x, y, z, facing)| {
        Motion { id, spot: RegionPosition::of(Vec3::new(x, y, z)).1, facing: Facing(facing) }
    })
}

fn status() -> impl Strategy<Value = Status> {
    any::<[u8; 3]>().prop_map(|[health, bits, ready]| Status {
        health,
        conditions: Conditions(bits),
        ready,
    })
}

fn arrival() -> impl Strategy<Value = EntitySpawn> {
    let kinds = (0..4, any::<u8>(), option::of(id()), vec(any::<char>(), 0..12));
    let outfit = (proptest::array::uniform3(option::of(0..u16::MAX)), any::<u32>());
    (motion(), status(), kinds, outfit).prop_map(|(motion, status, kinds, (gear, party))| {
        let (tag, index, caster, name) = kinds;
        let (gear, party) =
            if tag == 0 { (gear, party.try_into().ok().map(PartyId)) } else { Default::default() };
        let (kind, caster, name) = match tag {
            0 => (EntityKind::Player { class: index }, None, Some(String::from_iter(name).into())),
            1 => (EntityKind::Monster { monster: index }, None, None),
            2 => (EntityKind::Missile { skill: index }, caster, None),
            _ => (EntityKind::Area { skill: index }, caster, None),
        };
        let side = if index % 2 == 0 { Side::Players } else { Side::Monsters };
        EntitySpawn {
            motion,
            status,
            appearance: Appearance { kind, side, caster, name, gear, party },
        }
    })
}

fn body_change() -> impl Strategy<Value = BodyChange> {
    let lie = (0f32..32.0, 0f32..500.0, 0f32..32.0, any::<u32>()).prop_map(|(x, y, z, turn)| {
        let pose = physics::Pose::upright(Vec3::new(x, y, z));
        RegionPose::of(physics::Pose { turn: physics::PackedRotation(turn), ..pose }).1
    });
    (0..limits::ZONE_BODIES as u32, option::of(lie))
        .prop_map(|(id, lie)| BodyChange { id: physics::BodyId(id), pose: lie })
}

fn changes() -> impl Strategy<Value = RegionChanges> {
    let kind = prop_oneof![
        any::<u16>().prop_map(|amount| EffectKind::Hurt { amount }),
        any::<u8>().prop_map(|emote| EffectKind::Emoted { emote }),
    ];
    let effect = (id(), option::of(id()), kind).prop_map(|(subject, other, kind)| Effect {
        subject,
        other,
        kind,
    });
    let change = (id(), status()).prop_map(|(id, status)| StatusChange { id, status });
    (
        vec(motion(), 0..400),
        vec(change, 0..50),
        vec(effect, 0..50),
        vec(arrival(), 0..90),
        vec(id(), 0..400),
        vec(body_change(), 0..700),
    )
        .prop_map(|(moved, statuses, effects, arrived, left, bodies)| RegionChanges {
            moved,
            statuses,
            effects,
            arrived,
            left,
            bodies,
        })
}

fn request() -> impl Strategy<Value = LinkRequest> {
    let region = || {
        any::<(u16, u8, u8)>()
            .prop_map(|(zone, x, z)| RegionId { zone: ZoneId(zone), cell: Cell { x, z } })
    };
    let action = (any::<u8>(), option::of(id()), any::<u32>(), any::<Option<[i8; 3]>>()).prop_map(
        |(slot, target, seen, aim)| Action {
            slot,
            aim: aim.map(|steps| Aim::new(Vec3::from(steps.map(f32::from)) / 4.0)),
            target,
            seen: Tick(seen),
        },
    );
    let input = (any::<(u32, u16, [i8; 2], bool)>(), option::of(action)).prop_map(
        |((seat, number, heading, jumps), action)| LinkRequest::Input {
            seat: Seat(seat),
            number,
            intent: Intent { heading: Heading(heading), action, jumps },
        },
    );
    prop_oneof![
        region().prop_map(LinkRequest::Subscribe),
        region().prop_map(LinkRequest::Unsubscribe),
        region().prop_map(LinkRequest::WatchAfar),
        input
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn changes_survive_being_cut_into_datagrams_that_decode_alone(sent in changes(), first: u16, is_far: bool) {
        let mut buffer = ChunkBuffer::default();
        let mut packer = Packer::default();
        let mut sequence = first;
        let chunks = buffer.push_changes(Cell { x: 3, z: 9 }, &mut sequence, &sent);
        packer.begin(Tick(77), TICK);
        packer.chunks_of(if is_far { Ring::Far } else { Ring::Near }, ZoneId(5), &buffer, chunks);

        let mut received = RegionChanges::default();
        let mut part = RegionChanges::default();
        let mut expected = first;
        for payload in packer.datagrams() {
            prop_assert!(payload.len() <= PAYLOAD_BYTES);
            let mut datagram = Datagram::open(payload).unwrap();
            prop_assert_eq!((datagram.tick, datagram.period), (Tick(77), TICK));
            while let Some(item) = datagram.next_item(&mut part).unwrap() {
                expected = expected.wrapping_add(1);
                let header = ChunkHeader { cell: Cell { x: 3, z: 9 }, sequence: expected, kind: ChunkKind::Changes };
                let chunk = if is_far { DatagramItem::FarChunk(ZoneId(5), header.cell) } else { DatagramItem::Chunk(ZoneId(5), header) };
                prop_assert_eq!(item, chunk);
                received.moved.append(&mut part.moved);
                received.statuses.append(&mut part.statuses);
                received.effects.append(&mut part.effects);
                received.arrived.append(&mut part.arrived);
                received.left.append(&mut part.left);
                received.bodies.append(&mut part.bodies);
            }
        }
        prop_assert_eq!(received, sent);
    }

    #[test]
    fn requests_survive_packing(sent in vec(request(), 0..300)) {
        let mut datagrams = Vec::new();
        sent.iter().for_each(|request| request.pack(&mut datagrams));

        prop_assert!(datagrams.iter().all(|payload| payload.len() <= PAYLOAD_BYTES));
        let received: Result<Vec<_>, _> = datagrams.iter().flat_map(|payload| LinkRequest::unpack(payload)).collect();
        prop_assert_eq!(received, Ok(sent));
    }

    #[test]
    fn noise_is_read_to_an_end(payload in vec(any::<u8>(), 0..200)) {
        prop_assert!(LinkRequest::unpack(&payload).count() <= payload.len());
        if let Ok(mut datagram) = Datagram::open(&payload) {
            let items = std::iter::from_fn(|| datagram.next_item(&mut RegionChanges::default()).ok()?);
            prop_assert!(items.count() <= payload.len());
        }
    }

    #[test]
    fn a_position_comes_back_within_half_a_step(x in 0f32..8192.0, y in -1000f32..3000.0, z in 0f32..8192.0) {
        let (cell, spot) = RegionPosition::of(Vec3::new(x, y, z));
        prop_assert!((spot.within(cell) - Vec3::new(x, y, z)).abs().max_element() < 0.009);
    }

    #[test]
    fn a_body_comes_back_within_a_step(x in 0f32..8192.0, y in -1000f32..3000.0, z in 0f32..8192.0) {
        let (cell, lie) = RegionPose::of(physics::Pose::upright(Vec3::new(x, y, z)));
        prop_assert!((lie.within(cell) - Vec3::new(x, y, z)).abs().max_element() < 0.0165);
    }

    #[test]
    fn no_heading_is_faster_than_full_speed(x in proptest::num::f32::ANY, z in proptest::num::f32::ANY, raw: [i8; 2]) {
        prop_assert!(Heading::new(Vec2::new(x, z)).direction().length() <= 1.0001);
        prop_assert!(Heading(raw).direction().length() <= 1.0001);
    }
}

#[test]
fn every_facing_is_found_again_from_its_direction() {
    for facing in (0..=u8::MAX).map(realmcast_protocol::Facing) {
        assert_eq!(realmcast_protocol::Facing::towards(facing.direction() * 7.0), facing);
    }
}
