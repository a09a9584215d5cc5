//! The game masters' log, players' reports and the audit.

use std::{
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use clap::{Args, Subcommand};
use loadtest::Client;
use protocol::api;

use crate::output::{BadInput, Output, Verdict, table};

/// An audit reads every ledger entry that the realm has ever made.
const AUDIT_TIMEOUT: Duration = Duration::from_secs(3600);

/// The end of the year 9999, which is the last time that can be written.
const LAST_UNIX_SECOND: u64 = 253_402_300_799;

#[derive(Subcommand)]
pub(super) enum RecordCommand {
    /// List what game masters have done, the newest first
    Log(Newest),
    /// List what players have reported, the newest first
    Reports(Newest),
    /// Check the stored items and gold against their ledgers
    Audit {
        /// Also check that all in this file from `loadtest --receipts` is stored
        #[arg(long, value_name = "FILE")]
        receipts: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(super) struct Newest {
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
}

pub(super) async fn run(
    command: RecordCommand,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    match command {
        RecordCommand::Log(Newest { limit }) => {
            let acts: Vec<api::LoggedAct> = client.get(&format!("admin/log?limit={limit}")).await?;
            output.print(&acts, || describe_acts(&acts));
        }
        RecordCommand::Reports(Newest { limit }) => {
            let reports: Vec<api::Report> =
                client.get(&format!("admin/reports?limit={limit}")).await?;
            output.print(&reports, || describe_reports(&reports));
        }
        RecordCommand::Audit { receipts } => {
            let order =
                api::NewAudit { receipts: receipts.as_deref().map(read_receipts).transpose()? };
            let audit: api::Audit =
                client.post_within(AUDIT_TIMEOUT, "admin/audit", &order).await?;
            output.print(&audit, || describe_audit(&audit));
            return Ok(Verdict::passed_if(audit.ok));
        }
    }
    Ok(Verdict::Passed)
}

fn read_receipts(file: &Path) -> anyhow::Result<Vec<api::Receipt>> {
    let name = file.display();
    let bytes = std::fs::read(file)
        .map_err(|error| BadInput::of(format!("{name} cannot be read: {error}")))?;
    serde_json::from_str(&content::decode_text(&bytes)).map_err(|error| {
        BadInput::of(format!("{name} is not what `loadtest --receipts` writes: {error}"))
    })
}

pub(super) fn time(unix_seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(unix_seconds.min(LAST_UNIX_SECOND));
    humantime::format_rfc3339_seconds(time).to_string()
}

fn describe_acts(acts: &[api::LoggedAct]) -> String {
    let row = |act: &api::LoggedAct| {
        [time(act.time), act.action.clone(), act.subject.clone(), act.detail.clone()]
    };
    table(Some(["TIME", "ACTION", "SUBJECT", "DETAIL"]), acts.iter().map(row))
}

/// Each line of chat has a row of its own, under the reason.
fn describe_reports(reports: &[api::Report]) -> String {
    let mut rows = Vec::new();
    for api::Report { time: filed, reporter, subject, reason, lines } in reports {
        rows.push([time(*filed), reporter.clone(), subject.clone(), reason.clone()]);
        rows.extend(
            lines
                .iter()
                .map(|line| [String::new(), String::new(), String::new(), format!("> {line}")]),
        );
    }
    table(Some(["TIME", "REPORTER", "SUBJECT", "REASON"]), rows)
}

fn describe_audit(audit: &api::Audit) -> String {
    let figures = [
        ("items", Some(audit.items)),
        ("duplicated items", Some(audit.duplicated_items)),
        ("missing items", Some(audit.missing_items)),
        ("gold", Some(audit.gold)),
        ("gold unaccounted", Some(audit.gold_unaccounted)),
        ("trades", Some(audit.trades)),
        ("receipts not honoured", audit.lost.as_ref().map(|lost| lost.len() as u64)),
    ];
    let figures = figures
        .into_iter()
        .filter_map(|(name, figure)| Some([name.to_owned(), figure?.to_string()]));
    let losses =
        audit.lost.iter().flatten().map(|loss| [loss.character.clone(), loss.problem.clone()]);
    let verdict = if audit.ok { "The audit is clean." } else { "The audit has found faults." };
    format!("{verdict}\n\n{}\n\n{}", table(None, figures), table(None, losses))
        .trim_end()
        .to_owned()
}
