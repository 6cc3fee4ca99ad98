//! S3 buckets of the region. One goes with every version of every object.

use percent_encoding::percent_decode_str;

use super::prelude::*;

const LIST: Route = S3.route("GET /", "ListAllMyBuckets");
const GET_TAGS: Route = S3.route("GET /{bucket}?tagging", "GetBucketTagging");
const LIST_VERSIONS: Route = S3.route("GET /{bucket}?versions", "ListBucketVersions");
const DELETE_OBJECTS: Route = S3.route("POST /{bucket}?delete", "DeleteObjectVersion");
const DELETE_OBJECT: Route = S3.route("DELETE /{bucket}/{key}", "DeleteObjectVersion");
const DELETE: Route = S3.route("DELETE /{bucket}", "DeleteBucket");
const TAGS: TagReads = TagReads {
    has_own_policy: true,
    index: Some(Index::new("s3", "", 20)),
    ..TagReads::one_by_one(|batch| Box::pin(each_found(batch.iter().cloned(), with_tags)))
};
/// Of a thousand objects each. A fuller bucket takes several calls of `delete`.
const PAGES_A_CALL: usize = 200;

pub const KIND: Kind = Kind {
    name: BUCKET,
    reads: || vec![LIST.operation(), GET_TAGS.operation(), LIST_VERSIONS.operation()],
    permits: || {
        let delete_objects = DELETE_OBJECTS.operation().needing(&["s3:DeleteObject", "s3:DeleteObjectVersion"]);
        vec![
            delete_objects.subject("bucket", "id").allow(&["Object", "Quiet"]),
            DELETE_OBJECT.operation().subject("bucket", "id").allow(&["key", "versionId"]),
            DELETE.operation().subject("bucket", "id"),
        ]
    },
    max_batch: 1,
    list: |reading| Box::pin(list(reading)),
    look: |names| Box::pin(each_found(names, async |name: &&str| with_tags(resource(name)).await)),
    delete: |items| each(items, delete),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Bucket {
    name: String,
    creation_date: Time,
    bucket_region: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Tagging {
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Failure {
    key: String,
    code: String,
    message: String,
}

/// It has no incarnation: S3 changes its creation date when its policy is edited.
fn resource(name: &str) -> Resource {
    Resource::new(BUCKET, name).labelled(name).with_unread_tags().storing(None, None).raw(json!({"Name": name}))
}

async fn with_tags(bucket: Resource) -> AwsResult<Resource> {
    match GET_TAGS.call(&[bucket.id()]).answered_by("Tagging").xml::<Tagging>().await {
        Err(error) if error.is(&["NoSuchTagSet"]) => Ok(bucket.tagged(Vec::new())),
        answer => Ok(bucket.tagged(answer?.tag_set.plain())),
    }
}

async fn list(reading: &Reading<'_>) -> Found {
    let pick = |bucket: Bucket| {
        let region = given(&bucket.bucket_region);
        let detail = Detail::Bucket { region: region.map(String::from) };
        let is_here = region.is_none_or(|region| region == reading.region);
        is_here.then(|| resource(&bucket.name).made(bucket.creation_date.seconds()).with(detail))
    };
    let call = LIST.call(&[]).with("bucket-region", reading.region).with("max-buckets", 1000);
    let paging = Paging { records: "Buckets", told: "ContinuationToken", asked: "continuation-token" };
    TAGS.complete(reading, call.answered_by("ListAllMyBucketsResult").xml_list(paging, &pick).await?).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let name = item.key.id.as_str();
    for _ in 0..PAGES_A_CALL {
        // Always the first page, since the one before has been deleted.
        let call = LIST_VERSIONS.call(&[name]).with("encoding-type", "url").answered_by("ListVersionsResult");
        let page = call.element().await?;
        // XML has no way to write these characters, so such an object takes a call of its own.
        let is_unwritable = |it: char| it < ' ' && !"\t\n\r".contains(it) || matches!(it, '\u{fffe}' | '\u{ffff}');
        let (odd, plain): (Vec<_>, Vec<_>) = versions(&page).partition(|(key, _)| key.contains(is_unwritable));
        let delete_one =
            async |(key, id): &(String, &str)| DELETE_OBJECT.call(&[name, key]).with("versionId", *id).send().await;
        try_join!(delete_objects(name, &plain), each_found(&odd, delete_one))?;
        if page.text_of("IsTruncated") != Some("true") {
            DELETE.call(&[name]).send().await?;
            return Ok(Progress::Gone);
        }
    }
    Ok(Progress::Blocked("it still holds objects".into()))
}

/// The key and id of each version and delete marker.
fn versions(page: &Element) -> impl Iterator<Item = (String, &str)> {
    let is_encoded = page.text_of("EncodingType") == Some("url");
    let versions = page.children.iter().filter(|child| matches!(child.name.as_str(), "Version" | "DeleteMarker"));
    versions.map(move |version| {
        let key = version.text_of("Key").unwrap_or_default();
        let key =
            if is_encoded { percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into() } else { key.into() };
        (key, version.text_of("VersionId").unwrap_or("null"))
    })
}

async fn delete_objects(bucket: &str, versions: &[(String, &str)]) -> AwsResult<()> {
    if versions.is_empty() {
        return Ok(());
    }
    let written =
        |name: &str, text: &str| Element { name: name.into(), text: text.into(), children: Vec::new() }.written();
    let object =
        |(key, id): &(String, &str)| format!("<Object>{}{}</Object>", written("Key", key), written("VersionId", id));
    let body = format!("<Delete>{}<Quiet>true</Quiet></Delete>", versions.iter().map(object).collect::<String>());
    let call = DELETE_OBJECTS.call(&[bucket]).xml_body(body).answered_by("DeleteResult");
    for failure in call.element().await?.children.iter().filter(|child| child.name == "Error") {
        let Failure { key, code, message } = call.read(failure)?;
        if !code.starts_with("NoSuch") {
            return Err(AwsError::refusal("s3:DeleteObjectVersion", code, format!("{key}: {message}")));
        }
    }
    Ok(())
}
