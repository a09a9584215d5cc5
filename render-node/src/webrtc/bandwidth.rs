//! Estimating a connection's bandwidth from TWCC feedback, which says when its packets arrived.
//!
//! A frame leaves faster than the link can carry it, so the spacing of its arrivals tells the link's
//! rate afresh thirty times a second. WebRTC's usual estimator, GCC, instead climbs by 8% a second
//! until it causes a queue, and takes many seconds to come back from a dip of one.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// The estimate that a stream starts from. WebRTC's usual 300 kbit/s would blur its first seconds.
pub(crate) const FIRST_ESTIMATE_BPS: u32 = 2_500_000;
const MIN_BPS: f64 = 120_000.0;
const MAX_BPS: f64 = 100_000_000.0;

/// The share of the measured rate that is used. The rest lets each frame drain before the next.
const HEADROOM: f64 = 0.8;

/// Seconds of arrivals from which the link's rate, its standing queue, its delay when empty, and its
/// loss are each judged.
const RATE_SECONDS: f64 = 0.3;
const QUEUE_SECONDS: f64 = 0.12;
const BASE_SECONDS: f64 = 4.0;
const LOSS_SECONDS: f64 = 1.0;

/// Seconds that even the quickest recent packet must have waited for there to be a queue. Jitter
/// delays only some.
const STANDING_QUEUE: f64 = 0.025;

/// The most that the estimate grows in a second towards a measured rate, and what it grows without
/// one while there is no queue, as exponents.
const FAST_GROWTH: f64 = 3.0;
const SLOW_GROWTH: f64 = 0.05;

/// How far the estimate may grow above what has been sent, which proves nothing about far more.
const MAX_OVER_SENT: f64 = 5.0;

/// Loss above this share with no queue is a policer's, not a radio's.
const POLICED_LOSS: f64 = 0.12;
const POLICER_GROWTH: f64 = 0.1;

/// How long a packet may wait in the network before frames are left out.
const MAX_QUEUE_SECONDS: f64 = 0.1;

/// After this silence a frame is sent however congested, since only a report can end the congestion.
const PROBE_AFTER: Duration = Duration::from_millis(300);

/// Packets that are remembered for a peer that never reports.
const MOST_UNREPORTED: usize = 4096;

struct SentPacket {
    number: u16,
    at: Instant,
    bits: f64,
}

/// A packet that has been reported on. Times are seconds.
struct PacketResult {
    reported: Instant,
    bits: f64,
    /// Its arrival by the receiver's clock, less its departure by ours. `None` if it was lost.
    delay: Option<f64>,
    rtt: f64,
    /// How long the link was busy with it.
    service: Option<f64>,
    /// Whether it waited behind the one before, which makes `service` exact.
    has_waited: bool,
}

pub(super) struct BandwidthEstimator {
    estimate_bps: f64,
    /// What a policer lets through.
    policed_bps: f64,
    started: Instant,
    unreported: VecDeque<SentPacket>,
    results: VecDeque<PacketResult>,
    last_arrival: Option<f64>,
    last_report: Option<Instant>,
    /// Seconds of the shortest recent RTT, and between two reports.
    rtt: f64,
    report_interval: f64,
}

impl BandwidthEstimator {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            estimate_bps: FIRST_ESTIMATE_BPS.into(),
            policed_bps: MAX_BPS,
            started: now,
            unreported: VecDeque::new(),
            results: VecDeque::new(),
            last_arrival: None,
            last_report: None,
            rtt: 0.0,
            report_interval: 0.1,
        }
    }

    pub(super) fn estimate_bps(&self) -> u32 {
        self.estimate_bps as u32
    }

    pub(super) fn rtt(&self) -> Duration {
        Duration::from_secs_f64(self.rtt)
    }

    /// Whether a packet is overdue, so that another frame would only wait behind it or be lost.
    pub(super) fn is_congested(&self, now: Instant) -> bool {
        let allowed = self.rtt + self.report_interval + MAX_QUEUE_SECONDS;
        let is_overdue = |oldest: &SentPacket| (now - oldest.at).as_secs_f64() > allowed;
        self.last_report.is_some()
            && self.unreported.front().is_some_and(is_overdue)
            && self.unreported.back().is_some_and(|newest| now - newest.at < PROBE_AFTER)
    }

    /// `number` is the packet's transport-wide sequence number.
    pub(super) fn handle_sent(&mut self, number: u16, bytes: usize, now: Instant) {
        if self.unreported.len() == MOST_UNREPORTED {
            self.unreported.pop_front();
        }
        self.unreported.push_back(SentPacket { number, at: now, bits: bytes as f64 * 8.0 });
    }

    /// Takes packets' numbers with their arrivals in the receiver's seconds, and returns the numbers
    /// of those that were lost.
    pub(super) fn handle_twcc(
        &mut self,
        report: impl IntoIterator<Item = (u16, Option<f64>)>,
        now: Instant,
    ) -> Vec<u16> {
        let age = |at: Instant| (now - at).as_secs_f64();
        while self.results.pop_front_if(|packet| age(packet.reported) > BASE_SECONDS).is_some() {}
        let mut base =
            self.results.iter().filter_map(|packet| packet.delay).fold(f64::INFINITY, f64::min);
        let known = self.results.len();
        let mut lost = Vec::new();
        for (number, arrival) in report {
            let Some(SentPacket { at, bits, .. }) = self.take_sent(number) else { continue };
            let departure = (at - self.started).as_secs_f64();
            let delay = arrival.map(|arrival| arrival - departure);
            base = base.min(delay.unwrap_or(base));
            let has_waited = self.last_arrival >= Some(departure + base - 1e-6);
            // The link began on it when it got there, or when the one before was through.
            let service = arrival.and_then(|arrival| {
                Some(arrival - self.last_arrival.replace(arrival)?.max(departure + base))
            });
            let result =
                PacketResult { reported: now, bits, delay, rtt: age(at), service, has_waited };
            self.results.push_back(result);
            lost.extend(arrival.is_none().then_some(number));
        }
        if self.results.len() > known {
            let elapsed = self.last_report.replace(now).map_or(0.0, age).min(0.25);
            self.report_interval += (elapsed - self.report_interval) / 8.0;
            self.rtt = self.results.iter().map(|packet| packet.rtt).fold(f64::INFINITY, f64::min);
            self.update(base, elapsed, now);
        }
        lost
    }

    /// Forgets the packets before it too: the report on those was lost.
    fn take_sent(&mut self, number: u16) -> Option<SentPacket> {
        let skipped = usize::from(number.wrapping_sub(self.unreported.front()?.number));
        self.unreported.get(skipped)?;
        self.last_arrival.take_if(|_| skipped > 0);
        self.unreported.drain(..=skipped).next_back()
    }

    fn update(&mut self, base: f64, elapsed: f64, now: Instant) {
        let last = |seconds: f64| {
            let newest_first = self.results.iter().rev();
            newest_first.take_while(move |packet| (now - packet.reported).as_secs_f64() < seconds)
        };
        let rate_of = |is_counted: fn(&PacketResult) -> bool| {
            let counted = last(RATE_SECONDS).filter(|packet| is_counted(packet));
            let served = counted.filter_map(|packet| Some((packet.bits, packet.service?)));
            let (bits, busy) =
                served.reduce(|(bits, busy), (more, time)| (bits + more, busy + time))?;
            Some(bits / busy.max(1e-4))
        };
        let least_delay = last(QUEUE_SECONDS).filter_map(|packet| packet.delay).reduce(f64::min);
        let Some((least_delay, overall_bps)) = least_delay.zip(rate_of(|_| true)) else { return };
        // The base delay hides the time that the link takes over its quickest packet.
        let link_bps =
            rate_of(|packet| packet.has_waited).map_or(overall_bps, |exact| exact.min(overall_bps));
        let queue = least_delay - base;
        let sent_bps = last(LOSS_SECONDS).map(|packet| packet.bits).sum::<f64>() / LOSS_SECONDS;
        // Losses that were reported late belong to an outage.
        let allowed = self.rtt + self.report_interval + MAX_QUEUE_SECONDS;
        let is_stray = |packet: &&PacketResult| packet.delay.is_none() && packet.rtt < allowed;
        let packets = last(LOSS_SECONDS).count();
        let lost = last(LOSS_SECONDS).filter(is_stray);
        let has_queued =
            last(LOSS_SECONDS * 2.0).any(|packet| packet.delay > Some(base + 2.0 * STANDING_QUEUE));
        let lost_bps = lost.map(|packet| packet.bits).sum::<f64>() / LOSS_SECONDS;
        let is_policed = packets >= 50 && lost_bps > sent_bps * POLICED_LOSS && !has_queued;
        self.policed_bps = match is_policed {
            true => (sent_bps - lost_bps) * HEADROOM,
            false => (self.policed_bps * (POLICER_GROWTH * elapsed).exp()).min(MAX_BPS),
        };

        let grown = |growth: f64| self.estimate_bps * (growth * elapsed).exp();
        let next = if queue > STANDING_QUEUE {
            // The longer the queue, the further below the link's rate, to drain it.
            self.estimate_bps.min(link_bps * (HEADROOM - queue).max(HEADROOM / 2.0))
        } else {
            (link_bps * HEADROOM)
                .clamp(grown(SLOW_GROWTH), grown(FAST_GROWTH))
                .min(self.estimate_bps.max(sent_bps * MAX_OVER_SENT))
        };
        self.estimate_bps = next.min(self.policed_bps).clamp(MIN_BPS, MAX_BPS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sender that uses all of its estimate, behind a link with a queue of 200 ms and a round trip
    /// of 100 ms.
    struct EmulatedPath {
        bandwidth: BandwidthEstimator,
        start: Instant,
        ms: u64,
        number: u16,
        /// When the link will have sent all that it has taken.
        free_at: f64,
        in_flight: VecDeque<(u16, f64, bool)>,
        random: fastrand::Rng,
        loss: f64,
        jitter_seconds: f64,
    }

    /// What some seconds came to.
    #[derive(Debug, Default)]
    struct PathTotals {
        frames: u32,
        kilobits: f64,
        longest_queue_ms: f64,
    }

    impl EmulatedPath {
        fn new() -> Self {
            let start = Instant::now();
            let random = fastrand::Rng::with_seed(1);
            let bandwidth = BandwidthEstimator::new(start);
            let in_flight = VecDeque::new();
            Self {
                bandwidth,
                start,
                ms: 0,
                number: 65_000,
                free_at: 0.0,
                in_flight,
                random,
                loss: 0.0,
                jitter_seconds: 0.0,
            }
        }

        fn run(&mut self, seconds: u64, kbps: f64) -> PathTotals {
            let mut totals = PathTotals::default();
            for _ in 0..seconds * 1000 {
                self.ms += 1;
                let now = self.start + Duration::from_millis(self.ms);
                let time = self.ms as f64 / 1000.0;
                if self.ms.is_multiple_of(33) && !self.bandwidth.is_congested(now) {
                    let mut bytes = self.bandwidth.estimate_bps() as usize / 240;
                    let jitter = self.random.f64() * self.jitter_seconds;
                    while bytes > 0 {
                        let size = bytes.min(1200);
                        bytes -= size;
                        self.number = self.number.wrapping_add(1);
                        self.bandwidth.handle_sent(self.number, size, now);
                        let through =
                            self.free_at.max(time + jitter) + size as f64 * 8.0 / 1000.0 / kbps;
                        let fits = through - time <= 0.2;
                        if fits {
                            self.free_at = through;
                            totals.kilobits += size as f64 * 0.008;
                            totals.longest_queue_ms =
                                totals.longest_queue_ms.max((through - time) * 1000.0);
                        }
                        self.in_flight.push_back((
                            self.number,
                            self.free_at,
                            fits && self.random.f64() >= self.loss,
                        ));
                    }
                    totals.frames += 1;
                }
                if self.ms.is_multiple_of(50) {
                    // A receiver learns of a loss from a later arrival.
                    let known = self
                        .in_flight
                        .iter()
                        .rposition(|(_, through, arrives)| *arrives && through + 0.1 <= time);
                    let packets = self.in_flight.drain(..known.map_or(0, |last| last + 1));
                    self.bandwidth.handle_twcc(
                        packets
                            .map(|(number, at, arrives)| (number, arrives.then_some(at + 777.0))),
                        now,
                    );
                }
            }
            totals
        }
    }

    #[test]
    fn a_steady_link_is_mostly_used_and_keeps_a_short_queue() {
        for kbps in [400.0, 1500.0, 8000.0] {
            let mut path = EmulatedPath::new();
            path.run(3, kbps);

            let totals = path.run(30, kbps);

            assert!(
                totals.kilobits > 0.7 * 30.0 * kbps && totals.longest_queue_ms < 120.0,
                "{kbps}: {totals:?}"
            );
        }
    }

    #[test]
    fn frames_stop_in_an_outage_and_the_rate_is_back_within_a_second_of_its_end() {
        let mut path = EmulatedPath::new();
        path.run(5, 1200.0);

        let outage = path.run(3, 20.0);
        let _ = path.run(1, 1200.0);
        let after = path.run(1, 1200.0);

        assert!(outage.frames < 30, "{outage:?}");
        assert!(after.frames >= 30 && after.kilobits > 600.0, "{after:?}");
    }

    #[test]
    fn stray_loss_and_jitter_are_not_taken_for_congestion() {
        let mut path = EmulatedPath { loss: 0.03, jitter_seconds: 0.025, ..EmulatedPath::new() };

        let totals = path.run(20, 10_000.0);

        assert!(totals.kilobits > 20.0 * 2500.0 && totals.frames >= 600, "{totals:?}");
    }

    #[test]
    fn heavy_loss_without_a_queue_lowers_the_estimate() {
        let mut path = EmulatedPath { loss: 0.3, ..EmulatedPath::new() };

        path.run(3, 100_000.0);

        assert!(
            path.bandwidth.estimate_bps() < FIRST_ESTIMATE_BPS,
            "{}",
            path.bandwidth.estimate_bps()
        );
    }

    #[test]
    fn a_peer_that_never_reports_is_never_taken_to_be_congested() {
        let now = Instant::now();
        let mut bandwidth = BandwidthEstimator::new(now);
        let later = now + Duration::from_secs(9);

        bandwidth.handle_sent(1, 1200, now);
        bandwidth.handle_sent(2, 1200, later);

        assert!(!bandwidth.is_congested(later));
    }
}
