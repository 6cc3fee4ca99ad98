//! Google's paths, which name the project and the place.

use crate::route::{Route, Segment};
use crate::tree::likeness;
use crate::{Rules, Verdict, quoted};

/// The services that need no declaring.
pub const SERVICES: [&str; 5] = ["cloudresourcemanager", "compute", "container", "dns", "iam"];

/// Where the project stands in `/API/VERSION/projects/X` or `/VERSION/projects/X`.
pub fn project_position(route: &Route) -> Option<usize> {
    let mut literals = route.segments.iter().take(3).take_while(|segment| matches!(segment, Segment::Literal(_)));
    let position = literals.position(|segment| *segment == Segment::Literal("projects"))? + 1;
    (position < route.segments.len()).then_some(position)
}

/// Whether the run alone decides the segment at `position`, so that a permit need not bind it.
pub fn is_pinned(route: &Route, position: usize) -> bool {
    project_position(route).is_some_and(|project| {
        position == project || position == project + 2 && route.segments[project + 1] == Segment::Literal("regions")
    })
}

/// Whether the segment at `position` says where a resource is, rather than which.
pub fn is_place(route: &Route, position: usize) -> bool {
    let follows = |collection| position > 0 && route.segments[position - 1] == Segment::Literal(collection);
    is_pinned(route, position) || follows("zones") || follows("locations")
}

pub fn vet(service: &str, route: &Route) -> Verdict {
    let starts = |root, project| {
        route.segments.first() == Some(&Segment::Literal(root)) && project_position(route) == Some(project)
    };
    let (fits, start) = match service {
        "compute" | "dns" => (starts(service, 3), format!("/{service}/v1")),
        "cloudresourcemanager" | "container" | "iam" => (starts("v1", 2), "/v1".into()),
        _ => (true, "/VERSION".into()),
    };
    let Some(project) = project_position(route).filter(|_| fits) else {
        return Err(format!("the path must start with `{start}/projects/{{project}}`"));
    };
    let mut rest = &route.segments[project + 1..];
    loop {
        rest = match rest {
            [Segment::Placeholder(_), ..] => {
                return Err("a placeholder may not stand for a collection or a verb".into());
            }
            [Segment::Literal("global" | "aggregated"), rest @ ..] => rest,
            // A DNS record has a name and a type.
            [Segment::Literal("rrsets"), _, _, rest @ ..] => rest,
            [_, _, rest @ ..] => rest,
            _ => return Ok(()),
        };
    }
}

/// Goes by the values, so it holds whatever the placeholders are called.
pub fn pin(rules: &Rules, route: &Route, values: &[&str], reading: bool) -> Verdict {
    let outside = |what: &str, value: &str| Err(format!("the {what} {} is not this run's", quoted(value)));
    let in_region = |zone: &str| {
        let suffix = zone.strip_prefix(rules.region).and_then(|rest| rest.strip_prefix('-'));
        !rules.region.is_empty() && suffix.is_some_and(|suffix| !suffix.is_empty() && !suffix.contains('-'))
    };
    match values[project_position(route).ok_or("the path names no project")?..] {
        [project, ..] if project != rules.project => outside("project", project),
        // Every location at once, like Compute's aggregated lists.
        [_, "locations", "-", _] if reading && values[0] != "compute" => Ok(()),
        [_, "regions", region, ..] if region != rules.region => outside("region", region),
        [_, "zones", zone, ..] if !in_region(zone) => outside("zone", zone),
        [_, "locations", place, ..] if place != "global" && place != rules.region && !in_region(place) => {
            outside("location", place)
        }
        _ => Ok(()),
    }
}

/// System parameters, which can carry headers or a whole request, and second names for the place.
pub fn reserves(parameter: &str) -> bool {
    const RESERVED: &[&str] = &[
        "callback",
        "project",
        "projectid",
        "quotauser",
        "region",
        "uploadprotocol",
        "uploadtype",
        "userproject",
        "zone",
    ];
    parameter.starts_with('$') || RESERVED.contains(&likeness(parameter).as_str())
}
