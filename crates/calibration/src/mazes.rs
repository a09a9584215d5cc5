//! Some mazes that play themselves, in the real world and with real physics, the same each time.

use std::sync::Arc;

use content::{Direction, MAZE_TILES, MazeGrid, Pack, ZoneLayout};
use game_server::{Event, SeatKey};
use glam::{IVec2, Vec2};
use maze::{GhostMode, MazeState, Phase, compose_mazes};
use protocol::{Size, TICK_SECONDS, Tick, calls::world::ZoneSpec, input::Heading, play::Command};
use render_node::AudioMixer;
use renderer::scene::Scene;
use scripts::ScriptFunction;
use serde_json::{Map, Value, json};
use simulation::Simulation;

const ZONE: &str = "maze";

/// Each has a zone instance, a player and a script of its own.
pub struct Mazes {
    pub simulation: Simulation,
    /// For drawing: one zone with a maze for each.
    layout: Arc<ZoneLayout>,
    players: Vec<(SeatKey, ScriptFunction)>,
    ticks: u32,
}

impl Mazes {
    /// Of the bundled pack, with play just begun.
    pub fn new(pack: &Arc<Pack>, count: usize) -> Self {
        let spec = ZoneSpec::named(ZONE);
        let simulation = Simulation::new(pack, &spec, 1, Tick::default());
        let mut simulation = simulation.expect("the bundled pack has a maze").with_physics();
        let layout =
            Arc::new(ZoneLayout::new(pack, &spec).expect("it was laid out").with_mazes(count));
        let player = |_| {
            let pilot = ScriptFunction::load("pilot.luau", include_str!("pilot.luau"));
            let pilot = pilot.expect("the bundled pilot works");
            let plan = &layout.zone().maze.as_ref().expect("it has a maze").plan;
            pilot.call(&corridors_json(plan)).expect("the bundled pilot works");
            (simulation.enter_own_copy(0), pilot)
        };
        let players = (0..count).map(player).collect();
        let mut mazes = Self { simulation, layout, players, ticks: 0 };
        while mazes.states().first().is_none_or(|state| state.phase == Phase::Ready) {
            mazes.simulation.step();
        }
        mazes
    }

    pub fn states(&self) -> Vec<MazeState> {
        let replica = &self.simulation.replicas[0];
        let avatars = self.players.iter().filter_map(|((_, seat), _)| replica.at_seat(*seat));
        avatars.filter_map(|(avatar, _)| MazeState::newest(avatar)).collect()
    }

    /// Has each script choose what to hold, and asks for a new game where one is over.
    pub fn steer(&mut self) {
        self.ticks += 1;
        for (&((link, seat), ref pilot), state) in self.players.iter().zip(self.states()) {
            let answer = pilot.call(&state_json(&state)).expect("the bundled pilot works");
            let direction =
                serde_json::from_value::<Direction>(answer).map_or(Vec2::ZERO, Direction::to_vec2);
            if let Some((avatar, _)) = self.simulation.replicas[0].at_seat_mut(seat) {
                avatar.heading = Heading::new(direction);
            }
            if state.phase == Phase::Over {
                let command = Command::Mode(maze::AGAIN.into());
                let event = Event::Command { seat: (link, seat), id: self.ticks, command };
                self.simulation.events.push(event);
            }
        }
    }

    pub fn scene(&self, size: Size) -> Scene {
        compose_mazes(&self.layout, &self.states(), size, self.ticks as f32 * TICK_SECONDS)
    }

    /// Starts the sounds of the first maze.
    pub(crate) fn sound(&self, mixer: &mut AudioMixer) {
        let ((_, seat), _) = self.players[0];
        if let Some((avatar, zone)) = self.simulation.replicas[0].at_seat(seat) {
            mixer.play_events(avatar, zone, self.simulation.realm.tick(), 0.0);
        }
    }
}

fn tile_index(tile: IVec2) -> i32 {
    tile.y * MAZE_TILES as i32 + tile.x
}

/// Tells a pilot where each corridor leads.
fn corridors_json(plan: &MazeGrid) -> Value {
    let entry = |tile| {
        let exit = |(direction, next): (Direction, _)| {
            (format!("{direction:?}").to_lowercase(), tile_index(next).into())
        };
        json!([tile_index(tile), plan.exits(tile).map(exit).collect::<Map<_, _>>()])
    };
    json!({ "exits": plan.corridors.iter().map(entry).collect::<Vec<_>>(), "runner": -1, "dangers": [] })
}

fn state_json(state: &MazeState) -> Value {
    let tile = |at: Vec2| tile_index(at.floor().as_ivec2());
    let ghosts = |wanted| {
        let all = state.ghosts.iter().filter(|(_, mode)| *mode == wanted);
        all.map(|(ghost, _)| tile(ghost.at)).collect::<Vec<_>>()
    };
    json!({
        "runner": tile(state.runner.at),
        "food": state.food.0,
        "dangers": ghosts(GhostMode::Dangerous),
        "prey": ghosts(GhostMode::Frightened),
    })
}
