//! Carrying the policy's orders out, and keeping track of nodes that are not reporting.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use protocol::calls::orchestrator::Duty;
use store::LaunchPhase;

use super::{
    Machine, Member, Order, Policy, Pool, Provider, Scaling, Stage,
    backend::{Backend, Invitation},
    launches::Launches,
};
use crate::{Shared, fleet::Capacity};

/// The setting in which an admin fixes the number of nodes.
pub(crate) const FIXED_NODES: &str = "fixed_nodes";

/// Long enough for a node's reports to show the last order.
const ROUND: Duration = Duration::from_secs(1);

/// How long a new leader waits for every node to have reported to it.
const SETTLING: Duration = Duration::from_secs(2);

/// The start-up times after which a node that has not reported is given up, and its machine stopped.
const PATIENCE_STARTS: u32 = 3;

/// Tries at stopping a silent node. The command may fail for good, as for a machine that is gone.
const STOP_ATTEMPTS: u8 = 5;

struct Scaler {
    scaling: Scaling,
    backend: Backend,
    policy: Policy,
    launches: Launches,
    /// Whether it has read the launches since it began to lead.
    has_inherited: bool,
    stop_attempts: std::collections::BTreeMap<String, u8>,
}

pub(crate) async fn start(
    shared: &Arc<Shared>,
    scaling: Scaling,
    invitation: Invitation,
) -> Result<(), String> {
    let backend = Backend::open(scaling.provider.clone(), invitation).await?;
    // Kubernetes lists its pods, and local nodes end with their orchestrator.
    let is_stored = matches!(scaling.provider, Provider::Commands { .. });
    let launches = Launches::new(is_stored.then(|| shared.store.clone()));
    let policy = Policy::new(scaling.limits);
    let mut scaler = Scaler {
        policy,
        scaling,
        backend,
        launches,
        has_inherited: false,
        stop_attempts: Default::default(),
    };
    let shared = Arc::downgrade(shared);
    tokio::spawn(async move {
        let started = Instant::now();
        let mut leading_since = None;
        while let Some(shared) = shared.upgrade() {
            let is_leader = shared.is_leader.load(Ordering::Relaxed);
            scaler.has_inherited &= is_leader;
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
        if !self.has_inherited {
            self.launches.inherit().await?;
            self.has_inherited = true;
        }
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
        own.retain(|node| self.launches.phase(&node.name).is_none_or(LaunchPhase::is_running));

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
            starting: self
                .launches
                .names(Duration::ZERO, |phase| phase == LaunchPhase::Starting)
                .len(),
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
        let is_running = LaunchPhase::is_running;
        for name in self.backend.take_stopped() {
            self.launches.set(&name, Some(LaunchPhase::Stopped)).await?;
        }
        if let Some(listed) = listed {
            for name in self.launches.names(Duration::ZERO, is_running) {
                if listed.iter().all(|machine| machine.name != name) {
                    self.launches.set(&name, None).await?;
                }
            }
            for machine in listed {
                if self.launches.phase(&machine.name).is_none() {
                    self.launches.set(&machine.name, Some(LaunchPhase::Starting)).await?;
                }
            }
        }
        for node in reporting {
            if self.launches.phase(&node.name).is_none_or(is_running) {
                self.launches.set(&node.name, Some(LaunchPhase::Seen)).await?;
            }
        }
        let patience = self.scaling.limits.node_start * PATIENCE_STARTS;
        for name in self.launches.names(patience, |_| true) {
            let phase = self.launches.phase(&name);
            let attempts = self.stop_attempts.entry(name.clone()).or_default();
            if phase == Some(LaunchPhase::Stopped) || *attempts == STOP_ATTEMPTS {
                if phase != Some(LaunchPhase::Stopped) {
                    tracing::error!(node = name, "the scaler cannot stop a node, and gives it up");
                }
                self.stop_attempts.remove(&name);
                self.launches.set(&name, None).await?;
                continue;
            }
            *attempts += 1;
            // Stopping comes first, since a crash between the two then only repeats it.
            self.backend.stop(&name).await?;
            self.launches.set(&name, Some(LaunchPhase::Stopping)).await?;
            if phase.is_some_and(is_running) {
                let reason =
                    format!("it has not reported for {}", humantime::format_duration(patience));
                shared.usher.fleet.lock().decide("stop", name, reason);
            }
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
                // Stored first, so that no crash leaves a machine that nobody knows of.
                self.launches.set(&name, Some(LaunchPhase::Starting)).await?;
                if let Err(error) = self.backend.start(&name).await {
                    self.launches.set(&name, None).await?;
                    return Err(error);
                }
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
                self.launches.set(&name, Some(LaunchPhase::Stopping)).await?;
                Ok(("stop", name))
            }
        }
    }
}
