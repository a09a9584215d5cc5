//! The world's functions on the bus.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use content::ZoneLayout;
use protocol::{
    EngineId, REGION_METRES, SessionId, ZoneId,
    api::ZoneStatus,
    calls::world::{
        AdminOrder, AdminOutcome, Administer, Attach, Attached, AwaitNews, Detach, ListSessions,
        ListZones, ModeratorAction, OpenLink, RecentTicks, SessionSummary, Submit, Survey, Vitals,
        WorldError, ZoneSpec,
    },
    ticket::TicketKind,
};

use super::shared::WorldShared;
use crate::realm::{Event, FIRST_COPY};

type WorldResult<T> = Result<T, WorldError>;

pub(super) fn serve(shared: &Arc<WorldShared>) {
    let bus = &shared.bus;
    bus.serve_with(shared, |shared, caller, OpenLink { pack }| async move {
        if pack != shared.pack.hash() {
            return Err(WorldError::OtherPack);
        }
        Ok(shared.io.router.open(caller, shared.link_address))
    });
    bus.serve_with(shared, attach);
    bus.serve_with(shared, detach);
    bus.serve_with(shared, submit);
    bus.serve_with(shared, |shared, caller, AwaitNews { link }| async move {
        if !shared.io.router.is_held_by(link, caller) {
            return Err(WorldError::NoSuchLink);
        }
        shared.io.router.await_news(link).await
    });
    bus.serve_with(shared, list_sessions);
    bus.serve_with(shared, list_zones);
    bus.serve_with(shared, administer);
    bus.serve_with(shared, |shared, _, survey: Survey| async move {
        shared.io.inbox.inspect(move |realm| realm.survey(&survey)).await.flatten()
    });
    bus.serve_with(shared, |shared, _, RecentTicks| async move { shared.metrics.recent_ticks() });
    bus.serve_with(
        shared,
        |shared, _, Vitals { after }| async move { shared.metrics.vitals(after) },
    );
}

/// A join begins here. The realm answers in the tick in which the character has been claimed.
async fn attach(shared: Arc<WorldShared>, caller: EngineId, call: Attach) -> WorldResult<Attached> {
    if !shared.io.router.is_held_by(call.link, caller) {
        return Err(WorldError::NoSuchLink);
    }
    let ticket = shared.bus.redeem(&call.ticket, |ticket| ticket.node == caller)?;
    let seat = (call.link, call.seat);
    let character = ticket.character;
    let answer = {
        // Held until the event is queued, so that a sign-out is seen here or comes after it.
        let sign_outs = shared.sign_outs.lock();
        if ticket.kind != TicketKind::Join && sign_outs.is_barred(character, Instant::now()) {
            return Err(WorldError::Unavailable("the character's sign-in has ended".into()));
        }
        let answer = shared.io.router.await_answer(seat)?;
        shared.io.inbox.offer(match ticket.kind {
            TicketKind::Join => {
                Event::Attach { seat, character, session: SessionId::random(), zone: ticket.zone }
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

async fn detach(
    shared: Arc<WorldShared>,
    caller: EngineId,
    Detach { link, seat, log_out }: Detach,
) {
    if shared.io.router.is_held_by(link, caller) {
        shared.io.router.forget((link, seat));
        shared.io.inbox.post(Event::Detach { seat: (link, seat), log_out });
    }
}

/// A command that finds no room is not confirmed, so the page sends it again when it next attaches.
async fn submit(shared: Arc<WorldShared>, caller: EngineId, call: Submit) {
    let Submit { link, seat, id, command } = call;
    if shared.io.router.is_held_by(link, caller) {
        _ = shared.io.inbox.offer(Event::Command { seat: (link, seat), id, command });
    }
}

async fn list_sessions(
    shared: Arc<WorldShared>,
    _: EngineId,
    _: ListSessions,
) -> Vec<SessionSummary> {
    let summaries = shared.io.inbox.inspect(|realm| realm.summaries()).await;
    let with_node = |(summary, link): (SessionSummary, Option<_>)| SessionSummary {
        node: link.and_then(|link| shared.io.router.holder(link)),
        ..summary
    };
    summaries.unwrap_or_default().into_iter().map(with_node).collect()
}

async fn list_zones(shared: Arc<WorldShared>, _: EngineId, _: ListZones) -> Vec<ZoneStatus> {
    let mut times: Vec<_> = shared.metrics.recent_ticks().iter().map(|cost| cost.tick_ms).collect();
    times.sort_by(f32::total_cmp);
    let percentile =
        |percent: usize| times.get(times.len() * percent / 100).copied().unwrap_or(0.0);
    let rest = ZoneStatus {
        world: shared.bus.id().to_string(),
        region_metres: REGION_METRES,
        tick_p50_ms: percentile(50),
        tick_p99_ms: percentile(99),
        ..Default::default()
    };
    shared.io.inbox.inspect(move |realm| realm.statuses(&rest)).await.unwrap_or_default()
}

async fn administer(
    shared: Arc<WorldShared>,
    _: EngineId,
    call: Administer,
) -> WorldResult<AdminOutcome> {
    let io = &shared.io;
    let Administer(signed) = call;
    let order = shared.bus.redeem(&signed, |_| true)?;
    match order {
        AdminOrder::RemoveTesters => io.inbox.offer(Event::RemoveTesters)?,
        AdminOrder::Announce(text) => io.inbox.offer(Event::Announce(text))?,
        AdminOrder::OpenZone(spec) => {
            return open_zone(&shared, spec).await.map(AdminOutcome::Opened);
        }
        AdminOrder::Act(character, act) => {
            let needs_commit =
                matches!(act, ModeratorAction::Teleport { .. } | ModeratorAction::Grant { .. });
            if matches!(act, ModeratorAction::SignOut { .. }) {
                shared.sign_outs.lock().note(character, Instant::now());
            }
            let (order, answer) = io.router.await_act();
            io.inbox.offer(Event::Act { order, character, act })?;
            answer.await.map_err(|_| WorldError::Unavailable("it is stopping".into()))??;
            if needs_commit {
                io.journal.flushed().await;
            }
        }
    }
    Ok(AdminOutcome::Done)
}

/// Opens a load test's field.
async fn open_zone(shared: &WorldShared, spec: ZoneSpec) -> WorldResult<ZoneId> {
    let pack = shared.pack.clone();
    let wanted = spec.clone();
    let layout = tokio::task::spawn_blocking(move || ZoneLayout::new(&pack, &wanted)).await;
    let layout = layout.ok().flatten().map(Arc::new);
    if layout.is_none() {
        return Err(WorldError::NoSuchZone(format!("\"{}\" at that size", spec.name)));
    }
    let next = |id: u16| (id < FIRST_COPY).then_some(id + 1);
    let id = shared.next_zone.try_update(Ordering::Relaxed, Ordering::Relaxed, next);
    let id = ZoneId(id.map_err(|_| WorldError::Full)?);
    shared.io.inbox.offer(Event::OpenZone { id, spec, temporary: true, layout })?;
    // An inspection runs after every event that was posted before it.
    let is_open = shared.io.inbox.inspect(move |realm| realm.has_zone(id)).await;
    if is_open == Some(true) { Ok(id) } else { Err(WorldError::Full) }
}
