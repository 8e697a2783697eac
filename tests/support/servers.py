"""Database servers of the tests' own, reachable only through a socket in a new folder or the
loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


@contextmanager
def _folder(owner):
    with tempfile.TemporaryDirectory() as folder:
        if IS_ROOT:  # neither server will run as root
            shutil.chown(folder, owner)
        yield Path(folder)


@contextmanager
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path())

    def run(program, *arguments):
        command = [*(["runuser", "-u", "postgres", "--"] * IS_ROOT), programs / program]
        subprocess.run([*command, *arguments], check=True, stdout=subprocess.DEVNULL, cwd="/")

    with _folder("postgres") as folder:
        data = "-D", folder / "data"
        run(
            "initdb", *data, "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "-N"
        )
        options = f"-c listen_addresses='' -k {folder} -F -c max_parallel_workers_per_gather=0"
        run("pg_ctl", *data, "-l", folder / "log", "-w", "-o", options, "start")
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            run("pg_ctl", *data, "-m", "immediate", "-w", "stop")


_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def _mysql_kin(install, serve):
    import pymysql

    with _folder("mysql") as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", *["--user=mysql"] * IS_ROOT]
        subprocess.run([install[0], *options, *install[1:]], check=True, **_QUIET)
        options += [f"--socket={folder}/socket", "--skip-networking"]
        options += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"]
        with subprocess.Popen([serve[0], *options, *serve[1:]], **_QUIET) as server:
            try:
                while not (folder / "socket").exists():
                    assert server.poll() is None, f"{serve[0]} did not start"
                    time.sleep(0.05)
                with pymysql.connect(unix_socket=f"{folder}/socket", user="root") as connection:
                    connection.query("CREATE DATABASE IF NOT EXISTS test")
                yield f"mysql://root@localhost/test?unix_socket={folder}/socket"
            finally:
                server.kill()


def mariadb():
    install = ["mariadb-install-db", "--auth-root-authentication-method=normal"]
    return _mysql_kin(install, ["mariadbd"])


def mysql():
    """MariaDB also installs a `mysqld`, so MYSQL_HOME names the real one's folder."""
    server = Path(os.environ["MYSQL_HOME"], "bin", "mysqld")
    return _mysql_kin([server, "--initialize-insecure"], [server, "--mysqlx=OFF", "--skip-log-bin"])


def spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[1]")
    for name, value in {
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "driver.bindAddress": "127.0.0.1",
        "driver.host": "127.0.0.1",
        "driver.memory": "3g",
        "sql.warehouse.dir": tempfile.mkdtemp(),
    }.items():
        builder = builder.config(f"spark.{name}", value)
    return builder.getOrCreate()


@contextmanager
def trino():
    """Without connectors, which take long to load. TRINO_HOME names conda-forge's installation."""
    import trino as client

    home = Path(os.environ["TRINO_HOME"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plugin").mkdir()
        Path(folder, "etc", "catalog").mkdir(parents=True)
        settings = {
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "discovery.uri": f"http://127.0.0.1:{port}",
            "query.max-length": 100_000_000,
        }
        Path(folder, "config").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        options = [
            "-Xmx2g",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseG1GC",
            "-Djdk.attach.allowAttachSelf=true",
            "-Dconfig=config",
        ]
        libraries = home / "opt" / "trino-server" / "lib" / "*"
        command = [home / "bin" / "java", *options, "-cp", libraries, "io.trino.server.TrinoServer"]
        with subprocess.Popen(command, cwd=folder, **_QUIET) as server:
            try:
                while True:
                    assert server.poll() is None, "Trino did not start"
                    with suppress(client.exceptions.Error):
                        connection = client.dbapi.connect("127.0.0.1", port, "test", max_attempts=1)
                        connection.cursor().execute("SELECT 1").fetchall()
                        break
                    time.sleep(0.5)
                yield f"trino://127.0.0.1:{port}"
            finally:
                server.kill()
