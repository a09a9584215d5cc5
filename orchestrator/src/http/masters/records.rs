//! What a game master reads.
//!
//! Reading is logged too, but goes on if it cannot be: a full disk is when an audit is wanted.

use axum::Json;
use protocol::{CharacterId, api};
use serde::Deserialize;
use store::Receipt;

use super::{inert, quoted};
use crate::{
    Shared,
    http::{
        Problem, State,
        problem::{Body, Options},
    },
};

const DEFAULT_ENTRIES: u32 = 50;
const MOST_ENTRIES: u32 = 10_000;

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::http) struct Newest {
    /// How many entries: 50 when absent, and at most 10,000.
    limit: Option<u32>,
}

impl Newest {
    fn count(&self) -> Result<u32, Problem> {
        Some(self.limit.unwrap_or(DEFAULT_ENTRIES))
            .filter(|limit| (1..=MOST_ENTRIES).contains(limit))
            .ok_or_else(|| Problem::bad_request(format!("The limit is from 1 to {MOST_ENTRIES}.")))
    }
}

/// What game masters have done, the newest first.
#[utoipa::path(get, path = "/admin/log", params(Newest), security(("admin" = [])),
    responses((status = 200, body = [api::LoggedAct])))]
pub(in crate::http) async fn log(
    shared: State,
    Options(newest): Options<Newest>,
) -> Result<Json<Vec<api::LoggedAct>>, Problem> {
    let acts = shared.store.acts(newest.count()?).await?;
    // Afterwards, or every answer would begin with itself.
    _ = shared.write_log("log", "", "").await;
    let acts = acts.into_iter().map(|act| api::LoggedAct {
        time: act.time,
        action: inert(&act.action),
        subject: inert(&act.subject),
        detail: inert(&act.detail),
    });
    Ok(Json(acts.collect()))
}

/// What players have reported, the newest first.
#[utoipa::path(get, path = "/admin/reports", params(Newest), security(("admin" = [])),
    responses((status = 200, body = [api::Report])))]
pub(in crate::http) async fn reports(
    shared: State,
    Options(newest): Options<Newest>,
) -> Result<Json<Vec<api::Report>>, Problem> {
    let count = newest.count()?;
    _ = shared.write_log("reports", "", "").await;
    let filed = shared.store.reports(count).await?;
    let filed = filed.into_iter().map(|report| api::Report {
        time: report.time,
        reporter: inert(&report.reporter),
        subject: inert(&report.subject),
        reason: inert(&report.reason),
        lines: report.lines.iter().map(|line| inert(line)).collect(),
    });
    Ok(Json(filed.collect()))
}

/// Checks the stored items and gold against their ledgers.
#[utoipa::path(get, path = "/admin/audit", security(("admin" = [])), responses((status = 200, body = api::Audit)))]
pub(in crate::http) async fn audit(shared: State) -> Result<Json<api::Audit>, Problem> {
    examine(&shared, None).await.map(Json)
}

/// Audits, and also checks that all that players saw confirmed is stored.
#[utoipa::path(post, path = "/admin/audit", request_body = api::NewAudit, security(("admin" = [])),
    responses((status = 200, body = api::Audit), (status = 400, body = api::Problem)))]
pub(in crate::http) async fn audit_receipts(
    shared: State,
    Body(new): Body<api::NewAudit>,
) -> Result<Json<api::Audit>, Problem> {
    let receipts = new.receipts.map(parse).transpose()?;
    examine(&shared, receipts).await.map(Json)
}

fn parse(receipts: Vec<api::Receipt>) -> Result<Vec<Receipt>, Problem> {
    let parse = |api::Receipt { character, revision, gold, experience, trades, items }| {
        let id = character.parse::<CharacterId>().map_err(|_| {
            let named = quoted(&character);
            Problem::bad_request(format!("A receipt names {named}, which is no character's id."))
        });
        id.map(|character| Receipt { character, revision, gold, experience, trades, items })
    };
    receipts.into_iter().map(parse).collect()
}

async fn examine(shared: &Shared, receipts: Option<Vec<Receipt>>) -> Result<api::Audit, Problem> {
    let detail = receipts.as_ref().map(|receipts| format!("with {} receipts", receipts.len()));
    _ = shared.write_log("audit", "", &detail.unwrap_or_default()).await;
    let books = shared.store.audit().await?;
    let lost = match receipts {
        Some(receipts) => Some(losses(shared.store.unhonoured(&receipts).await?)),
        None => None,
    };
    Ok(api::Audit {
        ok: books.ok && lost.as_ref().is_none_or(Vec::is_empty),
        items: books.items,
        duplicated_items: books.duplicated_items,
        missing_items: books.missing_items,
        gold: books.gold,
        gold_unaccounted: books.gold_unaccounted,
        trades: books.trades,
        lost,
    })
}

fn losses(unhonoured: Vec<(CharacterId, String)>) -> Vec<api::Loss> {
    let loss = |(character, problem): (CharacterId, String)| api::Loss {
        character: character.to_string(),
        problem: inert(&problem),
    };
    unhonoured.into_iter().map(loss).collect()
}
