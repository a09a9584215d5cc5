use glam::{Vec2, Vec3, Vec3Swizzles};
use proptest::prelude::*;
use realmcast_navigation::*;

use crate::scenery::{Scenery, seeded};

#[test]
fn pillars_floors_and_ridges_stop_sight_and_a_low_wall_does_not() {
    let ridge = Scenery::hilly(128.0, |point| (3.0 - (point.x - 100.0).abs()).max(0.0));
    let space = ridge
        .pillar(Vec2::new(10.0, 10.0), 0.6)
        .block([20.0, 0.0, 0.0], [20.5, 1.2, 20.0])
        .block([30.0, 3.0, 0.0], [40.0, 3.2, 20.0])
        .bake();
    let sees = |from: [f32; 3], to: [f32; 3]| space.is_in_sight(from.into(), to.into());

    assert!(
        !sees([5.0, 0.0, 10.0], [15.0, 0.0, 10.0]) && sees([5.0, 0.0, 11.0], [15.0, 0.0, 11.0])
    );
    assert!(sees([15.0, 0.0, 5.0], [90.0, 0.0, 5.0]) && !sees([15.0, 0.0, 5.0], [110.0, 0.0, 5.0]));
    assert!(!sees([34.0, 0.0, 5.0], [35.0, 3.2, 5.0]) && sees([50.0, 0.0, 5.0], [39.0, 3.2, 5.0]));
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_ray_meets_the_terrain_where_small_steps_along_it_do(seed: u32) {
        let space = Scenery::hilly(96.0, move |point| 6.0 * noise(seed, point / 9.0)).bake();
        let ground = |point: Vec3| space.floor_below(point.with_y(10.0), 20.0).unwrap().point.y;
        let mut random = fastrand::Rng::with_seed(seed.into());
        let mut somewhere = || Vec3::new(random.f32() * 95.0, random.f32() * 12.0 - 4.0, random.f32() * 95.0);

        for [from, to] in (0..40).map(|_| [somewhere(), somewhere()]).filter(|[from, _]| from.y > ground(*from)) {
            let hit = space.cast_ray(from, to).map(|hit| hit.point);

            let end = hit.unwrap_or(to);
            let mut way = (0..500).map(|step| from.lerp(end, step as f32 / 500.0));
            prop_assert!(way.all(|point| point.y > ground(point) - 0.01), "{from} to {to}");
            prop_assert!(hit.is_none_or(|hit| (hit.y - ground(hit)).abs() < 0.01), "{:?}", hit.map(|hit| hit.xz()));
        }
    }
}
