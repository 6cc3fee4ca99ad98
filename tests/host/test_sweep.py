"""`khost clusters` and `khost sweep`."""

from datetime import UTC, datetime, timedelta

from instant_aws import error
from words import AREA

SWEEP = ("sweep", *AREA, "--match", "e2e-*", "--older-than", "6h", "--delete-data")


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def rows(result):
    return {row["name"]: row for row in result.json()["clusters"]}


def test_clusters_gives_age_and_counts_for_each_region(khost, cloud):
    cloud.add("vol", "a.example.com", ago(hours=50)), cloud.add("i", "a.example.com", ago(hours=2))
    cloud.add("vol", "b.example.com", None), cloud.add("vol", None), cloud.add("vol", "*")
    found = rows(khost("clusters", *AREA, "-o", "json"))
    assert list(found) == ["a.example.com", "b.example.com"] and found["b.example.com"]["ageSeconds"] is None
    first = found["a.example.com"]
    assert (first["ageSeconds"] // 3600, first["idleSeconds"] // 3600) == (50, 2)
    assert first["kinds"] == {"instance": 1, "volume": 1}
    table = khost("clusters", *AREA, "--region", "us-east-1").stdout
    assert [line.split()[1] for line in table.splitlines() if "2days 2h" in line] == ["eu-west-1", "us-east-1"]


def test_sweep_takes_only_what_is_matched_old_and_unclaimed(khost, cloud):
    cloud.add("vol", "e2e-old"), cloud.add("vol", "e2e-expired", **{"keep-until": "2020-01-01"})
    staying = {
        cloud.add("vol", "prod"),
        cloud.add("vol", "my-e2e-1"),
        cloud.add("vol", "e2e-young", ago(hours=5)),
        cloud.add("vol", "e2e-reused"),
        cloud.add("vol", "e2e-reused", ago(minutes=5)),
        cloud.add("vol", "e2e-ageless", None),
        cloud.add("vol", "e2e-claimed", **{"khost/keep-until": "2999-01-01"}),
        cloud.add("vol", "e2e-garbled", **{"Keep-Until": "next week"}),
    }
    preview = rows(khost(*SWEEP, "-o", "json"))
    assert [name for name, row in preview.items() if row["action"] == "delete"] == ["e2e-expired", "e2e-old"]
    assert preview["e2e-ageless"]["why"] == "its age is unknown" and "no date" in preview["e2e-garbled"]["why"]
    assert "| e2e-old | eu-west-1 | 1 | delete |" in khost(*SWEEP, "-o", "markdown").stdout
    assert "--max-deletes 1" in khost(*SWEEP, "--yes", "--max-deletes", 1, status=1).stderr
    assert cloud.writes() == []
    khost(*SWEEP, "--yes", status=1)
    assert set(cloud.things) == staying


def test_a_stuck_cluster_does_not_hold_up_the_rest(khost, cloud):
    stuck = cloud.add("i", "e2e-a")
    for name in ("e2e-b", "e2e-c"):
        cloud.add("vol", name)

    def spoil(action, answer):
        if action != "TerminateInstances":
            return answer()
        # The first cluster gets its last word only once the others are gone.
        return error(403, "UnauthorizedOperation") if len(cloud.things) == 1 else error(400, "IncorrectState")

    cloud.spoil = spoil
    result = rows(khost(*SWEEP, "--yes", "-o", "json", status=1))
    assert [row["outcome"] for row in result.values()] == ["incomplete", "done", "done"]
    assert result["e2e-a"]["remaining"][0].startswith(f"instance/{stuck}: denied")


def test_sweep_honours_protection(khost, cloud):
    kept, _ = cloud.add("vol", "e2e-a", backup="yes"), cloud.add("vol", "e2e-b")
    khost(*SWEEP, "--yes", "--protect", "tag:backup")
    assert set(cloud.things) == {kept}


def test_more_calls_than_a_plugin_has_slots_wait_their_turn(khost, cloud):
    # Their last checks coincide, and each is some thirty calls.
    for number in range(60):
        cloud.add("vol", f"e2e-{number}")
    assert {row["outcome"] for row in rows(khost(*SWEEP, "--yes", "-o", "json")).values()} == {"done"}
    assert cloud.things == {}
