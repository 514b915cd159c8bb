fn main() {
    cutex_build::embed();
}
