//! A region as triangles: the constrained Delaunay triangulation of its outlines, with points added
//! greedily until it follows the height of what is built.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use spade::{
    ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation,
    handles::{FixedFaceHandle, FixedVertexHandle, InnerTag},
};

use super::{
    contours::{self, ContourVertex, HEIGHT_ERROR_METRES},
    regions::{Beyond, Region},
};
use crate::{grid::CELL_METRES, tile::Plane};

/// Rounds of adding points, in each of which a triangle may gain one.
const ROUNDS: usize = 16;

/// A convex part of a region.
pub(super) struct Face {
    pub(super) region: u32,
    pub(super) corners: Vec<FaceCorner>,
    /// `None` if it follows the terrain.
    pub(super) plane: Option<Plane>,
}

#[derive(Clone, Copy)]
pub(super) struct FaceCorner {
    pub(super) corner: IVec2,
    pub(super) height: f32,
    /// For the edge from here to the next. `None` for another face of the region.
    pub(super) beyond: Option<Beyond>,
}

impl FaceCorner {
    /// In metres from the tile's corner.
    pub(super) fn point(&self) -> Vec2 {
        self.corner.as_vec2() * CELL_METRES
    }
}

impl HasPosition for FaceCorner {
    type Scalar = f32;

    fn position(&self) -> Point2<f32> {
        self.corner.as_vec2().to_array().into()
    }
}

struct Mesh {
    triangulation: ConstrainedDelaunayTriangulation<FaceCorner>,
    /// The edges of the outlines, each with the region on its left.
    outline: Vec<([FixedVertexHandle; 2], Beyond)>,
}

pub(super) fn triangulate(region: &Region) -> Option<Vec<Face>> {
    let traced = contours::trace(region);
    // Simplifying can, though seldom, still make outlines cross.
    let mut mesh = [false, true].into_iter().find_map(|is_exact| {
        Mesh::new(&contours::simplify(&traced, is_exact)).filter(|mesh| mesh.inside().is_some())
    })?;
    let is_terrain = region.cells().all(|cell| cell.is_terrain);
    for round in 0.. {
        let mut faces = mesh.faces(region.number)?;
        let mut wanted = Vec::new();
        for face in faces.iter_mut().filter(|_| !is_terrain) {
            wanted.extend(fit(face, region));
        }
        if wanted.is_empty() || round == ROUNDS {
            return Some(faces);
        }
        for corner in wanted {
            mesh.triangulation.insert(corner).ok()?;
        }
    }
    None
}

impl Mesh {
    fn new(contours: &[Vec<ContourVertex>]) -> Option<Self> {
        let mut triangulation = ConstrainedDelaunayTriangulation::new();
        let mut outline = Vec::new();
        for contour in contours {
            let insert = |vertex: &ContourVertex| {
                let corner = FaceCorner {
                    corner: vertex.corner,
                    height: vertex.sample.height,
                    beyond: None,
                };
                Some((triangulation.insert(corner).ok()?, vertex.beyond))
            };
            let handles: Vec<_> = contour.iter().map(insert).collect::<Option<_>>()?;
            let edges = handles.iter().circular_tuple_windows();
            outline.extend(edges.map(|((from, beyond), (to, _))| ([*from, *to], *beyond)));
        }
        let is_added = |([from, to], _): &([_; 2], _)| {
            from != to && triangulation.try_add_constraint(*from, *to).len() == 1
        };
        outline.iter().all(is_added).then_some(Self { triangulation, outline })
    }

    /// The triangles within the outlines. `None` unless they are one piece with just those outlines.
    fn inside(&self) -> Option<Vec<FixedFaceHandle<InnerTag>>> {
        let edge = |[from, to]: [FixedVertexHandle; 2]| {
            self.triangulation.get_edge_from_neighbors(from, to)
        };
        let mut is_inside = vec![false; self.triangulation.num_all_faces()];
        let mut inside = Vec::new();
        let mut pending = vec![edge(self.outline.first()?.0)?.face()];
        while let Some(face) = pending.pop() {
            if !std::mem::replace(&mut is_inside[face.index()], true) {
                let face = face.as_inner()?;
                inside.push(face.fix());
                let open =
                    face.adjacent_edges().into_iter().filter(|edge| !edge.is_constraint_edge());
                pending.extend(open.map(|edge| edge.rev().face()));
            }
        }
        let bounds = |(ends, _): &([_; 2], _)| {
            edge(*ends).is_some_and(|edge| {
                is_inside[edge.face().index()] && !is_inside[edge.rev().face().index()]
            })
        };
        self.outline.iter().all(bounds).then_some(inside)
    }

    fn faces(&self, region: u32) -> Option<Vec<Face>> {
        let beyond: FxHashMap<_, _> = self.outline.iter().copied().collect();
        let face = |handle| {
            let corners = self.triangulation.face(handle).adjacent_edges().map(|edge| FaceCorner {
                beyond: beyond.get(&[edge.from().fix(), edge.to().fix()]).copied(),
                ..*edge.from().data()
            });
            Face { region, corners: corners.into(), plane: None }
        };
        Some(self.inside()?.into_iter().map(face).collect())
    }
}

/// Gives a triangle that covers anything built its plane, and returns the point that it misses most.
fn fit(face: &mut Face, region: &Region) -> Option<FaceCorner> {
    let [a, b, c] = [0, 1, 2].map(|index| face.corners[index]);
    let [origin, one, other] =
        [a, b, c].map(|corner| crate::at_height(corner.point(), corner.height));
    let normal: Vec3 = (one - origin).cross(other - origin);
    let rise = -normal.xz() / normal.y;
    let range = [a.height.min(b.height).min(c.height), a.height.max(b.height).max(c.height)];
    let plane = Plane { base: a.height - rise.dot(a.point()), rise, range };

    let min = a.corner.min(b.corner).min(c.corner);
    let max = a.corner.max(b.corner).max(c.corner);
    let mut worst = (HEIGHT_ERROR_METRES, None);
    for corner in iproduct!(min.y..=max.y, min.x..=max.x).map(|(z, x)| IVec2::new(x, z)) {
        let edges = [(a, b), (b, c), (c, a)];
        let sides =
            edges.map(|(from, to)| (to.corner - from.corner).perp_dot(corner - from.corner));
        if sides.iter().any(|side| *side < 0) {
            continue;
        }
        let sample = region.sample(corner);
        if !sample.is_terrain {
            face.plane = Some(plane);
        }
        let point = FaceCorner { corner, height: sample.height, beyond: None };
        let error = (sample.height - plane.height(point.point())).abs();
        let is_on_outline =
            edges.iter().zip(sides).any(|((from, _), side)| side == 0 && from.beyond.is_some());
        if error > worst.0 && sample.cells == 4 && !is_on_outline {
            worst = (error, Some(point));
        }
    }
    worst.1.filter(|_| face.plane.is_some())
}
