//! The one mechanism that turns a Rust function into an OpenCL entry point.

#![forbid(unsafe_code)]

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, ItemFn, Type, parse_macro_input};

/// `#[entry(clName)]` adds the C function `clName` beside a function that returns a `Result`.
///
/// Each parameter is converted and checked by `boundary::Argument`, in order. Most stand for one C
/// parameter; a `List` stands for a count and a pointer, and `Events` for a wait list and the place
/// for the new event. The result decides what else the C function takes and returns:
///
/// | Result            | Further parameters                 | Returns            |
/// |-------------------|------------------------------------|--------------------|
/// | `Result<()>`      |                                    | the error code     |
/// | `Result<Answer>`  | the size, place and size returned  | the error code     |
/// | anything else     | the place for the error code       | a pointer, or null |
#[proc_macro_attribute]
pub fn entry(
    name: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let name = parse_macro_input!(name as Ident);
    let function = parse_macro_input!(item as ItemFn);
    let label = name.to_string();

    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    for (position, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            panic!("an entry point has no receiver");
        };
        let (names, types): (Vec<_>, Vec<_>) = (c_types(&input.ty).into_iter().enumerate())
            .map(|(part, c_type)| (format_ident!("argument_{position}_{part}"), c_type))
            .unzip();
        parameters.push(quote!(#(#names: #types),*));
        arguments.push(quote!(crate::boundary::Argument::from_c((#(#names),*))?));
    }
    let callee = &function.sig.ident;
    let call = quote!(|| #callee(#(#arguments),*));

    let output = function.sig.output.to_token_stream().to_string();
    let (extra, returned, body) = match output.replace(' ', "").as_str() {
        "->Result<()>" => (quote!(), quote!(i32), quote!(status(#label, #call))),
        "->Result<Answer>" => (
            quote!(size: usize, value: *mut std::ffi::c_void, size_returned: *mut usize),
            quote!(i32),
            quote!(query(#label, size, value, size_returned, #call)),
        ),
        _ => (
            quote!(code: *mut i32),
            quote!(*mut std::ffi::c_void),
            quote!(create(#label, code, #call)),
        ),
    };
    quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        #[allow(non_snake_case, unused_parens, unused_unsafe, clippy::redundant_closure)]
        pub(crate) unsafe extern "C" fn #name(#(#parameters,)* #extra) -> #returned {
            // SAFETY: the application's arguments are as the specification requires.
            unsafe { crate::boundary::#body }
        }
    }
    .into()
}

/// The types of the C parameters that a parameter stands for.
fn c_types(rust_type: &Type) -> Vec<TokenStream> {
    let name = match rust_type {
        Type::Path(path) => path.path.segments.last().map(|last| last.ident.to_string()),
        _ => None,
    };
    match name.as_deref() {
        Some("List") => vec![quote!(u32), quote!(*const *mut std::ffi::c_void)],
        Some("Events") => vec![
            quote!(u32),
            quote!(*const *mut std::ffi::c_void),
            quote!(*mut *mut std::ffi::c_void),
        ],
        _ => vec![quote!(<#rust_type as crate::boundary::Argument>::C)],
    }
}
