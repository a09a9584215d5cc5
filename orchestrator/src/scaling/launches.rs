//! The machines that a scaler is responsible for, whether or not their nodes are reporting.
//!
//! `command` launches are stored before they run, so a new leader waits for the same nodes.

use std::{collections::BTreeMap, time::Duration};

use store::{Launch, LaunchPhase, Store};

use super::Result;
use crate::clock::unix_seconds;

pub(super) struct LaunchTracker {
    /// By name. For one that has been seen, the time is when it last reported.
    known: BTreeMap<String, Launch>,
    /// `None` where the next leader can learn of them in another way.
    store: Option<Store>,
}

impl LaunchTracker {
    pub(super) fn new(store: Option<Store>) -> Self {
        Self { known: BTreeMap::new(), store }
    }

    /// Takes over from the last leader. No node has had the chance to report to this one before.
    pub(super) async fn inherit(&mut self) -> Result<()> {
        if let Some(store) = &self.store {
            let stored = store.launches().await.map_err(|error| error.to_string())?;
            self.known = stored.into_iter().collect();
        }
        for launch in self.known.values_mut().filter(|launch| launch.phase == LaunchPhase::Seen) {
            launch.since_unix_seconds = unix_seconds();
        }
        Ok(())
    }

    pub(super) fn phase(&self, name: &str) -> Option<LaunchPhase> {
        Some(self.known.get(name)?.phase)
    }

    /// The names of those whose phase is `wanted`, and that have not changed for `age` or longer.
    pub(super) fn names(&self, age: Duration, wanted: impl Fn(LaunchPhase) -> bool) -> Vec<String> {
        let is_old = |launch: &Launch| {
            unix_seconds().saturating_sub(launch.since_unix_seconds) >= age.as_secs()
        };
        let chosen = self.known.iter().filter(|(_, launch)| wanted(launch.phase) && is_old(launch));
        chosen.map(|(name, _)| name.clone()).collect()
    }

    /// `None` forgets it. A change of phase is stored before it counts.
    pub(super) async fn set(&mut self, name: &str, phase: Option<LaunchPhase>) -> Result<()> {
        let launch = phase.map(|phase| Launch { phase, since_unix_seconds: unix_seconds() });
        if let Some(store) = self.store.as_ref().filter(|_| self.phase(name) != phase) {
            store.set_launch(name, launch).await.map_err(|error| error.to_string())?;
        }
        match launch {
            Some(launch) => self.known.insert(name.to_owned(), launch),
            None => self.known.remove(name),
        };
        Ok(())
    }
}
