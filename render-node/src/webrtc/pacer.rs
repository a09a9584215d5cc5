//! The pacer: spreads a connection's RTP packets over time, and retransmits those that TWCC shows lost.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::{bandwidth::BandwidthEstimator, media::RemoteEndpoint};

/// Packets leave at this many times the estimate: fast enough to show the link's rate, and slow
/// enough that a keyframe does not overflow a shallow queue.
const PACING_FACTOR: f64 = 3.0;

/// What may leave at once, since timers are no finer.
const BURST: Duration = Duration::from_millis(2);

/// IPv4's and UDP's.
const HEADER_BYTES: usize = 28;

/// How long a packet is kept to be sent again. An older one would show a stale picture.
pub(super) const RTX_WINDOW: Duration = Duration::from_millis(600);

/// Packets lost while congested past which a new picture is quicker than repairing the old.
const BEYOND_REPAIR: usize = 4;

#[derive(Clone)]
pub(super) struct RtpPacket {
    pub(super) destination: RemoteEndpoint,
    pub(super) bytes: Vec<u8>,
    /// Its transport-wide sequence number.
    pub(super) number: Option<u16>,
}

pub(super) struct Pacer {
    pub(super) bandwidth: BandwidthEstimator,
    waiting: VecDeque<RtpPacket>,
    next_departure: Instant,
    sent: VecDeque<(Instant, RtpPacket)>,
    /// Since the connection last became congested, while it is.
    lost_in_congestion: Option<usize>,
    packets_sent: u64,
    packets_lost: u64,
}

impl Pacer {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            bandwidth: BandwidthEstimator::new(now),
            waiting: VecDeque::new(),
            next_departure: now,
            sent: VecDeque::new(),
            lost_in_congestion: None,
            packets_sent: 0,
            packets_lost: 0,
        }
    }

    /// A packet that would wait longer than it is worth is lost, as it could be on the way.
    pub(super) fn push(&mut self, packet: RtpPacket) {
        if self.waiting_seconds() < RTX_WINDOW.as_secs_f64() {
            self.waiting.push_back(packet);
        }
    }

    /// Whether another frame would only wait.
    pub(super) fn is_congested(&self, now: Instant) -> bool {
        const LONGEST_WAIT: f64 = 0.1;
        self.bandwidth.is_congested(now) || self.waiting_seconds() > LONGEST_WAIT
    }

    /// Sends what is due, and returns when more will be.
    pub(super) fn flush(
        &mut self,
        now: Instant,
        mut send: impl FnMut(RemoteEndpoint, &[u8]),
    ) -> Option<Instant> {
        while self.next_departure <= now + BURST
            && let Some(packet) = self.waiting.pop_front()
        {
            let bytes = packet.bytes.len() + HEADER_BYTES;
            send(packet.destination, &packet.bytes);
            self.next_departure = self.next_departure.max(now)
                + Duration::from_secs_f64(bytes as f64 * 8.0 / self.pace_bps());
            if let Some(number) = packet.number {
                self.bandwidth.handle_sent(number, bytes, now);
                self.sent.push_back((now, packet));
                self.packets_sent += 1;
            }
        }
        while self.sent.pop_front_if(|(at, _)| now - *at > RTX_WINDOW).is_some() {}
        (!self.waiting.is_empty()).then(|| self.next_departure - BURST)
    }

    /// Takes a TWCC report, and says whether the picture is now best repaired by a keyframe.
    ///
    /// The receiver also sends a NACK, which `str0m` answers. Not waiting for it is often sooner,
    /// and means that both ways must fail for the picture to stall.
    pub(super) fn handle_twcc(
        &mut self,
        report: impl IntoIterator<Item = (u16, Option<f64>)>,
        now: Instant,
    ) -> bool {
        let was_congested = self.bandwidth.is_congested(now);
        let lost = self.bandwidth.handle_twcc(report, now);
        self.packets_lost += lost.len() as u64;
        if was_congested || self.lost_in_congestion.is_some() {
            *self.lost_in_congestion.get_or_insert(0) += lost.len();
        } else if lost.len() < BEYOND_REPAIR {
            let is_lost =
                |packet: &&RtpPacket| packet.number.is_some_and(|number| lost.contains(&number));
            for packet in self.sent.iter().map(|(_, packet)| packet).filter(is_lost) {
                self.waiting.push_front(RtpPacket { number: None, ..packet.clone() });
            }
        }
        self.lost_in_congestion.take_if(|_| !self.bandwidth.is_congested(now))
            >= Some(BEYOND_REPAIR)
    }

    /// The share of all packets so far that were lost.
    pub(super) fn loss(&self) -> f32 {
        self.packets_lost as f32 / self.packets_sent.max(1) as f32
    }

    fn waiting_seconds(&self) -> f64 {
        self.waiting.iter().map(|packet| packet.bytes.len() * 8).sum::<usize>() as f64
            / self.pace_bps()
    }

    fn pace_bps(&self) -> f64 {
        f64::from(self.bandwidth.estimate_bps()) * PACING_FACTOR
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Sender {
        pacer: Pacer,
        now: Instant,
    }

    impl Sender {
        fn with(numbers: std::ops::Range<u16>) -> Self {
            let now = Instant::now();
            let mut sender = Self { pacer: Pacer::new(now), now };
            sender.push(numbers);
            sender
        }

        fn push(&mut self, numbers: std::ops::Range<u16>) {
            for number in numbers {
                let destination = RemoteEndpoint {
                    protocol: str0m::net::Protocol::Udp,
                    address: ([127, 0, 0, 1], 9).into(),
                };
                self.pacer.push(RtpPacket {
                    destination,
                    bytes: vec![number as u8; 1200],
                    number: Some(number),
                });
            }
        }

        /// What leaves in each of some milliseconds.
        fn run(&mut self, ms: usize) -> Vec<Vec<u8>> {
            let millisecond = |_| {
                let mut sent = Vec::new();
                self.now += Duration::from_millis(1);
                self.pacer.flush(self.now, |_, bytes| sent.push(bytes[0]));
                sent
            };
            (0..ms).map(millisecond).collect()
        }

        fn report(&mut self, numbers: std::ops::Range<u16>, lost: std::ops::Range<u16>) -> bool {
            let arrival =
                |number| (number, (!lost.contains(&number)).then_some(f64::from(number) / 1000.0));
            self.pacer.handle_twcc(numbers.map(arrival), self.now)
        }
    }

    #[test]
    fn a_keyframe_leaves_a_few_packets_at_a_time() {
        let sent = Sender::with(0..25).run(50);

        assert_eq!(sent.concat(), Vec::from_iter(0..25));
        assert!(sent.iter().all(|burst| burst.len() <= 2));
    }

    #[test]
    fn a_stray_loss_is_sent_again_once() {
        let mut sender = Sender::with(0..5);
        sender.run(40);

        let wants_keyframe = sender.report(0..5, 2..3) | sender.report(0..5, 2..3);

        assert_eq!((sender.run(40).concat(), wants_keyframe), (vec![2], false));
    }

    #[test]
    fn what_an_outage_lost_is_replaced_by_a_keyframe() {
        let mut sender = Sender::with(0..10);
        sender.run(40);
        sender.report(0..1, 0..0);
        sender.run(500);
        sender.push(10..11);
        sender.run(40);
        assert!(sender.pacer.is_congested(sender.now));

        assert!(sender.report(1..11, 1..10));
        assert!(sender.run(40).concat().is_empty());
    }

    #[test]
    fn endless_requests_for_resends_do_not_build_an_endless_queue() {
        assert!(Sender::with(0..5000).pacer.waiting.len() < 500);
    }
}
