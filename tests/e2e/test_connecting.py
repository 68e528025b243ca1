"""Reaching a MySQL server: transports, TLS, passwords, and what each failure says."""

import socket
import subprocess
from contextlib import closing

import pytest

from tests.support.database import MysqlDatabase
from tests.support.loading import define, files_holding, ids
from tests.support.project import wait_until

CIPHER = {
    "mariadb": "select variable_value as cipher from information_schema.session_status",
    "mysql": "select variable_value as cipher from performance_schema.session_status",
}


@pytest.fixture
def table(project, mysql):
    mysql.execute("create table t (id int primary key, pay int); insert into t values (1, 2)")
    define(project, t={})
    return mysql


def test_socket_in_the_url_or_as_a_key(project, table):
    url = f"mysql://{table.user}@localhost/{table.name}"
    path = str(table.server.socket)
    for n, keys in enumerate([{"url": f"{url}?socket={path}"}, {"url": url, "socket": path}], 2):
        table.execute(f"update t set id = {n}")
        project.add_source("src", table, **keys)
        project.run()
        assert ids(project) == [n]


def test_defaults_file_may_hold_the_whole_login(project, table):
    login = f"user={table.user}\npassword={table.password}\nsocket={table.server.socket}"
    project.write("my.cnf", f"[client]\n{login}\ndefault-character-set=latin1\n")
    url = f"mysql:///{table.name}"
    project.add_source("src", table, url=url, password_env=None, defaults_file="my.cnf")
    define(project, t={"columns": [{"word": "_utf8mb4 x'E69DB1'"}]})
    project.run()
    assert project.query("from ods.t") == [("東",)]


def test_defaults_file_cannot_have_a_lost_session_replaced_unseen(project, table):
    project.write("my.cnf", "[client]\nreconnect=1\n")
    project.add_source("src", table, defaults_file="my.cnf", connections=1)
    table.execute("create table u (id int); insert into u values (1)")
    project.pipeline("""
        tables:
          ods.t: {from: src.t}
          ods.f: {files: in.csv, marker: ready, wait: 100s, needs: [ods.t]}
          ods.u: {from: src.u, columns: [mode: "@@sql_mode"], needs: [ods.f]}
    """)
    project.write("in.csv", "a\n1\n")
    job = project.start("run")
    wait_until(lambda: project.files("ods.t"))
    mine = f"select id from information_schema.processlist where user = '{table.user}'"
    for (session,) in table.query(mine):
        table.execute(f"kill {session}")
    wait_until(lambda: not table.query(mine))
    project.write("ready", "")
    job.wait()
    assert project.query("from ods.u") == [("",)]


def test_a_program_that_granary_starts_gets_no_connection(project, table):
    project.configure(alerts=[{"command": "ls -l /proc/$$/fd >open"}])
    define(project, t={"checks": [{"rows": {"min": 2}}]})
    project.run(status=3)
    held = (project.root / "open").read_text()
    assert "memfd:input" in held and "socket:" not in held


@pytest.mark.parametrize("way", ["password_env", "password_file", "defaults_file"])
def test_password_is_used_and_never_shown(project, table, way):
    password = "p#ss 'é' $x;hunter2"
    table.execute(f"alter user {table.user} identified by {table.admin.escape(password)}")
    keys = {"password_env": None} | {way: "SECRET" if way == "password_env" else "conf/secret"}
    project.add_source("src", table, **keys)
    said = ""
    for given, status in ((password + "!", 1), (password, 0)):
        project.env["SECRET"] = given
        text = f'[client]\npassword = "{given}"' if way == "defaults_file" else given
        project.write("conf/secret", f"{text}\r\n")
        result = project.run(status=status)
        assert ("login: " in result.stderr) == bool(status)
        said += result.stderr + project.granary("logs").stdout
    assert ids(project) == [1]
    assert "hunter2" not in said
    assert files_holding(project, "hunter2") == []


def test_password_that_is_missing_or_in_the_url(project, table):
    for keys, words in (
        ({"password_env": "UNSET_HERE"}, "$UNSET_HERE, which is not set"),
        ({"password_env": None, "password_file": "nowhere"}, "nowhere"),
        ({"password_env": None, "defaults_file": "nowhere"}, "nowhere"),
        ({"url": table.url.replace("@", ":hunter2@")}, "the URL holds a password"),
    ):
        project.add_source("src", table, **keys)
        said = project.run(status=2).stderr
        assert words in said and "hunter2" not in said


def test_server_that_is_away_is_a_network_error(project, table):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"mysql://etl@127.0.0.1:{deaf.getsockname()[1]}/shop"
        project.add_source("src", table, url=url, retries=0)
        assert "network: cannot reach" in project.run(status=1).stderr


def test_grants(project, table):
    table.execute(f"""
        create table other (id int);
        revoke select on {table.name}.* from {table.user}; grant select on other to {table.user}
    """)
    assert "grant: " in project.run(status=1).stderr
    table.execute(f"grant select (id) on t to {table.user}")
    project.run()
    assert project.query("from ods.t") == [(1,)]
    project.add_source("src", table, url=table.url + "_other")
    assert "grant: " in project.run(status=1).stderr


def test_the_source_is_only_read_even_by_a_user_who_could_write(project, table):
    table.execute(f"""
        grant all on {table.name}.* to {table.user};
        create function wipe() returns int deterministic begin delete from t; return 1; end
    """)
    define(project, t={"from": "src", "query": "select wipe() as n"})
    assert "READ ONLY" in project.run(status=1).stderr
    assert table.query("select id from t") == [(1,)]


def make_certificate(folder, name):
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=127.0.0.1"]
    command += ["-newkey", "rsa:2048", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return str(key), str(certificate)


def test_tls_modes(project, start_server, tmp_path):
    key, certificate = make_certificate(tmp_path, "server")
    _, stranger = make_certificate(tmp_path, "stranger")
    server = start_server(
        f"--ssl-key={key}", f"--ssl-cert={certificate}", f"--ssl-ca={certificate}"
    )
    query = f"{CIPHER[server.flavor]} where variable_name = 'Ssl_cipher'"
    with closing(MysqlDatabase(server, "src", "a-password")) as database:
        project.add_source("src", database)
        define(project, t={"from": "src", "query": query})

        def is_encrypted(**tls):
            project.add_source("src", database, tls=tls)
            project.run()
            return project.query("from ods.t") != [("",)]

        def refusal(**tls):
            project.add_source("src", database, tls=tls, retries=0)
            return project.run(status=1).stderr

        assert not is_encrypted(mode="off")
        assert is_encrypted(mode="required")
        assert is_encrypted(mode="verify", ca=certificate)
        assert "TLS: " in refusal(ca=stranger)
        assert "TLS: " in refusal(mode="verify")
        project.write("sound.cnf", "[client]\nconnect-timeout=20\n")
        project.add_source("src", database, tls={"ca": certificate}, defaults_file="sound.cnf")
        project.run()
        project.write("lax.cnf", "[client]\nssl-verify-server-cert=0\nssl-mode=REQUIRED\n")
        project.add_source(
            "src", database, tls={"ca": stranger}, defaults_file="lax.cnf", retries=0
        )
        assert "TLS: " in project.run(status=1).stderr
        project.add_source(
            "src", database, tls={"mode": "verify"}, defaults_file="lax.cnf", retries=0
        )
        assert "TLS: " in project.run(status=1).stderr
        database.execute("alter user src require ssl")
        assert is_encrypted()
        assert "login: " in refusal(mode="off")
        database.execute("alter user src require x509")
        assert "login: " in refusal(mode="required")
        assert is_encrypted(cert=certificate, key=key)


@pytest.mark.parametrize(
    "lax", ["ssl-verify-server-cert=0\nssl-mode=REQUIRED", "ssl-ca=other.pem\nprotocol=tcp"]
)
def test_a_defaults_file_that_weakens_tls_is_refused_before_any_connection(project, lax):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        project.write("my.cnf", f"[client]\nhost=127.0.0.1\nport={port}\npassword=x\n{lax}\n")
        source = {"url": f"mysql://etl@127.0.0.1:{port}/shop", "defaults_file": "my.cnf"}
        project.configure(sources={"src": source | {"tls": {"ca": "ca.pem"}, "retries": 0}})
        define(project, t={})
        assert "my.cnf overrules" in project.run(status=1).stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_required_tls_refuses_a_server_without_it(project, table):
    if table.query("show variables like 'have_ssl'") != [("have_ssl", "DISABLED")]:
        pytest.skip("this server makes itself a certificate")
    project.add_source("src", table, tls={"mode": "required"})
    assert "TLS: " in project.run(status=1).stderr
