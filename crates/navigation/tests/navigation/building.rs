//! A generator of buildings, which knows which of their rooms it has joined.

use glam::{IVec3, Quat, Vec3};
use itertools::iproduct;
use realmcast_navigation::Space;

use crate::scenery::{Scenery, boxes};

const ROOMS: i32 = 5;
const STOREYS: i32 = 3;
const ROOM: Vec3 = Vec3::new(7.0, 3.5, 7.0);
const STEPS: u8 = 14;

pub(crate) struct Building {
    /// Each room that has a floor, with a number that it shares with those that it is joined to.
    pub(crate) rooms: Vec<(IVec3, usize)>,
    /// In the building's own coordinates.
    boxes: Vec<[Vec3; 2]>,
    origin: Vec3,
    rotation: Quat,
    has_terrain: bool,
}

impl Building {
    /// It stands at any angle across the corners of tiles, and may be far out in a large zone.
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let is_square = random.u8(..4) == 0;
        let mut building = Self {
            rooms: Vec::new(),
            boxes: Vec::new(),
            origin: Vec3::new(
                60.0 + random.f32() * 8.0,
                0.8 + random.f32() * 20.0,
                60.0 + random.f32() * 8.0,
            ),
            rotation: Quat::from_rotation_y(if is_square { 0.0 } else { random.f32() * 6.3 }),
            has_terrain: random.bool(),
        };
        // Each flight rises eastwards, and takes its cell on two storeys.
        let mut flights: Vec<IVec3> = Vec::new();
        for _ in 0..6 {
            let cell = IVec3::new(
                random.i32(1..ROOMS - 1),
                random.i32(0..STOREYS - 1),
                random.i32(0..ROOMS),
            );
            if flights.iter().all(|other| other.z != cell.z || (other.x - cell.x).abs() > 1) {
                flights.push(cell);
            }
        }
        let landings = |flight: &IVec3| [flight - IVec3::X, flight + IVec3::X + IVec3::Y];
        for cell in iproduct!(0..ROOMS, 0..STOREYS, 0..ROOMS).map(IVec3::from) {
            let is_stairwell =
                flights.iter().any(|flight| [*flight, flight + IVec3::Y].contains(&cell));
            if !is_stairwell
                && (random.u8(..5) > 0
                    || flights.iter().flat_map(landings).any(|landing| landing == cell))
            {
                building.rooms.push((cell, building.rooms.len()));
                building.add(cell, [0.0, -0.2, 0.0], [ROOM.x, 0.0, ROOM.z]);
            }
        }
        for flight in &flights {
            building.add_flight(*flight);
            let [foot, head] = landings(flight);
            building.join(foot, head);
        }
        for (cell, _) in building.rooms.clone() {
            for axis in [IVec3::X, IVec3::Z]
                .into_iter()
                .filter(|axis| building.part_of(cell + axis).is_some())
                .collect::<Vec<_>>()
            {
                let spans: &[[f32; 2]] = match random.u8(..4) {
                    0 => &[],
                    1 => &[[0.0, 2.4], [4.6, 7.0]],
                    _ => &[[0.0, 7.0]],
                };
                spans.iter().for_each(|span| building.add_wall(cell, axis, *span, ROOM.y));
                if spans.len() != 1 {
                    building.join(cell, cell + axis);
                }
            }
        }
        let side = [0.0, ROOM.x * ROOMS as f32];
        for (axis, index) in iproduct!([IVec3::X, IVec3::Z], [-1, ROOMS - 1]) {
            building.add_wall(axis * index, axis, side, ROOM.y * STOREYS as f32);
        }
        building
    }

    pub(crate) fn bake(&self) -> Space {
        let scenery = if self.has_terrain {
            Scenery::flat(128.0)
        } else {
            Scenery::flat(128.0).without_terrain()
        };
        scenery.with(boxes(&self.boxes), self.origin, self.rotation).bake()
    }

    pub(crate) fn middle(&self, room: IVec3) -> Vec3 {
        self.origin + self.rotation * ((room.as_vec3() + Vec3::new(0.5, 0.0, 0.5)) * ROOM)
    }

    /// Whether a line passes through any wall, floor or step.
    pub(crate) fn is_pierced(&self, from: Vec3, to: Vec3) -> bool {
        let [from, to] = [from, to].map(|point| self.rotation.inverse() * (point - self.origin));
        let points: Vec<_> = (0..=16).map(|share| from.lerp(to, share as f32 / 16.0)).collect();
        let near = self
            .boxes
            .iter()
            .filter(|[min, max]| from.max(to).cmpgt(*min).all() && from.min(to).cmplt(*max).all());
        iproduct!(near, &points)
            .any(|([min, max], point)| point.cmpgt(*min).all() && point.cmplt(*max).all())
    }

    fn part_of(&self, cell: IVec3) -> Option<usize> {
        self.rooms.iter().find(|(room, _)| *room == cell).map(|(_, part)| *part)
    }

    fn join(&mut self, one: IVec3, other: IVec3) {
        let [one, other] = [one, other].map(|room| self.part_of(room).unwrap());
        self.rooms.iter_mut().filter(|(_, part)| *part == one).for_each(|(_, part)| *part = other);
    }

    fn add(&mut self, cell: IVec3, min: [f32; 3], max: [f32; 3]) {
        self.boxes.push([min, max].map(|corner| cell.as_vec3() * ROOM + Vec3::from(corner)));
    }

    /// On the side of `cell` that `axis` points to.
    fn add_wall(&mut self, cell: IVec3, axis: IVec3, [from, to]: [f32; 2], height: f32) {
        let [near, far] = [ROOM.x - 0.1, ROOM.x + 0.1];
        match axis.x {
            1 => self.add(cell, [near, 0.0, from], [far, height - 0.2, to]),
            _ => self.add(cell, [from, 0.0, near], [to, height - 0.2, far]),
        }
    }

    fn add_flight(&mut self, cell: IVec3) {
        for step in 0..STEPS {
            let [near, far] = [step, step + 1].map(|step| f32::from(step) / f32::from(STEPS));
            self.add(cell, [near * ROOM.x, -0.2, 0.0], [far * ROOM.x, far * ROOM.y, ROOM.z]);
        }
        for side in [cell, cell - IVec3::Z] {
            self.add_wall(side, IVec3::Z, [0.0, ROOM.x], ROOM.y * 2.0);
        }
    }
}
