//! Carrying the policy's orders out, and keeping track of nodes that are not reporting.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::calls::orchestrator::DrainState;
use store::{LaunchPhase, Store, StoreError};

use super::{
    NodePhase, NodePool, NodeProvider, PoolNode, Result, ScalingAction, ScalingLimits,
    ScalingPolicy,
    backend::{NodeBootstrap, ProviderBackend},
    kubernetes::ListedNode,
    launches::LaunchTracker,
};
use crate::fleet::{Fleet, NodeCapacity};

/// The setting in which an admin fixes the number of nodes.
pub(crate) const FIXED_NODES: &str = "fixed_nodes";

/// Long enough for a node's reports to show the last order.
const ROUND_INTERVAL: Duration = Duration::from_secs(1);

/// How long a new leader waits for every node to have reported to it.
const LEADER_WARM_UP: Duration = Duration::from_secs(2);

/// The start-up times after which a node that has not reported is given up, and its machine stopped.
const TIMEOUT_STARTS: u32 = 3;

/// Tries at stopping a silent node. The command may fail for good, as for a machine that is gone.
const STOP_ATTEMPTS: u8 = 5;

#[derive(Clone, Debug)]
pub struct ScalingSettings {
    pub provider: NodeProvider,
    pub limits: ScalingLimits,
}

struct Scaler {
    fleet: Arc<Mutex<Fleet>>,
    store: Store,
    scaling: ScalingSettings,
    backend: ProviderBackend,
    policy: ScalingPolicy,
    launches: LaunchTracker,
    /// Whether it has read the launches since it began to lead.
    has_inherited: bool,
    stop_attempts: BTreeMap<String, u8>,
}

pub(crate) async fn fixed_nodes(store: &Store) -> Result<Option<usize>, StoreError> {
    Ok(store.setting(FIXED_NODES).await?.and_then(|nodes| nodes.parse().ok()))
}

pub(crate) async fn start(
    scaling: ScalingSettings,
    bootstrap: NodeBootstrap,
    fleet: &Arc<Mutex<Fleet>>,
    store: &Store,
    is_leader: Arc<AtomicBool>,
) -> Result<()> {
    let backend = ProviderBackend::open(scaling.provider.clone(), bootstrap).await?;
    // Kubernetes lists its pods, and local nodes end with their orchestrator.
    let is_stored = matches!(scaling.provider, NodeProvider::Commands { .. });
    let mut scaler = Scaler {
        fleet: fleet.clone(),
        store: store.clone(),
        policy: ScalingPolicy::new(scaling.limits),
        scaling,
        backend,
        launches: LaunchTracker::new(is_stored.then(|| store.clone())),
        has_inherited: false,
        stop_attempts: BTreeMap::new(),
    };
    tokio::spawn(async move {
        let started = Instant::now();
        let mut leading_since = None;
        loop {
            let is_leader = is_leader.load(Ordering::Relaxed);
            scaler.has_inherited &= is_leader;
            leading_since = is_leader.then(|| leading_since.unwrap_or_else(Instant::now));
            if leading_since.is_some_and(|since| since.elapsed() >= LEADER_WARM_UP)
                && let Err(error) = scaler.round(started.elapsed()).await
            {
                tracing::error!(%error, "the scaler cannot do its work");
            }
            tokio::time::sleep(ROUND_INTERVAL).await;
        }
    });
    Ok(())
}

impl Scaler {
    async fn round(&mut self, now: Duration) -> Result<()> {
        if !self.has_inherited {
            self.launches.inherit().await?;
            self.has_inherited = true;
        }
        let listed = self.backend.list().await?;
        let fixed = fixed_nodes(&self.store).await.map_err(|error| error.to_string())?;
        let (nodes, queued) = {
            let fleet = self.fleet.lock();
            (fleet.capacities(), fleet.queued)
        };
        let draining = nodes.iter().filter(|node| node.drain_state != DrainState::Serving);
        let moving = draining.map(|node| node.sessions).sum();
        let prefix = self.scaling.provider.prefix();
        let (mut own, others): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| node.name.starts_with(&prefix));
        self.reconcile(&own, listed.as_deref()).await?;
        own.retain(|node| self.launches.phase(&node.name).is_none_or(LaunchPhase::is_running));

        let is_outdated = |node: &NodeCapacity| {
            listed.iter().flatten().any(|machine| machine.name == node.name && machine.is_outdated)
        };
        let member = |node: &NodeCapacity| PoolNode {
            sessions: node.sessions,
            room: node.room,
            phase: match node.drain_state {
                DrainState::Serving => NodePhase::Serving,
                DrainState::DrainedByScaler => NodePhase::Draining,
                DrainState::DrainedByAdmin | DrainState::Leaving => NodePhase::Decommissioning,
            },
            is_outdated: is_outdated(node),
        };
        let starting = self.launches.names(Duration::ZERO, |phase| phase == LaunchPhase::Starting);
        let pool = NodePool {
            members: own.iter().map(member).collect(),
            starting: starting.len(),
            other_sessions: others.iter().map(|node| node.sessions).sum(),
            other_room: others.iter().map(|node| node.room).sum(),
            queued,
            moving,
            fixed,
        };
        // A start may fail for want of the very machine that is to be stopped.
        let mut actions = self.policy.decide(&pool, now);
        actions.sort_by_key(|(action, _)| *action == ScalingAction::Start);
        for (action, reason) in actions {
            let name = self.execute(action, &own).await?;
            self.fleet.lock().records.add_decision(action.as_ref(), name, reason);
        }
        Ok(())
    }

    /// Brings what is known up to date, and stops the machines whose nodes have long been silent.
    async fn reconcile(
        &mut self,
        reporting: &[NodeCapacity],
        listed: Option<&[ListedNode]>,
    ) -> Result<()> {
        let is_running = LaunchPhase::is_running;
        for name in std::mem::take(&mut self.backend.stopped) {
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
        let timeout = self.scaling.limits.node_start * TIMEOUT_STARTS;
        for name in self.launches.names(timeout, |_| true) {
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
                    format!("it has not reported for {}", humantime::format_duration(timeout));
                self.fleet.lock().records.add_decision("stop", name, reason);
            }
        }
        Ok(())
    }

    /// Returns the node's name.
    async fn execute(&mut self, action: ScalingAction, own: &[NodeCapacity]) -> Result<String> {
        let order_drain = |index: usize, state| {
            self.fleet.lock().order(own[index].id, |orders| orders.drain_state = Some(state));
            own[index].name.clone()
        };
        Ok(match action {
            ScalingAction::Start => {
                let suffix = hex::encode(protocol::random_bytes::<4>());
                let name = self.scaling.provider.prefix() + &suffix;
                // Stored first, so that no crash leaves a machine that nobody knows of.
                self.launches.set(&name, Some(LaunchPhase::Starting)).await?;
                if let Err(error) = self.backend.start(&name).await {
                    self.launches.set(&name, None).await?;
                    return Err(error);
                }
                name
            }
            ScalingAction::Drain(index) => order_drain(index, DrainState::DrainedByScaler),
            ScalingAction::Undrain(index) => order_drain(index, DrainState::Serving),
            ScalingAction::Stop(index) => {
                let name = own[index].name.clone();
                match self.backend.is_local() {
                    true => _ = order_drain(index, DrainState::Leaving),
                    false => self.backend.stop(&name).await?,
                }
                self.launches.set(&name, Some(LaunchPhase::Stopping)).await?;
                name
            }
        })
    }
}
