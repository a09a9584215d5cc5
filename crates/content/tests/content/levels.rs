//! A scene from Blender as a zone: tests/levels/house.py has its plan.

use glam::{Vec2, Vec3};
use protocol::Point;

use crate::test_pack::TestPack;

const HOUSE: &[u8] = include_bytes!("../../../../tests/levels/house.glb");
const MARKED_HOUSE: &[u8] = include_bytes!("../../../../tests/levels/marked-house.glb");

const ZONE: &str = "zones/house.toml";

fn house(level: &[u8], more: &str) -> TestPack {
    let zone = format!(
        "name = 'House'\nmetres = 64\nterrain = false\nlevel = {{ file = 'house.glb' }}\n{more}"
    );
    let mut test_pack = TestPack::new();
    // An NPC stands in one zone, and the marked house has the hermit.
    if level.len() == MARKED_HOUSE.len() || more.contains("hermit") {
        test_pack = test_pack.editing("zones/island.toml", "villagers =", "#");
    }
    test_pack.with("house.glb", level).with(ZONE, zone)
}

/// The marked house, with a piece of its JSON replaced by one as long.
fn marked_house_with(old: &str, new: &str) -> TestPack {
    let start = MARKED_HOUSE.windows(old.len()).position(|bytes| bytes == old.as_bytes()).unwrap();
    let mut level = MARKED_HOUSE.to_vec();
    level[start..start + old.len()].copy_from_slice(new.as_bytes());
    house(&level, "")
}

#[track_caller]
fn assert_near(position: Vec3, expected: [f32; 3]) {
    assert!(position.abs_diff_eq(expected.into(), 0.05), "{position} is not {expected:?}");
}

#[test]
fn names_and_custom_properties_mark_what_a_zones_file_would_list() {
    let layout = house(MARKED_HOUSE, "").lay_out("house");

    let pack = layout.pack();
    let ([npc], [place], [portal]) = (&layout.npcs[..], &layout.places[..], &layout.portals[..])
    else {
        panic!()
    };
    assert_near(layout.start(), [32.0, 0.0, 58.0]);
    assert_near(npc.at, [24.0, 0.0, 23.0]);
    assert_eq!(
        (pack.npcs[npc.npc].name.as_str(), npc.radians.to_degrees().round()),
        ("Hermit", 90.0)
    );
    assert_near(place.at, [32.0, 4.0, 28.0]);
    assert_eq!((place.name.as_str(), place.radius), ("the Attic", 3.0));
    assert_eq!((portal.to, portal.level), (pack.zones.position("town").unwrap(), 2));
    let homes = layout.monster_spawns(&mut fastrand::Rng::with_seed(1));
    let mut heights: Vec<_> =
        homes.iter().map(|(_, home)| home.position().y.round() as u8).collect();
    heights.sort_unstable();
    assert_eq!(heights, [0, 4, 4, 4]);
}

#[test]
fn a_level_is_moved_and_scaled_with_its_markers_and_the_file_overrules_its_start() {
    let moved = house(HOUSE, "").editing(
        ZONE,
        "'house.glb'",
        "'house.glb', at = [10, 100, 20], scale = 0.5",
    );

    assert_near(moved.lay_out("house").start(), [26.0, 100.0, 49.0]);
    assert_near(
        house(HOUSE, "start = { at = [28, 4, 28] }").lay_out("house").start(),
        [28.0, 4.0, 28.0],
    );
}

#[test]
fn decoration_is_walked_through_and_an_unseen_wall_is_not() {
    let layout = house(HOUSE, "").lay_out("house");
    let corners_across = |x: f32| {
        let [west, east] = [x - 2.0, x + 2.0].map(|x| Point::from(Vec2::new(x, 8.0)));
        layout.route(west, east).unwrap().len()
    };

    assert_eq!(corners_across(50.0), 2);
    assert!(corners_across(56.0) > 2);
}

#[test]
fn a_route_between_storeys_takes_the_stairs() {
    let layout = house(HOUSE, "").lay_out("house");

    let route =
        layout.route(Vec2::new(28.0, 28.0).into(), Vec3::new(28.0, 4.0, 28.0).into()).unwrap();

    assert!(route.iter().any(|corner| corner.x > 42.0), "{route:?}");
    assert_near(*route.last().unwrap(), [28.0, 4.0, 28.0]);
}

#[test]
fn what_cannot_be_walked_to_is_reported_with_what_is_in_the_way() {
    for (entry, words) in [
        ("villagers = [{ villager = 'hermit', at = [10, 50] }]", "the level's \"Vault"),
        (
            "camps = [{ monster = 'rat', count = 1, at = [50, 3, 50] }]",
            "the level's \"Plinth\" is in the way",
        ),
        ("portals = [{ to = 'town', at = [28, 8.3, 28] }]", "further up, with no stairs or ramp"),
        ("start = { at = [37.2, 0, 24] }", "is in the level's \"Step"),
        ("start = { at = [5, 20, 5] }", "is not on any floor"),
    ] {
        house(HOUSE, entry).assert_problems(&[(ZONE, entry, words)]);
    }
}

#[test]
fn a_mistake_in_a_level_names_its_node() {
    for (old, new, words) in [
        ("portal:town", "portal:tawn", "the node \"portal:tawn\" in house.glb"),
        ("\"level\":2", "\"count\":2", ""),
        ("\"count\":3.0", "\"count\":0.5", "a wrong custom property on the node \"camp:rat"),
        ("\"only\"", "\"some\"", "the node \"Glass\" with the collision \"some\""),
        ("\"start\"", "\"stert\"", "has no start"),
    ] {
        let test_pack = marked_house_with(old, new);
        match words {
            // A property that means nothing here may be another tool's.
            "" => drop(test_pack.load()),
            words => test_pack.assert_problems(&[(ZONE, "", words)]),
        }
    }
}

#[test]
fn a_level_that_is_broken_or_outside_its_zone_is_refused() {
    let beside = house(HOUSE, "").editing(ZONE, "'house.glb'", "'house.glb', at = [-100, 0, 0]");

    house(&HOUSE[..HOUSE.len() / 2], "").assert_problems(&[(ZONE, "level", "house.glb")]);
    beside.assert_problems(&[(ZONE, "level", "change its `at` or `scale`")]);
}
