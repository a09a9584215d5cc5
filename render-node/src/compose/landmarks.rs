//! NPCs and portals, which belong to a zone's layout and are not entities.

use std::f32::consts::TAU;

use content::{AnimationState, Color, NpcSpawn, Pack, Portal, QuestTask, ZoneLayout, model::Pose};
use glam::{Quat, Vec2, Vec3};
use itertools::Itertools;
use protocol::play::Sheet;
use renderer::scene::{Actor, Camera, PointLight, Scene, TintedVertex, tint};

use super::{
    animation, characters,
    labels::{Caption, QuestMark},
};
use crate::quests;

/// What one view draws at most, the nearest first, on `low` and where it sees far.
const MOST_NPCS: [usize; 2] = [16, 256];
const MOST_PORTALS: usize = 4;

const NPC: Color = Color([255, 236, 160]);
const GOLD: Color = Color([255, 200, 32]);
const SILVER: Color = Color([214, 220, 228]);
const PORTAL: Color = Color([150, 96, 255]);
const PORTAL_RIM: Color = Color([222, 204, 255]);

const RING_SIDES: u32 = 20;
const MOTES: u8 = 8;

/// Adds those that are in view, and returns what is to be written above them for the player with `sheet`.
pub(super) fn add(
    scene: &mut Scene,
    layout: &ZoneLayout,
    sheet: Option<&Sheet>,
    sees_far: bool,
) -> Vec<Caption> {
    let camera = scene.camera;
    let mut captions = Vec::new();
    for spawn in
        in_view(&layout.npcs, |spawn| spawn.at, &camera).take(MOST_NPCS[usize::from(sees_far)])
    {
        captions.push(add_npc(scene, layout, sheet, spawn));
    }
    for portal in in_view(&layout.portals, |portal| portal.at, &camera).take(MOST_PORTALS) {
        captions.push(add_portal(scene, layout, sheet, portal));
    }
    captions
}

/// The nearest first.
fn in_view<'a, T>(all: &'a [T], at: fn(&T) -> Vec3, camera: &Camera) -> std::vec::IntoIter<&'a T> {
    let middle = |thing: &T| at(thing) + Vec3::Y;
    let visible = all.iter().filter(|thing| camera.visible_depth(middle(thing), 6.0).is_some());
    visible.sorted_by_key(|thing| middle(thing).distance_squared(camera.subject).to_bits())
}

fn add_npc(
    scene: &mut Scene,
    layout: &ZoneLayout,
    sheet: Option<&Sheet>,
    spawn: &NpcSpawn,
) -> Caption {
    let npc = &layout.pack().npcs[spawn.npc];
    let asset = &layout.pack().models[&npc.model];
    let feet = spawn.at;
    let idle = animation::looped(
        asset,
        AnimationState::Idle,
        super::loop_seconds(scene.seconds, spawn.npc.into()),
    );
    let at_rest =
        super::actor(layout.pack(), &npc.model, feet, Quat::from_rotation_y(spawn.radians));
    let body = Actor { pose: Pose::blend(idle), ..at_rest };
    scene.actors.push(body);
    scene.actors.extend(
        asset.attachments.iter().map(|held| animation::attach(*held, &body, layout.pack())),
    );
    if feet.y < scene.camera.eye.y {
        characters::add_blob(scene, feet, content::Class::RADIUS);
    }
    let top = feet + Vec3::Y * asset.model.height * asset.scale;
    Caption {
        top,
        text: npc.name.clone(),
        color: NPC,
        mark: sheet.and_then(|sheet| mark(layout.pack(), sheet, spawn.npc)),
    }
}

/// Gold for a reward or a new quest, and silver for someone whom a quest sends the player to.
fn mark(pack: &Pack, sheet: &Sheet, npc: u16) -> Option<QuestMark> {
    let is_sought = |task: &QuestTask| matches!(task, QuestTask::Talk(whom) if whom.index() == usize::from(npc));
    if quests::turn_ins(pack, sheet, npc).any(|done| pack.quests[done.quest].is_complete(done)) {
        Some(QuestMark { letter: '?', color: GOLD })
    } else if quests::offers(pack, sheet, npc).next().is_some() {
        Some(QuestMark { letter: '!', color: GOLD })
    } else {
        let mut tasks = sheet.quests.iter().flat_map(|quest| quests::tasks_left(pack, quest));
        tasks.any(is_sought).then_some(QuestMark { letter: '?', color: SILVER })
    }
}

/// A portal is entered from any side, so its ring stands facing the camera.
fn add_portal(
    scene: &mut Scene,
    layout: &ZoneLayout,
    sheet: Option<&Sheet>,
    portal: &Portal,
) -> Caption {
    let camera = scene.camera;
    let seconds = scene.seconds;
    let radius = portal.radius.clamp(1.2, 2.0);
    let centre = portal.at + Vec3::Y * radius * 1.1;
    let on_ring = |angle: f32, share: f32| {
        centre + (camera.right * angle.cos() + Vec3::Y * angle.sin()) * radius * share
    };
    let edges = [portal.radius * 0.88, portal.radius];
    scene.decals.ring(layout, portal.at, edges, tint(PORTAL, 0.8));

    // From the middle outwards: a share of the radius, a colour and an opacity.
    let stops =
        [(0.0, PORTAL, 0.15), (0.78, PORTAL, 0.7), (0.92, PORTAL_RIM, 1.0), (1.12, PORTAL, 0.0)];
    for pair in stops.windows(2) {
        scene.particles.strip(RING_SIDES, |along| {
            let angle = along * TAU;
            let swirl = 0.85 + 0.15 * (angle * 3.0 - seconds * 3.0).sin();
            [pair[0], pair[1]].map(|(share, color, opacity)| TintedVertex {
                position: on_ring(angle, share),
                color: tint(color, opacity * swirl),
            })
        });
    }
    for mote in (0..MOTES).map(|mote| f32::from(mote) / f32::from(MOTES)) {
        let life = (seconds * 0.4 + mote * 3.0).fract();
        let half_size = Vec2::splat(0.5 * life * (1.0 - life));
        let at = on_ring(mote * TAU + life * 2.5, 1.0 - life);
        scene.particles.billboard(&camera, at, half_size, 0.0, tint(PORTAL_RIM, 0.95));
    }
    let color = PORTAL.to_vec3();
    scene.lights.push(PointLight { position: centre, radius: radius * 4.0, color });

    let beyond = &layout.pack().zones.items()[portal.to].name;
    let text = match sheet.is_some_and(|sheet| sheet.level < portal.level) {
        true => format!("{beyond} (level {})", portal.level),
        false => beyond.clone(),
    };
    Caption { top: centre + Vec3::Y * radius, text, color: PORTAL_RIM, mark: None }
}
