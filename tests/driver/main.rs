//! What cutex makes of a driver that is old, or that fails. Each test runs itself again, with `mock.rs` as the driver.

use std::env;
use std::process::Command;

use cutex::{Device, Error};

fn with_driver(version: &str, test: &str, body: fn()) {
    if env::var_os("MOCK_VERSION").is_some() {
        return body();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "driver/mock.rs", "-o"]);
    assert!(rustc.arg(folder.path().join("libcuda.so.1")).status().unwrap().success());
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", test]).env("LD_LIBRARY_PATH", folder.path()).env("MOCK_VERSION", version);
    let said = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(said.contains("ok. 1 passed"), "{said}");
}

#[test]
fn every_error_keeps_its_code_and_its_words() {
    // cuda.h of CUDA 13.0 says of these that the process must be started again, or calls them uncorrectable.
    const STICKY: [u32; 15] = [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];
    with_driver("13000", "every_error_keeps_its_code_and_its_words", || {
        for expected in 1..1100 {
            let error = Device::cuda(0).unwrap_err();
            let Error::Driver { call, code, description, .. } = &error else { panic!("{error}") };
            assert_eq!((*call, *code), ("cuDevicePrimaryCtxRetain", expected));
            assert_eq!(*description, format!("the mock's words for {expected}"));
            assert_eq!(error.to_string().contains("started again"), STICKY.contains(code), "{error}");
        }
    });
}

#[test]
fn an_old_driver_is_named_as_the_cause() {
    with_driver("11000", "an_old_driver_is_named_as_the_cause", || {
        let reason = Device::best().fallback_reason().unwrap().to_string();
        assert!(reason.contains("supports CUDA 11.0") && reason.contains("needs CUDA 11.1"), "{reason}");
    });
}

/// If they could be, a `libcuda` that is loaded globally would replace them in a user's shared library.
#[test]
#[cfg(target_os = "linux")]
fn the_forwarders_cannot_be_interposed() {
    let symbols =
        Command::new("readelf").args(["--syms", "--wide"]).arg(env::current_exe().unwrap()).output().unwrap();
    let symbols = String::from_utf8_lossy(&symbols.stdout);
    let line = symbols.lines().find(|line| line.ends_with(" cuInit")).unwrap();
    assert!(line.contains("PROTECTED"), "{line}");
}
