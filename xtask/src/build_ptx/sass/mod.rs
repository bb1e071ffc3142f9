//! The rules that every kernel's machine code must keep, checked on the output of nvdisasm.

mod loads;

use std::collections::{BTreeSet, HashMap};

pub use self::loads::Loads;

/// Accesses whose state space is found at run time. They are slower than `LDG`, `LDS` and the like.
const GENERIC_ACCESSES: [&str; 4] = ["LD", "ST", "ATOM", "RED"];

/// A description of each rule that `disassembly` breaks.
pub fn problems(disassembly: &str) -> BTreeSet<String> {
    let program = Program::parse(disassembly);
    let mut problems = BTreeSet::new();
    for (index, instruction) in program.instructions.iter().enumerate() {
        if GENERIC_ACCESSES.contains(&instruction.opcode) {
            problems.insert(format!("generic {}", instruction.opcode));
        } else if instruction.opcode == "CALL" && program.is_in_loop(index) {
            problems
                .insert(format!("call of {} in a loop", instruction.target.unwrap_or("a pointer")));
        }
    }
    problems
}

#[derive(Default)]
struct Program<'a> {
    instructions: Vec<Instruction<'a>>,
    /// The index of the instruction after each label.
    labels: HashMap<&'a str, usize>,
}

struct Instruction<'a> {
    /// Without modifiers.
    opcode: &'a str,
    /// With them.
    mnemonic: &'a str,
    /// The whole instruction.
    text: &'a str,
    /// The label that it names.
    target: Option<&'a str>,
    /// Whether the next instruction can follow it.
    falls_through: bool,
}

impl<'a> Program<'a> {
    fn parse(disassembly: &'a str) -> Self {
        let mut program = Self::default();
        for line in disassembly.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                program.labels.insert(label, program.instructions.len());
            }
            program.instructions.extend(Instruction::parse(line));
        }
        program
    }

    /// Whether control can return to instruction `start`. A backward branch alone does not show
    /// that: ptxas moves rare paths to the end and jumps back from them.
    fn is_in_loop(&self, start: usize) -> bool {
        let mut reached = vec![false; self.instructions.len()];
        let mut pending = vec![start];
        while let Some(index) = pending.pop() {
            for next in self.successors(index) {
                if reached.get(next) == Some(&false) {
                    reached[next] = true;
                    pending.push(next);
                }
            }
        }
        reached[start]
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let instruction = &self.instructions[index];
        let jump = instruction.target.filter(|_| instruction.opcode == "BRA");
        let jump = jump.and_then(|label| self.labels.get(label).copied());
        jump.into_iter().chain(instruction.falls_through.then_some(index + 1))
    }
}

impl<'a> Instruction<'a> {
    /// Reads a line such as ``/*0040*/ @!P0 BRA `(.L_x_1) ;``.
    fn parse(line: &'a str) -> Option<Self> {
        let text = line.strip_prefix("/*")?.split_once("*/")?.1.trim().strip_suffix(';')?;
        let mnemonic = text.split_whitespace().find(|word| !word.starts_with('@'))?;
        let opcode = mnemonic.split('.').next()?;
        let target = text.split_once("`(").and_then(|(_, rest)| rest.split(')').next());
        // ptxas spells some loop exits as a call of a local label, which never returns.
        let is_local = target.is_some_and(|label| label.starts_with(".L"));
        let opcode = if opcode == "CALL" && is_local { "BRA" } else { opcode };
        // A branch can also take its condition as a first operand.
        let is_conditional = text.starts_with('@') || (opcode == "BRA" && text.contains(','));
        let falls_through = is_conditional || !matches!(opcode, "BRA" | "EXIT" | "RET");
        Some(Self { opcode, mnemonic, text, target, falls_through })
    }

    /// The numbers of the registers that it names, the result's first.
    fn registers(&self) -> impl Iterator<Item = u32> {
        let words = self.text.split(|c: char| !c.is_ascii_alphanumeric());
        words.filter_map(|word| word.strip_prefix('R')?.parse().ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn listing(lines: &[&str]) -> String {
        let address = |line: &&str| if line.ends_with(':') { "" } else { "  /*0010*/  " };
        lines.iter().map(|line| format!("{}{line}\n", address(line))).collect()
    }

    fn problems_in(lines: &[&str]) -> Vec<String> {
        problems(&listing(lines)).into_iter().collect()
    }

    #[test]
    fn only_accesses_without_a_state_space_are_generic() {
        let typed = ["LDG.E.128 R4, [R2.64] ;", "STS [R0], R4 ;", "ATOMS.POPC.INC.32 RZ, [R0] ;"];
        assert!(problems_in(&typed).is_empty());
        let generic =
            ["@!P0 LD.E R4, [R2.64] ;", "ST.E [R2.64], R4 ;", "ATOM.E.ADD PT, R0, [R2], R4 ;"];
        assert_eq!(problems_in(&generic), ["generic ATOM", "generic LD", "generic ST"]);
    }

    #[test]
    fn a_call_on_a_rare_path_of_a_loop_is_in_the_loop() {
        let mut lines = [
            ".L_x_0:",
            "@P1 BRA `(.L_x_2) ;",
            ".L_x_1:",
            "@P0 BRA `(.L_x_0) ;",
            "EXIT ;",
            ".L_x_2:",
            "CALL.REL.NOINC `($divide) ;",
            "BRA `(.L_x_1) ;",
        ];
        assert_eq!(problems_in(&lines), ["call of $divide in a loop"]);
        // Without the loop, the jump back from the rare path is harmless.
        lines[3] = "NOP ;";
        assert!(problems_in(&lines).is_empty());
    }

    #[test]
    fn a_call_of_a_local_label_is_a_branch() {
        let lines =
            [".L_x_0:", "@P0 CALL.REL.NOINC `(.L_x_1) ;", "BRA `(.L_x_0) ;", ".L_x_1:", "EXIT ;"];
        assert!(problems_in(&lines).is_empty());
    }
}
