//! What an emulated link does to each datagram.

use std::{collections::VecDeque, net::SocketAddr, time::Duration};

use super::LinkPlan;

/// The bottleneck drops what would wait for longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(200);

pub(crate) struct UdpPacket {
    /// Where it comes from on the way down, and where it goes on the way up.
    pub(crate) peer: SocketAddr,
    pub(crate) bytes: Vec<u8>,
}

impl UdpPacket {
    /// With its UDP and IP headers.
    pub(crate) fn wire_kbits(&self) -> f64 {
        let headers = if self.peer.is_ipv4() { 28 } else { 48 };
        (self.bytes.len() + headers) as f64 * 8.0 / 1000.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    Carried,
    /// By chance.
    Lost,
    /// For want of capacity.
    Dropped,
}

/// One direction. Its own random numbers keep its losses from depending on the other's traffic.
struct LinkDirection {
    random: fastrand::Rng,
    /// In order, each with when it arrives.
    in_flight: VecDeque<(Duration, UdpPacket)>,
}

impl LinkDirection {
    /// A latency that falls lets nothing overtake.
    fn carry(&mut self, datagram: UdpPacket, due: Duration) -> Delivery {
        let due = self.in_flight.back().map_or(due, |(last, _)| due.max(*last));
        self.in_flight.push_back((due, datagram));
        Delivery::Carried
    }

    fn next_due(&self) -> Option<Duration> {
        self.in_flight.front().map(|(due, _)| *due)
    }

    fn poll(&mut self, now: Duration) -> Option<(Duration, UdpPacket)> {
        self.in_flight.pop_front_if(|(due, _)| *due <= now)
    }
}

/// Loss and delay apply in both directions, and the capacity on the way down to the viewer.
pub(crate) struct EmulatedLink {
    plan: LinkPlan,
    down: LinkDirection,
    up: LinkDirection,
    /// When the bottleneck will have sent all that it has taken.
    busy_until: Duration,
}

impl EmulatedLink {
    pub(crate) fn new(plan: LinkPlan, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut direction = || LinkDirection { random: random.fork(), in_flight: VecDeque::new() };
        Self { plan, down: direction(), up: direction(), busy_until: Duration::ZERO }
    }

    pub(crate) fn handle_down(&mut self, datagram: UdpPacket, now: Duration) -> Delivery {
        if self.down.random.f64() < self.plan.loss {
            return Delivery::Lost;
        }
        let Some(sent) = self.sent_at(datagram.wire_kbits(), now) else { return Delivery::Dropped };
        self.busy_until = sent;
        self.down.carry(datagram, sent + self.plan.period_at(sent).round_trip / 2)
    }

    pub(crate) fn handle_up(&mut self, datagram: UdpPacket, now: Duration) -> Delivery {
        if self.up.random.f64() < self.plan.loss {
            return Delivery::Lost;
        }
        self.up.carry(datagram, now + self.plan.period_at(now).round_trip / 2)
    }

    /// A datagram that has reached the viewer, and when it did.
    pub(crate) fn poll_down(&mut self, now: Duration) -> Option<(Duration, UdpPacket)> {
        self.down.poll(now)
    }

    /// A datagram that has reached the node's end.
    pub(crate) fn poll_up(&mut self, now: Duration) -> Option<UdpPacket> {
        self.up.poll(now).map(|(_, datagram)| datagram)
    }

    /// When the next datagram arrives at either end.
    pub(crate) fn poll_timeout(&self) -> Option<Duration> {
        self.down.next_due().into_iter().chain(self.up.next_due()).min()
    }

    /// When the last bit would leave the bottleneck; `None` if it would wait too long, behind others
    /// or through an outage.
    fn sent_at(&self, mut kbits: f64, now: Duration) -> Option<Duration> {
        let mut at = self.busy_until.max(now);
        let mut waited = at - now;
        while waited <= LONGEST_WAIT {
            let period = self.plan.period_at(at);
            let left = period.end - at;
            let room_kbits = period.kbps * left.as_secs_f64();
            if period.kbps == 0.0 {
                waited += left;
            } else if room_kbits >= kbits {
                return Some(at + Duration::from_secs_f64(kbits / period.kbps));
            }
            at = period.end;
            kbits -= room_kbits;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Duration {
        Duration::from_millis(ms)
    }

    /// Ten kilobits with its headers.
    fn datagram() -> UdpPacket {
        UdpPacket { peer: SocketAddr::from(([127, 0, 0, 1], 9)), bytes: vec![0; 1222] }
    }

    fn arrivals_ms(link: &mut EmulatedLink) -> Vec<u128> {
        let arrivals = std::iter::from_fn(|| link.poll_down(Duration::MAX));
        arrivals.map(|(at, _)| (at.as_micros() + 500) / 1000).collect()
    }

    #[test]
    fn a_burst_leaves_at_the_capacity_and_what_would_wait_too_long_is_dropped() {
        let mut link = EmulatedLink::new(LinkPlan::following(&[(1000, 125, 100)]), 1);

        let deliveries = [(); 4].map(|()| link.handle_down(datagram(), ms(0)));

        assert_eq!(
            deliveries,
            [Delivery::Carried, Delivery::Carried, Delivery::Carried, Delivery::Dropped]
        );
        assert!(link.poll_down(ms(129)).is_none());
        assert_eq!(arrivals_ms(&mut link), [130, 210, 290]);
    }

    #[test]
    fn the_way_up_has_half_the_round_trip_and_no_bottleneck() {
        let plan = LinkPlan { delay: ms(40), ..LinkPlan::following(&[(1000, 10, 100)]) };
        let mut link = EmulatedLink::new(plan, 1);

        for _ in 0..50 {
            link.handle_up(datagram(), ms(0));
        }

        assert_eq!(link.poll_timeout(), Some(ms(70)));
        assert_eq!(std::iter::from_fn(|| link.poll_up(ms(70))).count(), 50);
    }

    #[test]
    fn an_outage_keeps_only_what_came_just_before_its_end() {
        let trace = LinkPlan::following(&[(1000, 1000, 0), (5000, 0, 0)]);
        let mut link = EmulatedLink::new(LinkPlan { start: ms(1000), ..trace }, 1);

        let deliveries = [0, 4700, 4900].map(|at| link.handle_down(datagram(), ms(at)));

        assert_eq!(deliveries, [Delivery::Dropped, Delivery::Dropped, Delivery::Carried]);
        assert_eq!(arrivals_ms(&mut link), [5010]);
    }

    #[test]
    fn a_datagram_speeds_up_with_the_link_and_overtakes_nothing() {
        let mut link =
            EmulatedLink::new(LinkPlan::following(&[(50, 100, 200), (1000, 1000, 0)]), 1);
        link.handle_down(datagram(), ms(0));
        assert_eq!(arrivals_ms(&mut link), [55]);

        let mut link =
            EmulatedLink::new(LinkPlan::following(&[(50, 1000, 200), (1000, 1000, 0)]), 1);
        link.handle_down(datagram(), ms(0));
        link.handle_down(datagram(), ms(60));
        assert_eq!(arrivals_ms(&mut link), [110, 110]);
    }

    #[test]
    fn loss_follows_the_seed_in_both_directions() {
        let deliveries = |seed| {
            let mut link = EmulatedLink::new(LinkPlan { loss: 0.02, ..LinkPlan::default() }, seed);
            let both =
                |at| [link.handle_down(datagram(), ms(at)), link.handle_up(datagram(), ms(at))];
            (0..5000_u64).map(both).collect::<Vec<_>>()
        };

        let first = deliveries(1);

        for direction in [0, 1] {
            let lost = first.iter().filter(|both| both[direction] == Delivery::Lost).count();
            assert!((60..140).contains(&lost), "{lost} of 5000 were lost");
        }
        assert_eq!(first, deliveries(1));
        assert_ne!(first, deliveries(2));
    }

    #[test]
    fn without_a_plan_everything_passes_at_once() {
        let mut link = EmulatedLink::new(LinkPlan::default(), 1);

        link.handle_down(datagram(), ms(7));

        assert_eq!(link.poll_down(ms(7)).map(|(at, _)| at), Some(ms(7)));
    }
}
