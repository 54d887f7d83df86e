//! Numbers as people write them.

use crate::error::{Result, refuse};

/// A cell's value if it is a finite number, with a decimal point or a decimal comma.
#[inline]
pub fn number(cell: &[u8]) -> Option<f64> {
    let with_point = || {
        fast_float2::parse(
            cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect::<smallvec::SmallVec<[u8; 32]>>(),
        )
    };
    fast_float2::parse(cell).or_else(|_| with_point()).ok().filter(|value: &f64| value.is_finite())
}

pub fn is_number(cell: &str) -> bool {
    number(cell.as_bytes()).is_some()
}

/// Whether a cell is a number but for a unit, a currency sign or thousands separators.
pub fn is_decorated_number(cell: &str) -> bool {
    let bare = cell.trim_start_matches(['$', '€', '£', '¥']).trim_end_matches(|letter: char| !letter.is_ascii_digit());
    is_number(&bare.replace([' ', ',', '\''], "")) || is_number(&bare.replace('.', ""))
}

/// The marks in a column's numbers, which tell whether `1,234` might mean over a thousand.
#[derive(Clone, Copy, Default)]
pub struct Notation {
    comma: bool,
    point: bool,
    unmarked: bool,
    /// Whether some mark stands where no thousands separator could.
    surely_decimal: bool,
}

impl Notation {
    #[inline]
    pub fn note(&mut self, number: &[u8]) {
        let Some(mark) = number.iter().position(|&byte| byte == b'.' || byte == b',') else {
            self.unmarked = true;
            return;
        };
        *(if number[mark] == b',' { &mut self.comma } else { &mut self.point }) = true;
        let leading = number[..mark].strip_prefix(b"-").unwrap_or(&number[..mark]);
        self.surely_decimal |= number.len() != mark + 4 || !(1..=3).contains(&leading.len()) || leading[0] == b'0';
    }

    pub fn has_decimal_commas(&self) -> bool {
        self.comma && self.surely_decimal
    }

    pub fn check(&self, column: &str, table_has_decimal_commas: bool) -> Result<()> {
        let commas_may_group = self.comma && (self.unmarked || !table_has_decimal_commas);
        let may_group = !self.surely_decimal && (commas_may_group || (self.point && table_has_decimal_commas));
        if (self.comma && self.point) || may_group {
            refuse!(
                "in column {column:?}, a comma or a point could mark either decimals or thousands. Save its numbers with one decimal mark and no thousands separator"
            );
        }
        Ok(())
    }
}
