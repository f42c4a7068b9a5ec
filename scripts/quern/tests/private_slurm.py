"""A real Slurm of two nodes on this host, and a login node, each in a network namespace.

It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

NODES = ("n1", "n2")
TOOLS = ("slurmctld", "slurmd", "srun", "munged", "ip", "unshare")
NETWORK = "10.213.0"

CONFIGURATION = """
ClusterName=private
SlurmctldHost=login({network}.254)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool.%n
TmpFS={home}/spool.%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
MpiDefault=pmix
ReturnToService=2
KillWait=5
SlurmdParameters=config_overrides
NodeName=n1 NodeAddr={network}.1 CPUs=2 CoresPerSocket=2
NodeName=n2 NodeAddr={network}.2 CPUs=2 CoresPerSocket=2
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""


def is_possible():
    return os.geteuid() == 0 and all(map(shutil.which, TOOLS)) and len(os.sched_getaffinity(0)) > 1


class Cluster:
    def __init__(self, home, stack):
        self.home, self.stack = home, stack
        self.spaces = {name: f"quern{os.getpid()}{name}" for name in ("login", *NODES)}

    def on(self, host):
        """The words that run a command on that host."""
        enter = f'hostname {host}; export SLURM_CONF={self.home}/slurm.conf; exec "$@"'
        return [
            "nsenter",
            f"--net=/run/netns/{self.spaces[host]}",
            "unshare",
            "-u",
            "sh",
            "-c",
            enter,
            "-",
        ]

    def _ip(self, host, *words):
        subprocess.run(["ip", "-n", self.spaces[host], *words], check=True)

    def _start(self, host, *command):
        daemon = subprocess.Popen([*self.on(host), *command], stderr=subprocess.DEVNULL)
        self.stack.callback(daemon.wait)
        self.stack.callback(daemon.terminate)

    def connect(self):
        for host, space in self.spaces.items():
            subprocess.run(["ip", "netns", "add", space], check=True)
            self.stack.callback(subprocess.run, ["ip", "netns", "delete", space], check=False)
            self._ip(host, "link", "set", "lo", "up")
        self._ip("login", "link", "add", "hub", "up", "type", "bridge")
        self._ip("login", "address", "add", f"{NETWORK}.254/24", "dev", "hub")
        for number, node in enumerate(NODES, 1):
            peer = ("peer", "eth0", "netns", self.spaces[node])
            self._ip("login", "link", "add", node, "up", "master", "hub", "type", "veth", *peer)
            self._ip(node, "address", "add", f"{NETWORK}.{number}/24", "dev", "eth0")
            self._ip(node, "link", "set", "eth0", "up")

    def start(self):
        home = self.home
        (home / "slurm.conf").write_text(CONFIGURATION.format(home=home, network=NETWORK))
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # v2 would need systemd
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        files = ("socket", "key-file", "pid-file", "seed-file")
        paths = [f"--{name}={home}/munge.{name.removesuffix('-file')}" for name in files]
        self._start("login", "munged", "--foreground", "--force", *paths)
        wait_until((home / "munge.socket").exists)
        self._start("login", "slurmctld", "-D")
        for node in NODES:
            (home / f"spool.{node}").mkdir()
            self._start(node, "slurmd", "-D", "-N", node)
        ask = [*self.on("login"), "sinfo", "--noheader", "--format=%D %t"]
        wait_until(
            lambda: subprocess.run(ask, capture_output=True, check=False).stdout == b"2 idle\n"
        )


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def private_slurm():
    with ExitStack() as stack:
        # A socket's path must be short.
        cluster = Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        cluster.connect()
        cluster.start()
        yield cluster
