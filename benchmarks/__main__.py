"""Run the named benchmarks, or all of them, each in a fresh process."""

import os
import pkgutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NOT_BY_DEFAULT = {"__main__", "measure", "commands", "plain", "gpu", "gpu_network"}

modules = [module.name for module in pkgutil.iter_modules([str(HERE)]) if not module.ispkg]
os.environ.setdefault("GRAPHSHOT_I3D_WEIGHTS", str(HERE.parent / ".cache/i3d-test-weights.pt"))
failed = []
for name in sys.argv[1:] or sorted(set(modules) - NOT_BY_DEFAULT):
    print(f"\n== {name}", flush=True)
    if subprocess.call([sys.executable, "-c", f"from benchmarks.{name} import main; main()"]):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
