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

use super::{Problem, Result, State, worlds::start_world};

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct FrameFilter {
    /// The frames of one session alone.
    session: Option<String>,
}

/// The last 20 seconds of each stream's frames.
#[utoipa::path(get, path = "/admin/frames", params(FrameFilter), security(("admin" = [])),
    responses((status = 200, content_type = "text/csv", body = String)))]
pub(super) async fn frames(state: State, Query(filter): Query<FrameFilter>) -> Result<Response> {
    let mut streams = state.fleet.lock().recent_frames();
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
    let rows = streams.iter().flat_map(|(id, frames)| frames.iter().map(move |frame| (id, frame)));
    for (session, frame) in rows {
        let frame = FrameCost { gpu_ms: frame.gpu_ms.filter(|_| frame.is_timed), ..*frame };
        let time_ms = u128::from(frame.slot) * FRAME_INTERVAL.as_nanos() / 1_000_000;
        let totals =
            cells([Some(frame.frame_ms), Some(frame.total_cpu_ms()), frame.total_gpu_ms()]);
        let [width, height] = frame.size;
        let late = u8::from(frame.is_late());
        let parts = cells(frame.cpu_ms.map(Some));
        let passes = cells(frame.gpu_ms.map_or([None; GpuPass::COUNT], |passes| passes.map(Some)));
        let FrameCost { bytes, memory_bytes, quality, crowd, .. } = frame;
        _ = write!(text, "{session},{time_ms}{totals},{late},{bytes},{memory_bytes},");
        _ = writeln!(text, "{width},{height},{quality},{crowd}{parts}{passes}");
    }
    Ok(csv(text))
}

/// The last minute of the world's ticks.
#[utoipa::path(get, path = "/admin/ticks", security(("admin" = [])),
    responses((status = 200, content_type = "text/csv", body = String)))]
pub(super) async fn ticks(state: State) -> Result<Response> {
    let mut text = format!("time_ms,frame_ms{}\n", columns("", TickPart::NAMES));
    for tick in state.bus.call(Route::Engine(start_world(&state)?), RecentTicks).await? {
        let parts = cells(tick.parts_ms.map(Some));
        _ = writeln!(text, "{},{:.3}{parts}", tick.time_ms, tick.tick_ms);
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
