//! `realmcast content`, `replay` and `completions`.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Subcommand;
use content::{Files, Pack, model::Model, nearest};
use protocol::Size;
use renderer::Gpu;
use serde_json::json;

use crate::output::{BadInput, Output, Verdict, ensure_folder, unwritable};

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
    Preview {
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
    },
}

pub(crate) fn content(command: ContentCommand, output: Output) -> anyhow::Result<Verdict> {
    match command {
        ContentCommand::Check { dir } => {
            let problems = read_pack(&dir).err();
            let list = problems.as_ref().map_or(&[][..], |problems| &problems.0);
            output.print(&json!({ "problems": list }), || {
                problems.as_ref().map_or_else(|| "No problems.".to_owned(), ToString::to_string)
            });
            Ok(if list.is_empty() { Verdict::Passed } else { Verdict::BadInput })
        }
        ContentCommand::Export { dir } => export(&dir, output),
        ContentCommand::Preview { model, out, animation, time, size } => {
            preview(&model, &out, animation.as_deref(), time, size, output)
        }
    }
}

/// A pack whose scripts load too.
pub(crate) fn read_pack(dir: &Path) -> Result<Pack, content::Problems> {
    let pack = std::sync::Arc::new(Pack::read(dir)?);
    let mut problems = scripts::check(&pack);
    problems
        .iter_mut()
        .for_each(|problem| problem.file = dir.join(&problem.file).display().to_string());
    std::sync::Arc::into_inner(pack)
        .filter(|_| problems.is_empty())
        .ok_or(content::Problems(problems))
}

fn export(dir: &Path, output: Output) -> anyhow::Result<Verdict> {
    ensure_folder(Some(dir))?;
    if fs::read_dir(dir).map_err(|error| unwritable(dir, error))?.next().is_some() {
        return Err(BadInput::of(format!(
            "{} is not empty; name a new or an empty folder",
            dir.display()
        )));
    }
    let files = Files::bundled();
    for (path, contents) in files.iter() {
        let path = dir.join(path);
        ensure_folder(path.parent())?;
        fs::write(&path, contents).map_err(|error| unwritable(&path, error))?;
    }
    let folder = dir.display().to_string();
    let count = files.iter().count();
    output.print(&json!({ "folder": folder, "files": count }), || {
        format!("Wrote {count} files. Play them with: realmcast serve --content {folder}")
    });
    Ok(Verdict::Passed)
}

fn preview(
    path: &Path,
    out: &Path,
    animation: Option<&str>,
    seconds: f32,
    size: Size,
    output: Output,
) -> anyhow::Result<Verdict> {
    if !(0.0..=1000.0).contains(&seconds)
        || !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
    {
        return Err(BadInput::of(
            "--time must be from 0 to 1000 seconds, and --out must end in .png",
        ));
    }
    let model = Arc::new(Model::read(path).map_err(BadInput::of)?);
    let animations: Vec<_> = model.clips.iter().map(|clip| clip.name.as_str()).collect();
    let unknown = |name| {
        let hint = nearest(name, animations.iter().copied())
            .map(|likely| format!("did you mean \"{likely}\"?"));
        BadInput::of(format!(
            "{} has no animation \"{name}\"; {}",
            path.display(),
            hint.as_deref().unwrap_or("leave --animation out to list them")
        ))
    };
    let clip =
        animation.map(|name| model.clip_named(name).ok_or_else(|| unknown(name))).transpose()?;
    let image = renderer::preview(
        &Gpu::open(None)?,
        model.clone(),
        clip.map(|clip| (clip, seconds)),
        size,
    )?;
    image.save(out).map_err(|error| unwritable(out, error))?;
    output.print_figures(&json!({ "triangles": model.triangles(), "joints": model.skeleton.bones, "animations": animations }));
    Ok(Verdict::Passed)
}

pub(crate) fn replay(file: &Path, output: Output) -> anyhow::Result<Verdict> {
    let replay = game_server::replay(file)
        .map_err(|error| BadInput::of(format!("{}: {error}", file.display())))?;
    output.print_figures(&replay);
    Ok(Verdict::passed_if(replay.matches))
}

pub(crate) fn completions(shell: clap_complete::Shell) -> Verdict {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut <crate::cli::Cli as clap::CommandFactory>::command(),
        "realmcast",
        &mut script,
    );
    // A reader such as `head` may have had enough.
    _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
    Verdict::Passed
}
