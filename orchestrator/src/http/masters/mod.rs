//! The game masters' tools, and the log that each use of them goes into.

pub(super) mod orders;
pub(super) mod records;
pub(super) mod sanctions;

use axum::{Json, http::StatusCode};
use protocol::{api, play::inert_line};
use store::{Account, Owned};

use super::Problem;
use crate::Shared;

/// Characters in a field of the log. The longest real order fits.
const LOGGED_CHARACTERS: usize = 2000;

/// Characters of a name that is repeated to whoever typed it.
const QUOTED_CHARACTERS: usize = 64;

pub(super) type Done = Result<Json<api::Done>, Problem>;

pub(super) fn done(done: String) -> Done {
    Ok(Json(api::Done { done }))
}

fn inert(text: &str) -> String {
    inert_line(text, LOGGED_CHARACTERS)
}

pub(super) fn quoted(typed: &str) -> String {
    format!("\"{}\"", inert_line(typed, QUOTED_CHARACTERS))
}

/// Whom an order names. A name that nobody has is a refusal, which belongs in the log as well.
struct Subject<T> {
    /// As it is stored, or else as it was typed.
    name: String,
    found: Result<T, Problem>,
}

impl Shared {
    /// Writes an order into the log, and only then carries it out. If it does not go through, a
    /// second entry says why.
    pub(super) async fn logged<T>(
        &self,
        action: &str,
        subject: &str,
        detail: &str,
        deed: impl Future<Output = Result<T, Problem>>,
    ) -> Result<T, Problem> {
        let unlogged =
            |problem: Problem| problem.and("Nothing was done, since it cannot be logged.");
        self.write_log(action, subject, detail).await.map_err(unlogged)?;
        let problem = match deed.await {
            Ok(result) => return Ok(result),
            Err(problem) => problem,
        };
        let outcome = if problem.is_refusal() { "refused" } else { "unconfirmed" };
        _ = self.write_log(&format!("{action} {outcome}"), subject, problem.detail()).await;
        Err(problem)
    }

    /// The process's log has the entry even when the database cannot take it.
    async fn write_log(&self, action: &str, subject: &str, detail: &str) -> Result<(), Problem> {
        let subject = inert(subject);
        let detail = inert(detail);
        let stored = self.store.log_act(action, &subject, &detail).await;
        tracing::info!(action, subject, detail, stored = stored.is_ok(), "game master");
        Ok(stored?)
    }

    async fn character_called(&self, typed: &str) -> Result<Subject<Owned>, Problem> {
        let found = self.store.find_character(typed).await?;
        let nobody =
            || Problem::no_such_character(format!("No character is named {}.", quoted(typed)));
        let name = found.as_ref().map_or(typed, |character| character.name.as_str()).to_owned();
        Ok(Subject { name, found: found.ok_or_else(nobody) })
    }

    /// A username and a character's name can be the same word for two people, so the subject says
    /// which it is.
    async fn account_called(&self, whose: &api::Whose) -> Result<Subject<Account>, Problem> {
        let nobody =
            |detail: String| Problem::new(StatusCode::NOT_FOUND, "no_such_account", detail);
        match whose {
            api::Whose::Username(typed) => {
                let found = self.store.account_named(typed).await?;
                let stored = found.as_ref().and_then(|account| account.username.as_deref());
                let name = format!("account {}", stored.unwrap_or(typed));
                let detail = format!("No account has the username {}.", quoted(typed));
                Ok(Subject { name, found: found.ok_or_else(|| nobody(detail)) })
            }
            api::Whose::Character(typed) => {
                let Subject { name, found } = self.character_called(typed).await?;
                let found = match found {
                    Ok(character) => {
                        let account = self.store.account(character.account).await?;
                        account.ok_or_else(|| nobody(format!("{name} has just been deleted.")))
                    }
                    Err(problem) => Err(problem),
                };
                Ok(Subject { name, found })
            }
        }
    }
}
