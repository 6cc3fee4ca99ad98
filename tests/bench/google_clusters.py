"""The cost of listing on Google Cloud, as clusters and unrelated instances grow in number."""

from fake_google import PROJECT, REGION
from gce_cluster import Cluster, connect, scope
from locations import BINARY

LIST = ("clusters", "--plugin", "gce", "--region", REGION, "--project", PROJECT, "-o", "json")


def google_clusters(khost, measure):
    """`measure` is bench.py's. The fake runs in this process, so its time is not counted as khost's."""
    for count in (10, 50, 100):
        google = connect(khost)
        google.page_size = 500
        try:
            for number in range(count):
                Cluster(google, f"bench-{number}.example.com").with_everything()
            assert len(khost(*LIST).json()["clusters"]) == count
            google.calls.clear()
            _, cpu, megabytes = measure(khost, BINARY, *LIST)
        finally:
            google.close()
        figures = f"{cpu:.2f} CPU s, {megabytes:.0f} MB, {len(google.calls)} calls"
        print(f"list {count} clusters on Google Cloud, {len(google.resources)} resources: {figures}")
    for count in (0, 20_000):
        google = connect(khost)
        google.page_size = 500
        try:
            Cluster(google, "bench.example.com")
            for number in range(count):
                google.add(f"zones/{REGION}-a/instances/unrelated-{number}", labels={"team": "data"})
            _, _, megabytes = measure(khost, BINARY, "run", *scope("bench.example.com"))
        finally:
            google.close()
        print(f"preview on Google Cloud beside {count} unrelated instances: {megabytes:.0f} MB")
