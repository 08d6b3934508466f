//! `steady manual`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write man/ and completions/ in
    dir: PathBuf,
}

pub fn run(Args { dir }: Args) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let [man, completions] = ["man", "completions"].map(|name| dir.join(name));
        std::fs::create_dir_all(&man).and(std::fs::create_dir_all(&completions))?;
        clap_mangen::generate_to(super::Cli::command(), man)?;
        let complete = |shell| {
            clap_complete::generate_to(shell, &mut super::Cli::command(), "steady", &completions).map(drop)
        };
        [Shell::Bash, Shell::Zsh, Shell::Fish].into_iter().try_for_each(complete)
    };
    write().with_context(|| format!("cannot write in {}", dir.display()))
}
