//! Taking zones on and giving them up, as their leases say.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Route;
use protocol::calls::{
    company::MODULE as COMPANY,
    world::{MODULE, zone_key},
};
use store::{Store, StoreError, ZoneLease};
use tokio_util::sync::CancellationToken;

use super::{
    Shared,
    tenure::{Claim, Outlook, Step, Watch},
};
use crate::{Event, company};

const ROUND: Duration = Duration::from_millis(500);
const HURRIED_ROUND: Duration = Duration::from_millis(125);

struct Charge {
    zone: String,
    claim: Claim,
    watch: Watch,
    is_here: bool,
}

pub(super) struct Steward {
    shared: Arc<Shared>,
    store: Store,
    charges: Vec<Charge>,
}

/// The bus key of the working worlds that have this claim on a zone.
fn claim_key(zone: &str, claim: Claim) -> String {
    format!("claim/{zone}/{}", claim as u8)
}

impl Steward {
    /// For a world that runs no zone yet, and was started for those that are `named`.
    pub(super) fn new(
        shared: &Arc<Shared>,
        store: Store,
        named: &[String],
        is_eager: bool,
    ) -> Self {
        let bus = shared.bus.as_module(COMPANY);
        let records = store.clone();
        shared.bus.provide(COMPANY, move || company::start(&bus, records.clone()));
        let zones = shared.pack.zones.ids().iter().enumerate();
        let zones =
            zones.filter(|(index, zone)| shared.pack.is_linked(*index) || named.contains(zone));
        let charge = |(_, zone): (usize, &String)| {
            shared.inbox.post(Event::Host { zone: zone.clone(), is_here: false });
            let claim = match named {
                [] => Claim::General,
                _ if named.contains(zone) => Claim::Named,
                _ => Claim::Fallback,
            };
            let mut watch = Watch::default();
            watch.is_eager = is_eager;
            Charge { zone: zone.clone(), claim, watch, is_here: false }
        };
        Self { shared: shared.clone(), store, charges: zones.map(charge).collect() }
    }

    /// Runs until `stopping`, and then hands every zone over.
    pub(super) async fn run(mut self, stopping: CancellationToken) {
        let rounds = async {
            let mut tick = None;
            loop {
                // Players are waiting for a zone that nobody runs.
                for _ in 0..ROUND.div_duration_f32(HURRIED_ROUND) as u32 {
                    tokio::time::sleep(HURRIED_ROUND).await;
                    if self.charges.iter().any(|charge| self.owner(&charge.zone).is_none()) {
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
        self.shared.bus.halt(COMPANY);
        // The keys go first, or a session could be sent on to this very world.
        (0..self.charges.len()).for_each(|index| self.host(index, None));
        self.shared.inbox.post(Event::Evacuate);
        for index in 0..self.charges.len() {
            _ = self.hand_over(index).await;
        }
    }

    pub(super) async fn round(&mut self) -> Result<(), StoreError> {
        // The bus tells of a successor even while the database cannot.
        for index in 0..self.charges.len() {
            if self.owner(&self.charges[index].zone) != Some(self.shared.bus.id()) {
                self.host(index, None);
            }
        }
        let leases = self.store.renew_leases(self.shared.bus.id()).await;
        self.advertise(leases.is_ok());
        let leases = leases
            .inspect_err(|_| self.charges.iter_mut().for_each(|charge| charge.watch.excuse()))?;
        for index in 0..self.charges.len() {
            let lease = leases.iter().find(|lease| lease.zone == self.charges[index].zone);
            self.tend(index, lease).await?;
        }
        self.tend_company();
        self.shared
            .metrics
            .zones
            .set(self.charges.iter().filter(|charge| charge.is_here).count() as f64);
        Ok(())
    }

    /// There is one module for chat and parties. The starting zone's world starts it if none runs,
    /// and one that has a successor ends.
    fn tend_company(&self) {
        let bus = &self.shared.bus;
        let start = self.shared.pack.rules.start_zone.id();
        match bus.find(COMPANY, Route::Owner(COMPANY)).first() {
            Some(latest) => _ = *latest != bus.id() && bus.halt(COMPANY),
            None => {
                _ = self.charges.iter().any(|charge| charge.is_here && charge.zone == start)
                    && bus.launch(COMPANY)
            }
        }
    }

    fn owner(&self, zone: &str) -> Option<protocol::EngineId> {
        self.shared.bus.find(MODULE, Route::Owner(&zone_key(zone))).first().copied()
    }

    async fn tend(&mut self, index: usize, lease: Option<&ZoneLease>) -> Result<(), StoreError> {
        let bus = &self.shared.bus;
        let charge = &mut self.charges[index];
        let is_there = |route| !bus.find(MODULE, route).is_empty();
        let mut stronger =
            [Claim::General, Claim::Named].into_iter().filter(|claim| *claim > charge.claim);
        let outlook = Outlook {
            lease,
            is_holder_on_the_bus: lease
                .and_then(|lease| lease.holder)
                .is_some_and(|holder| is_there(Route::Engine(holder))),
            is_outranked: stronger.any(|claim| {
                !bus.find(MODULE, Route::Owner(&claim_key(&charge.zone, claim))).is_empty()
            }),
        };
        match charge.watch.step(bus.id(), &outlook, Instant::now()) {
            Step::Run { term } => self.host(index, Some(term)),
            Step::Leave => self.host(index, None),
            Step::HandOver => self.hand_over(index).await?,
            Step::Take => {
                let term = self.store.take_lease(&charge.zone, lease, bus.id()).await?;
                self.host(index, term);
            }
        }
        Ok(())
    }

    /// The lease goes only when the zone's players are saved, so no successor claims one too early.
    async fn hand_over(&mut self, index: usize) -> Result<(), StoreError> {
        self.host(index, None);
        self.shared.inbox.enquire(|_| ()).await;
        self.shared.journal.flushed().await;
        self.store.release_lease(&self.charges[index].zone, self.shared.bus.id()).await
    }

    /// Runs a zone in `term`, or with `None` no longer.
    fn host(&mut self, index: usize, term: Option<u64>) {
        let Shared { bus, inbox, .. } = &*self.shared;
        let charge = &mut self.charges[index];
        let zone = charge.zone.clone();
        let is_here = term.is_some();
        if std::mem::replace(&mut charge.is_here, is_here) == is_here {
            return;
        }
        tracing::info!(zone, term, "{}", if is_here { "took a zone" } else { "gave a zone up" });
        inbox.post(Event::Host { zone: zone.clone(), is_here });

        match term {
            Some(term) => bus.hold(zone_key(&zone), term),
            None => bus.release(&zone_key(&zone)),
        }
    }

    /// A world that cannot reach the database must not keep others from a zone.
    fn advertise(&self, is_working: bool) {
        for Charge { zone, claim, .. } in &self.charges {
            match is_working {
                true => self.shared.bus.hold(claim_key(zone, *claim), 0),
                false => self.shared.bus.release(&claim_key(zone, *claim)),
            }
        }
    }
}
