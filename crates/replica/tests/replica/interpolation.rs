//! Where other entities are drawn between ticks.

use glam::Vec3;
use protocol::{TICK, Tick};
use realmcast_replica::TickTime;

use crate::harness::{Harness, assert_at, monster, moved};

fn drawn_at(harness: &Harness, tick: Tick, fraction: f32) -> Vec3 {
    let (position, _) = harness.entity(1).pose_at(TickTime { tick, fraction });
    position
}

#[test]
fn an_entity_glides_between_two_positions_and_never_past_the_newest() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    let first = harness.tick;

    harness.send_changes(&moved(1, 11.0, 10.0));

    assert_at(drawn_at(&harness, first, 0.25), 10.25, 10.0);
    assert_at(drawn_at(&harness, first.plus(5), 0.0), 11.0, 10.0);
}

#[test]
fn a_lost_position_is_bridged_but_a_long_rest_is_not() {
    for (gap, x) in [(2, 11.0), (10, 10.0)] {
        let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
        let first = harness.tick;
        (1..gap).for_each(|_| harness.next_tick());

        harness.send_changes(&moved(1, 12.0, 10.0));

        assert_at(drawn_at(&harness, first.plus(gap / 2), 0.0), x, 10.0);
    }
}

#[test]
fn a_teleport_is_not_drawn_as_a_run() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    let first = harness.tick;

    harness.send_changes(&moved(1, 25.0, 10.0));

    assert_at(drawn_at(&harness, first, 0.9), 10.0, 10.0);
    assert_at(drawn_at(&harness, harness.tick, 0.0), 25.0, 10.0);
}

#[test]
fn others_are_drawn_in_the_past_so_that_their_next_position_is_known() {
    let mut harness = Harness::among(&[]);
    let snapshot = harness.replica.snapshot();

    for now in [harness.now, harness.now + TICK] {
        let ticks = snapshot.render_time(now).since(harness.tick);
        assert!((-2.0..0.0).contains(&ticks), "{ticks}");
    }
}
