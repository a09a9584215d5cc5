//! Processes that are started beside a running realm, and must not take any part of it.

use std::time::Instant;

use orchestrator::{HeldRole, LeaseDecision, LeaseWatcher};
use protocol::{RealmId, ticks_in};
use store::RoleLease;

const REALM: RealmId = RealmId([1; 16]);

/// A world with the cluster secret and the wrong database: another realm's, or one that has none.
/// One that got in would take the zones, and know none of their characters.
pub(super) fn check_stray_world(database: Option<u8>) -> Result<(), String> {
    match REALM.admit(database.map(|other| RealmId([other; 16]))) {
        Ok(()) => Err("a world with the wrong database has taken the zones".into()),
        Err(_) => Ok(()),
    }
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
        self.serving
            .iter_mut()
            .for_each(|(_, asleep_until)| *asleep_until = wakes.max(*asleep_until));
        self.started += 1;
        self.starting.push((self.started.to_string(), LeaseWatcher::default()));
    }

    /// Whether any is awake to hear reports and place players.
    pub(super) fn is_placing(&self, tick: u32) -> bool {
        self.serving.iter().any(|(name, wakes)| *wakes <= tick && *name == self.lease.holder)
    }

    /// Says whether a new one has taken over.
    pub(super) fn step(
        &mut self,
        tick: u32,
        now: Instant,
        has_database: bool,
    ) -> Result<bool, String> {
        if !has_database {
            // One that cannot read its database does not start.
            self.starting.clear();
            return Ok(false);
        }
        let lease = &mut self.lease;
        self.serving.retain(|(name, wakes)| {
            let is_due =
                *wakes <= tick && tick.is_multiple_of(ticks_in(HeldRole::RENEWAL_INTERVAL).into());
            lease.heartbeat += u64::from(is_due && *name == lease.holder);
            !is_due || *name == lease.holder
        });
        let mut has_changed = false;
        for (name, mut candidacy) in std::mem::take(&mut self.starting) {
            match candidacy.poll(&name, Some(&self.lease), now) {
                LeaseDecision::Wait => self.starting.push((name, candidacy)),
                LeaseDecision::Refused => {}
                // One that has only just woken has had no turn to renew.
                LeaseDecision::Take
                    if self.is_placing(
                        tick.saturating_sub(2 * u32::from(ticks_in(HeldRole::RENEWAL_INTERVAL))),
                    ) =>
                {
                    return Err("a second orchestrator leads beside one that is well".into());
                }
                LeaseDecision::Take => {
                    self.lease =
                        RoleLease { holder: name.clone(), heartbeat: self.lease.heartbeat + 1 };
                    self.serving.push((name, tick));
                    has_changed = true;
                }
            }
        }
        Ok(has_changed)
    }

    pub(super) fn check_one_is_left(&self) -> Result<(), String> {
        match self.serving.len() + self.starting.len() {
            1 => Ok(()),
            count => Err(format!("{count} orchestrators run, though all is well")),
        }
    }
}
