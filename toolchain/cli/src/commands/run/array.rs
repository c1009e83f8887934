//! The contents of a buffer, as NumPy would hold them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::scalar::{Kind, Scalar};

/// A summary shows this many values from each end.
const SUMMARY_VALUES: usize = 6;

#[derive(Clone, Debug)]
pub struct Array {
    dtype: DType,
    pub shape: Vec<u64>,
    /// Little-endian, with the last index changing fastest.
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn new(scalar: Scalar, shape: Vec<u64>, bytes: Vec<u8>) -> Array {
        let letter = match scalar.kind {
            Kind::Signed => 'i',
            Kind::Unsigned => 'u',
            Kind::Float => 'f',
        };
        let name = format!("<{letter}{}", scalar.bytes);
        let dtype = DType::Plain(name.parse().expect("NumPy has every scalar type"));
        Array {
            dtype,
            shape,
            bytes,
        }
    }

    pub fn read(path: &Path) -> Result<Array> {
        let context = || format!("cannot read {}", path.display());
        Array::decode(&fs::read(path).with_context(context)?).with_context(context)
    }

    fn decode(mut file: &[u8]) -> Result<Array> {
        let header = NpyHeader::from_reader(&mut file).context("it is not a .npy file")?;
        let (dtype, shape) = (header.dtype(), header.shape().to_vec());
        let item_bytes = dtype.num_bytes().context("it holds Python objects")?;
        let expected = (shape.iter()).try_fold(item_bytes as u64, |all, &one| all.checked_mul(one));
        ensure!(
            expected == Some(file.len() as u64),
            "its {} bytes of data do not match its shape {shape:?}",
            file.len()
        );
        ensure!(!file.is_empty(), "it has no elements");
        let bytes = match header.order() {
            Order::C => file.to_vec(),
            Order::Fortran => to_row_order(file, item_bytes, &shape, header.strides()),
        };
        let mut array = Array {
            dtype,
            shape,
            bytes,
        };
        if matches!(&array.dtype, DType::Plain(one) if one.endianness() == Endianness::Big)
            && let Some(scalar) = array.scalar()
        {
            let values = array.bytes.chunks_mut(scalar.bytes);
            values.for_each(<[u8]>::reverse);
            array = Array::new(scalar, array.shape, array.bytes);
        }
        ensure!(!array.dtype.descr().contains("'>"), "it is big-endian");
        Ok(array)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let write = || {
            let options = WriteOptions::new_header_only().dtype(self.dtype.clone());
            let file = BufWriter::new(File::create(path)?);
            let mut file = options
                .shape(&self.shape)
                .writer(file)
                .write_header_only()?;
            file.write_all(&self.bytes)?;
            file.flush()
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The type of the values, unless they are records or something else that OpenCL C has not.
    pub fn scalar(&self) -> Option<Scalar> {
        let DType::Plain(plain) = &self.dtype else {
            return None;
        };
        let kind = match plain.type_char() {
            TypeChar::Int => Kind::Signed,
            TypeChar::Uint | TypeChar::Bool => Kind::Unsigned,
            TypeChar::Float => Kind::Float,
            _ => return None,
        };
        Scalar::find(kind, plain.num_bytes()?)
    }

    /// The type, the shape, and the first and last values.
    pub fn summary(&self) -> String {
        let (scalar, values) = self.values();
        let show = |bytes: &[u8]| show_row(scalar, bytes);
        let end_bytes = SUMMARY_VALUES * scalar.bytes;
        let shown = if values.len() <= 3 * end_bytes {
            show(values)
        } else {
            let last = &values[values.len() - end_bytes..];
            format!("{} ... {}", show(&values[..end_bytes]), show(last))
        };
        let name = self.scalar().map_or("bytes of struct", |one| one.name);
        format!("{name}{:?} {shown}", self.shape)
    }

    /// Every value: one line for each innermost row, or for each record.
    pub fn rows(&self) -> impl Iterator<Item = String> {
        let (scalar, values) = self.values();
        let row_bytes = match self.scalar() {
            Some(_) => self.shape.last().map_or(1, |&last| last as usize) * scalar.bytes,
            None => self.dtype.num_bytes().unwrap_or(1),
        };
        values
            .chunks(row_bytes)
            .map(move |row| show_row(scalar, row))
    }

    /// Records are shown as their bytes.
    fn values(&self) -> (Scalar, &[u8]) {
        let scalar = self.scalar().or(Scalar::find(Kind::Unsigned, 1));
        (scalar.expect("there is a type for bytes"), &self.bytes)
    }
}

fn show_row(scalar: Scalar, bytes: &[u8]) -> String {
    let values = bytes.chunks(scalar.bytes).map(|one| scalar.show(one));
    values.collect::<Vec<_>>().join(" ")
}

/// NumPy saves a transposed array column by column.
fn to_row_order(data: &[u8], item_bytes: usize, shape: &[u64], strides: &[u64]) -> Vec<u8> {
    let item = |mut index: u64| {
        let mut position = 0;
        for (size, stride) in shape.iter().zip(strides).rev() {
            position += index % size * stride;
            index /= size;
        }
        &data[position as usize * item_bytes..][..item_bytes]
    };
    (0..shape.iter().product())
        .flat_map(item)
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npy(header: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{{header}}}\n");
        let length = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
    }

    #[test]
    fn transposed_and_big_endian_files_read_like_plain_ones() {
        let header = "'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)";
        let file = npy(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 255, 250]);
        let array = Array::decode(&file).unwrap();
        assert_eq!(array.rows().collect::<Vec<_>>(), ["1 2 3", "4 5 -6"]);

        let error = Array::decode(&file[..file.len() - 1]).unwrap_err();
        assert!(error.to_string().contains("do not match its shape"));
    }
}
