//! An evenly spaced sample of a sequence whose length is not known beforehand.

use itertools::Itertools;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Thinned<T> {
    items: Vec<T>,
    /// Item i is the offer numbered i · `stride`.
    stride: u64,
    offered: u64,
    capacity: usize,
}

impl<T> Thinned<T> {
    /// Keeps one offer in `stride`, and half as many each time that `capacity` is passed.
    pub fn new(stride: u64, capacity: usize) -> Self {
        Self { items: Vec::new(), stride, offered: 0, capacity: capacity.next_multiple_of(2) }
    }

    #[inline]
    pub fn offer(&mut self, item: impl FnOnce() -> T) {
        if self.offered == self.stride * self.items.len() as u64 {
            self.items.push(item());
            if self.items.len() > self.capacity {
                self.items = std::mem::take(&mut self.items).into_iter().step_by(2).collect();
                self.stride *= 2;
            }
        }
        self.offered += 1;
    }

    /// Whether a stored sample can be carried on.
    pub fn is_sound(&self, is_item: impl Fn(&T) -> bool) -> bool {
        (1..1 << 48).contains(&self.stride)
            && self.items.len() as u64 == self.offered.div_ceil(self.stride)
            && (self.items.len().max(2)..=1 << 16).contains(&self.capacity)
            && self.items.iter().all(is_item)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn stride(&self) -> u64 {
        self.stride
    }
}

/// What was gathered since burn-in last adapted or, for as long as that is more, in the epoch before.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Recent<T> {
    blank: T,
    /// Each with its number of draws.
    current: (T, u64),
    earlier: Option<(T, u64)>,
}

impl<T: Clone> Recent<T> {
    pub fn new(blank: T) -> Self {
        Self { current: (blank.clone(), 0), earlier: None, blank }
    }

    /// Where the next draw goes.
    #[inline]
    pub fn draw(&mut self) -> &mut T {
        self.current.1 += 1;
        self.earlier.take_if(|earlier| earlier.1 <= self.current.1);
        &mut self.current.0
    }

    pub fn end_epoch(&mut self) {
        self.earlier = Some(std::mem::replace(&mut self.current, (self.blank.clone(), 0)));
    }

    pub fn is_sound(&self, is_part: impl Fn(&T) -> bool) -> bool {
        [&self.blank, &self.current.0].into_iter().chain(self.earlier.iter().map(|earlier| &earlier.0)).all(is_part)
    }

    pub fn get(&self) -> &T {
        &self.earlier.as_ref().unwrap_or(&self.current).0
    }
}

/// At most `most` of `items`, by the golden-ratio sequence: it covers them evenly however early it is cut.
pub fn spread<T: Copy>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let order = (0..items.len()).sorted_by_key(|&index| (index as u32).wrapping_mul(0x9e37_79b9));
    order.take(most).map(move |index| items[index])
}

#[test]
fn keeps_evenly_spaced_offers_within_its_capacity() {
    let mut thinned = Thinned::new(3, 10);
    for offer in 0..1000u64 {
        thinned.offer(|| offer);
        assert!(thinned.items().len() <= 10);
        assert!(thinned.items().iter().copied().eq((0..=offer).step_by(thinned.stride() as usize)));
    }
    assert!(thinned.items().len() > 5);
}
