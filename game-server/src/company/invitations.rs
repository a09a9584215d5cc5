//! Invitations to parties and guilds. A player considers one at a time.

use std::time::Duration;

use protocol::{CharacterId, play::Invitation};
use store::GuildId;

use super::{allowance::Pace, hall::Hall, records::Deed, refusal::Refusal};

pub(super) const INVITATIONS: Pace = Pace { burst: 8, interval: Duration::from_secs(5) };

/// How long an invitation stands.
pub(super) const LAPSE: Duration = Duration::from_secs(60);

pub(super) struct Invited {
    pub(super) host: CharacterId,
    /// `None` is the host's party, which may begin with this.
    guild: Option<GuildId>,
    lapses: Duration,
    pub(super) shown: Invitation,
}

impl Hall {
    pub(super) fn invite(
        &mut self,
        host: CharacterId,
        guest: CharacterId,
        guild: Option<(GuildId, String)>,
    ) -> Result<(), Refusal> {
        let name = self.people[guest].name.clone();
        if self.people[guest].invitation.is_some() {
            return Err(Refusal::Considering(name));
        }
        self.people[host].invitations.spend(INVITATIONS, self.now)?;
        let (guild, guild_name) = guild.unzip();
        let shown = Invitation { from: self.people[host].name.clone(), guild: guild_name };
        self.people[guest].invitation =
            Some(Invited { host, guild, lapses: self.now + LAPSE, shown });
        self.show_company(guest);
        self.inform(host, format_args!("You have invited {name}."));
        Ok(())
    }

    pub(super) fn answer(&mut self, guest: CharacterId, accept: bool) -> Result<(), Refusal> {
        let Invited { host, guild, .. } = self.withdraw(guest).ok_or(Refusal::NoInvitation)?;
        match guild {
            _ if !accept => {
                self.inform(
                    host,
                    format!("{} has declined your invitation.", self.people[guest].name),
                );
                Ok(())
            }
            Some(guild) => self.record(guest, Deed::Join { guild, host }),
            None => self.join_party(guest, host),
        }
    }

    pub(super) fn lapse_invitations(&mut self) {
        let is_over = |invited: &Invited| invited.lapses <= self.now;
        for guest in self.people.those(|person| person.invitation.as_ref().is_some_and(is_over)) {
            let text = format!("{} did not answer your invitation.", self.people[guest].name);
            if let Some(Invited { host, .. }) = self.withdraw(guest) {
                self.inform(host, text);
            }
        }
    }

    pub(super) fn withdraw(&mut self, guest: CharacterId) -> Option<Invited> {
        self.people[guest].invitation.take().inspect(|_| self.show_company(guest))
    }
}
