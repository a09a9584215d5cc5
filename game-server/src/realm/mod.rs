//! All the zones and sessions of one world process, stepped together.

mod inspect;
mod session;
mod sessions;
mod tick;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use content::{Layout, Pack};
use protocol::{Tick, ZoneId, calls::world::ZoneSpec, cost::TickPart, limits::ZONES};

use self::sessions::Sessions;
pub use self::{
    inspect::Sighting,
    tick::{Event, JournalEntry, PlayerInput, SeatKey, TickInput, TickOutput},
};
use crate::{
    Publication, Watch,
    replication::{self, Regions},
    zone::{Roster, Zone},
};

/// Ticks for which a temporary zone may stand empty: a minute.
const EMPTY_ZONE_TICKS: u32 = 2000;

struct Instance {
    zone: Zone,
    /// For a temporary zone, the ticks for which it has been empty.
    empty_ticks: Option<u32>,
}

type Zones = BTreeMap<ZoneId, Instance>;

/// The zone that a character enters: the one `wanted`, or where it was saved, or the first.
fn zone_for(
    zones: &Zones,
    pack: &Pack,
    wanted: Option<ZoneId>,
    saved: Option<&str>,
) -> Option<ZoneId> {
    let lasting = |name: &str| {
        let is_it = |instance: &Instance| {
            instance.empty_ticks.is_none() && instance.zone.layout().spec().name == name
        };
        zones.iter().find(|(_, instance)| is_it(instance)).map(|(id, _)| *id)
    };
    wanted.or_else(|| lasting(saved?)).or_else(|| lasting(pack.rules.start_zone.id()))
}

pub struct Realm {
    pack: Arc<Pack>,
    seed: u64,
    tick: Tick,
    zones: Zones,
    sessions: Sessions,
}

impl Realm {
    /// A realm with no zone open, whose first tick follows `tick`.
    pub fn new(pack: Arc<Pack>, seed: u64, tick: Tick) -> Self {
        Self { pack, seed, tick, zones: Zones::new(), sessions: Sessions::default() }
    }

    /// The last tick that ran.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Runs the rules for one tick.
    pub fn step(&mut self, input: &TickInput) -> TickOutput {
        self.step_in_parts(input, &mut |_| {})
    }

    /// The same, saying when each part has `finished`, for a caller that has a clock.
    pub(crate) fn step_in_parts(
        &mut self,
        input: &TickInput,
        finished: &mut dyn FnMut(TickPart),
    ) -> TickOutput {
        self.tick = self.tick.plus(1);
        let mut output = TickOutput::default();
        for instance in self.zones.values_mut() {
            instance.zone.world.resource_mut::<Roster>().departed.clear();
        }
        for event in &input.events {
            match event {
                Event::OpenZone { id, spec, temporary, layout } => {
                    self.open(*id, spec, *temporary, layout.clone())
                }
                event => self.sessions.handle(
                    event,
                    (&self.pack, self.tick),
                    &mut self.zones,
                    &mut output,
                ),
            }
        }
        self.sessions.take_inputs(&input.inputs, &mut self.zones);
        finished(TickPart::Sessions);
        self.zones.values_mut().for_each(|instance| instance.zone.step(self.tick, finished));
        self.sessions.settle(self.tick, &mut self.zones, &mut output);
        self.zones.retain(|id, instance| {
            instance.empty_ticks = instance
                .empty_ticks
                .map(|ticks| if self.sessions.any_in(*id) { 0 } else { ticks + 1 });
            instance.empty_ticks < Some(EMPTY_ZONE_TICKS)
        });
        finished(TickPart::Sessions);
        output
    }

    /// Encodes the tick that just ran. To replicate a realm, call this after every step.
    ///
    /// `period` is the real time between ticks, for replicas to pace themselves by.
    pub fn publish(
        &mut self,
        watches: impl IntoIterator<Item = Watch>,
        period: Duration,
        publication: &mut Publication,
    ) {
        for watch in watches {
            let (Watch::Snapshot(region) | Watch::Stop(region)) = watch;
            if let Some(instance) = self.zones.get_mut(&region.zone) {
                instance
                    .zone
                    .world
                    .resource_mut::<Regions>()
                    .watch(region.cell, matches!(watch, Watch::Snapshot(_)));
            }
        }
        publication.begin(self.tick, period);
        for (id, instance) in &mut self.zones {
            let published = instance
                .zone
                .world
                .run_system_cached_with(replication::publish, (*id, &mut *publication));
            published.expect("every zone has the resources that publishing needs");
        }
        publication.end();
    }

    fn open(&mut self, id: ZoneId, spec: &ZoneSpec, temporary: bool, layout: Option<Arc<Layout>>) {
        let layout = layout.or_else(|| Layout::new(&self.pack, spec).map(Arc::new));
        if let Some(layout) =
            layout.filter(|_| self.zones.len() < ZONES && !self.zones.contains_key(&id))
        {
            // A load test's field depends on its own seed alone, so that the test can be repeated.
            let seed = if temporary { spec.seed } else { self.seed.wrapping_add(id.0.into()) };
            self.zones.insert(
                id,
                Instance {
                    zone: Zone::new(layout, seed, self.tick),
                    empty_ticks: temporary.then_some(0),
                },
            );
        }
    }
}
