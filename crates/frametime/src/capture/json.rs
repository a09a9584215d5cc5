//! CapFrameX's JSON, which holds an array of times for each run.

use serde_json::Value;

use super::{
    cells::{FrameRow, is_missing, is_time, number},
    error::{CaptureError, Result, quoted},
    header::{CPU_MS, GPU_MS, SHOWN_MS, key},
};

pub(super) fn read(text: &str, notes: &mut Vec<String>) -> Result<Vec<FrameRow>> {
    let session: Value = serde_json::from_str(text).map_err(|error| {
        let message = format!("it is not valid JSON: {error}; save the capture again");
        CaptureError::at(error.line(), message)
    })?;
    let Some(runs) = field(&session, &["runs"]).and_then(Value::as_array) else {
        return Err(CaptureError::new(
            "it has no Runs[].CaptureData.MsBetweenPresents; give JSON from CapFrameX, or CSV",
        ));
    };
    let process = field(&session, &["info"]).and_then(|info| field(info, &["processname"]));
    let process = process.and_then(Value::as_str).unwrap_or_default().trim();
    let mut rows = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let path = format!("Runs[{index}].CaptureData.MsBetweenPresents");
        let Some(times) = series(run, &["msbetweenpresents"]) else {
            let message = format!("{path} is not a list of times; remove that run");
            return Err(CaptureError::new(message));
        };
        // A series of another length cannot be matched to the frames.
        let beside = |names: &[&str]| series(run, names).filter(|part| part.len() == times.len());
        let shown = beside(&SHOWN_MS);
        let cpu = beside(&CPU_MS);
        let gpu = beside(&GPU_MS);
        for (frame, value) in times.iter().enumerate() {
            let frame_ms = time_of(value);
            if frame_ms.is_none() && !value.is_null() && !value.as_str().is_some_and(is_missing) {
                return Err(CaptureError::new(format!(
                    "{path}[{frame}] is {}, not a frame time; write milliseconds from 0, or null",
                    quoted(&value.to_string())
                )));
            }
            rows.push(FrameRow {
                process: process.to_owned(),
                process_id: String::new(),
                frame_ms,
                shown_ms: shown.and_then(|part| time_of(&part[frame])),
                cpu_ms: cpu.and_then(|part| time_of(&part[frame])),
                gpu_ms: gpu.and_then(|part| time_of(&part[frame])),
            });
        }
    }
    if runs.len() > 1 {
        notes.push(format!("took its {} runs together", runs.len()));
    }
    Ok(rows)
}

fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let fields = object.as_object()?;
    names.iter().find_map(|wanted| {
        fields.iter().find(|(name, _)| key(name).as_str() == *wanted).map(|(_, value)| value)
    })
}

fn series<'a>(run: &'a Value, names: &[&str]) -> Option<&'a [Value]> {
    field(field(run, &["capturedata"])?, names)?.as_array().map(Vec::as_slice)
}

fn time_of(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str().and_then(number)).filter(|ms| is_time(*ms))
}
