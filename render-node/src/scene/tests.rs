use glam::Vec2;
use protocol::{frame::Appearance, play::QuestProgress};

use super::{Label, Scene, Viewpoint};
use crate::{
    Size,
    staging::{SEAT, Staging, player},
};

/// From far out, looking south.
fn scene(staging: &Staging) -> Scene {
    let (size, yaw) = (Size::new(1280, 720), std::f32::consts::PI);
    let viewpoint = Viewpoint { seat: SEAT, size, yaw, zoom: 1.0, target: None };
    Scene::compose(&staging.replica, &viewpoint, staging.now).unwrap()
}

fn texts(scene: &Scene) -> Vec<&str> {
    let texts = scene.labels.iter().filter_map(|label| match label {
        Label::Text { text, .. } => Some(text.as_str()),
        Label::Box { .. } => None,
    });
    texts.collect()
}

fn mark_over(staging: &Staging, name: &str) -> Option<String> {
    let scene = scene(staging);
    let texts = texts(&scene);
    let next = texts.get(texts.iter().position(|text| *text == name).unwrap() + 1)?;
    ["!", "?"].contains(next).then(|| (*next).to_owned())
}

#[test]
fn the_mark_moves_from_a_quests_giver_to_its_receiver() {
    let mut staging = Staging::in_village();
    let marks = |staging: &Staging| {
        ["Elder Rowan", "Brenna the Smith"].map(|villager| mark_over(staging, villager))
    };
    assert_eq!(marks(&staging), [Some("!".into()), None]);

    let quest = staging.quest("welcome");
    staging.change_sheet(|sheet| sheet.quests.push(QuestProgress { quest, counts: vec![1] }));

    assert_eq!(marks(&staging), [None, Some("?".into())]);
}

#[test]
fn a_portal_glows_and_names_the_zone_beyond() {
    let mut staging = Staging::in_village();
    staging.travel("ring");

    let scene = scene(&staging);

    assert!(texts(&scene).contains(&staging.pack.zones.find("vale").unwrap().name.as_str()));
    assert_eq!(scene.lights.len(), 1);
}

#[test]
fn a_cap_is_where_its_wearer_is_and_in_the_same_pose() {
    let mut staging = Staging::in_village();
    let cap = staging.item("leather_cap");
    staging.surround(&[(Vec2::X, Appearance { gear: [None, Some(cap), None], ..player("Bea") })]);

    let (scene, pack) = (scene(&staging), &staging.pack);

    let [wearer, worn] = [0, 1].map(|place| {
        let actor = scene.actors[place];
        let (pose, clips) = (actor.pose.unwrap(), &pack.figures.items()[actor.model].model.clips);
        (actor.position, actor.radians, &clips[usize::from(pose.clip)].name, pose.frame)
    });
    assert_eq!(scene.actors[1].model, pack.items[cap].model.as_ref().unwrap().index());
    assert_eq!(worn, wearer);
}
