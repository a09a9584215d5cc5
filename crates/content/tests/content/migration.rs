//! A pack of format 1 plays as it did when the rules ran on a plane.

use glam::Vec2;
use image::{GrayImage, Luma};
use realmcast_content::ZoneLayout;

use crate::{heightmaps::png, test_pack::TestPack};

fn in_both_formats(test_pack: impl Fn() -> TestPack) -> [ZoneLayout; 2] {
    [test_pack().in_format_1(), test_pack()].map(|test_pack| test_pack.lay_out("yard"))
}

#[test]
fn a_prop_without_a_collider_is_walked_through_only_in_format_1() {
    let layouts = in_both_formats(|| {
        TestPack::new().with_zone("yard", "props = [{ model = 'block', at = [32, 32], scale = 4 }]")
    });

    let is_straight = layouts.map(|layout| {
        layout.route(Vec2::new(26.0, 32.0).into(), Vec2::new(38.0, 32.0).into()).unwrap().len() == 2
    });

    assert_eq!(is_straight, [true, false]);
}

#[test]
fn a_cliff_is_cut_down_to_a_slope_only_in_format_1() {
    let cliff = GrayImage::from_fn(65, 65, |_, y| Luma([if y < 20 { 0 } else { 255 }]));
    let layouts = in_both_formats(|| {
        let zone = "heightmap = { file = 'cliff.png', metres = 10 }";
        TestPack::new().with("cliff.png", png(cliff.clone())).with_zone("yard", zone)
    });

    let found = layouts.map(|layout| {
        let route = layout.route(layout.start().into(), Vec2::new(32.0, 60.0).into());
        (layout.ground.height(Vec2::new(32.0, 24.0)).round(), route.is_ok())
    });

    assert_eq!(found, [(2.0, true), (10.0, false)]);
}

#[test]
fn characters_of_format_1_fit_the_gaps_that_they_did_and_cannot_jump_its_fences() {
    let agents = in_both_formats(|| TestPack::new().with_zone("yard", ""))
        .map(|layout| layout.space.settings().agent);

    assert_eq!(agents.map(|agent| (agent.radius, agent.jump > 0.0)), [(0.4, false), (0.5, true)]);
}
