//! Runs the library on another thread, while Python's own is free for the GIL, events and Ctrl-C.

use hsmhs_gpu::{Error, Event, Options};
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// Between two looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

/// Options by name, each with a value unless it is a flag, and what hears the events.
#[derive(FromPyObject)]
pub struct Request<'py>(Vec<(String, Option<String>)>, Bound<'py, PyAny>);

/// What becomes of the work after Ctrl-C.
#[derive(PartialEq)]
pub enum Ending {
    /// It may be writing a checkpoint. A second Ctrl-C ends the wait.
    Awaited,
    Abandoned,
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(message),
        Error::Unwritten { .. } | Error::Io { .. } => PyOSError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Until the work has dropped its options.
fn relay(py: Python, events: &mut Receiver<Event>, hear: impl Fn(Event) -> PyResult<()>) -> PyResult<()> {
    loop {
        let events = &mut *events;
        match py.detach(move || {
            events.recv_timeout(PATIENCE).map(|first| Vec::from_iter([first].into_iter().chain(events.try_iter())))
        }) {
            Ok(events) => events.into_iter().try_for_each(&hear)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        py.check_signals()?;
    }
}

impl Request<'_> {
    pub fn run<T: Send + 'static>(
        self,
        ending: Ending,
        work: impl FnOnce(Options) -> hsmhs_gpu::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (py, (sender, mut events)) = (self.1.py(), mpsc::channel());
        let options = self.0.iter().fold(Options::new(), |options, (name, value)| match value {
            Some(value) => options.set(name, value),
            None => options.flag(name),
        });
        let stopper = options.stopper();
        let worker =
            std::thread::Builder::new().spawn(move || work(options.on_event(move |event| drop(sender.send(event)))))?;
        let hear = |event: Event| {
            let arguments = match event {
                Event::Progress { done, message } => ("progress", message, done),
                Event::Warning(text) => ("warning", text, 0.0),
                Event::NotConverged(text) => ("not converged", text, 0.0),
                Event::Notice(text) => ("notice", text, 0.0),
                _ => return Ok(()),
            };
            self.1.call1(arguments).map(drop)
        };
        if let Err(interruption) = relay(py, &mut events, hear) {
            stopper.stop();
            if ending == Ending::Awaited {
                relay(py, &mut events, |_| Ok(()))?;
            }
            return Err(interruption);
        }
        py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(exception)
    }
}
