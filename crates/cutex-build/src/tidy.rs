//! Makes a module's PTX text identical on every machine, and finds the global references that cutex forbids.

/// The first line that declares or uses a global texture, sampler or surface reference.
pub fn global_reference(ptx: &str) -> Option<&str> {
    let declares = |code: &str| [".texref", ".surfref", ".samplerref"].iter().any(|word| code.contains(word));
    ptx.lines().find(|line| declares(line.split("//").next().unwrap_or_default()))
}

/// Removes the compiler's comments, and replaces mangled names, whose hashes depend on the source path, with numbered
/// ones.
pub fn tidy(ptx: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    let mut tidied = String::with_capacity(ptx.len());
    for line in ptx.lines() {
        let code =
            if line.contains("// cutex ") { line } else { line.split("//").next().unwrap_or_default() };
        let code =
            if code.trim_end().ends_with("*/") { code.split("/*").next().unwrap_or_default() } else { code };
        if code.trim().is_empty() {
            continue;
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
        for piece in code.trim_end().split_inclusive(|c| !is_word(c)) {
            let (word, mark) = piece.split_at(piece.find(|c| !is_word(c)).unwrap_or(piece.len()));
            if ["_ZN", "_RN", "_RI", "anon_$_", "alloc_"].iter().any(|prefix| word.starts_with(prefix))
                && word.len() > 24
            {
                let number = names.iter().position(|name| *name == word).unwrap_or_else(|| {
                    names.push(word);
                    names.len() - 1
                });
                tidied += &format!("cutex_item_{number}{mark}");
            } else {
                tidied += piece;
            }
        }
        tidied.push('\n');
    }
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_comments_go_and_signatures_stay() {
        let module = |hash: &str| {
            format!(
                "// LLVM\n.func _ZN4core3fooE17h{hash}E()\n\t// cutex signature 5\n\tcall _ZN4core3fooE17h{hash}E; /* %r1 */\n"
            )
        };
        assert_eq!(
            tidy(&module("0123456789abcdef")),
            ".func cutex_item_0()\n\t// cutex signature 5\n\tcall cutex_item_0;\n"
        );
        assert_eq!(tidy(&module("0123456789abcdef")), tidy(&module("fedcba9876543210")));
    }

    #[test]
    fn references_are_found_outside_comments() {
        assert_eq!(global_reference("// .texref\n.global .surfref s;\n"), Some(".global .surfref s;"));
        assert_eq!(global_reference("tex.2d.v4.f32.f32 {a}, [%rd1, {x}]; // .texref"), None);
    }
}
