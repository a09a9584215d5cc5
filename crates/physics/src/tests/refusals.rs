//! Invalid input, and whom it affects.

use protocol::{
    calls::physics::{Step, StepRefused},
    limits::{WORLD_BODIES, ZONE_BODIES},
};

use super::*;
use crate::{InputError, compression::pack, input::StepInput};

/// Each with a part of its error's text.
fn bad_bodies() -> Vec<(Body, &'static str)> {
    let good = crate_at(900, Vec3::splat(5.0));
    vec![
        (Body { velocity: Vec3::NAN, ..good }, "speed is NaN"),
        (Body { spin: Vec3::INFINITY, ..good }, "spin is inf"),
        (Body { pose: Pose::upright(Vec3::NAN), ..good }, "x is"),
        (Body { pose: Pose::upright(Vec3::new(5.0, 5.0, -1.0)), ..good }, "z is -1"),
        (Body { shape: Shape::Ball { radius: 1e9 }, ..good }, "radius"),
        (Body { shape: Shape::Cuboid { half: Vec3::new(1.0, 0.0, 1.0) }, ..good }, "half a side"),
        (Body { density: -1.0, ..good }, "density"),
        (Body { restitution: f32::NAN, ..good }, "restitution"),
    ]
}

/// Sleepers in mid-air that touch nothing, and so cost little.
fn sleeping_balls(count: usize) -> Vec<Body> {
    let ball = |id: u32| {
        let cell = Vec3::new((id % 30) as f32, (id / 900) as f32, (id / 30 % 30) as f32);
        Body { shape: Shape::Ball { radius: 0.1 }, is_asleep: true, ..crate_at(id, cell + 1.0) }
    };
    (0..count as u32).map(ball).collect()
}

fn opening(add: Vec<Body>) -> StepInput {
    StepInput {
        open: Some(Arc::new(StaticGeometry::flat(YARD_METRES))),
        add,
        ..StepInput::default()
    }
}

/// A service, and a second world that sends it whatever it likes.
struct SharedService {
    test_bus: TestBus,
    careless: Bus,
    _service: PhysicsService,
}

impl SharedService {
    fn new() -> Self {
        let test_bus = TestBus::new();
        let (careless, _service) = test_bus.service();
        Self { test_bus, careless, _service }
    }

    fn send(
        &self,
        bus: &Bus,
        context: u64,
        opens: bool,
        bytes: Vec<u8>,
    ) -> Result<(), StepRefused> {
        let compression = Compression::Lz4;
        let step = Step { context, opens, order: pack(bytes, compression), compression };
        let call = bus.call_within(DEADLINE, Route::Any, step);
        self.test_bus.runtime.block_on(call).unwrap().map(drop)
    }

    fn open(&self, context: u64, input: &StepInput) -> Result<(), StepRefused> {
        self.send(&self.careless, context, true, input.encode())
    }
}

#[test]
fn the_world_leaves_out_a_bad_body_or_push_and_steps_the_rest() {
    let test_bus = TestBus::new();
    let mut stepper = test_bus.stepper(settings(PhysicsMode::Local));
    let (mut bodies, expected): (Vec<_>, Vec<_>) = bad_bodies().into_iter().unzip();
    bodies.push(crate_at(1, Vec3::splat(9.0)));
    let push = Push::Impulse { body: BodyId(1), impulse: Vec3::NAN };

    let outcome = stepper.step(PhysicsChanges { add: bodies, ..pushing(push) });

    assert_eq!(outcome.refusals.len(), expected.len() + 1);
    for (refusal, expected) in outcome.refusals.iter().zip(expected) {
        assert!(refusal.to_string().contains(expected), "{refusal}");
    }
    assert_eq!(stepper.body_count(), 1);
    assert!(stepper.step(PhysicsChanges::default()).stepped.moved[0].1.position().y < 9.0);
}

#[test]
fn a_zone_takes_no_more_bodies_than_its_limit() {
    let test_bus = TestBus::new();
    let mut stepper = test_bus.stepper(settings(PhysicsMode::Local));

    let outcome = stepper.step(adding(sleeping_balls(ZONE_BODIES + 1)));

    assert_eq!(
        outcome.refusals,
        [InputError::TooMany { what: "bodies in a zone", limit: ZONE_BODIES }]
    );
    assert_eq!(stepper.body_count(), ZONE_BODIES);
}

#[test]
fn one_worlds_mistakes_are_refused_and_do_not_disturb_another() {
    let shared = SharedService::new();
    let mut careful = shared.test_bus.stepper(settings(PhysicsMode::Edge));
    let mut alone = shared.test_bus.stepper(settings(PhysicsMode::Local));
    assert_eq!(careful.step(adding(heap(50))).stepped, alone.step(adding(heap(50))).stepped);
    let on =
        |ground: StaticGeometry| StepInput { open: Some(Arc::new(ground)), ..StepInput::default() };
    let mut mistakes = vec![
        (on(StaticGeometry::flat(f32::NAN)), "side is NaN"),
        (on(terrain(9.0, vec![0.0; 5])), "square"),
        (on(terrain(9.0, vec![f32::NAN; 4])), "height is NaN"),
        (opening(sleeping_balls(ZONE_BODIES + 1)), "bodies in a zone"),
        (opening((0..5000).map(|id| crate_at(id, Vec3::ONE)).collect()), "in one place"),
        (StepInput::default(), "not open"),
    ];
    mistakes
        .extend(bad_bodies().into_iter().map(|(body, expected)| (opening(vec![body]), expected)));

    for ((input, expected), context) in mistakes.iter().zip(0..) {
        let StepRefused(reason) = shared.open(context, input).unwrap_err();
        let outcome = careful.step(PhysicsChanges::default());

        assert!(reason.contains(expected), "{reason}");
        assert!(outcome.cost.unwrap().is_at_edge);
        assert_eq!(outcome.stepped, alone.step(PhysicsChanges::default()).stepped);
    }
    assert!(shared.send(&shared.careless, 99, true, vec![0xc1; 999]).is_err());
}

#[test]
fn a_world_has_its_own_contexts_and_its_own_allowance_of_bodies() {
    let shared = SharedService::new();
    let full = opening(sleeping_balls(ZONE_BODIES));
    let zones = (WORLD_BODIES / ZONE_BODIES) as u64;
    (0..zones).for_each(|context| shared.open(context, &full).unwrap());

    let one_more = shared.open(zones, &opening(sleeping_balls(1)));
    let intrusion = shared.send(&shared.test_bus.bus, 0, false, StepInput::default().encode());
    let neighbour = shared.send(&shared.test_bus.bus, 0, true, opening(sleeping_balls(1)).encode());

    assert!(one_more.unwrap_err().0.contains("bodies of one world"));
    assert!(intrusion.unwrap_err().0.contains("not open"));
    assert_eq!(neighbour, Ok(()));
}
