//! Flags, progress and exit status. Nothing outside this module prints.

mod answers;
mod bench;
mod classify;
mod compare;
mod flags;
mod job;
mod links;
mod notices;
mod predict;
mod progress;
mod query;
mod run;
mod select;
mod tools;

use crate::error::{Error, Result};
use clap::Parser;
use flags::{Cli, Command, Threads};
use std::io::{self, Write};
use std::process::ExitCode;

const BAD_INPUT: u8 = 2;
const NOT_CONVERGED: u8 = 3;

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(flags) => on_threads(&flags.job.hardware.threads, || run::run(&flags)),
        Command::Select(flags) => on_threads(&flags.job.hardware.threads, || select::select(&flags)),
        Command::Classify(flags) => on_threads(&flags.job.hardware.threads, || classify::classify(&flags)),
        Command::Query(flags) => query::query(&flags).map(|()| ExitCode::SUCCESS),
        Command::Predict(flags) => on_threads(&flags.threads, || predict::predict(&flags)).map(|()| ExitCode::SUCCESS),
        Command::Compare(flags) => compare::compare(&flags).map(|()| ExitCode::SUCCESS),
        Command::Score(flags) => {
            on_threads(&flags.hardware.threads, || tools::score(&flags)).map(|()| ExitCode::SUCCESS)
        }
        Command::Simulate(flags) => tools::simulate(&flags).map(|()| ExitCode::SUCCESS),
        Command::Bench(flags) => bench::bench(&flags).map(|()| ExitCode::SUCCESS),
        Command::Devices => tools::devices().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        notice(format_args!("error: {error}"));
        if matches!(error, Error::Input(_)) { ExitCode::from(BAD_INPUT) } else { ExitCode::FAILURE }
    })
}

/// The calling thread joins the pool, so that handing out a batch wakes nobody needlessly.
fn on_threads<T>(threads: &Threads, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.count.unwrap_or(0)).use_current_thread();
    pool.build_global()
        .map_err(|cause| Error::Input(format!("cannot start the threads: {cause}. Ask for fewer with --threads")))?;
    work()
}

/// Writes to standard error. A closed stream must not cost a run its results.
fn notice(text: impl std::fmt::Display) {
    drop(writeln!(io::stderr(), "{text}"));
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Io { action: "cannot write to standard output".into(), source })
        }
        _ => Ok(()),
    }
}

/// Short enough to type again, and exact in any JSON reader.
fn random_seed() -> u64 {
    rand::random::<u32>().into()
}
