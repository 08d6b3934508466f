//! The data folder: private files, and one daemon at a time.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{FILE, Store};

/// SQLite gives its side files the mode of the database, so that is created here.
pub fn prepare(dir: &Path) -> Result<()> {
    let cannot =
        || format!("cannot write in {}; give --data-dir a folder that this user owns", dir.display());
    DirBuilder::new().recursive(true).mode(0o700).create(dir).with_context(cannot)?;
    // SQLite would open it for reading only, say nothing, and stay so once it was mended.
    let is_sound = |path: &Path| !path.exists() || is_writable(path);
    ensure!(
        is_writable(dir)
            && ["", "-wal", "-shm"].iter().all(|suffix| is_sound(&beside(&dir.join(FILE), suffix))),
        "cannot write in {}: it is read-only or belongs to another user. If the disk is failing, save the data with `steady backup`",
        dir.display()
    );
    // Closing any descriptor of a database drops this process's locks on it, so only a new file is opened.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(dir.join(FILE)) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        created => created.and_then(|_| give_to_owner_of(dir, &dir.join(FILE))).with_context(cannot),
    }
}

/// What root makes in a service's data folder must still be the service's.
pub fn give_to_owner_of(dir: &Path, file: &Path) -> std::io::Result<()> {
    let owner = dir.metadata()?;
    match rustix::process::geteuid().is_root() {
        true => std::os::unix::fs::lchown(file, Some(owner.uid()), Some(owner.gid())),
        false => Ok(()),
    }
}

/// Replaces a file whole, readable by its owner alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(parent(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// One of SQLite's side files.
pub fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Held by the daemon, and by a restore. The system releases it however the process ends.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Lock {
    pub fn take(dir: &Path) -> Result<Lock> {
        prepare(dir)?;
        let folder = File::open(dir)?;
        // A command that only asks whether the lock is held takes it for an instant.
        for _ in 0..10 {
            match folder.try_lock() {
                Ok(()) => return Ok(Lock(folder)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the data folder"),
            }
        }
        bail!(
            "a steady daemon is already running on {}; stop it first, or give another --data-dir",
            dir.display()
        )
    }
}

impl Store {
    pub fn has_daemon(&self) -> bool {
        File::open(&self.dir)
            .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn bytes(&self) -> u64 {
        let size =
            |suffix: &str| beside(&self.dir.join(FILE), suffix).metadata().map_or(0, |file| file.len());
        size("") + size("-wal")
    }

    pub fn free_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(&self.dir).ok().map(|disk| disk.f_bavail * disk.f_frsize)
    }
}
