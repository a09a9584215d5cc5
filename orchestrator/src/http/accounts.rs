//! Registering, signing in, and getting an account back.

use std::time::Instant;

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
};
use protocol::{Secret, api, play::Name};
use store::{Account, Credentials};

use super::{
    Problem, State, auth, ids_of,
    play::{Created, created},
    problem::Body,
};
use crate::{
    Shared,
    accounts::{Password, RecoveryCode, Target, Turn},
    rate::Household,
};

/// Far longer than any name, and short enough that looking for one costs nothing.
const TYPED_NAME_BYTES: usize = 1024;

const WRONG_LOGIN: &str = "The username or the password is wrong.";

impl Shared {
    pub(super) fn count_attempt(&self, from: Household) -> Result<(), Problem> {
        let admitted = self.attempts.lock().admit(from, Instant::now());
        admitted.map_err(|wait| Problem::too_many("Your address has tried too often.", wait))
    }

    fn turn(&self, from: Household) -> Result<Turn<'_>, Problem> {
        self.count_attempt(from)?;
        let busy = || Problem::unavailable("Too many are signing in. Try again in a moment.");
        self.passwords.turn().ok_or_else(busy)
    }

    async fn is_password(
        &self,
        turn: &Turn<'_>,
        (target, from): (Target, Household),
        typed: &str,
        hash: Option<String>,
    ) -> Result<bool, Problem> {
        let admitted = self.guesses.lock().admit(target, from, Instant::now());
        admitted.map_err(|wait| Problem::too_many("Too many passwords were wrong.", wait))?;
        let is_right = turn.matches(Password::typed(typed), hash).await?;
        if is_right {
            self.guesses.lock().was_right(target, from);
        }
        Ok(is_right)
    }

    /// Makes the holder of a token show that they know the password too.
    async fn confirm(
        &self,
        turn: &Turn<'_>,
        from: Household,
        account: &Account,
        typed: &str,
    ) -> Result<(), Problem> {
        let guesser = (Target::signed_in(account.id), from);
        let hash = account.password_hash.clone();
        let is_right = self.is_password(turn, guesser, typed, hash).await?;
        is_right.then_some(()).ok_or_else(|| Problem::wrong_password("The password is wrong."))
    }

    fn describe_account(&self, account: &Account) -> api::Account {
        let characters = account.characters.iter().map(|owned| self.describe_character(owned));
        api::Account {
            username: account.username.clone(),
            has_recovery_code: account.recovery_hash.is_some(),
            characters: characters.collect(),
        }
    }

    /// Answers a registration again, if it is stored already and its first answer was lost.
    async fn repeat_registration(
        &self,
        turn: &Turn<'_>,
        from: Household,
        username: &Name,
        password: &str,
    ) -> Result<Option<api::Registration>, Problem> {
        let account = self.store.account_named(username.as_str()).await?;
        let Some(account) =
            account.filter(|one| one.username.as_deref() == Some(username.as_str()))
        else {
            return Ok(None);
        };
        // Only then is the password looked at, so that this is no second place to guess at others'.
        if !self.store.is_unanswered(account.id).await? {
            return Ok(None);
        }
        let guesser = (Target::username(username.as_str()), from);
        let token = new_token();
        let code = RecoveryCode::generate();
        let is_repeat =
            self.is_password(turn, guesser, password, account.password_hash.clone()).await?
                && self.store.repeat_registration(account.id, &code.digest(), &token).await?;
        let account = self.describe_account(&account);
        Ok(is_repeat.then(|| api::Registration { token, recovery_code: code.written(), account }))
    }
}

fn new_token() -> String {
    Secret::generate().expose().to_owned()
}

fn typed_name(text: &str) -> &str {
    &text[..text.floor_char_boundary(TYPED_NAME_BYTES)]
}

/// Registers an account. With a guest's token, which then ends, it keeps the guest's character.
///
/// If the answer is lost, the same request gives a new token and a new code.
#[utoipa::path(post, path = "/accounts", request_body = api::Credentials, security((), ("player" = [])),
    responses((status = 201, body = api::Registration),
        (status = 400, description = "`bad_name` or `weak_password`", body = api::Problem),
        (status = 409, description = "`name_taken` or `already_registered`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn register(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(new): Body<api::Credentials>,
) -> Created<api::Registration> {
    let turn = shared.turn(from)?;
    let username = Name::parse(&new.username)?;
    let password = Password::chosen(&new.password)?;
    let guest = match auth::bearer(&headers).is_empty() {
        true => Ok(None),
        false => auth::player(&shared, &headers).await.map(Some),
    };
    // The first attempt has ended the guest's token. One that works is another guest's.
    if !matches!(guest, Ok(Some(_)))
        && let Some(repeated) =
            shared.repeat_registration(&turn, from, &username, &new.password).await?
    {
        return created(repeated);
    }
    let guest = guest?;
    let password_hash = turn.hash(password).await?;
    if guest.as_ref().is_some_and(|account| account.username.is_some()) {
        let detail = "This account is registered already. Sign out to register another.";
        return Err(Problem::new(StatusCode::CONFLICT, "already_registered", detail));
    }
    if guest.as_ref().is_some_and(|account| account.tester) {
        return Err(Problem::forbidden("A load test's character cannot be kept."));
    }
    let token = new_token();
    let code = RecoveryCode::generate();
    let credentials = Credentials { username, password_hash, recovery_hash: code.digest() };
    let guest_id = guest.as_ref().map(|guest| guest.id);
    shared.store.register(&credentials, guest_id, &token).await?;
    shared.guesses.lock().welcome(Target::username(credentials.username.as_str()), from);
    drop(turn);
    shared.end_revoked_streams().await;
    // Nothing is read back, since a failure now would lose the recovery code.
    let account = api::Account {
        username: Some(credentials.username.as_str().to_owned()),
        has_recovery_code: true,
        characters: guest
            .map(|guest| shared.describe_account(&guest).characters)
            .unwrap_or_default(),
    };
    created(api::Registration { token, recovery_code: code.written(), account })
}

/// Signs in.
#[utoipa::path(post, path = "/logins", request_body = api::Credentials,
    responses((status = 201, body = api::Login),
        (status = 403, description = "`wrong_password` or `banned`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn sign_in(
    shared: State,
    from: Household,
    Body(login): Body<api::Credentials>,
) -> Created<api::Login> {
    let turn = shared.turn(from)?;
    let username = typed_name(&login.username);
    let account = shared.store.account_named(username).await?;
    let hash = account.as_ref().and_then(|account| account.password_hash.clone());
    let guesser = (Target::username(username), from);
    let is_right = shared.is_password(&turn, guesser, &login.password, hash).await?;
    let account =
        account.filter(|_| is_right).ok_or_else(|| Problem::wrong_password(WRONG_LOGIN))?;
    auth::ensure_not_banned(&account)?;

    let token = new_token();
    shared.store.add_token(account.id, &token).await?;
    // A password that was changed while it was being checked must not leave a token behind.
    let current = shared.store.account(account.id).await?;
    if current.is_none_or(|current| current.password_hash != account.password_hash) {
        shared.store.remove_token(&token).await?;
        return Err(Problem::wrong_password(WRONG_LOGIN));
    }
    drop(turn);
    shared.end_revoked_streams().await;
    created(api::Login { token, account: shared.describe_account(&account) })
}

/// Signs out, which ends this token alone, and its streams.
#[utoipa::path(delete, path = "/logins", security(("player" = [])), responses((status = 204)))]
pub(super) async fn sign_out(shared: State, headers: HeaderMap) -> Result<StatusCode, Problem> {
    auth::account(&shared, &headers).await?;
    shared.store.remove_token(auth::bearer(&headers)).await?;
    shared.end_revoked_streams().await;
    Ok(StatusCode::NO_CONTENT)
}

/// The account and its characters.
#[utoipa::path(get, path = "/account", operation_id = "account", security(("player" = [])),
    responses((status = 200, body = api::Account), (status = 401, body = api::Problem)))]
pub(super) async fn show(shared: State, headers: HeaderMap) -> Result<Json<api::Account>, Problem> {
    let account = auth::account(&shared, &headers).await?;
    Ok(Json(shared.describe_account(&account)))
}

/// Deletes the account and its characters, for good.
#[utoipa::path(delete, path = "/account", request_body = api::Deletion, security(("player" = [])),
    responses((status = 204), (status = 403, description = "`wrong_password` or `banned`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn delete_account(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(deletion): Body<api::Deletion>,
) -> Result<StatusCode, Problem> {
    let account = auth::player(&shared, &headers).await?;
    if account.username.is_some() {
        let turn = shared.turn(from)?;
        let typed = deletion.password.unwrap_or_default();
        shared.confirm(&turn, from, &account, &typed).await?;
    }
    shared.delete(&ids_of(&account.characters), shared.store.delete_account(account.id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Changes the password, which ends every other token with its streams, and voids the recovery code.
#[utoipa::path(put, path = "/account/password", request_body = api::NewPassword, security(("player" = [])),
    responses((status = 204), (status = 400, description = "`weak_password`", body = api::Problem),
        (status = 403, description = "`wrong_password`", body = api::Problem), (status = 429, body = api::Problem)))]
pub(super) async fn change_password(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(new): Body<api::NewPassword>,
) -> Result<StatusCode, Problem> {
    let account = auth::account(&shared, &headers).await?;
    let no_password = || Problem::forbidden("A guest has no password. Register to choose one.");
    let username = account.username.as_deref().ok_or_else(no_password)?;
    let turn = shared.turn(from)?;
    let password = Password::chosen(&new.new_password)?;
    shared.confirm(&turn, from, &account, &new.old_password).await?;
    let hash = turn.hash(password).await?;
    // The owner may have recovered the account from this token's holder in the meantime.
    auth::account(&shared, &headers).await?;
    shared.store.set_password(account.id, &hash, Some(auth::bearer(&headers))).await?;
    drop(turn);
    shared.guesses.lock().welcome(Target::username(username), from);
    shared.end_revoked_streams().await;
    Ok(StatusCode::NO_CONTENT)
}

/// Replaces the recovery code.
#[utoipa::path(post, path = "/account/recovery-code", request_body = api::Confirmation, security(("player" = [])),
    responses((status = 201, body = api::NewRecoveryCode),
        (status = 403, description = "`wrong_password`, or `forbidden` to a guest", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn replace_recovery_code(
    shared: State,
    from: Household,
    headers: HeaderMap,
    Body(confirmation): Body<api::Confirmation>,
) -> Created<api::NewRecoveryCode> {
    let account = auth::account(&shared, &headers).await?;
    let no_password = || Problem::forbidden("A guest has no recovery code. Register to get one.");
    let password_hash = account.password_hash.as_deref().ok_or_else(no_password)?;
    shared.confirm(&shared.turn(from)?, from, &account, &confirmation.password).await?;
    let code = RecoveryCode::generate();
    if !shared.store.renew_recovery(account.id, password_hash, &code.digest()).await? {
        return Err(Problem::wrong_password("The password has just been changed."));
    }
    created(api::NewRecoveryCode { recovery_code: code.written() })
}

/// Trades the recovery code for a new password and a new code. Every token and session ends.
#[utoipa::path(post, path = "/recoveries", request_body = api::Recovery,
    responses((status = 201, body = api::Registration), (status = 400, description = "`weak_password`", body = api::Problem),
        (status = 403, description = "`wrong_password` or `banned`", body = api::Problem), (status = 429, body = api::Problem)))]
pub(super) async fn recover(
    shared: State,
    from: Household,
    Body(recovery): Body<api::Recovery>,
) -> Created<api::Registration> {
    let wrong = || Problem::wrong_password("The username or the recovery code is wrong.");
    let turn = shared.turn(from)?;
    let password = Password::chosen(&recovery.password)?;
    let username = typed_name(&recovery.username);
    let spent = RecoveryCode::typed(&recovery.code).digest();
    let hash = turn.hash(password).await?;
    let account = shared.store.account_named(username).await?;
    let account = account.filter(|account| account.recovery_hash.as_ref() == Some(&spent));
    let account = account.ok_or_else(wrong)?;
    auth::ensure_not_banned(&account)?;

    let token = new_token();
    let code = RecoveryCode::generate();
    if !shared.store.recover(account.id, &spent, &hash, &code.digest()).await? {
        return Err(wrong());
    }
    drop(turn);
    shared.guesses.lock().welcome(Target::username(username), from);
    // The old code is spent, so the new one must reach its owner even with a token that is dead.
    if let Err(error) = shared.store.add_token(account.id, &token).await {
        tracing::error!(%error, "a recovered account has to sign in again");
    }
    shared.end_revoked_streams().await;
    let account = shared.describe_account(&account);
    created(api::Registration { token, recovery_code: code.written(), account })
}
