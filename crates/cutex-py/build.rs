//! Keeps cutex's definitions of the driver's functions private to the module. If they were exported, a `libcuda` that
//! another library had loaded could take their place, or they could take its.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL,-Bsymbolic");
    }
}
