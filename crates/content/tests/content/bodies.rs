//! Rigid bodies, and the stacks that zones make of them.

use glam::Vec3;
use protocol::{calls::world::ZoneSpec, physics::Shape};
use realmcast_content::ZoneLayout;

use crate::test_pack::TestPack;

const BODIES: &str = "[box]
model = 'block'
shape.box = { size = [1, 1, 1] }
mass = 20
breaks = { force = 100, into = 'slat', pieces = 2 }
[slat]
model = 'block'
shape.cylinder = { radius = 0.4, height = 0.1 }
mass = 2";

const STACKS: &str = "ponds = [{ at = [50, 50], radius = 4 }]
props = [{ model = 'wall', at = [32, 60], scale = 0.25 }]
stacks = [
  { body = 'box', at = [20, 30], count = [2, 2, 1], pyramid = true, gap = 0, turn = 90 },
  { body = 'slat', at = [40, 30], returns = '5s' },
]";

const ZONE: &str = "zones/yard.toml";

fn test_pack() -> TestPack {
    TestPack::new().with("bodies.toml", BODIES).with_zone("yard", STACKS)
}

#[test]
fn a_pyramid_is_laid_out_from_the_bottom_with_room_for_its_pieces() {
    let bodies = test_pack().lay_out("yard").bodies.unwrap();

    let kinds: Vec<_> = bodies.slots.iter().map(|slot| slot.kind).collect();
    let homes = bodies.slots[..9].iter().filter_map(|slot| Some(slot.home?.position()));
    assert_eq!(kinds, [0, 1, 1, 0, 1, 1, 0, 1, 1, 1]);
    assert_eq!(
        homes.collect::<Vec<_>>(),
        [Vec3::new(20.0, 0.5, 30.5), Vec3::new(20.0, 0.5, 29.5), Vec3::new(20.0, 1.5, 30.0)]
    );
    assert_eq!(
        (bodies.stacks[1].at, bodies.stacks[1].slots.clone()),
        (Vec3::new(40.0, 0.0, 30.0), 9..10)
    );
}

#[test]
fn props_are_solid_to_bodies_up_to_their_models_height() {
    let bodies = test_pack().lay_out("yard").bodies.unwrap();

    let [(Shape::Cuboid { half }, pose)] = bodies.ground.fixed[..] else { panic!("only the wall") };
    assert!(half.abs_diff_eq(Vec3::new(8.0, 0.125, 0.025), 1e-4), "{half}");
    assert_eq!(pose.position(), Vec3::new(32.0, 0.125, 60.0));
}

#[test]
fn a_zone_at_another_size_has_no_bodies() {
    let spec = ZoneSpec { metres: Some(16.0), ..ZoneSpec::named("yard") };

    assert!(ZoneLayout::new(&test_pack().load(), &spec).unwrap().bodies.is_none());
}

#[test]
fn each_mistake_is_one_problem_on_its_own_line() {
    let cases = [
        ("bodies.toml", "'block'", "'blok'", "did you mean \"block\"?"),
        ("bodies.toml", "[1, 1, 1]", "[1, nan, 1]", "NaN metres across"),
        ("bodies.toml", "radius = 0.4", "radius = 40", "80 metres across"),
        ("bodies.toml", "mass = 20", "mass = 0", "kg a cubic metre"),
        ("bodies.toml", "'slat'", "'slatt'", "did you mean \"slat\"?"),
        ("bodies.toml", "'slat'", "'box'", "which breaks too"),
        ("bodies.toml", "pieces = 2", "pieces = 9", "from 1 to 8"),
        (ZONE, "'box'", "'boxx'", "did you mean \"box\"?"),
        (ZONE, "[20, 30]", "[20, 99]", "outside"),
        (ZONE, "[2, 2, 1]", "[2, 2, 4000000000]", "from 1 to 64"),
        (ZONE, "[2, 2, 1]", "[2, 3, 1]", "higher than it is wide"),
        (ZONE, "'5s'", "'0s'", "from 1 to 1800 seconds"),
        (ZONE, "[40, 30]", "[50, 49]", "is in the pond at [50, 50]"),
        (ZONE, "[40, 30]", "[30, 60]", "is in the prop \"wall\""),
        (ZONE, "[40, 30]", "[20, 31]", "reaches into another stack"),
    ];
    for (file, right, wrong, words) in cases {
        test_pack().editing(file, right, wrong).assert_problems(&[(file, wrong, words)]);
    }
    test_pack().adding("skills.toml", "force = -1").assert_problems(&[(
        "skills.toml",
        "force",
        "from 0 to 100000",
    )]);
}

#[test]
fn pieces_count_towards_a_zones_limit() {
    let block = |count: &str| test_pack().editing(ZONE, "[2, 2, 1], pyramid = true", count);

    assert_eq!(block("[21, 13, 20]").lay_out("yard").bodies.unwrap().slots.len(), 16_381);
    block("[21, 14, 20]").assert_problems(&[(ZONE, "stacks", "from 0 to 16384")]);
}
