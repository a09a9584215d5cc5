//! Frames and ticks as CSV, which `realmcast profile` reads. Every cell is a number or a fixed word.

use std::fmt::Write;

use axum::{
    extract::Query,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use bus::Route;
use protocol::{
    calls::world::RecentTicks,
    cost::{CpuPart, FRAME_INTERVAL, FrameCost, GpuPass, TickPart},
};
use serde::Deserialize;

use super::{Problem, State};

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// The frames of one session alone.
    session: Option<String>,
}

/// The last 20 seconds of each stream's frames.
#[utoipa::path(get, path = "/admin/frames", params(Filter), security(("admin" = [])),
    responses((status = 200, content_type = "text/csv", body = String)))]
pub(super) async fn frames(
    shared: State,
    Query(filter): Query<Filter>,
) -> Result<Response, Problem> {
    let mut streams = shared.usher.fleet.lock().recent_frames();
    if let Some(wanted) = filter.session {
        streams.retain(|session, _| session.to_string() == wanted);
        if streams.is_empty() {
            return Err(Problem::bad_request(format!("No session {wanted:?} has a stream.")));
        }
    }
    let parts = columns("cpu_", CpuPart::NAMES);
    let passes = columns("gpu_", GpuPass::NAMES);
    let mut text = format!(
        "session,time_ms,frame_ms,cpu_ms,gpu_ms,late,bytes,memory_bytes,width,height,quality,crowd{parts}{passes}\n"
    );
    for (session, frame) in streams
        .iter()
        .flat_map(|(session, frames)| frames.iter().map(move |frame| (session, frame)))
    {
        let frame = FrameCost { gpu_ms: frame.gpu_ms.filter(|_| frame.is_timed), ..*frame };
        let time_ms = u128::from(frame.slot) * FRAME_INTERVAL.as_nanos() / 1_000_000;
        let totals =
            cells([Some(frame.frame_ms), Some(frame.total_cpu_ms()), frame.total_gpu_ms()]);
        let [width, height] = frame.size;
        let late = u8::from(frame.is_late());
        let parts = cells(frame.cpu_ms.map(Some));
        let passes = cells(frame.gpu_ms.map_or([None; GpuPass::COUNT], |passes| passes.map(Some)));
        _ = write!(
            text,
            "{session},{time_ms}{totals},{late},{},{},",
            frame.bytes, frame.memory_bytes
        );
        _ = writeln!(text, "{width},{height},{},{}{parts}{passes}", frame.quality, frame.crowd);
    }
    Ok(csv(text))
}

/// The last minute of the world's ticks.
#[utoipa::path(get, path = "/admin/ticks", security(("admin" = [])),
    responses((status = 200, content_type = "text/csv", body = String)))]
pub(super) async fn ticks(shared: State) -> Result<Response, Problem> {
    let mut text = format!("time_ms,frame_ms{}\n", columns("", TickPart::NAMES));
    for tick in shared.bus.call(Route::Engine(shared.world()?), RecentTicks).await? {
        _ = writeln!(
            text,
            "{},{:.3}{}",
            tick.time_ms,
            tick.tick_ms,
            cells(tick.parts_ms.map(Some))
        );
    }
    Ok(csv(text))
}

fn columns<const N: usize>(prefix: &str, names: [&str; N]) -> String {
    names.map(|name| format!(",{prefix}{name}_ms")).concat()
}

fn cells<const N: usize>(times_ms: [Option<f32>; N]) -> String {
    times_ms.map(|ms| ms.map_or_else(|| ",".to_owned(), |ms| format!(",{ms:.3}"))).concat()
}

fn csv(text: String) -> Response {
    ([(CONTENT_TYPE, "text/csv; charset=utf-8")], text).into_response()
}
