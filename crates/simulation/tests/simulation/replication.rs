use std::{sync::Arc, time::Duration};

use content::Pack;
use game_server::{Event, SeatKey};
use glam::{Vec2, Vec3Swizzles};
use proptest::{prelude::*, test_runner::RngSeed};
use protocol::{
    CellRect, RegionPosition, Tick, calls::world::ZoneSpec, input::Heading, limits::VIEW_METRES,
    play::Command,
};
use realmcast_simulation::{NetworkFaults, Simulation, ZONE};

const METRES: f32 = 200.0;
const LINKS: usize = 5;
const BAD_NETWORK: NetworkFaults = NetworkFaults { loss: 0.05, delay: 0.15 };

/// A field whose monsters only ever move to fight, so that it can fall quiet.
fn field(seed: u64, monsters: u32, first_tick: Tick) -> Simulation {
    let mut pack = Pack::bundled();
    pack.monsters.items_mut().iter_mut().for_each(|monster| {
        (monster.wanders, monster.notices, monster.respawn) = (0.0, 0.0, Duration::from_secs(1))
    });
    let spec =
        ZoneSpec { name: "field".into(), metres: Some(METRES), monsters: Some(monsters), seed };
    Simulation::new(&Arc::new(pack), &spec, LINKS, first_tick).unwrap()
}

fn assert_replicas_equal_brute_force(simulation: &mut Simulation, seats: &[SeatKey]) {
    let entities = simulation.realm.entities(ZONE);
    for &(link, seat) in seats {
        let replica = &simulation.replicas[link.0 as usize];
        let position_of = |seat| {
            entities
                .iter()
                .find(|one| one.id == replica.at_seat(seat).unwrap().0.attached.entity)
                .unwrap()
                .position
        };
        let neighbours = seats.iter().filter(|(other, _)| *other == link);
        let areas: Vec<_> = neighbours
            .map(|(_, seat)| CellRect::around(position_of(*seat).xz(), VIEW_METRES, METRES))
            .collect();
        let expected: Vec<_> = (entities.iter().map(|one| (one, RegionPosition::of(one.position))))
            .filter(|(_, (cell, _))| areas.iter().any(|area| area.contains(*cell)))
            .map(|(one, (cell, spot))| {
                (one.id, spot.within(cell), one.facing, one.status, &one.appearance)
            })
            .collect();

        let (avatar, zone) = replica.at_seat(seat).unwrap();
        let mut held: Vec<_> = zone
            .entities()
            .map(|one| (one.id, one.position(), one.facing(), one.status, &one.appearance))
            .collect();
        held.sort_by_key(|one| one.0);
        assert_eq!(held, expected);
        assert_eq!(avatar.position(), position_of(seat));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    /// Half of the runs cross the wrap of the tick counter. The network stays bad to the end.
    #[test]
    fn once_quiet_every_replica_equals_a_brute_force_view(seed: u64, wraps: bool) {
        let mut simulation = field(seed, 150, Tick(if wraps { u32::MAX - 200 } else { 0 }));
        let mut random = fastrand::Rng::with_seed(seed);
        simulation.faults = BAD_NETWORK;
        let mut seats: Vec<_> = (0..15).map(|number| simulation.enter(number % LINKS, true)).collect();

        for tick in 1..500 {
            simulation.step();
            let someone = random.usize(..seats.len());
            match random.u8(..20) {
                0 | 1 => simulation.events.push(Event::Command { seat: seats[someone], id: tick, command: Command::Recall }),
                2 => {
                    simulation.log_out(seats[someone]);
                    seats[someone] = simulation.enter(random.usize(..LINKS), true);
                }
                _ => {}
            }
        }
        simulation.stop_bots();
        let mut last = Vec::new();
        while std::mem::replace(&mut last, simulation.realm.entities(ZONE)) != last {
            simulation.run_for(Duration::from_secs(8));
        }

        assert_replicas_equal_brute_force(&mut simulation, &seats);
    }
}

#[test]
fn a_region_whose_sequence_wraps_stays_whole() {
    let mut simulation = field(1, 0, Tick::default());
    let walker = simulation.enter(0, false);
    let watcher = simulation.enter(0, false);
    simulation.step();

    for tick in 0..u32::from(u16::MAX) + 100 {
        let heading = Heading::new(Vec2::from_angle(tick as f32));
        simulation.replicas[0].at_seat_mut(walker.1).unwrap().0.heading = heading;
        simulation.step();
    }
    simulation.replicas[0].at_seat_mut(walker.1).unwrap().0.heading = Heading::default();
    simulation.run_for(Duration::from_secs(2));

    assert_replicas_equal_brute_force(&mut simulation, &[walker, watcher]);
}

#[test]
fn prediction_is_ahead_of_the_world_and_never_wrong_whatever_is_lost() {
    let mut simulation = field(2, 0, Tick::default());
    let (_, seat) = simulation.enter(0, false);
    simulation.run_for(Duration::from_millis(300));
    simulation.faults = NetworkFaults { loss: 0.2, delay: 0.3 };
    let mut predicted = Vec::new();

    for tick in 0..300 {
        simulation.replicas[0].at_seat_mut(seat).unwrap().0.heading =
            Heading::new(Vec2::from_angle(tick as f32 / 40.0));
        predicted.push(simulation.replicas[0].at_seat(seat).unwrap().0.position());
        simulation.step();
        assert!(predicted.contains(&simulation.realm.entities(ZONE)[0].position), "at tick {tick}");
    }
    assert!(predicted[0].distance(predicted[100]) > 5.0);
}
