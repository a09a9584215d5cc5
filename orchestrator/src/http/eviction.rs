//! The one way in which a session is ended against its player's will.

use std::{sync::Arc, time::Duration};

use protocol::{CharacterId, calls::world::ModeratorAction};

use super::{
    Problem,
    worlds::{act_on_online, start_world},
};
use crate::{accounts::announce_deletion, state::AppState};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// How long an answer to a player waits for a world, which may be stalled.
const REVOKE_TIMEOUT: Duration = Duration::from_secs(2);

/// Streams that one pass ends.
const REVOKE_BATCH: u32 = 256;

pub(super) fn ids_of(characters: &[store::OwnedCharacter]) -> Vec<CharacterId> {
    characters.iter().map(|character| character.id).collect()
}

/// Takes characters out of the queue, and out of whichever world they are in.
pub(super) async fn evict(
    state: &AppState,
    characters: &[CharacterId],
    act: ModeratorAction,
) -> Result<(), Problem> {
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
) -> Result<(), Problem> {
    evict(state, characters, ModeratorAction::Kick).await?;
    deletion.await?;
    // A ticket that was out already may have been redeemed between the two.
    if let Err(problem) = evict(state, characters, ModeratorAction::Kick).await {
        tracing::warn!(problem = problem.detail(), "a character may still be in the world");
    }
    announce_deletion(&state.bus, characters).await;
    Ok(())
}

pub(crate) fn retry_revocations(state: &Arc<AppState>) {
    state.every("revoke", RETRY_INTERVAL, async |state| revoke(&state).await);
}
