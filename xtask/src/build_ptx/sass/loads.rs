//! How much a thread asks of device memory before it needs any of it.

use std::ops::Range;

use super::{Instruction, Program};

/// The largest batch of loads that a thread has in flight. That includes any for a tile's ragged
/// ends, which can add a few items to what a full tile has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loads {
    pub bytes: u32,
    /// The bytes of the widest.
    pub width: u32,
}

/// A load that nothing has waited for.
#[derive(Clone)]
struct Pending {
    registers: Range<u32>,
    bytes: u32,
}

impl Loads {
    /// Follows each path forward, and where paths meet, the one with more in flight.
    pub fn of(disassembly: &str) -> Self {
        let program = Program::parse(disassembly);
        let (mut before, mut most) =
            (vec![Vec::new(); program.instructions.len()], Self::default());
        for (index, instruction) in program.instructions.iter().enumerate() {
            let mut pending: Vec<Pending> = std::mem::take(&mut before[index]);
            let is_pending = |register| pending.iter().any(|it| it.registers.contains(&register));
            if instruction.registers().any(is_pending) {
                pending.clear();
            }
            pending.extend(Pending::of(instruction));
            let batch = Self::total(&pending);
            most = most.max(batch);
            for next in program.successors(index).filter(|&next| next > index) {
                if let Some(other) = before.get_mut(next)
                    && Self::total(other).bytes < batch.bytes
                {
                    other.clone_from(&pending);
                }
            }
        }
        most
    }

    fn total(pending: &[Pending]) -> Self {
        let sizes = || pending.iter().map(|load| load.bytes);
        Self { bytes: sizes().sum(), width: sizes().max().unwrap_or(0) }
    }
}

impl Pending {
    fn of(instruction: &Instruction) -> Option<Self> {
        let first = instruction.registers().next().filter(|_| instruction.opcode == "LDG")?;
        let bits = |modifier: &str| modifier.trim_start_matches(['U', 'S']).parse::<u32>().ok();
        let bytes = instruction.mnemonic.split('.').find_map(bits).unwrap_or(32) / 8;
        Some(Self { registers: first..first + bytes.div_ceil(4), bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::listing;
    use super::*;

    #[test]
    fn a_batch_ends_where_any_of_it_is_used() {
        let mut lines = [
            "LDG.E.128 R4, desc[UR4][R2.64] ;",
            "FADD R1, R0, -R3 ;",
            "@P0 LDG.E.U16 R8, desc[UR4][R2.64+0x200] ;",
            "LDG.E.128 R12, desc[UR4][R2.64+0x400] ;",
        ];
        assert_eq!(Loads::of(&listing(&lines)), Loads { bytes: 34, width: 16 });
        lines[1] = "FADD R1, R0, -R7.reuse ;";
        assert_eq!(Loads::of(&listing(&lines)), Loads { bytes: 18, width: 16 });
    }

    #[test]
    fn alternatives_do_not_add_up() {
        let lines = [
            "@P0 BRA `(.L_x_0) ;",
            "LDG.E.64 R4, desc[UR4][R2.64] ;",
            "BRA `(.L_x_1) ;",
            ".L_x_0:",
            "LDG.E.64 R6, desc[UR4][R2.64] ;",
            ".L_x_1:",
            "LDG.E.64 R8, desc[UR4][R2.64] ;",
        ];
        assert_eq!(Loads::of(&listing(&lines)), Loads { bytes: 16, width: 8 });
    }
}
