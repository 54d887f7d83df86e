//! The grid on MPI ranks.

use super::team::{Link, Team, Traffic};
use super::{Grid, Shape};
use crate::error::{Result, refuse};
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::{Threading, Universe};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};
use std::sync::{Arc, Mutex};

/// MPI counts in 32 bits, so long messages go in pieces.
const PIECE: usize = 1 << 20;

/// MPI, from its start to its end. Every [`Grid`] must be dropped first.
pub struct World(Universe);

struct Ranks(Mutex<(SimpleCommunicator, Traffic)>);

// SAFETY: a communicator is a handle that any thread may use under MPI_THREAD_SERIALIZED, which
// `World::start` insists on. Ranks must call in the same order, so no two threads call at once.
unsafe impl Send for Ranks {}
unsafe impl Sync for Ranks {}

impl Ranks {
    fn call(&self, bytes: usize, call: impl FnOnce(&SimpleCommunicator)) {
        let (ranks, traffic) = &mut *self.0.lock().expect("a panic ends the job");
        (traffic.messages, traffic.bytes) = (traffic.messages + 1, traffic.bytes + bytes as u64);
        call(ranks);
    }

    fn add<T: Equivalence + Clone>(&self, values: &mut [T]) {
        for piece in values.chunks_mut(PIECE) {
            let own = piece.to_vec();
            self.call(size_of_val(piece), |ranks| ranks.all_reduce_into(&own[..], piece, SystemOperation::sum()));
        }
    }
}

impl Link for Ranks {
    fn lengths(&self, own: usize) -> Vec<usize> {
        let mut lengths = vec![0; self.0.lock().expect("a panic ends the job").0.size() as usize];
        self.call(size_of_val(&*lengths), |ranks| ranks.all_gather_into(&own, &mut lengths[..]));
        lengths
    }

    fn join(&self, own: &[u8], lengths: &[usize], mut all: &mut [u8]) {
        if all.len() <= PIECE {
            let counts: Vec<i32> = lengths.iter().map(|&length| length as i32).collect();
            let starts: Vec<i32> =
                counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
            return self.call(all.len(), |ranks| {
                ranks.all_gather_varcount_into(own, &mut PartitionMut::new(all, counts, starts));
            });
        }
        for (root, &length) in (0..).zip(lengths) {
            let part = all.split_off_mut(..length).expect("the lengths add up");
            for (index, piece) in part.chunks_mut(PIECE).enumerate() {
                self.call(piece.len(), |ranks| {
                    if ranks.rank() == root {
                        piece.copy_from_slice(&own[index * PIECE..][..piece.len()]);
                    }
                    ranks.process_at_rank(root).broadcast_into(piece);
                });
            }
        }
    }

    fn add_counts(&self, counts: &mut [u32]) {
        self.add(counts);
    }

    fn add_sums(&self, sums: &mut [i64]) {
        self.add(sums);
    }

    fn traffic(&self) -> Traffic {
        self.0.lock().expect("a panic ends the job").1
    }
}

/// Ends every rank, with this exit status.
pub fn abort(status: u8) -> ! {
    SimpleCommunicator::world().abort(status.into())
}

impl World {
    pub fn start() -> Result<Self> {
        match mpi::initialize_with_threading(Threading::Serialized) {
            Some((universe, threading)) if threading >= Threading::Serialized => Ok(Self(universe)),
            _ => refuse!("this MPI library does not allow threads. Use one with MPI_THREAD_SERIALIZED"),
        }
    }

    pub fn is_first(&self) -> bool {
        self.0.world().rank() == 0
    }

    pub fn ranks_on_this_machine(&self) -> usize {
        self.0.world().split_shared(0).size() as usize
    }

    /// A row's ranks are neighbours, since they talk most.
    pub fn grid(&self, shape: Shape) -> Result<Grid> {
        let world = self.0.world();
        let (rank, ranks, needed) = (world.rank(), world.size(), shape.rows * shape.columns);
        if ranks as usize != needed {
            refuse!(
                "--grid {shape} needs {needed} rank(s), and there are {ranks}. Start it with `mpirun -n {needed}`, or give --grid 1x{ranks}"
            );
        }
        let team = |color: i32| {
            let ranks = world.split_by_color(Color::with_value(color)).expect("every rank has a colour");
            let (place, others) = (ranks.rank() as usize, ranks.size() as usize - 1);
            let link: Arc<dyn Link> = Arc::new(Ranks(Mutex::new((ranks, Traffic::default()))));
            Team { place, others, link: (others > 0).then_some(link) }
        };
        let columns = shape.columns as i32;
        Ok(Grid { all: team(0), shards: team(rank / columns), chains: team(rank % columns) })
    }
}
