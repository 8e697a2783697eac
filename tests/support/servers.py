"""Database servers of the tests' own, each reachable only through a socket in a new folder."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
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
        "sql.warehouse.dir": tempfile.gettempdir(),
    }.items():
        builder = builder.config(f"spark.{name}", value)
    return builder.getOrCreate()
