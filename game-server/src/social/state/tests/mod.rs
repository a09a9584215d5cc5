//! The social state in virtual time, with a world and a database that are played by the tests.

mod chat;
mod contact;
mod guilds;
mod outages;
mod parties;
mod service;

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use protocol::{
    CharacterId, EngineId, PartyId,
    calls::{
        social::{SocialEvent, SocialUpdate},
        world::ServerMessage,
    },
    play::{ChatChannel, ChatMessage, ContactRules, Member, Name, SocialRequest, SocialStatus},
};
use store::{GuildId, PlayerReport, Sanction, SocialProfile, StoredGuild};

use crate::social::{
    error::{SocialError, quoted},
    state::SocialState,
    storage::{StoreJob, StoreOutcome, StoreReading, StoreWrite, WriteResult},
};

const WORLD: EngineId = EngineId(1);
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default, PartialEq)]
enum Health {
    #[default]
    Well,
    /// It does not answer until it is well again.
    Hanging,
    Failing,
    /// It stores, and its answer to that is lost.
    Forgetful,
}

#[derive(Default)]
struct Database {
    health: Health,
    /// Each character's id is its place here.
    names: Vec<String>,
    profiles: HashMap<CharacterId, SocialProfile>,
    guilds: Vec<StoredGuild>,
    reports: Vec<PlayerReport>,
    /// How many characters each reading was for.
    readings: Vec<usize>,
}

impl Database {
    fn run(&mut self, job: StoreJob) -> StoreOutcome {
        match (job, self.health) {
            (StoreJob::Read(characters), Health::Failing) => StoreOutcome::Read(characters, None),
            (StoreJob::Read(characters), _) => {
                self.readings.push(characters.len());
                let profile = |id: &CharacterId| Some((*id, self.profiles.get(id)?.clone()));
                let profiles: HashMap<_, _> = characters.iter().filter_map(profile).collect();
                let named = profiles.values().filter_map(|profile| profile.guild);
                let guilds = named.map(|guild| self.guilds[guild.0 as usize].clone()).collect();
                StoreOutcome::Read(characters, Some(StoreReading { profiles, guilds }))
            }
            (StoreJob::Write(asker, entry), health) => {
                let concerned = entry.concerns(asker);
                let written = (health != Health::Failing).then(|| self.write(asker, entry));
                let answer = written.filter(|_| health == Health::Well);
                StoreOutcome::Wrote(asker, answer.unwrap_or(WriteResult::InDoubt(concerned)))
            }
        }
    }

    fn write(&mut self, asker: CharacterId, entry: StoreWrite) -> WriteResult {
        match entry {
            StoreWrite::Ignore(name) => match self.find(&name) {
                Some(other) => {
                    self.profile(asker).ignored.push(other.clone());
                    WriteResult::Ignored(other.0, other.1)
                }
                None => WriteResult::Refused(SocialError::NoSuchName(quoted(&name))),
            },
            StoreWrite::Unignore(other, name) => {
                self.profile(asker).ignored.retain(|(ignored, _)| *ignored != other);
                WriteResult::Unignored(other, name)
            }
            StoreWrite::Report(report) => {
                self.reports.push(report.clone());
                WriteResult::Reported(report.subject)
            }
            StoreWrite::Found(name) => {
                let id = GuildId(self.guilds.len() as u64);
                self.guilds.push(StoredGuild { id, name: name.as_str().into(), members: vec![] });
                self.write(asker, StoreWrite::Join(id));
                WriteResult::Founded(id, name)
            }
            StoreWrite::Join(guild) => {
                let name = self.names[asker.0 as usize].clone();
                self.guilds[guild.0 as usize].members.push((asker, name));
                self.profile(asker).guild = Some(guild);
                WriteResult::Joined(guild)
            }
            StoreWrite::Leave(guild, member) => {
                self.guilds[guild.0 as usize].members.retain(|(other, _)| *other != member);
                self.profile(member).guild = None;
                WriteResult::Left(guild, member)
            }
        }
    }

    fn find(&self, name: &str) -> Option<(CharacterId, String)> {
        let index =
            self.names.iter().position(|other| Name::key_of(other) == Name::key_of(name))?;
        Some((CharacterId(index as u64), self.names[index].clone()))
    }

    fn profile(&mut self, character: CharacterId) -> &mut SocialProfile {
        self.profiles.entry(character).or_default()
    }
}

#[derive(Default)]
struct Town {
    state: SocialState,
    now: Duration,
    database: Database,
    job: Option<StoreJob>,
    /// What the world has passed on to each player, and what it knows of parties.
    lines: HashMap<CharacterId, Vec<ChatMessage>>,
    statuses: HashMap<CharacterId, SocialStatus>,
    parties: BTreeMap<PartyId, Vec<CharacterId>>,
    contact_rules: HashMap<CharacterId, ContactRules>,
}

impl Town {
    fn of(names: &[&str]) -> Self {
        let mut town = Self::default();
        names.iter().for_each(|name| town.enter(name));
        town
    }

    fn id(&self, name: &str) -> CharacterId {
        CharacterId(self.database.names.iter().position(|known| known == name).unwrap() as u64)
    }

    fn enter(&mut self, name: &str) {
        if !self.database.names.iter().any(|known| known == name) {
            self.database.names.push(name.into());
        }
        self.happen(SocialEvent::Present { character: self.id(name), name: name.into() });
    }

    fn leave(&mut self, name: &str) {
        self.happen(SocialEvent::Left(self.id(name)));
    }

    fn delete(&mut self, name: &str) {
        self.state.handle_deletion(&[self.id(name)].into_iter().collect(), self.now);
        self.settle();
    }

    /// As a moderator does it: in the database, and then with a call to the world.
    fn mute(&mut self, name: &str, mute: Option<Sanction>) {
        let character = self.id(name);
        self.database.profile(character).mute = mute;
        self.enter(name);
    }

    /// Everyone is in earshot.
    fn ask(&mut self, name: &str, request: SocialRequest) {
        let audience = (0..self.database.names.len() as u64).map(CharacterId).collect();
        self.happen(SocialEvent::Asked { character: self.id(name), request, audience });
    }

    fn say(&mut self, name: &str, channel: ChatChannel, text: &str) {
        self.ask(name, SocialRequest::Say { channel, text: text.into() });
    }

    fn whisper(&mut self, name: &str, to: &str, text: &str) {
        self.ask(name, SocialRequest::Whisper { to: to.into(), text: text.into() });
    }

    fn invite(&mut self, host: &str, guest: &str) {
        self.ask(host, SocialRequest::InviteToParty { name: guest.into() });
    }

    fn accept(&mut self, guest: &str) {
        self.ask(guest, SocialRequest::Answer { accept: true });
    }

    fn form_party(&mut self, names: &[&str]) {
        for guest in &names[1..] {
            self.invite(names[0], guest);
            self.accept(guest);
        }
        self.lines.clear();
    }

    fn form_guild(&mut self, name: &str, names: &[&str]) {
        self.ask(names[0], SocialRequest::FoundGuild { name: name.into() });
        for guest in &names[1..] {
            self.ask(names[0], SocialRequest::InviteToGuild { name: (*guest).into() });
            self.accept(guest);
        }
        self.lines.clear();
    }

    /// The lines since this was last asked, each with its author if it has one.
    fn heard(&mut self, name: &str) -> Vec<String> {
        let lines = self.lines.remove(&self.id(name)).unwrap_or_default().into_iter();
        let shown = |line: ChatMessage| match line.from {
            Some(from) => format!("{from}: {}", line.text),
            None => line.text,
        };
        lines.map(shown).collect()
    }

    fn last_heard(&mut self, name: &str) -> String {
        self.heard(name).pop().unwrap_or_default()
    }

    fn status(&self, name: &str) -> &SocialStatus {
        &self.statuses[&self.id(name)]
    }

    fn party(&self, name: &str) -> String {
        roll(&self.status(name).party)
    }

    fn guild(&self, name: &str) -> String {
        self.status(name).guild.as_ref().map(|guild| roll(&guild.members)).unwrap_or_default()
    }

    fn wait(&mut self, time: Duration) {
        for _ in 0..time.as_secs() {
            self.now += SECOND;
            self.state.handle_time(self.now);
            self.settle();
        }
    }

    fn happen(&mut self, event: SocialEvent) {
        self.state.handle_event(WORLD, event, self.now);
        self.settle();
    }

    fn settle(&mut self) {
        loop {
            self.job = self.job.take().or_else(|| self.state.poll_job(self.now));
            let is_answered = self.database.health != Health::Hanging;
            let Some(job) = self.job.take_if(|_| is_answered) else { break };
            self.state.handle_outcome(self.database.run(job), self.now);
        }
        while let updates = self.state.poll_updates(WORLD, self.now)
            && !updates.is_empty()
        {
            updates.into_iter().for_each(|update| self.obey(update));
        }
    }

    fn obey(&mut self, update: SocialUpdate) {
        match update {
            SocialUpdate::Introduce => {}
            SocialUpdate::Contact { character, rules } => {
                _ = self.contact_rules.insert(character, rules)
            }
            SocialUpdate::Party { party, members } if members.is_empty() => {
                _ = self.parties.remove(&party)
            }
            SocialUpdate::Party { party, members } => _ = self.parties.insert(party, members),
            SocialUpdate::Tell { to, message } => to.into_iter().for_each(|to| match &message {
                ServerMessage::Chat(line) => {
                    self.lines.entry(to).or_default().push((**line).clone())
                }
                ServerMessage::Social(status) => _ = self.statuses.insert(to, (**status).clone()),
                other => panic!("{other:?} is for the world to say"),
            }),
        }
    }
}

/// The names, with a star on the leader and those who are away in brackets.
fn roll(members: &[Member]) -> String {
    let shown = members.iter().map(|Member { name, leader, online }| {
        let name = format!("{name}{}", if *leader { "*" } else { "" });
        if *online { name } else { format!("({name})") }
    });
    shown.collect::<Vec<_>>().join(" ")
}
