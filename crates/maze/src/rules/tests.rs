//! Worked positions in the bundled maze. Here a runner goes exactly where it is steered; the
//! simulation's tests run it through physics.

use std::sync::LazyLock;

use content::{Direction, Maze, Pack};
use glam::{IVec2, Vec2, ivec2};
use protocol::TICK_SECONDS;

use super::{
    game::{Game, PAUSE_TICKS},
    ghost::{Ghost, GhostKind, GhostSenses},
};
use crate::{GhostMode, Phase};

fn maze() -> &'static Maze {
    static PACK: LazyLock<Pack> = LazyLock::new(Pack::bundled);
    PACK.zones.find("maze").unwrap().maze.as_ref().unwrap()
}

fn chasing(runner: IVec2, facing: Direction) -> GhostSenses {
    GhostSenses { runner, facing, hunter: ivec2(6, 5), is_scattering: false }
}

fn target(kind: GhostKind, at: IVec2, senses: GhostSenses) -> IVec2 {
    kind.target(at, senses, &maze().plan)
}

fn ghost(kind: GhostKind, tile: IVec2, way: Direction) -> Ghost {
    let mut ghost = Ghost::new(GhostKind::Hunter, &maze().plan);
    ghost.kind = kind;
    ghost.tile = tile;
    ghost.way = way;
    ghost
}

struct Play(Game, fastrand::Rng);

impl Play {
    /// Past the opening pause.
    fn new() -> Self {
        let mut play = Self(Game::new(maze()), fastrand::Rng::with_seed(1));
        play.wait(PAUSE_TICKS);
        play
    }

    fn run(&mut self, held: Vec2, ticks: u32) {
        for _ in 0..ticks {
            self.0.step(maze(), held, &mut self.1);
            let runner = &mut self.0.runner;
            runner.follow(&maze().plan, runner.at + runner.velocity * TICK_SECONDS);
        }
    }

    /// The runner stays where it is.
    fn wait(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.0.step(maze(), Vec2::ZERO, &mut self.1));
    }

    fn put(&mut self, tile: IVec2) {
        self.0.runner.at = tile.as_vec2() + 0.5;
    }

    /// Brings one ghost to the runner, and returns the points that it gave.
    fn meet(&mut self, number: usize) -> u32 {
        let before = self.0.score;
        let tile = self.0.runner.tile();
        let way = maze().plan.exits(tile).next().unwrap().0;
        let mode = self.0.ghosts[number].mode;
        self.0.ghosts[number] = ghost(GhostKind::ALL[number], tile, way);
        self.0.ghosts[number].mode = mode;
        self.wait(1);
        self.0.score - before
    }
}

#[test]
fn the_hunter_aims_at_the_runner() {
    assert_eq!(
        target(GhostKind::Hunter, ivec2(1, 1), chasing(ivec2(9, 23), Direction::Left)),
        ivec2(9, 23)
    );
}

#[test]
fn the_ambusher_aims_five_ahead_and_five_left_as_well_when_the_runner_faces_up() {
    let aim = |way| target(GhostKind::Ambusher, ivec2(1, 1), chasing(ivec2(9, 23), way));

    assert_eq!(Direction::ALL.map(aim), [ivec2(4, 18), ivec2(4, 23), ivec2(9, 28), ivec2(14, 23)]);
}

#[test]
fn the_flanker_aims_at_the_hunter_mirrored_through_a_point_three_ahead() {
    // Three ahead is (12, 14), which is (6, 9) from the hunter.
    assert_eq!(
        target(GhostKind::Flanker, ivec2(1, 1), chasing(ivec2(9, 14), Direction::Right)),
        ivec2(18, 23)
    );
}

#[test]
fn the_shy_one_aims_at_the_runner_until_within_ten_tiles_and_then_at_its_corner() {
    let senses = chasing(ivec2(12, 29), Direction::Left);

    assert_eq!(target(GhostKind::Shy, ivec2(1, 29), senses), ivec2(12, 29));
    assert_eq!(target(GhostKind::Shy, ivec2(2, 29), senses), ivec2(0, 30));
}

#[test]
fn scattering_ghosts_each_aim_at_a_corner_of_their_own() {
    let senses = GhostSenses { is_scattering: true, ..chasing(ivec2(9, 23), Direction::Left) };

    let corners = GhostKind::ALL.map(|kind| target(kind, ivec2(1, 1), senses));

    assert_eq!(corners, [ivec2(27, 0), ivec2(0, 0), ivec2(27, 30), ivec2(0, 30)]);
}

#[test]
fn a_ghost_takes_the_nearest_way_but_never_back_and_of_equals_goes_up() {
    // A crossing of four ways, entered from the left.
    let hunter = ghost(GhostKind::Hunter, ivec2(9, 23), Direction::Right);
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut choice = |runner| hunter.choose(&maze().plan, chasing(runner, Direction::Up), rng);

    assert_eq!(choice(ivec2(20, 23)), Direction::Right);
    assert_eq!(choice(ivec2(9, 29)), Direction::Down);
    assert_eq!(choice(ivec2(3, 23)), Direction::Up);
}

#[test]
fn in_any_mode_a_ghost_keeps_to_the_corridors_and_a_caught_one_gets_home_from_anywhere() {
    let plan = &maze().plan;
    let rng = &mut fastrand::Rng::with_seed(2);
    for (tile, mode) in plan.corridors.iter().flat_map(|tile| {
        [GhostMode::Dangerous, GhostMode::Frightened, GhostMode::Beaten].map(|mode| (tile, mode))
    }) {
        let mut ghost = ghost(GhostKind::Flanker, tile, plan.exits(tile).next().unwrap().0);
        ghost.mode = mode;
        let reached_its_cell = (0..300).any(|_| {
            let before = ghost.way;
            ghost.step(plan, chasing(ivec2(9, 23), Direction::Left), 6.0, rng);
            assert!(plan.corridors.contains(ghost.tile));
            assert!(ghost.way != before.opposite() || ghost.depth == 1.0);
            ghost.depth == 1.0
        });
        assert_eq!(reached_its_cell, mode == GhostMode::Beaten, "from {tile}");
    }
}

#[test]
fn ghosts_scatter_for_seven_seconds_and_chase_for_twenty_not_counting_a_fright() {
    let mut play = Play::new();
    let mut is_scattering_after = |seconds: f32, tile| {
        for _ in 0..(seconds / TICK_SECONDS) as u32 {
            play.0.ghosts = [ghost(GhostKind::Hunter, ivec2(26, 29), Direction::Up); 4];
            play.put(tile);
            play.wait(1);
        }
        play.0.is_scattering(&maze().rules)
    };
    let plain = ivec2(1, 1);
    let energizer = ivec2(1, 3);

    assert!(is_scattering_after(6.8, plain));
    assert!(is_scattering_after(7.0, energizer));
    assert!(!is_scattering_after(0.5, plain));
    assert!(!is_scattering_after(19.4, plain));
    assert!(is_scattering_after(0.6, plain));
}

#[test]
fn a_biscuit_is_worth_ten_and_one_energizers_ghosts_double_from_two_hundred() {
    let mut play = Play::new();
    play.put(ivec2(1, 2));
    play.wait(2);
    assert_eq!(play.0.score, 10);

    play.put(ivec2(1, 3));
    play.wait(1);
    assert_eq!(play.0.score, 60);
    assert_eq!([0, 1, 2].map(|ghost| play.meet(ghost)), [200, 400, 800]);

    play.put(ivec2(26, 3));
    play.wait(1);
    assert_eq!((play.meet(3), play.meet(3), play.0.lives), (200, 0, 3));
}

#[test]
fn a_fright_wears_off() {
    let mut play = Play::new();
    play.put(ivec2(1, 23));
    play.wait(230);
    assert!(play.0.ghosts.iter().all(|ghost| ghost.mode == GhostMode::Frightened));

    play.wait(6);

    assert!(play.0.ghosts.iter().all(|ghost| ghost.mode == GhostMode::Dangerous));
}

#[test]
fn the_third_catch_ends_the_game_and_what_was_eaten_stays_eaten_until_then() {
    let mut play = Play::new();
    play.run(Vec2::ZERO, 30);
    let left = play.0.food.count();
    for lives in [2, 1, 0] {
        play.meet(0);
        assert_eq!((play.0.phase, play.0.lives, play.0.food.count()), (Phase::Caught, lives, left));
        play.wait(2 * PAUSE_TICKS);
    }
    assert_eq!((play.0.phase, play.0.score), (Phase::Over, 40));

    play.0.again(maze());

    assert_eq!((play.0.score, play.0.lives, play.0.food), (0, 3, maze().plan.food));
}

#[test]
fn the_last_biscuit_begins_a_faster_level() {
    let mut play = Play::new();
    let mut speeds = Vec::new();
    for level in 1..=20 {
        assert_eq!((play.0.level, play.0.food), (level, maze().plan.food));
        play.wait(1);
        speeds.push(play.0.runner.velocity.length());
        play.0.food = [play.0.runner.tile()].into_iter().collect();
        play.wait(1 + 2 * PAUSE_TICKS);
    }

    assert!(speeds.is_sorted_by(|slower, faster| slower < faster), "{speeds:?}");
}

#[test]
fn the_runner_goes_on_until_a_wall_and_takes_a_held_turn_at_the_first_opening() {
    let mut alone = Play::new();
    let mut held = Play::new();

    alone.run(Vec2::ZERO, 40);
    held.run(Vec2::NEG_Y, 40);

    assert!(alone.0.runner.at.abs_diff_eq(Vec2::new(9.5, 20.5), 0.01));
    assert!(held.0.runner.at.abs_diff_eq(Vec2::new(12.5, 17.5), 0.01));
}

#[test]
fn tunnels_wrap_for_the_runner_and_for_ghosts() {
    let mut play = Play::new();
    play.put(ivec2(1, 17));
    play.0.runner.way = Direction::Right;
    play.0.ghosts[0] = ghost(GhostKind::Hunter, ivec2(26, 11), Direction::Right);

    play.run(Vec2::NEG_X, 16);

    assert_eq!((play.0.runner.tile(), play.0.ghosts[0].tile), (ivec2(26, 17), ivec2(0, 11)));
}

#[test]
fn a_pose_inside_a_wall_is_not_believed() {
    let mut play = Play::new();
    let before = play.0.runner.clone();

    play.0.runner.follow(&maze().plan, Vec2::new(0.5, 0.5));

    assert_eq!((play.0.runner.at, play.0.runner.placements), (before.at, before.placements + 1));
}
