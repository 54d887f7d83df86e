//! Non-negative numbers with an exponent far wider than f64's: weights span thousands of nats.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bits.

use fearless_simd::{f64x8, prelude::*};
use std::f64::consts::{LN_2, LOG2_E};

/// Chains that make a block move side by side, one in each SIMD lane.
pub const LANES: usize = 8;

/// Adding this leaves 1023 + d in an f64's low bits, ready to be shifted into the exponent.
const EXPONENT_SHIFTER: f64 = (1u64 << 52) as f64 + 1023.0;

/// mantissa · 2^exponent, with a whole exponent and a mantissa of about 1 or more.
#[derive(Clone, Copy, Debug)]
pub struct Wide {
    pub mantissa: f64,
    pub exponent: f64,
}

/// 2^power for a whole power, and 0 below the normal range.
#[inline(always)]
fn exp2(power: f64) -> f64 {
    f64::from_bits((if power > -1023.0 { power } else { -1023.0 } + EXPONENT_SHIFTER).to_bits() << 52)
}

impl Wide {
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0.0 };

    /// Stands for zero. Its exponent is below any real one, yet sums of it stay whole numbers.
    pub const TINY: Self = Self { mantissa: 1.0, exponent: -1e13 };

    #[inline]
    pub fn from_ln(ln: f64) -> Self {
        let power = ln * LOG2_E;
        Self { mantissa: libm::exp2(power - power.floor()), exponent: power.floor() }
    }

    pub fn ln(self) -> f64 {
        libm::log(self.mantissa) + self.exponent * LN_2
    }

    /// With a mantissa from 1 to 2.
    pub fn normalised(self) -> Self {
        let (half, power) = libm::frexp(self.mantissa);
        Self { mantissa: 2.0 * half, exponent: self.exponent + f64::from(power - 1) }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        Self { mantissa: self.in_units(exponent) + other.in_units(exponent), exponent }
    }

    /// The value in units of 2^`unit`, which must not be far below the value.
    #[inline(always)]
    pub fn in_units(self, unit: f64) -> f64 {
        self.mantissa * exp2(self.exponent - unit)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct PerLane(pub [f64; LANES]);

/// One [`Wide`] for each lane, in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes {
    mantissas: [f64; LANES],
    exponents: [f64; LANES],
}

impl Lanes {
    pub const fn splat(value: Wide) -> Self {
        Self { mantissas: [value.mantissa; LANES], exponents: [value.exponent; LANES] }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Wide {
        Wide { mantissa: self.mantissas[lane], exponent: self.exponents[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: Wide) {
        (self.mantissas[lane], self.exponents[lane]) = (value.mantissa, value.exponent);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector {
            mantissa: f64x8::load_array_ref(simd, &self.mantissas),
            exponent: f64x8::load_array_ref(simd, &self.exponents),
        }
    }
}

/// One [`Wide`] for each lane, in registers.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd> {
    pub mantissa: f64x8<S>,
    pub exponent: f64x8<S>,
}

impl<S: Simd> Vector<S> {
    /// `plain` · 2^`exponents`, for values that are zero or normal.
    #[inline(always)]
    pub fn scaled(simd: S, plain: &PerLane, exponents: &PerLane) -> Self {
        let plain = f64x8::load_array_ref(simd, &plain.0);
        let own_exponent =
            f64x8::from_bits((plain.to_bits() >> 52) | ((1u64 << 52) as f64).to_bits()) - EXPONENT_SHIFTER;
        let exponent = own_exponent + f64x8::load_array_ref(simd, &exponents.0);
        Self {
            mantissa: f64x8::from_bits((plain.to_bits() & ((1 << 52) - 1)) | 1f64.to_bits()),
            exponent: plain.simd_gt(0.0).select(exponent, f64x8::splat(simd, Wide::TINY.exponent)),
        }
    }
    #[inline(always)]
    pub fn store(self) -> Lanes {
        Lanes { mantissas: self.mantissa.to_array(), exponents: self.exponent.to_array() }
    }

    #[inline(always)]
    pub fn in_units(self, unit: f64x8<S>) -> f64x8<S> {
        self.mantissa * f64x8::from_bits(((self.exponent - unit).max(-1023.0) + EXPONENT_SHIFTER).to_bits() << 52)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        Self { mantissa: self.in_units(exponent) + other.in_units(exponent), exponent }
    }
}
