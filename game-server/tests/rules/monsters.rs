use glam::Vec2;
use protocol::frame::{Conditions, EntityKind};

use crate::harness::{CENTRE, TestRealm, east};

#[test]
fn a_monster_notices_chases_and_bites() {
    let mut realm = TestRealm::with_monster("wolf", "");
    let far = realm.player("warrior", east(-20.0));
    realm.wait(2.0);
    assert_eq!(realm.monster().position, CENTRE);

    let near = realm.player("warrior", east(8.0));
    realm.wait(3.0);

    assert!(realm.damage(near.entity) > 0 && realm.damage(far.entity) == 0);
}

#[test]
fn a_player_who_was_only_noticed_earns_nothing_from_a_guards_kill() {
    let camps = "camps = [{ monster = 'slime', count = 1, at = [64, 64] }, { monster = 'guard', count = 1, at = [65, 64] }]";
    let mut realm = TestRealm::with(camps);
    realm.players("warrior", east(-0.5), 1);

    let kills: u64 = (0..1500).map(|_| realm.tick().kills).sum();

    assert_eq!(kills, 0);
}

#[test]
fn a_monster_turns_on_whoever_threatens_it_most() {
    let mut realm = TestRealm::with_monster("skeleton", "");
    let ranger = realm.player("ranger", east(-12.0));
    let warrior = realm.player("warrior", east(-2.0));
    let skeleton = realm.monster().id;
    realm.wait(0.6);

    realm.use_on(ranger, "bow", skeleton);
    realm.wait(1.5);
    assert!(realm.monster().position.x < 63.0, "it goes for the only one who hurt it");
    realm.use_on(warrior, "whirlwind", skeleton);
    realm.wait(4.0);

    assert_eq!(realm.damage(ranger.entity), 0);
    assert!(realm.damage(warrior.entity) > 12);
}

#[test]
fn a_monster_finds_its_way_around_a_wall() {
    let fences: Vec<_> = (-2..=2)
        .map(|index| {
            format!("{{ model = 'fence', at = [68, {}], turn = 90 }}", 64.0 + 2.8 * index as f32)
        })
        .collect();
    let mut realm = TestRealm::with_monster("wolf", &format!("props = [{}]", fences.join(", ")));
    let warrior = realm.player("warrior", east(8.0));

    realm.wait(6.0);

    assert!(realm.monster().position.x > 68.0 && realm.damage(warrior.entity) > 0);
}

#[test]
fn a_monster_that_is_hit_while_it_retreats_still_resets() {
    let mut realm = TestRealm::with_monster("wolf", "");
    let ranger = realm.player("ranger", east(5.0));
    let wolf = realm.monster().id;
    realm.use_on(ranger, "bow", wolf);
    while realm.monster().position.distance(CENTRE) <= 30.0 {
        realm.walk(ranger, Vec2::X, 1);
        assert!(realm.realm.tick().0 < 400);
    }
    realm.wait(0.5);
    let damage = realm.damage(wolf);

    realm.use_on(ranger, "frost_arrow", wolf);
    for _ in 0..33 {
        realm.tick();
        assert!(realm.damage(wolf) <= damage);
    }
    realm.wait(10.0);

    assert!(realm.monster().position.distance(CENTRE) < 1.0 && realm.damage(wolf) == 0);
    assert!(!realm.hud(ranger).in_combat);
}

#[test]
fn a_monster_that_cannot_reach_its_attacker_resets_and_the_player_leaves_combat() {
    let pen = ["[74.5, 61]", "[77.5, 61]", "[74.5, 67]", "[77.5, 67]"]
        .map(|at| format!("{{ model = 'fence', at = {at} }}"))
        .join(", ")
        + ", "
        + &["[73, 62.5]", "[73, 65.5]", "[79, 62.5]", "[79, 65.5]"]
            .map(|at| format!("{{ model = 'fence', at = {at}, turn = 90 }}"))
            .join(", ");
    let mut realm = TestRealm::with_monster("boar", &format!("props = [{pen}]"));
    let ranger = realm.player("ranger", east(12.0));
    let boar = realm.monster().id;

    realm.use_on(ranger, "bow", boar);
    realm.wait(3.0);
    assert!(realm.monster().position.x > 70.0 && realm.hud(ranger).in_combat);
    realm.wait(13.0);

    assert!(realm.monster().position.distance(CENTRE) < 1.0);
    assert_eq!(
        (realm.damage(boar), realm.damage(ranger.entity), realm.hud(ranger).in_combat),
        (0, 0, false)
    );
}

#[test]
fn the_boss_announces_its_eruption_long_enough_to_step_out() {
    let mut realm = TestRealm::with_monster("golem", "");
    let nimble = realm.player("mage", east(12.0));
    let slow = realm.player("mage", east(12.5));
    realm.wait(0.6);

    let warning = realm.find(|kind| matches!(kind, EntityKind::Area { .. })).unwrap();
    assert!(warning.status.conditions.has(Conditions::WARNING));
    realm.walk(nimble, Vec2::X, 55);

    assert!(realm.damage(nimble.entity) == 0 && realm.damage(slow.entity) > 0);
}

#[test]
fn a_monster_leaves_the_safe_place_alone() {
    let mut realm = TestRealm::with("camps = [{ monster = 'slime', count = 1, at = [12, 8] }]");
    let warrior = realm.player("warrior", Vec2::new(10.0, 8.0));
    realm.wait(3.0);

    assert_eq!(realm.damage(warrior.entity), 0);
}

#[test]
fn a_monster_comes_back_after_death() {
    let mut realm = TestRealm::with_monster("slime", "");
    let warrior = realm.player("warrior", east(2.0));
    let slime = realm.monster().id;

    for skill in ["axe", "whirlwind", "rend"] {
        realm.use_on(warrior, skill, slime);
    }
    assert_eq!(realm.monster().health, 0);
    realm.wait(8.2);

    assert_eq!(realm.monster().health, 45);
}
