//! Accounts, with their passwords and recovery codes.

use protocol::play::Name;
use serde::Deserialize;

use crate::{
    AccountId, OwnedCharacter, Result, Sanction, Store, StoreError, characters,
    database::{Lane, Query, Transaction, flag, now, sql},
    ids::random_id,
    logins,
};

/// Gives a row if the account's one token has never been used.
const UNCONFIRMED: &str = "SELECT 1 FROM tokens WHERE account_id = $1 GROUP BY account_id
                           HAVING COUNT(*) = 1 AND COUNT(used_at) = 0";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub id: AccountId,
    /// `None` for a guest, as are the two hashes.
    pub username: Option<String>,
    pub password_hash: Option<String>,
    pub recovery_hash: Option<String>,
    pub tester: bool,
    /// Only while it is in force, as is `mute`.
    pub ban: Option<Sanction>,
    pub mute: Option<Sanction>,
    /// Oldest first.
    pub characters: Vec<OwnedCharacter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credentials {
    pub username: Name,
    pub password_hash: String,
    pub recovery_hash: String,
}

#[derive(Deserialize)]
struct AccountRow {
    id: AccountId,
    username: Option<String>,
    password_hash: Option<String>,
    recovery_hash: Option<String>,
    #[serde(deserialize_with = "flag")]
    tester: bool,
    ban_reason: Option<String>,
    ban_until: Option<u64>,
    mute_reason: Option<String>,
    mute_until: Option<u64>,
}

impl Store {
    /// The account that `token` signs in to. The token counts as used, and a guest as seen.
    pub async fn account_of(&self, token: &str) -> Result<Option<Account>> {
        let query = select("id = (SELECT account_id FROM tokens WHERE hash = $1)");
        let account = self.find_account(query.bind(logins::hash(token))).await?;
        if account.is_some() {
            self.last_seen.record(logins::hash(token));
        }
        Ok(account)
    }

    pub async fn account_named(&self, username: &str) -> Result<Option<Account>> {
        self.find_account(select("name_key = $1").bind(Name::key_of(username))).await
    }

    pub async fn account(&self, id: AccountId) -> Result<Option<Account>> {
        self.find_account(select("id = $1").bind(id)).await
    }

    /// Makes an account that `token` signs in to. If `guest` is still a guest, it becomes that
    /// account: it keeps its characters and any sanctions, and its old tokens end.
    pub async fn register(
        &self,
        credentials: &Credentials,
        guest: Option<AccountId>,
        token: &str,
    ) -> Result<AccountId> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let account = match guest {
            Some(guest) if transaction.upgrade_guest(guest, credentials).await? => guest,
            _ => {
                let account = AccountId(random_id());
                let insert = "INSERT INTO accounts (id, tester, created_at, seen_at)
                              VALUES ($1, 0, $2, $2)";
                transaction.run(sql(insert).bind(account).bind(now())).await?;
                transaction.upgrade_guest(account, credentials).await?;
                account
            }
        };
        transaction.revoke_guest(account).await?;
        transaction.insert_token(account, token).await?;
        transaction.commit().await?;
        Ok(account)
    }

    /// Whether the response to the account's registration may have been lost.
    pub async fn is_registration_unconfirmed(&self, account: AccountId) -> Result<bool> {
        self.last_seen.flush().await;
        Ok(self.database.read_one::<u64>(sql(UNCONFIRMED).bind(account)).await?.is_some())
    }

    /// Gives such a registration another token and code. Returns false if it is one no longer.
    pub async fn repeat_registration(
        &self,
        account: AccountId,
        recovery_hash: &str,
        token: &str,
    ) -> Result<bool> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.lock_account(account).await?;
        let is_unconfirmed = transaction.number(sql(UNCONFIRMED).bind(account)).await? > 0;
        if is_unconfirmed {
            let update = sql("UPDATE accounts SET recovery_hash = $2 WHERE id = $1");
            transaction.run(update.bind(account).bind(recovery_hash)).await?;
            transaction.revoke_account(account, None).await?;
            transaction.insert_token(account, token).await?;
        }
        transaction.commit().await?;
        Ok(is_unconfirmed)
    }

    /// Ends every token of the account but `keep_token`, and voids the recovery code, which whoever
    /// knew the old password may have.
    pub async fn set_password(
        &self,
        account: AccountId,
        password_hash: &str,
        keep_token: Option<&str>,
    ) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let update =
            sql("UPDATE accounts SET password_hash = $2, recovery_hash = NULL WHERE id = $1");
        transaction.run(update.bind(account).bind(password_hash)).await?;
        transaction.revoke_account(account, keep_token).await?;
        transaction.commit().await
    }

    pub async fn set_recovery(&self, account: AccountId, recovery_hash: &str) -> Result<()> {
        let update = sql("UPDATE accounts SET recovery_hash = $2 WHERE id = $1");
        self.database.write(update.bind(account).bind(recovery_hash)).await
    }

    /// The same, unless the password is no longer the one that its owner has just shown.
    pub async fn renew_recovery(
        &self,
        account: AccountId,
        password_hash: &str,
        recovery_hash: &str,
    ) -> Result<bool> {
        let update =
            sql("UPDATE accounts SET recovery_hash = $3 WHERE id = $1 AND password_hash = $2");
        let update = update.bind(account).bind(password_hash).bind(recovery_hash);
        Ok(self.database.write_in(Lane::Writing, update).await? > 0)
    }

    /// Spends a recovery code on a new password and a new code, and ends all tokens. Returns false,
    /// and changes nothing, if that code is no longer the account's.
    pub async fn recover(
        &self,
        account: AccountId,
        spent_recovery_hash: &str,
        password_hash: &str,
        new_recovery_hash: &str,
    ) -> Result<bool> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let update = "UPDATE accounts SET password_hash = $3, recovery_hash = $4
                      WHERE id = $1 AND recovery_hash = $2";
        let update = sql(update).bind(account).bind(spent_recovery_hash);
        let update = update.bind(password_hash).bind(new_recovery_hash);
        let recovered = transaction.run(update).await? > 0;
        if recovered {
            transaction.revoke_account(account, None).await?;
        }
        transaction.commit().await?;
        Ok(recovered)
    }

    async fn find_account(&self, query: Query) -> Result<Option<Account>> {
        let mut transaction = self.database.begin(Lane::Reading).await?;
        let mut account = None;
        if let Some(row) = transaction.first::<AccountRow>(query).await? {
            let characters = characters::select("account_id = $1").bind(row.id);
            account = Some(Account {
                id: row.id,
                username: row.username,
                password_hash: row.password_hash,
                recovery_hash: row.recovery_hash,
                tester: row.tester,
                ban: Sanction::in_force(row.ban_reason, row.ban_until),
                mute: Sanction::in_force(row.mute_reason, row.mute_until),
                characters: transaction.all(characters).await?,
            });
        }
        transaction.commit().await?;
        Ok(account)
    }
}

fn select(condition: &str) -> Query {
    sql(format!(
        "SELECT id, username, password_hash, recovery_hash, tester,
                ban_reason, ban_until, mute_reason, mute_until
         FROM accounts WHERE {condition}"
    ))
}

impl Transaction {
    /// Returns false if there is no such guest.
    async fn upgrade_guest(&mut self, guest: AccountId, credentials: &Credentials) -> Result<bool> {
        let Credentials { username, password_hash, recovery_hash } = credentials;
        let update = "UPDATE accounts
                      SET username = $2, name_key = $3, password_hash = $4, recovery_hash = $5
                      WHERE id = $1 AND username IS NULL";
        let update = sql(update).bind(guest).bind(username.as_str()).bind(username.key());
        let update = update.bind(password_hash).bind(recovery_hash);
        Ok(self.run(update).await.map_err(StoreError::or_name_taken)? > 0)
    }
}
