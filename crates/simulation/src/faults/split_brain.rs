//! Processes that are started beside a running realm, and must not take any part of it.

use std::time::Instant;

use orchestrator::{HeldRole, LeaseDecision, LeaseWatcher};
use protocol::{RealmId, ticks_in};
use store::RoleLease;

use super::invariants::{Checked, ensure};

const REALM: RealmId = RealmId([1; 16]);

/// A world with the cluster secret and the wrong database: another realm's, or one that has none.
/// One that got in would take the zones, and know none of their characters.
pub(super) fn check_stray_world(database: Option<u8>) -> Checked {
    let is_refused = REALM.admit(database.map(|other| RealmId([other; 16]))).is_err();
    ensure(is_refused, || "a world with the wrong database has taken the zones".into())
}

/// The orchestrators on one database without Redis, and the lease that they share there.
pub(super) struct Orchestrators {
    lease: RoleLease,
    /// Those that place players, each with the tick until which it stands still.
    serving: Vec<(String, u32)>,
    starting: Vec<(String, LeaseWatcher)>,
    started: u32,
}

impl Orchestrators {
    pub(super) fn new() -> Self {
        let lease = RoleLease { holder: "0".into(), heartbeat: 0 };
        Self { serving: vec![(lease.holder.clone(), 0)], lease, starting: Vec::new(), started: 0 }
    }

    /// Starts another, while the one that serves stands still until the tick `wakes`.
    pub(super) fn start_another(&mut self, wakes: u32) {
        self.serving.iter_mut().for_each(|(_, until)| *until = wakes.max(*until));
        self.started += 1;
        self.starting.push((self.started.to_string(), LeaseWatcher::default()));
    }

    /// Whether any is awake to take reports and place players.
    pub(super) fn is_placing(&self, tick: u32) -> bool {
        self.serving.iter().any(|(name, wakes)| *wakes <= tick && *name == self.lease.holder)
    }

    /// Says whether a new one has taken over.
    pub(super) fn step(&mut self, tick: u32, now: Instant, has_database: bool) -> Checked<bool> {
        if !has_database {
            // One that cannot read its database does not start.
            self.starting.clear();
            return Ok(false);
        }
        let renewal_ticks = u32::from(ticks_in(HeldRole::RENEWAL_INTERVAL));
        let lease = &mut self.lease;
        self.serving.retain(|(name, wakes)| {
            let is_due = *wakes <= tick && tick.is_multiple_of(renewal_ticks);
            lease.heartbeat += u64::from(is_due && *name == lease.holder);
            !is_due || *name == lease.holder
        });
        let mut has_changed = false;
        for (name, mut watcher) in std::mem::take(&mut self.starting) {
            match watcher.poll(&name, Some(&self.lease), now) {
                LeaseDecision::Wait => self.starting.push((name, watcher)),
                LeaseDecision::Refused => {}
                // One that has only just woken has had no turn to renew.
                LeaseDecision::Take if self.is_placing(tick.saturating_sub(2 * renewal_ticks)) => {
                    return Err("a second orchestrator leads beside one that is well".into());
                }
                LeaseDecision::Take => {
                    self.lease.holder = name.clone();
                    self.lease.heartbeat += 1;
                    self.serving.push((name, tick));
                    has_changed = true;
                }
            }
        }
        Ok(has_changed)
    }

    pub(super) fn check_one_is_left(&self) -> Checked {
        let count = self.serving.len() + self.starting.len();
        ensure(count == 1, || format!("{count} orchestrators run, though all is well"))
    }
}
