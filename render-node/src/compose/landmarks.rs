//! Villagers and portals, which belong to a zone's layout and are not entities.

use std::f32::consts::TAU;

use content::{Color, Portal, Post, State, Task};
use glam::{Quat, Vec2, Vec3};
use renderer::scene::{Actor, Camera, Light, Scene, TintedVertex, tint};

use super::{
    Stage, cast,
    labels::{Caption, Mark},
};
use crate::errands;

/// What one view draws at most, the nearest first.
const MOST_VILLAGERS: usize = 16;
const MOST_PORTALS: usize = 4;

const VILLAGER: Color = Color([255, 236, 160]);
const GOLD: Color = Color([255, 200, 32]);
const SILVER: Color = Color([214, 220, 228]);
const PORTAL: Color = Color([150, 96, 255]);
const PORTAL_RIM: Color = Color([222, 204, 255]);

const RING_SIDES: u32 = 20;
const MOTES: u8 = 8;

/// Adds those that are in view, and returns what is to be written above them.
pub(super) fn add(scene: &mut Scene, stage: &Stage) -> Vec<Caption> {
    let layout = &stage.avatar.layout;
    let camera = scene.camera;
    let mut captions = Vec::new();
    for post in in_view(&layout.villagers, |post| post.at, &camera).take(MOST_VILLAGERS) {
        captions.push(add_villager(scene, stage, post));
    }
    for portal in in_view(&layout.portals, |portal| portal.at, &camera).take(MOST_PORTALS) {
        captions.push(add_portal(scene, stage, portal));
    }
    captions
}

/// The nearest first.
fn in_view<'a, T>(
    things: &'a [T],
    place: fn(&T) -> Vec2,
    camera: &Camera,
) -> std::vec::IntoIter<&'a T> {
    // The ground's height is costly, so this looks at the player's and leaves room for hills.
    let middle = |thing: &T| Vec3::new(place(thing).x, camera.subject.y + 1.0, place(thing).y);
    let mut seen: Vec<_> =
        things.iter().filter(|thing| camera.sees(middle(thing), 6.0).is_some()).collect();
    seen.sort_by_key(|thing| middle(thing).distance_squared(camera.subject).to_bits());
    seen.into_iter()
}

fn add_villager(scene: &mut Scene, stage: &Stage, post: &Post) -> Caption {
    let villager = &stage.pack().villagers[post.villager];
    let figure = &stage.pack().figures[&villager.model];
    let feet = stage.on_ground(post.at);
    scene.actors.push(Actor {
        model: villager.model.index(),
        pose: cast::looped(figure, State::Idle, post.villager.into(), stage),
        position: feet,
        turn: Quat::from_rotation_y(post.radians),
        scale: figure.scale,
        flash: 0.0,
    });
    cast::add_blob(scene, feet, content::Class::RADIUS);
    Caption {
        top: feet + Vec3::Y * figure.model.height * figure.scale,
        text: villager.name.clone(),
        color: VILLAGER,
        mark: mark(stage, post.villager),
    }
}

/// Gold for a reward or a new quest, and silver for someone whom a quest sends the player to.
fn mark(stage: &Stage, villager: u16) -> Option<Mark> {
    let pack = stage.pack();
    let sheet = &**stage.avatar.sheet();
    let is_sought =
        |task: &Task| matches!(task, Task::Talk(whom) if whom.index() == usize::from(villager));
    if errands::awaits(pack, sheet, villager).any(|done| pack.quests[done.quest].is_met(done)) {
        Some(Mark { letter: '?', color: GOLD })
    } else if errands::offers(pack, sheet, villager).next().is_some() {
        Some(Mark { letter: '!', color: GOLD })
    } else {
        let mut tasks = sheet.quests.iter().flat_map(|quest| errands::tasks_left(pack, quest));
        tasks.any(is_sought).then_some(Mark { letter: '?', color: SILVER })
    }
}

/// A portal is entered from any side, so its ring stands facing the camera.
fn add_portal(scene: &mut Scene, stage: &Stage, portal: &Portal) -> Caption {
    let layout = &stage.avatar.layout;
    let camera = scene.camera;
    let seconds = stage.clock_seconds();
    let radius = portal.radius.clamp(1.2, 2.0);
    let centre = stage.on_ground(portal.at) + Vec3::Y * radius * 1.1;
    let place = |angle: f32, share: f32| {
        centre + (camera.right * angle.cos() + Vec3::Y * angle.sin()) * radius * share
    };
    let edges = [portal.radius * 0.88, portal.radius];
    scene.decals.ring(layout, portal.at, edges, tint(PORTAL, 0.8));

    // From the middle outwards: a share of the radius, a colour and an opacity.
    let stops =
        [(0.0, PORTAL, 0.15), (0.78, PORTAL, 0.7), (0.92, PORTAL_RIM, 1.0), (1.12, PORTAL, 0.0)];
    for pair in stops.windows(2) {
        scene.particles.band(RING_SIDES, |along| {
            let angle = along * TAU;
            let swirl = 0.85 + 0.15 * (angle * 3.0 - seconds * 3.0).sin();
            [pair[0], pair[1]].map(|(share, color, opacity)| TintedVertex {
                position: place(angle, share),
                color: tint(color, opacity * swirl),
            })
        });
    }
    for mote in (0..MOTES).map(|mote| f32::from(mote) / f32::from(MOTES)) {
        let life = (seconds * 0.4 + mote * 3.0).fract();
        let half_size = Vec2::splat(0.5 * life * (1.0 - life));
        let at = place(mote * TAU + life * 2.5, 1.0 - life);
        scene.particles.spark(&camera, at, half_size, 0.0, tint(PORTAL_RIM, 0.95));
    }
    scene.lights.push(Light { position: centre, radius: radius * 4.0, color: PORTAL.to_vec3() });

    let beyond = &stage.pack().zones.items()[portal.to].name;
    let text = match stage.avatar.sheet().level < portal.level {
        true => format!("{beyond} (level {})", portal.level),
        false => beyond.clone(),
    };
    Caption { top: centre + Vec3::Y * radius, text, color: PORTAL_RIM, mark: None }
}
