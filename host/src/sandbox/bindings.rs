//! Generated from `wit/`. These types go no further than the sandbox.

wasmtime::component::bindgen!({
    path: ["../wit/0.2.0", "../wit/outline", "../wit/explain", "../wit/converge"],
    // No plugin needs to export all of this: each interface is looked up by itself.
    inline: "package khost:host; world everything {
        include khost:explain/explained@0.1.0;
        include khost:converge/converging@0.1.0;
    }",
    world: "khost:host/everything",
    imports: { default: async | trappable },
    exports: { default: async },
});

pub use self::exports::khost::converge::converger;
pub use self::exports::khost::explain::explainer;
pub use self::exports::khost::outline::outliner;
pub use self::exports::khost::plugin::{deleter, lister, manifest};
pub use self::khost::plugin::{cloud, types};
