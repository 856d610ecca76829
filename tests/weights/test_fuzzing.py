import subprocess
import sys
from pathlib import Path


def test_damaged_files_give_only_errors_that_name_them(tmp_path):
    command = [sys.executable, "-m", "tests.weights.fuzz", tmp_path, "200"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert min(map(int, done.stdout.split())) > 100  # the rest are still valid files
