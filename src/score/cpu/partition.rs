//! The rows of each occupied cell of a count table, as sparse bit masks.

/// Rows to a mask.
pub const WORD: usize = 32;

/// Some of the rows of one word.
#[derive(Clone, Copy, Default)]
pub struct Piece {
    pub word: u32,
    pub mask: u32,
}

#[derive(Default)]
pub struct Partition {
    /// Only ever grows; `ends` says how much is in use.
    pieces: Vec<Piece>,
    ends: Vec<usize>,
    /// Each cell's index in the whole table.
    pub indexes: Vec<u64>,
}

impl Partition {
    /// One cell with every row that is not left out.
    pub fn whole(rows: usize, left_out: &[u32]) -> Self {
        let piece =
            |word: usize| Piece { word: word as u32, mask: u32::MAX >> WORD.saturating_sub(rows - word * WORD) };
        let mut pieces: Vec<Piece> = (0..rows.div_ceil(WORD)).map(piece).collect();
        left_out.iter().map(|&row| row as usize).for_each(|row| pieces[row / WORD].mask &= !(1 << (row % WORD)));
        Self { ends: vec![pieces.len()], indexes: vec![0], pieces }
    }

    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = &[Piece]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.pieces[std::mem::replace(&mut start, end)..end])
    }

    /// Becomes `coarse` split by one more column, given as one plane of masks for each level.
    #[inline(always)]
    pub fn split(&mut self, coarse: &Self, planes: std::slice::ChunksExact<'_, u32>) {
        self.ends.clear();
        self.indexes.clear();
        let mut used = 0;
        let levels = planes.len() as u64;
        for (cell, index) in coarse.cells().zip(&coarse.indexes) {
            for (index, plane) in (index * levels..).zip(planes.clone()) {
                if self.pieces.len() < used + cell.len() {
                    self.pieces.resize(used + cell.len(), Piece::default());
                }
                let (start, pieces) = (used, self.pieces.as_mut_slice());
                for piece in cell {
                    let mask = piece.mask & plane[piece.word as usize];
                    pieces[used] = Piece { word: piece.word, mask };
                    used += usize::from(mask != 0);
                }
                if used > start {
                    self.ends.push(used);
                    self.indexes.push(index);
                }
            }
        }
    }
}
