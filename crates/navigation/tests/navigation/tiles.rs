use glam::Vec2;
use realmcast_navigation::*;

use crate::scenery::{Scenery, hold, stand};

#[test]
fn tiles_are_unpacked_as_they_are_needed_and_forgotten_again() {
    let scenery = Scenery::flat(2560.0);
    let space = Space::from_bytes(scenery.settings.clone(), &scenery.bake().to_bytes()).unwrap();
    assert_eq!(space.unpacked_tiles(), 0);

    let mut walker = stand(&space, [2500.0, 0.0, 2500.0]);
    assert_eq!(space.unpacked_tiles(), 1);

    assert_eq!(space.polygons(Vec2::ZERO, Vec2::splat(2560.0)).len(), 80 * 80);
    assert!(space.unpacked_tiles() < 4200, "{}", space.unpacked_tiles());
    hold(&space, &mut walker, Vec2::NEG_X, 1000);
    assert!((walker.position().x - 2320.0).abs() < 1.0, "{walker:?}");
}

#[test]
fn a_damaged_cache_is_not_used() {
    let scenery = Scenery::flat(64.0).pillar(Vec2::splat(20.0), 1.0);
    let bytes = scenery.bake().to_bytes();
    let mut damaged = bytes.clone();
    damaged[10] ^= 1;

    let opens = |bytes: &[u8]| Space::from_bytes(scenery.settings.clone(), bytes).is_some();
    assert_eq!(
        [opens(&bytes), opens(&damaged), opens(&bytes[..40]), opens(&[])],
        [true, false, false, false]
    );
}

#[test]
fn baking_gives_the_same_bytes_every_time() {
    let building = crate::building::Building::new(7);

    assert_eq!(building.bake().to_bytes(), building.bake().to_bytes());
}
