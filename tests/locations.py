import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("KHOST_BINARY", ROOT / "target/release/khost"))
