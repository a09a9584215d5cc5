//! What a moderator reads.
//!
//! Reading is logged too, but goes on if it cannot be: a full disk is when an audit is wanted.

use axum::Json;
use protocol::{CharacterId, api};
use serde::Deserialize;
use store::{SaveReceipt, Store};

use crate::http::{
    JsonBody, JsonResult, Problem, QueryParams, Result, State,
    admin_log::{self, sanitise},
    quoted,
};

const DEFAULT_ENTRIES: u32 = 50;
const MAX_ENTRIES: u32 = 10_000;

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PageSize {
    /// How many entries: 50 when absent, and at most 10,000.
    limit: Option<u32>,
}

impl PageSize {
    fn count(&self) -> Result<u32> {
        Some(self.limit.unwrap_or(DEFAULT_ENTRIES))
            .filter(|limit| (1..=MAX_ENTRIES).contains(limit))
            .ok_or_else(|| Problem::bad_request(format!("The limit is from 1 to {MAX_ENTRIES}.")))
    }
}

/// What game masters have done, the newest first.
#[utoipa::path(get, path = "/admin/log", params(PageSize), security(("admin" = [])),
    responses((status = 200, body = [api::AdminLogEntry])))]
pub(crate) async fn log(
    state: State,
    QueryParams(size): QueryParams<PageSize>,
) -> JsonResult<Vec<api::AdminLogEntry>> {
    let mut entries = state.store.admin_actions(size.count()?).await?;
    // Afterwards, or every answer would begin with itself.
    _ = admin_log::append(&state.store, "log", "", "").await;
    for entry in &mut entries {
        entry.action = sanitise(&entry.action);
        entry.subject = sanitise(&entry.subject);
        entry.detail = sanitise(&entry.detail);
    }
    Ok(Json(entries))
}

/// What players have reported, the newest first.
#[utoipa::path(get, path = "/admin/reports", params(PageSize), security(("admin" = [])),
    responses((status = 200, body = [api::Report])))]
pub(crate) async fn reports(
    state: State,
    QueryParams(size): QueryParams<PageSize>,
) -> JsonResult<Vec<api::Report>> {
    let count = size.count()?;
    _ = admin_log::append(&state.store, "reports", "", "").await;
    let filed = state.store.reports(count).await?;
    let filed = filed.into_iter().map(|report| api::Report {
        time: report.time,
        reporter: sanitise(&report.reporter),
        subject: sanitise(&report.subject),
        reason: sanitise(&report.reason),
        lines: report.lines.iter().map(|line| sanitise(line)).collect(),
    });
    Ok(Json(filed.collect()))
}

/// Checks the stored items and gold against their ledgers.
#[utoipa::path(get, path = "/admin/audit", security(("admin" = [])), responses((status = 200, body = api::Audit)))]
pub(crate) async fn audit(state: State) -> JsonResult<api::Audit> {
    run_audit(&state.store, None).await.map(Json)
}

/// Audits, and also checks that all that players saw confirmed is stored.
#[utoipa::path(post, path = "/admin/audit", request_body = api::NewAudit, security(("admin" = [])),
    responses((status = 200, body = api::Audit), (status = 400, body = api::Problem)))]
pub(crate) async fn audit_receipts(
    state: State,
    JsonBody(new): JsonBody<api::NewAudit>,
) -> JsonResult<api::Audit> {
    let receipts = new.receipts.map(|all| all.into_iter().map(parse).collect::<Result<_>>());
    run_audit(&state.store, receipts.transpose()?).await.map(Json)
}

fn parse(receipt: api::Receipt) -> Result<SaveReceipt> {
    let api::Receipt { character, revision, gold, experience, trades, items } = receipt;
    let character = character.parse().map_err(|_| {
        let named = quoted(&character);
        Problem::bad_request(format!("A receipt names {named}, which is no character's id."))
    })?;
    Ok(SaveReceipt { character, revision, gold, experience, trades, items })
}

async fn run_audit(store: &Store, receipts: Option<Vec<SaveReceipt>>) -> Result<api::Audit> {
    let detail = receipts.as_ref().map(|receipts| format!("with {} receipts", receipts.len()));
    _ = admin_log::append(store, "audit", "", &detail.unwrap_or_default()).await;
    let totals = store.audit().await?;
    let lost: Option<Vec<_>> = match receipts {
        Some(sent) => Some(store.check_receipts(&sent).await?.into_iter().map(loss).collect()),
        None => None,
    };
    Ok(api::Audit {
        ok: totals.ok && lost.as_ref().is_none_or(Vec::is_empty),
        items: totals.items,
        duplicated_items: totals.duplicated_items,
        missing_items: totals.missing_items,
        gold: totals.gold,
        gold_unaccounted: totals.gold_unaccounted,
        trades: totals.trades,
        lost,
    })
}

fn loss((character, problem): (CharacterId, String)) -> api::LostReceipt {
    api::LostReceipt { character: character.to_string(), problem: sanitise(&problem) }
}
