//! Checks what characters hold against the ledgers, and the ledgers against themselves.

use crate::{
    Result, Store, StoreError,
    database::{Lane, sql},
};

/// The reasons for which things enter and leave the realm. An entry with any other reason, known or
/// not, must be one side of a trade.
const SOURCES_AND_SINKS: &str =
    "('start', 'loot', 'quest', 'purchase', 'sale', 'use', 'discard', 'grant',
    'replacement', 'deletion')";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AuditReport {
    /// No item is duplicated or missing, and no gold is unaccounted for.
    pub ok: bool,
    /// Items that characters hold.
    pub items: u64,
    /// Items that someone has, or had, without a source: copied, brought back, or taken.
    pub duplicated_items: u64,
    /// Items that are not with the one who should have them.
    pub missing_items: u64,
    /// Gold that characters hold.
    pub gold: u64,
    /// Surpluses and shortfalls added up, so that they cannot hide each other.
    pub gold_unaccounted: u64,
    /// All that were ever stored, those of deleted characters too.
    pub trades: u64,
}

impl Store {
    /// Reads one snapshot, while commits go on.
    pub async fn audit(&self) -> Result<AuditReport> {
        let mut transaction = self.database.begin(Lane::Scanning).await?;
        let items = transaction.number(sql("SELECT COUNT(*) FROM items")).await?;
        let trades = transaction.number(sql("SELECT COUNT(*) FROM trades")).await?;
        let balances = transaction.all(sql("SELECT gold FROM characters WHERE gold > 0")).await?;
        let faults = transaction.first(sql(item_faults())).await?;
        let errors = transaction.all(sql(gold_errors())).await?;
        transaction.commit().await?;

        let (duplicated_items, missing_items) = faults.ok_or(StoreError::Unreadable)?;
        // An edited balance may hold so much that the database would overflow in adding it up.
        let sum = |amounts: Vec<u64>| amounts.into_iter().fold(0, u64::saturating_add);
        let gold_unaccounted = sum(errors);
        Ok(AuditReport {
            ok: (duplicated_items, missing_items, gold_unaccounted) == (0, 0, 0),
            items,
            duplicated_items,
            missing_items,
            gold: sum(balances),
            gold_unaccounted,
            trades,
        })
    }
}

/// The entries of `ledger` that must be part of a trade. `trades.id` is null where no such trade is
/// stored for that character.
fn traded(ledger: &str) -> String {
    format!(
        "{ledger} LEFT JOIN trades ON trades.id = trade_id AND character_id IN (first_id, second_id)
         WHERE reason NOT IN {SOURCES_AND_SINKS}"
    )
}

/// Counts the items with a surplus and those with a shortfall, by three rules: a character holds
/// what its entries add up to, an item is made once, and a trade takes each item that it gives.
fn item_faults() -> String {
    let traded = traded("item_ledger");
    format!(
        "SELECT COUNT(DISTINCT CASE WHEN surplus >= 0 THEN item_id END),
                COUNT(DISTINCT CASE WHEN surplus < 0 THEN item_id END)
         FROM (
             SELECT item_id, SUM(amount) AS surplus
             FROM (SELECT id AS item_id, character_id, kind, 1 AS amount FROM items
                   UNION ALL SELECT item_id, character_id, kind, -amount FROM item_ledger) AS held
             GROUP BY item_id, character_id, kind HAVING SUM(amount) <> 0
             UNION ALL
             SELECT item_id, 1 FROM item_ledger WHERE amount > 0 AND reason IN {SOURCES_AND_SINKS}
             GROUP BY item_id HAVING COUNT(*) > 1
             UNION ALL
             SELECT item_id, SUM(amount) FROM {traded}
             GROUP BY trade_id, item_id, kind HAVING SUM(amount) <> 0 OR COUNT(trades.id) < COUNT(*)
         ) AS faults"
    )
}

/// The size of each breach of two rules: a balance holds what its entries add up to, and a trade
/// takes the gold that it gives.
fn gold_errors() -> String {
    let traded = traded("gold_ledger");
    format!(
        "SELECT CAST(ABS(SUM(amount)) AS BIGINT)
         FROM (SELECT id AS character_id, gold AS amount FROM characters
               UNION ALL SELECT character_id, -amount FROM gold_ledger) AS held
         GROUP BY character_id HAVING SUM(amount) <> 0
         UNION ALL
         SELECT CAST(CASE WHEN SUM(amount) <> 0 THEN ABS(SUM(amount)) ELSE MAX(amount) END AS BIGINT)
         FROM {traded}
         GROUP BY trade_id HAVING SUM(amount) <> 0 OR COUNT(trades.id) < COUNT(*)"
    )
}
