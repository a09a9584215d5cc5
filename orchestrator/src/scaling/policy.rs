//! How many nodes there should be, and which should go. It has no clock and no I/O.

use std::{collections::VecDeque, time::Duration};

/// Growth is judged over this many start-up times, so that chance arrivals do not pass for a trend.
const TREND_STARTS: u32 = 4;

/// The start-up times after which a node goes that could only just be spared.
const STEADY_STARTS: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub struct ScalingLimits {
    pub min_nodes: usize,
    pub max_nodes: usize,
    /// Session slots that are kept free.
    pub buffer: usize,
    /// How long a node takes to start.
    pub node_start: Duration,
}

/// One of the scaler's own nodes.
#[derive(Clone, Copy, Debug)]
pub struct PoolNode {
    pub sessions: usize,
    /// How many more it could take. 0 unless it is serving.
    pub room: usize,
    pub phase: NodePhase,
    /// Made from an earlier description of a node, and so to be replaced.
    pub is_outdated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodePhase {
    Serving,
    /// On the policy's order, which it may cancel.
    Draining,
    /// Draining on someone else's order.
    Decommissioning,
}

#[derive(Clone, Debug, Default)]
pub struct NodePool {
    pub members: Vec<PoolNode>,
    /// Nodes that were started and do not serve yet.
    pub starting: usize,
    /// On nodes that the scaler does not own.
    pub other_sessions: usize,
    pub other_room: usize,
    pub queued: usize,
    /// Sessions that have yet to leave a draining node for another.
    pub moving: usize,
    /// An admin's number of nodes, in place of the policy's.
    pub fixed: Option<usize>,
}

/// A node is named by its position in [`NodePool::members`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum ScalingAction {
    Start,
    Drain(usize),
    Undrain(usize),
    Stop(usize),
}

pub struct ScalingPolicy {
    limits: ScalingLimits,
    /// Players, playing or waiting, at recent times.
    demand: VecDeque<(Duration, usize)>,
    /// Session slots on a node, when there last was one.
    node_size: usize,
    /// Since when a node could have been spared: with room left over, and at all.
    spare_since: [Option<Duration>; 2],
}

impl PoolNode {
    fn size(&self) -> usize {
        self.sessions + self.room
    }
}

impl NodePool {
    fn in_phase(&self, phase: NodePhase) -> impl Iterator<Item = (usize, &PoolNode)> {
        self.members.iter().enumerate().filter(move |(_, member)| member.phase == phase)
    }
}

impl ScalingPolicy {
    pub fn new(limits: ScalingLimits) -> Self {
        let node_size = limits.buffer.max(1);
        Self { limits, demand: VecDeque::new(), node_size, spare_since: [None; 2] }
    }

    /// What to do at `now`, each with its reason.
    pub fn decide(&mut self, pool: &NodePool, now: Duration) -> Vec<(ScalingAction, String)> {
        let serving = pool.in_phase(NodePhase::Serving).count();
        let slots: usize = pool.in_phase(NodePhase::Serving).map(|(_, node)| node.size()).sum();
        self.node_size = slots.checked_div(serving).map_or(self.node_size, |size| size.max(1));
        let room = pool.other_room + pool.members.iter().map(|member| member.room).sum::<usize>();
        let wanted = self.limits.buffer + pool.queued + pool.moving + self.growth(pool, now);
        let least = pool.fixed.unwrap_or(self.limits.min_nodes);
        let most = pool.fixed.unwrap_or(self.limits.max_nodes);

        let count = serving + pool.starting;
        let lacking =
            wanted.saturating_sub(room + pool.starting * self.node_size).div_ceil(self.node_size);
        let more = (count + lacking).max(least).min(most).saturating_sub(count);
        let mut reason = match pool.fixed {
            Some(nodes) => format!("an admin has asked for {nodes} nodes"),
            None if count < least => format!("there are {count} nodes, and the minimum is {least}"),
            None => format!("{room} places are free, and {wanted} are wanted"),
        };
        let mut actions = grow(pool, more);

        // A node that is starting may never serve, so nothing goes on the strength of it.
        let is_settled = more == 0 && pool.starting == 0 && pool.moving == 0;
        let least_needed = pool
            .in_phase(NodePhase::Serving)
            .min_by_key(|(_, member)| (!member.is_outdated, member.sessions));
        let spares = |member: &PoolNode, slack| {
            serving > most || (serving > least && room >= wanted + member.size() + slack)
        };
        // Hysteresis, so that a load at the threshold does not start what was just stopped.
        let mut is_due = serving > most;
        let thresholds = [(self.node_size / 2, 1), (0, STEADY_STARTS)];
        for (since, (slack, starts)) in self.spare_since.iter_mut().zip(thresholds) {
            let is_spare = least_needed.is_some_and(|(_, member)| spares(member, slack));
            *since = is_spare.then(|| since.unwrap_or(now));
            is_due |= since.is_some_and(|since| now - since >= self.limits.node_start * starts);
        }
        match least_needed.filter(|_| is_settled) {
            Some((index, member)) if member.is_outdated => {
                let drain = spares(member, 0).then_some(ScalingAction::Drain(index));
                actions.push(drain.unwrap_or(ScalingAction::Start));
                reason = "an outdated node is being replaced".to_owned();
            }
            Some((index, _)) if is_due => actions.push(ScalingAction::Drain(index)),
            _ => {}
        }
        let mut decided: Vec<_> = actions.iter().map(|action| (*action, reason.clone())).collect();
        for (index, member) in pool.members.iter().enumerate() {
            let is_drained = member.phase != NodePhase::Serving && member.sessions == 0;
            if is_drained && !actions.contains(&ScalingAction::Undrain(index)) {
                decided.push((ScalingAction::Stop(index), "it is drained".to_owned()));
            }
        }
        decided
    }

    /// The players who are expected to come while a node starts.
    fn growth(&mut self, pool: &NodePool, now: Duration) -> usize {
        let sessions: usize = pool.members.iter().map(|member| member.sessions).sum();
        let demand = sessions + pool.other_sessions + pool.queued;
        self.demand.push_back((now, demand));
        let window = self.limits.node_start * TREND_STARTS;
        while self.demand.pop_front_if(|(then, _)| now - *then > window).is_some() {}
        let (_, earliest) = self.demand[0];
        demand.saturating_sub(earliest) / TREND_STARTS as usize
    }
}

/// Cancelling a drain is quicker than any start.
fn grow(pool: &NodePool, nodes: usize) -> Vec<ScalingAction> {
    let draining = pool.in_phase(NodePhase::Draining).filter(|(_, member)| !member.is_outdated);
    let undrains = draining.map(|(index, _)| ScalingAction::Undrain(index));
    undrains.chain(std::iter::repeat(ScalingAction::Start)).take(nodes).collect()
}
