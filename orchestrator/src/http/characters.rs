//! An account's characters.

use axum::{
    extract::{Path, rejection::PathRejection},
    http::{HeaderMap, StatusCode},
};
use content::Pack;
use protocol::{api, limits::ACCOUNT_CHARACTERS, play::Name};
use store::OwnedCharacter;

use super::{
    Created, JsonBody, Problem, Result, State, address::limit_attempts, auth, created,
    worlds::delete_characters,
};
use crate::rate_limit::AddressPrefix;

/// The id of the class that was asked for, or of the first.
pub(super) fn resolve_class(pack: &Pack, asked: Option<String>) -> Result<String> {
    let classes = pack.classes.ids();
    let class = asked.unwrap_or_else(|| classes[0].clone());
    if !classes.contains(&class) {
        let known = classes.join(", ");
        let detail = format!("There is no class {class:?}. There are: {known}.");
        return Err(Problem::bad_request(detail));
    }
    Ok(class)
}

pub(super) fn describe_character(pack: &Pack, character: &OwnedCharacter) -> api::Character {
    let position = pack.classes.position_of_stored(&character.class);
    let class = position.map_or(&character.class, |position| &pack.classes.ids()[position]);
    api::Character {
        id: character.id.to_string(),
        name: character.name.clone(),
        class: class.clone(),
        level: pack.rules.level_at(character.experience),
    }
}

/// Adds a character to a registered account.
#[utoipa::path(post, path = "/characters", request_body = api::NewCharacter, security(("player" = [])),
    responses((status = 201, body = api::Character), (status = 400, description = "`bad_name`", body = api::Problem),
        (status = 403, description = "`banned`, or `forbidden` to a guest", body = api::Problem),
        (status = 409, description = "`name_taken` or `too_many_characters`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn new_character(
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(new): JsonBody<api::NewCharacter>,
) -> Created<api::Character> {
    let account = auth::player(&state.store, &headers).await?;
    if account.username.is_none() {
        return Err(Problem::forbidden("A guest has one character. Register to make more."));
    }
    limit_attempts(&state, from)?;
    let name = Name::parse(&new.name)?;
    let class = resolve_class(&state.packs.current(), new.class)?;
    let added = state.store.add_character(account.id, &name, &class, ACCOUNT_CHARACTERS).await?;
    let added = added.ok_or_else(|| {
        let detail = format!("An account holds {ACCOUNT_CHARACTERS} characters. Delete one first.");
        Problem::conflict("too_many_characters", detail)
    })?;
    created(describe_character(&state.packs.current(), &added))
}

/// Deletes a character with all that it has, for good.
#[utoipa::path(delete, path = "/characters/{id}", params(("id" = String, Path, description = "The character's id")),
    security(("player" = [])),
    responses((status = 204), (status = 404, description = "`no_such_character`", body = api::Problem)))]
pub(super) async fn delete_character(
    state: State,
    headers: HeaderMap,
    id: Result<Path<String>, PathRejection>,
) -> Result<StatusCode> {
    let account = auth::player(&state.store, &headers).await?;
    let Path(id) = id.map_err(|refused| Problem::bad_request(refused.body_text()))?;
    let character = auth::character(&account, Some(id.as_str()))?;
    delete_characters(&state, &[character.id], state.store.delete_character(character.id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
