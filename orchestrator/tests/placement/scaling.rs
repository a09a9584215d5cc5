//! The scaling policy, against a pool of nodes with ten places each.

use std::time::Duration;

use realmcast_orchestrator::scaling::{
    NodePhase, NodePool, PoolNode, ScalingAction, ScalingLimits, ScalingPolicy,
};

const PLACES: usize = 10;

struct Farm {
    policy: ScalingPolicy,
    members: Vec<PoolNode>,
    /// When each will serve.
    starting: Vec<u64>,
    start_takes_s: u64,
    fixed: Option<usize>,
    now: u64,
    orders: Vec<ScalingAction>,
}

fn node() -> PoolNode {
    PoolNode { sessions: 0, room: PLACES, phase: NodePhase::Serving, is_outdated: false }
}

impl Farm {
    fn of(nodes: usize) -> Self {
        let limits = ScalingLimits {
            min_nodes: 1,
            max_nodes: 8,
            buffer: 4,
            node_start: Duration::from_secs(90),
        };
        Self {
            policy: ScalingPolicy::new(limits),
            members: vec![node(); nodes],
            starting: Vec::new(),
            start_takes_s: 90,
            fixed: None,
            now: 0,
            orders: Vec::new(),
        }
    }

    /// Runs for some seconds, and returns the most players who were without a place.
    fn run(&mut self, seconds: u64, players: impl Fn(u64) -> usize) -> usize {
        (0..seconds).map(|second| self.step(players(second))).max().unwrap()
    }

    fn step(&mut self, players: usize) -> usize {
        self.now += 1;
        self.members
            .extend(self.starting.extract_if(.., |serves| *serves <= self.now).map(|_| node()));
        let mut queued = players;
        for member in &mut self.members {
            let places = if member.phase == NodePhase::Serving { PLACES } else { 0 };
            member.sessions = queued.min(places);
            member.room = places.saturating_sub(queued);
            queued -= member.sessions;
        }
        let pool = NodePool {
            members: self.members.clone(),
            starting: self.starting.len(),
            queued,
            fixed: self.fixed,
            ..NodePool::default()
        };
        for (order, _) in self.policy.decide(&pool, Duration::from_secs(self.now)) {
            match order {
                ScalingAction::Start => self.starting.push(self.now + self.start_takes_s),
                ScalingAction::Drain(index) => self.members[index].phase = NodePhase::Draining,
                ScalingAction::Undrain(index) => self.members[index].phase = NodePhase::Serving,
                ScalingAction::Stop(index) => {
                    assert_eq!(self.members.remove(index).phase, NodePhase::Draining)
                }
            }
            self.orders.push(order);
        }
        queued
    }
}

#[test]
fn a_load_that_sits_at_the_threshold_starts_one_node_and_stops_none() {
    let mut farm = Farm::of(2);

    farm.run(7200, |second| 15 + (second / 200 % 3) as usize);

    assert_eq!(farm.orders, [ScalingAction::Start]);
}

#[test]
fn nodes_are_started_ahead_of_a_rise_that_would_outrun_the_buffer() {
    let mut farm = Farm::of(3);

    farm.run(360, |second| second as usize / 12);

    assert_eq!(farm.run(500, |second| 30 + second as usize / 12), 0);
}

#[test]
fn the_farm_stays_between_its_limits_and_an_admin_can_overrule_it() {
    let mut farm = Farm::of(2);

    farm.run(600, |_| 500);
    assert_eq!(farm.members.len(), 8);
    farm.run(900, |_| 0);
    assert_eq!(farm.members.len(), 1);
    farm.fixed = Some(3);
    farm.run(900, |_| 0);
    assert_eq!(farm.members.len(), 3);
}

#[test]
fn a_rollout_whose_nodes_start_slowly_keeps_capacity_above_demand() {
    let mut farm = Farm { start_takes_s: 600, ..Farm::of(3) };
    farm.members.iter_mut().for_each(|member| member.is_outdated = true);

    assert_eq!(farm.run(3000, |_| 25), 0);

    assert_eq!(
        farm.members.iter().map(|member| member.is_outdated).collect::<Vec<_>>(),
        [false; 3]
    );
}
