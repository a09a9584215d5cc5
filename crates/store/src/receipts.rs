//! Checks that what players were shown is what was stored.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use protocol::CharacterId;
use serde::Deserialize;

use crate::{
    Result, Store,
    database::{Batch, Lane, row, sql},
};

/// What a player saw confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveReceipt {
    pub character: CharacterId,
    /// The epoch and the sequence of the save that was confirmed. The sequence is 0 on entering.
    pub revision: (u32, u32),
    pub gold: u64,
    pub experience: u64,
    pub trades: u64,
    /// How many of each kind, those worn included.
    pub items: BTreeMap<String, u32>,
}

/// What is stored for a receipt's character.
#[derive(Deserialize)]
struct StoredTotals {
    receipt: u64,
    epoch: u64,
    saved_epoch: u64,
    saved_sequence: u64,
    experience: u64,
    trades: u64,
    /// As of the receipt's revision, like `items`.
    #[serde(skip)]
    gold: i64,
    #[serde(skip)]
    items: BTreeMap<String, i64>,
}

/// Joins a ledger to the receipts. In this order SQLite reads the ledger once.
const UP_TO_REVISION: &str = "CROSS JOIN batch
    WHERE character_id = batch.id AND (epoch, sequence) <= (last_epoch, last_sequence)";

impl Store {
    /// The receipts that the stored data contradicts, each with what differs.
    ///
    /// The ledgers up to a receipt's revision must give exactly its gold and its items. Experience
    /// and trades only rise, so the character must have at least those.
    pub async fn check_receipts(
        &self,
        receipts: &[SaveReceipt],
    ) -> Result<Vec<(CharacterId, String)>> {
        let mut batch = Batch::new("receipt, id, last_epoch, last_sequence");
        for (number, receipt) in receipts.iter().enumerate() {
            let (epoch, sequence) = receipt.revision;
            batch.push(row![number, receipt.character, epoch, sequence]);
        }
        let mut transaction = self.database.begin(Lane::Scanning).await?;
        let query = sql("SELECT receipt, epoch, saved_epoch, saved_sequence, experience, trades
                         FROM batch JOIN characters ON characters.id = batch.id");
        let stored: Vec<StoredTotals> = transaction.all(query.over(batch.clone())).await?;
        let mut found: HashMap<_, _> = stored.into_iter().map(|one| (one.receipt, one)).collect();
        let query = sql(format!(
            "SELECT receipt, CAST(SUM(amount) AS BIGINT) FROM gold_ledger {UP_TO_REVISION}
             GROUP BY receipt"
        ));
        for (receipt, gold) in transaction.all::<(u64, u64)>(query.over(batch.clone())).await? {
            found.entry(receipt).and_modify(|stored| stored.gold = gold.cast_signed());
        }
        let query = sql(format!(
            "SELECT receipt, kind, CAST(SUM(amount) AS BIGINT) FROM item_ledger {UP_TO_REVISION}
             GROUP BY receipt, kind"
        ));
        let counts: Vec<(u64, String, u64)> = transaction.all(query.over(batch)).await?;
        for (receipt, kind, count) in counts {
            let count = count.cast_signed();
            found.entry(receipt).and_modify(|stored| _ = stored.items.insert(kind, count));
        }
        transaction.commit().await?;

        let problems = (0_u64..).zip(receipts).map(|(number, receipt)| match found.get(&number) {
            Some(stored) => (receipt.character, differences(receipt, stored).join("; ")),
            None => (receipt.character, "the character is not stored".to_owned()),
        });
        Ok(problems.filter(|(_, problem)| !problem.is_empty()).collect())
    }
}

fn differences(receipt: &SaveReceipt, stored: &StoredTotals) -> Vec<String> {
    let mut differences = Vec::new();
    let (epoch, sequence) = receipt.revision;
    let last_save = (stored.saved_epoch, stored.saved_sequence);
    let is_missing = sequence > 0 && last_save < (u64::from(epoch), u64::from(sequence));
    if stored.epoch < u64::from(epoch) || is_missing {
        differences.push(format!("save {sequence} of epoch {epoch} is not stored"));
    }
    let mut compare = |what: &str, confirmed: u64, stored: i128| {
        if i128::from(confirmed) != stored {
            differences.push(format!("{what}: {confirmed} confirmed, {stored} stored"));
        }
    };
    compare("gold", receipt.gold, stored.gold.into());
    compare("experience", receipt.experience, stored.experience.min(receipt.experience).into());
    compare("trades", receipt.trades, stored.trades.min(receipt.trades).into());
    for kind in BTreeSet::from_iter(receipt.items.keys().chain(stored.items.keys())) {
        let confirmed = receipt.items.get(kind).copied().unwrap_or(0);
        compare(kind, confirmed.into(), stored.items.get(kind).copied().unwrap_or(0).into());
    }
    differences
}
