//! Datagrams that come late or never, and repair by snapshot.

use protocol::input::LinkRequest;

use crate::harness::{ARENA, Harness, assert_at, left, monster, moved, wanted};

fn asks_for_snapshot(requests: &[LinkRequest]) -> bool {
    wanted(requests).contains(&ARENA)
}

#[test]
fn a_snapshot_is_asked_for_now_and_then_until_one_comes() {
    let mut harness = Harness::in_arena();

    let asked = harness.idle(20).len();
    harness.send_snapshot(ARENA, &[]);

    assert!((2..=5).contains(&asked), "it was asked for {asked} times in 20 ticks");
    assert!(harness.idle(20).is_empty());
}

#[test]
fn a_lost_change_is_noticed_even_in_a_quiet_region_and_a_snapshot_repairs_it() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    harness.next_tick();
    let _lost = harness.pack_changes(ARENA, &left(1));

    assert!(asks_for_snapshot(&harness.idle(8)));
    assert!(harness.entity(1).is_alive());
    harness.send_snapshot(ARENA, &[]);

    assert!(harness.entity(1).gone.is_some());
    assert!(!asks_for_snapshot(&harness.idle(20)));
}

#[test]
fn a_change_that_was_overtaken_moves_nobody_back() {
    let mut harness = Harness::among(&[monster(1, 10.0, 10.0)]);
    harness.next_tick();
    let late = harness.pack_changes(ARENA, &moved(1, 11.0, 10.0));

    harness.send_changes(&moved(1, 12.0, 10.0));
    harness.deliver(&late);

    assert_at(harness.entity(1).position(), 12.0, 10.0);
}

#[test]
fn a_snapshot_that_lacks_a_part_shows_the_rest_and_is_asked_for_again() {
    let crowd: Vec<_> = (1..=300).map(|slot| monster(slot, 10.0, 10.0)).collect();
    let mut harness = Harness::in_arena();
    harness.next_tick();
    let parts = harness.pack_snapshot(ARENA, &crowd);

    harness.deliver(&parts[1..]);
    assert!((1..300).contains(&harness.zone().entities().count()));
    assert!(asks_for_snapshot(&harness.idle(8)));
    harness.send_snapshot(ARENA, &crowd);

    assert_eq!(harness.zone().entities().filter(|it| it.is_alive()).count(), 300);
    assert!(!asks_for_snapshot(&harness.idle(20)));
}

#[test]
fn a_region_that_falls_silent_is_subscribed_to_again() {
    let mut harness = Harness::among(&[]);

    let first = (1..=64).find(|_| {
        harness.next_tick();
        asks_for_snapshot(&harness.make_inputs())
    });

    assert!(first.is_some_and(|ticks| ticks > 16), "{first:?}");
}
