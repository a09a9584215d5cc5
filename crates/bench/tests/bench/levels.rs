//! Bots on other people's levels and terrain.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use content::{Pack, PackFiles};
use protocol::{Tick, calls::world::ZoneSpec, frame::EntityKind};
use simulation::{Simulation, ZONE};

use crate::samples::sample;

/// The whole metres of height at which nine bots were in a fight, over some minutes in a zone.
fn heights_of_fights(file: &str, zone: &str) -> Option<BTreeSet<i32>> {
    let mut files = PackFiles::bundled();
    files.insert(file, std::fs::read(sample(file)?).unwrap());
    files.insert("zones/sample.toml", format!("name = 'Sample'\n{zone}"));
    let pack = Arc::new(Pack::load(&files).unwrap());
    let mut simulation =
        Simulation::new(&pack, &ZoneSpec::named("sample"), 1, Tick::default()).unwrap();
    let seats: Vec<_> = (0..9).map(|_| simulation.enter(0, true).1).collect();
    let mut heights = BTreeSet::new();
    for _ in 0..180 {
        simulation.run_for(Duration::from_secs(1));
        let monsters = simulation.realm.entities(ZONE).into_iter().filter_map(|one| {
            match one.appearance.kind {
                EntityKind::Monster { monster } => {
                    Some((one.health < pack.monsters[monster].health, one.position.y))
                }
                _ => None,
            }
        });
        heights.extend(monsters.filter(|(is_hurt, _)| *is_hurt).map(|(_, y)| y.round() as i32));
    }
    for seat in seats {
        let (avatar, _) = simulation.replicas[0].at_seat(seat).unwrap();
        assert!(
            avatar.sheet().experience > 0 || avatar.sheet().level > 1,
            "{} killed nothing",
            avatar.position()
        );
    }
    Some(heights)
}

#[test]
fn bots_fight_across_the_storeys_of_a_deathmatch_level() {
    let zone = "metres = 100
terrain = false
level = { file = 'levels/zdm2.glb', at = [50, 0, 50] }
start = { at = [38.5, -6.8, 39], spread = 2 }
camps = [{ monster = 'slime', count = 30 }]";

    let Some(heights) = heights_of_fights("levels/zdm2.glb", zone) else { return };

    assert!(heights.first() <= Some(&-6) && heights.last() >= Some(&-2), "{heights:?}");
}

#[test]
fn bots_fight_on_the_slopes_of_a_canyon_four_kilometres_wide() {
    let zone = "metres = 4096
heightmap = { file = 'heightmaps/grand_canyon.png', metres = 400 }
start = { at = [2309, 1747], spread = 10 }
camps = [{ monster = 'slime', count = 60, at = [2309, 1747], radius = 80 }]";

    let Some(heights) = heights_of_fights("heightmaps/grand_canyon.png", zone) else { return };

    assert!(heights.first() > Some(&20) && heights.len() > 8, "{heights:?}");
}
