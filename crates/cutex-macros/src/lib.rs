//! The macros of cutex. Use them through `cutex-device`, which documents them.

mod derive;
mod instances;
mod kernel;
mod options;
mod signature;

use proc_macro::TokenStream;

// The macros have no doc comments, because rustdoc would append them to the docs of the re-exports.
#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    let options = syn::parse_macro_input!(options as options::Options);
    let function = syn::parse_macro_input!(item as syn::ItemFn);
    kernel::expand(&options, function).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[allow(missing_docs)]
#[proc_macro_derive(KernelArg)]
pub fn derive_kernel_arg(item: TokenStream) -> TokenStream {
    let input = syn::parse_macro_input!(item as syn::DeriveInput);
    derive::expand(input).unwrap_or_else(syn::Error::into_compile_error).into()
}
