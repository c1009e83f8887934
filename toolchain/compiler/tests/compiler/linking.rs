//! Includes, separate compilation and what an image says.

use crosscl_abi::binary::{Image, Stage};
use crosscl_abi::protocol::{Goal, Input, Reply, Request};
use crosscl_compiler::Compiler;

use crate::{build, build_with, request, settings};

#[track_caller]
fn image(reply: Reply) -> Image {
    reply.image.unwrap_or_else(|| panic!("{}", reply.log))
}

fn object(target: &str, source: &str, options: &str) -> Vec<u8> {
    let goal = Goal::Program(Stage::Object);
    image(build(&Request {
        goal,
        ..request(target, source, options)
    }))
    .bitcode
}

fn link(objects: &[&[u8]]) -> Reply {
    let input = Input::Bitcode(objects.iter().map(|object| object.to_vec()).collect());
    build(&Request {
        input,
        ..request("x86_64", "", "")
    })
}

#[test]
fn objects_link_and_their_faults_are_named() {
    let caller = object(
        "x86_64",
        "int f(int); kernel void k(global int *d) { *d = f(*d); }",
        "",
    );
    let callee = object("x86_64", "int f(int x) { return x + 1; }", "");
    let narrow = object("cortex-a9", "int f(int x) { return x + 1; }", "");
    assert_eq!(
        image(link(&[&caller, &callee])).code.unwrap().kernels.len(),
        1
    );

    let fails_with = |objects: &[&[u8]], words: &str| {
        let reply = link(objects);
        assert!(
            reply.image.is_none() && reply.log.contains(words),
            "{}",
            reply.log
        );
    };
    fails_with(&[&caller], "`k` calls the undefined function `f`");
    fails_with(&[&caller, &callee, &callee], "'f': symbol multiply defined");
    fails_with(&[&caller, &narrow], "compiled for `spir-unknown-unknown`");
    fails_with(&[b"not bitcode"], "cannot read the program's bitcode");
    fails_with(&[], "nothing to link");
}

#[test]
fn bitcode_alone_rebuilds_the_same_code() {
    let source = "kernel void k(global float *d) { d[get_global_id(0)] *= N; }";
    for options in ["-DN=3", "-DN=3 -cl-opt-disable"] {
        let first = image(build(&request("x86_64", source, options)));
        let second = image(link(&[&first.bitcode]));
        assert_eq!(second.header.options, options);
        assert_eq!(first.code, second.code);
    }
}

#[test]
fn includes_come_from_named_headers_and_then_from_the_client() {
    let source = "\u{feff}#include \"named.h\"\r\n#include <sub/outer.h>\r\n#include \"a b/inner.h\"\r\n\
        kernel void NAME(Inner i) {} // ünïcödé\r\n";
    let mut request = request("x86_64", source, "-I \"a b\"");
    if let Input::Source { headers, .. } = &mut request.input {
        headers.push(("named.h".into(), "#define NAME chosen".into()));
        headers.push(("named.h".into(), "#error the first of a name wins".into()));
    }
    let inner = "#pragma once\ntypedef struct { int x; } Inner;";
    let files = [
        ("./named.h", "#error a named header wins"),
        ("a b/sub/outer.h", "#include \"../inner.h\""),
        ("a b/sub/../inner.h", inner),
        ("./a b/inner.h", inner),
    ];
    let code = image(build_with(&Compiler::new(settings()), &request, &files))
        .code
        .unwrap();
    assert_eq!(code.kernels[0].signature.name, "chosen");
}

#[test]
fn arguments_are_laid_out_for_the_pointer_width() {
    let source = "typedef struct { float f; float4 v; } Mixed;
        typedef struct __attribute__((packed)) { char c; int i; } Packed;
        __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))
        kernel void k(char c, global const int *restrict p, Mixed m, Packed q, long l, local int *t, float3 v) {}";
    let check = |target, expected: [(u32, u32); 7]| {
        let code = image(build(&request(target, source, ""))).code.unwrap();
        let signature = &code.kernels[0].signature;
        let places: Vec<_> = signature
            .arguments
            .iter()
            .map(|argument| (argument.offset, argument.size))
            .collect();
        assert_eq!(places, expected);
        assert!(signature.arguments[1].is_const && signature.arguments[1].is_restrict);
        assert_eq!(
            signature.attributes,
            "reqd_work_group_size(4,2,1) vec_type_hint(uint4)"
        );
        assert!(signature.uniform_groups_only);
    };
    check(
        "x86_64",
        [
            (0, 1),
            (8, 8),
            (16, 32),
            (48, 5),
            (56, 8),
            (64, 8),
            (80, 16),
        ],
    );
    check(
        "cortex-a9",
        [
            (0, 1),
            (4, 4),
            (16, 32),
            (48, 5),
            (56, 8),
            (64, 4),
            (80, 16),
        ],
    );
}

#[test]
fn macros_follow_the_target() {
    let is_defined = |target, name: &str, options| {
        let source = format!("#ifndef {name}\n#error\n#endif");
        let goal = Goal::Program(Stage::Object);
        build(&Request {
            goal,
            ..request(target, &source, options)
        })
        .image
        .is_some()
    };
    assert!(is_defined("x86_64", "cl_khr_fp64", ""));
    assert!(is_defined("x86_64", "__opencl_c_fp64", "-cl-std=CL3.0"));
    assert!(is_defined("x86_64-v3", "FP_FAST_FMAF", ""));
    assert!(is_defined(
        "x86_64",
        "__FAST_RELAXED_MATH__",
        "-cl-fast-relaxed-math"
    ));
    assert!(is_defined("x86_64", "__IMAGE_SUPPORT__", ""));
    for absent in ["FP_FAST_FMAF", "cl_intel_subgroups", "__opencl_c_pipes"] {
        assert!(!is_defined("x86_64", absent, "-cl-std=CL3.0"), "{absent}");
    }
}

#[test]
fn general_code_keeps_long_vectors_whole() {
    let source = include_str!("../../../../tests/end_to_end/vectoriser/long_vectors_stay_whole.cl");
    let image = build(&request("x86_64-v4", source, "")).image.unwrap();
    let summary = &image.code.unwrap().kernels[0].schedule.summary;
    assert!(summary.contains("its own vectors fill"), "{summary}");
}
