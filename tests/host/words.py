NAME = "dev.example.com"
AREA = ("--plugin", "aws", "--region", "eu-west-1")
RUN = ("run", *AREA, "--cluster", NAME)
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def by_id(result):
    return {resource["id"]: resource for resource in result.json()["resources"]}


def statuses(result):
    return {key: resource["status"] for key, resource in by_id(result).items()}
