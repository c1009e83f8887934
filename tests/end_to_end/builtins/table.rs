//! Evaluates expressions on devices, and compares the results with what is expected.

use std::fmt::Write;

use crosscl_tests::opencl3::device::CL_FP_DENORM;
use crosscl_tests::{Argument, Device, Range, Setup};

use super::expectation::Expected;
use super::samples::{self, Row};
use super::scalar::{FLOAT, HALF, Scalar};
use super::{Coverage, devices};

const NAMES: [&str; 3] = ["x", "y", "z"];

/// One kernel: arguments named `x`, `y` and `z`, and expressions of them.
pub struct Table {
    types: Vec<Scalar>,
    rows: Vec<Row>,
    columns: Vec<Column>,
}

struct Column {
    expression: String,
    ty: Scalar,
    bound: f64,
    expected: Vec<Expected>,
}

impl Table {
    pub fn new(types: &[Scalar]) -> Self {
        Self::with_rows(types, samples::rows(types))
    }

    pub fn with_rows(types: &[Scalar], rows: Vec<Row>) -> Self {
        Self {
            types: types.to_vec(),
            rows,
            columns: Vec::new(),
        }
    }

    /// Adds an expression of type `ty`, whose error may be `bound` units in the last place.
    pub fn bounded(
        &mut self,
        expression: &str,
        ty: Scalar,
        bound: f64,
        expected: impl Fn(&[u64]) -> Expected,
    ) {
        // Halves are computed as floats and then rounded, which is within every bound that they have.
        let bound = if ty == HALF { bound.min(1.0) } else { bound };
        self.columns.push(Column {
            expression: expression.into(),
            ty,
            bound,
            expected: self.rows.iter().map(|row| expected(row)).collect(),
        });
    }

    pub fn exact(&mut self, expression: &str, ty: Scalar, expected: impl Fn(&[u64]) -> Expected) {
        self.bounded(expression, ty, 0.0, expected);
    }

    fn kernel(&self, index: usize) -> Result<String, std::fmt::Error> {
        let mut text =
            format!("kernel void k{index}(global const ulong *in, global ulong *out) {{\n");
        writeln!(
            text,
            "size_t row = get_global_id(0), rows = get_global_size(0);"
        )?;
        for (at, (ty, name)) in self.types.iter().zip(NAMES).enumerate() {
            let (bits, ty) = (ty.unsigned().name, ty.name);
            writeln!(
                text,
                "{ty} {name} = as_{ty}(({bits})in[{at} * rows + row]);"
            )?;
        }
        for (at, Column { expression, ty, .. }) in self.columns.iter().enumerate() {
            let (bits, ty) = (ty.unsigned().name, ty.name);
            writeln!(
                text,
                "out[{at} * rows + row] = as_{bits}(({ty})({expression}));"
            )?;
        }
        Ok(text + "}\n")
    }

    fn launch(&self) -> Launch {
        let argument = |at: usize| self.rows.iter().map(move |row| row[at]);
        Launch {
            rows: self.rows.len(),
            columns: self.columns.len(),
            input: (0..self.types.len()).flat_map(argument).collect(),
        }
    }

    fn has_denormal_float(&self, row: &Row) -> bool {
        let is_denormal = |(&ty, &bits)| ty == FLOAT && f32::from_bits(bits as u32).is_subnormal();
        self.types.iter().zip(row).any(is_denormal)
    }

    /// The worst error in a column, and the row that has it.
    fn worst(&self, column: &Column, results: &[u64], may_flush: bool) -> (f64, usize) {
        (0..self.rows.len())
            .filter(|&row| !(may_flush && self.has_denormal_float(&self.rows[row])))
            .map(|row| {
                (
                    column.expected[row].error(column.ty, results[row], may_flush),
                    row,
                )
            })
            .max_by(|first, second| first.0.total_cmp(&second.0))
            .expect("the table has rows")
    }

    fn show_row(&self, row: usize) -> String {
        let shown = (self.types.iter().zip(&self.rows[row])).map(|(ty, &bits)| ty.show(bits));
        shown.collect::<Vec<_>>().join(", ")
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Launch {
    rows: usize,
    columns: usize,
    input: Vec<u64>,
}

/// Runs in the child. It also says whether the device may flush denormal floats.
fn evaluate((source, options, launches): (String, String, Vec<Launch>)) -> (Vec<Vec<u64>>, bool) {
    let device = Device::first();
    let program = device.build(&source, &options);
    let run = |(index, launch): (usize, &Launch)| {
        let input = device.buffer(&launch.input);
        let output = device.buffer(&vec![0u64; launch.rows * launch.columns]);
        let arguments = [Argument::buffer(&input), Argument::buffer(&output)];
        device.launch(
            &program,
            &format!("k{index}"),
            &Range::new(&[launch.rows]),
            &arguments,
        );
        device.read(&output)
    };
    let capabilities = device
        .device
        .single_fp_config()
        .expect("every device answers");
    let results = launches.iter().enumerate().map(run).collect();
    (results, capabilities & CL_FP_DENORM == 0)
}

pub fn check(coverage: Coverage, tables: &[Table]) {
    check_with_options(coverage, "", tables);
}

/// Fails with every expression that is wrong on some device. Prints each nonzero worst error.
pub fn check_with_options(coverage: Coverage, options: &str, tables: &[Table]) {
    let kernel = |(index, table): (usize, &Table)| table.kernel(index).expect("it is a string");
    let mut source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    source.extend(tables.iter().enumerate().map(kernel));
    let job = (
        source,
        options.into(),
        tables.iter().map(Table::launch).collect(),
    );
    let mut failures = Vec::new();
    for device in devices(coverage) {
        let (results, may_flush) = Setup::new().devices(&device).call(&job, evaluate).result;
        for (table, results) in tables.iter().zip(&results) {
            for (column, results) in table.columns.iter().zip(results.chunks(table.rows.len())) {
                let (error, row) = table.worst(column, results, may_flush);
                let what = format!("{device}\t{}\t{}", table.types[0].name, column.expression);
                if error > column.bound {
                    let (arguments, got) = (table.show_row(row), column.ty.show(results[row]));
                    failures.push(format!("{what} of {arguments} is {got}: off by {error:.2}"));
                } else if error > 0.0 {
                    println!("worst\t{what}\t{error:.2}\t{}", column.bound);
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
