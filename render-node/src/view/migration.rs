//! A view's part in its session's migration to another node, and its hand-off to another world.

use std::time::{Duration, Instant};

use protocol::{
    Signed,
    calls::world::DisconnectReason,
    channel::{CloseReason, ToPage},
    ticket::{Handoff, Ticket},
};
use replica::Avatar;

use super::PageChannel;

/// How long after a page was asked to migrate the loss of the seat counts as that migration.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(15);

/// How long the picture goes on after that, for a page that has yet to show the new node's.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct MigrationState {
    /// One for another node, until the page has been given it.
    pub(super) ticket: Option<Signed<Ticket>>,
    /// Whether the next world's seat is awaited. The old world's picture goes on meanwhile.
    pub(super) is_handing_off: bool,
    ticket_sent: Option<Instant>,
    /// When another node took the seat on an orchestrator's order.
    pub(super) migrated: Option<Instant>,
}

impl MigrationState {
    pub(super) fn send_ticket(&mut self, page: &mut impl PageChannel, now: Instant) {
        if self.ticket.take().is_some_and(|ticket| page.try_send(|| ToPage::Move { ticket })) {
            self.ticket_sent = Some(now);
        }
    }

    /// The next world and its ticket, the first time that there is one.
    pub(super) fn begin_handoff(&mut self, avatar: &Avatar) -> Option<Handoff> {
        let handoff = avatar.handoff.as_ref().filter(|_| !self.is_handing_off)?;
        self.is_handing_off = true;
        Some(handoff.clone())
    }

    /// Why the stream must end for what has become of its seat, if it must.
    pub(super) fn close_reason(&mut self, avatar: &Avatar, now: Instant) -> Option<CloseReason> {
        let is_recent = |sent: Instant| now < sent + MIGRATION_TIMEOUT;
        let is_expected = self.migrated.is_some() || self.ticket_sent.is_some_and(is_recent);
        match avatar.unseated.filter(|_| !self.is_handing_off)? {
            DisconnectReason::Replaced if is_expected => {
                let migrated = *self.migrated.get_or_insert(now);
                (now > migrated + LINGER).then_some(CloseReason::Replaced)
            }
            DisconnectReason::Replaced => Some(CloseReason::Replaced),
            DisconnectReason::Removed => Some(CloseReason::WorldLost),
            DisconnectReason::Kicked => Some(CloseReason::Kicked),
            DisconnectReason::SignedOut => Some(CloseReason::SignedOut),
        }
    }
}
