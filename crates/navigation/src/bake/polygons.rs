//! Merging triangles into convex polygons, after Hertel and Mehlhorn, and linking those.

use std::cmp::Reverse;

use glam::IVec2;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    regions::Beyond,
    triangulation::{Face, FaceCorner},
};
use crate::tile::{EdgeLink, MAX_CORNERS, Plane, Polygon, Tile};

/// Faces are merged if one's plane fits the other's corners within this.
const COPLANAR_METRES: f32 = 0.03;

/// An edge's region and its two ends.
type EdgeKey = (u32, [IVec2; 2]);

fn edges(face: &Face) -> impl Iterator<Item = (EdgeKey, Option<Beyond>)> {
    face.corners
        .iter()
        .circular_tuple_windows()
        .map(|(from, to)| ((face.region, [from.corner, to.corner]), from.beyond))
}

fn owners(faces: &[Face]) -> FxHashMap<EdgeKey, usize> {
    faces
        .iter()
        .enumerate()
        .flat_map(|(index, face)| edges(face).map(move |(key, _)| (key, index)))
        .collect()
}

/// Takes out the longest edges first, wherever what is left is convex.
pub(super) fn merge(faces: Vec<Face>) -> Vec<Face> {
    let mut owners = owners(&faces);
    let inner = faces
        .iter()
        .flat_map(edges)
        .filter(|((_, [from, to]), beyond)| beyond.is_none() && from.to_array() < to.to_array());
    let mut inner: Vec<EdgeKey> = inner.map(|(key, _)| key).collect();
    inner.sort_by_key(|(_, [from, to])| Reverse(from.distance_squared(*to)));
    let mut faces: Vec<_> = faces.into_iter().map(Some).collect();
    for (region, [from, to]) in inner {
        let [Some(&one), Some(&other)] =
            [[from, to], [to, from]].map(|ends| owners.get(&(region, ends)))
        else {
            continue;
        };
        let both = faces[one].as_ref().zip(faces[other].as_ref());
        if let Some(merged) = both.and_then(|(one, other)| join(one, other, [from, to])) {
            owners.extend(edges(&merged).map(|(key, _)| (key, one)));
            faces[one] = Some(merged);
            faces[other] = None;
        }
    }
    faces.into_iter().flatten().collect()
}

/// The two as one, if that is convex and flat. `one` has the edge from `from` to `to`.
fn join(one: &Face, other: &Face, [from, to]: [IVec2; 2]) -> Option<Face> {
    fn starting_at(face: &Face, first: IVec2) -> impl Iterator<Item = FaceCorner> {
        let around = face.corners.iter().cycle().skip_while(move |corner| corner.corner != first);
        around.take(face.corners.len() - 1).copied()
    }
    let corners: Vec<_> = starting_at(one, to).chain(starting_at(other, from)).collect();
    let turns = |(a, b, c): (&FaceCorner, &FaceCorner, &FaceCorner)| {
        (b.corner - a.corner).perp_dot(c.corner - b.corner) > 0
    };
    if corners.len() > MAX_CORNERS || !corners.iter().circular_tuple_windows().all(turns) {
        return None;
    }
    let plane = match (one.plane, other.plane) {
        (None, None) => None,
        (Some(first), Some(second)) => {
            let range = [first.range[0].min(second.range[0]), first.range[1].max(second.range[1])];
            let fits = |plane: &Plane| {
                corners.iter().all(|corner| {
                    (plane.base + plane.rise.dot(corner.point()) - corner.height).abs()
                        <= COPLANAR_METRES
                })
            };
            Some(Plane { range, ..[first, second].into_iter().find(fits)? })
        }
        _ => return None,
    };
    Some(Face { region: one.region, corners, plane })
}

pub(super) fn add_to(tile: &mut Tile, faces: &[Face]) {
    let owners = owners(faces);
    for face in faces {
        let mut polygon = Polygon { count: face.corners.len() as u8, ..Polygon::default() };
        for (index, ((own, [from, to]), beyond)) in edges(face).enumerate() {
            let link_in = |region| {
                owners.get(&(region, [to, from])).map_or(EdgeLink::WALL, |next| EdgeLink::to(*next))
            };
            polygon.corners[index] = from.to_array().map(|cells| cells as u8);
            polygon.links[index] = match beyond {
                None => link_in(own),
                Some(Beyond::Region(other)) => link_in(other),
                Some(Beyond::NextTile(_)) => EdgeLink::BORDER,
                Some(Beyond::Wall) => EdgeLink::WALL,
            };
        }
        if let Some(plane) = face.plane {
            tile.planes.push(plane);
            polygon.plane = tile.planes.len() as u16;
        }
        tile.polygons.push(polygon);
    }
}
