//! Cutting a level into compact pieces, each of which is culled, simplified or hit by itself.

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use meshopt::SimplifyOptions;
use navigation::CollisionShape;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::model::{
    import::Simplifier,
    material::Surface,
    mesh::{LodMesh, Vertex},
};

/// A piece is cut in two while it has more triangles than this, or is wider and not yet trivial.
const PIECE_TRIANGLES: usize = 4096;
const PIECE_METRES: f32 = 24.0;
const TRIVIAL_TRIANGLES: usize = 16;

/// Fog and light are worked out at the corners, so no edge stays longer than this, unless that
/// would cut the level's width into more parts than the second.
const EDGE_METRES: f32 = 6.0;
const MOST_CUTS: f32 = 128.0;

/// Triangles that cutting long edges may add, whatever the level.
const MOST_ADDED_TRIANGLES: usize = 1_000_000;

/// Metres by which each level of detail may stray.
const LEVEL_ERRORS: [f32; 5] = [0.015, 0.04, 0.1, 0.3, 1.0];

#[derive(Debug)]
pub struct LevelPiece {
    /// The corners of the box around it.
    pub bounds: [Vec3; 2],
    full: LodMesh,
    simpler: OnceLock<Vec<LodMesh>>,
}

impl LevelPiece {
    /// From the fullest to the simplest.
    pub fn levels(&self) -> impl Iterator<Item = &LodMesh> {
        std::iter::once(&self.full).chain(self.simpler())
    }

    /// The simplest mesh that strays by at most `metres`, and its number among the piece's.
    pub fn mesh(&self, metres: f32) -> (usize, &LodMesh) {
        let levels = self.levels().enumerate();
        levels.take_while(|(_, level)| level.error <= metres).last().unwrap_or((0, &self.full))
    }

    /// Only those that save enough to be worth their memory.
    pub(super) fn simpler(&self) -> &[LodMesh] {
        self.simpler.get_or_init(|| {
            let positions = self.full.vertices.iter().map(|vertex| vertex.position);
            let simplifier = Simplifier::new(&self.full, positions.collect());
            let mut levels: Vec<LodMesh> = Vec::new();
            for error in LEVEL_ERRORS {
                // A piece's rim stays as it is, so that no crack opens towards the next.
                let level = simplifier.within(error, SimplifyOptions::LockBorder);
                if level.indices.len() * 4 < levels.last().unwrap_or(&self.full).indices.len() * 3 {
                    levels.push(level);
                }
            }
            levels
        })
    }
}

/// A triangle, with its position in the level's materials.
type Textured = ([u32; 3], Option<usize>);

pub(super) fn to_draw(mesh: LodMesh) -> Vec<LevelPiece> {
    let LodMesh { mut vertices, indices, submeshes, .. } = mesh;
    let mut triangles: Vec<Textured> = Vec::new();
    for submesh in submeshes {
        let (own, _) =
            indices[submesh.indices.start as usize..submesh.indices.end as usize].as_chunks();
        triangles.extend(own.iter().map(|corners| (*corners, submesh.material)));
    }
    cut_long_edges(&mut vertices, &mut triangles);
    let groups = split(&mut triangles, &|(corners, _)| {
        corners.map(|corner| vertices[corner as usize].position).iter().sum::<Vec3>() / 3.0
    });
    let piece =
        |group: &mut [Textured]| {
            group.sort_by_key(|(_, material)| *material);
            let mut full = LodMesh::default();
            let mut renumbered = FxHashMap::default();
            for alike in group.chunk_by(|(_, one), (_, other)| one == other) {
                let corners = alike.iter().flat_map(|(corners, _)| corners);
                full.indices.extend(corners.map(|corner| {
                    renumber(*corner, &vertices, &mut full.vertices, &mut renumbered)
                }));
                full.end_submesh(alike[0].1);
            }
            LevelPiece {
                bounds: bounds(full.vertices.iter().map(|vertex| vertex.position)),
                full,
                simpler: OnceLock::new(),
            }
        };
    groups.into_par_iter().map(piece).collect()
}

pub(super) fn to_collide_with(
    positions: &[Vec3],
    mut triangles: Vec<[u32; 3]>,
) -> Vec<Arc<CollisionShape>> {
    let groups = split(&mut triangles, &|corners| {
        corners.map(|corner| positions[corner as usize]).iter().sum::<Vec3>() / 3.0
    });
    let shape = |group: &mut [[u32; 3]]| {
        let mut own = Vec::new();
        let mut renumbered = FxHashMap::default();
        let triangles = group.iter().map(|corners| {
            corners.map(|corner| renumber(corner, positions, &mut own, &mut renumbered))
        });
        let triangles = triangles.collect();
        CollisionShape::mesh(&own, triangles).map(Arc::new)
    };
    groups.into_par_iter().filter_map(shape).collect()
}

/// The position in `own` of one of `all`, which is copied there when it is first asked for.
fn renumber<T: Copy>(
    index: u32,
    all: &[T],
    own: &mut Vec<T>,
    known: &mut FxHashMap<u32, u32>,
) -> u32 {
    *known.entry(index).or_insert_with(|| {
        own.push(all[index as usize]);
        own.len() as u32 - 1
    })
}

fn bounds(points: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    points.fold([Vec3::MAX, Vec3::MIN], |[min, max], point| [min.min(point), max.max(point)])
}

/// The leaves of a k-d tree over the triangles' centres.
fn split<'a, T: Send>(
    triangles: &'a mut [T],
    centre: &(impl Fn(&T) -> Vec3 + Sync),
) -> Vec<&'a mut [T]> {
    let [min, max] = bounds(triangles.iter().map(centre));
    let size = max - min;
    let is_compact = size.max_element() <= PIECE_METRES || triangles.len() <= TRIVIAL_TRIANGLES;
    if triangles.len() <= PIECE_TRIANGLES && is_compact {
        return Vec::from_iter(Some(triangles).filter(|triangles| !triangles.is_empty()));
    }
    let axis = size.max_position();
    let half = triangles.len() / 2;
    triangles.select_nth_unstable_by(half, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
    let (low, high) = triangles.split_at_mut(half);
    let (mut low, high) = rayon::join(|| split(low, centre), || split(high, centre));
    low.extend(high);
    low
}

/// Halves each edge that is too long. That depends on the edge alone, so neighbours stay joined.
fn cut_long_edges(vertices: &mut Vec<Vertex>, triangles: &mut Vec<Textured>) {
    let [min, max] = bounds(vertices.iter().map(|vertex| vertex.position));
    let longest = EDGE_METRES.max((max - min).max_element() / MOST_CUTS);
    let limit = triangles.len() + MOST_ADDED_TRIANGLES;
    let mut middles = FxHashMap::default();
    let mut next = 0;
    while next < triangles.len() && triangles.len() < limit {
        let ([a, b, c], material) = triangles[next];
        let length = |[from, to, _]: &[u32; 3]| {
            vertices[*from as usize].position.distance(vertices[*to as usize].position)
        };
        let turns = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
        let Some([from, to, apex]) =
            turns.max_by_key(|turn| length(turn).to_bits()).filter(|turn| length(turn) > longest)
        else {
            next += 1;
            continue;
        };
        let middle = *middles.entry([from.min(to), from.max(to)]).or_insert_with(|| {
            let [from, to] = [from, to].map(|end| vertices[end as usize]);
            let normal = (from.normal + to.normal).normalize_or(from.normal);
            let color = crate::Color::from_vec3(
                from.surface.color.to_vec3().midpoint(to.surface.color.to_vec3()),
            );
            let opacity = from.surface.opacity.midpoint(to.surface.opacity);
            vertices.push(Vertex {
                position: from.position.midpoint(to.position),
                uvs: [0, 1].map(|set| from.uvs[set].midpoint(to.uvs[set])),
                normal,
                tangent: [0, 1, 2, 3].map(|part| from.tangent[part].midpoint(to.tangent[part])),
                surface: Surface { color, opacity, ..from.surface },
                ..from
            });
            vertices.len() as u32 - 1
        });
        triangles[next] = ([from, middle, apex], material);
        triangles.push(([middle, to, apex], material));
    }
}
