//! The lock that lets only one process at a time run a realm from a data folder.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::MetadataExt,
    path::Path,
};

/// The system frees it when its process ends, however that happens.
pub(super) struct FolderLock(File);

pub(super) struct FolderInUse;

impl FolderLock {
    /// `None` where there is no folder, or its file system has no locks.
    pub(super) fn take(folder: &Path) -> Result<Option<Self>, FolderInUse> {
        let Ok(folder) = File::open(folder) else { return Ok(None) };
        match folder.try_lock() {
            Ok(()) => Ok(Some(Self(folder))),
            Err(TryLockError::WouldBlock) => Err(FolderInUse),
            Err(TryLockError::Error(_)) => Ok(None),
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
