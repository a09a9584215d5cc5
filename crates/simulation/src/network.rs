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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinkDirection {
    ToWorld,
    ToReplica,
}

struct InFlight {
    /// Ticks until it arrives.
    delay: u8,
    direction: LinkDirection,
    link: LinkId,
    payload: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Network {
    /// Links that carry nothing.
    pub(crate) severed: BTreeSet<LinkId>,
    in_flight: Vec<InFlight>,
}

impl NetworkFaults {
    /// The ticks by which the next datagram is held back, or `None` if it is lost.
    pub(crate) fn draw_delay(self, random: &mut fastrand::Rng) -> Option<u8> {
        let arrives = random.f32() >= self.loss;
        arrives.then(|| if random.f32() < self.delay { random.u8(1..=4) } else { 0 })
    }
}

impl Network {
    pub(crate) fn send(
        &mut self,
        direction: LinkDirection,
        link: LinkId,
        payload: Vec<u8>,
        delay: u8,
    ) {
        self.in_flight.push(InFlight { delay, direction, link, payload });
    }

    /// Moves those that are going one way on by a tick.
    pub(crate) fn arrivals(&mut self, wanted: LinkDirection) -> Vec<(LinkId, Vec<u8>)> {
        let is_due = |InFlight { delay, direction, .. }: &mut InFlight| {
            *direction == wanted && std::mem::replace(delay, delay.saturating_sub(1)) == 0
        };
        let due = self.in_flight.extract_if(.., is_due).map(|it| (it.link, it.payload));
        due.filter(|(link, _)| !self.severed.contains(link)).collect()
    }
}
