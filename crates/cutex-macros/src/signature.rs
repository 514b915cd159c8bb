//! Parses a kernel's signature, and rejects functions that cannot be kernels.

use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, Ident, Lifetime, Pat, Result, ReturnType, Type};

pub struct Parameter {
    pub name: Ident,
    pub ty: Type,
    /// Whether the parameter is marked `#[shared]`. Each block then has it in shared memory, and the host does not pass
    /// it.
    pub shared: bool,
    /// For a parameter marked `#[constant]`, the type that `ty` refers to. The launch passes it by value.
    pub constant: Option<Type>,
}

impl Parameter {
    /// The type as it is passed to the device.
    pub fn stored(&self) -> Type {
        elided(self.constant.as_ref().unwrap_or(&self.ty))
    }
}

pub struct Signature {
    /// The type of the first parameter: a thread, a tile or a block.
    pub role: Type,
    pub parameters: Vec<Parameter>,
}

impl Signature {
    /// Parses the signature, and removes the `#[shared]` and `#[constant]` attributes from `function`.
    pub fn read(function: &mut syn::Signature) -> Result<Self> {
        if let ReturnType::Type(_, ty) = &function.output {
            return Err(Error::new(
                ty.span(),
                "a kernel returns nothing: write its results to an `Out` or a `Surface`",
            ));
        }
        if function.asyncness.is_some() || function.constness.is_some() || function.abi.is_some() {
            return Err(Error::new(function.span(), "a kernel is a plain `fn` or an `unsafe fn`"));
        }
        let mut parameters = Vec::new();
        for (index, input) in function.inputs.iter_mut().enumerate() {
            let FnArg::Typed(input) = input else {
                return Err(Error::new(input.span(), "a kernel is a free function, not a method"));
            };
            let shared = input.attrs.extract_if(.., |attr| attr.path().is_ident("shared")).count() > 0;
            let is_constant = input.attrs.extract_if(.., |attr| attr.path().is_ident("constant")).count() > 0;
            let constant = match &*input.ty {
                _ if !is_constant => None,
                Type::Reference(reference) if reference.mutability.is_none() && !shared => {
                    Some((*reference.elem).clone())
                }
                other => {
                    return Err(Error::new(
                        other.span(),
                        "a `#[constant]` parameter is a reference, as in `&[f32; 65]`",
                    ));
                }
            };
            let name = match &*input.pat {
                Pat::Ident(pattern) => pattern.ident.clone(),
                _ => format_ident!("argument_{index}"),
            };
            parameters.push(Parameter { name, ty: (*input.ty).clone(), shared, constant });
        }
        if parameters.is_empty() {
            let message = "a kernel's first parameter says where it runs, as in `at: Thread2d`";
            return Err(Error::new(function.ident.span(), message));
        }
        Ok(Self { role: parameters.remove(0).ty, parameters })
    }

    /// The parameters that the host passes.
    pub fn passed(&self) -> impl DoubleEndedIterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.shared)
    }
}

/// Replaces the type's named lifetimes with `'_`, so that it can be used outside the function that declares them.
pub fn elided(ty: &Type) -> Type {
    struct Elide;
    impl VisitMut for Elide {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident != "static" {
                *lifetime = Lifetime::new("'_", lifetime.span());
            }
        }
    }
    let mut ty = ty.clone();
    Elide.visit_type_mut(&mut ty);
    ty
}
