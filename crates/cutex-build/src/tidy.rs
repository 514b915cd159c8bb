//! Edits and checks of a module's PTX text.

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

/// The instructions that need a later PTX ISA version than sm_75 does, with that version, latest first.
const VERSIONS: [(&str, f32); 2] = [("cvta.param", 7.7), ("mma.sync", 6.5)];

/// Raises the module's `.version` to what its instructions need. LLVM ignores inline PTX when it picks the version.
pub fn with_needed_version(ptx: String) -> String {
    let version = ptx.lines().find_map(|line| line.strip_prefix(".version "));
    match (version, VERSIONS.iter().find(|(instruction, _)| ptx.contains(instruction))) {
        (Some(old), Some((_, needed))) if old.parse().is_ok_and(|old: f32| old < *needed) => {
            ptx.replacen(&format!(".version {old}"), &format!(".version {needed}"), 1)
        }
        _ => ptx,
    }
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
