//! Some ranks that work in step, and all that they can do together.

use crate::error::{Error, Result};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The collective operations that a team is made of.
pub trait Link: Send + Sync {
    /// Every member's number, in order.
    fn lengths(&self, own: usize) -> Vec<usize>;
    /// Lays the members' bytes, of these lengths, end to end.
    fn join(&self, own: &[u8], lengths: &[usize], all: &mut [u8]);
    fn add_counts(&self, counts: &mut [u32]);
    fn add_sums(&self, sums: &mut [i64]);
    fn traffic(&self) -> Traffic;
}

/// Collective calls, and the bytes of their results.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

impl std::iter::Sum for Traffic {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { messages: a.messages + b.messages, bytes: a.bytes + b.bytes })
    }
}

/// The default has one member.
#[derive(Clone, Default)]
pub struct Team {
    pub(super) place: usize,
    pub(super) others: usize,
    /// `None` if there are no others.
    pub(super) link: Option<Arc<dyn Link>>,
}

impl Team {
    pub fn size(&self) -> usize {
        self.others + 1
    }

    pub fn is_alone(&self) -> bool {
        self.others == 0
    }

    pub fn is_first(&self) -> bool {
        self.place == 0
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.link.as_ref().map_or_else(Traffic::default, |link| link.traffic())
    }

    /// This member's even share of `count` things.
    pub fn share(&self, count: usize) -> Range<usize> {
        count * self.place / self.size()..count * (self.place + 1) / self.size()
    }

    /// Where this member's `count` things stand among those of all, and how many those are.
    pub fn stretch(&self, count: usize) -> (Range<usize>, usize) {
        let lengths = self.link.as_ref().map_or(vec![count], |link| link.lengths(count));
        let start = lengths[..self.place].iter().sum();
        (start..start + count, lengths.iter().sum())
    }

    /// The members' numbers, end to end.
    pub fn join<'a, T: Pod>(&self, own: &'a [T]) -> Cow<'a, [T]> {
        let Some(link) = &self.link else { return own.into() };
        let lengths = link.lengths(size_of_val(own));
        let mut all = bytemuck::zeroed_vec(lengths.iter().sum::<usize>() / size_of::<T>());
        if !all.is_empty() {
            link.join(cast_slice(own), &lengths, cast_slice_mut(&mut all));
        }
        all.into()
    }

    /// The members' items, end to end.
    pub fn collect<T: Serialize + DeserializeOwned>(&self, own: Vec<T>) -> Vec<T> {
        if self.is_alone() {
            return own;
        }
        let bytes = rmp_serde::to_vec_named(&own).expect("the items are plain data");
        let bytes = self.join(&bytes);
        let mut reader = rmp_serde::Deserializer::from_read_ref(&*bytes);
        let of_member = |_| <Vec<T> as serde::Deserialize>::deserialize(&mut reader).expect("the ranks are in step");
        (0..self.size()).flat_map(of_member).collect()
    }

    /// The value of the first member that has one.
    pub fn first<T: Serialize + DeserializeOwned>(&self, own: Option<T>) -> Option<T> {
        self.collect(own.into_iter().collect()).into_iter().next()
    }

    /// The first member's value, which it alone works out.
    pub fn of_first<T: Serialize + DeserializeOwned>(&self, value: impl FnOnce() -> T) -> T {
        self.first(self.is_first().then(value)).expect("the first member has a value")
    }

    /// If any member's input is refused, every member gets the first such error.
    pub fn agree<T>(&self, own: Result<T>) -> Result<T> {
        let refusal = if let Err(Error::Input(message)) = &own { Some(message.clone()) } else { None };
        self.first(refusal).map_or(own, |message| Err(Error::Input(message)))
    }

    /// For each of the marks, whether some member has it set.
    pub fn any<const N: usize>(&self, marks: [bool; N]) -> [bool; N] {
        let mut counts = marks.map(u32::from);
        self.add_counts(&mut counts);
        counts.map(|count| count > 0)
    }

    /// Replaces each number by its sum over the members.
    pub fn add_counts(&self, counts: &mut [u32]) {
        self.link.iter().for_each(|link| link.add_counts(counts));
    }

    /// Likewise. Whole numbers give the same sum in any order, which floating point would not.
    pub fn add_sums(&self, sums: &mut [i64]) {
        self.link.iter().for_each(|link| link.add_sums(sums));
    }

    /// Each member holds some whole columns. Returns what `keep` makes of every one in turn, given its position.
    /// A column that is given by value is freed once it has been passed.
    pub fn pass_columns<T: Pod, U>(
        &self,
        mut own: impl ExactSizeIterator<Item: AsRef<[T]>>,
        mut keep: impl FnMut(usize, &[T]) -> U,
    ) -> Vec<U> {
        let (held, count) = self.stretch(own.len());
        let pass = |position: usize| {
            let column = held.contains(&position).then(|| own.next()).flatten();
            keep(position, &self.join(column.as_ref().map_or(&[], AsRef::as_ref)))
        };
        (0..count).map(pass).collect()
    }
}
