//! What a game master does to players.

use std::time::Duration;

use clap::{Args, Subcommand};
use loadtest::Client;
use protocol::api::{self, Whose};

use crate::{
    cli::span,
    output::{Output, Verdict},
};

#[derive(Subcommand)]
pub(super) enum OrderCommand {
    /// Take a character out of the world; its player may come straight back
    Kick {
        character: String,
        /// Why, for the log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Shut a character's account out, and kick all of its characters
    Ban(Sanction),
    /// Lift a ban
    Unban(Account),
    /// Keep a character's account from chatting
    Mute(Sanction),
    /// Lift a mute
    Unmute(Account),
    /// Show a line to every player
    Announce {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Move a character, whether or not it is playing
    Teleport {
        character: String,
        zone: String,
        /// The position in metres [default: where players arrive]
        #[arg(long, value_name = "X,Z", value_parser = position, allow_hyphen_values = true)]
        at: Option<[f32; 2]>,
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
pub(super) struct Account {
    /// Any of the account's characters
    name: String,
    /// NAME is the account's username instead
    #[arg(long)]
    by_username: bool,
}

#[derive(Args)]
pub(super) struct Sanction {
    #[command(flatten)]
    account: Account,
    /// How long it lasts, such as 2h or 7d [default: for good]
    #[arg(long = "for", value_name = "D", value_parser = span)]
    lasts: Option<Duration>,
    /// Why; the player is shown this
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Account {
    fn order(self) -> api::OneAccount {
        let Self { name, by_username } = self;
        let account = if by_username { Whose::Username(name) } else { Whose::Character(name) };
        api::OneAccount { account }
    }
}

impl Sanction {
    fn order(self) -> api::NewSanction {
        api::NewSanction {
            account: self.account.order().account,
            seconds: self.lasts.map(|lasts| lasts.as_secs()),
            reason: self.reason.unwrap_or_default(),
        }
    }
}

fn position(text: &str) -> Result<[f32; 2], String> {
    let metres = |part: &str| part.trim().parse().ok().filter(|metres: &f32| metres.is_finite());
    text.split_once(',')
        .and_then(|(x, z)| Some([metres(x)?, metres(z)?]))
        .ok_or_else(|| "write a position like 40,12.5".to_owned())
}

fn items(text: &str) -> Result<api::GrantedItems, String> {
    let (item, count) = text.rsplit_once(':').unwrap_or((text, "1"));
    let count = count.trim().parse().ok().filter(|count: &u32| *count > 0);
    count
        .map(|count| api::GrantedItems { item: item.trim().to_owned(), count })
        .ok_or_else(|| "write an item like potion, or with a count from 1 like potion:5".to_owned())
}

pub(super) async fn run(
    command: OrderCommand,
    client: &Client,
    output: Output,
) -> anyhow::Result<Verdict> {
    let done: api::Done = match command {
        OrderCommand::Kick { character, reason } => {
            let order = api::Kick { character, reason: reason.unwrap_or_default() };
            client.post("admin/kick", &order).await?
        }
        OrderCommand::Ban(sanction) => client.post("admin/ban", &sanction.order()).await?,
        OrderCommand::Unban(account) => client.post("admin/unban", &account.order()).await?,
        OrderCommand::Mute(sanction) => client.post("admin/mute", &sanction.order()).await?,
        OrderCommand::Unmute(account) => client.post("admin/unmute", &account.order()).await?,
        OrderCommand::Announce { text } => {
            client.post("admin/announce", &api::Announcement { text: text.join(" ") }).await?
        }
        OrderCommand::Teleport { character, zone, at } => {
            client.post("admin/teleport", &api::Teleport { character, zone, position: at }).await?
        }
        OrderCommand::Grant { character, item, gold, experience } => {
            let order = api::Grant { character, items: item, gold, experience };
            client.post("admin/grant", &order).await?
        }
        OrderCommand::Recover { name, by_character } => {
            let order = Account { name, by_username: !by_character }.order();
            let code: api::RecoveryCode = client.post("admin/recover", &order).await?;
            output.print(&code, || {
                format!("The recovery code of {} is now {}", code.username, code.recovery_code)
            });
            return Ok(Verdict::Passed);
        }
    };
    output.print(&done, || done.done.clone());
    Ok(Verdict::Passed)
}
