//! Fighting and walking in a level: tests/levels/house.py has its plan.

use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    EntityId,
    frame::EntityKind,
    input::{Action, Aim, Heading, Intent},
    play::Notice,
};

use crate::harness::{Player, TestRealm, ZONE};

const DOWNSTAIRS: Vec3 = Vec3::new(28.0, 0.0, 28.0);
const UPSTAIRS: Vec3 = Vec3::new(28.0, 4.0, 28.0);
const PILLAR: Vec3 = Vec3::new(30.0, 0.0, 44.0);
const ON_THE_PLINTH: Vec3 = Vec3::new(50.0, 3.0, 50.0);

fn duelling() -> TestRealm {
    TestRealm::in_house("hostile_players = true")
}

fn guarded(monster: &str, count: u32, at: Vec3) -> TestRealm {
    TestRealm::in_house(&format!(
        "camps = [{{ monster = '{monster}', count = {count}, at = {at} }}]"
    ))
}

/// Uses the skill in a slot towards a point that is `offset` from the player.
fn aim(realm: &mut TestRealm, player: Player, slot: u8, offset: Vec3) {
    let action =
        Action { slot, aim: Some(Aim::new(offset)), target: None, seen: realm.realm.tick() };
    realm.send(player, Intent { action: Some(action), ..Intent::default() });
    realm.wait(2.0);
}

#[test]
fn a_character_returns_to_the_storey_it_left_and_without_a_height_to_the_lowest() {
    let mut realm = duelling();

    let players = [realm.player("mage", UPSTAIRS), realm.player("mage", UPSTAIRS.xz())];

    for (player, expected) in players.into_iter().zip([UPSTAIRS, DOWNSTAIRS]) {
        assert!(realm.see(player.entity).position.abs_diff_eq(expected, 0.05));
    }
}

#[test]
fn a_character_who_was_saved_in_a_wall_or_in_the_air_is_put_at_the_start() {
    let mut realm = duelling();

    for saved in [PILLAR, DOWNSTAIRS + Vec3::Y * 40.0, DOWNSTAIRS - Vec3::Y * 9.0] {
        let mage = realm.player("mage", saved);
        assert!(
            realm.see(mage.entity).position.distance(Vec3::new(32.0, 0.0, 58.0)) < 0.1,
            "{saved}"
        );
    }
}

#[test]
fn a_character_climbs_the_stairs_and_drops_off_the_upper_floor() {
    let mut realm = duelling();
    let warrior = realm.player("warrior", Vec2::new(46.0, 24.0));

    realm.walk(warrior, Vec2::NEG_X, 90);
    let upstairs = realm.see(warrior.entity).position;
    realm.walk(warrior, Vec2::Y, 60);
    realm.wait(1.0);

    let landed = realm.see(warrior.entity).position;
    assert!((upstairs.y - 4.0).abs() < 0.05 && upstairs.x < 36.0, "{upstairs}");
    assert!(landed.y.abs() < 0.05 && landed.z > 32.0, "{landed}");
}

#[test]
fn a_jump_rises_a_metre_and_no_number_of_them_gets_onto_a_high_ledge() {
    let mut realm = duelling();
    let warrior = realm.player("warrior", Vec2::new(45.0, 50.0));
    let mut highest = 0_f32;

    for _ in 0..200 {
        realm.send(warrior, Intent { heading: Heading::new(Vec2::X), jumps: true, action: None });
        realm.tick();
        highest = highest.max(realm.see(warrior.entity).position.y);
    }

    assert!((1.0..1.25).contains(&highest), "{highest}");
    assert!(realm.see(warrior.entity).position.x < 48.0);
}

#[test]
fn a_pillar_stops_arrows_whether_they_have_a_target_or_not() {
    let mut realm = duelling();
    let ranger = realm.player("ranger", PILLAR - Vec3::X * 8.0);
    let covered = realm.player("mage", PILLAR + Vec3::X * 2.0).entity;
    let exposed = realm.player("mage", PILLAR + Vec3::new(2.0, 0.0, 4.0)).entity;

    realm.use_on(ranger, "bow", covered);
    assert_eq!(
        (realm.hud(ranger).notice, realm.hud(ranger).cooldowns[0]),
        (Some(Notice::OutOfSight), 0)
    );
    aim(&mut realm, ranger, 0, Vec3::X * 10.0);
    realm.use_on(ranger, "bow", exposed);
    realm.wait(1.0);

    assert_eq!([covered, exposed].map(|mage| realm.damage(mage)), [0, 14]);
}

#[test]
fn stepping_behind_a_pillar_escapes_an_arrow_that_is_already_flying() {
    let mut realm = duelling();
    let ranger = realm.player("ranger", PILLAR + Vec3::new(-14.0, 0.0, 0.0));
    let mage = realm.player("mage", PILLAR + Vec3::new(2.0, 0.0, 1.6));

    realm.use_on(ranger, "bow", mage.entity);
    assert!(realm.hud(ranger).cooldowns[0] > 0);
    realm.walk(mage, Vec2::NEG_Y, 9);
    realm.wait(1.0);

    assert_eq!(realm.damage(mage.entity), 0);
}

#[test]
fn sight_is_judged_by_what_the_attacker_saw() {
    let hits = |ticks_behind: i32| {
        let mut realm = duelling();
        let warrior = realm.player("warrior", PILLAR + Vec3::new(-0.3, 0.0, 1.6));
        let mage = realm.player("mage", PILLAR + Vec3::new(1.6, 0.0, 1.2));
        realm.walk(mage, Vec2::NEG_Y, 7);
        realm.use_late(warrior, "whirlwind", None, ticks_behind);
        realm.damage(mage.entity) > 0
    };

    assert_eq!([hits(0), hits(8)], [false, true]);
}

#[test]
fn a_floor_stops_blades_and_fire_from_either_side() {
    for [near, far] in [[DOWNSTAIRS, UPSTAIRS], [UPSTAIRS, DOWNSTAIRS]] {
        let mut realm = duelling();
        let warrior = realm.player("warrior", near);
        let mage = realm.player("mage", near - Vec3::X * 6.0);
        let [beside, beyond] = [near, far].map(|at| realm.player("warrior", at + Vec3::X).entity);

        realm.use_late(warrior, "whirlwind", None, 0);
        realm.use_on(mage, "firestorm", beside);
        realm.wait(3.5);

        assert_eq!([beside, beyond].map(|one| realm.damage(one)), [26 + 48, 0]);
    }
}

#[test]
fn range_counts_height() {
    let damage = |height: f32| {
        let mut realm = duelling();
        let at =
            if height > 0.0 { Vec3::new(48.6, height, 50.0) } else { Vec3::new(47.4, 0.0, 50.0) };
        let warrior = realm.player("warrior", at - Vec3::new(2.0, height, 0.0));
        let mage = realm.player("mage", at);
        realm.use_on(warrior, "axe", mage.entity);
        realm.damage(mage.entity)
    };

    assert_eq!([damage(0.0), damage(3.0)], [16, 0]);
}

#[test]
fn an_arrow_flies_up_to_a_ledge() {
    let mut realm = duelling();
    let ranger = realm.player("ranger", Vec2::new(28.0, 41.0));
    let mage = realm.player("mage", Vec3::new(28.0, 4.0, 31.0)).entity;

    realm.use_on(ranger, "bow", mage);
    realm.wait(1.0);

    assert_eq!(realm.damage(mage), 14);
}

#[test]
fn a_monster_does_not_notice_through_a_floor() {
    let mut realm = guarded("wolf", 1, DOWNSTAIRS);
    let warrior = realm.player("warrior", UPSTAIRS);

    realm.wait(3.0);

    assert!(realm.monster().position.distance(DOWNSTAIRS) < 0.1 && !realm.hud(warrior).in_combat);
}

#[test]
fn a_monster_that_is_shot_from_above_comes_up_the_stairs() {
    let mut realm = guarded("wolf", 1, Vec3::new(34.0, 0.0, 40.0));
    let ranger = realm.player("ranger", Vec3::new(34.0, 4.0, 31.0));
    let wolf = realm.monster().id;

    realm.use_on(ranger, "bow", wolf);
    realm.wait(10.0);

    assert!(realm.monster().position.y > 3.9 && realm.damage(ranger.entity) > 0);
}

#[test]
fn a_monster_resets_when_its_attacker_is_on_a_ledge_with_no_way_up() {
    let home = Vec3::new(37.0, 0.0, 50.0);
    let mut realm = guarded("wolf", 1, home);
    let ranger = realm.player("ranger", ON_THE_PLINTH - Vec3::X);
    let wolf = realm.monster().id;

    realm.use_on(ranger, "bow", wolf);
    realm.wait(1.0);
    assert_eq!(realm.damage(wolf), 14);
    realm.wait(15.0);

    assert!(realm.monster().position.distance(home) < 1.0);
    assert_eq!([wolf, ranger.entity].map(|one| realm.damage(one)), [0, 0]);
}

#[test]
fn a_pack_of_monsters_spreads_round_its_target() {
    let home = Vec3::new(40.0, 0.0, 38.0);
    let mut realm = guarded("slime", 6, home);
    let warrior = realm.player("warrior", home + Vec3::X * 5.0);

    realm.wait(4.0);

    let is_monster = |kind| matches!(kind, EntityKind::Monster { .. });
    let slimes: Vec<(EntityId, Vec3)> = (realm.realm.entities(ZONE).into_iter())
        .filter(|one| is_monster(one.appearance.kind))
        .map(|one| (one.id, one.position))
        .collect();
    let target = realm.see(warrior.entity).position;
    for (id, position) in &slimes {
        let others = slimes.iter().filter(|(other, _)| other != id);
        let gap = others.map(|(_, other)| other.distance(*position)).fold(f32::MAX, f32::min);
        assert!(gap > 0.6 && position.distance(target) < 2.5, "{slimes:?}");
    }
}
