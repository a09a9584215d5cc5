//! Following a straight line across the mesh's polygons, as Detour's `raycast` does.

use glam::{Vec2, Vec3Swizzles};

use crate::{
    Space, Walker, at_height,
    foothold::Foothold,
    tile::{BorderEdge, EdgeLink},
};

/// A walk keeps this far from a wall, which is more than a position's rounding in the largest zone.
pub(crate) const SKIN_METRES: f32 = 0.004;

/// An edge of the mesh that a walk ran into.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    /// A point of it.
    pub(crate) origin: Vec2,
    /// Towards the walkable side.
    pub(crate) normal: Vec2,
}

impl Space {
    /// Where a straight walk towards `goal` ends: there, or at the first wall.
    pub fn walk_straight(&self, from: &Walker, goal: Vec2) -> Walker {
        let mut walker = from.footing();
        self.trace(&mut walker, goal);
        walker
    }

    /// Whether a straight walk gets to `goal`, and not to a floor above or below it.
    pub fn is_straight_walk(&self, from: &Walker, goal: glam::Vec3) -> bool {
        let mut walker = from.footing();
        let is_clear = self.trace(&mut walker, goal.xz()).is_none();
        is_clear && (walker.position.y - goal.y).abs() < self.settings().agent.height * 0.75
    }

    /// [`Self::trace`] for one tick's step, of which many will follow.
    #[inline(always)]
    pub(crate) fn trace_step(&self, walker: &mut Walker, goal: Vec2) -> Option<Wall> {
        if walker.step_within_foothold(goal) { None } else { self.change_foothold(walker, goal) }
    }

    fn change_foothold(&self, walker: &mut Walker, goal: Vec2) -> Option<Wall> {
        let wall = self.trace(walker, goal);
        walker.foothold = Foothold::at(&walker.tile, walker.polygon, walker.position.xz());
        wall
    }

    /// Moves `walker` straight towards `goal`, and returns the wall that stopped it.
    #[inline]
    pub(crate) fn trace(&self, walker: &mut Walker, goal: Vec2) -> Option<Wall> {
        let local = goal - walker.tile.origin;
        if walker.tile.polygons[usize::from(walker.polygon)].contains(local) {
            walker.position = at_height(goal, walker.tile.height(walker.polygon, local));
            return None;
        }
        self.trace_polygons(walker, goal)
    }

    fn trace_polygons(&self, walker: &mut Walker, goal: Vec2) -> Option<Wall> {
        walker.foothold = None;
        let start = walker.position.xz();
        let mut reached = 0.0;
        // Rounding can send a line that passes through a corner round and round it.
        let mut crossings = 32 + (start.distance(goal) * 16.0) as u32;
        let wall = loop {
            let tile = &walker.tile;
            let from = start - tile.origin;
            let to = goal - tile.origin;
            let mut exit: Option<(f32, [Vec2; 2], EdgeLink)> = None;
            for (ends, link) in tile.polygons[usize::from(walker.polygon)].edges() {
                let [inside, inside_after] =
                    [from, to].map(|point| (ends[1] - ends[0]).perp_dot(point - ends[0]));
                if inside_after < 0.0 {
                    let share = if inside > 0.0 { inside / (inside - inside_after) } else { 0.0 };
                    if exit.is_none_or(|(first, ..)| share < first) {
                        exit = Some((share, ends, link));
                    }
                }
            }
            let Some((share, ends, link)) = exit else { break None };
            reached = share.max(reached);
            crossings -= 1;
            if let Some(next) = link.polygon().filter(|_| crossings > 0) {
                walker.polygon = next;
                continue;
            }
            let mut beyond = None;
            if link == EdgeLink::BORDER && crossings > 0 {
                let edge = BorderEdge::new(walker.polygon, ends);
                let along =
                    from.lerp(to, share)[1 - edge.side % 2].clamp(edge.span[0], edge.span[1]);
                self.across(tile, edge, |next, polygon, span| {
                    if (span[0]..=span[1]).contains(&along) {
                        beyond = Some((next.clone(), polygon));
                    }
                });
            }
            match beyond {
                Some(next) => {
                    (walker.tile, walker.polygon) = next;
                    walker.tile_index = walker.tile.index;
                }
                None => {
                    break Some(Wall {
                        origin: tile.origin + ends[0],
                        normal: (ends[1] - ends[0]).perp().normalize(),
                    });
                }
            }
        };
        let mut end = goal;
        if wall.is_some() {
            // Being strictly inside keeps the next step from starting on the wrong side of a corner.
            let polygon = &walker.tile.polygons[usize::from(walker.polygon)];
            let stop = polygon.nearest(start + (goal - start) * reached - walker.tile.origin);
            let inside = stop.move_towards(polygon.centre(), SKIN_METRES) + walker.tile.origin;
            end = start + (inside - start).clamp_length_max(start.distance(goal));
        }
        walker.position =
            at_height(end, walker.tile.height(walker.polygon, end - walker.tile.origin));
        wall
    }
}
