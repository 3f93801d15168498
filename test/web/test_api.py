import http.client
import subprocess
import sys

import cv2
import pytest
import requests
from garage import IN_LEFT


def every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, path.replace("{id}", "0" * 32)) for path, methods in paths.items() for method in methods]


def test_every_request_needs_the_token(serve):
    client = serve()
    routes = [*every_route(client), ("get", "/"), ("get", "/openapi.json"), ("options", "/v1/live")]
    assert len(routes) > 35 and client.base.startswith("http://127.0.0.1:")
    for method, path in routes:
        for header in (None, "Bearer ", "Bearer wrong", "Bearer é", client.token):
            response = client.request(method, path, headers={"Authorization": header})
            assert (response.status_code, "access-control-allow-origin" in response.headers) == (401, False), path
    bare = {"headers": {"Authorization": None}, "params": {"token": client.token}}
    assert (client.get("/", **bare).status_code, client.get("/v1/live", **bare).status_code) == (200, 401)


def test_text_in_and_out(serve):
    client = serve()
    assert client.post("/v1/add_static", json={"key": "mug", "title": "Mug", "content": "Belongs to Anna."}).ok
    assert client.post("/v1/lookup", json={"query": "mug"}).json()["layer"] == "static"
    kept = client.post("/v1/memory/add", json={"text": "The kettle is in the pantry"}).json()
    assert client.get("/v1/memory/search?q=kettle").json()["results"][0]["id"] == kept["id"]
    relations = [list(each.values())[:3] for each in client.get("/v1/graph/relations").json()["relations"]]
    assert relations == [["kettle", "is at", "pantry"], ["Mug", "belongs to", "Anna"]]
    assert len(client.get("/v1/graph/entities").json()["entities"]) == 4
    assert client.get("/v1/memory/stats").json()["counts"]["awaiting_review"] == 1
    assert client.post("/v1/memory/compact").json()["claims"] == 0
    assert client.delete("/v1/memory/mug").status_code == 400
    assert client.delete(f"/v1/memory/{kept['id']}").ok and not client.get("/v1/review").json()["items"]


def test_pictures_in_and_out(serve, left, right):
    client, (left, right) = serve(), (cv2.imencode(".png", each)[1].tobytes() for each in (left, right))
    box = ",".join(map(str, IN_LEFT["red bin"]))
    taught = client.post("/v1/teach", params={"name": "red bin", "box": box}, data=left).json()
    assert client.post("/v1/recognize", data=right).json()["objects"][0]["name"] == "red bin"
    assert client.get(f"/v1/pictures/{taught['view_id']}").content.startswith(b"\xff\xd8")
    assert client.get("/v1/live").json() == {"cameras": [], "still": None}


@pytest.mark.parametrize(
    ("path", "options", "status", "cause"),
    [
        ("lookup", {"json": {"query": "a"}}, 400, "2 characters"),
        ("lookup", {"json": {"query": "mug", "localonly": True}}, 422, "localonly"),
        ("lookup", {"data": '{"query": "\\ud800x"}', "headers": {"Content-Type": "application/json"}}, None, ""),
        ("lookup", {"data": "[" * 100_000, "headers": {"Content-Type": "application/json"}}, None, ""),
        ("memory/add", {"json": {"text": ["password is hunter22"]}}, 422, "text"),
        ("photos", {"data": b"no picture"}, 400, "not a JPEG"),
        ("photos", {"data": b""}, 400, "empty"),
        ("seed?name=../facts.csv", {"data": b"memoryKey,title,content\nk,,c\n"}, 400, "../facts.csv, row 2"),
        ("stills/gone/teach", {"json": {"name": "x", "track_id": 1}}, 400, "no longer kept"),
    ],
)
def test_bad_input_is_explained(serve, path, options, status, cause):
    response = serve().post(f"/v1/{path}", **options)
    assert response.status_code in ([status] if status else [400, 422]) and cause in response.json()["detail"]
    assert "hunter22" not in response.text


@pytest.mark.parametrize(
    ("path", "header", "status"),
    [
        ("photos", {"Content-Length": 65 << 20}, 413),
        ("lookup", {"Content-Length": 2 << 20}, 413),
        ("photos", {"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_too_much_is_refused_before_it_is_sent(serve, path, header, status):
    client = serve()
    connection = http.client.HTTPConnection(client.base.removeprefix("http://"))
    connection.request("POST", f"/v1/{path}", headers={"Authorization": f"Bearer {client.token}", **header})
    assert connection.getresponse().status == status


def test_with_admin_off_nothing_writes(serve):
    client = serve(admin_enabled=False)
    open_to_all = {
        path
        for method, path in every_route(client)
        if method != "get" and client.request(method, path).status_code != 403
    }
    assert {path.rpartition("/")[2] for path in open_to_all} == {"lookup", "photos", "recognize", "hold", "ask"}


def test_serve_takes_a_token_from_the_environment_and_never_prints_it(serve, monkeypatch):
    monkeypatch.setenv("VISION_MEMORY_TOKEN", "my-own-token")
    with subprocess.Popen(
        [sys.executable, "-m", "vision_memory_ros", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            line = server.stdout.readline()
            url = line.split()[-1].partition("/?")[0]
            assert requests.get(f"{url}/v1/memory/stats", headers={"Authorization": "Bearer my-own-token"}).ok
        finally:
            server.terminate()
    assert (server.returncode, "my-own-token" in line) == (0, False)
