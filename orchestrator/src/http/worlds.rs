//! Finding the right world and giving it orders, which is the one way to end a session against its
//! player's will.

use std::{sync::Arc, time::Duration};

use bus::{Bus, Route};
use protocol::{
    CharacterId, EngineId,
    calls::{
        Call,
        world::{self, AdminOrder, AdminOutcome, Administer, ModeratorAction},
    },
};

use super::{Problem, Result};
use crate::{accounts::announce_deletion, state::AppState};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// How long an answer to a player waits for a world, which may be stalled.
const REVOKE_TIMEOUT: Duration = Duration::from_secs(2);

/// Streams that one pass ends.
const REVOKE_BATCH: u32 = 256;

/// The world that new players enter, and that runs the load tests' zones.
pub(super) fn start_world(state: &AppState) -> Result<EngineId> {
    world_for(state, None)
}

/// The world for a character that was saved in a zone of this name.
pub(super) fn world_for(state: &AppState, saved: Option<&str>) -> Result<EngineId> {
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

pub(super) async fn world_of(state: &AppState, character: CharacterId) -> Result<EngineId> {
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
) -> Result<AdminOutcome> {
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
) -> Result<()> {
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

pub(super) fn ids_of(characters: &[store::OwnedCharacter]) -> Vec<CharacterId> {
    characters.iter().map(|character| character.id).collect()
}

/// Takes characters out of the queue, and out of whichever world they are in.
pub(super) async fn evict(
    state: &AppState,
    characters: &[CharacterId],
    act: ModeratorAction,
) -> Result<()> {
    for character in characters {
        // Without the coordinator nobody is placed anyway.
        _ = state.admission.withdraw(*character).await;
    }
    act_on_online(state, characters, act).await
}

/// Follows anything that may have ended a token. What fails here is tried again each second.
pub(super) async fn end_revoked_streams(state: &AppState) {
    _ = tokio::time::timeout(REVOKE_TIMEOUT, revoke(state)).await;
}

async fn revoke(state: &AppState) {
    let Ok(revoked) = state.store.revoked_streams(REVOKE_BATCH).await else { return };
    // Between two worlds, or while one starts again, a session is in none that can be asked.
    let has_world = start_world(state).is_ok();
    let mut ended = Vec::new();
    for (character, keeps_session) in revoked {
        if evict(state, &[character], ModeratorAction::SignOut { keeps_session }).await.is_ok() {
            ended.push(character);
        }
    }
    if has_world && !ended.is_empty() {
        _ = state.store.forget_revoked_streams(&ended).await;
    }
}

/// Deletes characters by `deletion`, once they are out of the world.
pub(super) async fn delete_characters(
    state: &AppState,
    characters: &[CharacterId],
    deletion: impl Future<Output = Result<(), store::StoreError>>,
) -> Result<()> {
    evict(state, characters, ModeratorAction::Kick).await?;
    deletion.await?;
    // A ticket that was out already may have been redeemed between the two.
    if let Err(problem) = evict(state, characters, ModeratorAction::Kick).await {
        tracing::warn!(problem = problem.detail, "a character may still be in the world");
    }
    announce_deletion(&state.bus, characters).await;
    Ok(())
}

pub(crate) fn retry_revocations(state: &Arc<AppState>) {
    state.every("revoke", RETRY_INTERVAL, async |state| revoke(&state).await);
}
