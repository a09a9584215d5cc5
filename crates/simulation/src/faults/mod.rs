//! A whole realm under seeded faults: the real rules, replicas and fleet, with bots that fight,
//! loot and trade. The same seed gives the same run.

mod farm;
mod invariants;
mod split_brain;

use std::{sync::Arc, time::Duration};

use content::Pack;
use game_server::{Event, Fanout, JournalHealth, Realm};
use protocol::{Tick, calls::world::ZoneSpec, ticks_in};
use serde::Serialize;

use self::{
    farm::{FakeFarm, NODES},
    invariants::Checked,
    split_brain::Orchestrators,
};
use crate::{NetworkFaults, Simulation, open_zone_event, setup::ZONE};

/// For how long faults are injected.
const FAULT_PERIOD: Duration = Duration::from_secs(40);

/// After the last fault, how long all may take to be playing again.
const RECOVERY: Duration = Duration::from_secs(15);

/// How long fights may take to die down once nobody acts. One slime needs minutes for a warrior.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct FaultReport {
    pub seed: u64,
    /// The first invariant that did not hold.
    pub failure: Option<String>,
    /// Each fault, with its tick.
    pub faults: Vec<String>,
    /// As they are stored at the end.
    pub kills: u64,
    pub trades: u64,
    pub state_hash: String,
}

/// A stray world has another realm's database, or none. A second orchestrator may start while the
/// first stands still.
#[derive(Debug)]
enum InjectedFault {
    BadNetwork(NetworkFaults),
    Partition { node: usize, ticks: u32 },
    NodeCrash { node: usize, ticks: u32 },
    DatabaseAway { ticks: u32 },
    WorldCrash,
    OrchestratorRestart,
    StrayWorld { database: Option<u8> },
    SecondOrchestrator { first_pauses_ticks: u32 },
}

impl InjectedFault {
    fn draw(random: &mut fastrand::Rng) -> Self {
        let node = random.usize(..NODES);
        let ticks = random.u32(5..250);
        match random.u8(..12) {
            0 | 1 => Self::BadNetwork(NetworkFaults {
                loss: random.f32() * 0.3,
                delay: random.f32() * 0.5,
            }),
            2..=4 => Self::Partition { node, ticks },
            5 => Self::NodeCrash { node, ticks },
            6 | 7 => Self::DatabaseAway { ticks: ticks / 2 },
            8 => Self::WorldCrash,
            9 => Self::OrchestratorRestart,
            10 => Self::StrayWorld { database: random.bool().then(|| random.u8(2..)) },
            _ => Self::SecondOrchestrator { first_pauses_ticks: ticks * random.u32(..2) },
        }
    }
}

struct FaultSimulation {
    simulation: Simulation,
    farm: FakeFarm,
    orchestrators: Orchestrators,
    random: fastrand::Rng,
    ticks: u32,
    database_returns: u32,
    faults: Vec<String>,
}

/// Puts a realm through the faults of one seed.
pub fn simulate_faults(seed: u64) -> FaultReport {
    let mut pack = Pack::bundled();
    // Monsters that wander would never let the world fall quiet.
    pack.monsters.items_mut().iter_mut().for_each(|kind| {
        kind.wanders = 0.0;
        kind.notices = 0.0;
    });
    let mut random = fastrand::Rng::with_seed(seed);
    let spec = ZoneSpec { seed, ..ZoneSpec::named("market") };
    let first = Tick(0_u32.wrapping_sub(random.u32(..2000)));
    let simulation = Simulation::new(&Arc::new(pack), &spec, 0, first);
    let mut simulation = simulation.expect("the bundled pack has a market");
    let farm = FakeFarm::new(&mut simulation);
    let mut run = FaultSimulation {
        simulation,
        farm,
        orchestrators: Orchestrators::new(),
        random,
        ticks: 0,
        database_returns: 0,
        faults: Vec::new(),
    };
    let failure = run.run().err().map(|why| format!("at tick {}, {why}", run.ticks));
    let stored = || run.simulation.store.characters.values().map(|(stored, _)| stored.totals);
    FaultReport {
        seed,
        failure,
        kills: stored().map(|totals| totals.kills).sum(),
        trades: stored().map(|totals| totals.trades).sum::<u64>() / 2,
        state_hash: format!("{:016x}", run.simulation.realm.state_hash()),
        faults: run.faults,
    }
}

impl FaultSimulation {
    fn run(&mut self) -> Checked {
        for _ in 0..ticks_in(FAULT_PERIOD) {
            if self.random.u8(..60) == 0 {
                let fault = InjectedFault::draw(&mut self.random);
                self.faults.push(format!("tick {}: {fault:?}", self.ticks));
                self.inject(fault)?;
            }
            self.step()?;
        }
        self.run_for(RECOVERY)?;
        self.farm.check_everyone_plays()?;
        self.orchestrators.check_one_is_left()?;

        self.simulation.stop_bots();
        self.settle()?;
        invariants::replicas_agree(&mut self.simulation, &self.farm.seats())
    }

    /// Runs until nothing changes any more.
    fn settle(&mut self) -> Checked {
        let deadline = self.ticks + u32::from(ticks_in(SETTLE_TIMEOUT));
        loop {
            let before = self.simulation.realm.entities(ZONE);
            self.run_for(Duration::from_secs(6))?;
            let after = self.simulation.realm.entities(ZONE);
            if before == after {
                return Ok(());
            }
            if self.ticks > deadline {
                let changed: Vec<_> = after.iter().filter(|one| !before.contains(one)).collect();
                return Err(format!("the world has not fallen quiet: {changed:?}"));
            }
        }
    }

    fn run_for(&mut self, duration: Duration) -> Checked {
        (0..ticks_in(duration)).try_for_each(|_| self.step())
    }

    fn step(&mut self) -> Checked {
        self.ticks += 1;
        let is_away = self.ticks < self.database_returns;
        if std::mem::replace(&mut self.simulation.store.is_away, is_away) != is_away {
            let saving = if is_away { JournalHealth::Stalled } else { JournalHealth::Well };
            self.simulation.events.push(Event::Saving(saving));
        }
        if self.orchestrators.step(self.ticks, self.simulation.now, !is_away)? {
            self.farm.replace_orchestrator(&self.simulation);
        }
        self.farm.is_placing = self.orchestrators.is_placing(self.ticks);
        self.farm.step(&mut self.simulation, self.ticks, &mut self.random)?;
        self.simulation.step();
        invariants::always(&mut self.simulation, &self.farm.seats())
    }

    fn inject(&mut self, fault: InjectedFault) -> Checked {
        let simulation = &mut self.simulation;
        let now = self.ticks;
        match fault {
            InjectedFault::BadNetwork(faults) => simulation.faults = faults,
            InjectedFault::Partition { node, ticks } => self.farm.cut_off(node, now + ticks),
            InjectedFault::NodeCrash { node, ticks } => {
                self.farm.crash(simulation, node, now + ticks)
            }
            InjectedFault::DatabaseAway { ticks } => self.database_returns = now + ticks,
            InjectedFault::OrchestratorRestart => self.farm.restart_orchestrator(simulation),
            InjectedFault::StrayWorld { database } => split_brain::check_stray_world(database)?,
            InjectedFault::SecondOrchestrator { first_pauses_ticks } => {
                self.orchestrators.start_another(now + first_pauses_ticks)
            }
            InjectedFault::WorldCrash => {
                self.farm.lose_world(simulation);
                let pack = simulation.layout.pack().clone();
                simulation.realm =
                    Realm::new(pack, maze::rules, self.random.u64(..), Tick::default());
                simulation.fanout = Fanout::default();
                simulation.events = vec![open_zone_event(&simulation.layout)];
                simulation.store.journal.clear();
                simulation.store.is_away = false;
            }
        }
        Ok(())
    }
}
