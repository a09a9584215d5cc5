//! Roles that two processes must not have at once, held by a lease in the realm's database.
//!
//! Orchestrators that do not share a queue would each lead, and hand out the same capacity twice. A
//! second `serve` would take every zone from the first.

use std::time::{Duration, Instant};

use store::{RoleLease, Store, StoreError};

/// How long a lease must go unrenewed before its holder counts as gone.
const LEASE_TIMEOUT: Duration = Duration::from_secs(5);

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
pub enum ExclusiveRole {
    /// Orchestrators that share a queue through Redis hold it together.
    #[strum(serialize = "queue")]
    Queue,
    #[strum(serialize = "serve")]
    WholeRealm,
}

#[derive(Debug, thiserror::Error)]
pub enum RoleError {
    #[error(
        "another orchestrator runs on this database, and the two do not share a queue. Stop that \
         one, or give both the same --redis and secret"
    )]
    QueueTaken,
    #[error(
        "another `serve` runs on this database. Stop that one, or add to it with `orchestrator`, \
         `world` and `render`"
    )]
    RealmTaken,
    #[error("the database cannot be used: {0}")]
    Store(#[from] StoreError),
}

/// A starting process's watch on a lease. It times the heartbeat by its own clock, so clocks need
/// not agree.
#[derive(Default)]
pub struct LeaseWatcher {
    first_seen: Option<(RoleLease, Instant)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LeaseDecision {
    /// Take it, if it is still as it was seen.
    Take,
    Wait,
    /// Its holder is still renewing it.
    Refused,
}

impl LeaseWatcher {
    pub fn poll(&mut self, own: &str, lease: Option<&RoleLease>, now: Instant) -> LeaseDecision {
        let Some(lease) = lease.filter(|lease| lease.holder != own) else {
            return LeaseDecision::Take;
        };
        match self.first_seen.get_or_insert_with(|| (lease.clone(), now)) {
            (seen, _) if seen != lease => LeaseDecision::Refused,
            (_, since) if now - *since >= LEASE_TIMEOUT => LeaseDecision::Take,
            _ => LeaseDecision::Wait,
        }
    }
}

/// A role that this process holds.
#[derive(Clone)]
pub struct HeldRole {
    store: Store,
    role: ExclusiveRole,
    holder: String,
}

impl HeldRole {
    pub const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);

    /// Begins the holder's name for all who share a queue. None of them knows whether it is the last.
    pub const REDIS_HOLDER_PREFIX: &str = "redis/";

    /// Takes a role at once from an earlier `holder` of the same name, and from any other only once
    /// that one's lease has expired.
    pub async fn acquire(
        store: &Store,
        role: ExclusiveRole,
        holder: String,
    ) -> Result<Self, RoleError> {
        let held = Self { store: store.clone(), role, holder };
        let mut watcher = LeaseWatcher::default();
        loop {
            let lease = store.role_lease(role.as_ref()).await?;
            let decision = watcher.poll(&held.holder, lease.as_ref(), Instant::now());
            if decision == LeaseDecision::Refused {
                return Err(held.taken());
            }
            if decision == LeaseDecision::Take && held.try_take(lease.as_ref()).await? {
                return Ok(held);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Renews it until another process has it, as one may after this one has stalled. An outage
    /// of the database ends nothing, since nobody can take the role meanwhile.
    pub async fn renew_until_lost(&self) -> RoleError {
        loop {
            tokio::time::sleep(Self::RENEWAL_INTERVAL).await;
            if let Ok(false) = self.try_take(None).await {
                return self.taken();
            }
        }
    }

    /// Lets a successor start at once. If this fails, that one waits for the lease to expire.
    pub async fn release(&self) {
        if !self.holder.starts_with(Self::REDIS_HOLDER_PREFIX) {
            let release = self.store.release_role_lease(self.role.as_ref(), &self.holder);
            _ = tokio::time::timeout(Self::RENEWAL_INTERVAL, release).await;
        }
    }

    async fn try_take(&self, expired: Option<&RoleLease>) -> Result<bool, StoreError> {
        self.store.acquire_role_lease(self.role.as_ref(), &self.holder, expired).await
    }

    fn taken(&self) -> RoleError {
        match self.role {
            ExclusiveRole::Queue => RoleError::QueueTaken,
            ExclusiveRole::WholeRealm => RoleError::RealmTaken,
        }
    }
}
