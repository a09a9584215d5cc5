//! The audit log, which has every action of an admin or a moderator.

use protocol::play::sanitize_line;
use store::Store;

use super::{Problem, Result};

/// Characters in a field of the log. The longest real action fits.
const LOGGED_CHARACTERS: usize = 2000;

pub(super) fn sanitise(text: &str) -> String {
    sanitize_line(text, LOGGED_CHARACTERS)
}

/// Writes an action into the log, and only then carries it out. If it does not go through, a
/// second entry says why.
pub(super) async fn logged<T>(
    store: &Store,
    action: &str,
    subject: &str,
    detail: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let unlogged = |problem: Problem| problem.and("Nothing was done, since it cannot be logged.");
    append(store, action, subject, detail).await.map_err(unlogged)?;
    let problem = match work.await {
        Ok(result) => return Ok(result),
        Err(problem) => problem,
    };
    let outcome = if problem.is_refusal() { "refused" } else { "unconfirmed" };
    _ = append(store, &format!("{action} {outcome}"), subject, &problem.detail).await;
    Err(problem)
}

/// The process's log has the entry even when the database cannot take it.
pub(super) async fn append(store: &Store, action: &str, subject: &str, detail: &str) -> Result<()> {
    let subject = sanitise(subject);
    let detail = sanitise(detail);
    let stored = store.log_admin_action(action, &subject, &detail).await;
    tracing::info!(action, subject, detail, stored = stored.is_ok(), "game master");
    Ok(stored?)
}
