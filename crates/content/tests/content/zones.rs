//! NPCs, places and portals, and walking to them.

use glam::{Vec2, Vec3};
use protocol::calls::world::ZoneSpec;
use realmcast_content::{NpcSpawn, Portal, ZoneLayout};

use crate::test_pack::TestPack;

/// From edge to edge, between a zone's start and its southern half.
const WALL: &str = "props = [{ model = 'wall', at = [32, 30] }]";

#[test]
fn an_npc_stands_in_exactly_one_spot() {
    TestPack::new().editing("zones/town.toml", "'grocer'", "'hermit'").assert_problems(&[
        ("villagers.toml", "grocer", "stands nowhere"),
        ("zones/town.toml", "'hermit'", "already stands in \"island\""),
    ]);
}

#[test]
fn a_places_id_is_unique_in_the_pack() {
    TestPack::new().editing("zones/island.toml", "'beach'", "'spring'").assert_problems(&[(
        "zones/island.toml",
        "'spring'",
        "\"cave\" has one already",
    )]);
}

#[test]
fn the_start_zone_is_shared() {
    TestPack::new().adding("zones/town.toml", "instanced = true").assert_problems(&[(
        "pack.toml",
        "start_zone",
        "instanced",
    )]);
}

#[test]
fn all_that_is_behind_a_wall_is_reported_until_it_has_a_gap() {
    let walled = |wall: &str| {
        let zones = ["zones/cave.toml", "zones/town.toml", "zones/woods.toml"];
        zones.into_iter().fold(TestPack::new(), |test_pack, zone| test_pack.adding(zone, wall))
    };

    walled(WALL).assert_problems(&[
        ("zones/cave.toml", "'spring'", "cannot be walked to"),
        ("zones/town.toml", "'grocer'", "cannot be walked to"),
        ("zones/town.toml", "'woods'", "cannot be walked to"),
        ("zones/woods.toml", "'rat'", "cannot be walked to"),
        ("zones/woods.toml", "'cave'", "cannot be walked to"),
    ]);
    walled(&WALL.replace("32", "35")).load();
}

#[test]
fn an_npc_may_stand_behind_a_counter_but_not_in_a_lake() {
    TestPack::new()
        .adding("zones/island.toml", WALL)
        .editing("zones/island.toml", "[20, 20]", "[20, 31]")
        .load();
    TestPack::new()
        .adding("zones/island.toml", "ponds = [{ at = [20, 20], radius = 5 }]")
        .assert_problems(&[("zones/island.toml", "'hermit'", "cannot be walked to")]);
}

#[test]
fn a_portal_must_put_its_travellers_on_open_ground() {
    let arriving = |at: &str| TestPack::new().editing("zones/town.toml", "[20, 20]", at);
    let cases = [
        (arriving("[20, 70]"), "outside its 0 to 64"),
        (arriving("[11, 20]"), "in its portal to \"town\""),
        (
            arriving("[25, 20]")
                .adding("zones/woods.toml", "ponds = [{ at = [25, 20], radius = 2 }]"),
            "in the pond at",
        ),
        (
            arriving("[1, 63]")
                .adding("zones/woods.toml", "ponds = [{ at = [7, 57], radius = 7.5 }]"),
            "cut off",
        ),
        (
            TestPack::new().editing(
                "zones/town.toml",
                "portals = [",
                "portals = [{ to = 'town', at = [5, 5] }, ",
            ),
            "to itself",
        ),
    ];
    for (test_pack, words) in cases {
        test_pack.assert_problems(&[("zones/town.toml", "portals", words)]);
    }
}

#[test]
fn a_start_needs_open_ground_within_its_spread_and_no_portal_on_it() {
    let flooded = || TestPack::new().with_zone("marsh", "ponds = [{ at = [32, 8], radius = 3 }]");

    flooded().assert_problems(&[("zones/marsh.toml", "start", "in the pond at")]);
    flooded().editing("zones/marsh.toml", "spread = 1", "spread = 6").load();
    TestPack::new()
        .with_zone("marsh", "portals = [{ to = 'town', at = [33, 8] }]")
        .assert_problems(&[("zones/marsh.toml", "start", "starts in its portal")]);
}

#[test]
fn nobody_arrives_in_a_portal_however_wide_the_spread() {
    let layout = TestPack::new()
        .with_zone("hub", "portals = [{ to = 'town', at = [36, 8], radius = 3 }]")
        .editing("zones/hub.toml", "spread = 1", "spread = 6")
        .lay_out("hub");
    let mut random = fastrand::Rng::with_seed(1);

    assert!(
        (0..500).all(
            |_| layout.spawn_point(&mut random).position().distance(layout.portals[0].at) > 3.0
        )
    );
}

#[test]
fn a_stretched_zone_moves_its_landmarks_but_not_where_its_portals_lead() {
    let pack = TestPack::new()
        .adding("zones/town.toml", "paths = [{ width = 3, points = [[1, 2], [3, 4]] }]\nponds = [{ at = [50, 30], radius = 2 }]")
        .load();
    let spec = ZoneSpec { metres: Some(128.0), ..ZoneSpec::named("town") };

    let layout = ZoneLayout::new(&pack, &spec).unwrap();

    let zone = |id| pack.zones.position(id).unwrap();
    assert_eq!(layout.zone_index(), zone("town"));
    assert_eq!(
        layout.npcs[0],
        NpcSpawn { npc: 0, at: Vec3::new(60.0, 0.0, 20.0), radians: 90_f32.to_radians() }
    );
    let at = Vec3::new(20.0, 0.0, 100.0);
    let arrive = Some(Vec2::splat(20.0).into());
    assert_eq!(layout.portals, [Portal { to: zone("woods"), at, radius: 1.5, arrive, level: 2 }]);
    assert!(layout.ground.path_segments().eq([(Vec2::new(2.0, 4.0), Vec2::new(6.0, 8.0), 3.0)]));
    assert!(layout.ground.ponds().eq([(Vec2::new(100.0, 60.0), 2.0)]));
}
