//! Realmcast's replication against `bevy_replicon`'s, in one run.
//!
//! One seeded world of 1,000 players and 1,000 monsters, all moving, feeds both. Each side's server
//! is timed; the rules and the clients are not. In the end every client of both must hold exactly
//! what a brute-force view of the world does.

mod ours;
mod theirs;

use std::{collections::BTreeMap, time::Duration};

use game_server::EntityState;
use protocol::{CellRect, EntityId, RegionPosition, frame::EntityKind, limits::VIEW_METRES};

const PLAYERS: usize = 1000;
const MONSTERS: u32 = 1000;
const METRES: f32 = 1024.0;

const WARM_UP_TICKS: usize = 20;
const TIMED_TICKS: usize = 100;

/// Ticks at the end in which the players stand, so that their areas of interest settle.
const SETTLING_TICKS: usize = 12;

/// Where each entity is, in steps of 1/64 m, and which way it faces.
type View = BTreeMap<EntityId, ([i32; 3], u8)>;

/// A server's processor time: replicating, and handing the result to a socket.
#[derive(Clone, Copy, Default)]
struct Cost {
    replication: Duration,
    sockets: Duration,
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let started = telemetry::thread_cpu_time();
    let result = work();
    *total += telemetry::thread_cpu_time() - started;
    result
}

fn steps(position: [f32; 3]) -> [i32; 3] {
    let (cell, spot) = RegionPosition::of(position.into());
    spot.within(cell).to_array().map(|metres| (metres * 64.0).floor() as i32)
}

/// What each link should hold: everything in the regions that its players' views overlap.
fn brute_force(states: &[EntityState], players_per_link: usize) -> Vec<View> {
    let players: Vec<_> = states
        .iter()
        .filter(|one| matches!(one.appearance.kind, EntityKind::Player { .. }))
        .collect();
    let cells: Vec<_> = states.iter().map(|one| RegionPosition::of(one.position).0).collect();
    let view = |players: &[&EntityState]| {
        let area = |player: &&EntityState| {
            CellRect::around([player.position.x, player.position.z].into(), VIEW_METRES, METRES)
        };
        let areas: Vec<_> = players.iter().map(area).collect();
        let all = states.iter().zip(&cells);
        let visible = all.filter(|(_, cell)| areas.iter().any(|area| area.contains(**cell)));
        visible.map(|(one, _)| (one.id, (steps(one.position.into()), one.facing.0))).collect()
    };
    players.chunks(players_per_link).map(view).collect()
}

fn main() {
    println!(
        "players a link | ms a tick: replicon, ours, ratio | with sockets: replicon, ours, ratio"
    );
    for players_per_link in [1, 20] {
        let mut ours = ours::RealmcastServer::new(players_per_link);
        let mut theirs = theirs::RepliconServer::new(PLAYERS / players_per_link);
        let mut costs = [Cost::default(); 2];
        let mut truth = Vec::new();
        for tick in 0..WARM_UP_TICKS + TIMED_TICKS + SETTLING_TICKS {
            let is_timed = (WARM_UP_TICKS..WARM_UP_TICKS + TIMED_TICKS).contains(&tick);
            let [our_cost, their_cost] =
                if is_timed { &mut costs } else { &mut [Cost::default(); 2] };
            let states = ours.tick(tick < WARM_UP_TICKS + TIMED_TICKS, our_cost);
            truth = brute_force(&states, players_per_link);
            theirs.tick(&states, &truth, their_cost);
        }
        assert!(truth.iter().all(|view| !view.is_empty()));
        assert!(ours.views() == truth, "Realmcast's replicas differ from the world");
        assert!(theirs.views() == truth, "bevy_replicon's clients differ from the world");

        let compare = |part: fn(&Cost) -> Duration| {
            let [ours, theirs] =
                costs.map(|cost| part(&cost).as_secs_f64() * 1000.0 / TIMED_TICKS as f64);
            format!("{theirs:.2}, {ours:.3}, {:.0}x", theirs / ours)
        };
        println!(
            "{players_per_link} | {} | {}",
            compare(|cost| cost.replication),
            compare(|cost| cost.replication + cost.sockets)
        );
    }
    println!("Every client of both ended equal to a brute-force view.");
}
