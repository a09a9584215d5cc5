//! Invitations to parties and guilds. A player considers one at a time.

use std::time::Duration;

use protocol::{CharacterId, Quota, play::Invitation};
use store::GuildId;

use super::SocialState;
use crate::social::{
    error::{SocialError, SocialResult},
    players::PendingInvitation,
    storage::WriteRequest,
};

pub(super) const INVITATIONS: Quota = Quota { burst: 8, interval: Duration::from_secs(5) };

/// How long an invitation stands.
pub(super) const INVITATION_LIFETIME: Duration = Duration::from_secs(60);

impl SocialState {
    pub(super) fn invite(
        &mut self,
        host: CharacterId,
        guest: CharacterId,
        guild: Option<(GuildId, String)>,
    ) -> SocialResult {
        let name = self.players[guest].name.clone();
        if self.players[guest].invitation.is_some() {
            return Err(SocialError::Considering(name));
        }
        let inviter = &mut self.players[host];
        inviter.invitations.acquire(INVITATIONS, self.now).map_err(SocialError::TooFast)?;
        let (guild, guild_name) = guild.unzip();
        let shown = Invitation { from: inviter.name.clone(), guild: guild_name };
        self.players[guest].invitation =
            Some(PendingInvitation { host, guild, expires: self.now + INVITATION_LIFETIME, shown });
        self.show_social(guest);
        self.inform(host, format_args!("You have invited {name}."));
        Ok(())
    }

    pub(super) fn answer(&mut self, guest: CharacterId, accept: bool) -> SocialResult {
        let PendingInvitation { host, guild, .. } =
            self.withdraw(guest).ok_or(SocialError::NoInvitation)?;
        match guild {
            _ if !accept => {
                let text = format!("{} has declined your invitation.", self.players[guest].name);
                self.inform(host, text);
                Ok(())
            }
            Some(guild) => self.queue_write(guest, WriteRequest::Join { guild, host }),
            None => self.join_party(guest, host),
        }
    }

    pub(super) fn expire_invitations(&mut self) {
        let is_over = |invitation: &PendingInvitation| invitation.expires <= self.now;
        for guest in self.players.matching(|one| one.invitation.as_ref().is_some_and(is_over)) {
            let text = format!("{} did not answer your invitation.", self.players[guest].name);
            if let Some(PendingInvitation { host, .. }) = self.withdraw(guest) {
                self.inform(host, text);
            }
        }
    }

    pub(super) fn withdraw(&mut self, guest: CharacterId) -> Option<PendingInvitation> {
        self.players[guest].invitation.take().inspect(|_| self.show_social(guest))
    }
}
