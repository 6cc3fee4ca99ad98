//! khost's AWS converge plugin. Each kind is a [`Resource`], and one line in `each_kind!`.

mod aws;
mod balancing;
mod dns_record;
mod elastic_ip;
mod kind;
mod launch;
mod launch_configuration;
mod launch_template;
mod network_load_balancer;
mod obsolete;
mod permissions;
mod render;
mod resource;
mod schema;
mod tags;
mod target_group;

use khost_sdk::converge::{Action, Converger, Format, Intent, Observation, Problem, Rendering, Step, Task, TaskKind};
use khost_sdk::{Description, Error, Item, Plugin, Progress, Result, Scope, Watch};

use kind::{Resource, reads, task_kind};
use render::Sheet;
use resource::{Problems, Seen, Who, parse};

/// Runs `$body` once for each kind, with `$kind` as its type.
macro_rules! each_kind {
    ($kind:ident => $body:expr) => {
        each_kind!($kind => $body;
            dns_record::DnsRecord,
            elastic_ip::ElasticIp,
            launch_configuration::LaunchConfiguration,
            launch_template::LaunchTemplate,
            network_load_balancer::NetworkLoadBalancer,
            target_group::TargetGroup
        )
    };
    ($kind:ident => $body:expr; $($type:ty),*) => {$({
        type $kind = $type;
        $body;
    })*};
}

/// Gives `$body` with `$spec` as the task's spec, in its kind's type.
macro_rules! with_spec {
    ($task:expr, $spec:ident => $body:expr) => {'found: {
        each_kind!(Kind => if $task.kind == Kind::KIND {
            break 'found match parse::<Kind>(&$task.spec) {
                Ok($spec) => $body,
                Err(error) => Err(error),
            };
        });
        Err(Error::Invalid(format!("unknown kind `{}`", $task.kind)))
    }};
}

struct AwsConverge;

khost_sdk::export!(AwsConverge);
khost_sdk::export_converger!(AwsConverge);

impl Plugin for AwsConverge {
    fn describe() -> Description {
        let mut description = Description::new("aws-converge", env!("CARGO_PKG_VERSION"), "aws");
        description = obsolete::declare(description.setting("region", "The AWS region", true));
        each_kind!(Kind => description = reads::<Kind>().fold(description, Description::read));
        description
    }

    async fn delete(_: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        Ok(khost_sdk::join_all(items.iter().map(obsolete::delete)).await)
    }

    async fn poll(_: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        Ok(khost_sdk::join_all(watches.iter().map(obsolete::poll)).await)
    }
}

impl Converger for AwsConverge {
    fn task_kinds() -> Vec<TaskKind> {
        let mut kinds = Vec::new();
        each_kind!(Kind => kinds.push(task_kind::<Kind>()));
        kinds
    }

    fn validate(scope: &Scope, task: &Task) -> Vec<Problem> {
        let (who, mut problems) = (Who::new(scope, task), Problems::default());
        let read = with_spec!(task, spec => {
            spec.validate(who, &mut problems);
            Ok(())
        });
        if let Err(Error::Invalid(message)) = read {
            problems.add("", message);
        }
        problems.0
    }

    async fn find(scope: &Scope, task: &Task) -> Result<Observation> {
        let mut seen = with_spec!(task, spec => spec.find(Who::new(scope, task)).await)?;
        if task.read_only {
            tags::overlook_others(&mut seen);
        }
        Ok(seen.into())
    }

    fn check(task: &Task, seen: &Observation, changed: &[String]) -> Result<Action> {
        let seen = Seen::read(seen, changed)?;
        with_spec!(task, spec => if seen.exists() { spec.check(&seen) } else { Ok(Action::Create) })
    }

    async fn apply(scope: &Scope, task: &Task, seen: &Observation, intent: &Intent) -> Result<Step> {
        let seen = Seen::read(seen, &intent.changed)?;
        with_spec!(task, spec => spec.apply(Who::new(scope, task), &seen, intent).await)
    }

    async fn render(scope: &Scope, task: &Task, format: Format) -> Result<Rendering> {
        let mut sheet = Sheet::new(format);
        with_spec!(task, spec => spec.render(Who::new(scope, task), &mut sheet).await)?;
        Ok(sheet.into())
    }
}
