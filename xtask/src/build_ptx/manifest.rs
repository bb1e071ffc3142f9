//! The file that people review instead of the PTX: a line for each kernel.

use std::collections::BTreeMap;
use std::fmt;

use warpfold_build::Kernel;

use super::assemble::Resources;

pub const FILE_NAME: &str = "manifest.csv";

const TITLE: &str =
    "# Written by `cargo xtask build-ptx`. Resources are those that ptxas reports for sm_90.";
const HASH_PREFIX: &str = "# sources: ";
const COLUMNS: &str =
    "kernel,ptx_bytes,registers,spill_bytes,stack_bytes,static_shared_bytes,bytes_in_flight";

#[derive(Default)]
pub struct Manifest {
    /// The hash of what the kernels were built from.
    pub source_hash: String,
    /// The columns after the first, by kernel.
    rows: BTreeMap<String, String>,
}

impl Manifest {
    pub fn new(source_hash: &str) -> Self {
        Self { source_hash: source_hash.to_owned(), ..Self::default() }
    }

    /// Reads what `Display` wrote. A missing file gives an empty manifest.
    pub fn parse(text: Option<&String>) -> Self {
        let mut manifest = Self::default();
        for line in text.into_iter().flat_map(|text| text.lines()) {
            if let Some(hash) = line.strip_prefix(HASH_PREFIX) {
                manifest.source_hash = hash.to_owned();
            } else if let Some((kernel, rest)) = line.split_once(',')
                && !line.starts_with('#')
                && line != COLUMNS
            {
                manifest.rows.insert(kernel.to_owned(), rest.to_owned());
            }
        }
        manifest
    }

    /// The same rows, marked as matching no version of the sources.
    pub fn incomplete(self) -> Self {
        Self { source_hash: "incomplete".to_owned(), ..self }
    }

    /// Adds or replaces a kernel's line. It has no `resources` if ptxas rejected it.
    pub fn insert(&mut self, kernel: &Kernel, resources: Option<Resources>) {
        let resources = resources.map_or(",,,,".to_owned(), |used| {
            format!(
                "{},{},{},{},{}",
                used.registers,
                used.spill_bytes,
                used.stack_bytes,
                used.shared_bytes,
                used.loads.bytes
            )
        });
        self.rows.insert(kernel.name.clone(), format!("{},{resources}", kernel.ptx.len()));
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE}\n{HASH_PREFIX}{}\n{COLUMNS}", self.source_hash)?;
        self.rows.iter().try_for_each(|(kernel, rest)| writeln!(f, "{kernel},{rest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build_ptx::sass::Loads;

    #[test]
    fn a_partial_build_keeps_other_rows_and_drops_the_hash() {
        let text =
            format!("{TITLE}\n{HASH_PREFIX}abc\n{COLUMNS}\nscan,9,40,0,0,0,0\nsum,7,32,0,0,0,0\n");
        let complete = Manifest::parse(Some(&text));
        assert_eq!(complete.to_string(), text);

        let mut partial = complete.incomplete();
        let loads = Loads { bytes: 64, width: 16 };
        let resources =
            Resources { registers: 48, spill_bytes: 4, stack_bytes: 8, shared_bytes: 16, loads };
        partial.insert(&Kernel { name: "scan".into(), ptx: "ret;".into() }, Some(resources));
        let expected = text.replace("abc", "incomplete").replace("9,40,0,0,0,0", "4,48,4,8,16,64");
        assert_eq!(partial.to_string(), expected);
    }
}
