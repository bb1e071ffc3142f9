//! Gives a function's registers short names, shared among those that are never live at once.
//!
//! LLVM names every value anew, so names are a third of its text. `ptxas` follows values and not
//! names, and allocates the real registers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use fixedbitset::FixedBitSet;

use super::names::{rename, words};

/// Opcodes that overwrite each register of their first operand, and do not read it.
const OVERWRITING: [&str; 34] = [
    "abs", "add", "and", "atom", "bfe", "bfi", "clz", "cvt", "cvta", "div", "dp2a", "dp4a", "fma",
    "ld", "mad", "max", "min", "mov", "mul", "neg", "not", "or", "popc", "prmt", "rem", "selp",
    "setp", "shf", "shfl", "shl", "shr", "sub", "vote", "xor",
];

/// One of LLVM's registers, or several that have come to share a name.
struct Register<'a> {
    names: Vec<&'a str>,
    /// Its type, such as `.b32`.
    kind: &'a str,
    uses: usize,
    /// What it is copied to or from.
    partners: Vec<&'a str>,
    /// The statements that name it, and those before which it holds a value that may yet be read.
    busy: FixedBitSet,
}

/// Rewrites a function's body, which has one statement a line, after the signature `head`.
pub(super) fn share(head: &str, body: &[String]) -> Vec<String> {
    let banks: HashMap<_, _> = body.iter().filter_map(|line| bank(line)).collect();
    let statements =
        Vec::from_iter(body.iter().map(String::as_str).filter(|it| bank(it).is_none()));
    let taken: HashSet<_> = body.iter().flat_map(|line| words(line)).chain(words(head)).collect();
    let free_names = short_names().filter(|name| !taken.contains(name.as_str()));

    let (mut new_names, mut declared) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (register, name) in merge(registers(&statements, &banks)).into_iter().zip(free_names) {
        new_names.extend(register.names.into_iter().map(|old| (old, name.clone())));
        declared.entry(register.kind).or_default().push(name);
    }
    let renamed = statements.iter().map(|line| rename(line, |word| new_names.get(word).cloned()));
    let mut body =
        Vec::from_iter(renamed.filter(|line| copy(line).is_none_or(|[to, from]| to != from)));
    let after_brace = body.len().min(1);
    let declarations = declared.iter().map(|(kind, all)| format!(".reg {kind} {};", all.join(",")));
    body.splice(after_brace..after_brace, declarations);
    body
}

/// The stem and type that a line such as `.reg .b64 %rd<9>;` declares.
fn bank(line: &str) -> Option<(&str, &str)> {
    let (kind, rest) = line.strip_prefix(".reg ")?.strip_suffix(">;")?.split_once(' ')?;
    let (stem, _) = rest.split_once('<')?;
    (stem.starts_with('%') && !rest.contains(',')).then_some((stem, kind))
}

/// The registers of `banks` that `statements` name, in order of first use.
fn registers<'a>(statements: &[&'a str], banks: &HashMap<&str, &'a str>) -> Vec<Register<'a>> {
    let mut mentions = HashMap::<_, Vec<_>>::new();
    for (index, line) in statements.iter().enumerate() {
        words(line).for_each(|word| mentions.entry(word).or_default().push(index));
    }
    let predecessors = Vec::from_iter((0..statements.len()).map(|index| {
        let before = index.checked_sub(1).filter(|&before| !always_leaves(statements[before]));
        let label = statements[index].strip_suffix(':').and_then(|label| mentions.get(label));
        Vec::from_iter(before.into_iter().chain(label.into_iter().flatten().copied()))
    }));

    let mut registers = Vec::new();
    for name in statements.iter().flat_map(|line| words(line)) {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let Some(&kind) = banks.get(stem).filter(|_| stem != name) else { continue };
        let Some(lines) = mentions.remove(name) else { continue };
        let mut busy = FixedBitSet::with_capacity(statements.len());
        // A copy may be made in place, so reading for one does not keep the register busy.
        let is_copied = |line: usize| copy(statements[line]).is_some_and(|[to, _]| to != name);
        busy.extend(lines.iter().copied().filter(|&line| !is_copied(line)));
        // Walk back from each read, as far as the statements that name the register too.
        let mut pending = lines.clone();
        pending.retain(|&line| !overwrites(statements[line], name));
        while let Some(line) = pending.pop() {
            pending.extend(predecessors[line].iter().filter(|&&earlier| !busy.put(earlier)));
        }
        // Declared again in an inner scope, it would hide whatever shared its name.
        if lines.iter().any(|&line| statements[line].starts_with(".reg ")) {
            busy.insert_range(..);
        }
        let partners = lines.iter().filter_map(|&line| copy(statements[line])).flatten().collect();
        registers.push(Register { names: vec![name], kind, uses: lines.len(), partners, busy });
    }
    registers
}

/// The destination and source of a move that is not guarded, and neither packs nor unpacks.
fn copy(line: &str) -> Option<[&str; 2]> {
    let (_, operands) = line.strip_prefix("mov.")?.strip_suffix(';')?.split_once(' ')?;
    operands.split_once(',').filter(|_| !operands.contains('{')).map(Into::into)
}

fn always_leaves(line: &str) -> bool {
    matches!(words(line).next(), Some("bra" | "bra.uni" | "ret" | "exit")) && !line.starts_with('@')
}

/// Whether `line` always sets `register`, and does not read it.
fn overwrites(line: &str, register: &str) -> bool {
    let Some((opcode, operands)) = line.split_once(' ') else { return false };
    let end = if operands.starts_with('{') { '}' } else { ',' };
    let Some((_, sources)) = operands.split_once(end) else { return false };
    OVERWRITING.contains(&opcode.split('.').next().unwrap_or_default())
        && words(sources).all(|word| word != register)
}

/// Merges each register into one that is never busy at once with it, and if it can into one that
/// it is copied to or from. The most used come first.
fn merge(registers: Vec<Register>) -> Vec<Register> {
    let (mut merged, mut hosts) = (Vec::<Register>::new(), HashMap::new());
    for next in registers {
        let partners = next.partners.iter().filter_map(|partner| hosts.get(partner).copied());
        let fits = |&index: &usize| {
            merged[index].kind == next.kind && merged[index].busy.is_disjoint(&next.busy)
        };
        let index = partners.chain(0..merged.len()).find(fits).unwrap_or(merged.len());
        hosts.insert(next.names[0], index);
        match merged.get_mut(index) {
            Some(host) => {
                host.names.extend(next.names);
                host.uses += next.uses;
                host.busy.union_with(&next.busy);
            }
            None => merged.push(next),
        }
    }
    merged.sort_by_key(|register| Reverse(register.uses));
    merged
}

/// The letters, and then the letters with each number. None is an opcode.
fn short_names() -> impl Iterator<Item = String> {
    let numbers = [String::new()].into_iter().chain((0..).map(|number: u32| number.to_string()));
    numbers.flat_map(|number| ('a'..='z').chain('A'..='Z').map(move |it| format!("{it}{number}")))
}

#[cfg(test)]
mod tests {
    /// Takes and gives a body without its braces, with `|` between lines.
    fn share(statements: &str) -> String {
        let body = format!("{{|.reg .b32 %r<9>;|.reg .pred %p<9>;|{statements}|}}");
        let body = super::share("", &Vec::from_iter(body.split('|').map(String::from)));
        body[1..body.len() - 1].join("|")
    }

    /// Whether `%r1` shares its name with a register that is set and stored in place of `*`.
    fn reuses(statements: &str) -> bool {
        share(&statements.replace('*', "mov.b32 %r2,2;|st.b32 [0],%r2;"))
            .starts_with(".reg .b32 a;")
    }

    #[test]
    fn registers_of_one_type_take_turns() {
        assert_eq!(
            share(
                "mov.u32 %r1,%tid.x;|add.s32 %r2,%r1,1;|ld.v2.b32 {%r3,%r4},[%r2];|\
                 setp.eq.b32 %p1,%r3,%r4;"
            ),
            ".reg .b32 a,b,c;|.reg .pred d;|mov.u32 a,%tid.x;|add.s32 b,a,1;|\
             ld.v2.b32 {a,c},[b];|setp.eq.b32 d,a,c;"
        );
    }

    #[test]
    fn a_name_is_free_wherever_its_value_cannot_be_read() {
        for statements in [
            "$A:|mov.b32 %r1,1;|st.b32 [0],%r1;|*|@%p1 bra $A;",
            "mov.b32 %r1,1;|@%p1 bra $A;|*|ret;|$A:|st.b32 [0],%r1;",
            "mov.b32 %r1,1;|st.b32 [0],%r1;|*|ld.b32 %r1,[0];|st.b32 [4],%r1;",
        ] {
            assert!(reuses(statements), "{statements}");
        }
    }

    #[test]
    fn a_value_that_may_be_read_keeps_its_name() {
        for statements in [
            "mov.b32 %r1,1;|$A:|st.b32 [0],%r1;|*|bra.uni $A;",
            "mov.b32 %r1,1;|@%p1 bra $A;|*|@%p2 ret;|$A:|st.b32 [0],%r1;",
            "mov.b32 %r1,1;|*|@%p1 mov.b32 %r1,3;|st.b32 [0],%r1;",
            "mov.b32 %r1,1;|*|add.s32 %r1,%r1,1;",
            "mov.b32 %r1,1;|*|st.b32 [%r1],0;",
            "mov.b32 %r1,1;|*|bar.sync %r1,32;",
            "{|.reg .b32 %r1;|*|}",
            // It has none, which the simulator must still be able to see.
            "*|st.b32 [0],%r1;",
        ] {
            assert!(!reuses(statements), "{statements}");
        }
    }

    #[test]
    fn a_copy_goes_unless_both_values_are_needed() {
        let copy = "ld.b32 %r1,[0];|mov.b32 %r2,%r1;|add.s32 %r2,%r2,1;";
        assert_eq!(share(copy), ".reg .b32 a;|ld.b32 a,[0];|add.s32 a,a,1;");
        assert!(share(&format!("{copy}|st.b32 [0],%r1;")).contains("mov.b32"));
    }

    #[test]
    fn names_in_inline_assembly_are_left_to_it() {
        assert_eq!(
            share("{|.reg .pred a;|selp.b32 %r1,%envreg1,0,a;|}"),
            ".reg .b32 b;|{|.reg .pred a;|selp.b32 b,%envreg1,0,a;|}"
        );
    }
}
