//! An evenly spaced sample of a sequence whose length is not known beforehand.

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

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn stride(&self) -> u64 {
        self.stride
    }

    pub fn offered(&self) -> u64 {
        self.offered
    }
}

/// What was gathered since burn-in last adapted, and before that for as long as it is more.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Recent<T> {
    current: Thinned<T>,
    earlier: Option<Thinned<T>>,
    first_stride: u64,
}

impl<T> Recent<T> {
    pub fn new(stride: u64, capacity: usize) -> Self {
        Self { current: Thinned::new(stride, capacity), earlier: None, first_stride: stride }
    }

    #[inline]
    pub fn offer(&mut self, item: impl FnOnce() -> T) {
        self.current.offer(item);
        self.earlier.take_if(|earlier| earlier.offered <= self.current.offered);
    }

    pub fn end_epoch(&mut self) {
        let fresh = Thinned::new(self.first_stride, self.current.capacity);
        self.earlier = Some(std::mem::replace(&mut self.current, fresh));
    }

    pub fn items(&self) -> &[T] {
        self.earlier.as_ref().unwrap_or(&self.current).items()
    }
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
