//! Naming what keeps a character from somewhere.

use glam::{Vec3, Vec3Swizzles};
use navigation::{Placement, Walker};
use protocol::Point;

use super::floors::Floors;
use crate::{Pack, Zone};

/// Metres between the points that are looked at on the way, and how far that goes on.
const STRIDE_METRES: f32 = 0.25;
const STRIDES: u8 = 12;

#[derive(Clone, Copy)]
pub(crate) struct Obstructions<'a> {
    pub(crate) pack: &'a Pack,
    pub(crate) zone: &'a Zone,
    pub(crate) floors: Floors<'a>,
}

impl Obstructions<'_> {
    /// Why nobody can stand at `feet`, to follow "which".
    pub(crate) fn at(self, feet: Vec3) -> String {
        let space = self.floors.space;
        let agent = space.settings().agent;
        let solids = space.geometry(feet.xz(), feet.xz()).flat_map(|(.., solids)| solids);
        let covers = |solid: &Placement| {
            let shape = space.settings().shape(solid);
            let [min, max] = solid.bounds(shape);
            let is_level = feet.y < max.y && feet.y + agent.height > min.y;
            is_level
                && solid
                    .footprint(shape)
                    .is_some_and(|footprint| footprint.distance(feet.xz()) < agent.radius)
        };
        let simple = { solids }.find(covers).map(|solid| self.name(&solid, feet));
        let knee = feet + Vec3::Y * (agent.step + 0.1);
        let around =
            [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| side * (agent.radius + 0.25));
        let touching = || {
            around
                .into_iter()
                .chain([Vec3::Y * (agent.height - agent.step)])
                .find_map(|reach| self.solid_between(knee, knee + reach))
        };
        let enclosing = || {
            self.solid_between(knee, knee + Vec3::Y * 64.0).filter(|_| space.is_inside_solid(feet))
        };
        let cause = simple.or_else(touching).or_else(enclosing).or_else(|| self.ground_at(feet));
        cause.map_or_else(|| "is not on any floor".to_owned(), |cause| format!("is in {cause}"))
    }

    /// Where a walk from `start` towards `goal` ends, and what stops it there.
    pub(crate) fn between(self, start: &Walker, goal: Vec3) -> String {
        let space = self.floors.space;
        let end = space
            .nearest(goal, f32::INFINITY, Some(start))
            .map_or(start.position(), |end| end.position());
        let direction = navigation::at_height((goal - end).xz().normalize_or_zero(), 0.0);
        let knee = end + Vec3::Y * (space.settings().agent.step + 0.1);
        let ahead = |stride: u8| {
            let offset = direction * STRIDE_METRES * f32::from(stride);
            let solid = [0.0, 1.0].into_iter().find_map(|up| {
                self.solid_between(knee + Vec3::Y * up, knee + Vec3::Y * up + offset)
            });
            solid.or_else(|| self.ground_at(end + offset))
        };
        let cause = match (1..=STRIDES).find_map(ahead) {
            Some(cause) if direction != Vec3::ZERO => format!("{cause} is in the way"),
            _ if (goal.y - end.y).abs() > 1.0 => {
                let way = if goal.y > end.y { "up" } else { "down" };
                format!(
                    "it is {:.1} m further {way}, with no stairs or ramp that can be walked",
                    (goal.y - end.y).abs()
                )
            }
            _ => "the floor ends".to_owned(),
        };
        format!("a walk gets as near as {}, where {cause}", Point::from(end))
    }

    fn solid_between(self, from: Vec3, to: Vec3) -> Option<String> {
        let hit = self.floors.space.cast_ray(from, to)?;
        Some(self.name(&hit.solid?, hit.point))
    }

    /// What is wrong with the ground at `feet`, if anything is.
    fn ground_at(self, feet: Vec3) -> Option<String> {
        let Floors { space, ground } = self.floors;
        let settings = space.settings();
        let (height, rise) = ground.surface(feet.xz());
        let degrees = rise.length().atan().to_degrees();
        let is_on_terrain = settings.terrain.is_some() && feet.y < height + 2.0;
        let pond = ground.ponds().find(|(at, radius)| {
            is_on_terrain && at.distance(feet.xz()) < radius + settings.agent.radius
        });
        let floor = if is_on_terrain { height } else { feet.y };
        let edge = feet.xz().min(settings.metres - feet.xz()).min_element();
        Some(match pond {
            Some((at, _)) => format!("the pond at {}", Point::from(at)),
            None if edge < settings.agent.radius => "the zone's edge".to_owned(),
            None if settings.water.is_some_and(|water| water - floor > settings.agent.wade) => {
                "deep water".to_owned()
            }
            None if is_on_terrain && degrees > ground.slope => format!("a slope of {degrees:.0}°"),
            None if is_on_terrain && feet.y < height - 3.0 => {
                format!("the terrain, which is {height:.1} m high there")
            }
            None => return None,
        })
    }

    /// A space's first shapes are those of the pack's models, and the rest are the level's.
    fn name(self, solid: &Placement, point: Vec3) -> String {
        match self.pack.models.ids().get(solid.shape as usize) {
            Some(model) => format!("the prop \"{model}\" at {}", Point::from(solid.position.xz())),
            None => {
                let node = self.zone.level.as_ref().and_then(|level| level.node_at(point));
                node.map_or_else(
                    || "the level".to_owned(),
                    |node| format!("the level's \"{node}\""),
                )
            }
        }
    }
}
