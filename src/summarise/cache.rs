//! Each recording's results, in a file named for all that they depend on.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use steady_core::digest;
use steady_core::measures::{Recipe, roll_up_version};
use steady_core::motion::model::Models;
use tempfile::NamedTempFile;

use super::plan::Listed;
use super::recording::Summary;

const FOLDER: &str = ".steady-cache";

pub struct Cache {
    folder: PathBuf,
    /// The versions of the program and the models.
    method: String,
    _lock: File,
}

/// Where one recording's results lie.
pub struct Kept {
    path: PathBuf,
    /// An earlier run made them.
    pub is_reused: bool,
}

impl Kept {
    pub fn load(&self) -> Result<Summary> {
        Ok(serde_json::from_slice(&fs::read(&self.path)?)?)
    }
}

impl Cache {
    pub fn open(output: &Path, models: &Models) -> Result<Cache> {
        let folder = output.join(FOLDER);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", output.display()))?;
        let lock = File::open(&folder)?;
        lock.try_lock().ok().with_context(|| format!("another run is writing to {}", output.display()))?;
        let method = format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), roll_up_version(), Recipe::of(models));
        Ok(Cache { folder, method, _lock: lock })
    }

    /// A file that could not be read is tried again.
    pub fn get_or_make(&self, listed: &Listed, make: impl FnOnce() -> Summary) -> Result<Kept> {
        let file = listed.path.as_ref().map(|path| {
            let state = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
            (path.canonicalize().unwrap_or(path.clone()), state)
        });
        let key = digest::hex(format!("{} {file:?} {:?}", self.method, listed.setup).as_bytes());
        let mut kept = Kept { path: self.folder.join(&key[..32]), is_reused: false };
        kept.is_reused = kept.load().is_ok_and(|summary| summary.problem.is_none());
        if !kept.is_reused {
            let save = |summary| {
                let mut file = NamedTempFile::new_in(&self.folder)?;
                file.write_all(&serde_json::to_vec(&summary)?)?;
                anyhow::Ok(file.persist(&kept.path)?)
            };
            save(make()).with_context(|| format!("cannot write to {}", self.folder.display()))?;
        }
        Ok(kept)
    }

    pub fn keep_only(&self, kept: &[Kept]) -> Result<()> {
        let wanted: HashSet<&PathBuf> = kept.iter().map(|kept| &kept.path).collect();
        for file in fs::read_dir(&self.folder)? {
            let path = file?.path();
            if !wanted.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
