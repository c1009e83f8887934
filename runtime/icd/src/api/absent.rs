//! The calls of optional features that no device has. Each answers as the specification prescribes.

/// An entry point that fails with an error of `$kind`, because there is no `$feature`.
///
/// The parameters' types are inferred from the dispatch slot, so only their number is stated: one
/// letter each. `-> object` marks a call that returns a pointer and has a last, uncounted parameter
/// for the error code.
macro_rules! refuse {
    ($kind:ident, $feature:literal, $($parameter:ident)+) => {{
        extern "C" fn entry<$($parameter),+>($(_: $parameter),+) -> i32 {
            $crate::boundary::status($feature, || {
                Err(crosscl_core::error!($kind, "no device has this feature"))
            })
        }
        Some(entry)
    }};
    ($kind:ident, $feature:literal, $($parameter:ident)+ -> object) => {{
        unsafe extern "C" fn entry<$($parameter),+>(
            $(_: $parameter,)+
            code: *mut i32,
        ) -> $crate::boundary::Raw {
            let fail = || Err(crosscl_core::error!($kind, "no device has this feature"));
            // SAFETY: the application vouches for the pointer.
            unsafe { $crate::boundary::create::<$crate::boundary::Raw>($feature, code, fail) }
        }
        Some(entry)
    }};
}

pub(crate) use refuse;
