fn main() {
    // The HUD is embedded, and cargo would not otherwise notice a change to it.
    println!("cargo::rerun-if-changed=hud");
}
