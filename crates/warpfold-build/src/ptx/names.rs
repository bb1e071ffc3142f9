//! Replaces the compiler's long, build-dependent names with short ones numbered by first use.

use std::collections::HashMap;

use super::item::{Item, Kind};

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.')
}

/// The identifiers, directives, opcodes, registers and numbers in `line`.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

/// `line`, with each word for which `new_name` has another replaced.
pub(super) fn rename<'a>(
    line: &'a str,
    mut new_name: impl FnMut(&'a str) -> Option<String>,
) -> String {
    let mut text = String::with_capacity(line.len());
    for piece in line.split_inclusive(|c| !is_word_char(c)) {
        let word = piece.trim_end_matches(|c| !is_word_char(c));
        text.push_str(new_name(word).as_deref().unwrap_or(word));
        text.push_str(&piece[word.len()..]);
    }
    text
}

/// Joins `lines`, renaming what is private to `items`. New names start with `$`, which keeps them
/// apart from those of inline assembly.
pub(super) fn shorten(lines: &[String], items: &[&Item]) -> String {
    let classes = private_names(items);
    let (mut new_names, mut counts) = (HashMap::new(), HashMap::new());
    let mut new_name = |word| {
        let class = classes.get(word)?;
        let name = new_names.entry(word).or_insert_with(|| {
            let count = counts.entry(class).and_modify(|count| *count += 1).or_insert(0);
            format!("${class}{count}")
        });
        Some(name.clone())
    };
    lines.iter().map(|line| rename(line, &mut new_name) + "\n").collect()
}

/// Each name that nothing outside the module refers to, with the letter for its new name.
/// Labels have none.
fn private_names<'a>(items: &[&'a Item]) -> HashMap<&'a str, &'static str> {
    let mut classes = HashMap::new();
    for item in items {
        match item.kind() {
            Kind::Function => classes.extend([(item.name(), "f")]),
            Kind::Variable => classes.extend([(item.name(), "g")]),
            Kind::Entry | Kind::ExternalFunction | Kind::ExternalVariable => {}
        }
        let parameter = format!("{}_param_", item.name());
        let parameters = words(&item.head).filter(|word| word.starts_with(&parameter));
        classes.extend(parameters.map(|word| (word, "p")));
        for line in &item.body {
            if let Some(label) = line.strip_suffix(':') {
                classes.insert(label, "");
            } else if line.starts_with(".local") {
                let frames = words(line).filter(|word| word.starts_with("__local_depot"));
                classes.extend(frames.map(|word| (word, "s")));
            }
        }
    }
    classes
}
