//! Keeping what has been baked, by the hash of all that went into it: in memory while it is in
//! use, and on disk.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
    time::{Duration, Instant, SystemTime},
};

use itertools::Itertools;
use navigation::{BakeError, BakeSource, Space, SpaceSettings};
use parking_lot::Mutex;

/// A zone that bakes faster than this is not worth a file.
const WORTH_KEEPING: Duration = Duration::from_millis(100);

/// Past this, the files that were used longest ago are deleted. The largest zone takes a tenth.
const FOLDER_BYTES: u64 = 2 << 30;

const EXTENSION: &str = "navmesh";

/// Between two reports of progress.
const REPORT_INTERVAL: Duration = Duration::from_secs(2);

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Held throughout a bake, which has every core anyway, so that roles in one process bake once.
static IN_USE: Mutex<Vec<([u8; 32], Weak<Space>)>> = Mutex::new(Vec::new());

/// Has this process keep baked zones in `folder`. Without one, each start bakes them again.
pub fn set_cache_folder(folder: PathBuf) {
    FOLDER.get_or_init(|| folder);
}

pub(super) fn get_or_bake(
    zone: &str,
    key: [u8; 32],
    settings: SpaceSettings,
    source: &BakeSource,
) -> Result<Arc<Space>, BakeError> {
    let mut in_use = IN_USE.lock();
    in_use.retain(|(_, space)| space.strong_count() > 0);
    if let Some(space) =
        in_use.iter().find(|(known, _)| *known == key).and_then(|(_, space)| space.upgrade())
    {
        return Ok(space);
    }
    let path = FOLDER
        .get()
        .map(|folder| folder.join(format!("{:02x}.{EXTENSION}", key.iter().format(""))));
    let space = match path.as_deref().and_then(|path| read(path, settings.clone())) {
        Some(space) => space,
        None => bake(zone, settings, source, path.as_deref())?,
    };
    let space = Arc::new(space);
    in_use.push((key, Arc::downgrade(&space)));
    Ok(space)
}

fn bake(
    zone: &str,
    settings: SpaceSettings,
    source: &BakeSource,
    path: Option<&Path>,
) -> Result<Space, BakeError> {
    let started = Instant::now();
    let reported = Mutex::new(started);
    let report = |share: f32| {
        let mut last = reported.lock();
        if last.elapsed() >= REPORT_INTERVAL {
            *last = Instant::now();
            let seconds_left = (started.elapsed().as_secs_f32() * (1.0 - share) / share).ceil();
            tracing::info!(
                zone,
                percent = (share * 100.0) as u8,
                seconds_left = seconds_left as u32,
                "baking the navigation mesh"
            );
        }
    };
    let space = navigation::bake(settings, source, &report)?;
    if let Some(path) = path.filter(|_| started.elapsed() >= WORTH_KEEPING)
        && let Err(error) = write(path, &space)
    {
        tracing::warn!(zone, path = %path.display(), %error, "the navigation mesh cannot be cached, so the next start bakes it again; set --cache");
    }
    Ok(space)
}

fn read(path: &Path, settings: SpaceSettings) -> Option<Space> {
    let space = Space::from_bytes(settings, &fs::read(path).ok()?)?;
    // A folder that cannot be written to is never trimmed either.
    _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(space)
}

/// Another process may be reading, so the file appears whole or not at all.
fn write(path: &Path, space: &Space) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&space.to_bytes())?;
    file.persist(path)?;

    let files = fs::read_dir(folder)?.filter_map(|entry| {
        let path = entry.ok()?.path();
        let metadata = path
            .metadata()
            .ok()
            .filter(|_| path.extension().is_some_and(|end| end == EXTENSION))?;
        Some((metadata.modified().ok()?, metadata.len(), path))
    });
    let mut total_bytes = 0;
    for (_, bytes, path) in files.sorted().rev() {
        total_bytes += bytes;
        if total_bytes > FOLDER_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
