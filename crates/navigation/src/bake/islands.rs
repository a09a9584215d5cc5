//! Numbering the connected parts of the mesh, so that a hopeless search is never begun.

use crate::{Space, tile::Tile};

/// Union-find, with path halving. The least member of a set stands for it.
struct DisjointSets(Vec<u32>);

impl DisjointSets {
    fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    fn join(&mut self, one: u32, other: u32) {
        let [one, other] = [one, other].map(|member| self.find(member));
        self.0[one.max(other) as usize] = one.min(other);
    }
}

pub(super) fn number_within(tile: &mut Tile) {
    let mut sets = DisjointSets((0..tile.polygons.len() as u32).collect());
    for (polygon, number) in tile.polygons.iter().zip(0..) {
        polygon
            .links
            .iter()
            .filter_map(|link| link.polygon())
            .for_each(|next| sets.join(number, next.into()));
    }
    let mut count = 0;
    for number in 0..tile.polygons.len() {
        let first = sets.find(number as u32) as usize;
        count += u16::from(first == number);
        tile.polygons[number].island =
            if first == number { count - 1 } else { tile.polygons[first].island };
    }
}

/// For each tile, the zone's number for each of its own islands.
pub(super) fn of_zone(space: &Space) -> Vec<Vec<u32>> {
    let mut sets = DisjointSets(Vec::new());
    let mut starts = Vec::new();
    for index in 0..space.baked.tiles.len() {
        let tile = space.tile(index as u16);
        let count =
            tile.polygons.iter().map(|polygon| u32::from(polygon.island) + 1).max().unwrap_or(0);
        let start = sets.0.len() as u32;
        starts.push(start);
        sets.0.extend(start..start + count);
        let island = |tile: &Tile, polygon: u16| {
            starts[usize::from(tile.index)] + u32::from(tile.polygons[usize::from(polygon)].island)
        };
        // The tiles to the west and the north have been numbered.
        for edge in tile.borders.iter().filter(|edge| edge.side >= 2) {
            space.across(&tile, *edge, |next, polygon, _| {
                sets.join(island(&tile, edge.polygon), island(next, polygon))
            });
        }
    }
    starts.push(sets.0.len() as u32);
    starts
        .windows(2)
        .map(|ends| (ends[0]..ends[1]).map(|island| sets.find(island)).collect())
        .collect()
}
