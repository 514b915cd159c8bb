//! Parses the options of `#[kernel(..)]`.

use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Result, Token};

use crate::instances::Instances;

#[derive(Default)]
pub struct Options {
    pub block: Option<Expr>,
    pub tile: Option<Expr>,
    pub min_blocks: Option<Expr>,
    pub quads: Option<Expr>,
    pub instances: Option<Instances>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let span = input.span();
            let repeated = if input.parse::<Option<Token![for]>>()?.is_some() {
                options.instances.replace(input.parse()?).is_some()
            } else {
                let slot = match input.parse::<Ident>()?.to_string().as_str() {
                    "block" => &mut options.block,
                    "tile" => &mut options.tile,
                    "min_blocks" => &mut options.min_blocks,
                    "quads" => &mut options.quads,
                    _ => {
                        return Err(Error::new(
                            span,
                            "expected `block`, `tile`, `quads`, `min_blocks` or `for T in [..]`",
                        ));
                    }
                };
                input.parse::<Token![=]>()?;
                slot.replace(input.parse()?).is_some()
            };
            if repeated {
                return Err(Error::new(span, "this option is given twice"));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}
