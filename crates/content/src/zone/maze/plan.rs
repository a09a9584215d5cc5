//! A maze's text file: one letter a tile, and one metre a tile in the world.

use std::collections::{HashMap, VecDeque};

use glam::{IVec2, Vec2};

use super::tiles::{Direction, MAZE_TILES, Tiles};

const LEGEND: &str = "use # for a wall, . for a biscuit, o for an energizer, - for a bare corridor, \
                      R for the runner's start, P for the prison and = for its door";

/// A line of the file if one is to blame, and what is wrong.
type MazeError = (Option<usize>, String);

/// A rectangle of tiles, both corners included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileRect {
    pub min: IVec2,
    pub max: IVec2,
}

impl TileRect {
    pub fn centre(self) -> Vec2 {
        (self.min + self.max + 1).as_vec2() / 2.0
    }

    pub fn size(self) -> Vec2 {
        (self.max - self.min + 1).as_vec2()
    }

    fn tiles(self) -> impl Iterator<Item = IVec2> {
        let row = move |y| (self.min.x..=self.max.x).map(move |x| IVec2::new(x, y));
        (self.min.y..=self.max.y).flat_map(row)
    }
}

/// Its corridors are all connected, and none is a dead end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MazeGrid {
    /// Columns and rows.
    pub size: IVec2,
    pub corridors: Tiles,
    pub walls: Tiles,
    pub doors: Tiles,
    /// Biscuits and energizers.
    pub food: Tiles,
    pub energizers: Tiles,
    pub start: IVec2,
    pub prison: TileRect,
    /// The corridor outside the prison's door.
    pub gate: IVec2,
    steps_to_gate: HashMap<IVec2, u16>,
}

impl MazeGrid {
    /// Rows and columns in messages count from 1, as an editor does.
    pub fn parse(text: &str) -> Result<Self, MazeError> {
        let skipped = text.lines().take_while(|line| line.trim().is_empty()).count();
        let error_at = |tile: IVec2, message: &str| {
            let row = tile.y as usize + skipped + 1;
            let column = tile.x + 1;
            (Some(row), format!("row {row}, column {column}: {message}"))
        };
        let lines = text.trim_end().lines().skip(skipped);
        let rows: Vec<Vec<char>> = lines.map(|line| line.trim_end().chars().collect()).collect();
        let size = measure(&rows).map_err(|(tile, message)| error_at(tile, &message))?;
        let whole = TileRect { min: IVec2::ZERO, max: size - 1 };
        let letter = |tile: &IVec2| rows[tile.y as usize][tile.x as usize];
        let of = |letters: &str| -> Tiles {
            whole.tiles().filter(|tile| letters.contains(letter(tile))).collect()
        };
        if let Some(odd) = whole.tiles().find(|tile| !"#.o-RP=".contains(letter(tile))) {
            let message = format!("{:?} means nothing in a maze; {LEGEND}", letter(&odd));
            return Err(error_at(odd, &message));
        }
        let first = |letters: &str, what: &str| {
            let lack = || (None, format!("the maze has no {what}; {LEGEND}"));
            of(letters).iter().next().ok_or_else(lack)
        };
        first(".o", "biscuit")?;
        let cell = first("P", "prison")?;
        let door = first("=", "door")?;
        let grow = |it: TileRect, tile| TileRect { min: it.min.min(tile), max: it.max.max(tile) };
        let mut plan = Self {
            size,
            corridors: of(".o-R"),
            walls: of("#"),
            doors: of("="),
            food: of(".o"),
            energizers: of("o"),
            start: first("R", "start")?,
            prison: of("P").iter().fold(TileRect { min: cell, max: cell }, grow),
            ..Self::default()
        };
        let gate = plan.exits(door).next().map(|(_, outside)| outside);
        plan.gate = gate.ok_or_else(|| error_at(door, "the prison's door opens on no corridor"))?;
        plan.check_corridors().map_err(|(tile, message)| error_at(tile, message))?;
        plan.steps_to_gate = plan.steps_from(plan.gate);
        Ok(plan)
    }

    /// The tile that `tile` stands for, where it is past an edge.
    pub fn wrapped(&self, tile: IVec2) -> IVec2 {
        tile.rem_euclid(self.size)
    }

    /// The corridor that is one step from `tile`, through a tunnel if need be.
    pub fn neighbour(&self, tile: IVec2, direction: Direction) -> Option<IVec2> {
        Some(self.wrapped(tile + direction.step())).filter(|next| self.corridors.contains(*next))
    }

    pub fn exits(&self, tile: IVec2) -> impl Iterator<Item = (Direction, IVec2)> {
        Direction::ALL.into_iter().filter_map(move |to| Some((to, self.neighbour(tile, to)?)))
    }

    pub fn steps_to_gate(&self, corridor: IVec2) -> u16 {
        self.steps_to_gate.get(&corridor).copied().unwrap_or(u16::MAX)
    }

    /// Every rectangle within `tiles` that cannot grow. They overlap where walls meet.
    pub fn blocks(tiles: &Tiles) -> Vec<TileRect> {
        let fits = |block: TileRect| block.tiles().all(|tile| tiles.contains(tile));
        let mut blocks = Vec::new();
        for min in tiles.iter() {
            let tops = (min.x..).map(|x| TileRect { min, max: min.with_x(x) });
            for mut block in tops.take_while(|top| fits(*top)) {
                while fits(TileRect { max: block.max + IVec2::Y, ..block }) {
                    block.max.y += 1;
                }
                let larger = [
                    TileRect { min: min - IVec2::X, ..block },
                    TileRect { min: min - IVec2::Y, ..block },
                    TileRect { max: block.max + IVec2::X, ..block },
                ];
                blocks.extend((!larger.into_iter().any(fits)).then_some(block));
            }
        }
        blocks
    }

    /// A ghost never turns back, so a dead end would trap it.
    fn check_corridors(&self) -> Result<(), (IVec2, &'static str)> {
        let reached = self.steps_from(self.start);
        let refuse = |is_wrong: &dyn Fn(IVec2) -> bool, message: &'static str| {
            let wrong = self.corridors.iter().find(|tile| is_wrong(*tile));
            wrong.map_or(Ok(()), |tile| Err((tile, message)))
        };
        let runs_off = |tile: IVec2| {
            let mut beyond = Direction::ALL.into_iter().map(|direction| tile + direction.step());
            beyond.any(|to| self.wrapped(to) != to && !self.corridors.contains(self.wrapped(to)))
        };
        refuse(&runs_off, "this tunnel is a dead end; open the opposite edge too, or wall it up")?;
        let message =
            "this corridor is disconnected from the runner's start; join it up, or wall it up";
        refuse(&|tile| !reached.contains_key(&tile), message)?;
        let message = "this corridor is a dead end; give it a second way out, or wall it up";
        refuse(&|tile| self.exits(tile).count() < 2, message)
    }

    fn steps_from(&self, origin: IVec2) -> HashMap<IVec2, u16> {
        let mut steps = HashMap::from([(origin, 0)]);
        let mut pending = VecDeque::from([origin]);
        while let Some(tile) = pending.pop_front() {
            let further = steps[&tile] + 1;
            for (_, next) in self.exits(tile) {
                steps.entry(next).or_insert_with(|| {
                    pending.push_back(next);
                    further
                });
            }
        }
        steps
    }
}

/// The columns and rows. Of ragged rows, the one to blame is the first that differs from most.
fn measure(rows: &[Vec<char>]) -> Result<IVec2, (IVec2, String)> {
    let at = |column: usize, row: usize| IVec2::new(column as i32, row as i32);
    let too_large = || format!("a maze has at most {MAZE_TILES} rows and {MAZE_TILES} columns");
    if rows.len() > MAZE_TILES {
        return Err((at(0, MAZE_TILES), too_large()));
    }
    let alike = |width: &usize| rows.iter().filter(|row| row.len() == *width).count();
    let width = rows.iter().map(Vec::len).max_by_key(alike).unwrap_or(0);
    match rows.iter().map(Vec::len).enumerate().find(|(_, length)| *length != width) {
        Some((row, length)) => Err((
            at(length.min(width), row),
            format!("the maze is ragged; this row has {length} tiles, and the others have {width}"),
        )),
        None if width > MAZE_TILES => Err((at(MAZE_TILES, 0), too_large())),
        None => Ok(at(width, rows.len())),
    }
}
