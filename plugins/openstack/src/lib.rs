//! Reads an OpenStack project, and deletes what `rules/` finds to be a cluster's.

mod api;
mod kinds;
mod login;
mod reading;
mod rules;

use khost_kit::prelude::*;
use khost_kit::sdk::Explanation;

use crate::login::Login;
use crate::rules::{Detail, kind};

struct OpenStack;
khost_kit::export!(OpenStack);

impl Cloud for OpenStack {
    type Detail = Detail;
    const SOURCE: &str = "project";

    fn manifest() -> Description {
        Description::new("openstack", env!("CARGO_PKG_VERSION"), "openstack")
            .setting("region", "The cluster's region, such as RegionOne.", true)
            .setting("project", "The id of the project that the login names.", true)
            .read(Login::read())
            .read(kinds::pool::members_read())
    }

    fn kinds() -> Kinds<Detail> {
        kinds::all(|_| true)
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        reading::survey(scope, query).await
    }

    async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
        reading::explain(scope, ids).await
    }

    async fn regions(_: &Scope) -> Result<Vec<String>> {
        Ok(Login::get().await?.regions())
    }

    async fn alias(_: &Scope) -> Result<Option<String>> {
        Ok(Login::get().await?.project_name())
    }

    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        let command = match item.key.kind.as_str() {
            kind::BALANCER => "loadbalancer set --tag",
            kind::FLOATING_IP => "floating ip set --tag",
            kind::IMAGE => "image set --tag",
            kind::INTERFACE | kind::PORT => "port set --tag",
            kind::LISTENER => "loadbalancer listener set --tag",
            kind::NETWORK => "network set --tag",
            kind::POOL => "loadbalancer pool set --tag",
            kind::ROUTER => "router set --tag",
            kind::SECURITY_GROUP => "security group set --tag",
            kind::SERVER => "server set --property",
            kind::SNAPSHOT => "volume snapshot set --property",
            kind::SUBNET => "subnet set --tag",
            kind::VOLUME => "volume set --property",
            _ => return None,
        };
        let (name, value) = scope.keep_tag();
        let client = ["openstack", "--os-region-name", scope.setting("region")?].into_iter().chain(command.split(' '));
        Some(client.map(String::from).chain([format!("{name}={value}"), item.key.id.clone()]).collect())
    }
}
