//! Standard output, and the notices and the progress bar on standard error.

use crate::error::{Error, Result};
use crate::event::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

const STEPS: u64 = 1000;

/// The bar is drawn only on a terminal, and is gone once this is dropped.
#[derive(Default)]
pub struct Terminal(OnceLock<ProgressBar>);

fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(STEPS).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

impl Terminal {
    pub fn show(&self, event: Event) {
        match event {
            Event::Notice(text) | Event::Warning(text) | Event::NotConverged(text) => match self.0.get() {
                Some(bar) => bar.suspend(|| say(text)),
                None => say(text),
            },
            Event::Progress { done, message } => {
                let bar = self.0.get_or_init(bar);
                bar.set_position((done * STEPS as f64) as u64);
                bar.set_message(message);
            }
        }
    }
}

/// Writes to standard error. A closed stream must not cost a run its results.
pub fn say(text: impl std::fmt::Display) {
    drop(writeln!(io::stderr(), "{text}"));
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Io { action: "cannot write to standard output".into(), source })
        }
        _ => Ok(()),
    }
}
