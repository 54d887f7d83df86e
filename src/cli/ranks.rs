//! Starts and ends the ranks of `--grid`. `work` gets the grid and a rank's usual threads, and gives the exit status.

use crate::error::Result;
use crate::grid::{Grid, Shape};

/// The job itself refuses a grid that it is not on.
#[cfg(not(feature = "mpi"))]
pub fn on_grid(_: Option<Shape>, work: impl FnOnce(Grid, Option<usize>) -> Result<u8>) -> Result<u8> {
    work(Grid::default(), None)
}

#[cfg(feature = "mpi")]
pub fn on_grid(shape: Option<Shape>, work: impl FnOnce(Grid, Option<usize>) -> Result<u8>) -> Result<u8> {
    use crate::grid::mpi::{World, abort};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    /// Most errors strike every rank alike, so the others give the first this long to report them.
    const FIRST_RANKS_LEAD: std::time::Duration = std::time::Duration::from_secs(2);

    let Some(shape) = shape else {
        let launched = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"].into_iter().find_map(|name| std::env::var(name).ok());
        if let Some(ranks) = launched.filter(|ranks| ranks != "1") {
            crate::error::refuse!(
                "each of the {ranks} ranks would do the whole job. Give --grid, as in --grid 1x{ranks}"
            );
        }
        return work(Grid::default(), None);
    };
    let world = World::start()?;
    let grid = match world.grid(shape) {
        Ok(grid) => grid,
        // It is said before MPI ends, since the launcher kills all ranks once one has failed.
        Err(error) => return Ok(if world.is_first() { super::report(&error) } else { super::BAD_INPUT }),
    };
    let share_of_cores = sysinfo::System::physical_core_count().unwrap_or(1) / world.ranks_on_this_machine();
    let threads = share_of_cores.clamp(1, std::thread::available_parallelism().map_or(1, usize::from));
    // The grid outlives a failure, since freeing it would wait for the other ranks.
    match catch_unwind(AssertUnwindSafe(|| work(grid.clone(), Some(threads)))) {
        Ok(Ok(status)) => Ok(status),
        Ok(Err(error)) => {
            if !world.is_first() {
                std::thread::sleep(FIRST_RANKS_LEAD);
            }
            abort(super::report(&error))
        }
        Err(_) => abort(1),
    }
}
