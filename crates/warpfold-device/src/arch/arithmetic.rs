//! Arithmetic that Rust has no operator for.

/// `sum` plus the products of the four bytes of `a` and `b`, which are signed if `signed`.
#[inline(always)]
pub fn dot_bytes(signed: bool, a: u32, b: u32, sum: u32) -> u32 {
    if signed {
        compute!("dp4a.s32.s32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 sum)
    } else {
        compute!("dp4a.u32.u32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 sum)
    }
}

/// `sum` plus the products of the two halves of `a` and the two low bytes of `b`.
#[inline(always)]
pub fn dot_halves(signed: bool, a: u32, b: u32, sum: u32) -> u32 {
    if signed {
        compute!("dp2a.lo.s32.s32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 sum)
    } else {
        compute!("dp2a.lo.u32.u32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 sum)
    }
}

/// Four of the eight bytes of `high:low`, each named by a nibble of `selector`.
///
/// A nibble's top bit spreads the sign of the chosen byte over it.
#[inline(always)]
pub fn permute_bytes(low: u32, high: u32, selector: u32) -> u32 {
    compute!("prmt.b32 {}, {}, {}, {};", reg32, reg32 low, reg32 high, reg32 selector)
}

/// The low word of `high:low >> (bits % 32)`.
#[inline(always)]
pub fn funnel_right(low: u32, high: u32, bits: u32) -> u32 {
    compute!("shf.r.wrap.b32 {}, {}, {}, {};", reg32, reg32 low, reg32 high, reg32 bits)
}

/// The high word of `high:low << (bits % 32)`.
#[inline(always)]
pub fn funnel_left(low: u32, high: u32, bits: u32) -> u32 {
    compute!("shf.l.wrap.b32 {}, {}, {}, {};", reg32, reg32 low, reg32 high, reg32 bits)
}

/// Any bitwise function `f(a, b, c)` in one instruction. `TABLE` is `f(0xf0, 0xcc, 0xaa)`.
#[inline(always)]
pub fn bitwise<const TABLE: u8>(a: u32, b: u32, c: u32) -> u32 {
    on_device! {
        let result;
        core::arch::asm!(
            "lop3.b32 {}, {}, {}, {}, {};",
            out(reg32) result, in(reg32) a, in(reg32) b, in(reg32) c, const TABLE,
            options(pure, nomem, nostack)
        );
        result
    }
}

/// The value of the IEEE half-precision number with these bits.
#[inline(always)]
pub fn half_to_f32(bits: u16) -> f32 {
    compute!("cvt.f32.f16 {}, {};", reg32, reg16 bits)
}

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    compute!("fma.rn.f32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 c)
}

/// `a * b + c`, rounded once and then cut to `0.0..=1.0`. NaN becomes 0.
#[inline(always)]
pub fn saturating_fma_f32(a: f32, b: f32, c: f32) -> f32 {
    compute!("fma.rn.sat.f32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 c)
}

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    compute!("fma.rn.f64 {}, {}, {}, {};", reg64, reg64 a, reg64 b, reg64 c)
}

/// `value as u32`, without the extra checks that the compiler adds to the saturating instruction.
#[inline(always)]
pub fn f64_to_u32(value: f64) -> u32 {
    compute!("cvt.rzi.u32.f64 {}, {};", reg32, reg64 value)
}

/// A word whose lowest `count` bits are set, for any `count` up to 32.
#[inline(always)]
pub fn low_bits(count: u32) -> u32 {
    compute!("shf.l.clamp.b32 {}, -1, 0, {};", reg32, reg32 count)
}

/// The two halves of `value`, low first. It costs nothing, where shifts would be counted.
#[inline(always)]
pub fn split(value: u64) -> [u32; 2] {
    on_device! {
        let (low, high);
        core::arch::asm!(
            "mov.b64 {{{}, {}}}, {};",
            out(reg32) low, out(reg32) high, in(reg64) value, options(pure, nomem, nostack)
        );
        [low, high]
    }
}

/// The inverse of [`split`].
#[inline(always)]
pub fn join([low, high]: [u32; 2]) -> u64 {
    compute!("mov.b64 {}, {{{}, {}}};", reg64, reg32 low, reg32 high)
}

/// `value`, hidden from the optimiser, which must have it in a register by this point and cannot
/// start on anything that depends on it any earlier. It emits no instruction.
#[inline(always)]
pub fn pin(mut value: u32) -> u32 {
    on_device! {
        core::arch::asm!("// {}", inout(reg32) value, options(nomem, nostack));
        value
    }
}

/// The place of the highest set bit of `value`, which is not zero.
#[inline(always)]
pub fn highest_bit(value: u32) -> u32 {
    compute!("bfind.u32 {}, {};", reg32, reg32 value)
}

/// The high word of `a * b`.
#[inline(always)]
pub fn multiply_high(a: u32, b: u32) -> u32 {
    compute!("mul.hi.u32 {}, {}, {};", reg32, reg32 a, reg32 b)
}

/// `a * b + c`, without overflow in the product.
#[inline(always)]
pub fn multiply_add_wide(a: u32, b: u32, c: u64) -> u64 {
    compute!("mad.wide.u32 {}, {}, {}, {};", reg64, reg32 a, reg32 b, reg64 c)
}

/// `bits | bit` if `a <= b`, else `bits`. The compiler would take one more instruction.
#[inline(always)]
pub fn or_if_at_most(mut bits: u32, bit: u32, a: u32, b: u32) -> u32 {
    on_device! {
        core::arch::asm!(
            "{{ .reg .pred q; setp.le.u32 q, {2}, {3}; @q or.b32 {0}, {0}, {1}; }}",
            inout(reg32) bits, in(reg32) bit, in(reg32) a, in(reg32) b,
            options(pure, nomem, nostack)
        );
        bits
    }
}

/// `bits | bit` if `low <= value <= high`, else `bits`, likewise.
#[inline(always)]
pub fn or_if_between(mut bits: u32, bit: u32, value: f32, [low, high]: [f32; 2]) -> u32 {
    on_device! {
        core::arch::asm!(
            "{{ .reg .pred q; setp.ge.f32 q, {2}, {3}; setp.le.and.f32 q, {2}, {4}, q;",
            "@q or.b32 {0}, {0}, {1}; }}",
            inout(reg32) bits, in(reg32) bit, in(reg32) value, in(reg32) low, in(reg32) high,
            options(pure, nomem, nostack)
        );
        bits
    }
}

/// `a * b + c`, wrapping, as one instruction that the optimiser does not take apart.
#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    compute!("mad.lo.u32 {}, {}, {}, {};", reg32, reg32 a, reg32 b, reg32 c)
}
