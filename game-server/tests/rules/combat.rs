use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    frame::EntityKind,
    input::{Action, Intent},
    limits::{EFFECT_TARGETS, LAG_COMPENSATION_TICKS},
    play::Notice,
};

use crate::harness::{CENTRE, TestRealm, ZONE, east};

#[test]
fn an_axe_hits_its_cone_and_then_must_cool_down() {
    let mut realm = TestRealm::duelling();
    let warrior = realm.player("warrior", CENTRE);
    let others = [east(2.0), east(2.0) + Vec3::Z, east(-2.0), east(4.0)]
        .map(|place| realm.player("mage", place).entity);

    realm.use_on(warrior, "axe", others[0]);
    realm.use_on(warrior, "axe", others[0]);
    assert_eq!(others.map(|other| realm.damage(other)), [16, 16, 0, 0]);

    realm.wait(0.75);
    realm.use_on(warrior, "axe", others[0]);
    assert_eq!(realm.damage(others[0]), 32);
}

#[test]
fn an_arrow_flies_before_it_hits() {
    let mut realm = TestRealm::duelling();
    let ranger = realm.player("ranger", CENTRE);
    let mage = realm.player("mage", east(15.0));

    realm.use_on(ranger, "bow", mage.entity);
    realm.wait(0.25);
    let arrow = realm.find(|kind| matches!(kind, EntityKind::Missile { .. })).unwrap();
    assert!((70.0..75.0).contains(&arrow.position.x) && realm.damage(mage.entity) == 0);

    realm.wait(0.3);
    assert_eq!((realm.damage(mage.entity), realm.realm.entities(ZONE).len()), (14, 2));
}

#[test]
fn an_arrow_without_a_target_hits_whoever_is_in_its_way() {
    let mut realm = TestRealm::duelling();
    let ranger = realm.player("ranger", CENTRE);
    let [near, far] =
        [6.0, 10.0].map(|metres| realm.player("mage", CENTRE - Vec3::Z * metres).entity);

    realm.use_late(ranger, "bow", None, 0);
    realm.wait(1.0);

    assert_eq!([near, far].map(|mage| realm.damage(mage)), [14, 0]);
}

#[test]
fn a_target_out_of_range_costs_no_cooldown() {
    let mut realm = TestRealm::duelling();
    let ranger = realm.player("ranger", CENTRE);
    let mage = realm.player("mage", east(25.0));

    realm.use_on(ranger, "bow", mage.entity);

    assert_eq!(
        (realm.hud(ranger).notice, realm.hud(ranger).cooldowns[0]),
        (Some(Notice::OutOfRange), 0)
    );
}

#[test]
fn a_firestorm_burns_its_circle_over_time_and_a_heal_mends_only_friends() {
    let mut realm = TestRealm::duelling();
    let [mage, inside, outside] =
        [0.0, 10.0, 15.0].map(|metres| realm.player("mage", east(metres)));
    let beside = realm.player("mage", east(12.0));

    realm.use_on(mage, "firestorm", inside.entity);
    realm.wait(1.0);
    assert_eq!(realm.damage(inside.entity), 16);
    realm.wait(2.5);
    assert_eq!([inside, beside, outside].map(|player| realm.damage(player.entity)), [48, 48, 0]);

    realm.use_late(inside, "heal", None, 0);
    realm.wait(1.0);
    assert_eq!([inside, beside].map(|player| realm.damage(player.entity)), [20, 48]);
}

#[test]
fn players_cannot_hurt_each_other_outside_a_hostile_zone() {
    let mut realm = TestRealm::with("");
    let warrior = realm.player("warrior", CENTRE);
    let mage = realm.player("mage", east(1.0));

    realm.use_on(warrior, "whirlwind", mage.entity);

    assert_eq!(realm.damage(mage.entity), 0);
}

#[test]
fn a_slow_halves_a_walk_a_stun_stops_it_and_a_wound_bleeds() {
    let mut realm = TestRealm::duelling();
    let ranger = realm.player("ranger", east(-3.0));
    let warrior = realm.player("warrior", east(1.5));
    let victim = realm.player("warrior", CENTRE);
    let metres_in_ten_ticks = |realm: &mut TestRealm| {
        let before = realm.see(victim.entity).position;
        realm.walk(victim, Vec2::Y, 10);
        (realm.see(victim.entity).position.distance(before) * 100.0).round() / 100.0
    };

    realm.use_on(warrior, "shield_bash", victim.entity);
    assert_eq!(metres_in_ten_ticks(&mut realm), 0.0);
    realm.use_on(warrior, "rend", victim.entity);
    realm.wait(5.1);
    assert_eq!(realm.damage(victim.entity), 10 + 8 + 5 * 7);
    assert_eq!(metres_in_ten_ticks(&mut realm), 1.65);
    realm.use_on(ranger, "frost_arrow", victim.entity);
    realm.wait(0.3);
    assert!((metres_in_ten_ticks(&mut realm) - 0.825).abs() < 0.01);
}

#[test]
fn a_hit_is_judged_by_what_the_attacker_saw_within_a_bound() {
    let hits = |ticks_run: u32, ticks_behind: i32| {
        let mut realm = TestRealm::duelling();
        let warrior = realm.player("warrior", CENTRE);
        let mage = realm.player("mage", east(3.0));
        realm.walk(mage, Vec2::X, ticks_run);
        realm.use_late(warrior, "axe", Some(mage.entity), ticks_behind);
        realm.damage(mage.entity) > 0
    };

    assert!(!hits(6, 0));
    assert!(hits(6, 7));
    assert!(!hits(LAG_COMPENSATION_TICKS as u32 + 4, 1000));
}

#[test]
fn the_dead_return_to_the_safe_place() {
    let mut realm = TestRealm::with_monster("golem", "");
    let mage = realm.player("mage", east(3.0));

    while realm.hud(mage).respawn.is_none() {
        assert!(realm.realm.tick().0 < 1000);
        realm.tick();
    }
    realm.walk(mage, Vec2::X, 10);
    assert_eq!(realm.see(mage.entity).position, east(3.0));
    realm.wait(5.0);

    assert!(realm.see(mage.entity).position.xz().distance(Vec2::splat(8.0)) <= 1.0);
    assert_eq!(realm.hud(mage).health, 130);
}

#[test]
fn a_thousand_on_one_point_fight_on_and_each_effect_is_capped() {
    let mut realm = TestRealm::duelling();
    let crowd = realm.players("warrior", CENTRE, 1000);

    realm.use_late(crowd[0], "whirlwind", None, 0);
    assert_eq!(
        realm.realm.entities(ZONE).iter().filter(|one| one.health < 220).count(),
        EFFECT_TARGETS
    );

    for (player, neighbour) in crowd.iter().zip(&crowd[1..]) {
        let action =
            Action { slot: 0, aim: None, target: Some(neighbour.entity), seen: realm.realm.tick() };
        realm.send(*player, Intent { action: Some(action), ..Intent::default() });
    }
    assert!(realm.tick().kills > 0);
    assert!(realm.realm.entities(ZONE).iter().all(|one| one.position == CENTRE));
}

#[test]
fn an_aimed_circle_falls_where_it_is_aimed_but_no_further_than_its_range() {
    for (metres, is_in_range) in [(6.0, true), (30.0, false)] {
        let mut realm = TestRealm::with("");
        let mage = realm.player("mage", CENTRE);
        let skills = realm.pack.classes.find("mage").unwrap().skills.iter();
        let (slot, skill) = (skills.map(|skill| &realm.pack.skills[skill]).enumerate())
            .find(|(_, skill)| {
                matches!(skill.shape, content::SkillShape::Circle { .. }) && skill.range > 6.0
            })
            .unwrap();
        let expected = east(if is_in_range { metres } else { skill.range });
        let aim = Some(protocol::input::Aim::new(Vec3::X * metres));
        let action = Action { slot: slot as u8, target: None, seen: realm.realm.tick(), aim };

        realm.send(mage, Intent { action: Some(action), ..Intent::default() });
        realm.tick();

        let area =
            realm.find(|kind| matches!(kind, protocol::frame::EntityKind::Area { .. })).unwrap();
        assert!(area.position.abs_diff_eq(expected, 0.01), "{}", area.position);
    }
}
