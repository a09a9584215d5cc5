//! What a replica makes of snapshots and changes that all arrive.

use glam::{Vec2, Vec3};
use protocol::{
    Cell,
    frame::{Effect, EffectKind, RegionChanges, Status, StatusChange},
};

use crate::harness::{Harness, SEAT, assert_at, id, left, monster, moved};

#[test]
fn a_snapshot_brings_a_region_and_changes_keep_it_up_to_date() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0), monster(2, 25.0, 25.0)]);
    assert_at(harness.entity(1).position(), 10.0, 10.0);

    harness.send_changes(&RegionChanges {
        arrived: vec![monster(3, 12.0, 9.0)],
        ..moved(1, 11.0, 10.0)
    });

    assert_at(harness.entity(1).position(), 11.0, 10.0);
    assert_eq!(harness.entity(3).appeared, harness.tick);
    let near: Vec<_> =
        harness.zone().near(Vec3::new(10.0, 0.0, 10.0), 5.0).map(|it| it.id).collect();
    assert_eq!(near, [id(1), id(3)]);
}

#[test]
fn a_killing_blow_shows_its_damage_and_the_tick_of_death() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    let blow = Effect { subject: id(1), other: Some(id(0)), kind: EffectKind::Hurt { amount: 40 } };
    let death = StatusChange { id: id(1), status: Status { health: 0, ..Status::default() } };

    harness.send_changes(&RegionChanges {
        effects: vec![blow],
        statuses: vec![death],
        ..RegionChanges::default()
    });

    let victim = harness.entity(1);
    assert!(!victim.is_alive());
    assert_eq!(victim.died, Some(harness.tick));
    assert_eq!(victim.health_changes[0].map(|it| (it.change, it.source)), Some((-40, Some(id(0)))));
}

#[test]
fn an_entity_that_leaves_lingers_and_is_then_forgotten() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);

    harness.send_changes(&left(1));
    assert_eq!(harness.entity(1).gone, Some(harness.tick));
    harness.idle(64);

    assert_eq!(harness.zone().entities().count(), 0);
}

#[test]
fn an_entity_that_changes_region_stays_whichever_region_reports_first() {
    let west = Cell { x: 0, z: 1 };
    let east = Cell { x: 1, z: 1 };
    for order in [[0, 1], [1, 0]] {
        let mut harness = Harness::in_field(Vec2::splat(50.0));
        harness.make_inputs();
        harness.send_snapshot(west, &[monster(1, 31.5, 40.0)]);
        harness.next_tick();
        let arrival =
            RegionChanges { arrived: vec![monster(1, 32.5, 40.0)], ..RegionChanges::default() };
        let reports = [harness.pack_changes(west, &left(1)), harness.pack_changes(east, &arrival)];

        for report in order {
            harness.deliver(&reports[report]);
        }

        assert!(harness.entity(1).is_alive());
        assert_at(harness.entity(1).position(), 32.5, 40.0);
        assert_eq!(harness.zone().near(Vec3::new(32.0, 0.0, 40.0), 2.0).count(), 1);
    }
}

#[test]
fn a_published_snapshot_does_not_change_with_its_replica() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    let before = harness.replica.snapshot();

    harness.send_changes(&moved(1, 11.0, 10.0));

    for (snapshot, x) in [(before, 10.0), (harness.replica.snapshot(), 11.0)] {
        let (_, zone) = snapshot.at_seat(SEAT).unwrap();
        assert_at(zone.get(id(1)).unwrap().position(), x, 10.0);
    }
}
