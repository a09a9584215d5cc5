//! Characters on the device: their poses, what they hold, and crowds.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use calibration::Battle;
use content::{
    PackFiles,
    model::{Pose, PoseLayer},
};
use glam::{Quat, Vec3};
use protocol::{Size, video::Quality};
use realmcast_bench::{RenderCase, RenderScenario, render};
use renderer::{
    Passes, Renderer, Techniques,
    scene::{Actor, Camera, Crowd, CrowdMember, CrowdSource, Scene},
};

use crate::{
    canvas::{GPU, SMALL, ZoneCanvas, color_at, difference, draw, techniques},
    samples::sample,
};

/// Mages, who stand in rows.
struct Ranks {
    model: usize,
    feet: Vec<Vec3>,
    /// How many members have been given.
    composed: AtomicUsize,
}

impl Ranks {
    fn new(canvas: &ZoneCanvas, feet: impl Iterator<Item = Vec3>) -> Arc<Self> {
        let model = canvas.layout.pack().models.position("mage").unwrap();
        Arc::new(Self { model, feet: feet.collect(), composed: AtomicUsize::new(0) })
    }

    fn crowd(self: &Arc<Self>, moment: u32) -> Crowd {
        Crowd { zone: 0, moment, source: self.clone(), ahead_seconds: 0.0, replaced: Vec::new() }
    }
}

impl CrowdSource for Ranks {
    fn members(&self, wanted: &dyn Fn(Vec3) -> bool, add: &mut dyn FnMut(CrowdMember)) {
        for (feet, id) in self.feet.iter().zip(0..).filter(|(feet, _)| wanted(**feet)) {
            self.composed.fetch_add(1, Ordering::Relaxed);
            add(CrowdMember {
                id,
                velocity: Vec3::X,
                actor: Actor::at_rest(self.model, *feet, Quat::IDENTITY, 1.0),
            });
        }
    }
}

fn medium() -> Passes {
    Passes::of(Quality::Medium, false)
}

#[test]
fn each_of_two_thousand_is_drawn_from_nearly_two_hundred_metres_unless_the_view_replaces_it() {
    let mut canvas = ZoneCanvas::with_zone(PackFiles::bundled(), "");
    let feet = (0..2000_u16).map(|index| {
        Vec3::new(f32::from(index % 50) * 3.5 + 170.0, 0.0, f32::from(index / 50) * 3.5 + 188.0)
    });
    let ranks = Ranks::new(&canvas, feet);
    let empty = render_node::snapshot_scene(
        &canvas.layout,
        Vec3::new(256.0, 180.0, 296.0),
        Vec3::new(256.0, 0.0, 256.0),
        Size::new(960, 800),
        true,
    );
    let replaced = vec![1999, 7, 640];
    let scene = Scene {
        crowd: Some(Crowd { replaced: replaced.clone(), ..ranks.crowd(0) }),
        ..empty.clone()
    };
    let passes = Passes { sun_shadows: false, ..medium() };

    let [with, without] = [&scene, &empty].map(|scene| canvas.draw(scene, passes));

    let is_missing = |id: &u32| {
        let middle = (ranks.feet[*id as usize] + Vec3::Y * 1.3).into();
        color_at(&with, &scene, middle).distance(color_at(&without, &scene, middle)) < 20.0
    };
    assert_eq!(Vec::from_iter((0..2000).filter(is_missing)), [7, 640, 1999]);
}

#[test]
fn a_crowd_is_composed_once_for_all_its_views_and_a_lone_view_takes_only_whom_it_sees() {
    let mut canvas = ZoneCanvas::with_zone(PackFiles::bundled(), "");
    let ranks = Ranks::new(
        &canvas,
        (0..100_u8).map(|index| Vec3::new(256.0, 0.0, f32::from(index) * 4.0 + 50.0)),
    );
    let scene = canvas.scene([258.0, 3.0, 250.0], [256.0, 1.0, 240.0]);
    let mut targets = [(); 3].map(|()| canvas.renderer.target(SMALL, None));
    let mut composed_for = |views: usize, moment| {
        let scene = Scene { crowd: Some(ranks.crowd(moment)), ..scene.clone() };
        let pictures: Vec<_> = targets[..views]
            .iter_mut()
            .map(|it| draw(&mut canvas.renderer, it, &scene, medium()))
            .collect();
        (ranks.composed.swap(0, Ordering::Relaxed), pictures[0].clone())
    };

    let (alone, seen_alone) = composed_for(1, 0);
    composed_for(3, 1);
    let (shared, seen_shared) = composed_for(3, 2);

    assert!((50..60).contains(&alone), "{alone}");
    assert_eq!(shared, 100);
    assert!(difference(&seen_alone, &seen_shared) < 0.001);
}

#[test]
fn a_member_is_moved_on_to_the_views_time_and_casts_a_shadow_near_or_far() {
    let mut canvas = ZoneCanvas::with_zone(PackFiles::bundled(), "");
    let ranks = Ranks::new(&canvas, [Vec3::new(255.0, 0.0, 240.0)].into_iter());
    let empty = canvas.scene([256.0, 6.0, 247.0], [256.0, 0.0, 240.0]);
    let ahead =
        Scene { crowd: Some(Crowd { ahead_seconds: 1.0, ..ranks.crowd(0) }), ..empty.clone() };
    let itself = Scene {
        actors: vec![Actor::at_rest(
            ranks.model,
            Vec3::new(256.0, 0.0, 240.0),
            Quat::IDENTITY,
            1.0,
        )],
        ..empty.clone()
    };
    assert!(difference(&canvas.draw(&ahead, medium()), &canvas.draw(&itself, medium())) < 0.001);

    for aside in [0.0, 50.0] {
        let mut scene = Scene { crowd: Some(ranks.crowd(1)), ..empty.clone() };
        scene.camera.subject.x += aside;
        let [shadowed, plain] = [true, false]
            .map(|sun_shadows| canvas.draw(&scene, Passes { sun_shadows, ..medium() }));
        assert!(
            (0.003..0.05).contains(&difference(&shadowed, &plain)),
            "{aside} m from the player"
        );
    }
}

/// The share of a picture in which the device's skinning and the processor's disagree, and in which
/// the pose differs from standing at rest.
fn skinning_error(
    files: &PackFiles,
    actors: impl Fn(&content::Pack, Pose) -> Vec<Actor>,
    pose: impl Fn(&content::Pack) -> Pose,
) -> [f32; 2] {
    let pack = content::Pack::load(files).unwrap();
    let mut renderer =
        Renderer::new(&GPU, &pack, Techniques { levels_of_detail: false, ..techniques() });
    let camera = Camera::looking(Vec3::new(3.0, 2.0, 5.0), Vec3::Y, 40.0, Size::new(200, 200));
    let mut outline = |pose, pbr| {
        let passes = Passes { pbr, coarse_lod: false, ..Passes::of(Quality::Low, false) };
        let [with, without] = [actors(&pack, pose), Vec::new()].map(|actors| {
            let mut target = renderer.target(camera.size, None);
            draw(&mut renderer, &mut target, &Scene { actors, ..Scene::empty(camera) }, passes)
        });
        Vec::from_iter(with.pixels().zip(without.pixels()).map(|(a, b)| a != b))
    };
    let posed = outline(pose(&pack), true);
    [outline(pose(&pack), false), outline(Pose::REST, true)].map(|other| {
        posed.iter().zip(other).filter(|(a, b)| **a != *b).count() as f32 / posed.len() as f32
    })
}

/// Running, with its upper body two thirds into an attack.
fn running_and_striking(pack: &content::Pack, model: &str, clips: [&str; 2]) -> Pose {
    let model = &pack.models.find(model).unwrap().model;
    let [run, attack] =
        clips.map(|name| PoseLayer::at(model, model.clip_named(name).unwrap(), 0.1));
    Pose::blend([run, attack.weighted([0.0, 2.0 / 3.0])])
}

fn standing(pack: &content::Pack, model: &str, pose: Pose) -> Actor {
    Actor {
        pose,
        ..Actor::at_rest(pack.models.position(model).unwrap(), Vec3::ZERO, Quat::IDENTITY, 1.0)
    }
}

#[test]
fn the_device_blends_clips_as_the_processor_does() {
    let [error, effect] = skinning_error(
        &PackFiles::bundled(),
        |pack, pose| vec![standing(pack, "warrior", pose)],
        |pack| running_and_striking(pack, "warrior", ["run", "attack"]),
    );

    assert!(error < 0.002 && effect > 0.02, "{error} {effect}");
}

#[test]
fn the_kits_axe_is_in_the_knights_hand() {
    let Some(folder) = sample("models") else { return };
    let mut files = PackFiles::bundled();
    for name in
        ["Knight.glb", "kit/Skeleton_Axe.gltf", "kit/Skeleton_Axe.bin", "kit/skeleton_texture.png"]
    {
        files.insert(name, std::fs::read(folder.join(name)).unwrap());
    }
    let (_, models) = files.iter().find(|(path, _)| *path == "models.toml").unwrap();
    let knight = "[axe]\nfile = 'kit/Skeleton_Axe.gltf'\n[knight]\nfile = 'Knight.glb'\nholds = [{ model = 'axe', grip = { bone = 'handslot.r' } }]";
    files.insert("models.toml", format!("{}\n{knight}", String::from_utf8_lossy(models)));
    let pose = |pack: &content::Pack| {
        running_and_striking(pack, "knight", ["Running_A", "1H_Melee_Attack_Chop"])
    };
    let axe = |pack: &content::Pack, pose| {
        let held = pack.models.find("knight").unwrap().attachments[0];
        vec![Actor { model: held.model, socket: held.socket, ..standing(pack, "knight", pose) }]
    };

    let [error, effect] = skinning_error(&files, axe, pose);
    let [knight_error, _] =
        skinning_error(&files, |pack, pose| vec![standing(pack, "knight", pose)], pose);

    assert!(
        error < 0.001 && knight_error < 0.002 && effect > 0.01,
        "{error} {knight_error} {effect}"
    );
    // The knight's own sword hangs from the same bone.
    let pack = content::Pack::load(&files).unwrap();
    let model = &pack.models.find("knight").unwrap().model;
    let matrices = model.matrices(pose(&pack));
    let sword = model.skeleton.nodes.iter().position(|node| node.name == "1H_Sword").unwrap();
    let grip = matrices[pack.sockets[0].joint] * pack.sockets[0].matrix;
    assert!(grip.translation.distance(matrices[sword].translation) < 0.05);
    assert!(model.levels.last().unwrap().indices.len() / 3 <= 96);
}

#[test]
fn a_siege_draws_everyone_in_view_on_medium_and_the_nearest_on_low() {
    let counts = |quality| {
        let case = RenderCase {
            scenario: RenderScenario::Siege,
            views: 2,
            size: SMALL,
            quality,
            frames: 2,
            characters: Some(400),
            baseline: false,
            adapter: Some("null".into()),
            encoder: None,
        };
        let result = render(case).unwrap();
        [result.characters_in_view, result.characters_drawn]
    };

    let [in_view, drawn] = counts(Quality::Medium);
    let [_, drawn_on_low] = counts(Quality::Low);

    assert!(in_view > 150.0 && drawn == in_view, "{drawn} of {in_view}");
    assert!((20.0..=64.0).contains(&drawn_on_low), "{drawn_on_low}");
}

#[test]
fn a_siege_has_no_more_labels_and_marks_than_a_skirmish() {
    let clutter = |battle: Battle| {
        let scenes = [0, 1, 2, 3].map(|view| battle.scene(view, Size::new(1280, 720), true));
        [|it: &Scene| it.labels.len(), |it: &Scene| it.decals.0.len()]
            .map(|count: fn(&Scene) -> usize| scenes.iter().map(count).sum::<usize>())
    };

    let [skirmish, siege] = [100, 1000].map(|characters| clutter(Battle::siege(characters, 4)));

    assert!(
        siege[0] <= skirmish[0] * 3 / 2 && siege[1] <= skirmish[1] * 3 / 2,
        "{skirmish:?} {siege:?}"
    );
}
