//! Which regions a replica subscribes to.

use std::collections::BTreeSet;

use glam::Vec2;
use protocol::{Cell, RegionId, Seat, input::LinkRequest};

use crate::harness::{Harness, SEAT, ZONE, id, monster, wanted};

const MIDDLE: Vec2 = Vec2::splat(100.0);
const MIDDLE_CELL: Cell = Cell { x: 3, z: 3 };
const CORNER: Vec2 = Vec2::splat(10.0);
const CORNER_CELL: Cell = Cell { x: 0, z: 0 };

#[test]
fn a_session_wants_the_regions_in_sight_and_no_others() {
    let mut harness = Harness::in_field(MIDDLE);

    let in_sight: BTreeSet<_> = (1..=4).flat_map(|z| (1..=4).map(move |x| Cell { x, z })).collect();

    assert_eq!(wanted(&harness.make_inputs()), in_sight);
}

#[test]
fn a_region_that_is_sent_unasked_is_ignored_and_dropped() {
    let mut harness = Harness::in_field(MIDDLE);
    harness.make_inputs();

    harness.send_snapshot(CORNER_CELL, &[monster(1, 10.0, 10.0)]);

    assert_eq!(harness.zone().entities().count(), 0);
    assert_eq!(
        harness.make_inputs(),
        [LinkRequest::Unsubscribe(RegionId { zone: ZONE, cell: CORNER_CELL })]
    );
}

#[test]
fn interest_follows_the_session_and_what_is_left_behind_is_forgotten() {
    let mut harness = Harness::in_field(MIDDLE);
    harness.make_inputs();
    harness.send_snapshot(MIDDLE_CELL, &[monster(1, 100.0, 100.0)]);
    assert!(harness.entity(1).is_alive());

    harness.send_own(0, CORNER);

    assert!(wanted(&harness.make_inputs()).contains(&CORNER_CELL));
    assert!(harness.zone().get(id(1)).is_none());
}

#[test]
fn sessions_share_a_region_until_the_last_of_them_leaves() {
    let mut harness = Harness::in_field(CORNER);
    let neighbours = [Seat(1), Seat(2)];
    for seat in neighbours {
        harness.attach(seat, MIDDLE);
    }
    let requests = harness.make_inputs();
    assert_eq!(requests.len(), wanted(&requests).len(), "each region is asked for once");
    harness.send_snapshot(MIDDLE_CELL, &[monster(1, 100.0, 100.0)]);

    let is_kept = neighbours.map(|seat| {
        harness.replica.remove_seat(seat);
        harness.zone().get(id(1)).is_some()
    });

    assert_eq!(is_kept, [true, false]);
    harness.replica.remove_seat(SEAT);
    assert!(harness.replica.at_seat(SEAT).is_none());
}
