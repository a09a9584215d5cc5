//! Kicks, bans, mutes and the other commands that act on players.

use std::time::Duration;

use clap::{Args, Subcommand};
use protocol::api::{self, AccountName};

use super::client::AdminClient;
use crate::{output::CommandResult, parsers};

#[derive(Subcommand)]
pub(super) enum ModerationCommand {
    /// Take a character out of the world; its player may come straight back
    Kick {
        character: String,
        /// Why, for the log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Shut a character's account out, and kick all of its characters
    Ban(SanctionArguments),
    /// Lift a ban
    Unban(AccountArguments),
    /// Keep a character's account from chatting
    Mute(SanctionArguments),
    /// Lift a mute
    Unmute(AccountArguments),
    /// Show a line to every player
    Announce {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Move a character, whether or not it is playing
    Teleport {
        character: String,
        zone: String,
        /// The position in metres, as X,Y,Z or X,Z [default: where players arrive]
        #[arg(long, value_name = "X,Z", value_parser = crate::parsers::point, allow_hyphen_values = true)]
        at: Option<protocol::Point>,
    },
    /// Give a character items, gold or experience, whether or not it is playing
    Grant {
        character: String,
        /// An item of the content pack; repeat it for several
        #[arg(long, value_name = "ID[:COUNT]", value_delimiter = ',', value_parser = items)]
        item: Vec<api::GrantedItems>,
        /// Gold to add to its purse
        #[arg(long, value_name = "N", default_value_t = 0)]
        gold: u64,
        /// Experience to add, which may raise its level
        #[arg(long, value_name = "N", default_value_t = 0)]
        experience: u64,
    },
    /// Print a new recovery code for an account, in place of its old one
    Recover {
        /// The account's username
        name: String,
        /// NAME is one of the account's characters instead
        #[arg(long)]
        by_character: bool,
    },
}

#[derive(Args)]
pub(super) struct AccountArguments {
    /// Any of the account's characters
    name: String,
    /// NAME is the account's username instead
    #[arg(long)]
    by_username: bool,
}

#[derive(Args)]
pub(super) struct SanctionArguments {
    #[command(flatten)]
    account: AccountArguments,
    /// How long it lasts, such as 2h or 7d [default: for good]
    #[arg(long = "for", value_name = "D", value_parser = parsers::duration)]
    duration: Option<Duration>,
    /// Why; the player is shown this
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl AccountArguments {
    fn into_request(self) -> api::OneAccount {
        let Self { name, by_username } = self;
        let account =
            if by_username { AccountName::Username(name) } else { AccountName::Character(name) };
        api::OneAccount { account }
    }
}

impl SanctionArguments {
    fn into_request(self) -> api::NewSanction {
        api::NewSanction {
            account: self.account.into_request().account,
            seconds: self.duration.map(|duration| duration.as_secs()),
            reason: self.reason.unwrap_or_default(),
        }
    }
}

fn items(text: &str) -> Result<api::GrantedItems, &'static str> {
    let (item, count) = text.rsplit_once(':').unwrap_or((text, "1"));
    let count = count.trim().parse().ok().filter(|count: &u32| *count > 0);
    let count = count.ok_or("write an item like potion, or with a count from 1 like potion:5")?;
    Ok(api::GrantedItems { item: item.trim().to_owned(), count })
}

pub(super) async fn run(command: ModerationCommand, client: &AdminClient) -> CommandResult {
    match command {
        ModerationCommand::Kick { character, reason } => {
            let reason = reason.unwrap_or_default();
            client.post("admin/kick", api::Kick { character, reason }).await
        }
        ModerationCommand::Ban(ban) => client.post("admin/ban", ban.into_request()).await,
        ModerationCommand::Unban(name) => client.post("admin/unban", name.into_request()).await,
        ModerationCommand::Mute(mute) => client.post("admin/mute", mute.into_request()).await,
        ModerationCommand::Unmute(name) => client.post("admin/unmute", name.into_request()).await,
        ModerationCommand::Announce { text } => {
            client.post("admin/announce", api::Announcement { text: text.join(" ") }).await
        }
        ModerationCommand::Teleport { character, zone, at } => {
            client.post("admin/teleport", api::Teleport { character, zone, position: at }).await
        }
        ModerationCommand::Grant { character, item: items, gold, experience } => {
            client.post("admin/grant", api::Grant { character, items, gold, experience }).await
        }
        ModerationCommand::Recover { name, by_character } => {
            let request = AccountArguments { name, by_username: !by_character }.into_request();
            let code: api::RecoveryCode = client.api.post("admin/recover", &request).await?;
            client.output.succeed(&code, || {
                format!("The recovery code of {} is now {}", code.username, code.recovery_code)
            })
        }
    }
}
