//! Seeded inputs. Sums of them are exact in any order, so outputs are compared byte for byte.

use std::iter;

use warpfold::{Element, bf16, f16};

/// An element that the references can do whole-number arithmetic on.
pub trait Number: Element + PartialOrd {
    const NAME: &str;
    /// Integers wrap.
    fn of(whole: i64) -> Self;
    fn whole(self) -> i64;
    /// Any integer, or a float from -8 to 8 that is whole, so that its sums stay small and exact.
    fn summand(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($number:ident),* => $of:expr, $whole:expr, $summand:expr) => {$(
        impl Number for $number {
            const NAME: &str = stringify!($number);
            fn of(whole: i64) -> Self {
                $of(whole)
            }
            fn whole(self) -> i64 {
                $whole(self)
            }
            fn summand(bits: u64) -> Self {
                Self::of($summand(bits))
            }
        }
    )*};
}
numbers!(u8, u16, u32, i32, u64, i64 => |x| x as _, |x| x as _, u64::cast_signed);
numbers!(f32, f64 => |x| x as _, |x| x as _, small);
numbers!(f16, bf16 => |x| Self::from_f32(x as _), |x| f32::from(x) as _, small);

fn small(bits: u64) -> i64 {
    (bits % 17) as i64 - 8
}

/// The wrapping sum of `items`.
pub fn total<T: Number, Total: Number>(items: impl IntoIterator<Item = T>) -> Total {
    Total::of(items.into_iter().map(T::whole).fold(0, i64::wrapping_add))
}

/// The first of the greatest items, and its index.
pub fn first_max<T: Number>(items: &[T]) -> Option<(usize, T)> {
    items.iter().copied().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// The first of the least items, and its index.
pub fn first_min<T: Number>(items: &[T]) -> Option<(usize, T)> {
    items.iter().copied().enumerate().reduce(|best, next| if next.1 < best.1 { next } else { best })
}

/// One bit for each flag, least significant first, after `lead` set bits.
pub fn bit_mask(flags: &[bool], lead: usize) -> Vec<u8> {
    let bits: Vec<_> = iter::repeat_n(true, lead).chain(flags.iter().copied()).collect();
    let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
    bits.chunks(8).map(byte).collect()
}

/// The items whose flag is set.
pub fn flagged<T: Copy>(items: &[T], flags: &[bool]) -> Vec<T> {
    items.iter().zip(flags).filter_map(|(&item, &flag)| flag.then_some(item)).collect()
}

/// How keys are spread over their range.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    Uniform,
    /// The key of rank `k` has a share of about `1 / k`. Ranks are shuffled over the range.
    Zipf,
    Equal,
    Sorted,
}

impl Spread {
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Zipf, Self::Equal, Self::Sorted];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// How items divide into segments.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// Lengths are uniform from half the mean to one and a half times it.
    Mean(usize),
    /// One length in `k` is at least `k`, up to 2^16.
    PowerLaw,
    /// One segment has half the items, and the rest have 1 to 3.
    Giant,
    /// Nine in ten are empty, and the rest have about 40 items.
    MostlyEmpty,
}

impl Cut {
    pub fn name(self) -> String {
        match self {
            Self::Mean(mean) => format!("mean{mean}"),
            Self::PowerLaw => "power_law".into(),
            Self::Giant => "giant".into(),
            Self::MostlyEmpty => "mostly_empty".into(),
        }
    }
}

pub struct Random(fastrand::Rng);

impl Default for Random {
    fn default() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }
}

impl Random {
    pub fn summands<T: Number>(&mut self, len: usize) -> Vec<T> {
        (0..len).map(|_| T::summand(self.0.u64(..))).collect()
    }

    /// Whole numbers below `range`.
    pub fn keys<T: Number>(&mut self, len: usize, range: usize, spread: Spread) -> Vec<T> {
        const SHUFFLING_PRIME: u64 = 2_654_435_761;
        let range = range as u64;
        let octaves = range.ilog2() + 1;
        let mut key = |index: usize| match spread {
            Spread::Uniform => self.0.u64(..range),
            // Each doubling of the rank gets the same share. Integers keep this the same everywhere.
            Spread::Zipf => {
                let least = 1 << self.0.u32(..octaves);
                self.0.u64(least..(2 * least).min(range + 1)) * SHUFFLING_PRIME % range
            }
            Spread::Equal => range / 2,
            Spread::Sorted => index as u64 * range / len as u64,
        };
        (0..len).map(|index| T::of(key(index) as i64)).collect()
    }

    /// Flags of which `percent` in a hundred are set, in aligned runs of `cluster`.
    pub fn flags(&mut self, len: usize, percent: u32, cluster: usize) -> Vec<bool> {
        let runs = iter::repeat_with(|| self.0.u32(..100) < percent);
        runs.flat_map(|flag| iter::repeat_n(flag, cluster)).take(len).collect()
    }

    /// The offsets of segments that cover `items` items.
    pub fn offsets(&mut self, items: usize, cut: Cut) -> Vec<u32> {
        let (mut offsets, mut end) = (vec![0], 0);
        let mut restart = 0;
        while end < items {
            // A power law's few giants would make the mix of lengths depend on the size. So it repeats.
            if matches!(cut, Cut::PowerLaw) && end >= restart {
                (*self, restart) = (Self::default(), end + (1 << 18));
            }
            end += match cut {
                Cut::Mean(mean) => self.0.usize(mean / 2..=mean + mean / 2),
                Cut::PowerLaw => (1 << 16) / self.0.usize(1..=1 << 16),
                Cut::Giant if (items / 4..items / 2).contains(&end) => items / 2,
                Cut::Giant => self.0.usize(1..=3),
                Cut::MostlyEmpty if self.0.u32(..10) == 0 => self.0.usize(20..=60),
                Cut::MostlyEmpty => 0,
            };
            offsets.push(end.min(items) as u32);
        }
        offsets
    }

    pub fn permutation(&mut self, len: usize) -> Vec<u32> {
        let mut indices: Vec<_> = (0..len as u32).collect();
        self.0.shuffle(&mut indices);
        indices
    }
}

/// The parts of `items` between neighbouring offsets.
pub fn segments<'a, T>(items: &'a [T], offsets: &'a [u32]) -> impl Iterator<Item = &'a [T]> {
    offsets.windows(2).map(|ends| &items[ends[0] as usize..ends[1] as usize])
}

pub fn lengths(offsets: &[u32]) -> Vec<u32> {
    offsets.windows(2).map(|ends| ends[1] - ends[0]).collect()
}
