//! Accounts, and the tokens that sign in to them.

use protocol::{play::Name, sha256};

use crate::{
    Owned, Sanction, Store, StoreError, characters,
    database::{Lane, Query, Transaction, sql},
    now, random_id,
};

/// Devices on which an account can be signed in at once.
const TOKENS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId(pub u64);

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
    pub characters: Vec<Owned>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credentials {
    pub username: Name,
    pub password_hash: String,
    pub recovery_hash: String,
}

impl Store {
    /// The account that `token` signs in to. A guest counts as seen.
    pub async fn account_of(&self, token: &str) -> Result<Option<Account>, StoreError> {
        let query = select("id = (SELECT account_id FROM tokens WHERE hash = $1)");
        let account = self.find_account(query.bind(hash(token))).await?;
        if let Some(Account { id, username: None, .. }) = account {
            self.note_sighting(id);
        }
        Ok(account)
    }

    pub async fn account_named(&self, username: &str) -> Result<Option<Account>, StoreError> {
        self.find_account(select("name_key = $1").bind(Name::key_of(username))).await
    }

    pub async fn account(&self, id: AccountId) -> Result<Option<Account>, StoreError> {
        self.find_account(select("id = $1").bind(id)).await
    }

    /// Makes an account that `token` signs in to. If `guest` is still a guest, it becomes that
    /// account: it keeps its characters and any sanctions, and its old tokens end.
    pub async fn register(
        &self,
        credentials: &Credentials,
        guest: Option<AccountId>,
        token: &str,
    ) -> Result<AccountId, StoreError> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let account = match guest {
            Some(guest) if name_guest(guest, credentials, &mut transaction).await? => guest,
            _ => {
                let account = AccountId(random_id());
                let insert = "INSERT INTO accounts (id, tester, created_at, seen_at)
                              VALUES ($1, 0, $2, $2)";
                sql(insert).bind(account).bind(now()).run(&mut transaction).await?;
                name_guest(account, credentials, &mut transaction).await?;
                account
            }
        };
        end_tokens(account, None, &mut transaction).await?;
        insert_token(account, token, &mut transaction).await?;
        transaction.commit().await?;
        Ok(account)
    }

    /// Ends the account's oldest token if it has too many.
    pub async fn add_token(&self, account: AccountId, token: &str) -> Result<(), StoreError> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        lock(account, &mut transaction).await?;
        insert_token(account, token, &mut transaction).await?;
        let trim = "DELETE FROM tokens WHERE account_id = $1 AND hash NOT IN
                    (SELECT hash FROM tokens WHERE account_id = $1 ORDER BY ordinal DESC LIMIT $2)";
        sql(trim).bind(account).bind(TOKENS).run(&mut transaction).await?;
        transaction.commit().await
    }

    pub async fn remove_token(&self, token: &str) -> Result<(), StoreError> {
        self.database.write(sql("DELETE FROM tokens WHERE hash = $1").bind(hash(token))).await
    }

    /// Ends every token of the account but `keep_token`.
    pub async fn set_password(
        &self,
        account: AccountId,
        password_hash: &str,
        keep_token: Option<&str>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let update = sql("UPDATE accounts SET password_hash = $2 WHERE id = $1");
        update.bind(account).bind(password_hash).run(&mut transaction).await?;
        end_tokens(account, keep_token, &mut transaction).await?;
        transaction.commit().await
    }

    pub async fn set_recovery(
        &self,
        account: AccountId,
        recovery_hash: &str,
    ) -> Result<(), StoreError> {
        let update = sql("UPDATE accounts SET recovery_hash = $2 WHERE id = $1");
        self.database.write(update.bind(account).bind(recovery_hash)).await
    }

    /// Spends a recovery code on a new password and a new code, and ends all tokens. Returns false,
    /// and changes nothing, if that code is no longer the account's.
    pub async fn recover(
        &self,
        account: AccountId,
        spent_recovery_hash: &str,
        password_hash: &str,
        new_recovery_hash: &str,
    ) -> Result<bool, StoreError> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let update = "UPDATE accounts SET password_hash = $3, recovery_hash = $4
                      WHERE id = $1 AND recovery_hash = $2";
        let update = sql(update).bind(account).bind(spent_recovery_hash);
        let update = update.bind(password_hash).bind(new_recovery_hash);
        let recovered = update.run(&mut transaction).await? > 0;
        if recovered {
            end_tokens(account, None, &mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(recovered)
    }

    async fn find_account(&self, query: Query) -> Result<Option<Account>, StoreError> {
        let mut transaction = self.database.begin(Lane::Reading).await?;
        let mut account = None;
        if let Some((id, username, password_hash, recovery_hash, tester, ban, mute)) =
            query.first(&mut transaction).await?
        {
            let characters = characters::select("account_id = $1").bind(id);
            account = Some(Account {
                id,
                username,
                password_hash,
                recovery_hash,
                tester,
                ban: Sanction::in_force(ban),
                mute: Sanction::in_force(mute),
                characters: characters.all(&mut transaction).await?,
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

pub(crate) fn hash(token: &str) -> String {
    hex::encode(sha256(token.as_bytes()))
}

/// Makes others wait who would add to the account. Returns whether it is a tester's.
pub(crate) async fn lock(
    account: AccountId,
    transaction: &mut Transaction,
) -> Result<bool, StoreError> {
    let query = sql("SELECT tester FROM accounts WHERE id = $1 FOR NO KEY UPDATE");
    query.bind(account).first(transaction).await?.ok_or(StoreError::Gone)
}

/// Returns false if there is no such guest.
async fn name_guest(
    guest: AccountId,
    Credentials { username, password_hash, recovery_hash }: &Credentials,
    transaction: &mut Transaction,
) -> Result<bool, StoreError> {
    let update = "UPDATE accounts
                  SET username = $2, name_key = $3, password_hash = $4, recovery_hash = $5
                  WHERE id = $1 AND username IS NULL";
    let update = sql(update).bind(guest).bind(username.as_str()).bind(username.key());
    let update = update.bind(password_hash.as_str()).bind(recovery_hash.as_str());
    Ok(update.run(transaction).await.map_err(StoreError::or_name_taken)? > 0)
}

async fn insert_token(
    account: AccountId,
    token: &str,
    transaction: &mut Transaction,
) -> Result<(), StoreError> {
    let insert = "INSERT INTO tokens (account_id, hash, ordinal)
                  SELECT $1, $2, COALESCE(MAX(ordinal), 0) + 1 FROM tokens WHERE account_id = $1";
    sql(insert).bind(account).bind(hash(token)).run(transaction).await.map(drop)
}

async fn end_tokens(
    account: AccountId,
    except: Option<&str>,
    transaction: &mut Transaction,
) -> Result<(), StoreError> {
    let delete = sql("DELETE FROM tokens WHERE account_id = $1 AND hash <> $2").bind(account);
    delete.bind(except.map(hash).unwrap_or_default()).run(transaction).await.map(drop)
}
