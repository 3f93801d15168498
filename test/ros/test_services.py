import json
from concurrent.futures import ThreadPoolExecutor

from ai_server import KEY, names, reply, says, trickle
from rcl_interfaces.srv import ListParameters

from vision_memory_ros import srv
from vision_memory_ros.ros.convert import to_box

BALL = {"shape": "round", "colour": "white", "texture": "smooth"}


def test_the_walk_through(start, ai, tmp_path):
    ai.script = [names("Banana peel"), names("Banana peel"), names("Football"), says('{"known": false}')]
    with start(environment=ai.environment) as robot:

        def lookup(query, service="lookup", **fields):
            return robot.call(service, srv.Lookup, query=query, **fields).result

        robot.call("add_static", srv.AddStatic, key="item.apple", title="Apple", content="A red fruit.")
        robot.call("add_dynamic", srv.AddDynamic, title="zebra", content="Striped.")
        assert [lookup(query).layer for query in ("apple", "zebra")] == ["static", "dynamic"]
        alone = [lookup("zebra", f"lookup_{layer}").layer for layer in ("static", "dynamic", "conceptual")]
        assert alone == ["none", "dynamic", "none"]

        saved = robot.call("lookup", srv.Lookup, query="banana peel", save=True)
        assert (saved.result.layer, saved.result.verified) == ("ai", False)
        step = lookup("banana peel").steps[1]
        assert (step.status, saved.saved_id[:8] in step.detail) == ("miss", True)
        robot.call("verify", srv.Review, id=saved.saved_id[:8])
        assert lookup("banana peel").layer == "dynamic"
        history = robot.call("history", srv.History, id=saved.saved_id).changes
        assert [json.loads(change)["action"] for change in history] == ["add", "verify"]

        football = lookup("football", **BALL, width_cm=22.0, height_cm=22.0)
        soccer = lookup("soccer ball", **BALL, width_cm=21.0, height_cm=21.0)
        assert (football.layer, soccer.layer, soccer.confidence, len(ai.requests)) == ("ai", "conceptual", 0.873, 3)
        assert lookup("golf ball", **BALL, width_cm=4.0, height_cm=4.0).name == ""

        assert robot.call("rename", srv.Rename, id=football.id, name="Ball").success
        assert robot.call("forget", srv.Review, id="ball").success
        assert robot.call("remove_static", srv.RemoveStatic, key="item.apple").success
        assert [
            len(robot.call("list", srv.List, layer=layer).records) for layer in ("static", "dynamic", "conceptual")
        ] == [0, 2, 0]

        ai.script = [reply({"error": {"message": f"Bad key {KEY}"}}, 401)]
        failed = lookup("apple", "lookup_ai")
        assert (failed.layer, "401" in failed.steps[3].detail) == ("none", True)
        parameters = robot.call("list_parameters", ListParameters).result.names
        assert not any("key" in name or "url" in name for name in parameters)
    assert KEY not in str(failed) + robot.log.read_text()


def test_an_unknown_object_is_named_learned_and_once_rejected_never_again(start, ai, coffee):
    ai.script = [names("Teapot", "For tea.")]
    with start(environment=ai.environment) as robot, robot.showing(coffee):
        unknown = robot.until(lambda result: result.state == "confirmed")
        assert (unknown.layer, unknown.steps[3].status, ai.requests) == ("none", "skipped", [])
        assert robot.call("lookup_ai", srv.Lookup, track_id=unknown.track_id).result.layer == "ai"
        learned = robot.until(lambda result: result.name == "Teapot")
        assert (learned.layer, learned.verified, learned.content) == ("conceptual", False, "For tea.")
        assert robot.call("reject", srv.Review, id=learned.id).success
        robot.wait_until(lambda: not robot.names_in(5), "the name to go")
        again = robot.until(
            lambda result: result.state == "confirmed" and to_box(result.box).iou(to_box(unknown.box)) > 0.8
        )
        asked = robot.call("lookup_ai", srv.Lookup, track_id=again.track_id).result
        assert (asked.name, "rejected" in asked.steps[3].detail) == ("", True)
        assert robot.names_in(30) == set()


def test_auto_asks_once_and_its_budget_survives_a_restart(start, ai, coffee, cat):
    ai.script, auto = [names("Teapot")], {"ai.auto": "true", "ai.per_day": 1}
    with start(auto, ai.environment) as robot, robot.showing(coffee):
        assert not robot.until(lambda result: result.layer == "conceptual").verified
    with start(auto, ai.environment) as robot, robot.showing(cat):
        robot.until(lambda result: result.state == "confirmed")
        assert robot.names_in(150) == set()
    assert len(ai.requests) == 1


def test_frames_and_lookups_flow_while_the_ai_hangs(start, ai, coffee):
    ai.script = [trickle]
    with start(environment=ai.environment) as robot, robot.showing(coffee), ThreadPoolExecutor() as pool:
        hanging = pool.submit(robot.call, "lookup_ai", srv.Lookup, query="mug", timeout=6.0)
        robot.wait_until(lambda: ai.requests, "the question")
        robot.names_in(20)
        assert robot.call("lookup_static", srv.Lookup, query="mug").success
        assert not hanging.done()
        assert "no answer within" in hanging.result().result.steps[3].detail


def test_a_deployed_robot_has_no_services_that_write(start, ai, tmp_path):
    (tmp_path / "facts.yaml").write_text("- {memoryKey: mug, title: Mug, content: For tea.}")
    for _ in range(2):
        with start({"admin.enabled": "false", "seed_file": tmp_path / "facts.yaml"}, ai.environment) as robot:
            mug = robot.call("lookup", srv.Lookup, query="mug").result
            assert len(robot.call("history", srv.History, id=mug.id).changes) == 1
            assert robot.call("lookup", srv.Lookup, query="ball", **BALL, save=True).result.layer == "ai"
            assert [robot.call("list", srv.List, layer=layer).records for layer in ("dynamic", "conceptual")] == [
                [],
                [],
            ]
            offered = robot.node.get_service_names_and_types_by_node("vision_memory", robot.node.get_namespace())
            ours = {name.rpartition("/")[2] for name, (kind,) in offered if kind.startswith("vision_memory_ros")}
            assert {name for name in ours if not name.startswith("lookup")} == {
                "find",
                "recognize",
                "list",
                "history",
                "where",
                "recall",
            }
