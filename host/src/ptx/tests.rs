use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const TEXT: &str = "// .texref in a comment
.version 6.3
.target sm_75
.address_size 64
.func (.param .b32 result) helper(.param .b64 a);
.visible .entry first(.param .align 8 .b8 first_param_0[48])
{
    // cutex signature 77
    { call.uni (r), helper, (a); }
    ret;
}
.visible .entry second(.param .u64 .ptr .global .align 1 a, .param .f32 b) { @%p1 trap; ret; }
.func (.param .b32 result) helper(.param .b64 a) { trap; }
";

fn expected(entry: &'static str, signature: u64, parameter_bytes: usize) -> [Expected<'static>; 1] {
    [Expected { name: "blur", entry, signature, parameter_bytes, threads: 256, min_blocks: 0 }]
}

#[test]
fn parameters_have_their_sizes() {
    let ptx = Ptx::parse(TEXT).unwrap();
    assert_eq!(ptx.entry("first").unwrap().parameters, [48]);
    assert_eq!(ptx.entry("second").unwrap().parameters, [8, 4]);
    assert!(ptx.entry("helper").is_none());
}

#[test]
fn a_trap_in_a_helper_is_charged_to_its_caller() {
    let prepared = prepare(TEXT, &expected("first", 77, 48), 6).unwrap();
    let text = prepared.with_entries(&["first"]);
    assert_eq!(prepared.panic_kernels, ["blur"]);
    assert!(!text.contains("trap") && text.contains("[%cutex_address], 7;"));
    assert!(text.contains("[48], .param .u64 cutex_report)\n.maxntid 256, 1, 1\n{"));
    assert!(text.contains("st.shared.u64 [cutex_shared_report]"));
}

#[test]
fn a_call_through_a_pointer_may_reach_any_trap() {
    let direct = "{ call.uni (r), helper, (a); }";
    let panic_kernels =
        |body| prepare(&TEXT.replace(direct, body), &expected("first", 77, 48), 0).unwrap().panic_kernels;
    assert_eq!(
        panic_kernels("{ prototype_0 : .callprototype ()_ (); call %rd1, (), prototype_0; }"),
        ["blur"]
    );
    assert!(panic_kernels("").is_empty());
}

#[test]
fn entries_are_compiled_apart_unless_they_may_share_a_variable() {
    let text = TEXT.replace("{ trap; }", "{ mov.u64 %rd1, count; }")
        + ".global .align 4 .b8 count[4];\n.entry third() { mov.u64 %rd1, count; }";
    let prepared = prepare(&text, &expected("first", 77, 48), 0).unwrap();
    assert!(prepared.together("first", "third") && !prepared.together("first", "second"));
    let part = prepared.with_entries(&["second"]);
    let names: Vec<_> = Ptx::parse(&part).unwrap().functions.iter().map(|function| function.name).collect();
    assert_eq!((names, part.matches(".visible").count()), (vec!["second", "helper"], 1));
}

#[test]
fn stale_ptx_names_the_kernel_and_the_difference() {
    let reason = |expected: [Expected; 1]| prepare(TEXT, &expected, 0).unwrap_err();
    assert!(reason(expected("third", 77, 48)).contains("has no kernel `blur`"));
    assert!(reason(expected("first", 78, 48)).contains("`blur` has other arguments"));
    assert!(reason(expected("first", 77, 40)).contains("[48] bytes there, and 40 here"));
    assert!(prepare("", &[], 0).unwrap_err().contains("`cuda` feature"));
    assert!(prepare(&format!("{TEXT}.global .texref t;"), &[], 0).unwrap_err().contains("global .texref"));
}

#[test]
fn damaged_ptx_is_refused_without_a_panic() {
    let mut refused = 0;
    for cut in 0..TEXT.len() {
        for gap in [1, 2, 7, 30, TEXT.len()] {
            let text = format!("{}é{}", &TEXT[..cut], TEXT.get(cut + gap..).unwrap_or(""));
            refused += usize::from(prepare(&text, &expected("first", 77, 48), 0).is_err());
        }
    }
    assert!(refused > TEXT.len());
}

#[test]
fn random_signatures_have_their_sizes() {
    let types =
        [(".b8", 1), (".u16", 2), (".f32", 4), (".s64", 8), (".u64 .ptr .global .align 1", 8), (".b128", 16)];
    for seed in 0..2000 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let (mut sizes, mut words) = (Vec::new(), vec![".address_size 64 .visible .entry k (".to_owned()]);
        for index in 0..rng.random_range(0..6) {
            let (&(ty, bytes), count) = (types.choose(rng).unwrap(), rng.random_range(1..5000));
            let comma = if index == 0 { "" } else { "," };
            let is_array = rng.random();
            sizes.push(if is_array { bytes * count } else { bytes });
            words.push(match is_array {
                true => format!("{comma} .param .align 16 {ty} b64_{index} [ {count} ]"),
                false => format!("{comma} .param {ty} u8_{index}"),
            });
        }
        words.push(") .maxntid 1, 1, 1 { { ret ; } }".into());
        let gaps = [" ", "\t", "\r\n", " /* .entry x(.param .b8 y) { */ ", " // }; .texref\n"];
        let text: String =
            words.join(" ").split_whitespace().flat_map(|word| [word, gaps.choose(rng).unwrap()]).collect();
        assert_eq!(Ptx::parse(&text).unwrap().entry("k").unwrap().parameters, sizes, "{text}");
    }
}

#[test]
fn shuffled_ptx_is_refused_or_prepared_without_a_panic() {
    let words: Vec<_> =
        TEXT.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_').collect();
    let odd = [
        "\"",
        "/*",
        "//",
        "é",
        "\0",
        ".global ",
        "[99999999999999999999]",
        ".b99999999999999999999 ",
        "trap",
    ];
    let mut prepared = 0;
    for seed in 0..20_000 {
        let (rng, mut text) = (&mut Pcg64::seed_from_u64(seed), words.clone());
        for _ in 0..rng.random_range(1..6) {
            let (a, b) = (rng.random_range(0..text.len()), rng.random_range(0..text.len()));
            match rng.random_range(0..4) {
                0 => text.swap(a, b),
                1 => text.insert(a, text[b]),
                2 => text.insert(a, odd.choose(rng).unwrap()),
                _ => drop(text.remove(a)),
            }
        }
        if let Ok(module) = prepare(&text.concat(), &expected("first", 77, 48), 0) {
            assert!(module.with_entries(&["first"]).contains(".maxntid 256"), "{}", text.concat());
            prepared += 1;
        }
    }
    assert!((1000..19_000).contains(&prepared), "{prepared} were prepared");
}

#[test]
fn constants_are_loaded_from_the_bank_unless_their_address_escapes() {
    let with = |statement: &str| {
        let body = format!(
            "mov.u64 %rd1, first_param_0; cvta.param.u64 %rd1, %rd1; ld.b64 %rd2, [%rd1+8]; mad.wide.u32 %rd3, %r1, 4, %rd1;
            $L1: @!%p1 ld.v2.f32 {{%f1, %f2}}, [%rd3+-4]; ld.b32 %r2, [%rd2]; add.s64 %rd3, %rd3, 8; {statement}"
        );
        let text = TEXT.replace("{ call.uni (r), helper, (a); }", &body);
        prepare(&text, &expected("first", 77, 48), 0).unwrap().with_entries(&["first"])
    };
    let text = with("setp.ne.b64 %p1, %rd3, %rd1;");
    for wanted in ["mov.u64 %rd1, %rd1;", "ld.param.b64 %rd2", "ld.param.v2.f32 {", "ld.b32 %r2, [%rd2]"] {
        assert!(text.contains(wanted), "{wanted}");
    }
    for escape in [
        "st.param.b64 [a], %rd3;",
        "selp.b64 %rd4, %rd3, %rd2, %p1;",
        "mov.b64 %rd3, %rd2;",
        "ld.b64 %rd3, [%rd2];",
        "mov.b64 {%r3, %r4}, %rd3;",
        "ld.volatile.b32 %r3, [%rd3];",
        "sub.s64 %rd4, %rd3, %rd2;",
    ] {
        let text = with(escape);
        assert!(text.contains("cvta.param") && text.contains("ld.b64 %rd2, [%rd1+8]"), "{escape}");
    }
}
