//! The data folder and its private files.

use std::fs::{DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::platform::files::give_to_owner_of;

pub const FILE: &str = "steady.db";

/// SQLite gives its side files the mode of the database, so that is created here.
pub fn prepare(dir: &Path) -> Result<()> {
    let outcome = make_writable(dir);
    // systemd names the one folder that its sandbox leaves writable.
    let is_outside_sandbox = std::env::var_os("STATE_DIRECTORY").is_some_and(|state| !dir.starts_with(state));
    ensure!(
        outcome.is_ok() || !is_outside_sandbox,
        "cannot write in {0}, which is outside the service's sandbox; give it to the user steady, and add \
             `ReadWritePaths={0}` under [Service] with `systemctl edit steady`. It cannot be in a home folder",
        dir.display()
    );
    outcome
}

fn make_writable(dir: &Path) -> Result<()> {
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

pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// One of SQLite's side files.
pub fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Opens a private file that belongs to the folder's owner, making it if need be.
pub fn open_own(dir: &Path, name: &str) -> std::io::Result<File> {
    let path = dir.join(name);
    match OpenOptions::new().append(true).create_new(true).mode(0o600).open(&path) {
        Ok(file) => give_to_owner_of(dir, &path).map(|()| file),
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            OpenOptions::new().append(true).open(path)
        }
        Err(error) => Err(error),
    }
}

pub fn existing_database(dir: &Path) -> Result<PathBuf> {
    let path = dir.join(FILE);
    let found = path.try_exists().with_context(|| format!("cannot look into {}", dir.display()))?;
    ensure!(found, "there is no data in {}; start `steady run`, or give --data-dir", dir.display());
    Ok(path)
}
