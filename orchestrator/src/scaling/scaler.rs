//! Carrying the policy's orders out, and keeping track of nodes that are not reporting.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use protocol::{Secret, calls::orchestrator::Duty};

use super::{Machine, Member, Order, Policy, Pool, Scaling, Stage, backend::Backend};
use crate::{Shared, fleet::Capacity};

/// The setting in which an admin fixes the number of nodes.
pub(crate) const FIXED_NODES: &str = "fixed_nodes";

/// Long enough for a node's reports to show the last order.
const ROUND: Duration = Duration::from_secs(1);

/// How long a new leader waits for every node to have reported to it.
const SETTLING: Duration = Duration::from_secs(2);

/// The start-up times after which a node that has not reported is given up, and its machine stopped.
const PATIENCE_STARTS: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    /// It has reported, and may have fallen silent since.
    Seen,
    Stopping,
}

struct Scaler {
    scaling: Scaling,
    backend: Backend,
    policy: Policy,
    /// Each with when it was last heard of, or its phase began.
    known: BTreeMap<String, (Phase, Instant)>,
}

pub(crate) async fn start(
    shared: &Arc<Shared>,
    scaling: Scaling,
    realm: (String, Secret),
) -> Result<(), String> {
    let backend = Backend::open(scaling.provider.clone(), realm).await?;
    let mut scaler =
        Scaler { policy: Policy::new(scaling.limits), scaling, backend, known: BTreeMap::new() };
    let shared = Arc::downgrade(shared);
    tokio::spawn(async move {
        let (started, mut leading_since) = (Instant::now(), None);
        while let Some(shared) = shared.upgrade() {
            let is_leader = shared.is_leader.load(Ordering::Relaxed);
            leading_since = is_leader.then(|| leading_since.unwrap_or_else(Instant::now));
            if leading_since.is_some_and(|since| since.elapsed() >= SETTLING)
                && let Err(error) = scaler.round(&shared, started.elapsed()).await
            {
                tracing::error!(%error, "the scaler cannot do its work");
            }
            tokio::time::sleep(ROUND).await;
        }
    });
    Ok(())
}

impl Scaler {
    async fn round(&mut self, shared: &Shared, now: Duration) -> Result<(), String> {
        let listed = self.backend.list().await?;
        let fixed = shared.fixed_nodes().await.map_err(|error| error.to_string())?;
        let (nodes, queued) = {
            let fleet = shared.usher.fleet.lock();
            (fleet.capacities(), fleet.queued())
        };
        let moving =
            nodes.iter().filter(|node| node.duty != Duty::Serving).map(|node| node.sessions).sum();
        let prefix = self.scaling.provider.prefix();
        let (mut own, others): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| node.name.starts_with(&prefix));
        self.review(shared, &own, listed.as_deref()).await?;
        own.retain(|node| {
            self.known.get(&node.name).is_none_or(|(phase, _)| *phase != Phase::Stopping)
        });

        let is_outdated = |node: &Capacity| {
            listed.iter().flatten().any(|machine| machine.name == node.name && machine.is_outdated)
        };
        let member = |node: &Capacity| Member {
            sessions: node.sessions,
            room: node.room,
            stage: match node.duty {
                Duty::Serving => Stage::Serving,
                Duty::DrainedByScaler => Stage::Draining,
                Duty::DrainedByAdmin | Duty::Leaving => Stage::Condemned,
            },
            is_outdated: is_outdated(node),
        };
        let pool = Pool {
            members: own.iter().map(member).collect(),
            starting: self.known.values().filter(|(phase, _)| *phase == Phase::Starting).count(),
            other_sessions: others.iter().map(|node| node.sessions).sum(),
            other_room: others.iter().map(|node| node.room).sum(),
            queued,
            moving,
            fixed,
        };
        // A start may fail for want of the very machine that is to be stopped.
        let mut orders = self.policy.decide(&pool, now);
        orders.sort_by_key(|(order, _)| *order == Order::Start);
        for (order, reason) in orders {
            let (action, name) = self.carry_out(shared, order, &own).await?;
            shared.usher.fleet.lock().decide(action, name, reason);
        }
        Ok(())
    }

    /// Brings what is known up to date, and stops the machines whose nodes have long been silent.
    async fn review(
        &mut self,
        shared: &Shared,
        reporting: &[Capacity],
        listed: Option<&[Machine]>,
    ) -> Result<(), String> {
        let now = Instant::now();
        if let Some(listed) = listed {
            self.known.retain(|name, (phase, _)| {
                *phase == Phase::Stopping || listed.iter().any(|machine| machine.name == *name)
            });
            listed.iter().for_each(|machine| {
                _ = self.known.entry(machine.name.clone()).or_insert((Phase::Starting, now))
            });
        }
        for node in reporting {
            let known = self.known.entry(node.name.clone()).or_insert((Phase::Seen, now));
            if known.0 != Phase::Stopping {
                *known = (Phase::Seen, now);
            }
        }
        let patience = self.scaling.limits.node_start * PATIENCE_STARTS;
        let overdue: Vec<_> =
            self.known.extract_if(.., |_, (_, since)| now - *since > patience).collect();
        for (name, _) in overdue.into_iter().filter(|(_, (phase, _))| *phase != Phase::Stopping) {
            self.backend.stop(&name).await?;
            let reason =
                format!("it has not reported for {}", humantime::format_duration(patience));
            shared.usher.fleet.lock().decide("stop", name, reason);
        }
        Ok(())
    }

    async fn carry_out(
        &mut self,
        shared: &Shared,
        order: Order,
        own: &[Capacity],
    ) -> Result<(&'static str, String), String> {
        let order_duty = |index: usize, duty| {
            shared.usher.fleet.lock().order_duty(own[index].id, duty);
            own[index].name.clone()
        };
        match order {
            Order::Start => {
                let name =
                    self.scaling.provider.prefix() + &hex::encode(protocol::random_bytes::<4>());
                self.backend.start(&name).await?;
                self.known.insert(name.clone(), (Phase::Starting, Instant::now()));
                Ok(("start", name))
            }
            Order::Drain(index) => Ok(("drain", order_duty(index, Duty::DrainedByScaler))),
            Order::Undrain(index) => Ok(("undrain", order_duty(index, Duty::Serving))),
            Order::Stop(index) => {
                let name = own[index].name.clone();
                match self.backend.is_local() {
                    true => _ = order_duty(index, Duty::Leaving),
                    false => self.backend.stop(&name).await?,
                }
                self.known.insert(name.clone(), (Phase::Stopping, Instant::now()));
                Ok(("stop", name))
            }
        }
    }
}
