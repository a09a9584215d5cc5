use glam::Vec2;
use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};
use protocol::{
    EntityId, TICK_SECONDS, Tick,
    input::{Action, Heading, Intent},
};
use realmcast_game_server::PlayerInput;

use crate::harness::{CENTRE, TestRealm, ZONE, east};

const STRIDE: f32 = 5.5 * TICK_SECONDS;

#[test]
fn diagonal_oversized_and_non_finite_headings_gain_nothing() {
    let mut realm = TestRealm::with("");
    let warrior = realm.player("warrior", CENTRE);

    for direction in [
        Vec2::ONE,
        Vec2::splat(-1e30),
        Vec2::NAN,
        Vec2::INFINITY,
        Vec2::new(f32::NEG_INFINITY, 1.0),
    ] {
        let before = realm.see(warrior.entity).position;
        realm.walk(warrior, direction, 10);
        assert!(
            realm.see(warrior.entity).position.distance(before) <= 10.0 * STRIDE + 1e-3,
            "{direction}"
        );
    }
    assert!(realm.see(warrior.entity).position.distance(CENTRE) > 9.9 * STRIDE);
}

#[test]
fn a_fight_across_the_wrap_of_the_tick_counter_goes_the_same() {
    let fight = |first_tick| {
        let mut realm = TestRealm::starting_at(
            Tick(first_tick),
            "camps = [{ monster = 'wolf', count = 6, at = [64, 64], radius = 6 }]",
        );
        let ranger = realm.player("ranger", east(9.0));
        let wolf = realm.monster().id;
        for skill in ["poison_arrow", "volley", "bow", "frost_arrow", "bow", "bow"] {
            realm.use_late(ranger, skill, Some(wolf), 5);
            realm.walk(ranger, Vec2::Y, 40);
        }
        realm.realm.entities(ZONE)
    };

    assert_eq!(fight(0_u32.wrapping_sub(128)), fight(0));
}

#[test]
fn inputs_go_on_past_the_wrap_of_their_numbers() {
    let mut realm = TestRealm::with("");
    let warrior = realm.player("warrior", CENTRE);
    realm.walk(warrior, Vec2::ZERO, u32::from(u16::MAX) - 5);

    realm.walk(warrior, Vec2::X, 20);

    assert!(realm.see(warrior.entity).position.abs_diff_eq(east(20.0 * STRIDE), 1e-3));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_flood_of_inputs_moves_a_player_faster_than_their_speed(
        ticks in vec(vec((0..60u16, any::<[i8; 2]>(), option::of((0..9u8, 0..4usize, any::<u32>()))), 0..80), 40),
    ) {
        let mut realm = TestRealm::with_monster("wolf", "");
        let warrior = realm.player("warrior", east(3.0));

        for inputs in ticks {
            let before = realm.see(warrior.entity).position;
            realm.next.inputs.extend(inputs.into_iter().map(|(number, heading, action)| {
                let action = action.map(|(slot, target, seen)| Action { slot, aim: None, target: Some(EntityId::first_in(target)), seen: Tick(seen) });
                PlayerInput { seat: warrior.seat, number, intent: Intent { heading: Heading(heading), action, jumps: false } }
            }));
            realm.tick();
            prop_assert!(realm.see(warrior.entity).position.distance(before) <= STRIDE + 1e-4);
        }
    }
}
