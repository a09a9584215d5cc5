//! An account's characters.

use axum::{
    extract::{Path, rejection::PathRejection},
    http::{HeaderMap, StatusCode},
};
use protocol::{api, limits::ACCOUNT_CHARACTERS, play::Name};
use store::Owned;

use super::{
    Problem, State, auth,
    play::{Created, created},
    problem::Body,
};
use crate::{Shared, rate::Household};

impl Shared {
    /// The id of the class that was asked for, or of the first.
    pub(super) fn class(&self, asked: Option<String>) -> Result<String, Problem> {
        let pack = self.pack();
        let classes = pack.classes.ids();
        let class = asked.unwrap_or_else(|| classes[0].clone());
        if !classes.contains(&class) {
            let known = classes.join(", ");
            return Err(Problem::bad_request(format!(
                "There is no class {class:?}. There are: {known}."
            )));
        }
        Ok(class)
    }

    pub(super) fn describe_character(&self, character: &Owned) -> api::Character {
        let pack = self.pack();
        let class = pack
            .classes
            .position_of_stored(&character.class)
            .map(|class| &pack.classes.ids()[class]);
        api::Character {
            id: character.id.to_string(),
            name: character.name.clone(),
            class: class.unwrap_or(&character.class).clone(),
            level: pack.rules.level_at(character.experience),
        }
    }
}

/// Adds a character to a registered account.
#[utoipa::path(post, path = "/characters", request_body = api::NewCharacter, security(("player" = [])),
    responses((status = 201, body = api::Character), (status = 400, description = "`bad_name`", body = api::Problem),
        (status = 403, description = "`banned`, or `forbidden` to a guest", body = api::Problem),
        (status = 409, description = "`name_taken` or `too_many_characters`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn new_character(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(new): Body<api::NewCharacter>,
) -> Created<api::Character> {
    let account = auth::player(&shared, &headers).await?;
    if account.username.is_none() {
        return Err(Problem::forbidden("A guest has one character. Register to make more."));
    }
    shared.count_attempt(from)?;
    let name = Name::parse(&new.name)?;
    let class = shared.class(new.class)?;
    let added = shared.store.add_character(account.id, &name, &class, ACCOUNT_CHARACTERS).await?;
    let added = added.ok_or_else(|| {
        let detail = format!("An account holds {ACCOUNT_CHARACTERS} characters. Delete one first.");
        Problem::new(StatusCode::CONFLICT, "too_many_characters", detail)
    })?;
    created(shared.describe_character(&added))
}

/// Deletes a character with all that it has, for good.
#[utoipa::path(delete, path = "/characters/{id}", params(("id" = String, Path, description = "The character's id")),
    security(("player" = [])),
    responses((status = 204), (status = 404, description = "`no_such_character`", body = api::Problem)))]
pub(super) async fn delete_character(
    shared: State,
    headers: HeaderMap,
    id: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, Problem> {
    let account = auth::player(&shared, &headers).await?;
    let Path(id) = id.map_err(|refused| Problem::bad_request(refused.body_text()))?;
    let character = auth::character(&account, Some(id.as_str()))?;
    shared.delete(&[character.id], shared.store.delete_character(character.id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
