//! Which of the processes in a capture is the game.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use itertools::Itertools;

use super::{
    cells::FrameRow,
    error::{CaptureError, Result, counted, quoted},
};

/// These present at every refresh of the screen, so often more than the game does.
const COMPOSITORS: [&str; 6] =
    ["dwm", "gamescope", "gnome-shell", "kwin_wayland", "kwin_x11", "windowserver"];

const MAX_LISTED: usize = 8;

struct ProcessFrames {
    name: String,
    frames: usize,
}

/// The name and the rows of the process that is wanted, by name or id, or else of the busiest.
pub(super) fn choose(
    mut rows: Vec<FrameRow>,
    wanted: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<(Option<String>, Vec<FrameRow>)> {
    let wanted = wanted.filter(|name| !name.is_empty());
    if rows.iter().all(|row| row.process.is_empty()) {
        // One --process serves every file of a command, so this is no error.
        if wanted.is_some() {
            notes.push("took every frame, since the file names no processes".to_owned());
        }
        return Ok((None, rows));
    }
    let processes = busiest_first(&rows);
    if let Some(wanted) = wanted {
        let name = normalised(wanted);
        rows.retain(|row| normalised(&row.process) == name || row.process_id == wanted);
        if rows.is_empty() {
            let hint = format!("pass --process with one of {}", listed(&processes));
            return Err(CaptureError::new(format!("it has no process {}; {hint}", quoted(wanted))));
        }
    } else {
        let name = normalised(&likely_game(&processes, notes).name);
        rows.retain(|row| normalised(&row.process) == name);
    }
    let ids: BTreeSet<&str> =
        rows.iter().map(|row| row.process_id.as_str()).filter(|id| !id.is_empty()).collect();
    if ids.len() > 1 {
        let some = ids.iter().copied().take(MAX_LISTED).map(quoted).join(", ");
        let took = format!("took {} processes of one name together", ids.len());
        notes.push(format!("{took}; --process also takes an id, such as {some}"));
    }
    let name = rows.first().map(|row| row.process.clone()).filter(|name| !name.is_empty());
    Ok((name, rows))
}

/// Windows ignores case, and people leave the extension out.
fn normalised(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

fn is_compositor(process: &ProcessFrames) -> bool {
    COMPOSITORS.contains(&normalised(&process.name).as_str())
}

/// Equals keep the file's order.
fn busiest_first(rows: &[FrameRow]) -> Vec<ProcessFrames> {
    let mut processes: Vec<ProcessFrames> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for row in rows {
        let position = *positions.entry(normalised(&row.process)).or_insert(processes.len());
        if position == processes.len() {
            processes.push(ProcessFrames { name: row.process.clone(), frames: 0 });
        }
        processes[position].frames += usize::from(row.frame_ms.is_some());
    }
    processes.sort_by_key(|process| Reverse(process.frames));
    processes
}

/// `processes` is not empty.
fn likely_game<'a>(processes: &'a [ProcessFrames], notes: &mut Vec<String>) -> &'a ProcessFrames {
    let game = processes.iter().find(|process| process.frames > 0 && !is_compositor(process));
    let chosen = game.unwrap_or(&processes[0]);
    let name = quoted(&chosen.name);
    if is_compositor(chosen) {
        notes.push(format!("took {name}, the desktop compositor, since no game has frames"));
    } else if processes.len() > 1 {
        let has_compositor = processes.iter().any(is_compositor);
        let aside = if has_compositor { " but for the desktop compositor" } else { "" };
        let all = listed(processes);
        notes.push(format!("took {name}, the busiest{aside}; --process chooses among {all}"));
    }
    chosen
}

fn listed(processes: &[ProcessFrames]) -> String {
    let entry = |ProcessFrames { name, frames }: &ProcessFrames| {
        format!("{} ({})", quoted(name), counted(*frames, "frame"))
    };
    let unlisted = processes.len().saturating_sub(MAX_LISTED);
    let more = (unlisted > 0).then(|| format!("and {unlisted} more"));
    processes.iter().take(MAX_LISTED).map(entry).chain(more).join(", ")
}
