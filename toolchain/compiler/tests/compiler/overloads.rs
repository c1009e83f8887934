//! Every overload that Clang's `opencl-c.h` declares for a target resolves on it.
//!
//! The header is rewritten so that each declaration becomes a function that makes such a call, under
//! the same `#if`s. Linking refuses undefined functions, and the generated code may import nothing.

use std::fmt::Write;
use std::fs;

use crosscl_abi::target::{self, Architecture};
use object::{Object, ObjectSymbol};

use crate::{build, request};

/// Small kernels keep the back end quick.
const CALLS_PER_KERNEL: usize = 20;

/// These cannot be made from bytes in a buffer, so the tests of images cover their builtins.
const IMAGE_TYPES: [&str; 2] = ["image", "sampler_t"];

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, rest)) = text.split_once("/*") {
        code += before;
        text = rest.split_once("*/").unwrap().1;
    }
    code += text;
    let lines = code.lines().map(|line| line.split("//").next().unwrap());
    lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ")
}

/// An expression of a parameter's type that the optimiser knows nothing about.
fn argument(parameter: &str) -> String {
    if let Some((pointee, _name)) = parameter.rsplit_once('*') {
        return format!("({pointee} *)*(volatile global size_t *)data");
    }
    let mut words = parameter.split_whitespace().filter(|&word| word != "const");
    match words.next().unwrap() {
        "event_t" => "0".into(),
        "unsigned" => format!("*(volatile global u{} *)data", words.next().unwrap()),
        ty => format!("*(volatile global {ty} *)data"),
    }
}

fn call(declaration: &str) -> Option<String> {
    let (head, parameters) = declaration.split_once('(')?;
    if !head.contains("__ovld") || IMAGE_TYPES.iter().any(|ty| declaration.contains(ty)) {
        return None;
    }
    let words: Vec<&str> = head
        .split_whitespace()
        .filter(|word| !word.starts_with("__"))
        .collect();
    let (name, result) = words.split_last()?;
    let parameters = parameters.split(')').next()?.split(',').map(str::trim);
    let arguments: Vec<String> = parameters
        .filter(|text| !["", "void"].contains(text))
        .map(argument)
        .collect();
    let call = format!("{name}({})", arguments.join(", "));
    let statement = match result.join(" ").as_str() {
        "void" | "event_t" => format!("{call};"),
        ty => format!("*(volatile global {ty} *)data = {call};"),
    };
    // A wide vector overload is resolved, and then dropped: it is made of the same scalar calls, or of
    // the same template, as the narrow one.
    let is_wide = |word: &str| {
        ["3", "4", "8", "16"]
            .iter()
            .any(|width| word.ends_with(width))
    };
    let is_live = !declaration
        .split(|c: char| !c.is_alphanumeric())
        .any(is_wide);
    Some(if is_live {
        statement
    } else {
        format!("if (never) {statement}")
    })
}

fn program() -> String {
    let header = fs::read_to_string(concat!(env!("CLANG_HEADERS"), "/opencl-c.h")).unwrap();
    let mut program = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    let mut declaration = String::new();
    let (mut calls, mut kernels) = (Vec::new(), 0);
    let mut flush = |calls: &mut Vec<String>, program: &mut String| {
        for chunk in std::mem::take(calls).chunks(CALLS_PER_KERNEL) {
            kernels += 1;
            let body = chunk.join("\n");
            writeln!(
                program,
                "kernel void k{kernels}(global char *data) {{ int never = 0;\n{body}\n}}"
            )
            .unwrap();
        }
    };
    for line in without_comments(&header).lines() {
        if line.starts_with('#') {
            flush(&mut calls, &mut program);
            if ["#if", "#el", "#endif"]
                .iter()
                .any(|start| line.starts_with(start))
            {
                writeln!(program, "{line}").unwrap();
            }
            continue;
        }
        write!(declaration, " {line}").unwrap();
        if line.contains(';') {
            calls.extend(call(&std::mem::take(&mut declaration)));
        }
    }
    program
}

fn check(target: &target::Target, language: &str) {
    let options = format!("-cl-std={language} -cl-opt-disable -w");
    let reply = build(&request(&target.name, &program(), &options));
    let image = reply
        .image
        .unwrap_or_else(|| panic!("{}: {}", target.name, reply.log));
    let code = image.code.unwrap();
    assert!(
        code.kernels.len() > 400,
        "only {} kernels",
        code.kernels.len()
    );
    if target.architecture == Architecture::Nvptx64 {
        assert!(!String::from_utf8_lossy(&code.bytes).contains(".extern .func"));
        return;
    }
    let elf = object::File::parse(&*code.bytes).unwrap();
    let imports: Vec<_> = elf
        .dynamic_symbols()
        .filter(|symbol| symbol.is_undefined())
        .collect();
    assert!(imports.is_empty(), "{}: {imports:?}", target.name);
}

/// This target has the fewest instructions, and so leans most on helpers.
#[test]
fn every_overload_resolves_on_baseline_arm() {
    check(&crate::target("arm-linux-gnueabihf"), "CL3.0");
}

#[test]
#[ignore = "takes minutes"]
fn every_overload_resolves_on_every_target() {
    for target in target::built_in() {
        for language in ["CL1.2", "CL3.0"] {
            check(target, language);
        }
    }
}
