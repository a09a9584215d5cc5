//! The tick's thread, and its pace.

use std::time::{Duration, Instant, SystemTime};

use protocol::{
    TICK,
    cost::{TickCost, TickPart, milliseconds},
};

use super::{Shared, inbox::Mail, network::Outlet, physics::Physics};
use crate::{Event, Realm, Saving, recording::Recorder};

/// The share of a period that work may fill before the clock slows. The rest absorbs its jitter.
const FULL_LOAD: f32 = 0.9;

/// The real time between ticks: [`TICK`], unless the work does not fit.
///
/// An overloaded world slows its clock evenly, and tells replicas so, instead of stuttering.
#[derive(Default)]
struct Pace {
    usual_work: Duration,
}

impl Pace {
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
    shared: &std::sync::Arc<Shared>,
    outlet: &Outlet,
    mut physics: Physics,
    mut recorder: Option<Recorder>,
) {
    let mut pace = Pace::default();
    let mut due = Instant::now();
    let mut saving = Saving::Well;
    let routine = shared.bus.routine("tick", TICK);
    loop {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let started = Instant::now();
        let Mail { mut input, watches, enquiries, .. } = shared.inbox.take();
        physics.deliver(&mut input);
        if std::mem::replace(&mut saving, shared.journal.saving(started)) != saving {
            input.events.insert(0, Event::Saving(saving));
            shared.metrics.journal_stalled.set(f64::from(saving != Saving::Well));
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
        physics.carry(&mut output);
        let mut publication = outlet.spare();
        realm.publish(watches, pace.period(), &mut publication);
        finished(TickPart::Publish);
        if !outlet.send(publication) {
            shared.metrics.dropped_publications.inc();
        }
        shared.metrics.kills.inc_by(output.kills);
        shared.journal.append(std::mem::take(&mut output.journal));
        if !realm.holds_writes() {
            shared.inbox.finish_tick();
        }
        shared.metrics.count_refused_instances(output.refused_instances);
        shared.metrics.journal_entries.set(shared.journal.backlog() as f64);
        shared.scripts.cue(std::mem::take(&mut output.cues));
        shared.envoy.carry(std::mem::take(&mut output.happenings));
        let departures = std::mem::take(&mut output.departures);
        shared.switchboard.dispatch(output);
        if !departures.is_empty() {
            shared
                .ferries
                .spawn_on(super::ferry::carry(shared.clone(), departures), &shared.runtime);
        }
        enquiries.into_iter().for_each(|enquiry| enquiry(realm));
        if let Some(recorder) = &mut recorder {
            recorder.record(input, realm, is_last);
        }
        if is_last {
            return recorder.map_or((), Recorder::finish);
        }

        let work = started.elapsed();
        let period = pace.after(work);
        let late = due.elapsed() > TICK;
        routine.record(due);
        // Lost time is not made up: a burst of ticks would outrun the inputs that they wait for.
        due = (due + period).max(Instant::now());
        shared.metrics.record_tick(
            realm,
            TickCost { time_ms, tick_ms: milliseconds(work), parts_ms },
            period,
            late,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_many(pace: &mut Pace, work_ms: u64) -> Duration {
        (0..200).map(|_| pace.after(Duration::from_millis(work_ms))).last().unwrap()
    }

    #[test]
    fn the_clock_slows_under_overload_and_recovers() {
        let mut pace = Pace::default();

        assert_eq!(after_many(&mut pace, 20), TICK);
        assert_eq!(after_many(&mut pace, 90).as_millis().div_ceil(5), 20);
        assert_eq!(after_many(&mut pace, 5), TICK);
    }

    #[test]
    fn one_hitch_does_not_slow_the_clock() {
        let mut pace = Pace::default();
        after_many(&mut pace, 5);

        assert_eq!(pace.after(Duration::from_secs(2)), TICK);
    }
}
