//! A simulation's datagrams on their way.

use std::collections::BTreeSet;

use protocol::LinkId;

/// What the network does to datagrams, in both directions.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkFaults {
    /// The share that is lost.
    pub loss: f32,
    /// The share that is held back by one to four ticks, and so arrives out of order.
    pub delay: f32,
}

impl NetworkFaults {
    /// The ticks by which the next datagram is held back, or `None` if it is lost.
    pub(crate) fn draw_delay(self, random: &mut fastrand::Rng) -> Option<u8> {
        let arrives = random.f32() >= self.loss;
        arrives.then(|| if random.f32() < self.delay { random.u8(1..=4) } else { 0 })
    }
}

struct InFlight {
    /// Ticks until it arrives.
    delay: u8,
    link: LinkId,
    payload: Vec<u8>,
}

/// The datagrams that are going one way.
#[derive(Default)]
pub(crate) struct DelayQueue(Vec<InFlight>);

impl DelayQueue {
    /// `delay` is from [`NetworkFaults::draw_delay`].
    pub(crate) fn send(&mut self, link: LinkId, payload: Vec<u8>, delay: Option<u8>) {
        self.0.extend(delay.map(|delay| InFlight { delay, link, payload }));
    }

    /// Moves all on by a tick. Those that come due on a `severed` link are lost.
    pub(crate) fn arrivals(&mut self, severed: &BTreeSet<LinkId>) -> Vec<(LinkId, Vec<u8>)> {
        let is_due = |InFlight { delay, .. }: &mut InFlight| {
            std::mem::replace(delay, delay.saturating_sub(1)) == 0
        };
        let due = self.0.extract_if(.., is_due).map(|datagram| (datagram.link, datagram.payload));
        due.filter(|(link, _)| !severed.contains(link)).collect()
    }
}
