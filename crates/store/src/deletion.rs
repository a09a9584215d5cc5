//! Deleting characters and accounts. Their goods are entered in the ledgers as lost, which keeps
//! the audit clean.

use protocol::CharacterId;

use crate::{
    AccountId, Result, Store,
    database::{Lane, Transaction, now, sql},
};

/// Accounts in one transaction, so that commits get their turn during a large purge.
const ACCOUNTS_AT_ONCE: usize = 200;

impl Store {
    pub async fn delete_character(&self, character: CharacterId) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let query = sql("SELECT id FROM characters WHERE id = $1 FOR NO KEY UPDATE");
        let characters = transaction.all(query.bind(character)).await?;
        transaction.delete_characters(characters).await?;
        transaction.commit().await
    }

    pub async fn delete_account(&self, account: AccountId) -> Result<()> {
        self.delete_accounts("id = $1", account.0).await.map(drop)
    }

    /// Deletes every account that a load test made, and returns their characters.
    pub async fn purge_testers(&self) -> Result<Vec<CharacterId>> {
        self.delete_accounts("tester = $1", 1).await
    }

    /// Deletes the guests who have neither played nor been seen at or after `unseen_since`, and
    /// returns their characters.
    pub async fn expire_guests(&self, unseen_since: u64) -> Result<Vec<CharacterId>> {
        self.last_seen.flush().await;
        let abandoned = "username IS NULL AND tester = 0 AND seen_at < $1 AND NOT EXISTS
             (SELECT 1 FROM characters WHERE account_id = accounts.id AND played_at >= $1)";
        self.delete_accounts(abandoned, unseen_since.min(i64::MAX as u64)).await
    }

    async fn delete_accounts(&self, condition: &str, argument: u64) -> Result<Vec<CharacterId>> {
        let query = sql(format!("SELECT id FROM accounts WHERE {condition} ORDER BY id"));
        let candidates: Vec<AccountId> = self.database.read(query.bind(argument)).await?;
        let mut deleted = Vec::new();
        for candidates in candidates.chunks(ACCOUNTS_AT_ONCE) {
            let mut transaction = self.database.begin(Lane::Writing).await?;
            let lock = "SELECT id FROM accounts WHERE id IN (SELECT id FROM batch)
                        ORDER BY id FOR NO KEY UPDATE";
            transaction.run(sql(lock).over_ids(candidates)).await?;
            let lock = "SELECT id, account_id FROM characters
                        WHERE account_id IN (SELECT id FROM batch) ORDER BY id FOR NO KEY UPDATE";
            let mut owners: Vec<(CharacterId, AccountId)> =
                transaction.all(sql(lock).over_ids(candidates)).await?;

            // A guest may have come back or registered before the locks were taken.
            let query = sql(format!(
                "SELECT id FROM accounts WHERE id IN (SELECT id FROM batch) AND {condition}"
            ));
            let accounts: Vec<AccountId> =
                transaction.all(query.bind(argument).over_ids(candidates)).await?;
            owners.retain(|(_, account)| accounts.contains(account));
            let characters: Vec<_> = owners.into_iter().map(|(character, _)| character).collect();
            deleted.extend(&characters);

            transaction.delete_characters(characters).await?;
            let delete = sql("DELETE FROM accounts WHERE id IN (SELECT id FROM batch)");
            transaction.run(delete.over_ids(accounts)).await?;
            transaction.commit().await?;
        }
        Ok(deleted)
    }
}

impl Transaction {
    /// The characters must be locked already. Their last entries come in an epoch of their own.
    async fn delete_characters(&mut self, characters: Vec<CharacterId>) -> Result<()> {
        let gold = "INSERT INTO gold_ledger (character_id, epoch, sequence, time, reason, amount)
            SELECT id, epoch + 1, 0, $1, 'deletion', -gold FROM characters
            WHERE id IN (SELECT id FROM batch) AND gold <> 0";
        let items = "INSERT INTO item_ledger
                (character_id, epoch, sequence, time, reason, amount, item_id, kind)
            SELECT character_id, epoch + 1, 0, $1, 'deletion', -1, items.id, kind
            FROM items JOIN characters ON characters.id = character_id
            WHERE character_id IN (SELECT id FROM batch)";
        for insert in [gold, items] {
            self.run(sql(insert).bind(now()).over_ids(&characters)).await?;
        }
        self.leave_guilds(&characters).await?;
        let delete = sql("DELETE FROM characters WHERE id IN (SELECT id FROM batch)");
        self.run(delete.over_ids(characters)).await.map(drop)
    }
}
