use std::{collections::BTreeSet, sync::Arc, time::Duration};

use content::Pack;
use glam::Vec3;
use protocol::{Size, Tick, calls::world::ZoneSpec, frame::EntityKind};
use realmcast_simulation::Simulation;
use render_node::{HoldPolicy, HoldState, Viewpoint, compose};

#[test]
fn a_raid_of_bots_uses_every_skill_heals_and_keeps_out_of_the_fire() {
    let pack = Arc::new(Pack::bundled());
    let mut simulation =
        Simulation::new(&pack, &ZoneSpec::named("lair"), 1, Tick::default()).unwrap();
    let seats: Vec<_> = (0..9).map(|_| simulation.enter(0, true).1).collect();
    let eruption = EntityKind::Area { skill: pack.skills.position("eruption").unwrap() as u8 };
    let mut used = BTreeSet::new();
    let mut healed_another = false;
    let mut warned = 0;
    let mut burned = 0;

    for _ in 0..1500 {
        simulation.step();
        let zone = simulation.replicas[0].at_seat(seats[0]).unwrap().1;
        let players = || {
            zone.entities().filter(|one| matches!(one.appearance.kind, EntityKind::Player { .. }))
        };
        used.extend(players().filter_map(|player| Some(usize::from(player.last_skill?.1))));
        healed_another |= players().any(|player| {
            player
                .health_changes
                .iter()
                .flatten()
                .any(|number| number.change > 0 && number.source != Some(player.id))
        });
        for fire in zone.entities().filter(|one| one.appearance.kind == eruption) {
            let inside = players()
                .filter(|player| {
                    player.is_alive() && player.position().distance(fire.position()) < 3.5
                })
                .count();
            match simulation.realm.tick().since(fire.appeared) {
                1 => warned += inside,
                55 => burned += inside,
                _ => {}
            }
        }
    }

    for class in pack.classes.items() {
        for skill in &class.skills[..usize::from(class.skills_at(1))] {
            assert!(used.contains(&skill.index()), "nobody used {}", skill.id());
        }
    }
    assert!(healed_another);
    assert!(warned >= 5 && burned * 3 < warned, "{burned} of {warned} stayed in the fire");
}

#[test]
fn a_view_in_a_crowd_draws_a_bounded_cast_with_its_target_in_it() {
    let mut simulation =
        Simulation::new(&Arc::new(Pack::bundled()), &ZoneSpec::named("arena"), 1, Tick::default())
            .unwrap();
    let seat = simulation.enter(0, false).1;
    (0..600).for_each(|_| _ = simulation.enter(0, true));
    simulation.run_for(Duration::from_millis(400));
    let (avatar, zone) = simulation.replicas[0].at_seat(seat).unwrap();
    let outwards = avatar.position() - Vec3::new(16.0, 0.0, 16.0);
    let viewpoint = Viewpoint {
        pitch: 0.0,
        seat,
        size: Size::new(640, 360),
        yaw: outwards.x.atan2(outwards.z),
        zoom: 0.45,
        target: None,
        sees_far: false,
    };
    let distant = avatar.position() - outwards.normalize() * 14.0;
    let target = zone.near(distant, 3.0).find(|one| one.is_alive()).unwrap().id;

    let snapshot = simulation.replicas[0].snapshot();
    let [plain, aiming] = [None, Some(target)].map(|target| {
        let viewpoint = Viewpoint { target, ..viewpoint };
        compose(
            &snapshot,
            &viewpoint,
            simulation.now(),
            HoldPolicy::Smooth,
            &mut HoldState::default(),
        )
        .unwrap()
    });

    assert!((64..=96).contains(&aiming.scene.actors.len()));
    assert!(aiming.shows(target) && !plain.shows(target));
}
