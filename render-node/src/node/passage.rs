//! A stream's part in its session's changes of world and of node.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use protocol::{
    calls::world::{Crossing, Unseated},
    channel::{CloseReason, ToPage},
};
use replica::{Avatar, ConnectError};
use tokio::task::JoinSet;

use super::{Node, hud::Page, seats::Tie, view::View};

/// How long after a page was told to move the loss of the seat counts as that move.
const MOVING: Duration = Duration::from_secs(15);

/// How long the picture goes on after that, for a page that has yet to show the new node's.
const LINGERING: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Passage {
    /// The attachment to the next world, while it is being made. The old world's picture goes on.
    crossing: JoinSet<Result<Tie, ConnectError>>,
    told_to_move: Option<Instant>,
    moved: Option<Instant>,
}

impl Passage {
    /// Whether the session has gone on to another node at an orchestrator's wish.
    pub(super) fn has_moved(&self) -> bool {
        self.moved.is_some()
    }

    pub(super) fn pass_on_move(&mut self, view: &View, page: &mut impl Page, now: Instant) {
        let ticket = view.move_ticket.lock().take();
        if ticket.is_some_and(|ticket| page.tell(|| ToPage::Move { ticket })) {
            self.told_to_move = Some(now);
        }
    }

    /// Follows the seat's fate, and returns why the stream must end, if it must.
    pub(super) fn follow(
        &mut self,
        node: &Arc<Node>,
        tie: &Tie,
        avatar: &mut Avatar,
        now: Instant,
    ) -> Option<CloseReason> {
        if let Some(Crossing { world, ticket }) = avatar.crossing.take() {
            let node = node.clone();
            self.crossing.spawn(async move {
                Tie::attach(node.seats.connection(world).await?, ticket).await
            });
        }
        match avatar.unseated {
            _ if !self.crossing.is_empty() => None,
            Some(Unseated::Replaced)
                if self.has_moved()
                    || self.told_to_move.is_some_and(|told| now < told + MOVING) =>
            {
                (now > *self.moved.get_or_insert(now) + LINGERING).then_some(CloseReason::Replaced)
            }
            Some(Unseated::Replaced) => Some(CloseReason::Replaced),
            Some(Unseated::Removed) => Some(CloseReason::WorldLost),
            Some(Unseated::Kicked) => Some(CloseReason::Kicked),
            None => tie.connection.is_closed().then_some(CloseReason::WorldLost),
        }
    }

    /// Waits for a crossing to end, with the seat in the next world if it worked. It is safe to cancel.
    pub(super) async fn arrival(&mut self) -> Option<Tie> {
        let Some(outcome) = self.crossing.join_next().await else {
            return std::future::pending().await;
        };
        outcome
            .ok()?
            .inspect_err(
                |error| tracing::warn!(%error, "a session could not cross to another world"),
            )
            .ok()
    }
}
