//! Registering, signing in, and getting an account back.

use std::time::Instant;

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
};
use content::Pack;
use protocol::{Secret, api, play::Name};
use store::{Account, Credentials};

use super::{
    Created, JsonBody, JsonResult, Problem, Result, State,
    address::limit_attempts,
    auth,
    characters::describe_character,
    created,
    worlds::{delete_characters, end_revoked_streams, ids_of},
};
use crate::{
    accounts::{HashingSlot, LoginTarget, Password, RecoveryCode},
    rate_limit::AddressPrefix,
    state::AppState,
};

/// Far longer than any name, and short enough that looking for one costs nothing.
const TYPED_NAME_BYTES: usize = 1024;

const WRONG_LOGIN: &str = "The username or the password is wrong.";

/// One request's permission to hash, from one address. Others may wait until it is dropped.
struct PasswordAttempt<'a> {
    state: &'a AppState,
    from: AddressPrefix,
    slot: HashingSlot<'a>,
}

impl<'a> PasswordAttempt<'a> {
    fn begin(state: &'a AppState, from: AddressPrefix) -> Result<Self> {
        limit_attempts(state, from)?;
        let busy = || Problem::unavailable("Too many are signing in. Try again in a moment.");
        Ok(Self { state, from, slot: state.hashing.try_reserve().ok_or_else(busy)? })
    }

    async fn check(&self, target: LoginTarget, typed: &str, hash: Option<String>) -> Result<bool> {
        let admitted = self.state.login_throttle.lock().check(target, self.from, Instant::now());
        admitted.map_err(|wait| Problem::too_many("Too many passwords were wrong.", wait))?;
        let password = Password::typed(typed);
        let is_right = self.slot.run(move || password.matches(hash.as_deref())).await?;
        if is_right {
            self.state.login_throttle.lock().record_success(target, self.from);
        }
        Ok(is_right)
    }

    /// Makes the holder of a token show that they know the password too.
    async fn confirm(&self, account: &Account, typed: &str) -> Result<()> {
        let target = LoginTarget::SignedIn(account.id);
        let is_right = self.check(target, typed, account.password_hash.clone()).await?;
        is_right.then_some(()).ok_or_else(|| Problem::wrong_password("The password is wrong."))
    }

    /// Ends an attempt in which the owner has chosen a new password, and trusts their address.
    fn finish_as_owner(self, username: &str) {
        self.state.login_throttle.lock().trust_address(LoginTarget::username(username), self.from);
    }
}

fn describe_account(pack: &Pack, account: &Account) -> api::Account {
    let characters = account.characters.iter().map(|owned| describe_character(pack, owned));
    api::Account {
        username: account.username.clone(),
        has_recovery_code: account.recovery_hash.is_some(),
        characters: characters.collect(),
    }
}

/// Answers a registration again, if it is stored already and its first answer was lost.
async fn repeat_registration(
    attempt: &PasswordAttempt<'_>,
    username: &Name,
    password: &str,
) -> Result<Option<api::Registration>> {
    let state = attempt.state;
    let account = state.store.account_named(username.as_str()).await?;
    let account = account.filter(|one| one.username.as_deref() == Some(username.as_str()));
    let Some(account) = account else { return Ok(None) };
    // Only then is the password looked at, so that this is no second way to guess others'.
    if !state.store.is_registration_unconfirmed(account.id).await? {
        return Ok(None);
    }
    let target = LoginTarget::username(username.as_str());
    let token = new_token();
    let code = RecoveryCode::generate();
    let is_repeat = attempt.check(target, password, account.password_hash.clone()).await?
        && state.store.repeat_registration(account.id, &code.digest(), &token).await?;
    let account = describe_account(&state.packs.current(), &account);
    Ok(is_repeat.then(|| api::Registration { token, recovery_code: code.formatted(), account }))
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
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(new): JsonBody<api::Credentials>,
) -> Created<api::Registration> {
    let attempt = PasswordAttempt::begin(&state, from)?;
    let username = Name::parse(&new.username)?;
    let password = Password::chosen(&new.password)?;
    let guest = match auth::bearer(&headers).is_empty() {
        true => Ok(None),
        false => auth::player(&state.store, &headers).await.map(Some),
    };
    // The first attempt has ended the guest's token. One that works is another guest's.
    if !matches!(guest, Ok(Some(_)))
        && let Some(repeated) = repeat_registration(&attempt, &username, &new.password).await?
    {
        return created(repeated);
    }
    let guest = guest?;
    let password_hash = attempt.slot.run(move || password.hash()).await?;
    if guest.as_ref().is_some_and(|account| account.username.is_some()) {
        let detail = "This account is registered already. Sign out to register another.";
        return Err(Problem::conflict("already_registered", detail));
    }
    if guest.as_ref().is_some_and(|account| account.tester) {
        return Err(Problem::forbidden("A load test's character cannot be kept."));
    }
    let token = new_token();
    let code = RecoveryCode::generate();
    let credentials = Credentials { username, password_hash, recovery_hash: code.digest() };
    let guest_id = guest.as_ref().map(|guest| guest.id);
    state.store.register(&credentials, guest_id, &token).await?;
    attempt.finish_as_owner(credentials.username.as_str());
    end_revoked_streams(&state).await;
    // Nothing is read back, since a failure now would lose the recovery code.
    let kept = guest.map(|guest| describe_account(&state.packs.current(), &guest).characters);
    let account = api::Account {
        username: Some(credentials.username.as_str().to_owned()),
        has_recovery_code: true,
        characters: kept.unwrap_or_default(),
    };
    created(api::Registration { token, recovery_code: code.formatted(), account })
}

/// Signs in.
#[utoipa::path(post, path = "/logins", request_body = api::Credentials,
    responses((status = 201, body = api::Login),
        (status = 403, description = "`wrong_password` or `banned`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn sign_in(
    state: State,
    from: AddressPrefix,
    JsonBody(login): JsonBody<api::Credentials>,
) -> Created<api::Login> {
    let attempt = PasswordAttempt::begin(&state, from)?;
    let username = typed_name(&login.username);
    let account = state.store.account_named(username).await?;
    let hash = account.as_ref().and_then(|account| account.password_hash.clone());
    let target = LoginTarget::username(username);
    let is_right = attempt.check(target, &login.password, hash).await?;
    let account =
        account.filter(|_| is_right).ok_or_else(|| Problem::wrong_password(WRONG_LOGIN))?;
    auth::ensure_not_banned(&account)?;

    let token = new_token();
    state.store.add_token(account.id, &token).await?;
    // A password that was changed while it was being checked must not leave a token behind.
    let current = state.store.account(account.id).await?;
    if current.is_none_or(|current| current.password_hash != account.password_hash) {
        state.store.remove_token(&token).await?;
        return Err(Problem::wrong_password(WRONG_LOGIN));
    }
    drop(attempt);
    end_revoked_streams(&state).await;
    created(api::Login { token, account: describe_account(&state.packs.current(), &account) })
}

/// Signs out, which ends this token alone, and its streams.
#[utoipa::path(delete, path = "/logins", security(("player" = [])), responses((status = 204)))]
pub(super) async fn sign_out(state: State, headers: HeaderMap) -> Result<StatusCode> {
    auth::account(&state.store, &headers).await?;
    state.store.remove_token(auth::bearer(&headers)).await?;
    end_revoked_streams(&state).await;
    Ok(StatusCode::NO_CONTENT)
}

/// The account and its characters.
#[utoipa::path(get, path = "/account", operation_id = "account", security(("player" = [])),
    responses((status = 200, body = api::Account), (status = 401, body = api::Problem)))]
pub(super) async fn show(state: State, headers: HeaderMap) -> JsonResult<api::Account> {
    let account = auth::account(&state.store, &headers).await?;
    Ok(Json(describe_account(&state.packs.current(), &account)))
}

/// Deletes the account and its characters, for good.
#[utoipa::path(delete, path = "/account", request_body = api::Deletion, security(("player" = [])),
    responses((status = 204), (status = 403, description = "`wrong_password` or `banned`", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn delete_account(
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(deletion): JsonBody<api::Deletion>,
) -> Result<StatusCode> {
    let account = auth::player(&state.store, &headers).await?;
    if account.username.is_some() {
        let typed = deletion.password.unwrap_or_default();
        PasswordAttempt::begin(&state, from)?.confirm(&account, &typed).await?;
    }
    let characters = ids_of(&account.characters);
    delete_characters(&state, &characters, state.store.delete_account(account.id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Changes the password, which ends every other token with its streams, and voids the recovery code.
#[utoipa::path(put, path = "/account/password", request_body = api::NewPassword, security(("player" = [])),
    responses((status = 204), (status = 400, description = "`weak_password`", body = api::Problem),
        (status = 403, description = "`wrong_password`", body = api::Problem), (status = 429, body = api::Problem)))]
pub(super) async fn change_password(
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(new): JsonBody<api::NewPassword>,
) -> Result<StatusCode> {
    let account = auth::account(&state.store, &headers).await?;
    let no_password = || Problem::forbidden("A guest has no password. Register to choose one.");
    let username = account.username.as_deref().ok_or_else(no_password)?;
    let attempt = PasswordAttempt::begin(&state, from)?;
    let password = Password::chosen(&new.new_password)?;
    attempt.confirm(&account, &new.old_password).await?;
    let hash = attempt.slot.run(move || password.hash()).await?;
    // The owner may have recovered the account from this token's holder in the meantime.
    auth::account(&state.store, &headers).await?;
    state.store.set_password(account.id, &hash, Some(auth::bearer(&headers))).await?;
    attempt.finish_as_owner(username);
    end_revoked_streams(&state).await;
    Ok(StatusCode::NO_CONTENT)
}

/// Replaces the recovery code.
#[utoipa::path(post, path = "/account/recovery-code", request_body = api::Confirmation, security(("player" = [])),
    responses((status = 201, body = api::NewRecoveryCode),
        (status = 403, description = "`wrong_password`, or `forbidden` to a guest", body = api::Problem),
        (status = 429, body = api::Problem)))]
pub(super) async fn replace_recovery_code(
    state: State,
    from: AddressPrefix,
    headers: HeaderMap,
    JsonBody(confirmation): JsonBody<api::Confirmation>,
) -> Created<api::NewRecoveryCode> {
    let account = auth::account(&state.store, &headers).await?;
    let no_password = || Problem::forbidden("A guest has no recovery code. Register to get one.");
    let password_hash = account.password_hash.as_deref().ok_or_else(no_password)?;
    PasswordAttempt::begin(&state, from)?.confirm(&account, &confirmation.password).await?;
    let code = RecoveryCode::generate();
    if !state.store.renew_recovery(account.id, password_hash, &code.digest()).await? {
        return Err(Problem::wrong_password("The password has just been changed."));
    }
    created(api::NewRecoveryCode { recovery_code: code.formatted() })
}

/// Trades the recovery code for a new password and a new code. Every token and session ends.
#[utoipa::path(post, path = "/recoveries", request_body = api::Recovery,
    responses((status = 201, body = api::Registration), (status = 400, description = "`weak_password`", body = api::Problem),
        (status = 403, description = "`wrong_password` or `banned`", body = api::Problem), (status = 429, body = api::Problem)))]
pub(super) async fn recover(
    state: State,
    from: AddressPrefix,
    JsonBody(recovery): JsonBody<api::Recovery>,
) -> Created<api::Registration> {
    let wrong = || Problem::wrong_password("The username or the recovery code is wrong.");
    let attempt = PasswordAttempt::begin(&state, from)?;
    let password = Password::chosen(&recovery.password)?;
    let username = typed_name(&recovery.username);
    let spent = RecoveryCode::typed(&recovery.code).digest();
    let hash = attempt.slot.run(move || password.hash()).await?;
    let account = state.store.account_named(username).await?;
    let account = account.filter(|account| account.recovery_hash.as_ref() == Some(&spent));
    let account = account.ok_or_else(wrong)?;
    auth::ensure_not_banned(&account)?;

    let token = new_token();
    let code = RecoveryCode::generate();
    if !state.store.recover(account.id, &spent, &hash, &code.digest()).await? {
        return Err(wrong());
    }
    attempt.finish_as_owner(username);
    // The old code is spent, so the new one must reach its owner even with a token that is dead.
    if let Err(error) = state.store.add_token(account.id, &token).await {
        tracing::error!(%error, "a recovered account has to sign in again");
    }
    end_revoked_streams(&state).await;
    let account = describe_account(&state.packs.current(), &account);
    created(api::Registration { token, recovery_code: code.formatted(), account })
}
