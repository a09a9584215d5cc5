//! A world's ownership of characters, and its saves.
//!
//! A commit reads what its writes touch, works out their result in memory, and stores that. It takes
//! about ten statements, however many writes it holds.

mod claims;
mod plan;
mod types;

use std::collections::BTreeSet;

use protocol::{CharacterId, ItemId};
pub use types::{
    AvatarState, CharacterProgress, CharacterSave, CharacterTotals, ClaimedCharacter, CommitResult,
    JournalWrite, LedgerChange, LedgerReason, ScriptWrite,
};

use self::plan::{CommitPlan, Holdings, SaveHead, SaveHeads};
use crate::{
    Result, Store, StoreError,
    database::{Batch, Lane, Query, Transaction, json, now, row, sql},
    ids::random_id,
};

pub(crate) const TRADES: &str = "id, first_id, second_id, time";
pub(crate) const GOLD_LEDGER: &str =
    "character_id, epoch, sequence, time, reason TEXT, trade_id, amount";
pub(crate) const ITEM_LEDGER: &str =
    "character_id, epoch, sequence, time, reason TEXT, trade_id, amount, item_id, kind TEXT";
pub(crate) const ITEMS: &str = "character_id, id, kind TEXT";
const SAVE: &str =
    "id, epoch, sequence, zone TEXT, x FLOAT8, y FLOAT8, z FLOAT8, health, cooldowns TEXT,
    progress TEXT, kills, experience, gold, trades";

impl Store {
    /// Stores `writes` in order and then takes `claims`, in one transaction that is on disk when
    /// this returns. Writes are idempotent.
    ///
    /// A write is dropped, and its characters fenced, if one of them is deleted or claimed by another
    /// world, or if it contradicts what is stored. So only the database itself can fail a commit.
    pub async fn commit(
        &self,
        writes: &[JournalWrite],
        claims: &[CharacterId],
    ) -> Result<CommitResult> {
        let mut characters = BTreeSet::from_iter(claims.iter().copied());
        characters.extend(writes.iter().flat_map(JournalWrite::saves).map(|save| save.character));
        let mut transaction = self.database.begin(Lane::Saving).await?;
        let heads = transaction.lock_heads(characters).await?;
        let before = transaction.read_holdings(writes).await?;
        let plan = CommitPlan::new(writes, heads, before.clone());
        transaction.write_characters(&plan).await?;
        transaction.write_items(&before, &plan.holdings).await?;
        for insert in ledger_inserts(&plan.accepted) {
            transaction.run(insert).await?;
        }
        for (script, entries) in &plan.entries {
            // Each instance of a script keeps to the limit, and a commit must not fail for their sum.
            match transaction.update_script(script, entries).await {
                Err(error @ StoreError::Unreadable) => {
                    tracing::error!(script, %error, "a script's store cannot be changed");
                }
                outcome => _ = outcome?,
            }
        }
        let claimed = transaction.claim(claims).await?;
        transaction.commit().await?;
        Ok(CommitResult { fenced: plan.fenced, claimed })
    }
}

impl Transaction {
    /// Everything that locks characters does so in order of id, which prevents deadlock.
    async fn lock_heads(&mut self, characters: BTreeSet<CharacterId>) -> Result<SaveHeads> {
        let query = sql("SELECT id, epoch, saved_epoch, saved_sequence, gold FROM characters
                         WHERE id IN (SELECT id FROM batch) ORDER BY id FOR NO KEY UPDATE");
        let heads: Vec<SaveHead> = self.all(query.over_ids(characters)).await?;
        Ok(heads.into_iter().map(|head| (head.id, head)).collect())
    }

    async fn read_holdings(&mut self, writes: &[JournalWrite]) -> Result<Holdings> {
        let mut items = BTreeSet::new();
        let saves = writes.iter().flat_map(JournalWrite::saves);
        for (_, change) in saves.flat_map(|save| &save.changes) {
            if let LedgerChange::Gain(item, _) | LedgerChange::Loss(item, _) = change {
                items.insert(*item);
            }
        }
        let query = "SELECT character_id, id, kind FROM items WHERE id IN (SELECT id FROM batch)";
        let rows: Vec<(CharacterId, ItemId, String)> = self.all(sql(query).over_ids(items)).await?;
        Ok(rows.into_iter().map(|(owner, item, kind)| ((owner, item), Some(kind.into()))).collect())
    }

    async fn write_characters(&mut self, plan: &CommitPlan<'_>) -> Result<()> {
        let mut batch = Batch::new(SAVE);
        for (save, progress) in plan.latest.values() {
            let AvatarState { zone, position, health, cooldowns } = &save.avatar;
            let CharacterTotals { kills, experience, gold, trades } = save.totals;
            batch.push(row![
                save.character,
                save.epoch,
                save.sequence,
                zone,
                position.xz.x,
                position.y,
                position.xz.y,
                health,
                json(cooldowns),
                progress.and_then(json),
                kills,
                experience,
                gold,
                trades,
            ]);
        }
        let update = "UPDATE characters
            SET saved_epoch = batch.epoch, saved_sequence = batch.sequence, played_at = $1,
                zone = batch.zone, x = batch.x, y = batch.y, z = batch.z,
                health = batch.health,
                cooldowns = batch.cooldowns, progress = COALESCE(batch.progress, characters.progress),
                kills = batch.kills, experience = batch.experience, gold = batch.gold,
                trades = batch.trades
            FROM batch WHERE characters.id = batch.id";
        self.run(sql(update).bind(now()).over(batch)).await?;

        let evict = "UPDATE characters SET epoch = epoch + 1 WHERE id IN (SELECT id FROM batch)";
        self.run(sql(evict).over_ids(&plan.evicted)).await.map(drop)
    }

    /// An item that came and went within the commit is only in the ledger.
    async fn write_items(&mut self, before: &Holdings, after: &Holdings) -> Result<()> {
        let mut lost = Vec::new();
        let mut gained = Batch::new(ITEMS);
        for (&(character, item), kind) in after {
            let former = before.get(&(character, item));
            if former == Some(kind) {
                continue;
            }
            if former.is_some() {
                lost.push(item);
            }
            if let Some(kind) = kind {
                gained.push(row![character, item, &**kind]);
            }
        }
        let delete = sql("DELETE FROM items WHERE id IN (SELECT id FROM batch)");
        self.run(delete.over_ids(lost)).await?;
        self.run(gained.insert_into("items")).await.map(drop)
    }
}

/// The statements that enter `writes` in the ledgers.
fn ledger_inserts(writes: &[&JournalWrite]) -> [Query; 3] {
    let mut trades = Batch::new(TRADES);
    let mut gold = Batch::new(GOLD_LEDGER);
    let mut items = Batch::new(ITEM_LEDGER);
    // Neighbouring ids put a commit's trades on few pages.
    let mut trade = random_id();
    let time = now();
    for write in writes {
        if let JournalWrite::Trade(sides) = write {
            trade += 1;
            trades.push(row![trade, sides[0].character, sides[1].character, time]);
        }
        for CharacterSave { character, epoch, sequence, changes, .. } in write.saves() {
            for (reason, change) in changes {
                let trade = (*reason == LedgerReason::Trade).then_some(trade);
                let (sign, item, kind) = match change {
                    LedgerChange::Gold(amount) => {
                        gold.push(row![character, epoch, sequence, time, reason, trade, amount]);
                        continue;
                    }
                    LedgerChange::Gain(item, kind) => (1, item, &**kind),
                    LedgerChange::Loss(item, kind) => (-1, item, &**kind),
                };
                items.push(row![character, epoch, sequence, time, reason, trade, sign, item, kind]);
            }
        }
    }
    let trades = trades.insert_into("trades");
    [trades, gold.insert_into("gold_ledger"), items.insert_into("item_ledger")]
}
