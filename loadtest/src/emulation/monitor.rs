//! How well a stream did on an emulated link, over the time in which it could do well.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Delivery, LinkPlan};
use crate::statistics::{Distribution, share};

/// A capacity of this or less is a dip, in which nothing is expected.
const DIP_KBPS: f64 = 500.0;

/// The time after a dip that a stream has to recover in.
const RECOVERY_TIME: Duration = Duration::from_secs(1);

/// A picture is back if its newest frame is no older than this.
const FRESH: Duration = Duration::from_millis(500);

/// Frames in a second that count as smooth.
const SMOOTH_FPS: u32 = 24;

const SECOND: Duration = Duration::from_secs(1);

/// Sums over viewers and time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LinkRecord {
    judged_seconds: u64,
    smooth_seconds: u64,
    /// What the link could carry in the judged time, what it did, and of that the frames shown.
    capacity_kbits: f64,
    carried_kbits: f64,
    video_kbits: f64,
    input_ms: Distribution,
    longest_freeze_ms: f64,
    dips: u64,
    recovered_dips: u64,
    /// From here on, over all the time, judged or not.
    packets: u64,
    lost_packets: u64,
    dropped_packets: u64,
    all_seconds: f64,
    all_capacity_kbits: f64,
    all_carried_kbits: f64,
}

impl LinkRecord {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.judged_seconds += other.judged_seconds;
        self.smooth_seconds += other.smooth_seconds;
        self.capacity_kbits += other.capacity_kbits;
        self.carried_kbits += other.carried_kbits;
        self.video_kbits += other.video_kbits;
        self.input_ms.merge(&other.input_ms);
        self.longest_freeze_ms = self.longest_freeze_ms.max(other.longest_freeze_ms);
        self.dips += other.dips;
        self.recovered_dips += other.recovered_dips;
        self.packets += other.packets;
        self.lost_packets += other.lost_packets;
        self.dropped_packets += other.dropped_packets;
        self.all_seconds += other.all_seconds;
        self.all_capacity_kbits += other.all_capacity_kbits;
        self.all_carried_kbits += other.all_carried_kbits;
    }

    /// The mean capacity of a viewer's link and the rate that it received, in kbit/s.
    pub(crate) fn mean_kbps(&self) -> [Option<f64>; 2] {
        [self.all_capacity_kbits, self.all_carried_kbits]
            .map(|kbits| share(kbits, self.all_seconds).map(f64::round))
    }

    /// `null` if no link was emulated.
    pub(crate) fn summary(&self) -> Value {
        if self.packets == 0 {
            return Value::Null;
        }
        json!({
            "judged_seconds": self.judged_seconds,
            "share_at_24_fps": share(self.smooth_seconds as f64, self.judged_seconds as f64),
            "capacity_used": share(self.video_kbits, self.capacity_kbits),
            "capacity_carried": share(self.carried_kbits, self.capacity_kbits),
            "input_p95_ms": self.input_ms.percentile(95.0),
            "longest_freeze_ms": self.longest_freeze_ms.round(),
            "dips": self.dips,
            "dips_recovered": self.recovered_dips,
            "packets": self.packets,
            "packets_lost": self.lost_packets,
            "packets_dropped": self.dropped_packets,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LinkPhase {
    Dip,
    Recovering { until: Duration },
    Judged { since: Duration },
}

/// Follows one viewer. Judging begins with its first frame.
pub(crate) struct LinkMonitor {
    plan: LinkPlan,
    record: LinkRecord,
    /// The time that has been accounted for.
    clock: Duration,
    phase: LinkPhase,
    last_frame: Option<Duration>,
    /// When the current judged second ends, and its frames.
    second_ends: Duration,
    second_frames: u32,
}

impl LinkMonitor {
    pub(crate) fn new(plan: LinkPlan) -> Self {
        Self {
            plan,
            record: LinkRecord::default(),
            clock: Duration::ZERO,
            phase: LinkPhase::Judged { since: Duration::ZERO },
            last_frame: None,
            second_ends: SECOND,
            second_frames: 0,
        }
    }

    /// Whether so little gets through at `now` that no picture can be expected.
    pub(crate) fn is_dip(&self, now: Duration) -> bool {
        self.plan.period_at(now).kbps <= DIP_KBPS
    }

    /// A datagram went into the link, in either direction.
    pub(crate) fn handle_delivery(&mut self, delivery: Delivery) {
        self.record.packets += 1;
        self.record.lost_packets += u64::from(delivery == Delivery::Lost);
        self.record.dropped_packets += u64::from(delivery == Delivery::Dropped);
    }

    /// A datagram reached the viewer.
    pub(crate) fn handle_arrival(&mut self, kbits: f64, now: Duration) {
        self.advance(now);
        self.record.all_carried_kbits += kbits;
        if self.judged_since().is_some() {
            self.record.carried_kbits += kbits;
        }
    }

    /// A frame was shown.
    pub(crate) fn handle_frame(&mut self, bytes: usize, now: Duration) {
        self.advance(now);
        if self.last_frame.is_none() && matches!(self.phase, LinkPhase::Judged { .. }) {
            self.begin_judging();
        }
        self.last_frame = Some(self.clock);
        if self.judged_since().is_some() {
            self.second_frames += 1;
            self.record.video_kbits += bytes as f64 * 8.0 / 1000.0;
        }
    }

    /// An input was seen after `delay`. It counts if all of that time was judged.
    pub(crate) fn handle_input(&mut self, delay: Duration, now: Duration) {
        self.advance(now);
        if self.judged_since().is_some_and(|since| since + delay <= now) {
            self.record.input_ms.record_ms(delay);
        }
    }

    /// What has been measured since the last call.
    pub(crate) fn take_record(&mut self, now: Duration) -> LinkRecord {
        self.advance(now);
        std::mem::take(&mut self.record)
    }

    fn judged_since(&self) -> Option<Duration> {
        match (self.phase, self.last_frame) {
            (LinkPhase::Judged { since }, Some(_)) => Some(since),
            _ => None,
        }
    }

    fn begin_judging(&mut self) {
        self.phase = LinkPhase::Judged { since: self.clock };
        self.second_ends = self.clock + SECOND;
        self.second_frames = 0;
    }

    /// Goes on in steps within which nothing changes, so that the record does not depend on how
    /// often it is called.
    fn advance(&mut self, now: Duration) {
        while self.clock < now {
            let period = self.plan.period_at(self.clock);
            if period.kbps <= DIP_KBPS {
                self.phase = LinkPhase::Dip;
            } else if self.phase == LinkPhase::Dip {
                self.phase = LinkPhase::Recovering { until: self.clock + RECOVERY_TIME };
            }
            let boundary = match self.phase {
                LinkPhase::Dip => now,
                LinkPhase::Recovering { until } => until,
                LinkPhase::Judged { .. } => self.second_ends,
            };
            let end = now.min(period.end).min(boundary);
            let seconds = (end - self.clock).as_secs_f64();
            let kbits = if period.kbps.is_finite() { period.kbps * seconds } else { 0.0 };
            self.clock = end;
            self.record.all_seconds += seconds;
            self.record.all_capacity_kbits += kbits;
            if let (Some(since), Some(last_frame)) = (self.judged_since(), self.last_frame) {
                let freeze_ms = (end - last_frame.max(since)).as_secs_f64() * 1000.0;
                self.record.longest_freeze_ms = self.record.longest_freeze_ms.max(freeze_ms);
                self.record.capacity_kbits += kbits;
            }
            match self.phase {
                LinkPhase::Recovering { .. } if end == boundary => self.end_dip(),
                LinkPhase::Judged { .. } if end == boundary => self.end_second(),
                _ => {}
            }
        }
    }

    fn end_dip(&mut self) {
        if let Some(last_frame) = self.last_frame {
            self.record.dips += 1;
            self.record.recovered_dips += u64::from(self.clock - last_frame <= FRESH);
        }
        self.begin_judging();
    }

    fn end_second(&mut self) {
        let frames = std::mem::take(&mut self.second_frames);
        self.second_ends = self.clock + SECOND;
        if self.last_frame.is_some() {
            self.record.judged_seconds += 1;
            self.record.smooth_seconds += u64::from(frames >= SMOOTH_FPS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Duration {
        Duration::from_millis(ms)
    }

    /// Its dip lasts from 3 s to 5 s.
    fn monitor() -> LinkMonitor {
        LinkMonitor::new(LinkPlan::following(&[(3000, 1000, 0), (2000, 500, 0), (60_000, 1000, 0)]))
    }

    /// Ten seconds of 25 fps and 500 kbit/s, but for a gap from 3 s until `back_ms`.
    fn watched(back_ms: u64) -> Value {
        let mut monitor = monitor();
        monitor.handle_delivery(Delivery::Dropped);
        for at in (0..3000).step_by(40).chain((back_ms..10_000).step_by(40)) {
            monitor.handle_frame(2500, ms(at));
        }
        monitor.take_record(ms(10_000)).summary()
    }

    #[test]
    fn a_dip_and_the_second_after_it_are_not_held_against_a_stream() {
        let summary = watched(5800);

        assert_eq!(summary["judged_seconds"], 7);
        assert_eq!(summary["share_at_24_fps"], 1.0);
        assert_eq!(summary["capacity_used"], 0.5);
        assert_eq!(summary["longest_freeze_ms"], 40.0);
        assert_eq!(summary["dips"], 1);
        assert_eq!(summary["dips_recovered"], 1);
    }

    #[test]
    fn a_picture_that_is_not_back_in_time_is_frozen_from_then_on() {
        let summary = watched(6600);

        assert_eq!(summary["share_at_24_fps"], 0.85714);
        assert_eq!(summary["longest_freeze_ms"], 600.0);
        assert_eq!(summary["dips_recovered"], 0);
    }

    #[test]
    fn an_input_that_met_a_dip_is_left_out() {
        let mut monitor = monitor();
        monitor.handle_frame(2500, ms(0));

        for (delay, at) in [(200, 1000), (900, 3500), (3500, 6200), (300, 7000)] {
            monitor.handle_input(ms(delay), ms(at));
        }

        let inputs = monitor.take_record(ms(7000)).input_ms;
        assert_eq!((inputs.count(), inputs.percentile(95.0)), (2, Some(300.0)));
    }
}
