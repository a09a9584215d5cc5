//! Why a request came to nothing, in the words that its player is told.

use std::time::Duration;

use protocol::{
    limits::{GUILD_MEMBERS, NAME_BYTES, PARTY_MEMBERS},
    play::{BadName, sanitize_line},
};

pub(super) type SocialResult<T = ()> = Result<T, SocialError>;

#[derive(Debug, thiserror::Error)]
pub(super) enum SocialError {
    #[error("Chat has lost track of you. Reload the page to join it again.")]
    UnknownPlayer,
    #[error("Not so fast. Try again in {wait}.", wait = roughly(.0))]
    TooFast(Duration),
    #[error("You are muted for another {left}. The reason: {1}", left = roughly(.0))]
    MutedFor(Duration, String),
    #[error("You are muted until a game master lifts it. The reason: {0}")]
    MutedForGood(String),
    #[error("There is nothing in that line to say.")]
    Empty,
    #[error("You cannot speak on that channel.")]
    Channel,
    #[error("Nobody called {0} is playing.")]
    NotPlaying(String),
    #[error("There is no character called {0}.")]
    NoSuchName(String),
    #[error("That is you. Name another player.")]
    Oneself,
    #[error("{0} is ignoring you.")]
    Ignored(String),
    #[error("You are ignoring {0}, so they could not answer.")]
    Ignoring(String),
    #[error("You are ignoring {0} already.")]
    IgnoringAlready(String),
    #[error("You are not ignoring {0}.")]
    NotIgnoring(String),
    #[error("You can ignore at most {0} players. Stop ignoring one first.")]
    IgnoringTooMany(usize),
    #[error("{0} has an invitation to answer first.")]
    Considering(String),
    #[error("You have no invitation to answer. It may have lapsed.")]
    NoInvitation,
    #[error("That invitation no longer stands. Ask for a new one.")]
    Withdrawn,
    #[error("You are not in a party.")]
    NoParty,
    #[error("You are in a party already. Leave it first.")]
    InParty,
    #[error("{0} is in a party already.")]
    OtherInParty(String),
    #[error("The party is full: it takes {PARTY_MEMBERS}.")]
    PartyFull,
    #[error("Only the party's leader can do that.")]
    NotPartyLeader,
    #[error("Nobody called {0} is in your party.")]
    NotInParty(String),
    #[error("You are not in a guild.")]
    NoGuild,
    #[error("You are in a guild already. Leave it first.")]
    InGuild,
    #[error("{0} is in a guild already.")]
    OtherInGuild(String),
    #[error("The guild is full: it takes {GUILD_MEMBERS}.")]
    GuildFull,
    #[error("Only the guild's leader can do that.")]
    NotGuildLeader,
    #[error("Nobody called {0} is in your guild.")]
    NotInGuild(String),
    #[error(transparent)]
    BadName(#[from] BadName),
    #[error("Another guild has that name, or one that looks like it.")]
    NameTaken,
    #[error("Your guild and whom you ignore cannot be looked up just now. Try again soon.")]
    Unread,
    #[error("That cannot be saved just now. Try again soon.")]
    NotStored,
}

/// A name as a player typed it, made fit to be repeated to them.
pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", sanitize_line(name, NAME_BYTES))
}

/// A length of time in one unit, rounded up. Unlike a time of day it needs no time zone.
fn roughly(duration: &Duration) -> String {
    let seconds = duration.as_millis().div_ceil(1000);
    let (length, unit) = [(86_400_u128, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(length, _)| seconds >= length * 2)
        .unwrap_or((1, "second"));
    let count = seconds.div_ceil(length);
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
