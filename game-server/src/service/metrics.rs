//! How the world is doing.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{
    TICK, Tick,
    calls::world::WorldVitals,
    cost::{TickCost, TickPart},
};
use telemetry::{Counter, Gauge, Histogram, Telemetry, TimeCounters};

use crate::realm::Realm;

/// Ticks whose times are kept for load testers and admins: a minute.
const REMEMBERED_TICKS: usize = 2000;

/// How long the refusal of an instance counts as recent.
const SHORTAGE: Duration = Duration::from_secs(300);

pub(super) struct Metrics {
    pub(super) kills: Counter,
    pub(super) dropped_publications: Counter,
    pub(super) rejected_datagrams: Counter,
    pub(super) sent_bytes: Counter,
    pub(super) links: Gauge,
    pub(super) zones: Gauge,
    pub(super) journal_entries: Gauge,
    pub(super) journal_stalled: Gauge,
    pub(super) commit_seconds: Histogram,
    pub(super) send_seconds: Histogram,
    tick_seconds: Histogram,
    part_seconds: TimeCounters<{ TickPart::COUNT }>,
    late_ticks: Counter,
    clock_rate: Gauge,
    sessions: Gauge,
    refused_instances: Counter,
    last_refusal: Mutex<Option<Instant>>,
    /// Its id, and when it began.
    run: (u64, Instant),
    recent: Mutex<(Tick, VecDeque<TickCost>)>,
}

impl Metrics {
    pub(super) fn new(telemetry: &Telemetry) -> Self {
        Self {
            kills: telemetry.counter("world_kills", "Kills that players have earned"),
            dropped_publications: telemetry
                .counter("world_unsent_ticks", "Ticks dropped because sending fell behind"),
            rejected_datagrams: telemetry.counter(
                "world_rejected_datagrams",
                "Datagrams that were forged, damaged or repeated",
            ),
            sent_bytes: telemetry.counter("world_sent_bytes", "Bytes sent on state links"),
            zones: telemetry.gauge("world_zones", "Zones whose lease this world holds"),
            links: telemetry.gauge("world_links", "Open state links"),
            journal_entries: telemetry
                .gauge("world_journal_entries", "Saves and claims that wait for the database"),
            journal_stalled: telemetry
                .gauge("world_journal_stalled", "1 while the database is not taking commits"),
            commit_seconds: telemetry
                .durations("world_commit_seconds", "Time to commit a group of saves"),
            send_seconds: telemetry
                .durations("world_send_seconds", "Time to pack, seal and send a tick"),
            tick_seconds: telemetry
                .durations("world_tick_seconds", "Time to run and encode a tick"),
            part_seconds: telemetry.seconds(
                "world_system",
                "Time of ticks",
                "system",
                TickPart::NAMES,
            ),
            late_ticks: telemetry.counter(
                "world_late_ticks",
                "Ticks that ended more than 30 ms after they were due",
            ),
            clock_rate: telemetry.gauge(
                "world_clock_rate",
                "Game time for each second of real time; under 1 in overload",
            ),
            sessions: telemetry.gauge("world_sessions", "Characters in the world"),
            refused_instances: telemetry.counter(
                "world_instances_refused",
                "Players who found no room for their dungeon or maze",
            ),
            last_refusal: Mutex::default(),
            run: (u64::from_le_bytes(protocol::random_bytes()), Instant::now()),
            recent: Mutex::default(),
        }
    }

    pub(super) fn record_tick(&self, realm: &Realm, cost: TickCost, period: Duration, late: bool) {
        self.tick_seconds.observe(f64::from(cost.tick_ms) / 1000.0);
        self.part_seconds.add_ms(cost.parts_ms);
        self.late_ticks.inc_by(late.into());
        self.sessions.set(realm.session_count() as f64);
        let last_rate = self.clock_rate.set(TICK.div_duration_f64(period));
        let was_slow = (f64::MIN_POSITIVE..1.0).contains(&last_rate);
        if period > TICK && !was_slow {
            tracing::warn!(cost.tick_ms, "the world is overloaded, and slows its clock");
        }
        let (last, times) = &mut *self.recent.lock();
        *last = realm.tick();
        if times.len() == REMEMBERED_TICKS {
            times.pop_front();
        }
        times.push_back(cost);
    }

    pub(super) fn count_refused_instances(&self, players: u64) {
        if players == 0 {
            return;
        }
        if !self.lacks_instances() {
            tracing::error!(
                "the world has no room for another dungeon or maze; give such zones a world of their own with --zone"
            );
        }
        self.refused_instances.inc_by(players);
        *self.last_refusal.lock() = Some(Instant::now());
    }

    fn lacks_instances(&self) -> bool {
        self.last_refusal.lock().is_some_and(|refusal| refusal.elapsed() < SHORTAGE)
    }

    pub(super) fn last_tick(&self) -> Tick {
        self.recent.lock().0
    }

    pub(super) fn recent_ticks(&self) -> Vec<TickCost> {
        self.recent.lock().1.iter().copied().collect()
    }

    pub(super) fn vitals(&self, after: Option<Tick>) -> WorldVitals {
        let process_cpu_seconds = telemetry::cpu_time().as_secs_f64();
        let process_memory_bytes = telemetry::resident_memory_bytes();
        let (tick, times) = &*self.recent.lock();
        let wanted = after.map_or(0, |after| tick.since(after).max(0) as usize);
        let newest = times.iter().skip(times.len().saturating_sub(wanted));
        WorldVitals {
            run: self.run.0,
            uptime_seconds: self.run.1.elapsed().as_secs_f64(),
            tick: *tick,
            lacks_instances: self.lacks_instances(),
            tick_ms: newest.map(|cost| cost.tick_ms).collect(),
            late_ticks: self.late_ticks.get(),
            process_cpu_seconds,
            process_memory_bytes,
        }
    }
}
