fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcrosscl.so.1");
    // The runtime's threads may still be at work when the application calls `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
