use glam::ivec2;
use realmcast_content::{MazeGrid, Pack, PackFiles};

const MAZE: &str = include_str!("../../../../content/mazes/lanterns.txt");

/// `row` and `column` count from 1.
fn with_tiles(tiles: &[(usize, usize, &str)]) -> String {
    let mut rows: Vec<_> = MAZE.lines().map(str::to_owned).collect();
    for (row, column, letters) in tiles {
        rows[row - 1].replace_range(column - 1..*column, letters);
    }
    rows.join("\n")
}

fn load(maze: impl Into<Vec<u8>>) -> Result<MazeGrid, String> {
    let mut files = PackFiles::bundled();
    files.insert("mazes/lanterns.txt", maze);
    let pack = Pack::load(&files).map_err(|problems| problems.to_string())?;
    Ok(pack.zones.find("maze").unwrap().maze.as_ref().unwrap().plan.clone())
}

#[test]
fn the_bundled_maze_is_symmetric_with_four_energizers_and_a_prison() {
    let plan = load(MAZE).unwrap();

    assert!(MAZE.lines().all(|row| row.chars().rev().eq(row.chars())));
    assert_eq!((plan.size, plan.energizers.count()), (ivec2(28, 31), 4));
    assert_eq!((plan.gate, plan.prison.size().to_array()), (ivec2(13, 11), [6.0, 3.0]));
}

#[test]
fn line_endings_marks_and_blank_edges_do_not_matter() {
    let utf16 =
        format!("\u{feff}{MAZE}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}\r\n{}\r\n", MAZE.replace('\n', " \t\r\n"));
    let clean = load(MAZE);

    for saved in [utf16, marked.into_bytes(), MAZE.replace('\n', "\r").into_bytes()] {
        assert_eq!(load(saved), clean);
    }
}

#[test]
fn a_broken_maze_is_refused_with_its_row_and_column() {
    let island = [(4, 13, "."), (4, 14, ".")];
    for (tiles, complaint) in [
        (&[(5, 3, "")][..], "row 5, column 28: the maze is ragged"),
        (&[(1, 3, "##")], "row 1, column 29: the maze is ragged"),
        (&[(3, 4, ".")], "row 3, column 4: this corridor is a dead end"),
        (&island, "row 4, column 13: this corridor is disconnected"),
        (&[(12, 28, "#")], "row 12, column 1: this tunnel is a dead end"),
        (&[(2, 2, "x")], "row 2, column 2: 'x' means nothing"),
        (&[(21, 14, "."), (21, 15, ".")], "the maze has no start"),
    ] {
        let (_, message) = MazeGrid::parse(&with_tiles(tiles)).unwrap_err();
        assert!(message.starts_with(complaint), "{message}");
    }
    let refusal = load(format!("\n{}", with_tiles(&[(3, 4, ".")]))).unwrap_err();
    assert!(refusal.starts_with("content/mazes/lanterns.txt:4: row 4, column 4"), "{refusal}");
}

#[test]
fn blocks_cover_the_walls_and_nothing_else() {
    let plan = MazeGrid::parse(MAZE).unwrap();

    let blocks = MazeGrid::blocks(&plan.walls);

    for tile in (0..31).flat_map(|y| (0..28).map(move |x| ivec2(x, y))) {
        let is_covered = blocks.iter().any(|block| tile.clamp(block.min, block.max) == tile);
        assert_eq!(is_covered, plan.walls.contains(tile), "{tile}");
    }
}
