import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
CLI = [sys.executable, "-m", "doca_py"]


def shell(device, script, *arguments, cwd):
    result = device.run(["sh", "-ec", script, "sh", *arguments], cwd=cwd, timeout=170)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def doca_py(*arguments, **options):
    return subprocess.run([*CLI, *map(str, arguments)], capture_output=True, text=True, **options)


def line_of(mark, file="host.c"):
    """The place of a comment, such as "host.c:12"."""
    lines = (HERE / file).read_text().splitlines()
    [number] = [index + 1 for index, line in enumerate(lines) if f"/* {mark} */" in line]
    return f"{file}:{number}"


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{int(pid)}/stat").read_text()
    except OSError:
        return False
