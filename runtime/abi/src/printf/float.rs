//! The digits of C's `%f`, `%e`, `%g` and `%a`. The C library's are not used, because they follow
//! the application's locale and rounding mode.

/// Formats a value that is not negative, in lower case. `alternative` is the `#` flag.
pub(super) fn digits(
    value: f64,
    letter: u8,
    precision: Option<usize>,
    alternative: bool,
) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let decimals = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match letter {
        b'f' => (format!("{value:.decimals$}"), None),
        b'e' => scientific(value, decimals),
        b'g' => general(value, decimals.max(1)),
        _ => hexadecimal(value, precision),
    };
    let is_shortest = match letter {
        b'g' => !alternative,
        b'a' => precision.is_none(),
        _ => false,
    };
    if is_shortest && mantissa.contains('.') {
        mantissa.truncate(mantissa.trim_end_matches('0').trim_end_matches('.').len());
    }
    if alternative && !mantissa.contains('.') {
        mantissa.push('.');
    }
    match exponent {
        None => mantissa,
        Some(exponent) if letter == b'a' => format!("{mantissa}p{exponent:+}"),
        Some(exponent) => format!("{mantissa}e{exponent:+03}"),
    }
}

fn scientific(value: f64, decimals: usize) -> (String, Option<i32>) {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, ""));
    (mantissa.into(), exponent.parse().ok())
}

fn general(value: f64, significant: usize) -> (String, Option<i32>) {
    match scientific(value, significant - 1) {
        (_, Some(exponent)) if (-4..significant as i32).contains(&exponent) => {
            let decimals = (significant as i32 - 1 - exponent) as usize;
            (format!("{value:.decimals$}"), None)
        }
        scientific => scientific,
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, Option<i32>) {
    const FRACTION_DIGITS: usize = 13;
    let biased_exponent = (value.to_bits() >> 52) as i32;
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let mut significand = fraction | u64::from(biased_exponent != 0) << 52;
    let wanted = precision.unwrap_or(FRACTION_DIGITS);
    let kept = wanted.min(FRACTION_DIGITS);
    let dropped_bits = 4 * (FRACTION_DIGITS - kept);
    if dropped_bits > 0 {
        // Ties go to the even digit.
        let is_odd = significand >> dropped_bits & 1;
        significand = (significand + (1 << (dropped_bits - 1)) - 1 + is_odd) >> dropped_bits;
    }
    let mut mantissa = format!("{significand:0width$x}", width = kept + 1);
    if wanted > 0 {
        mantissa.insert(1, '.');
        mantissa += &"0".repeat(wanted - kept);
    }
    let exponent = if value == 0.0 {
        0
    } else {
        biased_exponent.max(1) - 1023
    };
    (mantissa, Some(exponent))
}
