"""OpenTofu and the AWS provider, as tests/converge/install-tools leaves them."""

from locations import ROOT

TOFU = ROOT / "target/tools/bin/tofu"
PROVIDERS = ROOT / "target/tools/plugins/registry.terraform.io"


def is_installed():
    return TOFU.exists() and PROVIDERS.exists()


def offline(folder):
    """Variables that leave tofu only a local mirror to install from, so that no registry is asked."""
    for build in PROVIDERS.glob("hashicorp/aws/*/*"):
        link = folder / "mirror/registry.opentofu.org" / build.relative_to(PROVIDERS)
        link.parent.mkdir(parents=True)
        link.symlink_to(build)
    (folder / "tofurc").write_text(f'provider_installation {{\n filesystem_mirror {{ path = "{folder}/mirror" }}\n}}\n')
    return {"TF_CLI_CONFIG_FILE": str(folder / "tofurc"), "CHECKPOINT_DISABLE": "1"}
