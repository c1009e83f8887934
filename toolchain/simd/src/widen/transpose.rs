//! Shuffles between vectors that hold records one after another, and vectors that hold one field each.

use crate::ir::{Builder, Value};

/// The fields of the records that `chunks` hold. A record has as many fields as there are chunks.
pub fn to_fields(b: &mut Builder, chunks: &[Value]) -> Vec<Value> {
    let (count, lanes) = (chunks.len(), usize::from(b.ty(chunks[0]).lanes));
    if count % 2 == 1 {
        let field = |field| pick(b, chunks, (0..lanes).map(|lane| lane * count + field));
        return (0..count).map(field).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let half = |pair| pick(b, pair, (0..lanes).map(|lane| 2 * lane + parity));
        let halves: Vec<Value> = chunks.chunks(2).map(half).collect();
        to_fields(b, &halves)
    });
    even.into_iter()
        .zip(odd)
        .flat_map(<[Value; 2]>::from)
        .collect()
}

/// The inverse of [`to_fields`].
pub fn to_chunks(b: &mut Builder, fields: &[Value]) -> Vec<Value> {
    let (count, lanes) = (fields.len(), usize::from(b.ty(fields[0]).lanes));
    let source = move |count: usize, element: usize| element % count * lanes + element / count;
    let chunk = move |count: usize, index: usize| {
        (index * lanes..(index + 1) * lanes).map(move |element| source(count, element))
    };
    if count % 2 == 1 {
        return (0..count)
            .map(|index| pick(b, fields, chunk(count, index)))
            .collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let alternate: Vec<Value> = fields.iter().copied().skip(parity).step_by(2).collect();
        to_chunks(b, &alternate)
    });
    let pairs = even.into_iter().zip(odd).map(<[Value; 2]>::from);
    pairs
        .flat_map(|pair| [0, 1].map(|half| pick(b, &pair, chunk(2, half))))
        .collect()
}

/// A vector of the elements at `positions` in all of `sources` joined.
fn pick(b: &mut Builder, sources: &[Value], positions: impl Iterator<Item = usize>) -> Value {
    let lanes = usize::from(b.ty(sources[0]).lanes);
    let positions: Vec<usize> = positions.collect();
    let mut picked = sources[0];
    for (index, &source) in sources.iter().enumerate().skip(1) {
        let picks = positions
            .iter()
            .enumerate()
            .map(|(lane, &position)| match position / lanes {
                from if from == index => (lanes + position % lanes) as i32,
                0 if index == 1 => position as i32,
                from if from < index => lane as i32,
                _ => -1,
            });
        picked = b.shuffle(picked, source, picks);
    }
    picked
}

/// Transposes each square of elements that `rows` hold side by side. Their number is a power of two.
pub fn transpose_squares(b: &mut Builder, mut rows: Vec<Value>) -> Vec<Value> {
    let (side, lanes) = (rows.len(), usize::from(b.ty(rows[0]).lanes));
    for _ in 0..side.ilog2() {
        let zipped = (0..side).map(|row| {
            let picks = (0..lanes).map(|lane| {
                let (square, within) = (lane - lane % side, lane % side);
                (square + row % 2 * side / 2 + within / 2 + within % 2 * lanes) as i32
            });
            b.shuffle(rows[row / 2], rows[row / 2 + side / 2], picks)
        });
        rows = zipped.collect();
    }
    rows
}
