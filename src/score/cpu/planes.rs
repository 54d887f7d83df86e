//! Scores a whole fan by popcounts, with one SIMD lane for each level of each extra.

use super::Output;
use super::distinct::Multiplicities;
use super::partition::{Partition, Piece, WORD};
use crate::dag::{Var, VarSet};
use crate::score::terms::{TermRow, Terms};
use crate::score::{Fan, MAX_CELLS, Rows, Score};
use crate::table::Table;
use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use rayon::prelude::*;

const LANES: usize = 16;
const TILE_VECTORS: usize = 4;
const TILE_LANES: usize = LANES * TILE_VECTORS;

/// A column's last level needs no lane, since its count is what the others leave.
const MOST_LEVELS: usize = TILE_LANES + 1;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Vector([u32; LANES]);

struct Member {
    var: Var,
    first_lane: usize,
    lanes: usize,
}

/// Neighbouring columns whose counts fit in registers together.
#[derive(Default)]
struct Tile {
    members: Vec<Member>,
    /// `width` vectors for each word of rows.
    masks: Vec<Vector>,
    width: usize,
}

pub struct Planes {
    rows: usize,
    /// For each column, the masks of each level in turn; empty if it has too many levels.
    columns: Vec<Vec<u32>>,
    tiles: Vec<Tile>,
    covers_every_column: bool,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub fan: &'a Fan,
    pub base_cells: u64,
    pub terms: &'a Terms,
    pub multiplicities: &'a Multiplicities,
}

#[derive(Default)]
pub struct Scratch {
    /// `partitions[i]` is split by the first `i` of `split_by`; the next fan often shares them.
    partitions: Vec<Partition>,
    split_by: Vec<Var>,
    rows: Option<Rows>,
    totals: Vec<u32>,
    counts: Vec<[u32; TILE_LANES]>,
}

impl Scratch {
    pub fn use_rows(&mut self, table: &Table, rows: Rows) {
        if self.rows.replace(rows) != Some(rows) {
            self.partitions.resize_with(VarSet::CAPACITY + 1, Partition::default);
            self.partitions[0] = Partition::whole(table.rows(), rows.left_out(table));
            self.split_by.clear();
        }
    }
}

impl Planes {
    pub fn new(table: &Table) -> Self {
        let words = table.rows().div_ceil(WORD);
        let columns: Vec<Vec<u32>> = table.vars().into_par_iter().map(|var| level_masks(table, var, words)).collect();
        let mut tiles: Vec<Tile> = Vec::new();
        let mut used = 0;
        for var in table.vars().filter(|&var| table.levels(var) <= MOST_LEVELS) {
            let lanes = table.levels(var) - 1;
            if tiles.is_empty() || used + lanes > TILE_LANES {
                tiles.push(Tile::default());
                used = 0;
            }
            let tile = tiles.last_mut().expect("a tile was pushed");
            tile.members.push(Member { var, first_lane: used, lanes });
            used += lanes;
            tile.width = used.div_ceil(LANES).max(1);
        }
        tiles.par_iter_mut().for_each(|tile| tile.transpose(&columns, words));
        let covers_every_column = columns.iter().all(|masks| !masks.is_empty());
        Self { rows: table.rows(), columns, tiles, covers_every_column }
    }

    pub fn covers(&self, var: Var) -> bool {
        !self.columns[usize::from(var)].is_empty()
    }

    pub fn covers_every_column(&self) -> bool {
        self.covers_every_column
    }

    pub fn can_split_by(&self, base: &VarSet, base_cells: u64) -> bool {
        base_cells <= MAX_CELLS / MOST_LEVELS as u64 && base.iter().all(|var| self.covers(var))
    }

    /// Fills in the output of the extras that have planes.
    pub fn count(&self, level: Level, job: Job, scratch: &mut Scratch, output: &mut Output) {
        if job.multiplicities.are_all_one() {
            dispatch!(level, simd => self.count_with(simd, job, |_| 0, scratch, output));
        } else {
            dispatch!(level, simd => self.count_with(simd, job, |word| job.multiplicities.shift(word), scratch, output));
        }
    }

    #[inline(always)]
    fn count_with<S: Simd>(
        &self,
        simd: S,
        Job { fan, base_cells, terms, .. }: Job,
        shift: impl Fn(u32) -> u32 + Copy,
        scratch: &mut Scratch,
        output: &mut Output,
    ) {
        self.split(&fan.base, scratch);
        let Scratch { partitions, split_by, totals, counts, .. } = scratch;
        let partition = &partitions[split_by.len()];
        totals.clear();
        for cell in partition.cells() {
            totals.push(cell.iter().map(|piece| piece.mask.count_ones() << shift(piece.word)).sum());
        }
        counts.resize(counts.len().max(totals.len()), [0; TILE_LANES]);
        let mut term_rows: [Option<TermRow>; 8] = [None; 8];
        for tile in &self.tiles {
            let from = tile.members.partition_point(|member| member.var < fan.extras.start);
            let members = &tile.members[from..tile.members.partition_point(|member| member.var < fan.extras.end)];
            let Some(last) = members.last() else { continue };
            match (last.first_lane + last.lanes).div_ceil(LANES) {
                0 | 1 => tile.count::<S, 1>(simd, partition, shift, counts),
                2 => tile.count::<S, 2>(simd, partition, shift, counts),
                3 => tile.count::<S, 3>(simd, partition, shift, counts),
                _ => tile.count::<S, TILE_VECTORS>(simd, partition, shift, counts),
            }
            let scores = match output {
                Output::Scores(scores) => &mut **scores,
                Output::Tables(tables) => {
                    for member in members {
                        member.fill(
                            tables[usize::from(member.var - fan.extras.start)],
                            &partition.indexes,
                            counts,
                            totals,
                        );
                    }
                    continue;
                }
            };
            for member in members {
                let look_up = || terms.row(base_cells * (member.lanes as u64 + 1));
                let row = term_rows.get_mut(member.lanes).map_or_else(look_up, |row| *row.get_or_insert_with(look_up));
                // Constant lane counts unroll the inner loop for the usual columns.
                scores[usize::from(member.var - fan.extras.start)] = match member.lanes {
                    1 => add_terms(counts, totals, member.first_lane, 1, row),
                    2 => add_terms(counts, totals, member.first_lane, 2, row),
                    3 => add_terms(counts, totals, member.first_lane, 3, row),
                    lanes => add_terms(counts, totals, member.first_lane, lanes, row),
                };
            }
        }
    }

    #[inline(always)]
    fn split(&self, base: &VarSet, scratch: &mut Scratch) {
        let descending = base.as_slice().iter().rev();
        let shared = descending.clone().zip(&scratch.split_by).take_while(|(a, b)| a == b).count();
        scratch.split_by.truncate(shared);
        for &var in descending.skip(shared) {
            let (coarse, fine) = scratch.partitions.split_at_mut(scratch.split_by.len() + 1);
            let planes = self.columns[usize::from(var)].chunks_exact(self.rows.div_ceil(WORD));
            fine[0].split(&coarse[scratch.split_by.len()], planes);
            scratch.split_by.push(var);
        }
    }
}

fn level_masks(table: &Table, var: Var, words: usize) -> Vec<u32> {
    if table.levels(var) > MOST_LEVELS {
        return Vec::new();
    }
    let mut masks = vec![0; table.levels(var) * words];
    for (row, &code) in table.codes(var).iter().enumerate() {
        masks[usize::from(code) * words + row / WORD] |= 1 << (row % WORD);
    }
    masks
}

#[inline(always)]
fn add_terms(counts: &[[u32; TILE_LANES]], totals: &[u32], first_lane: usize, lanes: usize, row: TermRow) -> Score {
    let mut score = 0;
    for (counts, &total) in counts.iter().zip(totals) {
        let mut left = total;
        for &count in &counts[first_lane..first_lane + lanes] {
            score += row.get(count);
            left -= count;
        }
        score += row.get(left);
    }
    score
}

impl Member {
    fn fill(&self, table: &mut [u32], indexes: &[u64], counts: &[[u32; TILE_LANES]], totals: &[u32]) {
        for (&index, counts, total) in itertools::izip!(indexes, counts, totals) {
            let (counts, first) = (&counts[self.first_lane..][..self.lanes], index as usize * (self.lanes + 1));
            table[first..][..self.lanes].copy_from_slice(counts);
            table[first + self.lanes] = total - counts.iter().sum::<u32>();
        }
    }
}

impl Tile {
    fn transpose(&mut self, columns: &[Vec<u32>], words: usize) {
        self.masks = vec![Vector([0; LANES]); words * self.width];
        for (word, vectors) in self.masks.chunks_exact_mut(self.width).enumerate() {
            for member in &self.members {
                for level in 0..member.lanes {
                    let lane = member.first_lane + level;
                    vectors[lane / LANES].0[lane % LANES] = columns[usize::from(member.var)][level * words + word];
                }
            }
        }
    }

    /// Counts the first `N` vectors of lanes within each cell.
    #[inline(always)]
    fn count<S: Simd, const N: usize>(
        &self,
        simd: S,
        partition: &Partition,
        shift: impl Fn(u32) -> u32,
        counts: &mut [[u32; TILE_LANES]],
    ) {
        for (cell, counts) in partition.cells().zip(counts) {
            let mut sums = [u32x16::splat(simd, 0); N];
            for &Piece { word, mask } in cell {
                let (mask, shift) = (u32x16::splat(simd, mask), shift(word));
                for (sum, vector) in sums.iter_mut().zip(&self.masks[word as usize * self.width..][..N]) {
                    *sum += (u32x16::load_array_ref(simd, &vector.0) & mask).count_ones() << shift;
                }
            }
            for (sum, counts) in sums.iter().zip(counts.as_chunks_mut::<LANES>().0) {
                sum.store_array(counts);
            }
        }
    }
}
