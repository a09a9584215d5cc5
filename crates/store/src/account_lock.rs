//! The row lock that serialises additions to an account: its tokens and its characters.

use crate::{
    AccountId, Result, StoreError,
    database::{Transaction, sql},
};

/// Returns whether the account is a tester's.
pub(crate) async fn lock_account(
    account: AccountId,
    transaction: &mut Transaction,
) -> Result<bool> {
    let query = sql("SELECT tester FROM accounts WHERE id = $1 FOR NO KEY UPDATE");
    let tester: u64 = query.bind(account).first(transaction).await?.ok_or(StoreError::Deleted)?;
    Ok(tester != 0)
}
