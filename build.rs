fn main() {
    // These are embedded, and cargo would not otherwise notice a change to them.
    println!("cargo::rerun-if-changed=hud");
    println!("cargo::rerun-if-changed=capture");
}
