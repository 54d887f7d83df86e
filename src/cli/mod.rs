//! The command line. Nothing outside this module prints.

mod bench;
mod commands;
mod devices;
mod jobs;
mod ranks;
mod terminal;

use crate::ask;
use crate::error::{Error, Result};
use crate::event::Voice;
use crate::frame::Frame;
use crate::job;
use crate::report::Stored;
use clap::{CommandFactory, Parser};
use commands::{Cli, Command, OnResults, OnTable};
use std::ffi::OsString;
use terminal::{Terminal, print, say};

const BAD_INPUT: u8 = 2;
const NOT_CONVERGED: u8 = 3;
/// `simulate` holds about this many cells at a time.
const SIMULATED_CELLS: usize = 1 << 20;

/// The `hsmhs-gpu` program, given its arguments with its own name first. Returns the exit status.
///
/// It takes over Ctrl-C, so call it once, as the whole of a process.
pub fn command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(arguments) {
        Ok(cli) => carry_out(cli.command).unwrap_or_else(|error| report(&error)),
        Err(help) => {
            drop(help.print());
            help.exit_code() as u8
        }
    }
}

/// Returns the exit status.
fn report(error: &Error) -> u8 {
    say(format_args!("error: {error}"));
    if matches!(error, Error::Input(_)) { BAD_INPUT } else { 1 }
}

fn carry_out(command: Command) -> Result<u8> {
    let terminal = Terminal::default();
    let voice = Voice(&|event| terminal.show(event));
    let table = |frame: Frame| print(|out| frame.write_csv(out));
    match command {
        Command::Run(OnTable { data, options }) => {
            return jobs::carry_out(&options.job, |host| job::run(data.into(), &options, host));
        }
        Command::Select(OnTable { data, options }) => {
            return jobs::carry_out(&options.job, |host| job::select(data.into(), &options, host));
        }
        Command::Classify(OnTable { data, options }) => {
            return jobs::carry_out(&options.job, |host| job::classify(data.into(), None, &options, host));
        }
        Command::Query(OnResults { results, rest }) => table(ask::query(&Stored::open(&results)?, &rest, voice)?),
        Command::Compare(OnResults { results, rest }) => table(ask::compare(&Stored::open(&results)?, &rest, voice)?),
        Command::Predict(OnResults { results, rest: OnTable { data, options } }) => {
            options.threads.run(|| table(ask::predict(&Stored::open(&results)?, data.into(), &options, voice)?))
        }
        Command::Score(OnTable { data, options }) => {
            options.hardware.threads.run(|| table(ask::score(data.into(), &options, voice)?))
        }
        Command::Simulate { network, options } => {
            let mut frames = ask::simulate(&network, &options, SIMULATED_CELLS, voice)?;
            print(|out| {
                frames.next().iter().try_for_each(|first| first.write_csv(out))?;
                frames.try_for_each(|frame| frame.write_rows(out))
            })
        }
        Command::Devices => devices::list(),
        Command::Bench { max_rows } => bench::bench(max_rows),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hsmhs-gpu", &mut script);
            // clap_complete 4.6 spells a hyphenated program in two ways, after which bash completes no flag.
            let script = String::from_utf8_lossy(&script).replace("hsmhs__subcmd__gpu", "hsmhs__gpu");
            print(|out| out.write_all(script.as_bytes()))
        }
    }
    .map(|()| 0)
}
