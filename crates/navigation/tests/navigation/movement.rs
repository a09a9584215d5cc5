use glam::{Quat, Vec2, Vec3};
use realmcast_navigation::*;

use crate::scenery::{SPEED, Scenery, boxes, hold, stand};

#[test]
fn a_walker_slides_around_a_tree() {
    let space = Scenery::flat(32.0).pillar(Vec2::splat(16.0), 1.0).bake();
    let mut walker = stand(&space, [16.9, 0.0, 10.0]);

    hold(&space, &mut walker, Vec2::Y, 100);

    assert!(walker.position().z > 20.0 && walker.position().x > 17.2, "{walker:?}");
}

#[test]
fn a_slanting_wall_is_slid_along_without_a_snag_even_from_tile_to_tile() {
    for degrees in (0..90_u8).step_by(2).map(f32::from) {
        let turn = Quat::from_rotation_y(degrees.to_radians());
        let wall = boxes(&[[Vec3::new(-25.0, 0.0, 0.0), Vec3::new(25.0, 3.0, 0.4)]]);
        let middle = Vec3::new(33.3, 0.0, 29.6);
        let space = Scenery::flat(64.0).with(wall, middle, turn).bake();
        let mut walker = stand(&space, (middle + turn * Vec3::new(-20.0, 0.0, -1.0)).into());
        let heading = turn * Vec3::new(1.0, 0.0, 1.0).normalize();

        hold(&space, &mut walker, Vec2::new(heading.x, heading.z), 250);

        // Without a snag, 250 ticks at 45° to it come to 31.8 m.
        let end = turn.inverse() * (walker.position() - middle);
        assert!(end.x > 10.0 && (-1.0..-0.25).contains(&end.z), "{degrees}: {end}");
    }
}

#[test]
fn a_step_is_taken_a_higher_one_needs_a_jump_and_a_wall_stops_both() {
    let climbed = |height: f32, jumps: bool| {
        let space = Scenery::flat(32.0).block([0.0, 0.0, 12.0], [32.0, height, 32.0]).bake();
        let mut walker = stand(&space, [16.0, 0.0, 10.0]);
        space.step(&mut walker, Vec2::Y, SPEED, jumps);
        hold(&space, &mut walker, Vec2::Y, 60);
        hold(&space, &mut walker, Vec2::ZERO, 30);
        assert!(walker.is_grounded());
        (walker.position().y * 100.0).round() / 100.0
    };

    assert_eq!([climbed(0.4, false), climbed(0.6, false)], [0.4, 0.0]);
    assert_eq!([climbed(1.0, true), climbed(1.8, true)], [1.0, 0.0]);
}

#[test]
fn a_jump_is_as_high_as_the_pack_says_unless_a_ceiling_is_lower() {
    let peak = |scenery: Scenery| {
        let space = scenery.bake();
        let mut walker = stand(&space, [16.0, 0.0, 16.0]);
        space.step(&mut walker, Vec2::ZERO, SPEED, true);
        let peak = hold(&space, &mut walker, Vec2::ZERO, 30);
        assert!(
            walker.is_grounded() && walker.position() == Vec3::new(16.0, 0.0, 16.0),
            "{walker:?}"
        );
        (peak * 10.0).round() / 10.0
    };
    let mut earthbound = Scenery::flat(32.0);
    earthbound.settings.agent.jump = 0.0;

    assert_eq!(peak(Scenery::flat(32.0)), 1.1);
    assert_eq!(peak(Scenery::flat(32.0).block([0.0, 2.5, 0.0], [32.0, 2.7, 32.0])), 0.5);
    assert_eq!(peak(earthbound), 0.0);
}

#[test]
fn a_player_drops_off_a_bridge_and_a_monster_stays_on_it() {
    let space = Scenery::flat(32.0).block([0.0, 4.8, 14.0], [32.0, 5.0, 18.0]).bake();
    let [mut player, mut monster, mut grazing] = [(); 3].map(|()| stand(&space, [6.0, 5.0, 16.0]));

    hold(&space, &mut player, Vec2::Y, 50);
    (0..50).for_each(|_| space.walk(&mut monster, Vec2::Y, SPEED));
    hold(&space, &mut grazing, Vec2::new(0.95, 0.3), 100);

    assert!(
        player.is_grounded() && player.position().y == 0.0 && player.position().z > 24.0,
        "{player:?}"
    );
    assert!(monster.position().y > 4.98 && grazing.position().y > 4.98, "{monster:?} {grazing:?}");
}

#[test]
fn the_edge_of_the_void_is_a_wall_and_one_who_jumps_it_is_put_back() {
    let space =
        Scenery::flat(32.0).without_terrain().block([10.0, -1.0, 10.0], [20.0, 0.0, 20.0]).bake();
    let mut walker = stand(&space, [15.0, 0.0, 15.0]);
    hold(&space, &mut walker, Vec2::X, 60);
    let edge = walker.position();
    assert!(walker.is_grounded() && (19.0..20.0).contains(&edge.x), "{walker:?}");

    space.step(&mut walker, Vec2::X, SPEED, true);
    hold(&space, &mut walker, Vec2::X, 30);
    assert!(walker.position().y < -1.0, "{walker:?}");
    hold(&space, &mut walker, Vec2::ZERO, 60);

    assert!(walker.is_grounded() && walker.position() == edge, "{walker:?}");
}

#[test]
fn a_steep_slope_cannot_be_climbed_even_by_jumping_and_is_slid_down() {
    let space = Scenery::hilly(64.0, |point| (point.x - 20.0).clamp(0.0, 20.0) * 1.2).bake();
    let mut climber = stand(&space, [10.0, 0.0, 30.0]);
    let mut slider = stand(&space, [45.0, 24.0, 30.0]);

    let heights = (0..600).map(|_| {
        space.step(&mut climber, Vec2::X, SPEED, true);
        climber.position().y
    });
    let highest = heights.fold(0.0, f32::max);
    hold(&space, &mut slider, Vec2::NEG_X, 40);
    hold(&space, &mut slider, Vec2::ZERO, 200);

    assert!(highest < 2.5, "{highest}");
    assert!(slider.is_grounded() && slider.position().y == 0.0, "{slider:?}");
}

#[test]
fn wading_is_slow_and_ends_where_the_water_gets_deep() {
    let mut beach = Scenery::hilly(64.0, |point| 2.0 - point.x / 10.0);
    beach.settings.water = Some(0.0);
    let space = beach.bake();
    let covered = |x: f32| {
        let mut walker = stand(&space, [x, 2.0 - x / 10.0, 10.0]);
        hold(&space, &mut walker, Vec2::Y, 100);
        (walker.position().z - 10.0).round()
    };
    let mut walker = stand(&space, [10.0, 1.0, 10.0]);

    hold(&space, &mut walker, Vec2::X, 400);

    assert_eq!([covered(10.0), covered(28.0)], [18.0, 11.0]);
    assert!((walker.position().y + 1.2).abs() < 0.05, "{walker:?}");
}

#[test]
fn a_pond_blocks_the_ground_and_not_the_bridge_over_it() {
    let mut scenery = Scenery::flat(32.0).block([4.0, 0.1, 14.0], [28.0, 0.3, 18.0]);
    scenery.settings.ponds.push((Vec2::splat(16.0), 7.0));
    let space = scenery.bake();
    let [mut over, mut beside] = [16.0, 12.0].map(|z| stand(&space, [2.0, 0.0, z]));

    hold(&space, &mut over, Vec2::X, 150);
    hold(&space, &mut beside, Vec2::new(0.95, 0.3), 45);

    assert!(over.position().x > 28.5, "{over:?}");
    assert!(space.locate(Vec2::new(16.0, 11.0)).is_none());
    assert!(
        beside.position().y > 0.2 || beside.position().distance(Vec3::new(16.0, 0.0, 16.0)) > 7.0,
        "{beside:?}"
    );
}

#[test]
fn a_cone_covers_what_is_ahead_and_in_range() {
    let cone = Cone::new(Vec3::ZERO, Vec2::X, 3.0, 90.0);
    let touches = |centre: [f32; 3]| cone.touches(centre.into(), 0.5);

    assert!(touches([2.0, 0.0, 1.9]) && touches([3.4, 0.0, 0.0]) && touches([2.0, 2.0, 0.0]));
    assert!(!touches([3.6, 0.0, 0.0]) && !touches([1.0, 0.0, 1.5]) && !touches([2.0, 3.0, 0.0]));
    assert!(Cone::new(Vec3::ZERO, Vec2::X, 3.0, 360.0).touches(Vec3::NEG_X * 2.0, 0.5));
}
