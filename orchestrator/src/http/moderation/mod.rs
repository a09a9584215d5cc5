//! Moderation: what moderators do to characters and accounts.

pub(super) mod actions;
pub(super) mod records;
pub(super) mod sanctions;

use protocol::api;
use store::{Account, OwnedCharacter, Store};

use super::{Problem, Result, quoted};

/// Whom an action names. A name that nobody has is a refusal, which belongs in the log as well.
struct Lookup<T> {
    /// As it is stored, or else as it was typed.
    name: String,
    found: Result<T>,
}

async fn character_named(store: &Store, typed: &str) -> Result<Lookup<OwnedCharacter>> {
    let found = store.find_character(typed).await?;
    let nobody = || Problem::no_such_character(format!("No character is named {}.", quoted(typed)));
    let name = found.as_ref().map_or(typed, |character| character.name.as_str()).to_owned();
    Ok(Lookup { name, found: found.ok_or_else(nobody) })
}

/// A username and a character's name can be the same word for two people, so the subject says
/// which it is.
async fn account_named(store: &Store, whose: &api::AccountName) -> Result<Lookup<Account>> {
    let nobody = |detail: String| Problem::not_found("no_such_account", detail);
    match whose {
        api::AccountName::Username(typed) => {
            let found = store.account_named(typed).await?;
            let stored = found.as_ref().and_then(|account| account.username.as_deref());
            let name = format!("account {}", stored.unwrap_or(typed));
            let detail = format!("No account has the username {}.", quoted(typed));
            Ok(Lookup { name, found: found.ok_or_else(|| nobody(detail)) })
        }
        api::AccountName::Character(typed) => {
            let Lookup { name, found } = character_named(store, typed).await?;
            let found = match found {
                Ok(character) => {
                    let account = store.account(character.account).await?;
                    account.ok_or_else(|| nobody(format!("{name} has just been deleted.")))
                }
                Err(problem) => Err(problem),
            };
            Ok(Lookup { name, found })
        }
    }
}
