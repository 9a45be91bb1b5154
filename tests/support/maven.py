"""Programs from Maven, for the tests marked `fetches`. They are kept beside Kafka, in the user's cache."""

import subprocess
import tempfile
from pathlib import Path

from evidence_ledger.app.local.broker import kafka_classpath

_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:2.8"


def fetched(goal, artifact):
    """The folder into which the goal `copy` or `unpack` has put the artifact."""
    cache = Path(kafka_classpath()).parents[1]
    folder = cache / "-".join(artifact.split(":")[1:3])
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            output = Path(scratch, "output")
            options = [f"-Dartifact={artifact}", f"-DoutputDirectory={output}", f"-Dmaven.repo.local={scratch}/maven"]
            subprocess.run(["mvn", "-B", "-q", f"{_PLUGIN}:{goal}", *options], cwd=scratch, check=True)
            output.rename(folder)
    return folder
