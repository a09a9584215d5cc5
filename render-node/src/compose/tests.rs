use content::{Pack, PackFiles};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use protocol::{Size, TICK, frame::Appearance, play::QuestProgress};
use renderer::scene::{Actor, Label, Scene};

use super::{HoldPolicy, HoldState, Viewpoint, bodies::MOST_BODIES, camera, compose};
use crate::fixture::{ReplicaFixture, SEAT, player};

/// From far out, looking south.
fn scene(fixture: &mut ReplicaFixture) -> Scene {
    let size = Size::new(1280, 720);
    let yaw = std::f32::consts::PI;
    let viewpoint =
        Viewpoint { seat: SEAT, size, yaw, zoom: 1.0, pitch: 0.0, target: None, sees_far: false };
    let snapshot = fixture.replica.snapshot();
    compose(&snapshot, &viewpoint, fixture.now, HoldPolicy::Smooth, &mut HoldState::default())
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

fn mark_over(fixture: &mut ReplicaFixture, name: &str) -> Option<String> {
    let scene = scene(fixture);
    let texts = texts(&scene);
    let next = texts.get(texts.iter().position(|text| *text == name).unwrap() + 1)?;
    ["!", "?"].contains(next).then(|| (*next).to_owned())
}

#[test]
fn the_mark_moves_from_a_quests_giver_to_its_receiver() {
    let mut fixture = ReplicaFixture::in_village();
    let marks = |fixture: &mut ReplicaFixture| {
        ["Elder Rowan", "Brenna the Smith"].map(|npc| mark_over(fixture, npc))
    };
    assert_eq!(marks(&mut fixture), [Some("!".into()), None]);

    let quest = fixture.quest("welcome");
    fixture.change_sheet(|sheet| sheet.quests.push(QuestProgress { quest, counts: vec![1] }));

    assert_eq!(marks(&mut fixture), [None, Some("?".into())]);
}

#[test]
fn a_portal_glows_and_names_the_zone_beyond() {
    let mut fixture = ReplicaFixture::in_village();
    fixture.travel("ring");

    let scene = scene(&mut fixture);

    assert!(texts(&scene).contains(&fixture.pack.zones.find("vale").unwrap().name.as_str()));
    assert_eq!(scene.lights.len(), 1);
}

#[test]
fn a_cap_is_where_its_wearer_is_and_in_the_same_pose() {
    let mut fixture = ReplicaFixture::in_village();
    let cap = fixture.item("leather_cap");
    fixture.send_characters(&[(
        Vec2::X,
        Appearance { gear: [None, Some(cap), None], ..player("Bea") },
    )]);

    let scene = scene(&mut fixture);
    let pack = &fixture.pack;

    let [wearer, worn] = [0, 1].map(|index| {
        let actor = scene.actors[index];
        let pose = actor.pose.layers[0];
        let clips = &pack.models.items()[actor.model].model.clips;
        (actor.position, actor.rotation, &clips[usize::from(pose.clip)].name, pose.progress)
    });
    assert_eq!(scene.actors[1].model, pack.items[cap].model.as_ref().unwrap().index());
    assert_eq!(worn, wearer);
}

/// A village whose bodies 0 to 399 are boulders.
fn among_boulders() -> ReplicaFixture {
    let mut files = PackFiles::bundled();
    let (_, vale) = files.iter().find(|(path, _)| *path == "zones/vale.toml").unwrap();
    let heap = "count = [1, 50, 8]";
    let vale = String::from_utf8_lossy(vale).replace("count = [1, 1, 3]", heap);
    files.insert("zones/vale.toml", vale);
    ReplicaFixture::in_village_of(Pack::load(&files).unwrap())
}

fn boulders(fixture: &mut ReplicaFixture) -> Vec<Actor> {
    let model = fixture.pack.bodies.find("boulder").unwrap().model.index();
    scene(fixture).actors.into_iter().filter(|actor| actor.model == model).collect()
}

#[test]
fn a_body_turns_about_its_centre_between_the_poses_that_were_sent() {
    let mut fixture = among_boulders();
    fixture.send_bodies(0, &[(0, Vec3::new(0.0, 2.0, 4.0), Quat::IDENTITY)]);
    fixture.send_bodies(1, &[(0, Vec3::new(1.0, 3.0, 4.0), Quat::from_rotation_x(2.0))]);
    fixture.now += TICK.mul_f32(1.6 + 0.5);

    let [boulder] = boulders(&mut fixture)[..] else { panic!("one boulder is in view") };

    let centre = boulder.position + boulder.rotation * Vec3::Y * 0.6;
    assert!(boulder.rotation.angle_between(Quat::from_rotation_x(1.0)) < 0.02);
    assert!(centre.distance(Vec3::new(128.5, 2.5, 174.0)) < 0.02, "{centre}");
}

#[test]
fn only_the_nearest_bodies_in_view_are_drawn() {
    let mut fixture = among_boulders();
    let ahead =
        (0..300).map(|id| (id, Vec3::new(0.0, 0.6, 2.0 + id as f32 / 16.0), Quat::IDENTITY));
    let behind = (300, Vec3::new(0.0, 0.6, -35.0), Quat::IDENTITY);
    fixture.send_bodies(0, &[behind]);
    fixture.now += TICK * 2;
    assert!(boulders(&mut fixture).is_empty());

    fixture.now -= TICK * 2;
    fixture.send_bodies(0, &ahead.collect::<Vec<_>>());
    fixture.now += TICK * 2;

    let own = fixture.avatar().position();
    let drawn = boulders(&mut fixture);
    let furthest =
        drawn.iter().map(|actor| actor.position.xz().distance(own.xz())).fold(0.0, f32::max);
    assert_eq!(drawn.len(), MOST_BODIES);
    assert!(furthest < 2.0 + MOST_BODIES as f32 / 16.0, "{furthest}");
}

#[test]
fn the_camera_is_never_behind_a_wall_or_under_the_ground() {
    let pack = std::sync::Arc::new(Pack::bundled());
    let mut random = fastrand::Rng::with_seed(1);
    let mut between = |range: std::ops::RangeInclusive<f32>| {
        range.start() + (range.end() - range.start()) * random.f32()
    };
    // The keep, the gorge with its bridge, and the hall under the dungeon's gallery.
    for (zone, middle) in
        [("heights", [128.0, 74.0]), ("heights", [128.0, 130.0]), ("depths", [51.0, 87.0])]
    {
        let (_, layout) = crate::offline::attach(&pack, zone);
        let mut shortened = 0;
        for _ in 0..1500 {
            let point =
                Vec2::from(middle) + Vec2::new(between(-18.0..=18.0), between(-18.0..=18.0));
            for floor in layout.space.floors(point) {
                let feet = floor.position();
                let viewpoint = Viewpoint {
                    seat: SEAT,
                    size: Size::new(960, 540),
                    yaw: between(0.0..=6.3),
                    zoom: between(camera::ZOOMS),
                    pitch: between(camera::TILTS),
                    target: None,
                    sees_far: false,
                };
                if !layout.space.is_connected(&floor, layout.start_footing()) {
                    continue;
                }

                let (view, boom) = camera::follow(&layout, feet, &viewpoint, None);

                let is_seen = [1.5, 1.75, 2.0]
                    .into_iter()
                    .any(|height| !camera::is_hidden(&layout, &view, feet + Vec3::Y * height));
                assert!(is_seen, "{} from {feet}", view.eye);
                assert!(
                    view.eye.y > layout.ground.height(view.eye.xz()),
                    "{} from {feet}",
                    view.eye
                );
                shortened += u32::from(boom.is_some());
            }
        }
        assert!(shortened > 100, "{zone} has too little in the way to show anything");
    }
}
