//! Local rewrites that `ptxas` would make anyway.
//!
//! LLVM cannot fold an offset into inline assembly or predicate it, so every guarded access arrives
//! as a branch, an addition, the access and a label. Undoing that makes the text smaller,
//! and the simulator's counts closer to what a GPU executes.

use std::collections::HashMap;

use super::names::words;

/// Rewrites a function's body, which has one statement a line.
pub(super) fn simplify(body: &[String]) -> Vec<String> {
    [invert_branch, fold_offset, guard, sink_low_half]
        .into_iter()
        .fold(body.to_vec(), |body, rule| apply(&body, rule))
}

/// How often each word occurs in the function.
type Uses<'a> = HashMap<&'a str, usize>;
/// Gives the lines that replace the first few of some lines, and how many those are.
type Rule = fn(&[String], &Uses) -> Option<(Vec<String>, usize)>;

fn apply(body: &[String], rule: Rule) -> Vec<String> {
    let mut uses = Uses::new();
    for word in body.iter().flat_map(|line| words(line)) {
        *uses.entry(word).or_default() += 1;
    }
    let (mut rest, mut rewritten) = (body, Vec::with_capacity(body.len()));
    while let Some(first) = rest.first() {
        let (lines, replaced) = rule(rest, &uses).unwrap_or_else(|| (vec![first.clone()], 1));
        rewritten.extend(lines);
        rest = &rest[replaced..];
    }
    rewritten
}

/// The opposite guard and the target of a conditional branch.
fn conditional_branch(line: &str) -> Option<(String, &str)> {
    let (predicate, target) = line.strip_prefix('@')?.strip_suffix(';')?.split_once(" bra ")?;
    let opposite =
        predicate.strip_prefix('!').map_or_else(|| format!("@!{predicate}"), |it| format!("@{it}"));
    Some((opposite, target))
}

/// The definition of `label`, unless only the branch being removed refers to it.
fn label_if_needed(label: &str, uses: &Uses) -> Option<String> {
    (uses[label] > 2).then(|| format!("{label}:"))
}

/// `@p bra A; bra B; A:` becomes `@!p bra B;`.
fn invert_branch(lines: &[String], uses: &Uses) -> Option<(Vec<String>, usize)> {
    let [branch, jump, label, ..] = lines else { return None };
    let ((opposite, near), far) = (conditional_branch(branch)?, jump.strip_prefix("bra.uni ")?);
    let lines = [format!("{opposite} bra {far}")].into_iter().chain(label_if_needed(near, uses));
    (label.strip_suffix(':')? == near).then(|| (lines.collect(), 3))
}

/// `add t,base,16; ld x,[t];` becomes `ld x,[base+16];` if nothing else names `t`.
fn fold_offset(lines: &[String], uses: &Uses) -> Option<(Vec<String>, usize)> {
    let [add, access, ..] = lines else { return None };
    let operands = add.strip_prefix("add.s64 ").or_else(|| add.strip_prefix("add.s32 "))?;
    let [sum, base, offset] = operands.strip_suffix(';')?.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (address, offset) = (format!("[{sum}]"), offset.parse::<u16>().ok()?);
    (uses[sum] == 2 && base.starts_with('%') && access.contains(&address))
        .then(|| (vec![access.replace(&address, &format!("[{base}+{offset}]"))], 2))
}

/// `@p bra A; st ..; A:` becomes `@!p st ..;`, and likewise for one load, or a store and an addition.
///
/// Longer runs keep their branch: ptxas takes a guarded write to a temporary as a use of its old
/// value, which then stays live around every loop.
fn guard(lines: &[String], uses: &Uses) -> Option<(Vec<String>, usize)> {
    let (opposite, target) = conditional_branch(lines.first()?)?;
    let is_target = |line: &String| line.strip_suffix(':') == Some(target);
    let skipped = &lines[1..][..lines[1..].iter().take(3).position(is_target)?];
    let opcodes: Vec<_> =
        skipped.iter().map(|line| line.split('.').next().unwrap_or_default()).collect();
    let guarded = skipped.iter().map(|line| format!("{opposite} {line}"));
    matches!(opcodes[..], ["ld" | "st" | "red"] | ["st", "add"])
        .then(|| (guarded.chain(label_if_needed(target, uses)).collect(), skipped.len() + 2))
}

/// `{ .reg .b32 tmp; mov.b64 {tmp,high},x; }` becomes `mov.b64 {_,high},x;`.
fn sink_low_half(lines: &[String], _: &Uses) -> Option<(Vec<String>, usize)> {
    let [open, declaration, split, close, ..] = lines else { return None };
    let is_scope = open == "{" && declaration.ends_with(" tmp;") && close == "}";
    let (opcode, rest) = split.split_once(" {tmp,")?;
    (is_scope && opcode.starts_with("mov.")).then(|| (vec![format!("{opcode} {{_,{rest}")], 4))
}

#[cfg(test)]
mod tests {
    fn simplify(body: &str) -> String {
        super::simplify(&body.split('|').map(String::from).collect::<Vec<_>>()).join("|")
    }

    #[test]
    fn a_guarded_access_becomes_one_instruction() {
        let body =
            "@%p1 bra $A;|bra.uni $B;|$A:|add.s64 %rd2,%rd1,16;|ld.global.b32 %r1,[%rd2];|$B:|ret;";
        assert_eq!(simplify(body), "@%p1 ld.global.b32 %r1,[%rd1+16];|ret;");
    }

    #[test]
    fn an_unused_half_needs_no_scope() {
        let body = "{|.reg .b32 tmp;|mov.b64 {tmp,%r1},%rd1;|}|ret;";
        assert_eq!(simplify(body), "mov.b64 {_,%r1},%rd1;|ret;");
    }

    #[test]
    fn a_label_that_others_reach_stays() {
        let body = "@!%p1 bra $A;|st.shared.b32 [%r1],%r2;|$A:|bar.sync 0;|bra.uni $A;";
        assert_eq!(simplify(body), "@%p1 st.shared.b32 [%r1],%r2;|$A:|bar.sync 0;|bra.uni $A;");
    }

    #[test]
    fn what_would_change_meaning_is_left_alone() {
        for body in [
            "add.s64 %rd2,%rd1,16;|ld.global.b32 %r1,[%rd2];|mov.b64 %rd3,%rd2;",
            "add.s64 %rd2,%rd1,%rd4;|ld.global.b32 %r1,[%rd2];",
            "@%p1 bra $A;|shfl.sync.idx.b32 %r1,%r2,0,31,-1;|$A:",
            "@%p1 bra $A;|add.s32 %r2,%r3,%r4;|st.shared.b32 [%r2],%r1;|$A:",
            "@%p1 bra $A;|@%p2 st.shared.b32 [%r1],%r2;|$A:",
            "@%p1 bra $A;|$B:|st.shared.b32 [%r1],%r2;|$A:",
            "@%p1 bra $C;|bra.uni $B;|$A:|ret;|$C:",
        ] {
            assert_eq!(simplify(body), body);
        }
    }
}
