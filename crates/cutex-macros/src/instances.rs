//! `for PATTERN in [..]`: the types and constants that a generic kernel is compiled for.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, GenericParam, Generics, Ident, Result, Token};

/// The pattern and each entry of the list, as they were written.
pub struct Instances {
    pattern: TokenStream,
    list: Vec<TokenStream>,
}

/// The generic arguments of one instance: a type or a constant for each of the kernel's generic parameters.
pub struct Choice {
    /// The arguments as source text, with whitespace removed because it differs between compilers.
    pub spelling: String,
    pub arguments: Vec<TokenStream>,
}

/// Parses one type or constant, or several in parentheses.
fn entry(input: ParseStream<'_>) -> Result<TokenStream> {
    if input.peek(syn::token::Paren) {
        Ok(input.parse::<TokenTree>()?.into())
    } else {
        Ok(input.parse::<GenericArgument>()?.into_token_stream())
    }
}

impl Parse for Instances {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let pattern = entry(input)?;
        input.parse::<Token![in]>()?;
        let list;
        syn::bracketed!(list in input);
        Ok(Self { pattern, list: list.parse_terminated(entry, Token![,])?.into_iter().collect() })
    }
}

/// The names of the type and const parameters, in order.
pub fn names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// Splits an entry into `count` generic arguments. If `count` is 1, a tuple is a single type and is not split.
fn members(entry: &TokenStream, count: usize) -> Option<Vec<TokenStream>> {
    if count == 1 {
        return Some(vec![entry.clone()]);
    }
    let tuple = |input: ParseStream<'_>| {
        let inner;
        syn::parenthesized!(inner in input);
        Punctuated::<GenericArgument, Token![,]>::parse_terminated(&inner)
    };
    let members = tuple.parse2(entry.clone()).ok().filter(|members| members.len() == count)?;
    Some(members.iter().map(ToTokens::to_token_stream).collect())
}

impl Instances {
    /// Checks the list against the kernel's generic parameters, and returns the arguments of each instance.
    pub fn choices(&self, generics: &Generics) -> Result<Vec<Choice>> {
        let names = names(generics);
        let named = members(&self.pattern, names.len()).filter(|named| !named.is_empty());
        if named.is_none_or(|named| names.iter().zip(named).any(|(name, given)| **name != given.to_string()))
        {
            let message = "name the kernel's type and const parameters here, in order: `T` or `(T, N)`";
            return Err(Error::new(self.pattern.span(), message));
        }
        let choice = |entry: &TokenStream| {
            let message = format!("expected a tuple of {} types or constants", names.len());
            let arguments = members(entry, names.len()).ok_or_else(|| Error::new(entry.span(), message))?;
            Ok(Choice { spelling: entry.to_string().replace(char::is_whitespace, ""), arguments })
        };
        self.list.iter().map(choice).collect()
    }
}

/// Returns the `Type` and the `Trait<CONSTANTS>` of the `impl` that marks these generic arguments as listed.
pub fn implementation(
    generics: &Generics,
    listed: &Ident,
    arguments: &[impl ToTokens],
) -> (TokenStream, TokenStream) {
    let parameters =
        generics.params.iter().filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    let (constants, types): (Vec<_>, Vec<_>) =
        parameters.zip(arguments).partition(|(parameter, _)| matches!(parameter, GenericParam::Const(_)));
    let [constants, types] =
        [constants, types].map(|pairs| pairs.into_iter().map(|pair| pair.1).collect::<Vec<_>>());
    let ty = if let [only] = types[..] { quote!(#only) } else { quote!((#(#types),*)) };
    (ty, if constants.is_empty() { quote!(#listed) } else { quote!(#listed<#(#constants),*>) })
}
