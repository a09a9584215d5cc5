//! Who is in a scene, and how each is posed.

use std::f32::consts::{PI, TAU};

use codec::Region;
use content::{Class, Figure, State};
use glam::{Quat, Vec2, Vec3};
use protocol::{
    cost::CROWD_METRES,
    frame::{Conditions, Kind},
    limits::VIEW_METRES,
};
use renderer::scene::{Actor, Camera, POSES_PER_SECOND, Pose, Scene, Shapes};
use replica::{Entity, Mirror, Moment};

use super::{Composition, Pickable, Stage};

/// What one view draws at most, so that a frame's cost is bounded in any crowd.
const MOST_CHARACTERS: usize = 64;
const MOST_MISSILES: usize = 32;
const MOST_AREAS: usize = 12;

/// Characters whose gear is drawn. Each piece costs a model of its own.
pub(super) const MOST_DRESSED: usize = 24;

/// Seconds for which a body lies before it sinks away, and seconds that sinking takes.
const CORPSE_SECONDS: (f32, f32) = (3.5, 0.8);

const FLASH_SECONDS: f32 = 0.12;

/// An entity at its place in this scene.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub(super) entity: &'a Entity,
    pub(super) feet: Vec3,
    pub(super) radians: f32,
    pub(super) is_own: bool,
    /// The moment that it is shown at, which is earlier than the scene's while it is held.
    pub(super) moment: Moment,
    /// From 0 to 1: how much it deserves the encoder's care.
    pub(super) importance: f32,
    /// Smaller matters more.
    pub(super) rank: (u8, u32),
}

/// What a character's class or kind says about it.
pub(super) struct Build<'a> {
    pub(super) model: usize,
    pub(super) figure: &'a Figure,
    pub(super) name: &'a str,
    pub(super) radius: f32,
    pub(super) is_boss: bool,
}

impl<'a> Build<'a> {
    pub(super) fn of(entity: &'a Entity, pack: &'a content::Pack) -> Option<Self> {
        let (model, name, radius, is_boss) = match entity.appearance.kind {
            Kind::Player { class } => (
                &pack.classes[class].model,
                entity.appearance.name.as_deref()?,
                Class::RADIUS,
                false,
            ),
            Kind::Monster { monster } => {
                let monster = &pack.monsters[monster];
                (&monster.model, &*monster.name, monster.radius, monster.boss)
            }
            Kind::Missile { .. } | Kind::Area { .. } => return None,
        };
        Some(Self { model: model.index(), figure: &pack.figures[model], name, radius, is_boss })
    }

    pub(super) fn height(&self) -> f32 {
        self.figure.model.height * self.figure.scale
    }
}

/// Each list has the most important first.
#[derive(Default)]
pub(super) struct Cast<'a> {
    pub(super) characters: Vec<Seen<'a>>,
    pub(super) missiles: Vec<Seen<'a>>,
    pub(super) areas: Vec<Seen<'a>>,
    /// The characters near the player, in the picture or not.
    pub(super) crowd: u16,
    /// The characters in the picture, drawn or not.
    pub(super) in_view: usize,
}

impl<'a> Cast<'a> {
    pub(super) fn all(&mut self) -> impl Iterator<Item = &mut Seen<'a>> {
        self.characters.iter_mut().chain(&mut self.missiles).chain(&mut self.areas)
    }
}

/// The player, their target, bosses and whatever attacks them come first, and then the nearest.
pub(super) fn select<'a>(stage: &Stage, mirror: &'a Mirror, camera: &Camera) -> Cast<'a> {
    let own = stage.avatar.attached.entity;
    let mut cast = Cast::default();
    for entity in mirror.near(stage.own_position, VIEW_METRES * 1.25) {
        let kind = entity.appearance.kind;
        let yet_to_be_cast = !kind.is_character() && stage.seconds_since(entity.appeared) < 0.0;
        let decayed = kind.is_character()
            && entity.status.health == 0
            && entity.id != own
            && sunk(entity, stage) >= 1.0;
        if yet_to_be_cast
            || decayed
            || entity.gone.is_some_and(|gone| stage.seconds_since(gone) >= 0.0)
        {
            continue;
        }
        let (position, radians) =
            if entity.id == own { own_place(entity, stage) } else { entity.place_at(stage.moment) };
        let is_near = kind.is_character()
            && position.distance_squared(stage.own_position) <= CROWD_METRES.powi(2);
        cast.crowd = cast.crowd.saturating_add(is_near.into());
        // The ground's height is costly, so this looks at the player's and leaves room for hills.
        let feet = Vec3::new(position.x, camera.subject.y, position.y);
        if camera
            .sees(feet + Vec3::Y, if matches!(kind, Kind::Area { .. }) { 9.0 } else { 4.5 })
            .is_none()
        {
            continue;
        }
        let attacks_player =
            entity.target == Some(own) && entity.status.conditions.has(Conditions::IN_COMBAT);
        let tier = match kind {
            _ if entity.id == own => 0,
            _ if Some(entity.id) == stage.target || entity.appearance.caster == Some(own) => 1,
            Kind::Monster { monster } if stage.pack().monsters[monster].boss => 1,
            _ if attacks_player => 2,
            _ if kind.is_character() && !entity.is_alive() => 4,
            _ => 3,
        };
        let rank = (tier, position.distance_squared(stage.own_position).to_bits());
        let list = match kind {
            Kind::Missile { .. } => &mut cast.missiles,
            Kind::Area { .. } => &mut cast.areas,
            Kind::Player { .. } | Kind::Monster { .. } => &mut cast.characters,
        };
        let is_own = entity.id == own;
        list.push(Seen {
            entity,
            feet,
            radians,
            is_own,
            moment: stage.moment,
            importance: f32::from(is_own),
            rank,
        });
    }
    cast.in_view = cast.characters.len();
    for (list, most) in [
        (&mut cast.characters, MOST_CHARACTERS),
        (&mut cast.missiles, MOST_MISSILES),
        (&mut cast.areas, MOST_AREAS),
    ] {
        list.sort_unstable_by_key(|seen| (seen.rank, seen.entity.id));
        list.truncate(most);
        list.iter_mut()
            .for_each(|seen| seen.feet = stage.on_ground(Vec2::new(seen.feet.x, seen.feet.z)));
    }
    cast
}

/// The player's own character is where it is predicted to be, and faces where it is steered.
fn own_place(entity: &Entity, stage: &Stage) -> (Vec2, f32) {
    let heading = stage.avatar.heading.direction();
    let known = entity.place_at(stage.moment).1;
    if heading == Vec2::ZERO || !entity.is_alive() || stage.avatar.hud().stunned {
        return (stage.own_position, entity.facing().radians());
    }
    // Meeting the world's older facing part-way turns the character over a few frames.
    let turn = (heading.x.atan2(heading.y) - known + PI).rem_euclid(TAU) - PI;
    (stage.own_position, known + turn * 0.7)
}

/// From 0 to 1: how far a body has sunk away.
fn sunk(entity: &Entity, stage: &Stage) -> f32 {
    entity.died.map_or(1.0, |died| {
        ((stage.seconds_since(died) - CORPSE_SECONDS.0) / CORPSE_SECONDS.1).clamp(0.0, 1.0)
    })
}

pub(super) fn add_character(
    composition: &mut Composition,
    stage: &Stage,
    seen: &Seen,
    is_dressed: bool,
) {
    let Composition { scene, pickables, regions, .. } = composition;
    let entity = seen.entity;
    let Some(build) = Build::of(entity, stage.pack()) else { return };
    let hurt = entity
        .numbers
        .iter()
        .flatten()
        .filter(|number| number.change < 0)
        .map(|number| stage.seconds_since(number.tick));
    let since_hurt = hurt.filter(|seconds| *seconds >= 0.0).fold(f32::INFINITY, f32::min);
    let sunk = if entity.status.health > 0 || seen.is_own { 0.0 } else { sunk(entity, stage) };
    let body = Actor {
        model: build.model,
        pose: pose(seen, build.figure, since_hurt, stage),
        position: seen.feet - Vec3::Y * sunk * build.height() * 0.5,
        turn: Quat::from_rotation_y(seen.radians),
        scale: build.figure.scale,
        flash: if since_hurt < FLASH_SECONDS && !build.is_boss { 0.45 } else { 0.0 },
    };
    scene.actors.push(body);
    if is_dressed {
        let worn = entity.appearance.gear.iter().flatten();
        scene.actors.extend(worn.filter_map(|item| gear(*item, body, stage.pack())));
    }
    add_blob(scene, seen.feet, build.radius * (1.0 - sunk));
    let (centre, depth) = scene.camera.project(seen.feet + Vec3::Y * build.height() / 2.0);
    let radius = (0.4 + build.height() / 2.0) * scene.camera.focal_pixels / depth;
    if entity.is_alive() && !seen.is_own {
        pickables.push(Pickable { id: entity.id, centre, radius });
    }
    let [min, max] = [centre - radius, centre + radius]
        .map(|corner| corner.min(scene.camera.size.to_vec2()).as_uvec2());
    if seen.importance > 0.0 && min.cmplt(max).all() {
        regions.push(Region { min: min.into(), max: max.into(), importance: seen.importance });
    }
}

/// An item's model over its wearer, at the same frame of its own clip of the same name.
fn gear(item: u16, wearer: Actor, pack: &content::Pack) -> Option<Actor> {
    let model = pack.items.items().get(usize::from(item))?.model.as_ref()?;
    let pose = wearer.pose.and_then(|pose| {
        let name = &pack.figures.items()[wearer.model].model.clips[usize::from(pose.clip)].name;
        let clip = pack.figures[model].model.clips.iter().position(|clip| clip.name == *name)?;
        Some(Pose { clip: clip as u16, ..pose })
    });
    Some(Actor { model: model.index(), pose, ..wearer })
}

/// The painted shadow of a body of `radius`.
pub(super) fn add_blob(scene: &mut Scene, feet: Vec3, radius: f32) {
    let around = |side| {
        let (x, z) = (side as f32 * TAU / 8.0).sin_cos();
        feet + Vec3::new(x, 0.0, z) * radius * 1.3
    };
    scene.blobs.polygon((0..8).map(around), Shapes::SHADOW);
}

/// Each `number` is at its own point of the loop, or a crowd would march in step.
pub(super) fn looped(figure: &Figure, state: State, number: usize, stage: &Stage) -> Option<Pose> {
    pose_at(figure, state, |length| {
        Some((stage.clock_seconds() + number as f32 * 0.37) % length.max(0.01))
    })
}

/// `time` is given the length of the state's clip, and picks a point in it. Both are in seconds.
pub(super) fn pose_at(
    figure: &Figure,
    state: State,
    time: impl Fn(f32) -> Option<f32>,
) -> Option<Pose> {
    let clip = figure.clip(state)?;
    let seconds = time(figure.model.clips[clip].seconds)?;
    Some(Pose { clip: clip as u16, frame: (seconds * POSES_PER_SECOND).round() as u16 })
}

fn pose(seen: &Seen, figure: &Figure, since_hurt: f32, stage: &Stage) -> Option<Pose> {
    let entity = seen.entity;
    let once = |state, seconds: f32| {
        pose_at(figure, state, |length| (0.0..length).contains(&seconds).then_some(seconds))
    };
    let looped = |state| looped(figure, state, entity.id.slot(), stage);

    let since_death = entity.died.map_or(f32::INFINITY, |died| stage.seconds_since(died));
    if entity.status.health == 0 && since_death >= 0.0 {
        return pose_at(figure, State::Die, |length| Some(since_death.min(length)));
    }
    let moving = if seen.is_own {
        stage.avatar.shown_at(0.0) != stage.avatar.shown_at(1.0)
    } else {
        entity.is_moving_at(stage.moment)
    };
    // The player's own blow is shown as soon as it is known, ahead of everyone else's.
    let lead = if seen.is_own { 0.05 } else { 0.0 };
    let acting = || {
        entity.used.and_then(|(tick, skill)| {
            once(stage.pack().skills[skill].look.animation, stage.seconds_since(tick) + lead)
        })
    };
    acting()
        .or_else(|| if moving { looped(State::Run) } else { once(State::Hit, since_hurt) })
        .or_else(|| looped(State::Idle))
}
