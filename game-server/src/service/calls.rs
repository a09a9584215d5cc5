//! The world's functions on the bus.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
    time::Instant,
};

use bus::Bus;
use content::ZoneLayout;
use protocol::{
    EngineId, SessionId, ZoneId,
    api::ZoneStatus,
    calls::world::{
        AdminOrder, AdminOutcome, Administer, Attach, Attached, AwaitNews, Detach, LinkGrant,
        ListSessions, ListZones, ModeratorAction, OpenLink, RecentTicks, SeatUpdates,
        SessionSummary, Submit, Survey, Vitals, WorldError,
    },
    ticket::TicketKind,
};

use super::shared::WorldShared;
use crate::realm::{Event, FIRST_COPY};

#[derive(Clone)]
struct WorldCalls {
    shared: Arc<WorldShared>,
    next_zone: Arc<AtomicU16>,
}

/// `lasting_zones` is how many zone ids are taken already.
pub(super) fn serve(bus: &Bus, shared: &Arc<WorldShared>, lasting_zones: u16) {
    let calls =
        WorldCalls { shared: shared.clone(), next_zone: Arc::new(AtomicU16::new(lasting_zones)) };
    bus.serve_with(&calls, WorldCalls::open_link);
    bus.serve_with(&calls, WorldCalls::attach);
    bus.serve_with(&calls, WorldCalls::detach);
    bus.serve_with(&calls, WorldCalls::submit);
    bus.serve_with(&calls, WorldCalls::await_news);
    bus.serve_with(&calls, WorldCalls::list_sessions);
    bus.serve_with(&calls, WorldCalls::list_zones);
    bus.serve_with(&calls, WorldCalls::administer);
    bus.serve_with(shared, |shared, _, survey: Survey| async move {
        shared.io.inbox.inspect(move |realm| realm.survey(&survey)).await.flatten()
    });
    bus.serve_with(shared, |shared, _, RecentTicks| async move { shared.metrics.recent_ticks() });
    bus.serve_with(&calls, |calls, _, Vitals { after }| async move {
        calls.shared.metrics.vitals(after)
    });
}

impl WorldCalls {
    async fn open_link(
        self,
        caller: EngineId,
        OpenLink { pack }: OpenLink,
    ) -> Result<LinkGrant, WorldError> {
        if pack != self.shared.pack.hash() {
            return Err(WorldError::OtherPack);
        }
        Ok(self.shared.io.router.open(caller, self.shared.link_address))
    }
    async fn attach(
        self,
        caller: EngineId,
        Attach { ticket, link, seat }: Attach,
    ) -> Result<Attached, WorldError> {
        self.check_holder(caller, link)?;
        let ticket = self.shared.bus.redeem(&ticket, |ticket| ticket.node == caller)?;
        let seat = (link, seat);
        let character = ticket.character;
        let zone = ticket.zone;
        let answer = {
            // Held until the event is in line, so that a sign-out is seen here or comes after it.
            let sign_outs = self.shared.sign_outs.lock();
            if ticket.kind != TicketKind::Join && sign_outs.is_barred(character, Instant::now()) {
                return Err(WorldError::Unavailable("the character's sign-in has ended".into()));
            }
            let answer = self.shared.io.router.await_answer(seat)?;
            self.offer(match ticket.kind {
                TicketKind::Join => {
                    Event::Attach { seat, character, session: SessionId::random(), zone }
                }
                TicketKind::Move(session) => Event::Reseat { seat, character, session },
                TicketKind::Handoff { session, last_command } => {
                    Event::Resume { seat, character, session, last_command }
                }
            })?;
            answer
        };
        answer.await.map_err(|_| WorldError::NoSuchLink)?
    }

    async fn detach(self, caller: EngineId, Detach { link, seat, log_out }: Detach) {
        if self.check_holder(caller, link).is_ok() {
            self.shared.io.router.forget((link, seat));
            self.shared.io.inbox.post(Event::Detach { seat: (link, seat), log_out });
        }
    }

    /// A command that finds no room is not confirmed, so the page sends it again when it next attaches.
    async fn submit(self, caller: EngineId, Submit { link, seat, id, command }: Submit) {
        _ = self
            .check_holder(caller, link)
            .and_then(|()| self.offer(Event::Command { seat: (link, seat), id, command }));
    }

    async fn await_news(
        self,
        caller: EngineId,
        AwaitNews { link }: AwaitNews,
    ) -> Result<SeatUpdates, WorldError> {
        self.check_holder(caller, link)?;
        self.shared.io.router.await_news(link).await
    }

    async fn list_sessions(self, _: EngineId, _: ListSessions) -> Vec<SessionSummary> {
        let summaries = self.shared.io.inbox.inspect(|realm| realm.summaries()).await;
        let with_node = |(summary, link): (SessionSummary, Option<_>)| SessionSummary {
            node: link.and_then(|link| self.shared.io.router.holder(link)),
            ..summary
        };
        summaries.unwrap_or_default().into_iter().map(with_node).collect()
    }

    async fn list_zones(self, _: EngineId, _: ListZones) -> Vec<ZoneStatus> {
        let mut times: Vec<_> =
            self.shared.metrics.recent_ticks().iter().map(|cost| cost.tick_ms).collect();
        times.sort_by(f32::total_cmp);
        let [tick_p50_ms, tick_p99_ms] =
            [50, 99].map(|percent| times.get(times.len() * percent / 100).copied().unwrap_or(0.0));
        let world = self.shared.bus.id().to_string();
        let rest = ZoneStatus {
            world,
            region_metres: protocol::REGION_METRES,
            tick_p50_ms,
            tick_p99_ms,
            ..Default::default()
        };
        self.shared.io.inbox.inspect(move |realm| realm.statuses(&rest)).await.unwrap_or_default()
    }

    async fn administer(
        self,
        _: EngineId,
        Administer(order): Administer,
    ) -> Result<AdminOutcome, WorldError> {
        match self.shared.bus.redeem(&order, |_| true)? {
            AdminOrder::RemoveTesters => {
                self.offer(Event::RemoveTesters).map(|()| AdminOutcome::Done)
            }
            AdminOrder::Announce(text) => {
                self.offer(Event::Announce(text)).map(|()| AdminOutcome::Done)
            }
            AdminOrder::Act(character, act) => {
                let changes_it =
                    matches!(act, ModeratorAction::Teleport { .. } | ModeratorAction::Grant { .. });
                if matches!(act, ModeratorAction::SignOut { .. }) {
                    self.shared.sign_outs.lock().note(character, Instant::now());
                }
                let (order, answer) = self.shared.io.router.await_act();
                self.offer(Event::Act { order, character, act })?;
                answer.await.map_err(|_| WorldError::Unavailable("it is stopping".into()))??;
                if changes_it {
                    self.shared.io.journal.flushed().await;
                }
                Ok(AdminOutcome::Done)
            }
            AdminOrder::OpenZone(spec) => {
                let pack = self.shared.pack.clone();
                let wanted = spec.clone();
                let layout = tokio::task::spawn_blocking(move || ZoneLayout::new(&pack, &wanted))
                    .await
                    .ok()
                    .flatten();
                let layout = layout.ok_or_else(|| {
                    WorldError::NoSuchZone(format!("\"{}\" at that size", spec.name))
                })?;
                let id = self.next_zone.try_update(Ordering::Relaxed, Ordering::Relaxed, |id| {
                    (id < FIRST_COPY).then_some(id + 1)
                });
                let id = ZoneId(id.map_err(|_| WorldError::Full)?);
                self.offer(Event::OpenZone {
                    id,
                    spec,
                    temporary: true,
                    layout: Some(Arc::new(layout)),
                })?;
                // An enquiry is answered after every event that was posted before it.
                let is_open = self.shared.io.inbox.inspect(move |realm| realm.has_zone(id)).await;
                if is_open == Some(true) {
                    Ok(AdminOutcome::Opened(id))
                } else {
                    Err(WorldError::Full)
                }
            }
        }
    }

    fn check_holder(&self, caller: EngineId, link: protocol::LinkId) -> Result<(), WorldError> {
        if self.shared.io.router.holder(link) == Some(caller) {
            Ok(())
        } else {
            Err(WorldError::NoSuchLink)
        }
    }

    fn offer(&self, event: Event) -> Result<(), WorldError> {
        if self.shared.io.inbox.offer(event) {
            Ok(())
        } else {
            Err(WorldError::Unavailable("it is overloaded".into()))
        }
    }
}
