//! Small sorted sets of variables, cheap to copy, compare and hash.

use std::hash::{Hash, Hasher};

/// A column's position among the variables of a table.
pub type Var = u16;

const SLOTS: usize = 16;

/// At most [`VarSet::CAPACITY`] variables in ascending order, padded with [`VarSet::PAD`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct VarSet([Var; SLOTS]);

impl VarSet {
    pub const CAPACITY: usize = SLOTS;
    pub const PAD: Var = Var::MAX;
    pub const EMPTY: Self = Self([Self::PAD; SLOTS]);

    /// `None` unless the members ascend, and leave room for one more.
    pub fn ascending(members: &[Var]) -> Option<Self> {
        let is_set = members.len() < SLOTS && members.is_sorted_by(|a, b| a < b) && !members.contains(&Self::PAD);
        is_set.then(|| members.iter().copied().collect())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|&slot| u16::from(slot != Self::PAD)).sum::<u16>().into()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0[0] == Self::PAD
    }

    #[inline]
    pub fn contains(&self, var: Var) -> bool {
        self.0.iter().fold(false, |found, &slot| found | (slot == var))
    }

    /// The members and the padding after them, for loops that must not branch.
    #[inline]
    pub fn padded(&self) -> &[Var; SLOTS] {
        &self.0
    }

    #[inline]
    pub fn as_slice(&self) -> &[Var] {
        &self.0[..self.len()]
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Var> + '_ {
        self.0.iter().copied().take_while(|&slot| slot != Self::PAD)
    }

    /// Adds a variable that is not a member.
    #[inline]
    #[must_use]
    pub fn with(&self, var: Var) -> Self {
        debug_assert!(!self.contains(var) && self.len() < SLOTS);
        Self(std::array::from_fn(|i| self.0[i].min(if i == 0 { var } else { var.max(self.0[i - 1]) })))
    }

    /// Removes a member.
    #[inline]
    #[must_use]
    pub fn without(&self, var: Var) -> Self {
        debug_assert!(self.contains(var));
        let next = |i: usize| self.0.get(i + 1).copied().unwrap_or(Self::PAD);
        Self(std::array::from_fn(|i| if self.0[i] < var { self.0[i] } else { next(i) }))
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.iter().all(|var| other.contains(var))
    }

    /// The members whose positions are the set bits of `positions`.
    #[must_use]
    pub fn select(&self, positions: usize) -> Self {
        let mut chosen = Self::EMPTY;
        for (slot, position) in chosen.0.iter_mut().zip(bits(positions)) {
            *slot = self.0[position];
        }
        chosen
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn bits(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

impl Default for VarSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Hash for VarSet {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [low, high]: [u128; 2] = bytemuck::cast(self.0);
        state.write_u128(low ^ high.rotate_left(7));
    }
}

impl FromIterator<Var> for VarSet {
    fn from_iter<I: IntoIterator<Item = Var>>(vars: I) -> Self {
        vars.into_iter().fold(Self::EMPTY, |set, var| set.with(var))
    }
}

impl serde::Serialize for VarSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_slice().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for VarSet {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::ascending(&Vec::<Var>::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("a set of variables is too large, or not ascending"))
    }
}

impl std::fmt::Debug for VarSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use std::collections::BTreeSet;

    #[test]
    fn behaves_like_a_sorted_set() {
        let mut rng = crate::mcmc::stream(1, 0);
        let (mut set, mut model) = (VarSet::EMPTY, BTreeSet::new());
        for _ in 0..5000 {
            let var = rng.random_range(0..VarSet::CAPACITY as Var) * 1000;
            assert_eq!(set.contains(var), model.contains(&var));
            set = if model.remove(&var) {
                set.without(var)
            } else {
                model.insert(var);
                set.with(var)
            };
            assert_eq!(set.as_slice(), model.iter().copied().collect::<Vec<_>>());
        }
    }
}
