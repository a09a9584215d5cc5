//! Whether a device can take one more session, and which device should.

use super::{
    demand::{Cost, Demand, Resource, clamp_cost},
    load::{AddedCost, Load, LoadProjection, joint_late_share},
    series::CostSeries,
    settings::{PlacementStrategy, Risk},
};

/// The difference in utilisation that is given up for a node which already subscribes to the
/// player's regions: about one session's worth.
const LOCALITY_BONUS: f32 = 0.1;

/// A device, and what a session would cost there.
///
/// The loads are borrowed because a host's processor and bandwidth are shared by its devices. Each
/// has its own demand because a prediction depends on the kind of device.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// By [`Resource`].
    pub loads: [&'a Load; 6],
    pub demand: Demand<'a>,
    pub follows_player: bool,
}

impl Candidate<'_> {
    /// Counts every resource, so that one which a host's devices share cannot make them all tie.
    fn score(&self, strategy: PlacementStrategy) -> f32 {
        let utilisation: f32 = self.loads.iter().map(|load| load.utilisation()).sum();
        let bonus = if self.follows_player { LOCALITY_BONUS } else { 0.0 };
        match strategy {
            PlacementStrategy::Fill => bonus + utilisation,
            PlacementStrategy::Spread => bonus - utilisation,
        }
    }
}

/// The position of the candidate that should take the session, or `None` when each would miss too
/// many frames. Of equals, the first.
pub fn place<'a>(
    candidates: impl IntoIterator<Item = Candidate<'a>>,
    risk: Risk,
    strategy: PlacementStrategy,
) -> Option<usize> {
    let mut cache = DemandCache::default();
    let mut best: Option<(usize, f32)> = None;
    for (position, candidate) in candidates.into_iter().enumerate() {
        let score = candidate.score(strategy);
        let is_better = best.is_none_or(|(_, highest)| score > highest);
        if is_better && cache.shortage(&candidate, risk).is_none() {
            best = Some((position, score));
        }
    }
    best.map(|(position, _)| position)
}

/// How many more sessions that take these means would fit at once.
pub fn room(loads: [&Load; 6], means: [f32; 6], risk: Risk) -> usize {
    /// More than any device holds.
    const MAX_ROOM: usize = 1024;
    let fit = |count: usize| {
        let demand = Demand::predicted(means.map(|mean| mean * count as f32));
        shortage(&Candidate { loads, demand, follows_player: false }, risk).is_none()
    };
    (1..=MAX_ROOM).take_while(|count| fit(*count)).count()
}

/// The share of frames in which any resource is over its budget.
pub fn late_share(loads: [&Load; 6]) -> f32 {
    joint_late_share(&loads.map(Load::current))
}

/// Why the session does not fit, or `None` if it does.
///
/// Where no resource alone is late too often but together they are, names the one late most often.
pub fn shortage(candidate: &Candidate<'_>, risk: Risk) -> Option<Resource> {
    DemandCache::default().shortage(candidate, risk)
}

/// A session's measured costs by resource, each with the slice that it was made from. Candidates
/// usually name the same slices, which are then summarised only once.
#[derive(Default)]
struct DemandCache<'a> {
    by_resource: [Option<(&'a [f32], CostSeries)>; 6],
}

impl<'a> DemandCache<'a> {
    fn shortage(&mut self, candidate: &Candidate<'a>, risk: Risk) -> Option<Resource> {
        self.summarise(candidate);
        let mut total = 0.0_f32;
        let mut worst = Resource::Gpu;
        let mut worst_share = 0.0_f32;
        for resource in Resource::ALL {
            let share = self.projection(candidate, resource).late_share();
            if share > risk.share() {
                return Some(resource);
            }
            if share > worst_share {
                worst = resource;
                worst_share = share;
            }
            total += share;
        }
        if total <= risk.share() {
            return None;
        }
        // A fight makes the same frames late in several resources, and those count once.
        let projections = Resource::ALL.map(|resource| self.projection(candidate, resource));
        (joint_late_share(&projections) > risk.share()).then_some(worst)
    }

    fn summarise(&mut self, candidate: &Candidate<'a>) {
        let Demand(costs) = candidate.demand;
        for ((known, cost), load) in self.by_resource.iter_mut().zip(costs).zip(candidate.loads) {
            let Cost::Measured(costs) = cost else { continue };
            let is_known = known.as_ref().is_some_and(|(source, series)| {
                std::ptr::eq(*source, costs) && series.frames.len() == load.frames()
            });
            if !is_known {
                *known = Some((costs, CostSeries::aligned(costs, load.frames())));
            }
        }
    }

    fn projection<'b>(
        &'b self,
        candidate: &Candidate<'b>,
        resource: Resource,
    ) -> LoadProjection<'b> {
        let index = resource as usize;
        let nothing = AddedCost::default();
        let measured = self.by_resource[index].as_ref().map(|(_, series)| series);
        candidate.loads[index].with_added(match candidate.demand.of(resource) {
            Cost::Nothing => nothing,
            Cost::Measured(_) => AddedCost { measured, ..nothing },
            Cost::Predicted(mean) => AddedCost { predicted: clamp_cost(mean), ..nothing },
            Cost::Fixed(amount) => AddedCost { fixed: clamp_cost(amount), ..nothing },
        })
    }
}
