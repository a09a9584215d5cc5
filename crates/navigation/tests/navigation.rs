use glam::Vec2;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use protocol::TICK_SECONDS;
use realmcast_navigation::*;

fn shortest(grid: &NavGrid, start: Tile, goal: Tile, budget: u32) -> Option<f64> {
    let mut search = PathSearch::default();
    search.begin(grid, start, goal, f32::INFINITY);
    loop {
        match search.advance(grid, &mut { budget }) {
            SearchProgress::Searching => {}
            SearchProgress::Found(path) => return Some(path_length(&path)),
            SearchProgress::Unreachable => return None,
        }
    }
}

/// Relaxes every edge until nothing improves.
fn brute_force(grid: &NavGrid, start: Tile, goal: Tile) -> Option<f64> {
    let side = grid.width() as i32;
    let open = |x: i32, y: i32| grid.is_open(Tile::new(x as u32, y as u32));
    let mut best = vec![f64::INFINITY; (side * side) as usize];
    best[(start.y as i32 * side + start.x as i32) as usize] = 0.0;
    for _ in 0..side * side {
        for (from, step) in (0..side * side).flat_map(|from| (0..9).map(move |step| (from, step))) {
            let x = from % side;
            let y = from / side;
            let dx = step % 3 - 1;
            let dy = step / 3 - 1;
            if open(x, y) && open(x + dx, y + dy) && open(x + dx, y) && open(x, y + dy) {
                let to = (from + dy * side + dx) as usize;
                best[to] = best[to].min(best[from as usize] + f64::from(dx).hypot(dy.into()));
            }
        }
    }
    let length = best[(goal.y as i32 * side + goal.x as i32) as usize];
    (length.is_finite() && grid.is_open(start)).then_some(length)
}

#[test]
fn a_walker_slides_around_a_tree() {
    let terrain = Terrain::new(32.0, &[Obstacle::circle(Vec2::new(16.0, 16.0), 1.0)]);

    let end = (0..120).fold(Vec2::new(16.2, 10.0), |at, _| terrain.step(at, Vec2::Y, 5.0));

    assert!(end.y > 20.0 && end.x > 17.0, "{end}");
}

#[test]
fn a_cone_covers_what_is_ahead_and_in_range() {
    let cone = Cone::new(Vec2::ZERO, Vec2::X, 3.0, 90.0);

    assert!(cone.touches(Vec2::new(2.0, 1.9), 0.5));
    assert!(cone.touches(Vec2::new(3.4, 0.0), 0.5));
    assert!(!cone.touches(Vec2::new(3.6, 0.0), 0.5));
    assert!(!cone.touches(Vec2::new(1.0, 1.5), 0.5));
    assert!(Cone::new(Vec2::ZERO, Vec2::X, 3.0, 360.0).touches(Vec2::new(-2.0, 0.0), 0.5));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_search_finds_the_shortest_path_on_any_budget(walls in vec((0..10u32, 0..10u32), 0..40), budget in 1..50u32) {
        let mut grid = NavGrid::open(10, 10);
        walls.into_iter().for_each(|wall| grid.block(wall.into()));
        let start = Tile::new(0, 1);
        let goal = Tile::new(9, 7);

        let round = |length: f64| (length * 1000.0).round();
        prop_assert_eq!(shortest(&grid, start, goal, budget).map(round), brute_force(&grid, start, goal).map(round));
    }

    #[test]
    fn a_flood_reaches_just_the_tiles_that_a_search_does(walls in vec((0..9u32, 0..9u32), 0..50)) {
        let mut grid = NavGrid::open(9, 9);
        walls.into_iter().for_each(|wall| grid.block(wall.into()));
        let start = Tile::new(4, 4);

        let reached = grid.reachable_from(start);

        for goal in (0..81).map(|index| Tile::new(index % 9, index / 9)) {
            prop_assert_eq!(reached.is_open(goal), shortest(&grid, start, goal, 100).is_some());
        }
    }

    #[test]
    fn a_step_is_never_too_long_and_never_ends_in_an_obstacle(seed: u64, speed in 0f32..12.0) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut point = || Vec2::new(random.f32(), random.f32());
        let obstacles: Vec<_> = (0..30)
            .flat_map(|_| [Obstacle::circle(point() * 20.0, 0.6), Obstacle::block(point() * 20.0, point() * 2.0, point().x * 6.0)])
            .collect();
        let terrain = Terrain::new(20.0, &obstacles);
        let mut at = std::iter::repeat_with(|| point() * 20.0).find(|at| terrain.is_free(*at)).unwrap();

        for _ in 0..20 {
            let direction = Vec2::from_angle(point().x * 6.3);
            for _ in 0..30 {
                let next = terrain.step(at, direction, speed);
                prop_assert!(next.distance(at) <= speed * TICK_SECONDS + 1e-4);
                prop_assert!(obstacles.iter().all(|obstacle| obstacle.distance(next) > 0.37));
                at = next;
            }
        }
    }
}
