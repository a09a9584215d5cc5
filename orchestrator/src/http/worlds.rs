//! Finding the right world, and giving it orders.

use std::time::Duration;

use bus::{Bus, Route};
use protocol::{
    CharacterId, EngineId,
    calls::{
        Call,
        world::{self, AdminOrder, AdminOutcome, Administer, ModeratorAction},
    },
};

use super::Problem;
use crate::state::AppState;

/// The world that new players enter, and that runs the load tests' zones.
pub(super) fn start_world(state: &AppState) -> Result<EngineId, Problem> {
    world_for(state, None)
}

/// The world for a character that was saved in a zone of this name.
pub(super) fn world_for(state: &AppState, saved: Option<&str>) -> Result<EngineId, Problem> {
    let pack = state.packs.current();
    let owner = |zone| {
        state.bus.find(world::MODULE, Route::Owner(&world::zone_key(zone))).into_iter().next()
    };
    let is_linked =
        |zone: &&str| pack.zones.position(zone).is_some_and(|zone| pack.is_linked(zone));
    let found = saved
        .and_then(owner)
        .or_else(|| owner(saved.filter(is_linked).unwrap_or(pack.rules.start_zone.id())));
    found.ok_or_else(|| Problem::unavailable("The world server is not running."))
}

pub(super) async fn world_of(
    state: &AppState,
    character: CharacterId,
) -> Result<EngineId, Problem> {
    let saved = state.store.saved_location(character).await?;
    world_for(state, saved.as_ref().map(|(zone, _)| zone.as_str()))
}

pub(super) fn all_worlds(bus: &Bus) -> Vec<EngineId> {
    bus.find(world::MODULE, Route::Any)
}

/// What every world that answers has to list.
pub(super) async fn list_from_worlds<T, C: Call<Reply = Vec<T>>>(
    bus: &Bus,
    call: impl Fn() -> C,
) -> Vec<T> {
    const DEADLINE: Duration = Duration::from_secs(2);
    let mut all = Vec::new();
    for world in all_worlds(bus) {
        let listed = bus.call_within(DEADLINE, Route::Engine(world), call()).await;
        all.extend(listed.unwrap_or_default());
    }
    all
}

pub(super) async fn administer(
    state: &AppState,
    world: EngineId,
    order: AdminOrder,
) -> Result<AdminOutcome, Problem> {
    /// Laying out the largest zone takes some seconds.
    const DEADLINE: Duration = Duration::from_secs(30);
    let order = Administer(state.sign(order, world));
    Ok(state.bus.call_within(DEADLINE, Route::Engine(world), order).await??)
}

/// Does `act` to those of `characters` that are playing, in whichever world.
pub(super) async fn act_on_online(
    state: &AppState,
    characters: &[CharacterId],
    act: ModeratorAction,
) -> Result<(), Problem> {
    let mut outcome = Ok(());
    for world in all_worlds(&state.bus) {
        for character in characters {
            match administer(state, world, AdminOrder::Act(*character, act.clone())).await {
                Err(problem) if !problem.is_missing_character() => outcome = Err(problem),
                _ => {}
            }
        }
    }
    outcome
}
