//! Taking zones on and giving them up, as their leases say.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Route;
use protocol::calls::{
    social::MODULE as SOCIAL,
    world::{MODULE, zone_key},
};
use store::{Store, StoreError, ZoneLease};
use tokio_util::sync::CancellationToken;

use super::{
    lease::{LeaseAction, LeaseView, LeaseWatch, ZonePriority},
    shared::WorldShared,
};
use crate::{realm::Event, social};

const ROUND: Duration = Duration::from_millis(500);
const HURRIED_ROUND: Duration = Duration::from_millis(125);

struct ManagedZone {
    zone: String,
    priority: ZonePriority,
    watch: LeaseWatch,
    is_here: bool,
}

pub(super) struct LeaseManager {
    shared: Arc<WorldShared>,
    store: Store,
    zones: Vec<ManagedZone>,
}

/// The bus key of the working worlds that have this claim on a zone.
fn priority_key(zone: &str, priority: ZonePriority) -> String {
    format!("claim/{zone}/{}", priority as u8)
}

impl LeaseManager {
    /// For a world that runs no zone yet, and was started for those that are `named`.
    pub(super) fn new(
        shared: &Arc<WorldShared>,
        store: Store,
        named: &[String],
        is_eager: bool,
    ) -> Self {
        let bus = shared.bus.as_module(SOCIAL);
        let social_store = store.clone();
        shared.bus.provide(SOCIAL, move || social::start(&bus, social_store.clone()));
        let zones = shared.pack.zones.ids().iter().enumerate();
        let zones =
            zones.filter(|(index, zone)| shared.pack.is_linked(*index) || named.contains(zone));
        let managed = |(_, zone): (usize, &String)| {
            shared.io.inbox.post(Event::Host { zone: zone.clone(), is_here: false });
            let priority = match named {
                [] => ZonePriority::General,
                _ if named.contains(zone) => ZonePriority::Named,
                _ => ZonePriority::Fallback,
            };
            let mut watch = LeaseWatch::default();
            watch.is_eager = is_eager;
            ManagedZone { zone: zone.clone(), priority, watch, is_here: false }
        };
        Self { shared: shared.clone(), store, zones: zones.map(managed).collect() }
    }

    /// Runs until `stopping`, and then hands every zone over.
    pub(super) async fn run(mut self, stopping: CancellationToken) {
        let rounds = async {
            let mut tick = None;
            loop {
                // Players are waiting for a zone that nobody runs.
                for _ in 0..ROUND.div_duration_f32(HURRIED_ROUND) as u32 {
                    tokio::time::sleep(HURRIED_ROUND).await;
                    let mut zones = self.zones.iter();
                    if zones.any(|managed| self.shared.zone_owner(&managed.zone).is_none()) {
                        break;
                    }
                }
                // A world whose rules have stuck lets its leases lapse.
                if tick.replace(self.shared.metrics.last_tick()) == tick {
                    self.advertise(false);
                } else if let Err(error) = self.round().await {
                    tracing::debug!(%error, "the zones' leases cannot be read");
                }
            }
        };
        stopping.run_until_cancelled(rounds).await;
        self.advertise(false);
        self.shared.bus.halt(SOCIAL);
        // The keys go first, or a session could be sent on to this very world.
        (0..self.zones.len()).for_each(|index| self.host(index, None));
        self.shared.io.inbox.post(Event::Evacuate);
        for index in 0..self.zones.len() {
            _ = self.hand_over(index).await;
        }
    }

    pub(super) async fn round(&mut self) -> Result<(), StoreError> {
        // The bus tells of a successor even while the database cannot.
        for index in 0..self.zones.len() {
            if self.shared.zone_owner(&self.zones[index].zone) != Some(self.shared.bus.id()) {
                self.host(index, None);
            }
        }
        let leases = self.store.renew_leases(self.shared.bus.id()).await;
        self.advertise(leases.is_ok());
        let leases = leases
            .inspect_err(|_| self.zones.iter_mut().for_each(|managed| managed.watch.reset()))?;
        for index in 0..self.zones.len() {
            let lease = leases.iter().find(|lease| lease.zone == self.zones[index].zone);
            self.renew(index, lease).await?;
        }
        self.supervise_social();
        let hosted = self.zones.iter().filter(|managed| managed.is_here).count();
        self.shared.metrics.zones.set(hosted as f64);
        Ok(())
    }

    /// There is one social module. The starting zone's world starts it if none runs,
    /// and one that has a successor ends.
    fn supervise_social(&self) {
        let bus = &self.shared.bus;
        let start = self.shared.pack.rules.start_zone.id();
        let has_start = self.zones.iter().any(|managed| managed.is_here && managed.zone == start);
        match bus.find(SOCIAL, Route::Owner(SOCIAL)).first() {
            Some(latest) if *latest != bus.id() => _ = bus.halt(SOCIAL),
            None if has_start => _ = bus.launch(SOCIAL),
            _ => {}
        }
    }

    async fn renew(&mut self, index: usize, lease: Option<&ZoneLease>) -> Result<(), StoreError> {
        let bus = &self.shared.bus;
        let managed = &mut self.zones[index];
        let is_there = |route: Route<'_>| !bus.find(MODULE, route).is_empty();
        let holder = lease.and_then(|lease| lease.holder);
        let is_outranked = [ZonePriority::General, ZonePriority::Named].into_iter().any(|other| {
            other > managed.priority && is_there(Route::Owner(&priority_key(&managed.zone, other)))
        });
        let is_holder_on_the_bus = holder.is_some_and(|holder| is_there(Route::Engine(holder)));
        let view = LeaseView { lease, is_holder_on_the_bus, is_outranked };
        match managed.watch.step(bus.id(), &view, Instant::now()) {
            LeaseAction::Run { term } => self.host(index, Some(term)),
            LeaseAction::Leave => self.host(index, None),
            LeaseAction::HandOver => self.hand_over(index).await?,
            LeaseAction::Take => {
                let term = self.store.acquire_lease(&managed.zone, lease, bus.id()).await?;
                self.host(index, term);
            }
        }
        Ok(())
    }

    /// The lease goes only when the zone's players are saved, so no successor claims one too early.
    async fn hand_over(&mut self, index: usize) -> Result<(), StoreError> {
        self.host(index, None);
        self.shared.io.inbox.inspect(|_| ()).await;
        self.shared.io.journal.flushed().await;
        self.store.release_lease(&self.zones[index].zone, self.shared.bus.id()).await
    }

    /// Runs a zone in `term`, or with `None` no longer.
    fn host(&mut self, index: usize, term: Option<u64>) {
        let WorldShared { bus, io, .. } = &*self.shared;
        let managed = &mut self.zones[index];
        let zone = managed.zone.clone();
        let is_here = term.is_some();
        if std::mem::replace(&mut managed.is_here, is_here) == is_here {
            return;
        }
        tracing::info!(zone, term, "{}", if is_here { "took a zone" } else { "gave a zone up" });
        io.inbox.post(Event::Host { zone: zone.clone(), is_here });
        match term {
            Some(term) => bus.hold(zone_key(&zone), term),
            None => bus.release(&zone_key(&zone)),
        }
    }

    /// A world that cannot reach the database must not keep others from a zone.
    fn advertise(&self, is_working: bool) {
        for ManagedZone { zone, priority, .. } in &self.zones {
            match is_working {
                true => self.shared.bus.hold(priority_key(zone, *priority), 0),
                false => self.shared.bus.release(&priority_key(zone, *priority)),
            }
        }
    }
}
