//! `realmcast content`, and reading a pack from a folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::{Args, Subcommand};
use content::{Pack, PackFiles, Problems, closest_match, model::Model};
use protocol::Size;
use renderer::Gpu;
use serde_json::json;

use crate::{
    content_zone::{self, RouteArguments, SnapshotArguments},
    output::{BadInput, CommandResult, ExitStatus, Output, ensure_folder, unwritable},
    table::fields,
};

#[derive(Subcommand)]
pub(crate) enum ContentCommand {
    /// Report every problem in a content pack
    Check { dir: PathBuf },
    /// Write the bundled game out, as the start of a pack of your own
    Export {
        /// A folder that is empty, or does not exist yet
        dir: PathBuf,
    },
    /// Draw a model, framed to fit
    Preview(PreviewArguments),
    /// Find the way that a character would walk between two points of a zone
    Route(RouteArguments),
    /// Draw a zone from a point
    Snapshot(SnapshotArguments),
}

#[derive(Args)]
pub(crate) struct PreviewArguments {
    /// A .glb or .gltf file, or a .toml model of parts
    model: PathBuf,
    /// The PNG file to write
    #[arg(long, value_name = "FILE.png")]
    out: PathBuf,
    /// The animation to pose it by [default: at rest]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// How far into the animation
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    time: f32,
    #[arg(long, value_name = "WxH", default_value = "768x768")]
    size: Size,
}

pub(crate) fn run(command: ContentCommand, output: Output) -> CommandResult {
    match command {
        ContentCommand::Check { dir } => match read_pack(&dir) {
            Ok(Pack { notes, .. }) => {
                output.succeed(&json!({ "problems": [], "notes": notes }), || {
                    let verdict =
                        if notes.is_empty() { "No problems." } else { "It plays, but see above." };
                    notes
                        .iter()
                        .map(|note| format!("note: {note}\n"))
                        .chain([verdict.to_owned()])
                        .collect::<String>()
                })
            }
            Err(problems) => Ok(report_problems(&problems, output)),
        },
        ContentCommand::Export { dir } => export(&dir, output),
        ContentCommand::Preview(arguments) => preview(arguments, output),
        ContentCommand::Route(arguments) => content_zone::route(&arguments, output),
        ContentCommand::Snapshot(arguments) => content_zone::snapshot(&arguments, output),
    }
}

/// Reads a pack, and checks that its scripts load too.
pub(crate) fn read_pack(dir: &Path) -> Result<Pack, Problems> {
    let pack = Arc::new(Pack::read(dir)?);
    let mut problems = scripts::check(&pack);
    for problem in &mut problems {
        problem.file = dir.join(&problem.file).display().to_string();
    }
    Arc::into_inner(pack).filter(|_| problems.is_empty()).ok_or(Problems(problems))
}

pub(crate) fn report_problems(problems: &Problems, output: Output) -> ExitStatus {
    output.print(&json!({ "problems": problems.0 }), || problems.to_string());
    ExitStatus::BadInput
}

fn export(dir: &Path, output: Output) -> CommandResult {
    let folder = dir.display().to_string();
    ensure_folder(Some(dir))?;
    if fs::read_dir(dir).map_err(|error| unwritable(dir, error))?.next().is_some() {
        return Err(BadInput::of(format!("{folder} is not empty; name a new or an empty folder")));
    }
    let files = PackFiles::bundled();
    for (path, contents) in files.iter() {
        let path = dir.join(path);
        ensure_folder(path.parent())?;
        fs::write(&path, contents).map_err(|error| unwritable(&path, error))?;
    }
    let count = files.iter().count();
    output.succeed(&json!({ "folder": folder, "files": count }), || {
        format!("Wrote {count} files. Play them with: realmcast serve --content {folder}")
    })
}

fn preview(arguments: PreviewArguments, output: Output) -> CommandResult {
    let PreviewArguments { model: path, out, animation, time, size } = arguments;
    content_zone::check_png(&out)?;
    if !(0.0..=1000.0).contains(&time) {
        return Err(BadInput::of("--time must be from 0 to 1000 seconds"));
    }
    let model = Arc::new(Model::read(&path).map_err(BadInput::of)?);
    let animations: Vec<_> = model.clips.iter().map(|clip| clip.name.as_str()).collect();
    let unknown = |name: &str| {
        let likely = closest_match(name, animations.iter().copied());
        let hint = likely.map(|likely| format!("did you mean \"{likely}\"?"));
        let hint = hint.as_deref().unwrap_or("leave --animation out to list them");
        BadInput::of(format!("{} has no animation \"{name}\"; {hint}", path.display()))
    };
    let clip = animation.as_deref().map(|name| model.clip_named(name).ok_or_else(|| unknown(name)));
    let pose = clip.transpose()?.map(|clip| (clip, time));
    let image = renderer::preview(&Gpu::open(None)?, model.clone(), pose, size)?;
    image.save(&out).map_err(|error| unwritable(&out, error))?;
    let [min, max] = model.rest_bounds;
    let size = content_zone::rounded(max - min);
    let result = json!({
        "triangles": model.triangles(),
        "joints": model.skeleton.bones,
        "animations": animations,
        "size": size,
        "nodes": model.nodes,
        "ignored": model.ignored,
    });
    output.succeed(&result, || {
        let [x, y, z] = size;
        let mut rows = result.clone();
        rows["size"] = json!(format!("{x} m wide, {y} m tall and {z} m deep"));
        fields(&rows)
    })
}
