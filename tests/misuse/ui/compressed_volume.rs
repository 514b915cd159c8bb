use cutex::*;

fn main() {
    let _: Option<CompressedArray<D3, Bc1>> = None;
}
