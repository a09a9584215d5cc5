//! The A* that finds routes on the navigation mesh, on the Moving AI Lab's grid maps and scenarios.

mod grid;

use std::{path::Path, time::Instant};

use content::Problem;
use navigation::PathSearch;
use protocol::decode_text;
use serde::Serialize;

use self::grid::{Grid, Tile};
use crate::figures::rounded;

/// The scenario files give lengths to this many tiles.
const TOLERANCE: f64 = 0.01;

const LONGEST_SIDE: u32 = 8192;

#[derive(Debug, Serialize)]
pub struct PathsResult {
    /// `None` where the goal cannot be reached.
    pub lengths: Vec<Option<f64>>,
    /// Lengths that differ from the file's.
    pub mismatches: usize,
    pub microseconds_per_path: f64,
}

struct Query {
    start: Tile,
    goal: Tile,
    length: f64,
}

pub fn paths(map: &Path, scenario: &Path) -> Result<PathsResult, Problem> {
    let grid = read(map, parse_map)?;
    let queries = read(scenario, |lines| parse_queries(lines, &grid))?;
    let mut search = PathSearch::default();
    let started = Instant::now();
    let solve = |query: &Query| grid.shortest(&mut search, query.start, query.goal);
    let lengths: Vec<_> = queries.iter().map(solve).collect();
    let microseconds_per_path =
        rounded(started.elapsed().as_secs_f64() * 1e6 / queries.len() as f64);
    // A file gives 0, or less, where there is no path.
    let differs = |(found, query): &(&Option<f64>, &Query)| {
        found.map_or(query.length > 0.0, |found| (found - query.length).abs() > TOLERANCE)
    };
    let mismatches = lengths.iter().zip(&queries).filter(differs).count();
    Ok(PathsResult { lengths, mismatches, microseconds_per_path })
}

/// A line that is not blank, with its number.
type NumberedRow<'a> = (usize, &'a str);

/// The error has the number of the line at fault, if one is.
type Parsed<T> = Result<T, (Option<usize>, String)>;

fn read<T>(path: &Path, parse: impl FnOnce(&[NumberedRow]) -> Parsed<T>) -> Result<T, Problem> {
    let bytes = protocol::read_file(path, protocol::limits::INPUT_FILE_MIB)
        .map_err(|error| Problem::in_file(path.display(), format!("cannot be read: {error}")))?;
    let text = decode_text(&bytes).map_err(|error| Problem::in_file(path.display(), error))?;
    let lines: Vec<_> =
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).collect();
    parse(&lines).map_err(|(line, why)| Problem { line, ..Problem::in_file(path.display(), why) })
}

fn parse_map(lines: &[NumberedRow]) -> Parsed<Grid> {
    let map_line = lines.iter().position(|(_, line)| line.eq_ignore_ascii_case("map"));
    let no_map = "is not a Moving AI map: it has no line \"map\"";
    let (header, rows) = lines.split_at(map_line.ok_or((None, no_map.to_owned()))? + 1);
    let side = |name: &str| {
        let parse = |line: &str| line.to_lowercase().strip_prefix(name)?.trim().parse::<u32>().ok();
        let side = header.iter().find_map(|(_, line)| parse(line));
        let why = format!("needs a line \"{name} N\", with N from 1 to {LONGEST_SIDE}");
        side.filter(|side| (1..=LONGEST_SIDE).contains(side)).ok_or((None, why))
    };
    let width = side("width")?;
    let height = side("height")?;
    if rows.len() != height as usize {
        return Err((None, format!("has {} rows, and its header says {height}", rows.len())));
    }
    let mut grid = Grid::open(width, height);
    for ((number, row), y) in rows.iter().zip(0..) {
        let tiles = row.chars().count();
        if tiles != width as usize {
            let why = format!("this row has {tiles} tiles, and the header says {width}");
            return Err((Some(*number), why));
        }
        for (tile, x) in row.chars().zip(0..) {
            match tile.to_ascii_uppercase() {
                '.' | 'G' | 'S' => {}
                '@' | 'O' | 'T' | 'W' => grid.block(Tile::new(x, y)),
                _ => {
                    let why =
                        format!("column {} has {tile:?}, which is not one of . G S @ O T W", x + 1);
                    return Err((Some(*number), why));
                }
            }
        }
    }
    Ok(grid)
}

fn parse_queries(lines: &[NumberedRow], grid: &Grid) -> Parsed<Vec<Query>> {
    let is_header =
        |line: &str| line.starts_with('#') || line.to_lowercase().starts_with("version");
    let query = |&(number, line): &NumberedRow| {
        // Counting from the end leaves room for a map's name with spaces in it.
        let fields: Vec<_> = line.split_whitespace().map(|field| field.trim_matches('"')).collect();
        let numbers = fields.last_chunk::<7>().filter(|_| fields.len() >= 9);
        let numbers = numbers.and_then(|[whole @ .., length]| {
            let whole: Vec<u32> = whole.iter().filter_map(|field| field.parse().ok()).collect();
            Some((<[u32; 6]>::try_from(whole).ok()?, length.replace(',', ".").parse().ok()?))
        });
        let expected = "expected bucket, map, width, height, start x, start y, goal x, goal y and length, between tabs or spaces";
        let ([width, height, start_x, start_y, goal_x, goal_y], length) =
            numbers.ok_or((Some(number), expected.to_owned()))?;
        if (width, height) != (grid.size.x, grid.size.y)
            || start_x.max(goal_x) >= width
            || start_y.max(goal_y) >= height
        {
            let size = format!("{} by {}", grid.size.x, grid.size.y);
            return Err((Some(number), format!("this does not fit the map, which is {size}")));
        }
        Ok(Query { start: Tile::new(start_x, start_y), goal: Tile::new(goal_x, goal_y), length })
    };
    let queries: Vec<_> =
        lines.iter().filter(|(_, line)| !is_header(line)).map(query).collect::<Parsed<_>>()?;
    if queries.is_empty() { Err((None, "has no paths to find".to_owned())) } else { Ok(queries) }
}
