//! Compiles the C++ shims, and links the libraries that they call.

use std::process::Command;
use std::{env, fs};

fn llvm_config(option: &str) -> String {
    let program = env::var("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    let output = Command::new(program).arg(option).output();
    let output = output.expect("llvm-config runs");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let mut sources: Vec<_> = (fs::read_dir("shim").expect("the shim folder exists"))
        .map(|entry| entry.expect("the shim folder is readable").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "cpp"))
        .collect();
    sources.sort();

    // The shims do no work of their own, so optimising them would only slow the build.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .force_frame_pointer(false)
        .warnings_into_errors(true)
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-fvisibility=hidden")
        .define("NDEBUG", None)
        .flag(format!("-isystem{}", llvm_config("--includedir")))
        .files(sources)
        .compile("crosscl_shim");

    let libraries = llvm_config("--libdir");
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-lib=dylib=clang-cpp");
    for library in ["lldELF", "lldCommon"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    // lld can compress sections. libLLVM needs the same two files, so they are always there.
    for library in ["libz.so.1", "libzstd.so.1"] {
        println!("cargo::rustc-link-lib=dylib:+verbatim={library}");
    }
    println!("cargo::rustc-env=CLANG_HEADERS={libraries}/clang/22/include");
}
