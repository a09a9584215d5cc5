//! The bus, the clock and the database around a [`SocialState`].

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use bus::Bus;
use parking_lot::Mutex;
use protocol::{
    EngineId,
    calls::social::{AwaitUpdates, ForgetCharacters, MODULE, SocialUpdate, SubmitEvents},
};
use store::Store;
use tokio::{sync::Notify, task::JoinSet};

use super::{state::SocialState, storage};

/// How long a request for updates is held when there are none.
const UPDATES_WAIT: Duration = Duration::from_secs(1);

/// How often the state is told the time.
const TICK_INTERVAL: Duration = Duration::from_millis(250);

struct SocialService {
    state: Mutex<SocialState>,
    /// When the module started, and how long after 1970 that was. Its time never runs backwards.
    started: Instant,
    started_unix: Duration,
    /// Wakes the worlds that wait for updates.
    has_changed: Notify,
    may_have_job: Notify,
}

/// The running module. Dropping it stops it.
pub(crate) struct RunningModule {
    bus: Bus,
    _tasks: JoinSet<()>,
}

impl Drop for RunningModule {
    fn drop(&mut self) {
        self.bus.release(MODULE);
        self.bus.retire(MODULE);
    }
}

pub(crate) fn start(bus: &Bus, store: Store) -> RunningModule {
    let first_party = u32::from_le_bytes(protocol::random_bytes());
    let service = Arc::new(SocialService {
        state: Mutex::new(SocialState::numbering_parties_from(first_party)),
        started: Instant::now(),
        started_unix: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        has_changed: Notify::new(),
        may_have_job: Notify::new(),
    });
    bus.serve_with(&service, submit);
    bus.serve_with(&service, await_updates);
    bus.serve_with(&service, forget);
    let mut tasks = JoinSet::new();
    // The worlds talk to whichever was started last.
    bus.hold(MODULE.to_owned(), service.started_unix.as_millis() as u64);
    let timed = service.clone();
    bus.every("time", TICK_INTERVAL, move || {
        timed.with_state(SocialState::handle_time);
        timed.wake();
        std::future::ready(())
    });
    tasks.spawn(run_storage(service, store));
    RunningModule { bus: bus.clone(), _tasks: tasks }
}

impl SocialService {
    fn with_state<T>(&self, act: impl FnOnce(&mut SocialState, Duration) -> T) -> T {
        let mut state = self.state.lock();
        act(&mut state, self.started_unix + self.started.elapsed())
    }

    fn wake(&self) {
        self.has_changed.notify_waiters();
        self.may_have_job.notify_one();
    }
}

async fn submit(service: Arc<SocialService>, world: EngineId, SubmitEvents(events): SubmitEvents) {
    service.with_state(|state, now| {
        state.register_world(world, now);
        events.into_iter().for_each(|event| state.handle_event(world, event, now));
    });
    service.wake();
}

async fn forget(service: Arc<SocialService>, _: EngineId, call: ForgetCharacters) {
    let ForgetCharacters(deleted) = call;
    service.with_state(|state, now| state.handle_deletion(&deleted.into_iter().collect(), now));
    service.wake();
}

async fn await_updates(
    service: Arc<SocialService>,
    world: EngineId,
    _: AwaitUpdates,
) -> Vec<SocialUpdate> {
    service.with_state(|state, now| state.register_world(world, now));
    let some_updates = async {
        loop {
            // This hears of any change from now on, so none slips in after the look.
            let change = service.has_changed.notified();
            let updates = service.with_state(|state, now| state.poll_updates(world, now));
            if !updates.is_empty() {
                return updates;
            }
            change.await;
        }
    };
    tokio::time::timeout(UPDATES_WAIT, some_updates).await.unwrap_or_default()
}

async fn run_storage(service: Arc<SocialService>, store: Store) {
    loop {
        let job = service.with_state(SocialState::poll_job);
        // The last outcome has made updates, and so has any write that was just refused.
        service.has_changed.notify_waiters();
        match job {
            Some(job) => {
                let outcome = storage::run(&store, job).await;
                service.with_state(|state, now| state.handle_outcome(outcome, now));
            }
            None => service.may_have_job.notified().await,
        }
    }
}
