//! Whether a device can take one more session, and which device should.

use super::{
    demand::{Cost, Demand, Resource, sane},
    load::{Addition, Load, Outlook, joint_late_share},
    series::Series,
    settings::{Risk, Strategy},
};

/// The difference in fullness that is given up for a node which already follows the player's
/// regions: about one session's worth.
const FOLLOWER_BONUS: f32 = 0.1;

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
    fn merit(&self, strategy: Strategy) -> f32 {
        let fullness: f32 = self.loads.iter().map(|load| load.fullness()).sum();
        let bonus = if self.follows_player { FOLLOWER_BONUS } else { 0.0 };
        match strategy {
            Strategy::Fill => bonus + fullness,
            Strategy::Spread => bonus - fullness,
        }
    }
}

/// The position of the candidate that should take the session, or `None` when each would miss too
/// many frames. Of equals, the first.
pub fn place<'a>(
    candidates: impl IntoIterator<Item = Candidate<'a>>,
    risk: Risk,
    strategy: Strategy,
) -> Option<usize> {
    let mut newcomer = Newcomer::default();
    let mut best: Option<(usize, f32)> = None;
    for (position, candidate) in candidates.into_iter().enumerate() {
        let merit = candidate.merit(strategy);
        if best.is_none_or(|(_, highest)| merit > highest)
            && newcomer.shortage(&candidate, risk).is_none()
        {
            best = Some((position, merit));
        }
    }
    best.map(|(position, _)| position)
}

/// How many more sessions that take these means would fit at once.
pub fn room(loads: [&Load; 6], means: [f32; 6], risk: Risk) -> usize {
    /// More than any device holds.
    const MOST: usize = 1024;
    let fit = |count: usize| {
        let demand = Demand::predicted(means.map(|mean| mean * count as f32));
        shortage(&Candidate { loads, demand, follows_player: false }, risk).is_none()
    };
    (1..=MOST).take_while(|count| fit(*count)).count()
}

/// The share of frames in which any resource is over its budget.
pub fn late_share(loads: [&Load; 6]) -> f32 {
    joint_late_share(&loads.map(Load::as_it_is))
}

/// Why the session does not fit, or `None` if it does.
///
/// Where no resource alone is late too often but together they are, names the one that is latest.
pub fn shortage(candidate: &Candidate<'_>, risk: Risk) -> Option<Resource> {
    Newcomer::default().shortage(candidate, risk)
}

/// A session's measured costs by resource, each with the slice that it was made from. Candidates
/// usually name the same slices, which are then summarised only once.
#[derive(Default)]
struct Newcomer<'a>([Option<(&'a [f32], Series)>; 6]);

impl<'a> Newcomer<'a> {
    fn shortage(&mut self, candidate: &Candidate<'a>, risk: Risk) -> Option<Resource> {
        self.summarise(candidate);
        let mut total = 0.0_f32;
        let mut latest = (0.0_f32, Resource::Gpu);
        for resource in Resource::ALL {
            let share = self.outlook(candidate, resource).late_share();
            if share > risk.share() {
                return Some(resource);
            }
            if share > latest.0 {
                latest = (share, resource);
            }
            total += share;
        }
        if total <= risk.share() {
            return None;
        }
        // A fight makes the same frames late in several resources, and those count once.
        let outlooks = Resource::ALL.map(|resource| self.outlook(candidate, resource));
        (joint_late_share(&outlooks) > risk.share()).then_some(latest.1)
    }

    fn summarise(&mut self, candidate: &Candidate<'a>) {
        for ((known, cost), load) in self.0.iter_mut().zip(candidate.demand.0).zip(candidate.loads)
        {
            let Cost::Measured(costs) = cost else { continue };
            let is_known = known.as_ref().is_some_and(|(source, series)| {
                std::ptr::eq(*source, costs) && series.frames.len() == load.frames()
            });
            if !is_known {
                *known = Some((costs, Series::aligned(costs, load.frames())));
            }
        }
    }

    fn outlook<'b>(&'b self, candidate: &Candidate<'b>, resource: Resource) -> Outlook<'b> {
        let index = resource as usize;
        let nothing = Addition::default();
        candidate.loads[index].with(match candidate.demand.0[index] {
            Cost::Nothing => nothing,
            Cost::Measured(_) => {
                Addition { measured: self.0[index].as_ref().map(|(_, series)| series), ..nothing }
            }
            Cost::Predicted(mean) => Addition { predicted: sane(mean), ..nothing },
            Cost::Fixed(amount) => Addition { fixed: sane(amount), ..nothing },
        })
    }
}
