use content::{Files, Pack};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use protocol::{Size, TICK, frame::Appearance, play::QuestProgress};
use renderer::scene::{Actor, Label, Scene};

use super::{Holding, Holds, Viewpoint, bodies::MOST_BODIES, compose};
use crate::staging::{SEAT, Staging, player};

/// From far out, looking south.
fn scene(staging: &mut Staging) -> Scene {
    let size = Size::new(1280, 720);
    let yaw = std::f32::consts::PI;
    let viewpoint = Viewpoint { seat: SEAT, size, yaw, zoom: 1.0, target: None };
    let snapshot = staging.replica.snapshot();
    compose(&snapshot, &viewpoint, staging.now, Holding::Smooth, &mut Holds::default())
        .unwrap()
        .scene
}

fn texts(scene: &Scene) -> Vec<&str> {
    let texts = scene.labels.iter().filter_map(|label| match label {
        Label::Text { text, .. } => Some(text.as_str()),
        Label::Box { .. } => None,
    });
    texts.collect()
}

fn mark_over(staging: &mut Staging, name: &str) -> Option<String> {
    let scene = scene(staging);
    let texts = texts(&scene);
    let next = texts.get(texts.iter().position(|text| *text == name).unwrap() + 1)?;
    ["!", "?"].contains(next).then(|| (*next).to_owned())
}

#[test]
fn the_mark_moves_from_a_quests_giver_to_its_receiver() {
    let mut staging = Staging::in_village();
    let marks = |staging: &mut Staging| {
        ["Elder Rowan", "Brenna the Smith"].map(|villager| mark_over(staging, villager))
    };
    assert_eq!(marks(&mut staging), [Some("!".into()), None]);

    let quest = staging.quest("welcome");
    staging.change_sheet(|sheet| sheet.quests.push(QuestProgress { quest, counts: vec![1] }));

    assert_eq!(marks(&mut staging), [None, Some("?".into())]);
}

#[test]
fn a_portal_glows_and_names_the_zone_beyond() {
    let mut staging = Staging::in_village();
    staging.travel("ring");

    let scene = scene(&mut staging);

    assert!(texts(&scene).contains(&staging.pack.zones.find("vale").unwrap().name.as_str()));
    assert_eq!(scene.lights.len(), 1);
}

#[test]
fn a_cap_is_where_its_wearer_is_and_in_the_same_pose() {
    let mut staging = Staging::in_village();
    let cap = staging.item("leather_cap");
    staging.surround(&[(Vec2::X, Appearance { gear: [None, Some(cap), None], ..player("Bea") })]);

    let scene = scene(&mut staging);
    let pack = &staging.pack;

    let [wearer, worn] = [0, 1].map(|place| {
        let actor = scene.actors[place];
        let pose = actor.pose.unwrap();
        let clips = &pack.figures.items()[actor.model].model.clips;
        (actor.position, actor.turn, &clips[usize::from(pose.clip)].name, pose.frame)
    });
    assert_eq!(scene.actors[1].model, pack.items[cap].model.as_ref().unwrap().index());
    assert_eq!(worn, wearer);
}

/// A village whose bodies 0 to 399 are boulders.
fn among_boulders() -> Staging {
    let mut files = Files::bundled();
    let (_, vale) = files.iter().find(|(path, _)| *path == "zones/vale.toml").unwrap();
    let heap = "count = [1, 50, 8]";
    let vale = String::from_utf8_lossy(vale).replace("count = [1, 1, 3]", heap);
    files.insert("zones/vale.toml", vale);
    Staging::in_village_of(Pack::load(&files).unwrap())
}

fn boulders(staging: &mut Staging) -> Vec<Actor> {
    let model = staging.pack.bodies.find("boulder").unwrap().model.index();
    scene(staging).actors.into_iter().filter(|actor| actor.model == model).collect()
}

#[test]
fn a_body_turns_about_its_centre_between_the_poses_that_were_sent() {
    let mut staging = among_boulders();
    staging.lay(0, &[(0, Vec3::new(0.0, 2.0, 4.0), Quat::IDENTITY)]);
    staging.lay(1, &[(0, Vec3::new(1.0, 3.0, 4.0), Quat::from_rotation_x(2.0))]);
    staging.now += TICK.mul_f32(1.6 + 0.5);

    let [boulder] = boulders(&mut staging)[..] else { panic!("one boulder is in view") };

    let centre = boulder.position + boulder.turn * Vec3::Y * 0.6;
    assert!(boulder.turn.angle_between(Quat::from_rotation_x(1.0)) < 0.02);
    assert!(centre.distance(Vec3::new(128.5, 2.5, 174.0)) < 0.02, "{centre}");
}

#[test]
fn only_the_nearest_bodies_in_view_are_drawn() {
    let mut staging = among_boulders();
    let ahead =
        (0..300).map(|id| (id, Vec3::new(0.0, 0.6, 2.0 + id as f32 / 16.0), Quat::IDENTITY));
    let behind = (300, Vec3::new(0.0, 0.6, -35.0), Quat::IDENTITY);
    staging.lay(0, &[behind]);
    staging.now += TICK * 2;
    assert!(boulders(&mut staging).is_empty());

    staging.now -= TICK * 2;
    staging.lay(0, &ahead.collect::<Vec<_>>());
    staging.now += TICK * 2;

    let own = staging.avatar().position();
    let drawn = boulders(&mut staging);
    let furthest = drawn.iter().map(|actor| actor.position.xz().distance(own)).fold(0.0, f32::max);
    assert_eq!(drawn.len(), MOST_BODIES);
    assert!(furthest < 2.0 + MOST_BODIES as f32 / 16.0, "{furthest}");
}
