//! The fights that are recorded. Each is the same every time, whatever is held.

use std::{
    f32::consts::TAU,
    sync::Arc,
    time::{Duration, Instant},
};

use content::{Pack, PackFiles};
use glam::{Vec2, Vec3Swizzles};
use protocol::{Seat, Size, Tick, calls::world::ZoneSpec, channel::Controls, input::Heading};
use render_node::{ComposedScene, HoldPolicy, HoldState, Viewpoint, compose};
use simulation::Simulation;

use super::case::{ArcodeScenario, FPS};

const CLASSES: &str = include_str!("../../../../content/classes.toml");

/// The camera's player is a warrior, who has the paper's axe. It outlasts any clip, since its
/// return from death would move the camera.
const HERO: &str = "hero";
const HERO_CLASS: &str = r#"
[hero]
name = "Warrior"
model = "warrior"
health = 1000000
speed = 5.5
skills = ["axe", "whirlwind", "shield_bash", "rend"]
"#;

const HERO_LINK: usize = 0;
const BOT_LINK: usize = 1;

/// Where the hero stands, facing north with most of the fight before it.
const ARENA_STAND: Vec2 = Vec2::new(16.0, 19.0);
const LAIR_STAND: Vec2 = Vec2::new(32.0, 45.0);

/// Those who only walk go from point to point of the arena's open middle: its corner and its side.
const WALKED_CORNER: f32 = 4.0;
const WALKED_METRES: f32 = 24.0;

/// Metres to each side of its stand that a travelling hero goes.
const TRAVEL_METRES: f32 = 8.0;

/// Radians a second of a rotating camera: once round in a clip of the usual length.
const TURN: f32 = TAU / 10.0;

const ARRIVED_METRES: f32 = 0.5;

/// Before recording: ticks for the hero to reach its stand and the fight to form, and then to rest.
const WARM_UP_TICKS: usize = 300;
const REST_TICKS: usize = 33;

/// The bundled pack, with the hero and what `scenario` needs to last for a whole clip.
pub(super) fn pack_for(scenario: ArcodeScenario) -> Arc<Pack> {
    let mut files = PackFiles::bundled();
    files.insert("classes.toml", format!("{CLASSES}{HERO_CLASS}"));
    let mut pack = Pack::load(&files).expect("the hero fits the bundled pack");
    match scenario {
        ArcodeScenario::Boss => {
            pack.monsters.items_mut().iter_mut().for_each(|monster| monster.health *= 10);
        }
        // With health to match the damage, as many stay on their feet as in the main scenario.
        ArcodeScenario::Skills => {
            pack.skills.items_mut().iter_mut().for_each(|skill| skill.cooldown /= 3);
            pack.classes.items_mut().iter_mut().for_each(|class| class.health *= 3);
        }
        _ => {}
    }
    Arc::new(pack)
}

pub(super) struct Fight {
    scenario: ArcodeScenario,
    simulation: Simulation,
    hero: Seat,
    /// Where the hero is going, if anywhere.
    goal: Option<Vec2>,
    /// Where it goes after that, if it travels to and fro.
    other_end: Option<Vec2>,
    /// Those who only walk, and where to.
    walkers: Vec<(Seat, Vec2)>,
    random: fastrand::Rng,
    /// When the first frame is shown.
    began: Instant,
}

impl Fight {
    /// `pack` is from [`pack_for`].
    pub(super) fn new(scenario: ArcodeScenario, pack: &Arc<Pack>) -> Self {
        let (zone, bots, stand) = match scenario {
            ArcodeScenario::Boss => ("lair", 20, LAIR_STAND),
            _ => ("arena", 40, ARENA_STAND),
        };
        let mut simulation = Simulation::new(pack, &ZoneSpec::named(zone), 2, Tick::default())
            .expect("the bundled pack has an arena and a lair");
        let mut random = fastrand::Rng::with_seed(1);
        let mut walkers = Vec::new();
        let bots_fight = scenario != ArcodeScenario::Movement;
        for class in pack.classes.ids().iter().filter(|id| id.as_str() != HERO).cycle().take(bots) {
            let (_, seat) = simulation.enter_as(BOT_LINK, bots_fight, class);
            if !bots_fight {
                walkers.push((seat, somewhere(&mut random)));
            }
        }
        let (_, hero) = simulation.enter_as(HERO_LINK, false, HERO);
        let began = simulation.now();
        let goal = Some(stand);
        let mut fight =
            Self { scenario, simulation, hero, goal, other_end: None, walkers, random, began };

        (0..WARM_UP_TICKS).for_each(|_| fight.step());
        fight.goal = None;
        (0..REST_TICKS).for_each(|_| fight.step());
        fight.began = fight.simulation.now();
        if scenario == ArcodeScenario::Travelling {
            fight.goal = Some(stand + Vec2::X * TRAVEL_METRES);
            fight.other_end = Some(stand - Vec2::X * TRAVEL_METRES);
        }
        fight
    }

    /// The scene of a frame. Frames are asked for in order.
    pub(super) fn scene(
        &mut self,
        frame: u32,
        size: Size,
        holding: HoldPolicy,
        holds: &mut HoldState,
    ) -> ComposedScene {
        let elapsed = Duration::from_secs(u64::from(frame)) / FPS;
        let now = self.began + elapsed;
        while self.simulation.is_step_due(now) {
            self.step();
        }
        let is_rotating = self.scenario == ArcodeScenario::Rotating;
        let viewpoint = Viewpoint {
            pitch: 0.0,
            seat: self.hero,
            size,
            yaw: if is_rotating { elapsed.as_secs_f32() * TURN } else { 0.0 },
            zoom: Controls::default().zoom,
            target: None,
            sees_far: false,
        };
        let snapshot = self.simulation.replicas[HERO_LINK].snapshot();
        compose(&snapshot, &viewpoint, now, holding, holds).expect("the hero has its seat")
    }

    fn step(&mut self) {
        self.steer_hero();
        for (seat, goal) in &mut self.walkers {
            let replica = &mut self.simulation.replicas[BOT_LINK];
            let Some((avatar, _)) = replica.at_seat_mut(*seat) else { continue };
            if avatar.position().xz().distance(*goal) < ARRIVED_METRES {
                *goal = somewhere(&mut self.random);
            }
            avatar.heading = Heading::new((*goal - avatar.position().xz()).normalize_or_zero());
        }
        self.simulation.step();
    }

    fn steer_hero(&mut self) {
        let now = self.simulation.now();
        let replica = &mut self.simulation.replicas[HERO_LINK];
        let time = replica.tick_time(now);
        let Some((avatar, zone)) = replica.at_seat_mut(self.hero) else { return };
        let here = avatar.position().xz();
        if self.goal.is_some_and(|goal| goal.distance(here) < ARRIVED_METRES) {
            self.goal = self.other_end.and(self.goal);
            std::mem::swap(&mut self.goal, &mut self.other_end);
        }
        let direction = self.goal.map_or(Vec2::ZERO, |goal| (goal - here).normalize_or_zero());
        avatar.heading = Heading::new(direction);
        if self.scenario != ArcodeScenario::Movement {
            avatar.action = bot_ai::attack_nearest(avatar, zone, time);
        }
    }
}

fn somewhere(random: &mut fastrand::Rng) -> Vec2 {
    Vec2::new(random.f32(), random.f32()) * WALKED_METRES + WALKED_CORNER
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each second of ten: how many actors are in view, and where the hero is.
    fn recorded(scenario: ArcodeScenario, holding: HoldPolicy) -> Vec<(usize, Vec2)> {
        let mut fight = Fight::new(scenario, &pack_for(scenario));
        let mut holds = HoldState::default();
        let seconds = (0..10).map(|second| {
            let scene = fight.scene(second * FPS, Size::new(1280, 720), holding, &mut holds);
            let (avatar, _) = fight.simulation.replicas[HERO_LINK].at_seat(fight.hero).unwrap();
            (scene.scene.actors.len(), avatar.position().xz())
        });
        seconds.collect()
    }

    #[test]
    fn every_fight_stays_in_view_and_only_a_travelling_hero_moves() {
        for scenario in ArcodeScenario::ALL {
            let seconds = recorded(scenario, HoldPolicy::Smooth);

            assert!(seconds.iter().all(|(actors, _)| *actors >= 8), "{scenario:?}: {seconds:?}");
            let has_moved = seconds.iter().any(|(_, position)| *position != seconds[0].1);
            assert_eq!(
                has_moved,
                scenario == ArcodeScenario::Travelling,
                "{scenario:?}: {seconds:?}"
            );
        }
    }

    /// The largest error in the fight, and outside it, over two seconds with a turning camera.
    fn worst_errors(deficit: f32, extras: render_node::ArcodeExtras) -> [f32; 2] {
        let scenario = ArcodeScenario::Rotating;
        let mut fight = Fight::new(scenario, &pack_for(scenario));
        let mut holds = HoldState::default();
        let mut worst = [0.0_f32; 2];
        for frame in 0..2 * FPS {
            for error in fight
                .scene(
                    frame,
                    Size::new(1280, 720),
                    HoldPolicy::Arcode { deficit, extras },
                    &mut holds,
                )
                .errors
            {
                let worst = &mut worst[usize::from(!error.is_in_fight)];
                *worst = worst.max(error.pixels);
            }
        }
        worst
    }

    #[test]
    fn a_full_budget_holds_nothing_and_a_short_one_stays_within_the_caps() {
        use render_node::ArcodeExtras;
        let [fight, rest] = worst_errors(0.9, ArcodeExtras::SHIPPED);
        let uncapped = worst_errors(0.9, ArcodeExtras::NONE);

        assert_eq!(worst_errors(0.0, ArcodeExtras::SHIPPED), [0.0; 2]);
        assert!((5.0..=10.0).contains(&fight) && (20.0..=40.0).contains(&rest), "{fight} {rest}");
        assert!(uncapped[0] > 10.0 && uncapped[1] > 40.0, "{uncapped:?}");
    }

    #[test]
    fn a_fight_is_the_same_each_time() {
        let record = || recorded(ArcodeScenario::Travelling, HoldPolicy::Every(protocol::TICK));

        assert_eq!(record(), record());
    }
}
