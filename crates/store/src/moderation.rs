//! Bans and mutes, the log of what admins do, and players' reports.

use protocol::api::AdminLogEntry;
use serde::{Deserialize, Deserializer};

use crate::{
    AccountId, Result, Store,
    database::{Query, json, now, sql},
};

/// A ban or a mute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sanction {
    /// `None` if it is for ever.
    pub until: Option<u64>,
    pub reason: String,
}

impl Sanction {
    /// From its two columns.
    pub(crate) fn in_force(reason: Option<String>, until: Option<u64>) -> Option<Self> {
        until.is_none_or(|until| now() < until).then_some(Self { until, reason: reason? })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct PlayerReport {
    pub time: u64,
    pub reporter: String,
    pub subject: String,
    pub reason: String,
    /// The chat that goes with it.
    #[serde(deserialize_with = "chat_log")]
    pub lines: Vec<String>,
}

/// A JSON list. Anything else is shown whole.
fn chat_log<'de, D: Deserializer<'de>>(column: D) -> Result<Vec<String>, D::Error> {
    let text = String::deserialize(column)?;
    Ok(serde_json::from_str(&text).unwrap_or_else(|_| vec![text.clone()]))
}

impl Store {
    /// `None` lifts it.
    pub async fn set_ban(&self, account: AccountId, ban: Option<&Sanction>) -> Result<()> {
        self.database.write(set_sanction("ban", account, ban)).await
    }

    /// `None` lifts it.
    pub async fn set_mute(&self, account: AccountId, mute: Option<&Sanction>) -> Result<()> {
        self.database.write(set_sanction("mute", account, mute)).await
    }

    pub async fn log_admin_action(&self, action: &str, subject: &str, detail: &str) -> Result<()> {
        let insert = sql("INSERT INTO acts (ordinal, time, action, subject, detail)
                          SELECT COALESCE(MAX(ordinal), 0) + 1, $1, $2, $3, $4 FROM acts");
        self.database.write(insert.bind(now()).bind(action).bind(subject).bind(detail)).await
    }

    /// Newest first.
    pub async fn admin_actions(&self, limit: u32) -> Result<Vec<AdminLogEntry>> {
        let query =
            sql("SELECT time, action, subject, detail FROM acts ORDER BY ordinal DESC LIMIT $1");
        self.database.read(query.bind(limit)).await
    }

    pub async fn file_report(&self, report: &PlayerReport) -> Result<()> {
        let PlayerReport { time, reporter, subject, reason, lines } = report;
        let insert = sql("INSERT INTO reports (ordinal, time, reporter, subject, reason, lines)
                          SELECT COALESCE(MAX(ordinal), 0) + 1, $1, $2, $3, $4, $5 FROM reports");
        let insert = insert.bind(time).bind(reporter).bind(subject);
        self.database.write(insert.bind(reason).bind(json(lines))).await
    }

    /// Newest first.
    pub async fn reports(&self, limit: u32) -> Result<Vec<PlayerReport>> {
        let query = sql("SELECT time, reporter, subject, reason, lines FROM reports
                         ORDER BY ordinal DESC LIMIT $1");
        self.database.read(query.bind(limit)).await
    }
}

fn set_sanction(kind: &str, account: AccountId, sanction: Option<&Sanction>) -> Query {
    let reason = sanction.map(|sanction| sanction.reason.as_str());
    let until = sanction.and_then(|sanction| sanction.until);
    let columns = format!("{kind}_reason = $2, {kind}_until = CAST($3 AS BIGINT)");
    let update = sql(format!("UPDATE accounts SET {columns} WHERE id = $1"));
    update.bind(account).bind(reason).bind(until)
}
