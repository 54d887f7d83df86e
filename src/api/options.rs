//! The command's options, given by name.

use crate::clock::Stopper;
use crate::error::{Error, Result};
use crate::event::{Event, Voice};
use crate::table::Data;
use std::fmt::Display;

/// The options of a command, by the names of its flags. Underscores may stand for hyphens.
///
/// They are checked when they are used, exactly as the command line checks them.
///
/// ```
/// use hsmhs_gpu::{Error, Event, Options};
///
/// let options = Options::new().set("max-parents", 99).flag("keep-duplicates").on_event(|event| {
///     if let Event::Notice(text) = event {
///         eprintln!("{text}");
///     }
/// });
/// assert!(matches!(hsmhs_gpu::run("data/alarm.csv", options), Err(Error::Input(_))));
/// ```
#[derive(Default)]
pub struct Options {
    words: Vec<String>,
    listener: Option<Box<dyn Fn(Event) + Send + Sync>>,
    pub(super) stopper: Stopper,
    pub(super) test: Option<Data>,
}

impl Options {
    /// Every option at its default, and nothing said.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives an option a value. An option that takes a list is set once for each entry.
    #[must_use]
    pub fn set(self, name: &str, value: impl Display) -> Self {
        self.with_word(name, format_args!("={value}"))
    }

    /// Switches on an option that takes no value, such as `resume`.
    #[must_use]
    pub fn flag(self, name: &str) -> Self {
        self.with_word(name, "")
    }

    fn with_word(mut self, name: &str, rest: impl Display) -> Self {
        self.words.push(format!("--{}{rest}", name.replace('_', "-")));
        self
    }

    /// The held-out rows of [`classify`](crate::classify()), as a file or a frame.
    #[must_use]
    pub fn test(self, data: impl Into<Data>) -> Self {
        Self { test: Some(data.into()), ..self }
    }

    /// Hears notices, warnings and progress, on any of the job's threads.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// Stops the job that gets these options, from any thread.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    pub(super) fn voice(&self) -> Voice<'_> {
        Voice(self.listener.as_deref().map_or(&|_| {}, |listener| listener))
    }

    pub(super) fn parse<T: clap::Args>(&self) -> Result<T> {
        let command = T::augment_args(clap::Command::new("").no_binary_name(true).disable_help_flag(true));
        command.try_get_matches_from(&self.words).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\nUsage:").next().unwrap_or_default().trim_start_matches("error: ");
            Error::Input(itertools::join(cause.split_whitespace(), " "))
        })
    }
}
