"""A real sshd on loopback as a board, with its own keys, home, configuration and known_hosts."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.parts import eventually, free_port, missing

GPU_UUIDS = ["GPU-11111111-aaaa-bbbb-cccc-000000000000", "GPU-22222222-aaaa-bbbb-cccc-000000000000"]


def make_key(path, kind="ed25519", passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


class Sshd:
    """Its login shell greets on both streams, as a chatty rc file does. Its Python starts out bare."""

    def __init__(self, folder):
        self._program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self._program or sys.platform != "linux":
            missing("OpenSSH's sshd on Linux")
        self.folder, self.port, self.home = folder, free_port(), folder / "home"
        self.config, self.known_hosts, self.key = folder / "config", folder / "known_hosts", folder / "id"
        self.authorized_keys, self.logins = folder / "authorized_keys", folder / "logins"
        (self.home / "bin").mkdir(parents=True)
        self.authorized_keys.write_text(make_key(self.key))
        # Only the less preferred of its two keys is on file.
        make_key(folder / "host_ed25519")
        self.host_key = make_key(folder / "host_ecdsa", "ecdsa")
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {self.host_key}")
        self.configure()
        self.install("python3", f'exec {shlex.quote(sys.executable)} -I -S "$@"')
        self.install("nvidia-smi", "echo 'NVIDIA-SMI has failed, as there is no driver'; exit 9")
        self.install(
            "login",
            f'echo "$SSH_ORIGINAL_COMMAND" >>{self.logins}; printf "Welcome!\\n42"; echo "No mail." >&2\n'
            "exec $SSH_ORIGINAL_COMMAND",
        )
        (folder / "banner").write_text("Authorised use only\n")
        sftp = next(Path("/usr").glob("lib*/*ssh/sftp-server"))
        (folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host_ed25519
            HostKey {folder}/host_ecdsa
            AuthorizedKeysFile {self.authorized_keys}
            Banner {folder}/banner
            SetEnv HOME={self.home} PATH={self.home}/bin:/usr/bin:/bin
            ForceCommand {self.home}/bin/login
            Subsystem sftp {sftp}
            PidFile none
            StrictModes no
            PermitUserRC no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
        """)

    def configure(self, text=""):
        """Write the client's configuration. Any alias leads here, unless `text` says otherwise."""
        identity = "" if "IdentityFile" in text else f"IdentityFile {self.key}"
        self.config.write_text(f"""{text}
            Host *
            HostName 127.0.0.1
            Port {self.port}
            User {getpass.getuser()}
            {identity}
            IdentityAgent none
            UserKnownHostsFile {self.known_hosts}
            GlobalKnownHostsFile /dev/null
        """)

    def install(self, name, script):
        (self.home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / "bin" / name).chmod(0o755)

    def install_runtimes(self):
        self.install("python3", f'exec {shlex.quote(sys.executable)} "$@"')

    def install_gpus(self):
        lines = [f"{index}, {uuid}, NVIDIA A100-SXM4-40GB, 550.54.15" for index, uuid in enumerate(GPU_UUIDS)]
        self.install("nvidia-smi", f"printf '%s\\n' {shlex.join(lines)}")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.power_off()

    def start(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self._daemon = subprocess.Popen(
            [self._program, "-D", "-f", self.folder / "sshd_config", "-E", self.folder / "sshd.log"]
        )
        eventually(self._listens, what=f"sshd; see {self.folder}")

    def power_off(self):
        if self._daemon.poll() is not None:
            return
        self.freeze()  # Or a session could report its program's end.
        for process in self._descendants():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._daemon.kill()
        self._daemon.wait()

    def freeze(self):
        """Its connections stay open and carry nothing, while the programs that it started run on."""
        for process in self.sessions():
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def sessions(self):
        found = []
        for process in self._descendants():
            with suppress(psutil.NoSuchProcess):
                if process.name().startswith("sshd"):
                    found.append(process)
        return found

    @property
    def listener(self):
        return psutil.Process(self._daemon.pid)

    def _descendants(self):
        return psutil.Process(self._daemon.pid).children(recursive=True)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
