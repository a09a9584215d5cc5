//! Which of the processes in a capture is the game.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use super::{
    error::{ParseError, counted, quoted},
    row::FrameRow,
};

/// These present at every refresh of the screen, so often more than the game does.
const COMPOSITORS: [&str; 6] =
    ["dwm", "gamescope", "gnome-shell", "kwin_wayland", "kwin_x11", "windowserver"];

const MAX_LISTED: usize = 8;

struct Process {
    name: String,
    frames: usize,
}

/// The name and the rows of the process that is wanted, by name or id, or else of the busiest.
pub(super) fn choose(
    mut rows: Vec<FrameRow>,
    wanted: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<(Option<String>, Vec<FrameRow>), ParseError> {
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
            return Err(ParseError::new(format!(
                "it has no process {}; pass --process with one of {}",
                quoted(wanted),
                listed(&processes)
            )));
        }
    } else {
        let name = normalised(&likely_game(&processes, notes).name);
        rows.retain(|row| normalised(&row.process) == name);
    }
    let ids: BTreeSet<&str> =
        rows.iter().map(|row| row.process_id.as_str()).filter(|id| !id.is_empty()).collect();
    if ids.len() > 1 {
        let some: Vec<String> = ids.iter().copied().take(MAX_LISTED).map(quoted).collect();
        notes.push(format!(
            "took {} processes of one name together; --process also takes an id, such as {}",
            ids.len(),
            some.join(", ")
        ));
    }
    let name = rows.first().map(|row| row.process.clone()).filter(|name| !name.is_empty());
    Ok((name, rows))
}

/// Windows ignores case, and people leave the extension out.
fn normalised(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

fn is_compositor(process: &Process) -> bool {
    COMPOSITORS.contains(&normalised(&process.name).as_str())
}

/// Equals keep the file's order.
fn busiest_first(rows: &[FrameRow]) -> Vec<Process> {
    let mut processes: Vec<Process> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for row in rows {
        let position = *positions.entry(normalised(&row.process)).or_insert(processes.len());
        if position == processes.len() {
            processes.push(Process { name: row.process.clone(), frames: 0 });
        }
        processes[position].frames += usize::from(row.frame_ms.is_some());
    }
    processes.sort_by_key(|process| Reverse(process.frames));
    processes
}

/// `processes` is not empty.
fn likely_game<'a>(processes: &'a [Process], notes: &mut Vec<String>) -> &'a Process {
    let game = processes.iter().find(|process| process.frames > 0 && !is_compositor(process));
    let chosen = game.unwrap_or(&processes[0]);
    let name = quoted(&chosen.name);
    if is_compositor(chosen) {
        notes.push(format!("took {name}, the desktop compositor, since no game has frames"));
    } else if processes.len() > 1 {
        let aside = if processes.iter().any(is_compositor) {
            " but for the desktop compositor"
        } else {
            ""
        };
        notes.push(format!(
            "took {name}, the busiest{aside}; --process chooses among {}",
            listed(processes)
        ));
    }
    chosen
}

fn listed(processes: &[Process]) -> String {
    let mut entries: Vec<String> = processes
        .iter()
        .take(MAX_LISTED)
        .map(|process| format!("{} ({})", quoted(&process.name), counted(process.frames, "frame")))
        .collect();
    if processes.len() > MAX_LISTED {
        entries.push(format!("and {} more", processes.len() - MAX_LISTED));
    }
    entries.join(", ")
}
