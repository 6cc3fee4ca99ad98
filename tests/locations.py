import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("KHOST_BINARY", ROOT / "target/release/khost"))
# The discard port: a test that forgets to name its fake reaches nothing.
NOWHERE = "http://127.0.0.1:9"
