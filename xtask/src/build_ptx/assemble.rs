//! Assembles a kernel with ptxas, to learn what it uses and which rules it breaks.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpfold_build::Architecture;

use super::sass::{self, Loads};
use crate::workspace;

/// The environment file pins the version of ptxas, so it is part of every cache key.
const TOOL_VERSIONS: &str = include_str!("../../../.ci/environment.yml");

/// What ptxas makes of one kernel.
pub struct Assembly {
    /// For sm_90. `None` if ptxas rejected the kernel.
    pub resources: Option<Resources>,
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    pub registers: u32,
    pub spill_bytes: u32,
    pub stack_bytes: u32,
    pub shared_bytes: u32,
    pub loads: Loads,
}

impl Assembly {
    /// The tools' output stays in `target/kernels/assembled`, in a folder named by a hash of `ptx`.
    pub fn of(ptx: &str) -> Result<Self> {
        let folder =
            workspace::path("target/kernels/assembled").join(workspace::hash([TOOL_VERSIONS, ptx]));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("kernel.ptx"), ptx)?;

        let mut problems: Vec<_> = ptxas(&folder, Architecture::Sm75)?.err().into_iter().collect();
        let mut resources = match ptxas(&folder, Architecture::Sm90)? {
            Ok(log) => Resources::parse(&log),
            Err(rejection) => {
                problems.push(rejection);
                return Ok(Self { resources: None, problems });
            }
        };
        for (bytes, what) in [(resources.spill_bytes, "spills"), (resources.stack_bytes, "stack")] {
            problems.extend((bytes > 0).then(|| format!("{bytes} bytes of {what}")));
        }

        let listing = folder.join("sm_90.sass");
        let disassembly = cached(&listing, || {
            let mut nvdisasm = workspace::cuda_tool("nvdisasm")?;
            workspace::stdout_of(nvdisasm.arg("--print-code").arg(folder.join("sm_90.cubin")))
        })?;
        resources.loads = Loads::of(&disassembly);
        problems.extend(
            sass::problems(&disassembly)
                .iter()
                .map(|problem| format!("{problem} in {}", listing.display())),
        );
        Ok(Self { resources: Some(resources), problems })
    }
}

/// The report of ptxas on the kernel in `folder`, or else why it rejects it.
fn ptxas(folder: &Path, target: Architecture) -> Result<Result<String, String>> {
    let target = target.name();
    let cubin = format!("{target}.cubin");
    let log = cached(&folder.join(format!("{target}.log")), || {
        let mut ptxas = workspace::cuda_tool("ptxas")?;
        ptxas.args(["--verbose", "--gpu-name", target, "--output-file", &cubin, "kernel.ptx"]);
        let output = ptxas.current_dir(folder).output().context("cannot run ptxas")?;
        ensure!(output.status.code().is_some(), "ptxas ended with {}", output.status);
        Ok(String::from_utf8(output.stderr)?)
    })?;
    Ok(if folder.join(cubin).exists() {
        Ok(log)
    } else {
        Err(format!("ptxas rejects it for {target}:\n{}", log.trim_end()))
    })
}

/// The text in `path`, which is first made by `compute` if it is not there.
fn cached(path: &Path, compute: impl FnOnce() -> Result<String>) -> Result<String> {
    if !path.exists() {
        // An interrupted run must not leave half a file.
        let partial = path.with_added_extension("partial");
        fs::write(&partial, compute()?)?;
        fs::rename(partial, path)?;
    }
    Ok(fs::read_to_string(path)?)
}

impl Resources {
    /// Reads the output of `ptxas --verbose`, which has a part for each function.
    fn parse(log: &str) -> Self {
        let total = |unit: &str| -> u32 {
            let number_before =
                |(at, _)| log[..at].split_whitespace().next_back()?.parse::<u32>().ok();
            log.match_indices(unit).filter_map(number_before).sum()
        };
        Self {
            registers: total(" registers"),
            spill_bytes: total(" bytes spill stores"),
            stack_bytes: total(" bytes stack frame"),
            shared_bytes: total(" bytes smem"),
            loads: Loads::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kernel with `body`, in which `%rd0` is a pointer.
    fn assemble(directives: &str, body: &str) -> Assembly {
        let ptx = format!(
            ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .b64 p)\n{directives}\n{{\n\
             .reg .pred %p;\n.reg .b32 %r<99>;\n.reg .b64 %rd<3>;\nld.param.b64 %rd0,[p];\n{body}\nret;\n}}"
        );
        Assembly::of(&ptx).unwrap()
    }

    fn assert_reports(assembly: &Assembly, phrase: &str) {
        assert!(
            assembly.problems.iter().any(|problem| problem.contains(phrase)),
            "{:?}",
            assembly.problems
        );
    }

    #[test]
    #[ignore = "needs the kernel toolchain"]
    fn a_sound_kernel_has_resources_and_no_problems() {
        let assembly = assemble(
            "",
            ".shared .b32 s[25];\nld.volatile.shared.b32 %r0,[s];\nst.global.b32 [%rd0],%r0;",
        );
        assert!(assembly.problems.is_empty(), "{:?}", assembly.problems);
        let resources = assembly.resources.unwrap();
        assert!(resources.registers > 0 && resources.shared_bytes >= 100, "{resources:?}");
    }

    #[test]
    #[ignore = "needs the kernel toolchain"]
    fn spills_and_stack_are_problems() {
        let each = |line: fn(u32) -> String| (0..99).map(line).collect::<String>();
        let loads = each(|i| format!("ld.volatile.global.b32 %r{i},[%rd0];\n"));
        let stores = each(|i| format!("st.volatile.global.b32 [%rd0],%r{i};\n"));
        let assembly = assemble(".maxnreg 32", &(loads + &stores));
        assert_reports(&assembly, "bytes of spills");
        assert_reports(&assembly, "bytes of stack");
    }

    #[test]
    #[ignore = "needs the kernel toolchain"]
    fn an_instruction_that_is_too_new_is_rejected() {
        assert_reports(
            &assemble("", "redux.sync.add.u32 %r0,%r1,-1;"),
            "ptxas rejects it for sm_75",
        );
    }

    #[test]
    #[ignore = "needs the kernel toolchain"]
    fn generic_accesses_and_calls_in_loops_are_found_in_real_listings() {
        let divide = "ld.global.v2.b64 {%rd1,%rd2},[%rd0];\ndiv.u64 %rd1,%rd1,%rd2;\nst.global.b64 [%rd0],%rd1;";
        assert!(assemble("", divide).problems.is_empty());
        let repeat = format!("again:\n{divide}\nsetp.ne.b64 %p,%rd1,0;\n@%p bra again;");
        assert_reports(&assemble("", &repeat), "in a loop");
        assert_reports(&assemble("", "ld.global.b64 %rd1,[%rd0];\nst.b32 [%rd1],0;"), "generic ST");
    }
}
