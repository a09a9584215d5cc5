//! Spaces made of terrain, boxes and pillars.

use std::sync::Arc;

use glam::{BVec3, Quat, Vec2, Vec3};
use proptest::test_runner::{Config, RngSeed};
use realmcast_navigation::*;

pub(crate) const SPEED: f32 = 6.0;

pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

pub(crate) struct Scenery {
    pub(crate) settings: SpaceSettings,
    pub(crate) height: Box<dyn Fn(Vec2) -> f32 + Sync>,
    pub(crate) solids: Vec<Placement>,
}

impl Scenery {
    pub(crate) fn flat(metres: f32) -> Self {
        Self::hilly(metres, |_| 0.0)
    }

    pub(crate) fn hilly(metres: f32, height: impl Fn(Vec2) -> f32 + Sync + 'static) -> Self {
        Self { settings: SpaceSettings::flat(metres), height: Box::new(height), solids: Vec::new() }
    }

    pub(crate) fn without_terrain(mut self) -> Self {
        self.settings.terrain = None;
        self
    }

    pub(crate) fn with(mut self, shape: CollisionShape, position: Vec3, rotation: Quat) -> Self {
        self.solids.push(Placement {
            shape: self.settings.shapes.len() as u32,
            position,
            rotation,
            scale: 1.0,
        });
        self.settings.shapes.push(Some(Arc::new(shape)));
        self
    }

    pub(crate) fn block(self, min: [f32; 3], max: [f32; 3]) -> Self {
        self.with(boxes(&[[min.into(), max.into()]]), Vec3::ZERO, Quat::IDENTITY)
    }

    pub(crate) fn pillar(self, at: Vec2, radius: f32) -> Self {
        let foot = at_height(at, (self.height)(at));
        self.with(
            CollisionShape::prism(Footprint::circle(Vec2::ZERO, radius), 4.0),
            foot,
            Quat::IDENTITY,
        )
    }

    pub(crate) fn bake(&self) -> Space {
        let source = BakeSource { height: &*self.height, solids: &|_, _| self.solids.clone() };
        bake(self.settings.clone(), &source, &|_| {}).unwrap()
    }
}

pub(crate) fn boxes(all: &[[Vec3; 2]]) -> CollisionShape {
    const FACES: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corner = |[min, max]: [Vec3; 2], bits: u32| {
        Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), max, min)
    };
    let vertices: Vec<_> =
        all.iter().flat_map(|ends| (0..8).map(|bits| corner(*ends, bits))).collect();
    let quads = (0..all.len() as u32)
        .flat_map(|index| FACES.map(|face| face.map(|corner| index * 8 + corner)));
    CollisionShape::mesh(&vertices, quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
        .unwrap()
}

pub(crate) fn stand(space: &Space, at: [f32; 3]) -> Walker {
    space.locate(Vec3::from(at)).unwrap_or_else(|| panic!("{at:?} can be stood on"))
}

/// Holds a direction for some ticks, and returns the highest that the feet got.
pub(crate) fn hold(space: &Space, walker: &mut Walker, direction: Vec2, ticks: u32) -> f32 {
    let heights = (0..ticks).map(|_| {
        space.step(walker, direction, SPEED, false);
        walker.position().y
    });
    heights.fold(f32::MIN, f32::max)
}

/// Follows a route as a monster does, and says whether that got there.
pub(crate) fn follow(space: &Space, from: &Walker, to: &Walker, budget: u32) -> bool {
    let plan = |from: &Walker| {
        let mut search = RouteSearch::default();
        search.begin(space, from, to, f32::INFINITY);
        loop {
            match search.advance(space, &mut { budget }) {
                SearchProgress::Searching => {}
                SearchProgress::Found(route) => return route,
                SearchProgress::Unreachable => return Route::default(),
            }
        }
    };
    let mut walker = from.clone();
    let mut route = plan(from);
    for tick in 1..10_000 {
        if tick % 8 == 0 && route.is_blocked(space, &walker) {
            route = plan(&walker);
        }
        let Some(direction) = route.heading(space, &walker, SPEED) else { break };
        space.walk(&mut walker, direction, SPEED);
    }
    walker.position().distance(to.position()) < 0.1
}

pub(crate) fn length(points: &[Vec3]) -> f32 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}
