//! Generated from `wit/`.
#![allow(missing_docs)]

wit_bindgen::generate!({
    path: ["../../wit/0.2.0", "../../wit/outline", "../../wit/explain"],
    world: "khost:explain/explained",
    generate_all,
    pub_export_macro: true,
    export_macro_name: "export_teardown",
    additional_derives: [PartialEq, Eq, Clone],
});
