//! Datagrams that no world would write.

use glam::Vec2;
use protocol::Malformed;

use crate::harness::{ARENA, CENTRE, Harness, assert_at, monster};

/// Where a datagram's header ends, and then the item that names its zone.
const HEADER_END: usize = 6;
const ZONE_END: usize = 9;

#[test]
fn a_datagram_that_is_cut_short_is_refused_and_the_whole_one_still_works() {
    let mut harness = Harness::in_arena();
    harness.next_tick();
    let datagrams = harness.pack_snapshot(ARENA, &[monster(1, 10.0, 10.0)]);
    let whole = &datagrams[0];

    for length in 0..whole.len() {
        let result = harness.replica.handle_datagram(&whole[..length], harness.now);
        assert_eq!(result.is_ok(), [HEADER_END, ZONE_END].contains(&length), "{length} bytes");
    }

    assert_eq!(harness.zone().entities().count(), 0);
    harness.deliver(&datagrams);
    assert!(harness.entity(1).is_alive());
}

#[test]
fn an_unknown_item_a_chunk_of_no_zone_and_a_position_that_is_no_number_are_refused() {
    let mut harness = Harness::in_arena();
    harness.next_tick();
    let snapshot = harness.pack_snapshot(ARENA, &[monster(1, 10.0, 10.0)]).remove(0);
    let header = &snapshot[..HEADER_END];
    let unknown_item = [header, &[0x7f]].concat();
    let no_zone = [header, &snapshot[ZONE_END..]].concat();
    let no_number = harness.pack_own(0, Vec2::NAN).remove(0);

    for datagram in [unknown_item, no_zone, no_number] {
        assert_eq!(harness.replica.handle_datagram(&datagram, harness.now), Err(Malformed));
    }

    assert_eq!(harness.zone().entities().count(), 0);
    assert_at(harness.avatar().position(), CENTRE.x, CENTRE.y);
}
