use khost_converge::Format::{self, CloudFormation, Terraform};
use khost_converge::{Target, render};
use serde_json::{Value, json};

use crate::fake::{Fake, kinds, spec};

pub async fn main_file(cloud: &Fake, resources: &[&str], format: Format) -> Result<String, String> {
    let target = Target { format, provider: "aws", region: "r" };
    let mut rendered = render(cloud, &spec(resources), &kinds(), target).await.map_err(|error| error.to_string())?;
    Ok(String::from_utf8(rendered.files.pop_last().unwrap().1).unwrap())
}

async fn identifiers(resources: &[&str], format: Format) -> Vec<String> {
    let text = main_file(&Fake::default(), resources, format).await.unwrap();
    match format {
        Terraform => text
            .lines()
            .filter_map(|line| Some(line.strip_prefix("resource \"box\" \"")?.split('"').next()?.into()))
            .collect(),
        CloudFormation => {
            let template: Value = serde_json::from_str(&text).unwrap();
            template["Resources"].as_object().unwrap().keys().cloned().collect()
        }
    }
}

#[tokio::test]
async fn identifiers_are_valid_distinct_and_do_not_depend_on_neighbours() {
    let resources =
        ["name: a-b", "name: a.b", "name: 'a:b'", "name: A-b", "name: ab", "name: 1a", "name: 日本", "name: ../x"];
    for (format, extra) in [(Terraform, "_-"), (CloudFormation, "")] {
        let mut alone = std::collections::BTreeSet::new();
        for resource in resources {
            alone.extend(identifiers(&[resource], format).await);
        }
        assert_eq!(alone.len(), resources.len());
        assert_eq!(alone, identifiers(&resources, format).await.into_iter().collect());
        for identifier in alone {
            assert!(!identifier.starts_with(|c: char| c.is_ascii_digit() || c == '-'), "{identifier}");
            assert!(identifier.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c)), "{identifier}");
        }
    }
}

/// A changed identifier makes the tool destroy the resource. The hashes are the start of `sha256sum`'s.
#[tokio::test]
async fn identifiers_never_change() {
    assert_eq!(identifiers(&["name: a.b", "name: plain"], Terraform).await, ["a-b-2e7336dc", "plain"]);
    assert_eq!(identifiers(&["name: a.b"], CloudFormation).await, ["BoxABf4bbf0e0"]);
    let error = main_file(&Fake::default(), &["name: a.b", "name: a-b-2e7336dc"], Terraform).await.unwrap_err();
    assert!(error.contains("rename one"), "{error}");
}

#[tokio::test]
async fn text_stays_text_and_references_become_attributes() {
    let resources = [r#"name: a, tags: {'${k}': '"${v}" %{if} %${a} $${b} \'}, inside: {ref: box/b}"#, "name: b"];
    let text = main_file(&Fake::default(), &resources, Terraform).await.unwrap();
    assert!(text.contains(r#""$${k}" = "\"$${v}\" %%{if} %$${a} $$${b} \\""#), "{text}");
    assert!(text.contains("inside = box.b.id"), "{text}");
    let reversed = main_file(&Fake::default(), &[resources[1], resources[0]], Terraform).await.unwrap();
    assert_eq!(text, reversed);
}

#[tokio::test]
async fn a_plugin_cannot_render_what_would_run() {
    let cases = [
        (Terraform, json!({"provisioner": {"$block": {"command": "x"}}}), "`provisioner`"),
        (Terraform, json!({"a": [{"$block": {"dynamic": {"$block": {}}}}]}), "`dynamic`"),
        (Terraform, json!({"lifecycle": {"$block": {"ignore_changes": []}}}), "`lifecycle`"),
        (Terraform, json!({"a = 1\n}": 1}), "no identifier"),
        (Terraform, json!({"a": {"$attribute": "id, file(x)", "type": "box", "name": "a"}}), "no identifier"),
        (Terraform, json!({"a": {"$attribute": "id", "type": "var", "name": "secret"}}), "not its own"),
        (Terraform, json!({"a": {"$ref": "box/z", "output": "id"}}), "leads to no value"),
        (CloudFormation, json!({"A": [{"Fn::Transform": {}}]}), "`Fn::Transform`"),
        (CloudFormation, json!({"A": {"Ref": "AWS::AccountId"}}), "`Ref`"),
        (CloudFormation, json!({"A": "{{resolve:secretsmanager:x}}"}), "would not keep"),
    ];
    for (format, body, part) in cases {
        let error = main_file(&Fake { body, ..Fake::default() }, &["name: a"], format).await.unwrap_err();
        assert!(error.contains(part), "{error}");
    }
    let undeclared = Fake { type_name: Some("null_resource"), ..Fake::default() };
    assert!(main_file(&undeclared, &["name: a"], Terraform).await.unwrap_err().contains("does not declare"));
}
