//! Splits the compiler's one PTX module into a minimal, reproducible module for each entry.

mod item;
mod names;
mod peephole;
mod registers;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::item::{Item, Kind, Module};
use crate::{Architecture, Error};

/// The functions that the driver supplies when it loads a module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// One entry point, with everything it needs and nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The name of the entry point.
    pub name: String,
    /// A whole PTX module. It does not depend on paths or on the crate's other kernels.
    pub ptx: String,
}

impl Kernel {
    /// `<name>.ptx`.
    pub fn file_name(&self) -> String {
        format!("{}.ptx", self.name)
    }
}

/// The kernels of the PTX module `text`, sorted by name. A [`Builder`](crate::Builder) does this
/// itself; call it on what another compiler has built for `architecture`.
pub fn split(text: &str, architecture: Architecture) -> Result<Vec<Kernel>, Error> {
    let module = Module::parse(text);
    if module.target() != architecture.name() {
        let found = module.target().to_owned();
        return Err(Error::WrongTarget { expected: architecture.name(), found });
    }
    // A definition follows its forward declaration, and so replaces it here.
    let symbols = module.items.iter().map(|item| (item.name(), item)).collect();
    let entries = module.items.iter().filter(|item| item.kind() == Kind::Entry);
    let mut kernels: Vec<_> =
        entries.map(|entry| extract(&module, &symbols, entry)).collect::<Result<_, _>>()?;
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(kernels)
}

fn extract(module: &Module, symbols: &HashMap<&str, &Item>, entry: &Item) -> Result<Kernel, Error> {
    let name = entry.name().to_owned();
    let mut items = Vec::new();
    collect_dependencies(entry, symbols, &mut Vec::new(), &mut items);
    let is_undefined = |item: &&&Item| {
        item.kind() == Kind::ExternalFunction && !SYSTEM_CALLS.contains(&item.name())
    };
    if let Some(function) = items.iter().find(is_undefined) {
        return Err(Error::UndefinedFunction { kernel: name, symbol: function.name().to_owned() });
    }

    let mut lines = module.header.clone();
    // Declaring every function first allows recursion, and tables of function pointers.
    let functions = items.iter().filter(|item| item.kind() == Kind::Function);
    lines.extend(functions.map(|function| format!("{};", function.head)));
    for item in &items {
        lines.push(item.head.clone());
        if item.kind() == Kind::Entry {
            lines.extend(launch_bounds(item)?);
        }
        lines.extend(registers::share(&item.head, &peephole::simplify(&item.body)));
    }
    Ok(Kernel { name, ptx: names::shorten(&lines, &items) })
}

/// Appends `item` to `sorted` after all that it refers to. The order follows from the item's own
/// text, unlike that of the module.
fn collect_dependencies<'a>(
    item: &'a Item,
    symbols: &HashMap<&str, &'a Item>,
    visited: &mut Vec<&'a str>,
    sorted: &mut Vec<&'a Item>,
) {
    if visited.contains(&item.name()) {
        return;
    }
    visited.push(item.name());
    for dependency in item.lines().flat_map(names::words).filter_map(|word| symbols.get(word)) {
        collect_dependencies(dependency, symbols, visited, sorted);
    }
    sorted.push(item);
}

/// The directives for an entry's bounds marker, of which the compiler may have made copies.
fn launch_bounds(entry: &Item) -> Result<Vec<String>, Error> {
    let Some(marker) = entry.bounds_markers.first() else { return Ok(Vec::new()) };
    let numbers: Result<Vec<std::num::NonZeroU32>, _> =
        marker.split_whitespace().map(str::parse).collect();
    match numbers.as_deref() {
        Ok([threads, blocks]) if entry.bounds_markers.iter().all(|other| other == marker) => {
            Ok(vec![format!(".maxntid {threads},1,1"), format!(".minnctapersm {blocks}")])
        }
        _ => Err(Error::LaunchBounds {
            kernel: entry.name().to_owned(),
            marker: entry.bounds_markers.join("; "),
        }),
    }
}
