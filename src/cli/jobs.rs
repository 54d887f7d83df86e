//! A sampling command on the terminal: Ctrl-C, the last lines of output and the exit status.

use super::terminal::{Terminal, print, say};
use super::{NOT_CONVERGED, ranks};
use crate::clock::Stopper;
use crate::error::Result;
use crate::event::Voice;
use crate::job::{Finished, Host};
use crate::options::{self, Threads};
use crate::report::{REPORT, SUMMARY};

/// The status of a process that a second Ctrl-C ends, as shells report it.
const KILLED: i32 = 130;

fn stopped_by_signals() -> Stopper {
    let (stopper, mut seen) = (Stopper::default(), false);
    let in_handler = stopper.clone();
    let handler = move || {
        if std::mem::replace(&mut seen, true) {
            std::process::exit(KILLED);
        }
        in_handler.stop();
    };
    if let Err(cause) = ctrlc::set_handler(handler) {
        say(format_args!("Ctrl-C will end this run without results: {cause}."));
    }
    stopper
}

/// Returns the exit status.
pub fn carry_out(options: &options::Job, job: impl FnOnce(Host) -> Result<Option<Finished>> + Send) -> Result<u8> {
    ranks::on_grid(options.grid, |grid, usual_threads| {
        let (terminal, speaks) = (Terminal::default(), grid.all.is_first());
        let voice = Voice(&|event| _ = speaks.then(|| terminal.show(event)));
        let host = Host { grid, stopper: stopped_by_signals(), voice };
        let finished = Threads { count: options.hardware.threads.count.or(usual_threads) }.run(|| job(host))?;
        drop(terminal);
        let Some(Finished { verdict, details, folder, main_file, other_files, is_cut, .. }) = finished else {
            return Ok(0);
        };
        print(|out| match other_files {
            0 => writeln!(out, "{verdict}\nSummary: {}", folder.join(SUMMARY).display()),
            files => {
                let report = folder.join(REPORT);
                writeln!(
                    out,
                    "{verdict}\n{details}Results: {}, {main_file} and {} more files",
                    report.display(),
                    files - 1
                )
            }
        })?;
        Ok(if is_cut { NOT_CONVERGED } else { 0 })
    })
}
