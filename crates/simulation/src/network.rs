//! A simulation's datagrams on their way.

use std::collections::BTreeSet;

use protocol::LinkId;

/// What the network does to datagrams, in both directions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// The share that is lost.
    pub loss: f32,
    /// The share that is held back by one to four ticks, and so arrives out of order.
    pub delay: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    ToWorld,
    ToReplica,
}

#[derive(Default)]
pub(crate) struct Network {
    /// Links that carry nothing.
    pub(crate) severed: BTreeSet<LinkId>,
    /// Each with the ticks that it still takes.
    in_flight: Vec<(u8, Bound, LinkId, Vec<u8>)>,
}

impl Network {
    pub(crate) fn send(
        &mut self,
        (bound, link): (Bound, LinkId),
        payload: Vec<u8>,
        (faults, random): (Faults, &mut fastrand::Rng),
    ) {
        if random.f32() >= faults.loss {
            let ticks = if random.f32() < faults.delay { random.u8(1..=4) } else { 0 };
            self.in_flight.push((ticks, bound, link, payload));
        }
    }

    /// Moves those that are going one way on by a tick.
    pub(crate) fn arrivals(&mut self, wanted: Bound) -> Vec<(LinkId, Vec<u8>)> {
        let is_due = |(ticks, bound, ..): &mut (u8, Bound, _, _)| {
            *bound == wanted && std::mem::replace(ticks, ticks.saturating_sub(1)) == 0
        };
        let due = self.in_flight.extract_if(.., is_due).map(|(.., link, payload)| (link, payload));
        due.filter(|(link, _)| !self.severed.contains(link)).collect()
    }
}
