//! The tick's side.

use protocol::{
    ZoneId,
    calls::physics::{PhysicsLoad, Ping, Step},
};

use super::*;
use crate::{PhysicsClient, client::merge};

const ZONE: ZoneId = ZoneId(7);

fn client(test_bus: &TestBus, mode: PhysicsMode) -> PhysicsClient {
    PhysicsClient::new(
        settings(mode),
        &test_bus.bus,
        test_bus.runtime.handle(),
        &Telemetry::default(),
    )
}

fn opening(add: Vec<Body>) -> PhysicsChanges {
    PhysicsChanges { open: Some(Arc::new(StaticGeometry::flat(YARD_METRES))), ..adding(add) }
}

fn tick(client: &mut PhysicsClient, changes: PhysicsChanges, seen: &mut SeenPoses) {
    client.take_results().iter().for_each(|(_, stepped)| seen.note(stepped));
    client.submit(ZONE, changes);
}

#[test]
fn ticks_go_on_while_a_step_hangs_and_what_they_changed_survives_the_services_death() {
    let test_bus = TestBus::new();
    let (asked, is_asked) = std::sync::mpsc::channel();
    let (engine, ()) = test_bus.engine(|bus| {
        bus.serve(|_, _: Ping| async { PhysicsLoad { bodies: 0 } });
        bus.serve(move |_, _: Step| {
            _ = asked.send(());
            std::future::pending()
        });
    });
    let mut client = client(&test_bus, PhysicsMode::Edge);
    let mut seen = SeenPoses::default();
    tick(&mut client, opening(heap(10)), &mut seen);
    is_asked.recv_timeout(DEADLINE).unwrap();

    tick(
        &mut client,
        PhysicsChanges { remove: vec![BodyId(0)], ..PhysicsChanges::default() },
        &mut seen,
    );
    tick(&mut client, adding(vec![crate_at(1, Vec3::new(3.0, 9.0, 3.0))]), &mut seen);
    (0..1000).for_each(|_| tick(&mut client, PhysicsChanges::default(), &mut seen));
    assert!(seen.0.is_empty());

    engine.stop();
    until("every body to move", || {
        tick(&mut client, PhysicsChanges::default(), &mut seen);
        assert!(seen.0.get(&BodyId(1)).is_none_or(|pose| pose.position().x < 4.0));
        (1..10).all(|id| seen.0.contains_key(&BodyId(id)))
    });
    assert!(!seen.0.contains_key(&BodyId(0)));
}

#[test]
fn closing_a_zone_frees_its_context() {
    let test_bus = TestBus::new();
    let _service = test_bus.service();
    let served = || test_bus.runtime.block_on(test_bus.bus.call(Route::Any, Ping)).unwrap().bodies;
    let mut client = client(&test_bus, PhysicsMode::Edge);
    client.submit(ZONE, opening(heap(10)));
    until("the bodies to be served", || served() == 10);

    client.submit(ZONE, PhysicsChanges { close: true, ..PhysicsChanges::default() });

    until("the bodies to be gone", || served() == 0);
    assert_eq!(client.take_results(), []);
}

#[test]
fn ticks_that_share_a_step_keep_the_last_change_to_each_body() {
    let [first, second, again] =
        [(1, 1.0), (2, 2.0), (1, 3.0)].map(|(id, at)| crate_at(id, Vec3::splat(at)));
    let later = PhysicsChanges { remove: vec![second.id], add: vec![again], ..blast() };

    let both = merge(PhysicsChanges { add: vec![first, second], ..blast() }, later);

    assert_eq!((both.remove, both.add, both.pushes.len()), (vec![second.id], vec![again], 2));
}
