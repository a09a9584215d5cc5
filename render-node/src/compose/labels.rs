//! Names, quest marks, health bars and damage numbers.

use content::Color;
use glam::{Vec2, Vec3};
use protocol::frame::{Conditions, EntityKind};
use renderer::scene::{Label, Scene};

use super::{
    SceneContext, camera::is_hidden, characters::CharacterInfo, visibility::VisibleEntity,
};

/// More than these would hide the fight.
const MOST_NAMES: usize = 12;
const MOST_BARS: usize = 24;
const MOST_NUMBERS: usize = 14;

/// Metres from the player within which characters are labelled.
pub(crate) const LABEL_METRES: f32 = 24.0;

const NUMBER_SECONDS: f32 = 0.8;

const FRAME: Color = Color([28, 24, 32]);
const FOE: Color = Color([240, 72, 56]);
const FOE_MARK: &str = "▼";
const FRIEND: Color = Color([96, 220, 104]);
const PARTY_MEMBER: Color = Color([128, 255, 168]);

/// What is written above an NPC or a portal.
pub(super) struct Caption {
    pub(super) top: Vec3,
    pub(super) text: String,
    pub(super) color: Color,
    pub(super) mark: Option<QuestMark>,
}

/// A large letter above a caption.
pub(super) struct QuestMark {
    pub(super) letter: char,
    pub(super) color: Color,
}

pub(super) fn add(
    scene: &mut Scene,
    context: &SceneContext,
    characters: &[VisibleEntity],
    captions: Vec<Caption>,
) {
    let camera = scene.camera;
    // Text grows more slowly than the picture: a small one needs it large to stay legible.
    let unit = ((camera.size.pixels() as f32).sqrt() / 480.0).powf(0.65);
    let text_pixels = (10.0 * unit).round();
    // Captions come first, so that a crowd around an NPC cannot push the name aside.
    let is_shown = |caption: &Caption| {
        caption.top.distance(camera.subject) < LABEL_METRES
            && !is_hidden(&context.avatar.layout, &camera, caption.top - Vec3::Y * 0.5)
    };
    let add_caption = |caption| add_caption(scene, caption, text_pixels);
    let mut names: Vec<_> = captions.into_iter().filter(is_shown).filter_map(add_caption).collect();
    let most_names = names.len() + MOST_NAMES;
    let is_crowded = characters.iter().any(|visible| !visible.stands_out);
    let mut bars = 0;
    let mut numbers = Vec::new();
    let party = context.avatar.hud().party;
    let distance = |visible: &VisibleEntity| visible.feet.distance(camera.subject);
    for visible in
        characters.iter().filter(|visible| !visible.is_hidden && distance(visible) < LABEL_METRES)
    {
        let entity = visible.entity;
        let Some(info) = CharacterInfo::of(entity, context.pack()) else { continue };
        let (head, depth) = camera.project(visible.feet + Vec3::Y * (info.height() + 0.25));
        if depth < 1.0 {
            continue;
        }
        let then = context.at(visible.time);
        numbers.extend(damage_numbers(visible, &then, head, text_pixels, is_crowded));
        if !entity.is_alive() || !visible.stands_out {
            continue;
        }
        let is_foe = context.avatar.is_foe(entity);
        let is_target = Some(entity.id) == context.target;
        let half = (Vec2::new(if info.is_boss { 30.0 } else { 12.0 }, 1.4) * unit).round();
        let mut top = head.round();
        let is_in_combat = entity.status.conditions.has(Conditions::IN_COMBAT);
        if bars < MOST_BARS && (is_target || is_in_combat || entity.status.health < u8::MAX) {
            let min = top - half;
            let size = half * 2.0 + Vec2::Y;
            let width = (size.x * f32::from(entity.status.health) / 255.0).ceil();
            let color = if is_foe { FOE } else { FRIEND };
            scene.labels.push(Label::Box { min: min - 1.0, max: min + size + 1.0, color: FRAME });
            scene.labels.push(Label::Box { min, max: min + size.with_x(width), color });
            bars += 1;
            top.y = min.y - 3.0;
        }
        let half_width = half_width(info.name, text_pixels);
        // In a crowd, a name keeps clear of the bars and marks around others too.
        let spacing = text_pixels * if is_crowded { 2.0 } else { 1.0 };
        let is_player = matches!(entity.appearance.kind, EntityKind::Player { .. });
        let is_near = distance(visible) < LABEL_METRES * 0.6;
        let notable = is_player || is_target || info.is_boss || is_near;
        if notable && names.len() < most_names && !collides(&names, (top, half_width), spacing) {
            let color = match (visible.is_own, is_foe) {
                (true, _) => Color([255, 255, 255]),
                _ if party.is_some() && entity.appearance.party == party => PARTY_MEMBER,
                (false, true) => Color([255, 206, 170]),
                (false, false) => Color([176, 226, 255]),
            };
            scene.labels.push(text_label(top, info.name, text_pixels, color));
            // Colour alone would not tell a foe from a friend for everyone.
            let above = top - Vec2::Y * text_pixels;
            scene.labels.extend(is_foe.then(|| text_label(above, FOE_MARK, text_pixels, FOE)));
            names.push((top, half_width));
        }
    }
    // In a crowd, one that would cover a name or another number is left out.
    let is_clear = |number: &Label| {
        let Label::Text { foot, ref text, pixels, .. } = *number else { return true };
        let place = (foot, half_width(text, pixels.into()));
        let is_clear = !is_crowded || !collides(&names, place, pixels.into());
        names.extend(is_clear.then_some(place));
        is_clear
    };
    scene.labels.extend(numbers.into_iter().filter(is_clear).take(MOST_NUMBERS));
}

/// Each text is its foot and its half width.
fn collides(texts: &[(Vec2, f32)], (foot, half_width): (Vec2, f32), text_pixels: f32) -> bool {
    texts.iter().any(|(other, other_half)| {
        (foot - *other).abs().cmplt(Vec2::new(half_width + other_half, text_pixels + 1.0)).all()
    })
}

/// Returns the foot and the half width of its text, if it is in front of the camera.
fn add_caption(scene: &mut Scene, caption: Caption, text_pixels: f32) -> Option<(Vec2, f32)> {
    let Caption { top, text, color, mark } = caption;
    let (foot, depth) = scene.camera.project(top + Vec3::Y * 0.25);
    if depth < 1.0 {
        return None;
    }
    let foot = foot.round();
    let half_width = half_width(&text, text_pixels);
    scene.labels.push(text_label(foot, text, text_pixels, color));
    let above = foot - Vec2::Y * (text_pixels * 1.3).round();
    let mark = mark.map(|mark| text_label(above, mark.letter, text_pixels * 3.0, mark.color));
    scene.labels.extend(mark);
    Some((foot, half_width))
}

fn text_label(foot: Vec2, text: impl Into<String>, pixels: f32, color: Color) -> Label {
    Label::Text { foot, text: text.into(), pixels: pixels as u8, color }
}

fn half_width(text: &str, text_pixels: f32) -> f32 {
    text.chars().count() as f32 * text_pixels * 0.33
}

/// The numbers that float up from a character. Those that concern the player are larger, and in a
/// crowd they are the only ones.
fn damage_numbers<'a>(
    visible: &'a VisibleEntity,
    context: &'a SceneContext,
    head: Vec2,
    text_pixels: f32,
    is_crowded: bool,
) -> impl Iterator<Item = Label> + 'a {
    visible.entity.health_changes.iter().flatten().filter_map(move |health| {
        let progress = Some(context.stepped_seconds_since(health.tick) / NUMBER_SECONDS)
            .filter(|progress| (0.0..1.0).contains(progress))?;
        let by_player = health.source == Some(context.avatar.attached.entity);
        let (text, color) = match health.change {
            0 => return None,
            _ if is_crowded && !by_player && !visible.is_own => return None,
            healed @ 1.. => (format!("+{healed}"), Color([140, 255, 150])),
            hurt if visible.is_own => (hurt.to_string(), Color([255, 104, 88])),
            hurt if by_player => ((-hurt).to_string(), Color([255, 226, 84])),
            hurt => ((-hurt).to_string(), Color([244, 240, 232])),
        };
        let drift = Vec2::new((health.tick.0 % 5) as f32 - 2.0, -3.2)
            * text_pixels
            * (0.45 + 0.55 * progress.sqrt());
        let pixels = text_pixels * if by_player || visible.is_own { 1.6 } else { 1.1 };
        Some(text_label((head + drift).round(), text, pixels, color))
    })
}
