//! Structs and vectors as arguments and in memory, which C calling conventions and layouts mangle.

use std::fmt::Write;

use crosscl_tests::{Argument, Range};

use super::{apply, everywhere, groups, noise};

const SCALARS: [(&str, usize); 6] = [
    ("char", 1),
    ("short", 2),
    ("int", 4),
    ("float", 4),
    ("long", 8),
    ("double", 8),
];

#[test]
fn a_struct_of_any_shape_is_one_argument() {
    /// Each is a shape that some C calling convention treats in a way of its own, with its size.
    const SHAPES: [(&str, usize); 12] = [
        ("struct { float u, v; }", 8),
        ("struct { long a, b; }", 16),
        ("struct { uchar c[3]; }", 3),
        ("struct { int w[9]; }", 36),
        ("struct { char c; }", 1),
        ("struct { double a, b, c, d; }", 32),
        ("struct { int a; float b; double c; }", 16),
        ("struct { struct { short a[2]; } inner[3]; }", 12),
        ("struct { float4 a, b; }", 32),
        ("struct __attribute__((packed)) { char a; long b; }", 9),
        ("union { int16 v; char c; }", 64),
        ("float8", 32),
    ];
    everywhere(|device| {
        let (mut types, mut parameters, mut body) = (String::new(), String::new(), String::new());
        let (mut arguments, mut want) = (Vec::new(), Vec::new());
        // A byte before each shape leaves it misaligned, unless the layout pads it.
        let with_bytes = SHAPES.iter().flat_map(|&shape| [("uchar", 1), shape]);
        for (n, (shape, size)) in with_bytes.enumerate() {
            let start = want.len();
            writeln!(types, "typedef {shape} T{n};").unwrap();
            write!(parameters, ", T{n} a{n}").unwrap();
            writeln!(
                body,
                "if (i < {size}) out[{start} + i] = ((uchar *)&a{n})[i];"
            )
            .unwrap();
            want.extend((start..start + size).map(|at| (at % 100) as u8 + 1));
            arguments.push(Argument::Bytes(want[start..].to_vec()));
        }
        let source = format!(
            "{types} kernel void unpack(global uchar *out{parameters}) {{ int i = get_global_id(0); {body} }}"
        );
        let program = device.build(&source, "");
        let count = device.kernel(&program, "unpack", &[]).num_args().unwrap();
        assert_eq!(count as usize, 1 + arguments.len());
        let zeros = vec![0_u8; want.len()];
        let got = apply(
            device,
            (&program, "unpack"),
            &groups(11, 6),
            &zeros,
            &arguments,
        );
        assert_eq!(got, want);
    });
}

#[test]
fn each_item_writes_to_its_own_copy_of_an_argument() {
    const SOURCE: &str = "
        typedef struct { uint w[8]; } Table;
        __attribute__((noinline)) void clear(uint *word) { *word = 0; }
        #define SCRIBBLE(name, write, ...)                              \\
            kernel void name(global uint *out, Table table) {           \\
                uint id = get_global_id(0), sum = 0;                    \\
                write;                                                  \\
                __VA_ARGS__;                                            \\
                for (int j = 0; j < 8; j++) sum += table.w[j];          \\
                out[id] = sum;                                          \\
            }
        SCRIBBLE(directly, table.w[id % 8] = 0, 0)
        SCRIBBLE(by_pointer, clear(&table.w[id % 8]), 0)
        SCRIBBLE(before_a_barrier, table.w[id % 8] = 0, barrier(CLK_LOCAL_MEM_FENCE))
        kernel void vector(global uint *out, uint8 v) {
            ((uint *)&v)[get_global_id(0) % 8] = 0;
            out[get_global_id(0)] = v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7;
        }";
    everywhere(|device| {
        let program = device.build(SOURCE, "-w");
        let table: [u32; 8] = std::array::from_fn(|bit| 1 << bit);
        let want: Vec<_> = (0..60).map(|id| 255 - table[id % 8]).collect();
        for name in ["directly", "by_pointer", "before_a_barrier", "vector"] {
            let out = device.buffer(&[0_u32; 60]);
            let kernel = device.kernel(
                &program,
                name,
                &[Argument::buffer(&out), Argument::value(table)],
            );
            // Nor may a launch change what the next one is given.
            for _ in 0..2 {
                device.enqueue(&kernel, &groups(3, 20), &[]).unwrap();
                assert_eq!(device.read(&out), want, "{name}");
            }
        }
    });
}

#[test]
fn unused_arguments_do_not_disturb_the_others() {
    const PARAMETERS: &str = "global uint *out, constant uint *a, local uint *spare, global uint *null, \
                              char tiny, constant uint *b, local uint *cell, uint last";
    everywhere(|device| {
        let source = format!(
            "#define I get_global_id(0)
            kernel void uses_none({PARAMETERS}) {{ out[I] = 5 * I; }}
            kernel void uses_first({PARAMETERS}) {{ out[I] = a[I]; }}
            kernel void uses_last({PARAMETERS}) {{
                cell[I] = b[I];
                barrier(CLK_LOCAL_MEM_FENCE);
                out[I] = cell[7 - I] + last;
            }}"
        );
        let program = device.build(&source, "");
        let (first, second) = (noise(8), noise(9));
        let (a, b) = (device.buffer(&first), device.buffer(&second));
        let others = [
            Argument::buffer(&a),
            Argument::Local(12),
            Argument::value(0_usize),
            Argument::value(-1_i8),
            Argument::buffer(&b),
            Argument::Local(32),
            Argument::value(9_u32),
        ];
        let run = |name| {
            apply(
                device,
                (&program, name),
                &groups(1, 8),
                &[0_u32; 8],
                &others,
            )
        };
        assert_eq!(run("uses_none"), [0, 5, 10, 15, 20, 25, 30, 35]);
        assert_eq!(run("uses_first"), first);
        let reversed: Vec<_> = second[..8].iter().rev().map(|value| value + 9).collect();
        assert_eq!(run("uses_last"), reversed);
    });
}

#[test]
fn a_vector_is_aligned_to_its_size_in_every_address_space() {
    everywhere(|device| {
        let (mut body, mut want, mut names) = (String::new(), Vec::new(), Vec::new());
        for (scalar, bytes) in SCALARS {
            for width in [2, 3, 4, 8, 16_usize] {
                let size = (bytes * width.next_power_of_two()) as u32;
                let vector = format!("{scalar}{width}");
                writeln!(body, "CHECK({vector})").unwrap();
                want.push([size, 2 * size, 3 * size, 0, 0]);
                names.push(vector);
            }
        }
        // `zero` hides each address from the compiler, which would assume that it is aligned.
        let source = format!(
            "#define CHECK(T)                                                       \\
                typedef struct {{ char lead; T v; }} S##T;                          \\
                S##T private_##T;                                                   \\
                local S##T local_##T;                                               \\
                *out++ = (char *)&private_##T.v - (char *)&private_##T;             \\
                *out++ = sizeof(S##T);                                              \\
                *out++ = (global char *)&((global S##T *)start)[zero + 1].v - start; \\
                *out++ = ((size_t)&private_##T.v + zero) % (sizeof(T) + zero);      \\
                *out++ = ((size_t)&local_##T.v + zero) % (sizeof(T) + zero);
            kernel void layout(global uint *out, uint zero) {{
                global char *start = (global char *)out;
                {body}
            }}"
        );
        let program = device.build(&source, "");
        let (unset, zero) = (vec![[u32::MAX; 5]; want.len()], [Argument::value(0_u32)]);
        let got = apply(
            device,
            (&program, "layout"),
            &Range::new(&[1]),
            &unset,
            &zero,
        );
        for ((got, want), name) in got.iter().zip(&want).zip(names) {
            assert_eq!(got, want, "{name}");
        }
    });
}
