"""A `broker` fixture: one fakebroker process for each test. Copy it into your project."""

import json
import os
import subprocess
import urllib.error
import urllib.request

import pytest


class Broker:
    def __init__(self, control):
        self.control = control
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.control + path, data, {"Content-Type": "application/json"}, method=method)
        try:
            with self.http.open(request) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as refusal:
            pytest.fail(json.load(refusal)["error"], pytrace=False)


@pytest.fixture
def broker():
    command = [os.environ.get("FAKEBROKER", "fakebroker"), "serve", "--listen=:0", "--control=:0", "--until-eof"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ready = process.stdout.readline()
        assert ready, "fakebroker did not start; its standard error says why"
        yield Broker(json.loads(ready)["control"])
        process.terminate()
        process.communicate()
