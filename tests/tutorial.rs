//! The tutorial's code is that of `examples/tutorial`, which the tests compile and run.

#[test]
fn the_page_shows_the_example() {
    let page = include_str!("../docs/tutorial.md");
    let blocks: Vec<_> =
        page.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(
        blocks,
        [
            include_str!("../examples/tutorial/kernels/src/lib.rs"),
            include_str!("../examples/tutorial/src/main.rs")
        ]
    );
}
