//! The lock that lets only one process at a time run a realm from a data folder.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::MetadataExt,
    path::Path,
};

/// The system frees it when its process ends, however that happens.
pub(super) struct FolderLock(File);

impl FolderLock {
    /// `None` where there is no folder, or its file system has no locks.
    pub(super) fn take(folder: &Path, is_whole_realm: bool) -> anyhow::Result<Option<Self>> {
        let Ok(file) = File::open(folder) else { return Ok(None) };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if is_whole_realm => anyhow::bail!(
                "the data folder {} is in use by another `serve` or orchestrator. Stop that one, or \
                 choose another folder with --data",
                folder.display()
            ),
            // An orchestrator may share only the folder's secrets, so its database decides.
            locked => Ok(locked.is_ok().then_some(Self(file))),
        }
    }

    /// A name that only holders of this very lock have. Whoever had it before has therefore ended,
    /// and a lease in that name can be taken over at once.
    pub(super) fn holder(&self) -> Option<String> {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let folder = self.0.metadata().ok()?;
        Some(format!("{}/{}/{}", boot.trim(), folder.dev(), folder.ino()))
    }
}
