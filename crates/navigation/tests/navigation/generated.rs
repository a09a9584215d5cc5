//! Properties of movement and routes, on generated buildings and generated country.

use glam::{Vec2, Vec3, Vec3Swizzles};
use proptest::prelude::*;
use protocol::TICK_SECONDS;
use realmcast_navigation::*;

use crate::{
    building::Building,
    scenery::{SPEED, Scenery, follow, hold, seeded},
};

/// Hills with cliffs, a lake and trees.
fn country(seed: u64) -> Scenery {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut scenery = Scenery::hilly(96.0, move |point| 9.0 * noise(seed as u32, point / 20.0));
    scenery.settings.water = Some(-4.0);
    (0..120).fold(scenery, |scenery, _| {
        scenery.pillar(Vec2::new(random.f32(), random.f32()) * 96.0, 0.3 + random.f32())
    })
}

/// Plays random input, and checks each step. `is_pierced` says whether a line goes through something.
fn wander(
    space: &Space,
    mut walker: Walker,
    seed: u64,
    is_pierced: impl Fn(Vec3, Vec3) -> bool,
) -> Result<(), TestCaseError> {
    let node = Space::from_bytes(space.settings().clone(), &space.to_bytes()).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..60 {
        let direction =
            Vec2::from_angle(random.f32() * 6.3) * [0.0, 0.4, 1.0, 1.0][random.usize(..4)];
        let speed = [0.0, 3.0, SPEED, SPEED, 14.0][random.usize(..5)];
        let jumpiness = [0, 0, 10, 255][random.usize(..4)];
        let mut predicted = node.resume(&walker.state()).unwrap();
        for _ in 0..random.u32(1..60) {
            let before = walker.clone();
            let jumps = random.u8(..) < jumpiness;
            space.step(&mut walker, direction, speed, jumps);
            node.step(&mut predicted, direction, speed, jumps);

            let [from, to] = [&before, &walker].map(Walker::position);
            prop_assert_eq!(predicted.state(), walker.state());
            let is_rescued = !before.is_grounded() && walker.state() == before.footing().state();
            if !is_rescued {
                prop_assert!(
                    from.xz().distance(to.xz()) <= speed * TICK_SECONDS + 1e-3,
                    "{before:?} to {walker:?}"
                );
                prop_assert!(!is_pierced(from + Vec3::Y, to + Vec3::Y), "{before:?} to {walker:?}");
            }
            if walker.is_grounded() {
                let floor = space.floor_below(to + Vec3::Y * 0.5, 1.0);
                prop_assert!(
                    floor.is_some_and(|floor| (floor.point.y - to.y).abs() < 0.4),
                    "{walker:?} over {floor:?}"
                );
                prop_assert!(space.nearest(to, 0.05, None).is_some(), "{walker:?}");
            }
        }
    }
    hold(space, &mut walker, Vec2::ZERO, 400);
    prop_assert!(walker.is_grounded(), "{walker:?}");
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn in_a_building_no_input_passes_a_wall_or_the_speed_limit_or_surprises_the_node(seed: u64) {
        let building = Building::new(seed);
        let space = building.bake();

        for (room, _) in building.rooms.iter().step_by(9) {
            let walker = space.locate(building.middle(*room)).unwrap();
            wander(&space, walker, seed ^ room.x as u64, |from, to| building.is_pierced(from, to))?;
        }
    }

    #[test]
    fn nor_does_any_in_the_country(seed: u64) {
        let space = country(seed).bake();
        let walker = space.nearest(Vec2::splat(48.0), 100.0, None).unwrap();

        wander(&space, walker, seed, |from, to| !space.is_clear(from, to) || to.y < -4.0 - 2.0)?;
    }

    #[test]
    fn a_route_exists_exactly_between_the_rooms_that_were_joined_and_can_be_followed(seed: u64, budget in 1..200u32) {
        let building = Building::new(seed);
        let space = building.bake();
        let rooms: Vec<_> = building.rooms.iter().map(|(room, part)| (space.locate(building.middle(*room)).unwrap(), part)).collect();

        for ((from, own), (to, other)) in itertools::iproduct!(rooms.iter().step_by(5), &rooms) {
            prop_assert_eq!(follow(&space, from, to, budget), own == other, "{:?} to {:?}", from, to);
        }
    }

    #[test]
    fn a_route_through_the_country_can_be_followed_wherever_the_mesh_is_connected(seed: u64) {
        let space = country(seed).bake();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut somewhere = || space.nearest(Vec2::new(random.f32(), random.f32()) * 96.0, 100.0, None).unwrap();

        for _ in 0..40 {
            let [from, to] = [somewhere(), somewhere()];
            prop_assert_eq!(follow(&space, &from, &to, 500), space.is_connected(&from, &to), "{:?} to {:?}", from, to);
        }
    }
}
