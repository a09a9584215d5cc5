//! The tick's thread, and its pace.

use std::time::{Duration, Instant, SystemTime};

use protocol::{
    TICK,
    cost::{TickCost, TickPart, milliseconds},
};

use super::{handoff, inbox::InboxContents, network::NetworkHandle, shared::WorldShared};
use crate::realm::{Event, JournalHealth, Realm, recording::Recorder};

/// The share of a period that work may fill before the clock slows. The rest absorbs its jitter.
const FULL_LOAD: f32 = 0.9;

/// The real time between ticks: [`TICK`], unless the work does not fit.
///
/// An overloaded world slows its clock evenly, and tells replicas so, instead of stuttering.
#[derive(Default)]
struct TickPacer {
    usual_work: Duration,
}

impl TickPacer {
    fn after(&mut self, work: Duration) -> Duration {
        // One long tick, such as the one that opens a zone, is a hitch and not an overload.
        self.usual_work = (self.usual_work * 7 + work.min(self.period() * 2)) / 8;
        self.period()
    }

    fn period(&self) -> Duration {
        self.usual_work.div_f32(FULL_LOAD).max(TICK)
    }
}

/// Runs ticks until one has handled [`Event::Close`].
pub(super) fn run(
    realm: &mut Realm,
    shared: &std::sync::Arc<WorldShared>,
    network_handle: &NetworkHandle,
    mut physics: physics::PhysicsClient,
    mut recorder: Option<Recorder>,
) {
    let mut pacer = TickPacer::default();
    let mut due = Instant::now();
    let mut saving = JournalHealth::Well;
    let routine = shared.bus.routine("tick", TICK);
    loop {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let started = Instant::now();
        let InboxContents { mut input, watches, inspections } = shared.io.inbox.take();
        // Results of physics are events, so a replay needs no solver. They go first, since other events may
        // close their zones.
        let results = physics.take_results().into_iter();
        input.events.splice(0..0, results.map(|(zone, result)| Event::Bodies { zone, result }));
        if std::mem::replace(&mut saving, shared.io.journal.health(started)) != saving {
            input.events.insert(0, Event::Saving(saving));
            shared.metrics.journal_stalled.set(f64::from(saving != JournalHealth::Well));
        }
        let is_last = input.events.iter().any(|event| matches!(event, Event::Close));

        let time_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let mut parts_ms = [0.0; TickPart::COUNT];
        let mut lap = started;
        let mut finished = |part: TickPart| {
            let began = std::mem::replace(&mut lap, Instant::now());
            parts_ms[part as usize] += milliseconds(lap - began);
        };
        let mut output = realm.step_in_parts(&input, &mut finished);
        output.physics.drain(..).for_each(|(zone, changes)| physics.submit(zone, changes));
        let mut publication = network_handle.spare();
        realm.publish(watches, pacer.period(), &mut publication);
        finished(TickPart::Publish);
        if !network_handle.send(publication) {
            shared.metrics.dropped_publications.inc();
        }
        shared.metrics.kills.inc_by(output.kills);
        shared.metrics.count_refused_instances(output.refused_instances);
        let departures = std::mem::take(&mut output.departures);
        shared.io.dispatch(realm, output);
        shared.metrics.journal_entries.set(shared.io.journal.backlog() as f64);
        if !departures.is_empty() {
            let handoff = handoff::hand_off(shared.clone(), departures);
            shared.handoffs.spawn_on(handoff, &shared.runtime);
        }
        inspections.into_iter().for_each(|inspection| inspection(realm));
        if let Some(recorder) = &mut recorder {
            recorder.record(input, realm, is_last);
        }
        if is_last {
            return recorder.map_or((), Recorder::finish);
        }

        let work = started.elapsed();
        let period = pacer.after(work);
        let late = due.elapsed() > TICK;
        routine.record(due);
        // Lost time is not made up: a burst of ticks would outrun the inputs that they wait for.
        due = (due + period).max(Instant::now());
        let cost = TickCost { time_ms, tick_ms: milliseconds(work), parts_ms };
        shared.metrics.record_tick(realm, cost, period, late);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_many(pacer: &mut TickPacer, work_ms: u64) -> Duration {
        (0..200).map(|_| pacer.after(Duration::from_millis(work_ms))).last().unwrap()
    }

    #[test]
    fn the_clock_slows_under_overload_and_recovers() {
        let mut pacer = TickPacer::default();

        assert_eq!(after_many(&mut pacer, 20), TICK);
        assert_eq!(after_many(&mut pacer, 90).as_millis().div_ceil(5), 20);
        assert_eq!(after_many(&mut pacer, 5), TICK);
    }

    #[test]
    fn one_hitch_does_not_slow_the_clock() {
        let mut pacer = TickPacer::default();
        after_many(&mut pacer, 5);

        assert_eq!(pacer.after(Duration::from_secs(2)), TICK);
    }
}
