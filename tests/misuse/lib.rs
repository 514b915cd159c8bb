//! Misuse fails to compile, with a message that a newcomer can act on. `TRYBUILD=overwrite` renews the messages.

#[test]
fn misuse_does_not_compile() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui/*.rs");
    if cfg!(feature = "cuda") {
        cases.compile_fail("ui/cuda/*.rs");
    }
}
