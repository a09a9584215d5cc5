//! Rigid bodies. The tests play the part of physics.

use glam::{IVec3, Vec2, Vec3};
use protocol::{
    TICK, ZoneId,
    calls::world::ZoneSpec,
    physics::{BodyId, PhysicsChanges, Pose, Push, StepResult},
};
use realmcast_game_server::{Event, Publication, TickOutput};

use crate::harness::{CENTRE, Player, TestRealm, ZONE, east};

const FIRST: BodyId = BodyId(0);

/// One body at the centre, which returns after two seconds.
fn with_one(body: &str) -> TestRealm {
    TestRealm::with(&format!(
        "ponds = [{{ at = [90, 64], radius = 5 }}]
stacks = [{{ body = '{body}', at = [64, 64], returns = '2s' }}]"
    ))
}

/// A player some metres west of the centre, who faces it.
fn facing_it(realm: &mut TestRealm, class: &str, metres: f32) -> Player {
    let player = realm.player(class, east(-metres));
    realm.walk(player, Vec2::X, 1);
    player
}

fn changes(output: TickOutput) -> PhysicsChanges {
    output.physics.into_iter().find(|(zone, _)| *zone == ZONE).unwrap().1
}

/// The pushes of the tick in which a skill is used, and of those in the four seconds after.
fn pushes_of(realm: &mut TestRealm, player: Player, skill: &str) -> Vec<Push> {
    let mut pushes = changes(realm.use_late(player, skill, None, 0)).pushes;
    (0..130).for_each(|_| pushes.extend(changes(realm.tick()).pushes));
    pushes
}

fn lying_at(point: Vec3) -> Pose {
    Pose::upright(point + Vec3::Y * 0.5)
}

fn moving(id: BodyId, pose: Pose) -> Event {
    Event::Bodies { zone: ZONE, result: StepResult { moved: vec![(id, pose)], slept: Vec::new() } }
}

#[test]
fn a_zone_without_stacks_has_nothing_to_do_with_physics() {
    let mut realm = TestRealm::with("");

    assert!(realm.happen(moving(FIRST, lying_at(CENTRE))).physics.is_empty());
    assert!(realm.realm.bodies(ZONE).is_empty());
}

#[test]
fn physics_opens_with_sleeping_bodies_and_closes_with_the_zone() {
    let mut realm = with_one("crate");
    let id = ZoneId(1);
    let of_copy = |output: TickOutput| output.physics.into_iter().find(|(zone, _)| *zone == id);

    let open = Event::OpenZone { id, spec: ZoneSpec::named("vale"), temporary: true, layout: None };
    let (_, first) = of_copy(realm.happen(open)).unwrap();
    let later = std::iter::from_fn(|| of_copy(realm.tick())).take(10_000).map(|(_, later)| later);

    assert!(first.open.is_some());
    assert!(matches!(first.add[..], [body] if body.is_asleep && body.id == FIRST));
    let news: Vec<_> = later.filter(|later| *later != PhysicsChanges::default()).collect();
    assert_eq!(news, [PhysicsChanges { close: true, ..PhysicsChanges::default() }]);
}

#[test]
fn only_those_near_a_body_push_and_none_is_slowed() {
    let mut realm = with_one("boulder");
    let mut bare = TestRealm::with("");
    let [walker, twin] = [&mut realm, &mut bare].map(|realm| realm.player("warrior", east(-5.0)));
    assert!(changes(realm.tick()).pushers.is_empty());

    realm.walk(walker, Vec2::X, 35);
    bare.walk(twin, Vec2::X, 35);

    let [pusher] = changes(realm.tick()).pushers[..] else { panic!("one pusher") };
    assert_eq!((pusher.id, pusher.feet), (walker.entity, bare.see(twin.entity).position));
}

#[test]
fn an_axe_shoves_what_is_in_front_and_not_what_is_behind() {
    let mut realm = with_one("crate");
    let warrior = facing_it(&mut realm, "warrior", 2.0);

    let [Push::Impulse { body, impulse }] = pushes_of(&mut realm, warrior, "axe")[..] else {
        panic!("one shove")
    };
    realm.walk(warrior, Vec2::NEG_X, 1);

    assert_eq!(body, FIRST);
    assert!(impulse.x > impulse.y && impulse.y > 0.0 && impulse.z.abs() < 1.0, "{impulse}");
    assert!(pushes_of(&mut realm, warrior, "axe").is_empty());
}

#[test]
fn an_arrow_strikes_once_and_a_firestorm_with_each_pulse() {
    let mut realm = with_one("boulder");
    let [ranger, mage] = ["ranger", "mage"].map(|class| facing_it(&mut realm, class, 8.0));

    let arrow = pushes_of(&mut realm, ranger, "bow");
    let fire = pushes_of(&mut realm, mage, "firestorm");

    assert!(matches!(arrow[..], [Push::Impulse { .. }]), "{arrow:?}");
    assert!(fire.len() == 6 && fire.iter().all(|push| matches!(push, Push::Blast { .. })));
    assert!(pushes_of(&mut realm, mage, "heal").is_empty());
}

#[test]
fn a_blast_breaks_a_near_crate_and_only_throws_a_far_one_or_a_boulder() {
    for (body, metres, pieces) in [("crate", 1.5, 4), ("crate", 4.0, 0), ("boulder", 1.5, 0)] {
        let mut realm = with_one(body);
        let warrior = facing_it(&mut realm, "warrior", metres);

        let changes = changes(realm.use_late(warrior, "whirlwind", None, 0));

        assert!(matches!(changes.pushes[..], [Push::Blast { .. }]), "{body} at {metres}");
        assert_eq!((changes.add.len(), changes.remove.len()), (pieces, pieces.min(1)));
        assert_eq!(realm.realm.bodies(ZONE).len(), pieces.max(1));
    }
}

#[test]
fn a_broken_crate_ignores_late_results_and_returns_once_left_alone() {
    let mut realm = with_one("crate");
    let home = realm.realm.bodies(ZONE);
    let warrior = facing_it(&mut realm, "warrior", 1.5);
    realm.use_late(warrior, "shield_bash", None, 0);

    realm.happen(moving(FIRST, lying_at(east(1.0))));
    realm.wait(5.0);
    let pieces: Vec<_> = realm.realm.bodies(ZONE).into_iter().map(|(id, _)| id.0).collect();
    assert_eq!(pieces, [1, 2, 3, 4]);

    realm.walk(warrior, Vec2::NEG_X, 20);
    let mut ticks = (0..100).map(|_| changes(realm.tick()));
    let back = ticks.find(|changes| !changes.add.is_empty()).unwrap();
    assert_eq!((back.add[0].id, back.remove.len()), (FIRST, 4));
    assert_eq!(realm.realm.bodies(ZONE), home);
}

#[test]
fn a_body_stays_where_physics_left_it_and_does_not_return_onto_someone() {
    let mut realm = with_one("boulder");
    let home = realm.realm.bodies(ZONE);
    let away = lying_at(east(10.0));
    let player = realm.player("mage", CENTRE);

    realm.happen(moving(FIRST, away));
    realm.wait(5.0);
    assert_eq!(realm.realm.bodies(ZONE), [(FIRST, away)]);

    realm.walk(player, Vec2::NEG_X, 20);
    realm.wait(2.1);
    assert_eq!(realm.realm.bodies(ZONE), home);
}

#[test]
fn a_body_that_sinks_or_strays_is_gone_until_it_returns() {
    let absurd = [IVec3::MAX, IVec3::MIN].map(|steps| Pose { steps, ..lying_at(CENTRE) });
    let strays = [east(26.0), Vec3::new(120.0, 0.0, 120.0)].map(lying_at);
    for pose in absurd.into_iter().chain(strays) {
        let mut realm = with_one("boulder");
        let home = realm.realm.bodies(ZONE);

        assert_eq!(changes(realm.happen(moving(FIRST, pose))).remove, [FIRST]);
        assert!(realm.realm.bodies(ZONE).is_empty());

        realm.wait(2.1);
        assert_eq!(realm.realm.bodies(ZONE), home);
    }
}

#[test]
fn the_state_hash_follows_the_bodies_and_nothing_else_in_a_result() {
    let hash_after = |events: Vec<Event>, publishes: bool| {
        let mut realm = with_one("crate");
        realm.next.events = events;
        realm.tick();
        if publishes {
            realm.realm.publish([], TICK, &mut Publication::default());
        }
        realm.realm.state_hash()
    };
    let to = |metres: f32| moving(FIRST, lying_at(east(metres)));
    let strangers = [1, u32::MAX].map(|id| moving(BodyId(id), lying_at(CENTRE)));

    assert_ne!(hash_after(vec![to(3.0)], false), hash_after(vec![to(3.1)], false));
    assert_eq!(hash_after(vec![to(3.0)], false), hash_after(vec![to(9.0), to(3.0)], true));
    assert_eq!(hash_after(strangers.into(), false), hash_after(Vec::new(), false));
}
