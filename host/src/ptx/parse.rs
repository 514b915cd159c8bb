//! A minimal PTX parser, which finds the functions, the sizes of their parameters, and the call graph.

use std::collections::HashSet;
use std::ops::Range;

/// A range of the text, and its replacement.
pub type Edit = (Range<usize>, String);

pub struct Ptx<'a> {
    text: &'a str,
    /// The byte ranges of words and punctuation characters. Comments and strings are skipped.
    tokens: Vec<Range<usize>>,
    /// The byte offset after the header, where declarations may be inserted.
    pub header_end: usize,
    pub functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    /// The size of each parameter, in bytes.
    pub parameters: Vec<usize>,
    /// The byte offset of the parenthesis that closes the parameter list.
    pub parameters_end: usize,
    /// The byte offset at which the function's declaration starts.
    pub start: usize,
    /// The byte range of the body, including its braces.
    pub body: Range<usize>,
    tokens: Range<usize>,
    /// The words in the body that could name a function or a variable.
    symbols: HashSet<&'a str>,
}

/// A token, and its byte offset in the text.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
}

fn tokenize(text: &str) -> Vec<Range<usize>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.');
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let through =
            |skip: usize, end: &str| rest[skip..].find(end).map_or(rest.len(), |i| skip + i + end.len());
        let (length, keep) = match first {
            '/' if rest.starts_with("//") => (through(2, "\n"), false),
            '/' if rest.starts_with("/*") => (through(2, "*/"), false),
            '"' => (through(1, "\""), false),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if keep {
            tokens.push(at..at + length);
        }
        at += length;
    }
    tokens
}

fn is_symbol(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$') && !word.contains('.')
}

/// The size of `.param .align 8 .b8 name[24]`, or of `.param .u64 .ptr name`.
fn parameter_size(words: &[&str]) -> Option<usize> {
    let bits = |part: &str| part.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok();
    let bytes =
        words.iter().filter(|word| word.starts_with('.')).flat_map(|word| word.split('.')).find_map(bits)?
            / 8;
    match words {
        [.., "[", count, "]"] => bytes.checked_mul(count.parse().ok()?),
        _ => Some(bytes),
    }
}

impl<'a> Ptx<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let tokens = tokenize(text);
        let words: Vec<&str> = tokens.iter().map(|token| &text[token.clone()]).collect();
        if let Some(reference) =
            words.iter().find(|word| [".texref", ".surfref", ".samplerref"].contains(word))
        {
            return Err(format!(
                "it declares a global {reference}, and cutex passes textures and surfaces as objects"
            ));
        }
        let find = |from: usize, marks: &[&str]| (from..words.len()).find(|&i| marks.contains(&words[i]));
        let header = find(0, &[".address_size"])
            .filter(|&i| words.get(i + 1) == Some(&"64"))
            .ok_or("it is not 64-bit PTX")?;

        let (mut functions, mut next) = (Vec::new(), header);
        while let Some(start) = find(next, &[".entry", ".func"]) {
            let broken = || {
                format!(
                    "the function at line {} is incomplete",
                    text[..tokens[start].start].matches('\n').count() + 1
                )
            };
            // A function's return parameters come before its name.
            let name = if words.get(start + 1) == Some(&"(") {
                find(start, &[")"]).ok_or_else(broken)? + 1
            } else {
                start + 1
            };
            let open = find(name + 1, &["{", ";"]).ok_or_else(broken)?;
            next = open;
            if words[open] == ";" {
                continue;
            }
            let (mut parameters, mut parameters_end) = (Vec::new(), tokens[name].end);
            if words[name + 1] == "(" {
                let close = find(name + 1, &[")"]).filter(|&close| close < open).ok_or_else(broken)?;
                let declarations =
                    words[name + 2..close].split(|word| *word == ",").filter(|words| !words.is_empty());
                parameters = declarations.map(parameter_size).collect::<Option<_>>().ok_or_else(broken)?;
                parameters_end = tokens[close].start;
            }
            let mut depth = 0;
            next = (open..words.len())
                .find(|&i| {
                    depth += i32::from(words[i] == "{") - i32::from(words[i] == "}");
                    depth == 0
                })
                .ok_or_else(broken)?;
            let body = tokens[open].start..tokens[next].end;
            functions.push(Function {
                name: words[name],
                is_entry: words[start] == ".entry",
                parameters,
                parameters_end,
                start: tokens[start - usize::from([".visible", ".weak"].contains(&words[start - 1]))].start,
                body,
                tokens: open..next,
                symbols: words[open..next].iter().copied().filter(|word| is_symbol(word)).collect(),
            });
        }
        Ok(Self { text, header_end: tokens[header + 1].end, tokens, functions })
    }

    pub fn entry(&self, name: &str) -> Option<&Function<'a>> {
        self.functions.iter().find(|function| function.is_entry && function.name == name)
    }

    /// Parses the signature hash from the comment that `#[kernel]` emits in an entry.
    pub fn signature(&self, function: &Function<'_>) -> Option<u64> {
        self.text[function.body.clone()]
            .split_once("// cutex signature ")?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    }

    /// Returns the byte range of each occurrence of `word` in a function's body.
    pub fn find_word(&self, function: &Function<'_>, word: &str) -> Vec<Range<usize>> {
        self.tokens[function.tokens.clone()]
            .iter()
            .filter(|&token| self.text[token.clone()] == *word)
            .cloned()
            .collect()
    }

    /// The instructions and declarations of a function's body. Labels, guards and the braces of scopes are left out.
    pub fn statements(&self, function: &Function<'_>) -> Vec<Vec<Word<'a>>> {
        let word = |token: &Range<usize>| Word { text: &self.text[token.clone()], start: token.start };
        let words: Vec<_> = self.tokens[function.tokens.clone()].iter().map(word).collect();
        let trimmed = |mut words: &[Word<'a>]| loop {
            words = match words {
                [Word { text: "{" | "}", .. }, rest @ ..]
                | [_, Word { text: ":", .. }, rest @ ..]
                | [Word { text: "@", .. }, Word { text: "!", .. }, _, rest @ ..]
                | [Word { text: "@", .. }, _, rest @ ..] => rest,
                _ => return words.to_vec(),
            };
        };
        words.split(|word| word.text == ";").map(trimmed).filter(|words| !words.is_empty()).collect()
    }

    /// The names of the functions that use one of the module's global variables, directly or through a call.
    pub fn functions_using_globals(&self) -> HashSet<&'a str> {
        let word = |token: &Range<usize>| &self.text[token.clone()];
        let (mut outside, mut done) = (Vec::new(), 0);
        for body in self.functions.iter().map(|function| &function.tokens) {
            outside.extend(self.tokens[done..body.start].iter().map(word));
            done = body.end;
        }
        outside.extend(self.tokens[done..].iter().map(word));
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        // `.global` also appears after `.ptr` in an entry's parameters, where it declares no variable.
        let variables: HashSet<_> = (1..outside.len())
            .filter(|&i| outside[i] == ".global" && outside[i - 1] != ".ptr")
            .filter_map(|i| outside[i..].iter().copied().find(is_name))
            .collect();
        (self.functions.iter())
            .filter(|function| function.symbols.iter().any(|symbol| variables.contains(symbol)))
            .flat_map(|function| self.callers(function))
            .collect()
    }

    /// The names of a function and of all its direct and indirect callers.
    pub fn callers(&self, function: &Function<'a>) -> Vec<&'a str> {
        let (mut names, mut done) = (vec![function.name], if function.is_entry { 1 } else { 0 });
        while let Some(&callee) = names.get(done) {
            done += 1;
            for other in &self.functions {
                if !names.contains(&other.name) && other.symbols.contains(callee) {
                    names.push(other.name);
                }
            }
        }
        names
    }
}
