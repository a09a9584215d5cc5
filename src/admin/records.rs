//! The moderation log, players' reports and the audit.

use std::{
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use clap::{Args, Subcommand};
use protocol::api;

use super::client::AdminClient;
use crate::{
    output::{BadInput, CommandResult, ExitStatus, read_text},
    table::{Columns, table},
};

/// An audit reads every ledger entry that the realm has ever made.
const AUDIT_TIMEOUT: Duration = Duration::from_secs(3600);

/// The end of the year 9999, which is the last time that can be written.
const LAST_UNIX_SECOND: u64 = 253_402_300_799;

#[derive(Subcommand)]
pub(super) enum RecordCommand {
    /// List what game masters have done, the newest first
    Log(ListLimit),
    /// List what players have reported, the newest first
    Reports(ListLimit),
    /// Check the stored items and gold against their ledgers
    Audit {
        /// Also check that all in this file from `loadtest --receipts` is stored
        #[arg(long, value_name = "FILE")]
        receipts: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(super) struct ListLimit {
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
}

pub(super) async fn run(command: RecordCommand, client: &AdminClient) -> CommandResult {
    match command {
        RecordCommand::Log(ListLimit { limit }) => {
            client.list(&format!("admin/log?limit={limit}"), describe_log).await
        }
        RecordCommand::Reports(ListLimit { limit }) => {
            client.list(&format!("admin/reports?limit={limit}"), describe_reports).await
        }
        RecordCommand::Audit { receipts } => {
            let receipts = receipts.as_deref().map(read_receipts).transpose()?;
            let request = api::NewAudit { receipts };
            let audit: api::Audit =
                client.api.post_within(AUDIT_TIMEOUT, "admin/audit", &request).await?;
            client.output.print(&audit, || describe_audit(&audit));
            Ok(ExitStatus::success_if(audit.ok))
        }
    }
}

fn read_receipts(file: &Path) -> anyhow::Result<Vec<api::Receipt>> {
    let name = file.display();
    serde_json::from_str(&read_text(file)?).map_err(|error| {
        BadInput::of(format!("{name} is not what `loadtest --receipts` writes: {error}"))
    })
}

pub(super) fn format_time(unix_seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(unix_seconds.min(LAST_UNIX_SECOND));
    humantime::format_rfc3339_seconds(time).to_string()
}

fn describe_log(entries: &[api::AdminLogEntry]) -> String {
    Columns::of(entries)
        .column("TIME", |entry| format_time(entry.time))
        .column("ACTION", |entry| &entry.action)
        .column("SUBJECT", |entry| &entry.subject)
        .column("DETAIL", |entry| &entry.detail)
        .render()
}

/// Each chat message has a row of its own, under the reason.
fn describe_reports(reports: &[api::Report]) -> String {
    let mut rows = vec![["TIME", "REPORTER", "SUBJECT", "REASON"].map(str::to_owned)];
    for api::Report { time: filed, reporter, subject, reason, lines } in reports {
        rows.push([format_time(*filed), reporter.clone(), subject.clone(), reason.clone()]);
        for message in lines {
            rows.push([String::new(), String::new(), String::new(), format!("> {message}")]);
        }
    }
    table(rows)
}

fn describe_audit(audit: &api::Audit) -> String {
    let counts = [
        ("items", audit.items),
        ("duplicated items", audit.duplicated_items),
        ("missing items", audit.missing_items),
        ("gold", audit.gold),
        ("gold unaccounted", audit.gold_unaccounted),
        ("trades", audit.trades),
    ];
    let lost = audit.lost.as_ref().map(|lost| ("receipts not honoured", lost.len() as u64));
    let rows = counts.into_iter().chain(lost).map(|(name, count)| [name.into(), count.to_string()]);
    let losses = audit.lost.iter().flatten().map(|loss| [&loss.character, &loss.problem]);
    let verdict = if audit.ok { "The audit is clean." } else { "The audit has found faults." };
    format!("{verdict}\n\n{}\n\n{}", table(rows), table(losses)).trim_end().to_owned()
}
