//! Misuse fails to compile, with a message that a newcomer can act on. `TRYBUILD=overwrite` renews the messages.

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}
