use glam::{Vec2, Vec3};

use crate::scenery::{Scenery, follow, length, stand};

#[test]
fn a_route_over_open_ground_is_straight_across_any_number_of_tiles() {
    let space = Scenery::flat(512.0).bake();
    let [from, to] = [[3.0, 0.0, 5.0], [500.0, 0.0, 301.0]].map(|at| stand(&space, at));

    assert_eq!(space.route(&from, &to).unwrap(), [from.position(), to.position()]);
}

#[test]
fn a_route_round_a_wall_is_within_two_percent_of_the_shortest() {
    let space = Scenery::flat(96.0).block([10.0, 0.0, 47.0], [70.0, 3.0, 49.0]).bake();
    let [from, to] = [20.0, 76.0].map(|z| stand(&space, [50.0, 0.0, z]));

    let route = space.route(&from, &to).unwrap();

    let shortest = 2.0 * Vec2::new(20.5, 26.5).length() + 3.0;
    assert!((0.99..1.02).contains(&(length(&route) / shortest)), "{route:?}");
}

#[test]
fn a_route_follows_the_rise_and_fall_of_the_ground() {
    let space = Scenery::hilly(64.0, |point| (10.0 - (point.x - 30.0).abs() / 2.0).max(0.0)).bake();
    let [from, to] = [10.0, 50.0].map(|x| stand(&space, [x, 0.0, 30.0]));

    let route = space.route(&from, &to).unwrap();

    assert_eq!(route, [from.position(), Vec3::new(30.0, 10.0, 30.0), to.position()]);
}

#[test]
fn slopes_are_walkable_up_to_forty_degrees() {
    let is_climbed = |degrees: f32| {
        let rise = degrees.to_radians().tan();
        let space =
            Scenery::hilly(64.0, move |point| (point.x - 20.0).clamp(0.0, 20.0) * rise).bake();
        space.is_connected(
            &stand(&space, [10.0, 0.0, 30.0]),
            &stand(&space, [50.0, 20.0 * rise, 30.0]),
        )
    };

    assert_eq!([39.0, 41.0].map(is_climbed), [true, false]);
}

#[test]
fn a_door_must_be_wide_and_high_enough() {
    let is_passed = |width: f32, height: f32| {
        let wall = Scenery::flat(32.0)
            .block([0.0, 0.0, 16.0], [15.1, 4.0, 16.3])
            .block([15.1 + width, 0.0, 16.0], [32.0, 4.0, 16.3]);
        let space = wall.block([0.0, height, 16.0], [32.0, 4.0, 16.3]).bake();
        space.is_connected(&stand(&space, [5.0, 0.0, 5.0]), &stand(&space, [5.0, 0.0, 25.0]))
    };

    assert_eq!(
        [is_passed(1.5, 2.05), is_passed(0.9, 3.0), is_passed(3.0, 1.9)],
        [true, false, false]
    );
}

#[test]
fn a_point_without_a_height_is_the_lowest_place_to_stand_that_is_not_inside_something() {
    let scenery = Scenery::flat(32.0)
        .block([0.0, 4.8, 4.0], [32.0, 5.0, 8.0])
        .block([10.0, 0.0, 16.0], [20.0, 3.0, 26.0]);
    let space = scenery.bake();
    let height =
        |point: protocol::Point| space.locate(point).map(|walker| walker.position().y.round());

    assert_eq!(height(Vec2::new(15.0, 6.0).into()), Some(0.0));
    assert_eq!(height(Vec2::new(15.0, 21.0).into()), Some(3.0));
    assert_eq!([5.9, 2.5].map(|y| height(Vec3::new(15.0, y, 6.0).into())), [Some(5.0), None]);
}

#[test]
fn high_risers_are_climbed_in_a_gentle_flight_but_not_in_a_steep_one_or_alone() {
    let is_climbed = |risers: u8, tread: f32, turn: u8| {
        let rotation = glam::Quat::from_rotation_y(f32::from(turn) * 0.27);
        // Across the corner of four tiles.
        let origin = Vec3::new(31.0, 0.0, 31.0 + f32::from(turn) * 0.11);
        let step = |number: u8| {
            let number = f32::from(number);
            [Vec3::new(number * tread, 0.0, -1.6), Vec3::new(9.0, (number + 1.0) * 0.5, 1.6)]
        };
        let stairs = crate::scenery::boxes(&Vec::from_iter((0..risers).map(step)));
        let space = Scenery::flat(64.0).with(stairs, origin, rotation).bake();
        let [foot, top] = [Vec3::NEG_X * 3.0, Vec3::new(7.5, f32::from(risers) * 0.5, 0.0)]
            .map(|point| stand(&space, (origin + rotation * point).into()));
        follow(&space, &foot, &top, 1000) && follow(&space, &top, &foot, 1000)
    };

    for turn in 0..12 {
        let found =
            [is_climbed(8, 0.75, turn), is_climbed(8, 0.2, turn), is_climbed(1, 0.75, turn)];
        assert_eq!(found, [true, false, false], "turn {turn}");
    }
}
