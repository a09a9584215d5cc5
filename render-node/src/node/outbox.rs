//! A connection's media packets on their way out: paced, accounted for, and sent again if lost.

use std::{
    collections::VecDeque,
    net::SocketAddr,
    time::{Duration, Instant},
};

use super::bandwidth::Bandwidth;

/// Packets leave at this many times the estimate: fast enough to show the link's rate, and slow
/// enough that a keyframe does not overflow a shallow queue.
const PACE: f64 = 3.0;

/// What may leave at once, since timers are no finer.
const BURST: Duration = Duration::from_millis(2);

/// IPv4's and UDP's.
const HEADER_BYTES: usize = 28;

/// How long a packet is kept to be sent again. An older one would show a stale picture.
pub(super) const KEPT: Duration = Duration::from_millis(600);

/// Packets lost while congested past which a new picture is quicker than mending the old.
const BEYOND_REPAIR: usize = 4;

#[derive(Clone)]
pub(super) struct Packet {
    pub(super) destination: SocketAddr,
    pub(super) bytes: Vec<u8>,
    /// Its transport-wide sequence number.
    pub(super) number: Option<u16>,
}

pub(super) struct Outbox {
    pub(super) bandwidth: Bandwidth,
    waiting: VecDeque<Packet>,
    next_departure: Instant,
    sent: VecDeque<(Instant, Packet)>,
    /// Since the connection last became congested, while it is.
    lost_in_congestion: Option<usize>,
}

impl Outbox {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            bandwidth: Bandwidth::new(now),
            waiting: VecDeque::new(),
            next_departure: now,
            sent: VecDeque::new(),
            lost_in_congestion: None,
        }
    }

    pub(super) fn push(&mut self, packet: Packet) {
        self.waiting.push_back(packet);
    }

    /// Whether another frame would only wait. Leaving frames out is what bounds the queue here.
    pub(super) fn is_congested(&self, now: Instant) -> bool {
        const LONGEST_WAIT: f64 = 0.1;
        let bits = self.waiting.iter().map(|packet| packet.bytes.len() * 8).sum::<usize>();
        self.bandwidth.is_congested(now) || bits as f64 > self.pace_bps() * LONGEST_WAIT
    }

    /// Sends what is due, and returns when more will be.
    pub(super) fn flush(
        &mut self,
        now: Instant,
        mut send: impl FnMut(SocketAddr, &[u8]),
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
            }
        }
        while self.sent.pop_front_if(|(at, _)| now - *at > KEPT).is_some() {}
        (!self.waiting.is_empty()).then(|| self.next_departure - BURST)
    }

    /// Takes a report of arrivals, and says whether the picture is now best mended by a keyframe.
    ///
    /// The receiver also asks for what it lacks. Sending a stray loss again unasked is often sooner,
    /// and means that both ways must fail for the picture to stall.
    pub(super) fn handle_report(
        &mut self,
        report: impl IntoIterator<Item = (u16, Option<f64>)>,
        now: Instant,
    ) -> bool {
        let was_congested = self.bandwidth.is_congested(now);
        let lost = self.bandwidth.handle_report(report, now);
        if was_congested || self.lost_in_congestion.is_some() {
            *self.lost_in_congestion.get_or_insert(0) += lost.len();
        } else if lost.len() < BEYOND_REPAIR {
            let is_lost =
                |packet: &&Packet| packet.number.is_some_and(|number| lost.contains(&number));
            for packet in self.sent.iter().map(|(_, packet)| packet).filter(is_lost) {
                self.waiting.push_front(Packet { number: None, ..packet.clone() });
            }
        }
        self.lost_in_congestion.take_if(|_| !self.bandwidth.is_congested(now))
            >= Some(BEYOND_REPAIR)
    }

    fn pace_bps(&self) -> f64 {
        f64::from(self.bandwidth.estimate_bps()) * PACE
    }
}
