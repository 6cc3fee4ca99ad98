//! Generated from `wit/0.2.0`. Types that 0.1.0 has in the same form are shared with it.
#![allow(missing_docs)]

wit_bindgen::generate!({
    path: "../../wit/0.2.0",
    // Under another name, since the generated macros are named for the world and 0.1.0's has the same one.
    inline: "package khost:sdk; world teardown-two { include khost:plugin/teardown@0.2.0; }",
    world: "khost:sdk/teardown-two",
    generate_all,
    pub_export_macro: true,
    export_macro_name: "export_teardown_v0_2",
    additional_derives: [PartialEq, Eq, Clone],
    with: {
        "khost:plugin/types@0.2.0/error": crate::bindings::khost::plugin::types::Error,
        "khost:plugin/types@0.2.0/field": crate::bindings::khost::plugin::types::Field,
        "khost:plugin/types@0.2.0/key": crate::bindings::khost::plugin::types::Key,
        "khost:plugin/types@0.2.0/scope": crate::bindings::khost::plugin::types::Scope,
        "khost:plugin/cloud@0.2.0/request": crate::bindings::khost::plugin::cloud::Request,
        "khost:plugin/cloud@0.2.0/response": crate::bindings::khost::plugin::cloud::Response,
        "khost:plugin/cloud@0.2.0/send-error": crate::bindings::khost::plugin::cloud::SendError,
    },
});
