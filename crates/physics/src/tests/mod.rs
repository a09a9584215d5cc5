//! A yard of crates, and a bus with worlds and services on it.

mod backends;
mod client;
mod codec;
mod policy;
mod refusals;
mod scene;

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use bus::{Bus, Route};
use glam::Vec3;
use protocol::{
    Secret,
    calls::physics::{Compression, MODULE},
    physics::{Body, BodyId, PhysicsChanges, Pose, Push, Shape, StaticGeometry, StepResult},
};
use telemetry::Telemetry;
use tokio::runtime::Runtime;

use crate::{PhysicsMode, PhysicsService, PhysicsSettings, Stepper};

const DEADLINE: Duration = Duration::from_secs(60);
const YARD_METRES: f32 = 32.0;

fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::yield_now();
    }
}

fn crate_at(id: u32, position: Vec3) -> Body {
    Body::new(BodyId(id), Shape::Cuboid { half: Vec3::splat(0.5) }, Pose::upright(position))
}

/// Bodies of every shape, in layers of 25 over the middle of the yard.
fn heap(count: u32) -> Vec<Body> {
    let radius = 0.25;
    let half_height = 0.25;
    let shapes = [
        Shape::Ball { radius },
        Shape::Capsule { radius, half_height },
        Shape::Cylinder { radius, half_height },
        Shape::Cuboid { half: Vec3::splat(0.4) },
        Shape::Jack { radius, half_height },
    ];
    let body = |id: u32| {
        let cell = Vec3::new((id % 5) as f32, (id / 25) as f32, (id / 5 % 5) as f32);
        let position = Vec3::new(14.0, 1.0, 14.0) + cell * 1.1;
        Body { shape: shapes[id as usize % 5], ..crate_at(id, position) }
    };
    (0..count).map(body).collect()
}

fn adding(add: Vec<Body>) -> PhysicsChanges {
    PhysicsChanges { add, ..PhysicsChanges::default() }
}

fn pushing(push: Push) -> PhysicsChanges {
    PhysicsChanges { pushes: vec![push], ..PhysicsChanges::default() }
}

fn blast() -> PhysicsChanges {
    pushing(Push::Blast { centre: Vec3::new(16.0, 0.0, 16.0), radius: 30.0, impulse: 2000.0 })
}

/// Its timeout outlasts any test, so that a busy machine changes no outcome.
fn settings(mode: PhysicsMode) -> PhysicsSettings {
    PhysicsSettings { mode, compression: Compression::default(), timeout: DEADLINE }
}

/// The last reported pose of each body.
#[derive(Default)]
struct SeenPoses(BTreeMap<BodyId, Pose>);

impl SeenPoses {
    fn note(&mut self, stepped: &StepResult) {
        self.0.extend(stepped.moved.iter().copied());
    }

    fn position(&self, id: u32) -> Vec3 {
        self.0[&BodyId(id)].position()
    }
}

/// A world's engine, which others join.
struct TestBus {
    runtime: Runtime,
    secret: Secret,
    bus: Bus,
}

impl TestBus {
    fn new() -> Self {
        let runtime = Runtime::new().unwrap();
        let secret = Secret::generate();
        let bus = Bus::new(&secret);
        runtime.block_on(bus.listen(SocketAddr::from(([127, 0, 0, 1], 0)))).unwrap();
        Self { runtime, secret, bus }
    }

    /// Another engine, which `register` gives the physics module.
    fn engine<T>(&self, register: impl FnOnce(&Bus) -> T) -> (Bus, T) {
        let bus = Bus::new(&self.secret);
        let offered = register(&bus);
        self.runtime.block_on(bus.meet(&self.bus.address().unwrap().to_string())).unwrap();
        until("the service to be known", || self.bus.find(MODULE, Route::Any).contains(&bus.id()));
        (bus, offered)
    }

    fn service(&self) -> (Bus, PhysicsService) {
        self.engine(|bus| PhysicsService::start(bus, &Telemetry::default()))
    }

    fn stepper_on(&self, ground: StaticGeometry, settings: PhysicsSettings) -> Stepper {
        Stepper::new(Arc::new(ground), settings, &self.bus, self.runtime.handle()).unwrap()
    }

    fn stepper(&self, settings: PhysicsSettings) -> Stepper {
        self.stepper_on(StaticGeometry::flat(YARD_METRES), settings)
    }
}

fn terrain(metres: f32, heights: Vec<f32>) -> StaticGeometry {
    let mut ground = StaticGeometry::flat(metres);
    ground.patches[0].heights = heights;
    ground
}
