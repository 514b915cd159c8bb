//! `#[derive(KernelArg)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let private = quote!(::cutex_device::__private);
    let name = &input.ident;
    let (mut parts, mut visits) = (Vec::new(), Vec::new());
    match &input.data {
        Data::Struct(data) => {
            for (field, member) in data.fields.iter().zip(data.fields.members()) {
                let (ty, label) = (&field.ty, quote!(#member).to_string());
                let arg = quote_spanned!(ty.span()=> <#ty as ::cutex_device::KernelArg>);
                parts.push(quote!(#private::label(#label), ::core::mem::offset_of!(Self, #member) as u64, #arg::SIGNATURE));
                visits.push(quote!(#arg::visit(&mut self.#member, check);));
                if input.generics.type_params().next().is_some() {
                    input
                        .generics
                        .make_where_clause()
                        .predicates
                        .push(parse_quote!(#ty: ::cutex_device::KernelArg));
                }
            }
        }
        Data::Enum(data)
            if data.variants.iter().all(|variant| matches!(variant.fields, syn::Fields::Unit)) =>
        {
            for variant in &data.variants {
                let (variant, label) = (&variant.ident, variant.ident.to_string());
                parts.push(quote!(#private::label(#label), Self::#variant as u64));
            }
        }
        _ => return Err(Error::new(name.span(), "a kernel argument is a struct, or an enum without fields")),
    }
    let label = name.to_string();
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    // The impl is sound because every field is a `KernelArg`, is visited, and has its offset in the signature.
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters ::cutex_device::KernelArg for #name #arguments #bounds {
            const SIGNATURE: u64 =
                #private::digest(&[#private::label(#label), ::core::mem::size_of::<Self>() as u64, #(#parts),*]);

            #[inline]
            fn visit(&mut self, check: &mut #private::ArgValidator) {
                let _ = &check;
                #(#visits)*
            }
        }
    })
}
