use std::{sync::Arc, time::Duration};

use bot_ai::Activity;
use content::Pack;
use game_server::SeatKey;
use protocol::{Tick, calls::world::ZoneSpec, play::Sheet};
use realmcast_simulation::Simulation;

fn market(bots: usize) -> (Simulation, Vec<SeatKey>) {
    let pack = Arc::new(Pack::bundled());
    let spec = ZoneSpec::named("market");
    let mut simulation = Simulation::new(&pack, &spec, 1, Tick::default()).unwrap();
    let seats: Vec<_> = (0..bots).map(|_| simulation.enter(0, false)).collect();
    seats.iter().for_each(|seat| simulation.assign_bot(*seat, Some(Activity::Market)));
    (simulation, seats)
}

fn sheets(simulation: &Simulation, seats: &[SeatKey]) -> Vec<Arc<Sheet>> {
    let sheet =
        |(_, seat): &SeatKey| simulation.replicas[0].at_seat(*seat).unwrap().0.sheet().clone();
    seats.iter().map(sheet).collect()
}

#[test]
fn trade_begins_in_the_first_second() {
    let (mut simulation, seats) = market(8);

    simulation.run_for(Duration::from_secs(1));

    assert!(sheets(&simulation, &seats).iter().any(|sheet| sheet.trades > 0));
}

#[test]
fn every_bot_goes_on_looting_and_trading_however_many_there_are() {
    for bots in [2, 3, 15] {
        let (mut simulation, seats) = market(bots);
        simulation.run_for(Duration::from_secs(240));
        let before = sheets(&simulation, &seats);

        simulation.run_for(Duration::from_secs(60));

        for (before, after) in before.iter().zip(sheets(&simulation, &seats)) {
            assert!(after.kills > before.kills, "of {bots}: {after:?}");
            assert!(after.trades >= before.trades + 10, "of {bots}: {before:?} {after:?}");
        }
    }
}
