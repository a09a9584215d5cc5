//! Tokens, and the streams that were opened with them.
//!
//! Every token ends in `revoke_tokens`, which marks its streams in the same transaction. So however
//! it goes, and whichever process crashes just after, its streams are still known to need ending.

use protocol::{CharacterId, LoginId};

use crate::{
    AccountId, Result, Store, StoreError,
    database::{Batch, Lane, Query, Transaction, now, sql},
};

/// Devices on which an account can be signed in at once.
const MOST_TOKENS: u32 = 20;

impl Store {
    /// Ends the account's oldest token if it has too many.
    pub async fn add_token(&self, account: AccountId, token: &str) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.lock_account(account).await?;
        transaction.insert_token(account, token).await?;
        // A sign-in shows that the account's owner knows of it, as a token's use does.
        let used = sql("UPDATE tokens SET used_at = created_at WHERE hash = $1");
        transaction.run(used.bind(hash(token))).await?;
        let surplus = "account_id = $1 AND hash NOT IN
                       (SELECT hash FROM tokens WHERE account_id = $1 ORDER BY ordinal DESC LIMIT $2)";
        transaction.revoke_tokens(delete_where(surplus).bind(account).bind(MOST_TOKENS)).await?;
        transaction.commit().await
    }

    pub async fn remove_token(&self, token: &str) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.revoke_tokens(delete_where("hash = $1").bind(hash(token))).await?;
        transaction.commit().await
    }

    /// Ends the registered accounts' tokens that have not been used at or after `unused_since`. A
    /// guest's lasts as long as the guest, who has no other way in.
    pub async fn expire_tokens(&self, unused_since: u64) -> Result<()> {
        self.last_seen.flush().await;
        let unused = "COALESCE(used_at, created_at) < $1
                      AND account_id IN (SELECT id FROM accounts WHERE username IS NOT NULL)";
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.revoke_tokens(delete_where(unused).bind(unused_since)).await?;
        transaction.commit().await
    }

    /// Records that a stream is being opened. Returns false if its token has ended.
    pub async fn begin_stream(&self, character: CharacterId, login: LoginId) -> Result<bool> {
        let login = hex::encode(login.0);
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let is_live = transaction.lock_token(&login).await?;
        let insert = "INSERT INTO streams (character_id, token_hash, is_revoked) VALUES ($1, $2, 0)
                      ON CONFLICT DO NOTHING";
        if is_live {
            transaction.run(sql(insert).bind(character).bind(login)).await?;
        }
        transaction.commit().await?;
        Ok(is_live)
    }

    /// Records that the stream has taken its character from any other. If its token has ended
    /// meanwhile, it is marked again: the first attempt to end it may have come too early.
    pub async fn confirm_stream(&self, character: CharacterId, login: LoginId) -> Result<bool> {
        let login = hex::encode(login.0);
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let is_live = transaction.lock_token(&login).await?;
        let upsert = "INSERT INTO streams (character_id, token_hash, is_revoked)
                      VALUES ($1, $2, $3)
                      ON CONFLICT (character_id, token_hash) DO UPDATE SET is_revoked = $3";
        transaction.run(sql(upsert).bind(character).bind(&login).bind(!is_live)).await?;
        let replaced = sql("DELETE FROM streams WHERE character_id = $1 AND token_hash <> $2");
        transaction.run(replaced.bind(character).bind(login)).await?;
        transaction.commit().await?;
        Ok(is_live)
    }

    /// Characters that may still be played with a token that has ended, each with whether that was
    /// only because its guest has registered.
    pub async fn revoked_streams(&self, most: u32) -> Result<Vec<(CharacterId, bool)>> {
        let query = sql("SELECT character_id, MIN(has_heir) FROM streams WHERE is_revoked = 1
                         GROUP BY character_id LIMIT $1");
        let rows: Vec<(CharacterId, u64)> = self.database.read(query.bind(most)).await?;
        Ok(rows.into_iter().map(|(character, is_upgraded)| (character, is_upgraded != 0)).collect())
    }

    pub async fn forget_revoked_streams(&self, ended: &[CharacterId]) -> Result<()> {
        let delete =
            "DELETE FROM streams WHERE is_revoked = 1 AND character_id IN (SELECT id FROM batch)";
        self.database.write(sql(delete).over_ids(ended)).await
    }
}

pub(crate) fn hash(token: &str) -> String {
    hex::encode(LoginId::of(token).0)
}

fn delete_where(condition: &str) -> Query {
    sql(format!("DELETE FROM tokens WHERE {condition} RETURNING hash"))
}

impl Transaction {
    /// Serialises additions to an account: tokens and characters. Returns whether it is a tester's.
    pub(crate) async fn lock_account(&mut self, account: AccountId) -> Result<bool> {
        let query = sql("SELECT tester FROM accounts WHERE id = $1 FOR NO KEY UPDATE");
        let tester: Option<u64> = self.first(query.bind(account)).await?;
        Ok(tester.ok_or(StoreError::Deleted)? != 0)
    }

    /// Returns whether the token exists.
    async fn lock_token(&mut self, hash: &str) -> Result<bool> {
        let lock = sql("SELECT 1 FROM tokens WHERE hash = $1 FOR NO KEY UPDATE");
        Ok(self.number(lock.bind(hash)).await? > 0)
    }

    pub(crate) async fn insert_token(&mut self, account: AccountId, token: &str) -> Result<()> {
        let insert = "INSERT INTO tokens (account_id, hash, created_at, ordinal)
            SELECT $1, $2, $3, COALESCE(MAX(ordinal), 0) + 1 FROM tokens WHERE account_id = $1";
        self.run(sql(insert).bind(account).bind(hash(token)).bind(now())).await.map(drop)
    }

    pub(crate) async fn revoke_account(
        &mut self,
        account: AccountId,
        except: Option<&str>,
    ) -> Result<()> {
        let tokens = delete_where("account_id = $1 AND hash <> $2").bind(account);
        self.revoke_tokens(tokens.bind(except.map(hash).unwrap_or_default())).await
    }

    /// Ends a guest's tokens, in favour of the account that they have become.
    pub(crate) async fn revoke_guest(&mut self, account: AccountId) -> Result<()> {
        let mark = "UPDATE streams SET has_heir = 1
                    WHERE token_hash IN (SELECT hash FROM tokens WHERE account_id = $1)";
        self.run(sql(mark).bind(account)).await?;
        self.revoke_account(account, None).await
    }

    async fn revoke_tokens(&mut self, tokens: Query) -> Result<()> {
        let ended: Vec<String> = self.all(tokens).await?;
        let mark = "UPDATE streams SET is_revoked = 1 WHERE token_hash IN (SELECT hash FROM batch)";
        self.run(sql(mark).over(Batch::column("hash TEXT", ended))).await.map(drop)
    }
}
