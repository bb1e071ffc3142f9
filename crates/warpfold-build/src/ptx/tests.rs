use std::assert_matches;

use super::*;

const HEADER: &str = "// Generated\n.version 7.0\n.target sm_75\n.address_size 64\n";

fn split_items(items: &str) -> Result<Vec<Kernel>, Error> {
    split(&format!("{HEADER}{items}"), Architecture::Sm75)
}

fn entry(name: &str, body: &str) -> String {
    format!(".visible .entry {name}(\n\t.param .align 8 .b8 {name}_param_0[8]\n)\n{{\n{body}\n}}\n")
}

/// A kernel that reaches a table through a function, with the names of the `index`th in a module.
fn lookup(index: u32) -> String {
    let body = format!(
        "\tld.param.b64 \t%rd1, [lookup_param_0]; // src/lib.rs\n$L__BB{index}_7:\n\
         \t{{ // callseq {index}\n\tcall.uni (retval0), _Rget{index}, (param0);\n\t}}\n\
         \t{{ .reg .pred p; @p ld.global.L1::evict_last.v2.b32 {{ %r1, %r2 }}, [%rd1 + 8]; }}\n\
         \t@%p1 bra \t$L__BB{index}_7;"
    );
    format!(
        ".func  (.param .b32 func_retval0) _Rget{index}\n(\n\t.param .b32 _Rget{index}_param_0\n)\n;\n\
         .global .align 1 .b8 anon_$_{index}[2] = {{1, 2}};\n{}\
         .func  (.param .b32 func_retval0) _Rget{index}(\n\t.param .b32 _Rget{index}_param_0\n)\n\
         {{\n\tmov.b64 \t%rd1, anon_$_{index};\n\tret;\n}}\n",
        entry("lookup", &body)
    )
}

#[test]
fn a_kernel_is_compact_and_self_contained() {
    let expected = "\
.version 7.0
.target sm_75
.address_size 64
.func (.param .b32 func_retval0) $f0(.param .b32 $p0);
.global .align 1 .b8 $g0[2]={1,2};
.func (.param .b32 func_retval0) $f0(.param .b32 $p0)
{
mov.b64 %rd1,$g0;
ret;
}
.visible .entry lookup(.param .align 8 .b8 $p1[8])
{
ld.param.b64 %rd1,[$p1];
$0:
{
call.uni (retval0),$f0,(param0);
}
{
.reg .pred p;
@p ld.global.L1::evict_last.v2.b32 {%r1,%r2},[%rd1+8];
}
@%p1 bra $0;
}
";
    assert_eq!(split_items(&lookup(0)).unwrap()[0].ptx, expected);
}

#[test]
fn other_kernels_leave_a_kernel_alone() {
    let shared = ".extern .shared .align 16 .b8 warpfold_shared[];\n";
    let other = entry("other", "mov.u32 %r1, warpfold_shared;");
    let both = split_items(&format!("{shared}{other}{}", lookup(9))).unwrap();
    assert_eq!(both[0], split_items(&lookup(0)).unwrap()[0]);
    assert!(both[1].ptx.contains(shared) && !both[1].ptx.contains(".func"));
}

#[test]
fn a_marker_becomes_launch_bounds() {
    let kernels = split_items(&entry("k", "// warpfold-bounds 256 4\nret;")).unwrap();
    assert!(kernels[0].ptx.ends_with("[8])\n.maxntid 256,1,1\n.minnctapersm 4\n{\nret;\n}\n"));
}

#[test]
fn bad_markers_are_errors() {
    for marker in ["256", "256 0", "%r1 2", "256 2\n// warpfold-bounds 128 2"] {
        let result = split_items(&entry("k", &format!("// warpfold-bounds {marker}")));
        assert_matches!(result, Err(Error::LaunchBounds { .. }), "{marker}");
    }
}

#[test]
fn only_system_calls_may_be_undefined() {
    let calling = |name| {
        split_items(&format!(
            ".extern .func {name}\n()\n;\n{}",
            entry("k", &format!("call {name};"))
        ))
    };
    assert!(calling("vprintf").unwrap()[0].ptx.contains("call vprintf;"));
    assert_matches!(calling("sinf"), Err(Error::UndefinedFunction { symbol, .. }) if symbol == "sinf");
}

#[test]
fn another_target_is_an_error() {
    let result = split(&HEADER.replace("sm_75", "sm_30"), Architecture::Sm75);
    assert_matches!(result, Err(Error::WrongTarget { found, .. }) if found == "sm_30");
}
