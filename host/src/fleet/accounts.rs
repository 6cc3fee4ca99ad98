//! The accounts that `clusters` and `sweep` look in, and the bounds within which they are visited side by side.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{StreamExt, stream};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::regions;
use crate::cli::{Area, CloudOptions};
use crate::exit::bad_input;
use crate::job::Job;
use crate::report::sweep::Standing;
use crate::scope::{self, Barred};
use crate::session::Role;
use crate::text;

/// Accounts that are being listed. Each has its own rate limits, so this bounds only sockets and memory.
const READ_AT_ONCE: usize = 16;
/// With those that are being torn down, which is mostly waiting.
const OPEN_AT_ONCE: usize = 64;

/// Leave to list an account. Dropping it lets the next one begin.
pub type Turn<'a> = Option<SemaphorePermit<'a>>;

pub struct Fleet {
    /// Each account or project, with why it is left out if it is. None for just the one of the credentials.
    members: Option<BTreeMap<String, Option<String>>>,
}

/// What came of a visit to each account.
pub struct Visited<T> {
    pub results: Vec<T>,
    pub standings: Vec<Standing>,
}

impl Fleet {
    pub async fn gather(job: &Job, area: &Area, cloud: &CloudOptions) -> Result<Self> {
        let projects: BTreeSet<_> = cloud.projects.iter().map(|project| scope::tidy(project)).collect();
        if job.host.role.is_none() && projects.len() < 2 {
            return Ok(Self { members: None });
        }
        check_fitness(job, area, cloud)?;
        raise_limit_on_sockets();
        let members = match &job.host.role {
            Some(role) => job.stop.or(by_role(job, area, role)).await??,
            None => by_project(job, projects)?,
        };
        Ok(Self { members: Some(members) })
    }

    /// Whether the command is for a set of accounts, however few are left of it.
    pub fn is_many(&self) -> bool {
        self.members.is_some()
    }

    /// Does `work` in each account, with a job that ends with it. Among many, an error is only that account's.
    pub async fn visit<T>(&self, job: &Job, work: impl AsyncFn(&Job, Turn) -> Result<T>) -> Result<Visited<T>> {
        let Some(members) = &self.members else {
            return Ok(Visited { results: vec![work(job, None).await?], standings: Vec::new() });
        };
        let turns = Semaphore::new(READ_AT_ONCE);
        let visit_one = async |(id, left_out): (&String, &Option<String>)| {
            if let Some(why) = left_out {
                return (Standing::skipped(id, why), None);
            }
            let turn = turns.acquire().await.ok();
            let account = job.in_account(id);
            let outcome = Box::pin(work(&account, turn)).await;
            // The command itself reports what stopped them all.
            let halt = account.stop.reason().filter(|_| job.stop.reason().is_none());
            match outcome {
                Ok(result) => (halt.map_or(Standing::read(id), |cause| Standing::failed(id, cause)), Some(result)),
                Err(error) => match error.downcast_ref::<Barred>() {
                    Some(barred) => (Standing::skipped(id, &barred.to_string()), None),
                    None => (Standing::failed(id, &format!("{error:#}")), None),
                },
            }
        };
        let mut visits: Vec<_> = stream::iter(members).map(visit_one).buffer_unordered(OPEN_AT_ONCE).collect().await;
        visits.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        let (standings, results): (_, Vec<_>) = visits.into_iter().unzip();
        Ok(Visited { results: results.into_iter().flatten().collect(), standings })
    }
}

fn check_fitness(job: &Job, area: &Area, cloud: &CloudOptions) -> Result<()> {
    if cloud.record.is_some() || cloud.replay.is_some() {
        return Err(bad_input!("a recording holds one account. Use `khost run`, or that account's own credentials"));
    }
    // Another provider would show the same clusters beside each account, and lose what one of them spares.
    let providers: BTreeSet<_> = job.host.plugins.iter().map(|plugin| &plugin.manifest.provider).collect();
    if providers.len() > 1 {
        let providers = text::join(providers, " and ");
        return Err(bad_input!("several accounts take one provider, and not {providers}. Run each account apart"));
    }
    regions::Exclusions::new(area).map(drop)
}

async fn by_role(job: &Job, area: &Area, role: &Role) -> Result<BTreeMap<String, Option<String>>> {
    let (accounts, named) = (&job.host.accounts, role.named(&job.host.accounts, true)?);
    if named.is_empty() && !area.org {
        return Err(bad_input!("--role needs to know where. Give --org, or name the accounts with --account"));
    }
    let sign_in = async |region: Option<&str>| job.host.caller(role, region).await;
    let caller = role.adopt(regions::somewhere(job, area, sign_in, |caller| caller.region().cloned()).await?);
    let mut members: BTreeMap<_, _> = named.iter().map(|id| (id.clone(), None)).collect();
    if area.org {
        let listed = caller.members().await?.into_iter().filter(|it| named.is_empty() || named.contains(&it.id));
        members = listed.map(|it| (it.id, it.inactive.map(|state| format!("its state is {state}")))).collect();
    }
    if let Some(id) = named.iter().find(|id| !members.contains_key(*id)) {
        return Err(bad_input!("--account {id} is not in the organisation. Check the id and your credentials"));
    }
    // Another organisation's credentials must not pass for a clean sweep.
    if named.is_empty() && members.keys().all(|id| accounts.omits(id).is_some()) {
        return Err(bad_input!("allowed-accounts has no account of this organisation. Check your credentials"));
    }
    for (id, left_out) in &mut members {
        *left_out = accounts.forbids(id).or_else(|| accounts.omits(id)).or(left_out.take());
    }
    Ok(members)
}

/// A project may be allowed under another of its names, which only signing in tells.
fn by_project(job: &Job, projects: BTreeSet<String>) -> Result<BTreeMap<String, Option<String>>> {
    if projects.contains("") {
        return Err(bad_input!("a --project is empty. Is a variable unset? Give a value, or leave it out"));
    }
    let mut settings = job.host.plugins.iter().flat_map(|plugin| &plugin.manifest.settings);
    if !settings.any(|setting| setting.name == "project") {
        return Err(bad_input!("--project is given several times, and this plugin has no projects. Leave it out"));
    }
    Ok(projects.into_iter().map(|id| (id.clone(), job.host.accounts.forbids(&id))).collect())
}

/// Each account has dozens of requests under way, and the usual soft limit is 1024 files, or on macOS 256.
fn raise_limit_on_sockets() {
    #[cfg(unix)]
    {
        /// The most that macOS grants, whatever its hard limit says.
        const WANTED: libc::rlim_t = 10_240;
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls only read or write `limit`. If either fails, the limit stays as it was.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) == 0 && limit.rlim_cur < WANTED {
                limit.rlim_cur = WANTED.min(limit.rlim_max);
                libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit);
            }
        }
    }
}
