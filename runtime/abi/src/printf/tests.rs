use super::*;

fn argument(kind: Kind, element_bytes: u8, lanes: &[u64]) -> Vec<u8> {
    let descriptor = Descriptor {
        kind,
        element_bytes,
        lanes: lanes.len() as u8,
    };
    let mut bytes = descriptor.to_word().to_le_bytes().to_vec();
    for lane in lanes {
        bytes.extend(&lane.to_le_bytes()[..element_bytes.into()]);
    }
    bytes.resize(4 + descriptor.padded_bytes(), 0);
    bytes
}

fn int(value: i32) -> Vec<u8> {
    argument(Kind::Integer, 4, &[value as u64])
}

fn double(value: f64) -> Vec<u8> {
    argument(Kind::Float, 8, &[value.to_bits()])
}

fn string(index: u64, offset: u64) -> Vec<u8> {
    argument(Kind::String, 8, &[0x1000, index, offset])
}

fn buffer(arguments: &[Vec<u8>]) -> Vec<u8> {
    let body = [string(0, 0), arguments.concat()].concat();
    let words = (body.len() as u32 / 4 + 1).to_le_bytes();
    [&words, &header(BUFFER_BYTES)[4..], &words, &body].concat()
}

#[track_caller]
fn check(format_string: &str, arguments: &[Vec<u8>], expected: &str) {
    let strings = [format_string.into(), b"hello\0hidden".to_vec()];
    let text = format(&buffer(arguments), &strings);
    assert_eq!(String::from_utf8(text).unwrap(), expected);
}

#[test]
fn integers() {
    check(
        "%d|%5d|%-5d|%05d",
        &vec![int(-42); 4],
        "-42|  -42|-42  |-0042",
    );
    check(
        "%+d|% d|%.4d|%08.4d",
        &vec![int(7); 4],
        "+7| 7|0007|    0007",
    );
    check(
        "%u|%hhu|%hd|%X",
        &vec![int(-1); 4],
        "4294967295|255|-1|FFFFFFFF",
    );
    check("%#o|%#x|%#06X", &vec![int(8); 3], "010|0x8|0X0008");
    check("%.0d|%#x|%#o|%#.0o", &vec![int(0); 4], "|0|0|0");
    check(
        "%ld",
        &[argument(Kind::Integer, 8, &[1 << 63])],
        "-9223372036854775808",
    );
    check("%*d|%.*d", &[int(-3), int(1), int(2), int(1)], "1  |01");
}

#[test]
fn floats() {
    check(
        "%f|%.0f|%#.0f|%08.2f",
        &vec![double(-2.5); 4],
        "-2.500000|-2|-2.|-0002.50",
    );
    check("%e|%.1E", &vec![double(1234.5); 2], "1.234500e+03|1.2E+03");
    check(
        "%g|%g|%g|%g",
        &[100000.0, 999999.5, 0.0001, 0.0].map(double),
        "100000|1e+06|0.0001|0",
    );
    check("%#g|%G", &[1.5, 1e-5].map(double), "1.50000|1E-05");
    check(
        "%a|%.1a|%.0A|%a",
        &[0.1, 0.1, 1.5, 0.0].map(double),
        "0x1.999999999999ap-4|0x1.ap-4|0X2P+0|0x0p+0",
    );
    check(
        "%05f|%F",
        &[f64::INFINITY, f64::NAN].map(double),
        "  inf|NAN",
    );
}

#[test]
fn vectors() {
    check(
        "%v3hhd",
        &[argument(Kind::Integer, 1, &[1, 255, 3])],
        "1,-1,3",
    );
    let floats = [1.0f32, -2.25].map(|value| value.to_bits().into());
    check(
        "%5.2v2hlf",
        &[argument(Kind::Float, 4, &floats)],
        " 1.00,-2.25",
    );
}

#[test]
fn strings_characters_and_pointers() {
    check(
        "%s|%6.2s|%p",
        &[string(1, 0), string(1, 1), string(1, 0)],
        "hello|    el|0x1000",
    );
    check("%-2c|100%%", &[int(65)], "A |100%");
}

#[test]
fn mistakes_are_shown_as_written() {
    check("%y %s %d %", &[int(1)], "%y (null) %d %");
}

#[test]
fn a_damaged_buffer_loses_only_its_own_text() {
    let strings = [b"%d %f".to_vec()];
    let good = buffer(&[int(1), double(2.0)]);
    for index in 0..good.len() {
        assert_eq!(format(&good[..index], &strings), b"");
        let mut damaged = good.clone();
        damaged[index] = 0xff;
        assert!(format(&damaged, &strings).len() < 400);
    }
}
