//! Prediction in the level that tests/levels/house.py makes.

use std::{sync::Arc, time::Duration};

use content::{Pack, PackFiles};
use glam::{Vec2, Vec3};
use protocol::{Tick, calls::world::ZoneSpec, input::Heading};
use realmcast_simulation::{Simulation, ZONE};

pub(crate) fn in_house(more: &str) -> Simulation {
    let mut files = PackFiles::bundled();
    files.insert("house.glb", include_bytes!("../../../../tests/levels/house.glb").as_slice());
    let zone = "name = 'House'\nmetres = 64\nterrain = false\nlevel = { file = 'house.glb' }";
    files.insert("zones/house.toml", format!("{zone}\n{more}"));
    let pack = Arc::new(Pack::load(&files).unwrap());
    Simulation::new(&pack, &ZoneSpec::named("house"), 1, Tick::default()).unwrap()
}

#[test]
fn the_world_goes_exactly_where_the_node_predicted_through_jumps_falls_and_stairs() {
    let mut simulation = in_house("start = { at = [37, 3.75, 24], spread = 1 }");
    let seats: Vec<_> = (0..12).map(|_| simulation.enter(0, false).1).collect();
    simulation.run_for(Duration::from_secs(1));
    let mut random = fastrand::Rng::with_seed(1);
    let mut predicted = vec![Vec::<Vec3>::new(); seats.len()];
    let mut aloft = 0;

    for _ in 0..1000 {
        for (seat, predicted) in seats.iter().zip(&mut predicted) {
            let (avatar, _) = simulation.replicas[0].at_seat_mut(*seat).unwrap();
            if random.u8(..20) == 0 {
                avatar.heading = Heading::new(Vec2::from_angle(random.f32() * 6.3));
            }
            avatar.jumps = random.u8(..30) == 0;
            aloft += u32::from(!avatar.walker().is_grounded());
            predicted.push(avatar.position());
        }
        simulation.step();
        let entities = simulation.realm.entities(ZONE);
        for (seat, predicted) in seats.iter().zip(&predicted) {
            let id = simulation.replicas[0].at_seat(*seat).unwrap().0.attached.entity;
            let truth = entities.iter().find(|one| one.id == id).unwrap().position;
            assert!(predicted.iter().rev().take(3).any(|position| *position == truth), "{truth}");
        }
    }

    assert!(aloft > 2000, "{aloft}");
}
