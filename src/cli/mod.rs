//! The command line: one file a command.
//!
//! Results go to standard output and messages to standard error. The exit code is 0 on success,
//! 1 on failure and 2 on wrong usage.

mod progression;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Monitors Parkinson's symptoms at home from wearables. Not a medical device.
#[derive(Parser)]
#[command(name = "steady", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Train or apply the weekly progression index
    Progression(progression::Args),
}

fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Progression(args) => progression::run(args),
    }
}

pub fn main() -> ExitCode {
    match dispatch(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("steady: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let io = match cause.downcast_ref::<csv::Error>().map(csv::Error::kind) {
            Some(csv::ErrorKind::Io(io)) => Some(io),
            _ => cause.downcast_ref::<io::Error>(),
        };
        io.is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe)
    })
}
