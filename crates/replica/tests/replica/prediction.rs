//! A session's own movement: prediction, and reconciliation with the world.

use glam::Vec2;
use protocol::{
    TICK_SECONDS,
    input::{Heading, LinkRequest},
    limits::PENDING_INPUTS,
};

use crate::harness::{CENTRE, Harness, SPEED, assert_at};

const STRIDE: f32 = SPEED * TICK_SECONDS;

/// Walks east, and gives the numbers of the inputs that went out in the last tick.
fn walk(harness: &mut Harness, ticks: usize) -> Vec<u16> {
    harness.avatar().heading = Heading::new(Vec2::X);
    let mut sent = Vec::new();
    for _ in 0..ticks {
        harness.next_tick();
        sent = harness.make_inputs();
    }
    let input_number = |request| match request {
        LinkRequest::Input { number, .. } => Some(number),
        _ => None,
    };
    sent.into_iter().filter_map(input_number).collect()
}

/// Three steps east of the centre, none of which the world has applied.
fn walking() -> Harness {
    let mut harness = Harness::among(&[]);
    harness.send_own(0, CENTRE);
    assert_eq!(walk(&mut harness, 3), [1, 2, 3]);
    harness
}

#[test]
fn a_step_shows_at_once_and_its_input_is_repeated_until_it_is_applied() {
    let mut harness = walking();
    assert_at(harness.avatar().position(), CENTRE.x + 3.0 * STRIDE, CENTRE.y);

    harness.send_own(2, CENTRE + Vec2::X * 2.0 * STRIDE);

    assert_at(harness.avatar().position(), CENTRE.x + 3.0 * STRIDE, CENTRE.y);
    assert_eq!(walk(&mut harness, 1), [3, 4]);
}

#[test]
fn a_wrong_prediction_is_replayed_from_the_worlds_position_and_eased_out() {
    let mut harness = walking();
    harness.avatar().heading = Heading::default();

    harness.send_own(2, Vec2::new(16.0, 15.0));

    let corrected = harness.avatar().position();
    assert_at(corrected, 16.0 + STRIDE, 15.0);
    harness.idle(1);
    assert!(harness.avatar().render_position(1.0).distance(corrected) > 0.5);
    harness.idle(40);
    assert_at(harness.avatar().render_position(1.0), corrected.x, corrected.z);
}

#[test]
fn a_teleport_is_shown_at_once() {
    let mut harness = walking();

    harness.send_own(3, Vec2::splat(10.0));

    assert_at(harness.avatar().render_position(0.0), 10.0, 10.0);
}

#[test]
fn a_state_that_was_overtaken_or_counts_unsent_inputs_is_ignored() {
    let mut harness = walking();
    harness.next_tick();
    let late = harness.pack_own(3, Vec2::splat(12.0));
    harness.send_own(3, Vec2::splat(14.0));

    harness.deliver(&late);
    harness.send_own(50, Vec2::splat(20.0));

    assert_at(harness.avatar().position(), 14.0, 14.0);
}

#[test]
fn prediction_stops_when_the_world_does() {
    let mut harness = walking();

    let unapplied = walk(&mut harness, 2 * PENDING_INPUTS);

    assert_eq!(unapplied.len(), PENDING_INPUTS);
    assert!(harness.avatar().is_input_stalled());
    assert_at(harness.avatar().position(), CENTRE.x + PENDING_INPUTS as f32 * STRIDE, CENTRE.y);
}
