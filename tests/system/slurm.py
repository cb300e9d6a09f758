"""A one-machine Slurm of the test's own, on the loopback interface."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import wait_until

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""
SEARCH = os.environ["PATH"] + ":/usr/sbin"


def available():
    return os.geteuid() == 0 and all(
        shutil.which(name, path=SEARCH) for name in ("munged", "slurmctld", "slurmd", "sbatch")
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def cluster():
    """Yields the environment in which Slurm's commands talk to it."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as daemons:
        folder = Path(name)
        folder.chmod(0o755)
        host = socket.gethostname().split(".")[0]
        text = CONFIGURATION.format(
            host=host, folder=folder, controller_port=free_port(), node_port=free_port()
        )
        (folder / "slurm.conf").write_text(text)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        settings = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCH}
        environment = {**os.environ, **settings}

        def start(*words):
            daemon = subprocess.Popen(
                words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            daemons.callback(daemon.wait)
            daemons.callback(daemon.terminate)

        files = {
            "socket": "socket",
            "key-file": "key",
            "pid-file": "pid",
            "log-file": "log",
            "seed-file": "seed",
        }
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{flag}={folder}/munge.{end}" for flag, end in files.items()),
        )
        wait_until((folder / "munge.socket").exists, seconds=30)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        state = ["sinfo", "--noheader", "--format=%t"]
        wait_until(
            lambda: subprocess.run(state, env=environment, capture_output=True).stdout.strip() == b"idle",
            seconds=60,
        )
        yield settings
