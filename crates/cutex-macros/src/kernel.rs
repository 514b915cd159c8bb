//! Expands `#[kernel]` into the kernel's body, an instance for each listed type, and the host's launch function.

use std::path::PathBuf;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, ItemFn, Result, parse_quote};

use crate::instances::{Choice, implementation, names};
use crate::options::Options;
use crate::signature::{Parameter, Signature, elided};

struct Kernel<'a> {
    options: &'a Options,
    function: ItemFn,
    signature: Signature,
    body: Ident,
    /// The type that describes and runs the kernel.
    instance: Ident,
    /// The trait that each listed type implements. It maps the type to its instance of the kernel.
    listed: Ident,
}

pub fn expand(options: &Options, mut function: ItemFn) -> Result<TokenStream> {
    let signature = Signature::read(&mut function.sig)?;
    let name = function.sig.ident.unraw().to_string();
    let camel: String = name.split('_').flat_map(capitalized).collect();
    let (body, listed) = (format_ident!("__{name}_body"), format_ident!("{camel}KernelType"));
    let kernel =
        Kernel { options, function, signature, body, instance: format_ident!("__{name}_instance"), listed };

    let generics = &kernel.function.sig.generics;
    let (body, instance) = (kernel.body(), kernel.instance());
    let Some(list) = &options.instances else {
        if let Some(first) = names(generics).first() {
            let (what, example) = match generics.type_params().next() {
                Some(_) => ("types", "f32, [f32; 4]"),
                None => ("constants", "3, 5"),
            };
            let message = format!(
                "list the {what} to compile this kernel for: `#[kernel(for {first} in [{example}])]`"
            );
            return Err(Error::new(first.span(), message));
        }
        let launch = kernel.launch(&kernel.registration(None), &quote!(&__CUTEX_KERNEL), None);
        let entry = kernel.entry(None);
        return Ok(quote!(#body #instance #launch #entry));
    };

    let listed = &kernel.listed;
    let mut instances = Vec::new();
    for (index, choice) in list.choices(generics)?.iter().enumerate() {
        let (registration, entry) =
            (kernel.registration(Some((index, choice))), kernel.entry(Some((index, choice))));
        let (ty, with_constants) = implementation(generics, listed, &choice.arguments);
        instances.push(quote! {
            const _: () = {
                #entry
                #registration
                unsafe impl #with_constants for #ty {
                    #[cfg(not(target_arch = "nvptx64"))]
                    fn kernel() -> &'static ::cutex_device::__private::Kernel {
                        &__CUTEX_KERNEL
                    }
                }
            };
        });
    }
    let (ty, with_constants) = implementation(generics, listed, &names(generics));
    let launch = kernel.launch(
        &quote!(),
        &quote!(<#ty as #with_constants>::kernel()),
        Some(quote!(#ty: #with_constants)),
    );
    let constants: Vec<_> = generics.const_params().collect();
    let visibility = &kernel.function.vis;
    let doc = format!(
        "The types that the kernel `{name}` is compiled for.\n\n# Safety\n\nOnly `#[kernel]` implements it."
    );
    let chosen = generics.type_params().next().map(|_| "`{Self}`".to_owned()).into_iter();
    let chosen = chosen.chain(constants.iter().map(|constant| format!("`{0} = {{{0}}}`", constant.ident)));
    let message =
        format!("the kernel `{name}` is not compiled for {}", chosen.collect::<Vec<_>>().join(" and "));
    let constants = (!constants.is_empty()).then(|| quote!(<#(#constants),*>));
    Ok(quote! {
        #body
        #instance
        #launch
        #[doc = #doc]
        #[allow(clippy::missing_safety_doc)]
        #[diagnostic::on_unimplemented(message = #message, note = "add the type to the list in its `#[kernel(for .. in [..])]`")]
        #visibility unsafe trait #listed #constants {
            #[doc(hidden)]
            #[cfg(not(target_arch = "nvptx64"))]
            fn kernel() -> &'static ::cutex_device::__private::Kernel;
        }
        #(#instances)*
    })
}

fn capitalized(word: &str) -> impl Iterator<Item = char> {
    word.chars().enumerate().map(|(i, c)| if i == 0 { c.to_ascii_uppercase() } else { c })
}

/// The index and generic arguments of one instance in the `for` list, or `None` for a kernel that is not generic.
type Listed<'a> = Option<(usize, &'a Choice)>;

/// Nests items as `Cons(a, Cons(b, Nil))`: a value, a pattern or, with `generic`, a type.
fn chain(items: impl DoubleEndedIterator<Item = impl ToTokens>, generic: bool) -> TokenStream {
    let private = quote!(::cutex_device::__private);
    items.rev().fold(quote!(#private::Nil), |rest, item| {
        if generic { quote!(#private::Cons<#item, #rest>) } else { quote!(#private::Cons(#item, #rest)) }
    })
}

impl Kernel<'_> {
    fn body(&self) -> TokenStream {
        let mut body = self.function.clone();
        body.attrs.retain(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("inline"));
        body.vis = syn::Visibility::Inherited;
        body.sig.ident = self.body.clone();
        quote!(#[inline(always)] #[allow(non_snake_case)] #body)
    }

    /// The name of the PTX entry. It includes the crate and the file, so that two modules may use one kernel name. A
    /// generic instance appends its index and a hash of its arguments, so that stale PTX cannot match the wrong
    /// instance.
    fn entry_name(&self, listed: Listed<'_>) -> String {
        let file = PathBuf::from(proc_macro::Span::call_site().file()).with_extension("");
        // Drop the path up to `src`, because that part depends on the compiler's working directory.
        let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
        let start =
            parts.iter().rposition(|part| part == "src").map_or(parts.len().saturating_sub(1), |src| src + 1);
        let module = parts[start..].join("__");
        let krate = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
        let digest =
            |text: &str| text.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(131).wrapping_add(byte.into()));
        let suffix = listed
            .map(|(index, choice)| format!("__{index}_{:x}", digest(&choice.spelling)))
            .unwrap_or_default();
        let name = format!("{krate}__{}__{}{suffix}", module, self.function.sig.ident.unraw());
        name.chars()
            .map(
                |c| if c.is_ascii_alphanumeric() || c == '_' { c.into() } else { format!("_{:x}", c as u32) },
            )
            .collect()
    }

    fn arguments_type(&self) -> TokenStream {
        chain(self.signature.passed().map(Parameter::stored), true)
    }

    fn entry(&self, listed: Listed<'_>) -> TokenStream {
        let types = listed.iter().flat_map(|(_, choice)| &choice.arguments);
        let (name, instance) = (Ident::new(&self.entry_name(listed), Span::call_site()), &self.instance);
        let has_constants = self.signature.passed().any(|parameter| parameter.constant.is_some());
        let constants = has_constants.then(|| quote!(, constants));
        quote!(::cutex_device::__private::entry!(#name, #instance<#(#types),*> #constants);)
    }

    /// Generates the host's static descriptor of one instance, and registers it in the module's list of kernels.
    fn registration(&self, listed: Listed<'_>) -> TokenStream {
        let types = listed.iter().flat_map(|(_, choice)| &choice.arguments);
        let (private, instance) = (quote!(::cutex_device::__private), &self.instance);
        let entry = self.entry_name(listed);
        let mut name = self.function.sig.ident.unraw().to_string();
        if let Some((_, choice)) = listed {
            name += &format!("::<{}>", choice.spelling);
        }
        let labels = self.signature.passed().map(|parameter| parameter.name.unraw().to_string());
        quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            static __CUTEX_KERNEL: #private::Kernel =
                #private::Kernel::new::<#instance<#(#types),*>>(&crate::MODULE, [#name, #entry], &[#(#labels),*]);
            #[cfg(not(target_arch = "nvptx64"))]
            #private::inventory::submit!(#private::Registered(&__CUTEX_KERNEL));
        }
    }

    /// Generates the type that describes and runs the kernel. That type has the kernel's own generic parameters.
    fn instance(&self) -> TokenStream {
        let private = quote!(::cutex_device::__private);
        let role = elided(&self.signature.role);
        let as_role = quote_spanned!(role.span()=> <#role as ::cutex_device::Role>);
        let (parameters, _, bounds) = self.function.sig.generics.split_for_impl();
        let generics = &self.function.sig.generics;
        let names = names(generics);
        let types: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
        let declared = generics.params.iter().filter_map(|parameter| match parameter {
            syn::GenericParam::Type(ty) => Some(ty.ident.to_token_stream()),
            syn::GenericParam::Const(constant) => Some(constant.to_token_stream()),
            syn::GenericParam::Lifetime(_) => None,
        });

        let cursor = Ident::new("cursor", Span::mixed_site());
        let (mut shared, mut values, mut bound, mut signatures) =
            (quote!(0), Vec::new(), Vec::new(), Vec::new());
        for (index, parameter) in self.signature.parameters.iter().enumerate() {
            let ty = parameter.stored();
            if parameter.shared {
                let as_shared = quote_spanned!(ty.span()=> <#ty as #private::SharedMemory<'_>>);
                values.push(quote!(#as_shared::at(#cursor, const { #shared })));
                shared = quote!(#shared + #as_shared::BYTES);
            } else {
                let local = Ident::new(&format!("argument_{index}"), Span::mixed_site());
                let label = parameter.name.unraw().to_string();
                signatures.push(quote!(#private::label(#label)));
                signatures.push(quote_spanned!(ty.span()=> <#ty as ::cutex_device::KernelArg>::SIGNATURE));
                values.push(if parameter.constant.is_some() { quote!(#local) } else { quote!(*#local) });
                bound.push(local);
            }
        }
        let (pattern, arguments, body) = (chain(bound.iter(), false), self.arguments_type(), &self.body);

        let per_axis = |option: &Option<Expr>| match option {
            Some(value) => quote_spanned!(value.span()=> #private::per_axis::<#as_role::Rank>(#value)),
            None => quote!([0; 3]),
        };
        let (block, tile) = (per_axis(&self.options.block), per_axis(&self.options.tile));
        let min_blocks = self.options.min_blocks.clone().unwrap_or(parse_quote!(0));
        let quads = self.options.quads.clone().unwrap_or(parse_quote!(false));
        let instance = &self.instance;
        // Only the library can construct a `Cursor`, and the launch function is `unsafe` whenever the body is.
        let call = quote! {
            #[inline(always)]
            |#cursor: &#private::Cursor<'_>, #pattern: &#arguments| {
                #body::<#(#names),*>(<#role as #private::Enter<'_>>::enter(#cursor), #(#values),*)
            }
        };
        quote! {
            #[allow(non_camel_case_types)]
            struct #instance<#(#declared),*>(::core::marker::PhantomData<(#(#types,)*)>);
            impl #parameters #private::Instance for #instance<#(#names),*> #bounds {
                const PLAN: #private::Plan = #private::Plan::new(
                    #as_role::KIND,
                    <#as_role::Rank as ::cutex_device::Rank>::AXES,
                    [#block, #tile],
                    #quads,
                    #shared,
                    #min_blocks,
                    &[#(#signatures),*],
                );
                const BYTES: usize = ::core::mem::size_of::<#private::Parameters<#arguments>>();

                #[cfg(not(target_arch = "nvptx64"))]
                #[inline(always)]
                unsafe fn run(job: &#private::Job<'_>) {
                    unsafe { #private::run_blocks::<Self, #arguments>(job, #call) }
                }

                #[cfg(target_arch = "nvptx64")]
                #[inline(always)]
                unsafe fn run(parameters: *const u8) {
                    unsafe { #private::run_thread::<Self, #arguments>(parameters, #call) }
                }
            }
        }
    }

    /// Generates the launch function that the host calls, which has the kernel's name, docs and visibility.
    fn launch(
        &self,
        items: &TokenStream,
        kernel: &TokenStream,
        is_listed: Option<TokenStream>,
    ) -> TokenStream {
        let ItemFn { attrs, vis, sig, .. } = &self.function;
        let attrs: Vec<_> = attrs
            .iter()
            .filter(|attr| attr.path().is_ident("doc") || attr.path().is_ident("allow"))
            .collect();
        let (name, unsafety, role) = (&sig.ident, &sig.safety, elided(&self.signature.role));
        let mut generics = sig.generics.clone();
        generics.params.push(parse_quote!(CutexDevice: ::cutex_device::Launcher));
        if let Some(bound) = is_listed {
            generics.make_where_clause().predicates.push(parse_quote!(#bound));
        }
        let (parameters, _, bounds) = generics.split_for_impl();
        let generic = names(&sig.generics);
        let (names, types): (Vec<_>, Vec<_>) =
            self.signature.passed().map(|parameter| (&parameter.name, &parameter.ty)).unzip();
        let copies = self.signature.passed().map(|Parameter { name, constant, .. }| match constant {
            Some(_) => quote!(*#name),
            None => quote!(#name),
        });
        let arguments = chain(copies, false);
        let (body, conjured) = (&self.body, quote!(::cutex_device::__private::placeholder()));
        let values = (self.signature.parameters.iter()).map(|parameter| {
            if parameter.shared { conjured.clone() } else { parameter.name.to_token_stream() }
        });
        let [device, extent] = ["device", "extent"].map(|name| Ident::new(name, Span::mixed_site()));
        let as_role = quote_spanned!(role.span()=> <#role as ::cutex_device::Role>);
        quote! {
            #(#attrs)*
            #[cfg(not(target_arch = "nvptx64"))]
            #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
            #vis #unsafety fn #name #parameters(
                #device: &CutexDevice,
                #extent: #as_role::Extent,
                #(#names: #types),*
            ) -> ::core::result::Result<(), CutexDevice::Error> #bounds {
                #items
                // This closure is never called. It makes rustc check the arguments' types and lifetimes against the
                // body.
                #[allow(unused_unsafe)]
                let _ = || unsafe { #body::<#(#generic),*>(#conjured, #(#values),*) };
                unsafe { ::cutex_device::__private::launch::<#as_role::Rank, _, _>(#device, #kernel, #extent, #arguments) }
            }
            #[cfg(target_arch = "nvptx64")]
            #[doc(hidden)]
            #[allow(dead_code)]
            #vis fn #name() {}
        }
    }
}
