//! What pose a character is in, from what it has done lately.
//!
//! It stands or runs, and over that it acts: with its whole body while it stands, and with its upper
//! body while it runs.

use content::{
    AnimationState, Attachment, ModelAsset, Pack,
    model::{Pose, PoseLayer},
};
use protocol::{TICK_SECONDS, Tick};
use renderer::scene::Actor;
use replica::{Entity, TickTime};

/// How long an action takes to blend in, and out. A blow must show at once.
const FADE_IN_SECONDS: f32 = 0.06;
const FADE_OUT_SECONDS: f32 = 0.12;

/// A state's clip, `seconds` into its loop.
#[inline]
pub fn looped(asset: &ModelAsset, state: AnimationState, seconds: f32) -> Option<PoseLayer> {
    let clip = asset.clip_for(state)?;
    Some(PoseLayer::at(&asset.model, clip, seconds % asset.model.clips[clip].seconds.max(0.01)))
}

/// `stride` is from 0 for standing to 1 for running.
pub(super) fn pose(
    entity: &Entity,
    asset: &ModelAsset,
    pack: &Pack,
    time: TickTime,
    stride: f32,
) -> Pose {
    let model = &*asset.model;
    let since = |tick: Tick| time.since(tick) * TICK_SECONDS;
    let clock = super::loop_seconds(super::clock_seconds(time), entity.id.slot());
    let idle = looped(asset, AnimationState::Idle, clock);
    let run = looped(asset, AnimationState::Run, clock).map(|run| run.weighted([stride; 2]));
    let once = |clip: Option<usize>, tick: Tick, [lower, upper]: [f32; 2]| {
        let seconds = since(tick);
        let left = model.clips[clip?].seconds - seconds;
        let weight = (seconds / FADE_IN_SECONDS).min(left / FADE_OUT_SECONDS).min(1.0);
        (weight > 0.0).then_some(
            PoseLayer::at(model, clip?, seconds).weighted([weight * lower, weight * upper]),
        )
    };
    let standing = 1.0 - stride;
    let skill = |used: Option<(Tick, u8)>| {
        let (tick, skill) = used?;
        let clip = asset.clip(&pack.skills[skill].look.animation);
        once(clip.or(asset.clip_for(AnimationState::Attack)), tick, [standing, 1.0])
    };
    let flinch =
        || once(asset.clip_for(AnimationState::Hit), last_hurt(entity, time)?, [standing; 2]);
    let emote = || {
        let (tick, emote) = entity.last_emote?;
        once(asset.clip(pack.rules.emotes.values().nth(emote.into())?), tick, [standing, 1.0])
    };
    let acting = skill(entity.last_skill);
    let since_death = entity.died.map_or(f32::INFINITY, since);
    let layers = match asset.clip_for(AnimationState::Die) {
        Some(clip) if entity.status.health == 0 && since_death >= 0.0 => {
            let weight = (since_death / FADE_OUT_SECONDS).min(1.0);
            [acting, Some(PoseLayer::at(model, clip, since_death).weighted([weight; 2]))]
        }
        _ => [skill(entity.earlier_skill).or_else(flinch).or_else(emote), acting],
    };
    Pose::blend([idle, run].into_iter().chain(layers).flatten())
}

/// When it last lost health, as of `time`.
pub(super) fn last_hurt(entity: &Entity, time: TickTime) -> Option<Tick> {
    let mut changes = entity.health_changes.iter().flatten();
    changes
        .find(|health| health.change < 0 && time.since(health.tick) >= 0.0)
        .map(|health| health.tick)
}

/// What is held at a socket, or else worn in the same moments of its own clips of the same names.
pub(super) fn attach(attachment: Attachment, wearer: &Actor, pack: &Pack) -> Actor {
    let Attachment { model, socket } = attachment;
    let [theirs, own] = [wearer.model, model].map(|model| &*pack.models[model].model);
    let translated = |layer: PoseLayer| {
        let clip = &theirs.clips[usize::from(layer.clip)];
        let same = own.clips.get(usize::from(layer.clip));
        if same.is_some_and(|same| same.seconds == clip.seconds && same.name == clip.name) {
            return Some(layer);
        }
        let moment = PoseLayer::at(own, own.clip_named(&clip.name)?, layer.seconds(theirs));
        Some(PoseLayer { weights: layer.weights, ..moment })
    };
    let pose = match socket {
        Some(_) => wearer.pose,
        None => Pose::blend(wearer.pose.used_layers().filter_map(translated)),
    };
    Actor { model, pose, socket, ..*wearer }
}
