//! Which variables depend on which, and how sure that is.
//!
//! [`run`], [`select`] and [`classify`] are the jobs of the `hsmhs-gpu` program. Each takes a path or
//! a [`Frame`], and the program's own [`Options`], and gives [`Results`]. One seed gives the same
//! numbers here, in Python and on the command line. Nothing is printed, and nothing is left on
//! disk without the option `out`.
//!
//! ```
//! use hsmhs_gpu::Options;
//!
//! let results = hsmhs_gpu::run("data/alarm.csv", Options::new().set("seed", 1))?;
//! assert!(results.converged());
//! results.query("BP", Options::new().set("do", "TPR=HIGH"))?.write_csv(&mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

mod api;
mod ask;
mod bench;
mod checkpoint;
mod classify;
mod cli;
mod clock;
mod dag;
mod design;
mod error;
mod event;
mod frame;
mod gpu;
mod grid;
mod infer;
mod job;
mod mcmc;
mod notices;
mod options;
mod products;
mod report;
mod score;
mod select;
mod serial;
mod spreadsheet;
mod staged;
mod structure;
mod table;

pub use api::{Options, Results, classify, run, score, select, simulate};
pub use cli::command_line;
pub use clock::{Cut, Stopper};
pub use error::{Error, Result};
pub use event::Event;
pub use frame::{Column, Frame, Labels};
pub use table::Data;

/// For the benchmarks, which time the parts alone. Any release may change it.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($module:ident)*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    expose!(bench checkpoint clock dag design gpu infer mcmc score select structure table);
}
